"""The finder for wide data: PCA, scalar quantization to int16, and a SIMD scan with pruning."""

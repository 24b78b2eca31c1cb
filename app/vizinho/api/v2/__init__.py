"""The Open Inference Protocol (KServe V2): each dataset is a model."""

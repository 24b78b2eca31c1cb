"""An exact, fast K-nearest-neighbours prediction service."""

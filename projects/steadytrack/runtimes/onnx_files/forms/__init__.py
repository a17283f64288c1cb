"""One file for each family of ONNX detectors."""

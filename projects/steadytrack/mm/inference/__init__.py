"""A config or checkpoint as a `Detector`, in PyTorch or exported to ONNX."""

"""Other people's detectors, as ONNX files."""

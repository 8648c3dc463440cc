"""Export to ONNX, and quantisation."""

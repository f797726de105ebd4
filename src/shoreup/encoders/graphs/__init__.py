"""Networks as ONNX graphs, written from a model's own weights, so that they run with no torch."""

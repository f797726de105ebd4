"""A model as one ONNX graph. The graph is a trace of the NumPy code that predicts, so that the two cannot part."""

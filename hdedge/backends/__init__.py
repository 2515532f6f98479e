"""Integer model to C, ONNX and TFLite, and the bundle that holds them."""

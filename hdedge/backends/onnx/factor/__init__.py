"""FactorHD in ONNX: the decoders as loops, and the image backbone."""

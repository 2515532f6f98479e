"""The bundle's ONNX file and its runner, in onnxruntime."""

from hdedge.targets.graph_runtime import GraphRuntime

ONNXRUNTIME = GraphRuntime("onnxruntime", "onnx", ("onnxruntime",))

TARGETS = (ONNXRUNTIME.target("the ONNX file, through the bundle's runner", speed=1e11),)

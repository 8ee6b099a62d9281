sorus_library(onnx sorus_model)
sorus_schema(sorus_onnx)

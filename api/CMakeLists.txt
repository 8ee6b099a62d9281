sorus_library(api sorus_engine sorus_composite sorus_python sorus_onnx sorus_tensorflow sorus_optimizer
              sorus_interpreter sorus_native)

sorus_library(driver sorus_engine sorus_composite sorus_python sorus_onnx sorus_tensorflow sorus_optimizer
              sorus_interpreter sorus_native)
target_link_libraries(sorus_driver PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(plugin.cc PROPERTIES COMPILE_DEFINITIONS SORUS_VERSION="${PROJECT_VERSION}")

sorus_library(interpreter sorus_abstract)

# Without the kernels, the operators that have no plain evaluation are unsupported.
if(TARGET sorus_kernels)
  target_link_libraries(sorus_interpreter PRIVATE sorus_kernels)
  target_compile_definitions(sorus_interpreter PRIVATE SORUS_KERNELS)
endif()

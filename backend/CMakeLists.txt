add_subdirectory(interpreter)
add_subdirectory(kernels)
add_subdirectory(native)

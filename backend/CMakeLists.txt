add_subdirectory(kernels)
add_subdirectory(interpreter)
add_subdirectory(native)

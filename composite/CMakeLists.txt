sorus_library(composite sorus_ops)
add_subdirectory(traced)

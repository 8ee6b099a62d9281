sorus_library(runtime sorus_absl)

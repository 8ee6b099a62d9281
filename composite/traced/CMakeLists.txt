sorus_library(traced sorus_composite)

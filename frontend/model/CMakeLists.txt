sorus_library(model sorus_composite)

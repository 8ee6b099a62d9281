sorus_library(model sorus_traced)

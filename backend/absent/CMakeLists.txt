sorus_library(absent sorus_ir)

sorus_library(python sorus_ir)

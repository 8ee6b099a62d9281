sorus_library(abstract sorus_ir)

sorus_library(optimizer sorus_ops)

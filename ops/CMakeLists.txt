sorus_library(ops sorus_abstract)

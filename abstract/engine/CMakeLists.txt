sorus_library(engine sorus_abstract)

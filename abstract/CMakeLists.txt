sorus_library(abstract sorus_ir)
add_subdirectory(engine)

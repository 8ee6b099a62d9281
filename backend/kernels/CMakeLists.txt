sorus_library(kernels sorus_runtime)
target_compile_options(sorus_kernels PRIVATE -ffp-contract=fast -Wno-psabi)

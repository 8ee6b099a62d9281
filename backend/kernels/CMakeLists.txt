sorus_library(kernels sorus_runtime)
target_compile_options(sorus_kernels PRIVATE -ffp-contract=fast -Wno-psabi)

# Static archives add almost nothing to a process's start, and no other LAPACK or BLAS can take their place. Their
# symbols stay hidden, which a shared library that holds them needs.
foreach(library fftw3 fftw3f lapack_pic blis)
  find_library(SORUS_${library} NAMES lib${library}.a PATH_SUFFIXES blis-serial REQUIRED)
  target_link_libraries(sorus_kernels PRIVATE ${SORUS_${library}})
  target_link_options(sorus_kernels INTERFACE LINKER:--exclude-libs,lib${library}.a)
endforeach()

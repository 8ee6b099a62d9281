# The libraries that more than one folder uses. A folder finds the others itself.

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
add_library(sorus_llvm_support INTERFACE)
target_include_directories(sorus_llvm_support SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(sorus_llvm_support INTERFACE LLVMSupport)

# Debian's package configuration names the shared libraries, each of which slows the process's start.
find_package(absl REQUIRED)
add_library(sorus_absl INTERFACE)
foreach(part statusor status cord cordz_info cordz_handle cordz_functions cord_internal exponential_biased
             str_format_internal strings strings_internal int128 synchronization graphcycles_internal
             time time_zone stacktrace symbolize debugging_internal demangle_internal malloc_internal
             base spinlock_wait throw_delegate raw_logging_internal)
  find_library(SORUS_ABSL_${part} NAMES libabsl_${part}.a absl_${part} REQUIRED)
  target_link_libraries(sorus_absl INTERFACE ${SORUS_ABSL_${part}})
endforeach()

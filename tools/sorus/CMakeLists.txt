find_package(CLI11 REQUIRED)

add_library(sorus_command STATIC command_line.cc commands.cc compile.cc ops.cc opt.cc reduce.cc system.cc
                                 terminal.cc)
sorus_configure(sorus_command)
target_link_libraries(sorus_command PUBLIC sorus_driver sorus_workbench PRIVATE sorus_io CLI11::CLI11)
set_source_files_properties(command_line.cc PROPERTIES COMPILE_DEFINITIONS "SORUS_VERSION=\"${PROJECT_VERSION}\"")
target_link_options(sorus_command INTERFACE LINKER:--gc-sections LINKER:--as-needed)

add_executable(sorus main.cc)
sorus_configure(sorus)
# The archive comes first and leaves the shared library unneeded, which saves a tenth of a small run.
find_library(SORUS_PROTOBUF NAMES libprotobuf.a protobuf REQUIRED)
target_link_libraries(sorus PRIVATE $<$<BOOL:${PROJECT_IS_TOP_LEVEL}>:${SORUS_PROTOBUF}> sorus_command)
sorus_export_to_plugins(sorus "")
install(TARGETS sorus DESTINATION bin COMPONENT command)

# What `sorus compile` links into a library. The command finds it from its own place.
set(needs ${SORUS_fftw3} ${SORUS_fftw3f} ${SORUS_lapack_pic} ${SORUS_blis} -labsl_throw_delegate)
list(JOIN needs , needs)
set_source_files_properties(compile.cc PROPERTIES COMPILE_DEFINITIONS
                            "SORUS_CXX=\"${CMAKE_CXX_COMPILER}\";SORUS_STANDALONE_NEEDS=\"${needs}\"")
if(SORUS_NATIVE)
  add_library(sorus_standalone STATIC $<TARGET_OBJECTS:sorus_runtime> $<TARGET_OBJECTS:sorus_kernels>)
  set_target_properties(sorus_standalone PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/sorus)
  add_dependencies(sorus sorus_standalone)
  install(TARGETS sorus_standalone DESTINATION lib/sorus COMPONENT command)
endif()

find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(sorus ${sources})
sorus_configure(sorus)
target_link_libraries(sorus PRIVATE sorus_api sorus_io CLI11::CLI11)
target_link_options(sorus PRIVATE LINKER:--gc-sections LINKER:--as-needed)

find_package(CLI11 REQUIRED)

add_library(sorus_command STATIC command_line.cc commands.cc ops.cc opt.cc reduce.cc system.cc)
sorus_configure(sorus_command)
target_link_libraries(sorus_command PUBLIC sorus_api sorus_workbench PRIVATE sorus_io CLI11::CLI11)
target_link_options(sorus_command INTERFACE LINKER:--gc-sections LINKER:--as-needed)

add_executable(sorus main.cc)
sorus_configure(sorus)
target_link_libraries(sorus PRIVATE sorus_command)

cmake_minimum_required(VERSION 3.25)
project(CHost C CXX)
if(NOT TARGET Sorus::analysis)
  find_package(Sorus REQUIRED)
endif()

add_executable(c_host main.c)
target_link_libraries(c_host PRIVATE Sorus::compiler)

cmake_minimum_required(VERSION 3.25)
project(ChannelMul CXX)
if(NOT TARGET Sorus::analysis)
  find_package(Sorus REQUIRED)
endif()

add_library(channel_mul MODULE channel_mul.cc)
target_link_libraries(channel_mul PRIVATE Sorus::plugin)

cmake_minimum_required(VERSION 3.25)
project(AnalysisHost CXX)
if(NOT TARGET Sorus::analysis)
  find_package(Sorus REQUIRED)
endif()

add_executable(analysis_host main.cc)
target_link_libraries(analysis_host PRIVATE Sorus::analysis)

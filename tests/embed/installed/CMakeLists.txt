# A project outside the tree, beside copies of the examples.
cmake_minimum_required(VERSION 3.25)
project(Outside C CXX)
find_package(Sorus 0.1 REQUIRED)
find_package(GTest REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
foreach(example analysis_host c_host plugin)
  add_subdirectory(examples/${example})
endforeach()

add_executable(matchers_test matchers_test.cc)
target_link_libraries(matchers_test PRIVATE Sorus::analysis GTest::gmock GTest::gtest_main)

cmake_minimum_required(VERSION 3.25)
project(Sorus VERSION 0.1.0 LANGUAGES C CXX)

option(SORUS_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SORUS_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# In layer order: a folder includes only the folders before it.
foreach(folder runtime ir abstract ops composite optimizer frontend backend api workbench tools)
  add_subdirectory(${folder})
endforeach()

if(SORUS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

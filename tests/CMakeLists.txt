find_package(GTest REQUIRED)

# Makes a GoogleTest program of the sources in tests/FOLDER, and of the tests in its folders. The other arguments are
# what it links.
function(sorus_unit_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc ${folder}/*/*_test.cc)
  list(FILTER sources EXCLUDE REGEX /tests/embed/installed/)  # That is a project of its own.
  string(REPLACE / _ name ${folder}_test)
  add_executable(${name} ${sources})
  sorus_configure(${name})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_library(sorus_test_support STATIC support/program.cc)
sorus_configure(sorus_test_support)
target_link_libraries(sorus_test_support PUBLIC sorus_ops sorus_interpreter)

sorus_unit_tests(runtime sorus_runtime)
sorus_unit_tests(ir sorus_test_support)
sorus_unit_tests(abstract sorus_test_support)
sorus_unit_tests(ops sorus_test_support)
sorus_unit_tests(frontend/python sorus_python)
sorus_unit_tests(optimizer sorus_driver sorus_workbench sorus_test_support)
sorus_unit_tests(backend/interpreter sorus_test_support)
sorus_unit_tests(backend/kernels sorus_kernels)
sorus_unit_tests(backend/native sorus_native sorus_test_support)
sorus_unit_tests(registry sorus_native sorus_optimizer sorus_test_support)
target_sources(registry_test PRIVATE backend/native/compare.cc)
sorus_unit_tests(driver sorus_driver)
sorus_unit_tests(workbench sorus_workbench sorus_test_support)
sorus_unit_tests(embed Sorus::compiler)
sorus_unit_tests(tools/io sorus_io)

add_executable(sorus-planted workbench/planted/main.cc)
sorus_configure(sorus-planted)
target_link_libraries(sorus-planted PRIVATE sorus_command)

# scripts/fuzz builds this.
add_executable(sorus-fuzz EXCLUDE_FROM_ALL fuzz/targets.cc)
sorus_configure(sorus-fuzz)
target_link_libraries(sorus-fuzz PRIVATE sorus_driver sorus_io)
target_link_options(sorus-fuzz PRIVATE -fsanitize=fuzzer)

add_test(NAME layering COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/layering_test.py ${PROJECT_SOURCE_DIR})
add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_SOURCE_DIR}
                          -Dbuild=${PROJECT_BINARY_DIR} -Dllvm_tools=${LLVM_TOOLS_BINARY_DIR})

# Whole programs, compared with CPython and NumPy on both back ends.
set(python ${PROJECT_SOURCE_DIR}/.venv/bin/python -B)
set(run_cases ${python} ${CMAKE_CURRENT_SOURCE_DIR}/cases/run_cases.py --sorus $<TARGET_FILE:sorus> --verify)
add_test(NAME cases COMMAND ${run_cases})
set(programs collatz embedding gelu heat norm_softmax quadrature spectral transformer zip_concat)
list(TRANSFORM programs REPLACE .+ ${PROJECT_SOURCE_DIR}/bench/programs/\\0.py)
add_test(NAME programs COMMAND ${run_cases} ${programs})
foreach(kind random_programs random_transforms random_aliases random_numbers random_arithmetic)
  add_test(NAME ${kind} COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/cases/${kind}.py --sorus $<TARGET_FILE:sorus>)
endforeach()
set(random_loops ${python} ${CMAKE_CURRENT_SOURCE_DIR}/cases/random_loops.py)
add_test(NAME random_loops COMMAND ${random_loops} --sorus $<TARGET_FILE:sorus> --seed 1000 --count 40)
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.py)
add_test(NAME examples COMMAND ${run_cases} ${examples})
add_test(NAME numpy COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/frontend/python/numpy_test.py $<TARGET_FILE:sorus>)
add_test(NAME numpy_layout COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/frontend/python/numpy_layout_test.py
                                   $<TARGET_FILE:sorus>)
add_test(NAME imports COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/frontend/python/imports_test.py)
add_test(NAME signatures COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/frontend/python/signatures_test.py)
add_test(NAME derivatives COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/derivatives/sweep.py $<TARGET_FILE:sorus>)
add_test(NAME diagnostics COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/abstract/engine/diagnostics_test.py
                                  $<TARGET_FILE:sorus>)

# Files and models, given to the command.
foreach(folder frontend/onnx frontend/tensorflow tools/sorus)
  cmake_path(GET folder FILENAME name)
  add_test(NAME ${name} COMMAND ${python} -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/${folder} -p *_test.py)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
                       "SORUS=${PROJECT_BINARY_DIR}/bin/sorus;CC=${CMAKE_C_COMPILER};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support")
endforeach()
set(node_suite ${python} ${CMAKE_CURRENT_SOURCE_DIR}/frontend/onnx/node_suite.py $<TARGET_FILE:sorus>)
add_test(NAME onnx_nodes COMMAND ${node_suite} --at-least 1859)
add_test(NAME onnx_symbolic_nodes COMMAND ${node_suite} --symbolic -k ^test)

add_test(NAME installed COMMAND ${python} -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/embed -p *_test.py)
set_tests_properties(installed PROPERTIES ENVIRONMENT
                     "SORUS_BUILD=${PROJECT_BINARY_DIR};CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER}")
# That test builds these. Here they only join the list of files for the linter.
foreach(example analysis_host c_host plugin)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/${example} examples/${example} EXCLUDE_FROM_ALL)
endforeach()

if(SORUS_PYTHON)
  add_test(NAME python COMMAND ${python} -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/python -p *_test.py)
  add_test(NAME random_calls COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/python/random_calls.py)
  add_test(NAME random_loops_in_place COMMAND ${random_loops})
  add_test(NAME random_steps COMMAND ${random_loops} --steps --count 100)
  set_tests_properties(python random_calls random_loops_in_place random_steps
                       PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

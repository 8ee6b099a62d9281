find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cc)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
sorus_configure(_core)
target_link_libraries(_core PRIVATE sorus_driver sorus_workbench Python::NumPy)
sorus_export_to_plugins(_core "PyInit__core;")
sorus_keep_statics(_core)
target_link_options(_core PRIVATE LINKER:--wrap=__gxx_personality_v0)  # For bindings/daemon_threads.cc.

# The build folder holds a package that can be imported.
set(package ${PROJECT_BINARY_DIR}/python/sorus)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/sorus sorus/*.py sorus/*.pyi sorus/py.typed)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/sorus/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS _core DESTINATION sorus COMPONENT python)
  install(TARGETS sorus DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  install(TARGETS sorus_standalone DESTINATION ${SKBUILD_DATA_DIR}/lib/sorus COMPONENT python)
endif()

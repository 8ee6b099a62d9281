# Gives a target the project's include root and warnings.
function(sorus_configure target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  # Only generated code may fuse a multiply and an add: the interpreter is the exact reference.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
                                           $<$<BOOL:${SORUS_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # g++ 12 gives these for LLVM's small containers, empty parameter packs, GoogleTest's macros and moves to a base.
    target_compile_options(${target} PRIVATE -Wno-maybe-uninitialized -Wno-unused-but-set-variable -Wno-dangling-else
                                             -Wno-redundant-move)
  endif()
endfunction()

# Makes the library sorus_NAME from the sources in the current folder, and in those of its folders that are no
# libraries themselves. The other arguments are what it links.
function(sorus_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc */*.cc)
  file(GLOB inner_libraries RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(inner ${inner_libraries})
    cmake_path(GET inner PARENT_PATH folder)
    list(FILTER sources EXCLUDE REGEX "/${folder}/[^/]+$")
  endforeach()
  add_library(sorus_${name} STATIC ${sources})
  sorus_configure(sorus_${name})
  target_link_libraries(sorus_${name} PUBLIC ${ARGN})
endfunction()

# Lets plugins call into a program or a module. All else stays hidden, since a process may hold another LLVM.
function(sorus_export_to_plugins target also)
  if(SORUS_SANITIZE)
    return()  # A sanitizer's own symbols must be seen.
  endif()
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.exports)
  file(CONFIGURE OUTPUT ${script}
       CONTENT "{ global: ${also} sorus_*; _ZN5sorus*; _ZNK5sorus*; _ZT[VIS]N5sorus*; local: *; };\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:--export-dynamic
                                        LINKER:-Bsymbolic-functions LINKER:--gc-sections LINKER:--as-needed)
endfunction()

# Keeps a shared library that holds sorus_driver loaded, and its static variables alive while the process exits.
function(sorus_keep_statics target)
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:--wrap=__cxa_atexit
                                        LINKER:--undefined=__wrap___cxa_atexit)
endfunction()

# Gives a target the project's include root and warnings.
function(sorus_configure target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  # Only generated code may fuse a multiply and an add: the interpreter is the exact reference.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
                                           $<$<BOOL:${SORUS_WERROR}>:-Werror>)
endfunction()

# Makes the library sorus_NAME from the sources in the current folder. The other arguments are what it links.
function(sorus_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_library(sorus_${name} STATIC ${sources})
  sorus_configure(sorus_${name})
  target_link_libraries(sorus_${name} PUBLIC ${ARGN})
endfunction()

sorus_library(python sorus_abstract ${SORUS_UTF8PROC})

# Embeds the prelude's files, each as a path and a raw string. The suffix spares the compiler counting it.
file(GLOB_RECURSE prelude CONFIGURE_DEPENDS prelude/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${prelude})
set(embedded "")
foreach(path ${prelude})
  string(REGEX REPLACE ".*/prelude/(.*)\\.py$" "\\1" stem ${path})
  string(REPLACE / . stem ${stem})
  file(READ ${path} text)
  string(APPEND embedded "{\"${stem}\", R\"python(${text})python\"sv},\n")
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/prelude_files.new "${embedded}")
file(COPY_FILE ${CMAKE_CURRENT_BINARY_DIR}/prelude_files.new ${CMAKE_CURRENT_BINARY_DIR}/prelude_files.inc
     ONLY_IF_DIFFERENT)
target_include_directories(sorus_python PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

sorus_library(python sorus_abstract ${SORUS_UTF8PROC})

# Embeds the prelude's files, each as a stem and a raw string. The suffix spares the compiler counting it.
file(GLOB prelude CONFIGURE_DEPENDS prelude/[a-z]*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${prelude})
set(embedded "")
foreach(path ${prelude})
  cmake_path(GET path STEM stem)
  file(READ ${path} text)
  string(APPEND embedded "{\"${stem}\", R\"python(${text})python\"sv},\n")
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/prelude_files.new "${embedded}")
file(COPY_FILE ${CMAKE_CURRENT_BINARY_DIR}/prelude_files.new ${CMAKE_CURRENT_BINARY_DIR}/prelude_files.inc
     ONLY_IF_DIFFERENT)
target_include_directories(sorus_python PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

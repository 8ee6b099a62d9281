add_subdirectory(python)

# Adds the code of schema.proto, in the current folder, to a library.
function(sorus_schema target)
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
  set(out ${PROJECT_BINARY_DIR}/generated)
  add_custom_command(OUTPUT ${out}/${folder}/schema.pb.cc ${out}/${folder}/schema.pb.h
                     COMMAND ${CMAKE_COMMAND} -E make_directory ${out}
                     COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR} --cpp_out=${out} ${folder}/schema.proto
                     DEPENDS schema.proto)
  target_sources(${target} PRIVATE ${out}/${folder}/schema.pb.cc)
  set_source_files_properties(${out}/${folder}/schema.pb.cc PROPERTIES COMPILE_OPTIONS -w)
  target_include_directories(${target} SYSTEM PRIVATE ${out})
  target_link_libraries(${target} PRIVATE protobuf::libprotobuf)
endfunction()

add_subdirectory(model)
add_subdirectory(onnx)
add_subdirectory(tensorflow)

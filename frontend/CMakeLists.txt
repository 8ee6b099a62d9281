add_subdirectory(python)

# Adds the code of schema.proto, in the current folder, to a library. schema.inc has its descriptor.
function(sorus_schema target)
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
  set(out ${PROJECT_BINARY_DIR}/generated)
  set(stem ${out}/${folder}/schema)
  add_custom_command(OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.inc
                     COMMAND ${CMAKE_COMMAND} -E make_directory ${out}/${folder}
                     COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR} --cpp_out=${out} -o${stem}.bin ${folder}/schema.proto
                     COMMAND ${CMAKE_COMMAND} -Dfrom=${stem}.bin -Dto=${stem}.inc -P ${PROJECT_SOURCE_DIR}/cmake/bytes.cmake
                     DEPENDS schema.proto)
  target_sources(${target} PRIVATE ${out}/${folder}/schema.pb.cc)
  set_source_files_properties(${out}/${folder}/schema.pb.cc PROPERTIES COMPILE_OPTIONS -w)
  target_include_directories(${target} SYSTEM PRIVATE ${out})
  target_link_libraries(${target} PRIVATE protobuf::libprotobuf)
endfunction()

add_subdirectory(model)
add_subdirectory(onnx)
add_subdirectory(tensorflow)

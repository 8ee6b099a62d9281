sorus_library(embed sorus_driver)

# The public headers, and all that they include, under sorus/.
list(TRANSFORM SORUS_LAYERS REPLACE .+ ${PROJECT_SOURCE_DIR}/\\0/*.h OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${patterns})
set(include ${PROJECT_BINARY_DIR}/include)
set(script ${PROJECT_SOURCE_DIR}/cmake/headers.cmake)
add_custom_command(OUTPUT headers.stamp DEPENDS ${headers} ${script}
                   COMMAND ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR} -Ddestination=${include}/sorus -P ${script}
                   COMMAND ${CMAKE_COMMAND} -E touch headers.stamp)
add_custom_target(sorus_headers ALL DEPENDS headers.stamp)
install(DIRECTORY ${include}/sorus DESTINATION include)

# A plugin links no library of ours: it calls into whichever loads it.
add_library(sorus_plugin INTERFACE)
add_dependencies(sorus_plugin sorus_headers)
target_compile_features(sorus_plugin INTERFACE cxx_std_20)
target_compile_definitions(sorus_plugin INTERFACE SORUS_VERSION="${PROJECT_VERSION}")
target_include_directories(sorus_plugin SYSTEM INTERFACE $<BUILD_INTERFACE:${include}> $<INSTALL_INTERFACE:include>
                           ${LLVM_INCLUDE_DIRS})
target_link_libraries(sorus_plugin INTERFACE LLVMSupport absl::inlined_vector)
target_link_options(sorus_plugin INTERFACE LINKER:--exclude-libs,libLLVMSupport.a)
set_target_properties(sorus_plugin PROPERTIES EXPORT_NAME plugin)
add_library(Sorus::plugin ALIAS sorus_plugin)
install(TARGETS sorus_plugin EXPORT Sorus)

# Makes the shared library Sorus::NAME of every layer, with these back ends beside the interpreter.
function(sorus_public_library name)
  set(parts runtime ir abstract engine ops composite optimizer python model onnx tensorflow interpreter driver
            workbench embed ${ARGN})
  list(TRANSFORM parts REPLACE .+ $<TARGET_OBJECTS:sorus_\\0>)
  add_library(sorus_${name} SHARED ${parts})
  set_target_properties(sorus_${name} PROPERTIES EXPORT_NAME ${name} SOVERSION ${PROJECT_VERSION}
                                                 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_link_libraries(sorus_${name} PUBLIC sorus_plugin
                        PRIVATE absl::strings protobuf::libprotobuf Threads::Threads ${SORUS_UTF8PROC} ${CMAKE_DL_LIBS})
  # Threads and protobuf keep pointers into the library, so it stays once it is loaded.
  sorus_keep_statics(sorus_${name})
  if(NOT SORUS_SANITIZE)  # The program brings a sanitizer's symbols.
    target_link_options(sorus_${name} PRIVATE LINKER:--no-undefined)
  endif()
  sorus_export_to_plugins(sorus_${name} "")
  add_library(Sorus::${name} ALIAS sorus_${name})
  install(TARGETS sorus_${name} EXPORT Sorus DESTINATION lib)
endfunction()

sorus_public_library(analysis absent)
if(SORUS_NATIVE)
  sorus_public_library(compiler kernels native)
  target_link_libraries(sorus_compiler PRIVATE $<BUILD_INTERFACE:sorus_native>)
endif()

include(CMakePackageConfigHelpers)
configure_file(${PROJECT_SOURCE_DIR}/cmake/SorusConfig.cmake.in SorusConfig.cmake @ONLY)
write_basic_package_version_file(SorusConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT Sorus FILE SorusTargets.cmake NAMESPACE Sorus:: DESTINATION lib/cmake/Sorus)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/SorusConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/SorusConfigVersion.cmake
        DESTINATION lib/cmake/Sorus)

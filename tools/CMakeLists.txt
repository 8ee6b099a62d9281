add_subdirectory(io)
add_subdirectory(sorus)

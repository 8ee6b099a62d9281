add_subdirectory(python)

# Debian's package configuration for libzip also demands its command-line tools.
find_library(SORUS_LIBZIP zip REQUIRED)
sorus_library(io sorus_ops sorus_python ${SORUS_LIBZIP})

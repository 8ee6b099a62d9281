sorus_library(composite sorus_ops)

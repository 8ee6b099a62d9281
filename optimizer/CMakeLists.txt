sorus_library(optimizer sorus_ops)
file(GLOB rules CONFIGURE_DEPENDS rules/*.cc)
target_sources(sorus_optimizer PRIVATE ${rules})

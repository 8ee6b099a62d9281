sorus_library(optimizer sorus_ops)
file(GLOB parts CONFIGURE_DEPENDS autodiff/*.cc batching/*.cc rules/*.cc)
target_sources(sorus_optimizer PRIVATE ${parts})

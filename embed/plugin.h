// All that is needed to write operators, meta-graphs, rules and passes. docs/embedding.md says how.
#pragma once

#include "driver/plugin.h"
#include "ops/define.h"
#include "optimizer/rule.h"
#include "optimizer/workspace.h"

/// Makes a shared library a plugin. The arguments initialise a sorus::Plugin.
#define SORUS_PLUGIN(...)                                                                      \
  extern "C" [[gnu::visibility("default")]] const char sorus_plugin_version[] = SORUS_VERSION; \
  extern "C" [[gnu::visibility("default")]] const sorus::Plugin* sorus_plugin() {              \
    static const sorus::Plugin kPlugin{__VA_ARGS__};                                           \
    return &kPlugin;                                                                           \
  }

// What a host or a shared library adds to Sorus.
#pragma once

#include <utility>
#include <vector>

#include "composite/composites.h"
#include "frontend/model/operation.h"
#include "optimizer/pipeline.h"
#include "runtime/kernel_abi.h"

namespace sorus {

/// Where programs find a plugin's operators and meta-graphs.
inline constexpr StringRef kPluginNamespace = "sorus.ops.";

/// It must outlive the programs that use it.
struct Plugin {
  std::vector<const OpDef*> operators;
  /// By the names that the operators give as their kernels.
  std::vector<std::pair<const char*, SorusKernel>> kernels;
  std::vector<std::pair<const char*, Generator>> meta_graphs;
  /// Each is named "onnx.DOMAIN.Operator" or "tf.Operator".
  std::vector<model::Translator> translators;
  std::vector<Pass> passes;
  std::vector<const Rule*> rules;
};

/// Adds the plugin of a shared library to each program that the process makes from now on.
Result<const Plugin*> LoadPlugin(StringRef path);
std::vector<const Plugin*> LoadedPlugins();

/// The passes and rules of some plugins, after those of the caller.
class JoinedExtensions {
 public:
  explicit JoinedExtensions(ArrayRef<const Plugin*> plugins, const Extensions& own = {});
  operator Extensions() const { return {passes_, rules_}; }

 private:
  std::vector<Pass> passes_;
  std::vector<const Rule*> rules_;
};

}  // namespace sorus

// The variables of a SavedModel.
#pragma once

#include "frontend/tensorflow/nodes.h"

namespace sorus::tensorflow {

/// For the name of each variable's node, its key in the checkpoint, as the graph's own restoring would use
/// it.
llvm::StringMap<std::string> KeysOfVariables(const schema::MetaGraph& source);

class Checkpoint {
 public:
  /// The files are PREFIX.index and PREFIX.data-..., and are opened when they are first needed.
  explicit Checkpoint(std::string prefix) : prefix_(std::move(prefix)) {}

  /// A constant, which is opaque if Sorus lacks the dtype.
  Result<Node*> Read(StringRef key, model::Assembler& a);

 private:
  std::string prefix_;
  std::optional<llvm::StringMap<StringRef>> entries_;
};

}  // namespace sorus::tensorflow

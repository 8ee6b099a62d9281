// The pass that applies rewrite rules until none fires.
#pragma once

#include "optimizer/rule.h"
#include "optimizer/workspace.h"

namespace sorus {

class Simplifier {
 public:
  /// The first rule that gives a replacement wins.
  explicit Simplifier(std::vector<const Rule*> rules) : rules_(std::move(rules)) {}

  /// Calls `fired` after each rewrite. Tells whether anything changed.
  Result<bool> Run(Workspace& w, function_ref<Status(const Rule&, const Location*)> fired);

 private:
  ArrayRef<const Rule*> RulesFor(const Primitive* primitive);
  const Rule* Rewrite(Workspace& w, Apply* root);
  void Push(Node* node);
  void Erase(Apply* apply);

  std::vector<const Rule*> rules_;
  llvm::DenseMap<const Primitive*, SmallVector<const Rule*>> index_;
  std::vector<Apply*> work_;
  std::vector<uint8_t> waiting_;  // By id.
};

}  // namespace sorus

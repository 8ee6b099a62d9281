// The registry of meta-graphs, by the names that graphs call them.
#pragma once

#include <memory>

#include "abstract/builders/meta_graph.h"
#include "composite/arithmetic/multitype.h"
#include "llvm/ADT/StringMap.h"

namespace sorus {

class Composites {
 public:
  /// Starts with the built-in ones.
  Composites();

  /// Replaces any that has the name.
  void Add(StringRef name, std::unique_ptr<MetaFuncGraph> graph);
  void Add(StringRef name, Generator generate);
  /// For a function that takes just so many arguments. Any other count is an error.
  void Add(StringRef name, size_t arity, Generator generate);
  /// The overloads of a name, such as "operator.add", to which more can be added.
  MultitypeFuncGraph& Overloads(StringRef name);

  const MetaFuncGraph* Find(StringRef name) const;
  /// Sorted.
  std::vector<StringRef> names() const;

 private:
  llvm::StringMap<std::unique_ptr<MetaFuncGraph>> graphs_;
  llvm::StringMap<MultitypeFuncGraph> overloads_;
};

}  // namespace sorus

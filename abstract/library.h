// Where the analysis looks up the names that graphs mention, such as "numpy.sum" and "zip".
#pragma once

#include <variant>
#include <vector>

#include "abstract/builders/meta_graph.h"
#include "ir/diagnostic.h"
#include "ir/graph.h"

namespace sorus {

class TracedFunction;

/// A value that a graph without parameters computes. It must not be mutable.
struct Computed {
  FuncGraph* graph;
};

/// Something that has more names inside it, as "numpy" does.
struct Namespace {};

/// The first alternative stands for a name that is not defined.
using Definition = std::variant<std::monostate, FuncGraph*, Computed, const MetaFuncGraph*,
                                const TracedFunction*, Literal, Namespace>;

class Library {
 public:
  virtual ~Library() = default;
  /// Graphs are made in the module that is being analysed.
  virtual Result<Definition> Find(StringRef path) = 0;
  /// The public names in a namespace, or in none, for suggestions.
  virtual std::vector<StringRef> NamesIn(StringRef /*space*/) { return {}; }
  /// Whether the source language has something of this name too, as it has "numpy.tanh".
  virtual bool IsPublic(StringRef /*path*/) const { return false; }
};

}  // namespace sorus

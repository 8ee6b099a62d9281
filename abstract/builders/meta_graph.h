// Functions whose graph depends on the types of their arguments, and so is made at each call.
#pragma once

#include <functional>

#include "abstract/builders/builder.h"

namespace sorus {

class MetaFuncGraph {
 public:
  virtual ~MetaFuncGraph() = default;

  /// Builds the nodes of one call, and gives its result. `b` is a Tracer (tracer.h), so it can also call
  /// functions. Arrays and lists are Python's: a view of an argument shares its memory. An error may be
  /// returned or thrown.
  virtual Result<Node*> Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const = 0;

  /// Whether the nodes get a function of their own, which calls with the same types share.
  virtual bool is_out_of_line() const { return false; }
};

/// A meta-graph as a plain function.
using Generator = std::function<Result<Node*>(GraphBuilder& b, ArrayRef<Node*> arguments)>;

/// The error for arguments that a meta-graph does not take.
Error NoOverload(StringRef name, ArrayRef<Node*> arguments);

/// A tuple, or a list whose length is known.
inline bool IsSequence(Type type) { return type->is(Compound::kTuple) || type->is(Compound::kList); }

}  // namespace sorus

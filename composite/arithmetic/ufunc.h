// NumPy's elementwise functions: each promotes its operands, and applies one operator.
#pragma once

#include "abstract/builders/meta_graph.h"
#include "abstract/operators/op_def.h"

namespace sorus {

struct Ufunc {
  /// How the dtype that the operands promote to becomes the one that the operator takes.
  enum class Domain : uint8_t {
    kAny,
    kNumbers,   ///< Bools become i8.
    kFloats,    ///< Integers become the least float that holds them.
    kQuotient,  ///< Integers become f64.
    kOrder,     ///< As kAny, but integers of any two types compare exactly.
  };

  const char* name;
  const OpDef& op;
  Domain domain;
  bool swapped = false;

  /// If `as_python`, the operands are Python's numbers, and so is the result.
  Node* Apply(GraphBuilder& b, ArrayRef<Node*> operands, bool as_python = false) const;
};

ArrayRef<Ufunc> Ufuncs();
const Ufunc& FindUfunc(StringRef name);

/// Casts an operand whose type is known. A Python int that does not fit raises OverflowError, as in NumPy.
Node* Convert(GraphBuilder& b, Node* operand, NumberType type);
/// convert(x, type)
Node* GenerateConvert(GraphBuilder& b, ArrayRef<Node*> arguments);

/// Converts a number as a store to an element does. Python's numbers go through `int()` on their way to an
/// integer dtype, and NumPy's on their way to a signed one: NaN raises ValueError, and what does not fit
/// OverflowError. An `exception` replaces those. Arrays are cast.
Node* ConvertItem(GraphBuilder& b, Node* item, NumberType type, StringRef exception = {});
/// convert_item(x, type[, exception])
Node* GenerateConvertItem(GraphBuilder& b, ArrayRef<Node*> arguments);

}  // namespace sorus

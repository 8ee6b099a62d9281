// What an infer rule is given: its operands' types, and a way to state what their sizes must satisfy.
#pragma once

#include <vector>

#include "abstract/operators/op_def.h"
#include "abstract/types/types.h"

namespace sorus {

struct Comparison {
  enum class Relation : uint8_t { kEqual, kAtMost };
  Dim left;
  Relation relation;
  Dim right;

  /// Nothing if only the run can tell.
  std::optional<bool> Decide() const;
};

inline Comparison Equal(Dim a, Dim b) { return {a, Comparison::Relation::kEqual, b}; }
inline Comparison AtMost(Dim a, Dim b) { return {a, Comparison::Relation::kAtMost, b}; }

/// At least one of the comparisons must hold, or the run raises a ValueError with this message.
struct Requirement {
  SmallVector<Comparison, 3> any_of;
  std::string message;
};

class InferContext {
 public:
  /// `symbolise` may replace an integer operand by one whose value is a dim.
  InferContext(Types& types, const Primitive& primitive, ArrayRef<Node*> operands,
               function_ref<void(size_t)> symbolise = nullptr)
      : types(types), primitive(primitive), operands_(operands), symbolise_(symbolise) {}

  size_t size() const { return operands_.size(); }
  Type operand(size_t index) const { return operands_[index]->type; }
  /// The value of an integer operand that is to be a size.
  Result<Dim> SizeAt(size_t index);

  /// Fails now if none of the comparisons can hold, and leaves a requirement if only the run can tell.
  Status Require(ArrayRef<Comparison> any_of, function_ref<Error()> error);
  /// Requires two sizes to be equal, and gives the simpler.
  Result<Dim> Unify(Dim a, Dim b, function_ref<Error()> error);
  /// The shape that NumPy broadcasts two shapes to.
  Result<Shape> BroadcastShapes(ArrayRef<Dim> a, ArrayRef<Dim> b, function_ref<Error()> error);
  /// Turns an axis in [-rank, rank) into one in [0, rank).
  static Result<size_t> CheckAxis(int64_t axis, size_t rank);

  Error WrongOperand(size_t index, StringRef wanted) const;
  Error WrongCount() const;

  Types& types;
  const Primitive& primitive;
  std::vector<Requirement> requirements;

 private:
  ArrayRef<Node*> operands_;
  function_ref<void(size_t)> symbolise_;
};

/// The type of an application of any primitive but `switch`. Those that cannot tell their own type, such as
/// `size`, check the declared one. Dims that the operands do not decide are unknown.
Result<Type> Infer(InferContext& cx, Type declared);

}  // namespace sorus

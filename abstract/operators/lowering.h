// The language in which an operator tells a back end how to compute it, one element at a time. Because a rule
// asks for its operands' elements by index, the back end is free to compute them on the spot, which is
// fusion.
#pragma once

#include <cstdint>

#include "abstract/dims/dim.h"
#include "ir/graph.h"

namespace sorus {

/// Functions of numbers, with NumPy's meaning. The operands share one dtype, but for a select's condition.
// clang-format off
enum class ScalarOp : uint8_t {
  kCast, kSelect, kMakeComplex, kReal, kImag, kByteswap,
  kNegative, kAbs, kInvert, kAdd, kSubtract, kMultiply, kDivide, kFloorDivide, kRemainder, kFmod, kPower,
  kMinimum, kMaximum, kAnd, kOr, kXor, kLeftShift, kRightShift,
  kEqual, kNotEqual, kLess, kLessEqual,
  kFloor, kCeil, kTrunc, kRint, kCopysign, kSqrt, kHypot, kExp, kExpm1, kLog, kLog1p, kLog2, kLog10, kErf,
  kSin, kCos, kTan, kAsin, kAcos, kAtan, kAtan2, kSinh, kCosh, kTanh, kAsinh, kAcosh, kAtanh,
};
// clang-format on

/// The back end's name for one number.
enum class Element : uint32_t {};

using Index = ArrayRef<Dim>;

class Lowering {
 public:
  /// An element of a tensor, or with an empty index a scalar. The index must be in bounds.
  virtual Element At(Node* operand, Index index) = 0;
  virtual Element Constant(Number number) = 0;
  virtual Element Compute(ScalarOp op, DType result, ArrayRef<Element> operands) = 0;
  /// Combines `identity` and the term at each index below `extents`. Only a float product keeps their order.
  virtual Element Reduce(ScalarOp op, Number identity, ArrayRef<Dim> extents,
                         function_ref<Element(Index)> term) = 0;
  /// Lets an i64 be used in an index.
  virtual Dim ToIndex(Element element) = 0;
  virtual Element FromIndex(Dim index) = 0;

  /// For scatter rules. At each index below `extents`, `place` gives an element and fills in its position in
  /// the result. No two indices may share a position.
  using Placer = function_ref<Element(Index, Shape& position)>;
  void Store(ArrayRef<Dim> extents, Placer place) { StoreInOrder(extents, 0, 0, place); }
  /// Like Store, but axes [first, first + count) run in order. Indices that differ only on these axes may
  /// share a position, and may read what the earlier ones stored.
  virtual void StoreInOrder(ArrayRef<Dim> extents, size_t first, size_t count, Placer place) = 0;
  /// What the result holds so far, inside StoreInOrder.
  virtual Element Stored(Index position) = 0;

  /// The value of a scalar i64, for use in an index.
  Dim IndexFrom(Node* integer);
  /// An element of an operand that is broadcast to `shape`, by its index there.
  Element BroadcastAt(Node* operand, ArrayRef<Dim> shape, Index index);

 protected:
  ~Lowering() = default;
};

/// The index into a tensor of shape `from` that broadcasting it to `to` puts at `index`.
Shape BroadcastIndex(ArrayRef<Dim> from, ArrayRef<Dim> to, Index index);

}  // namespace sorus

// The functions named `core.*`, which the engine itself provides. They are how frontends, meta-graphs and
// library code make and change objects, and ask what is known of a value.
#pragma once

#include "abstract/engine/value.h"

namespace sorus::engine {

class Evaluator;

using Arguments = ArrayRef<Val>;

struct Intrinsic {
  const char* name;
  /// A letter for each argument: `s` a string, `n` a number, an array or a number's type, `a` an array, `d`
  /// a dict, `.` anything. A last `*` takes any more.
  const char* signature;
  /// How many of the first arguments it looks into. If one is a union, it is called for each alternative.
  uint8_t inspects;
  Result<Val> (*call)(Evaluator& e, ArrayRef<Val> arguments);
};

/// As `inspects`, all the arguments.
inline constexpr uint8_t kAll = UINT8_MAX;
inline constexpr Diag<StringRef> kWrongArguments{"wrong-operand", "core.{0} does not take these arguments"};

ArrayRef<Intrinsic> ArrayIntrinsics();
/// The number type of a number or of an array's elements, or the type that a dtype constant names.
NumberType NumberTypeOf(Evaluator& e, Val value);

const Intrinsic* FindIntrinsic(StringRef path);
Result<Val> CallIntrinsic(Evaluator& e, const Intrinsic& intrinsic, ArrayRef<Val> arguments);

}  // namespace sorus::engine

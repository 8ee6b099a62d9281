// Numbers whose type depends on the path.
//
//   total = 0
//   for v in x:      # After the loop, total is the int 0 or an f64.
//       total += v
//
// Such a number is a union, so each alternative keeps its type and its value. A call on a union costs a
// branch, which would be in every trip of that loop. So where one alternative has the type that all promote
// to, its node is a carrier: in every run it holds the number, converted to that type. Here the carrier
// starts as 0.0, and `total + v` reads nothing else, since NumPy would convert the 0 first too. The tag is
// dead code unless something can tell the alternatives apart.
#pragma once

#include "abstract/engine/objects/heap.h"

namespace sorus::engine {

class Evaluator;

/// Whether a value is a union of nothing but numbers.
bool IsMixedNumber(Val value);
/// A number, or whichever number a union holds, cast to a type.
Node* CastNumber(GraphBuilder& b, Val value, NumberType type);
/// The item of `table` that a union's tag picks. Any other value picks the first.
Node* Retag(GraphBuilder& b, Val value, ArrayRef<size_t> table);

/// Casts a mixed number to a Python int if all its alternatives are integers that fit, also inside a tuple or
/// a slice. Any other value stays as it is.
Val AsIndex(AbstractHeap& heap, Val value);
/// Calls a meta-graph such as `operator.add` once for all the alternatives of its mixed numbers. Gives
/// nothing if there are none, or if the alternatives need different code.
Result<std::optional<Val>> CallOnCarriers(Evaluator& e, Val callee, ArrayRef<Val> arguments);

/// Promotes the numbers in each union to one type, for a boundary that needs one dtype: `union[int, f32]`
/// becomes `f32`. An int64 array likewise merges with a float or complex array of its rank.
Type Promoted(Types& types, Type type);
/// Casts a number or a tensor, and raises where that changes a value. A union is cast as by CastNumber.
Node* CastExactly(GraphBuilder& b, Val value, NumberType type);

}  // namespace sorus::engine

// The namespace `traced`, here and in the subfolders, holds formulas that need a tracer
// (abstract/builders/tracer.h): the operators that importers share with each other, and with the prelude.
#pragma once

#include "abstract/builders/tracer.h"
#include "composite/operands.h"

namespace sorus::traced {

/// Models call any value a tensor, even a single number.
using Tensor = Num;
using Tensors = SmallVector<Tensor, 4>;

/// Counts axes from the front, and requires them to be in bounds and distinct.
Ints CheckAxes(ArrayRef<int64_t> axes, int64_t rank);

inline Nodes NodesOf(ArrayRef<Tensor> tensors) { return Nodes(tensors); }
Tensors TensorsOf(Tracer& t, ArrayRef<Node*> nodes);

/// Raises unless all of the bools hold.
void Check(Tensor holds, StringRef exception, StringRef message);

Tensor Vector(Tracer& t, ArrayRef<Dim> elements, DType dtype = DType::kI64);
/// Calls a meta-graph, or a function of the prelude. An operand that is left out is None.
Tensor CallLibrary(Tracer& t, StringRef name, ArrayRef<Node*> operands);
Node* TupleOf(Tracer& t, ArrayRef<Dim> sizes);

/// Runs `body` on 0, 1, ..., count - 1. The tensors that it carries keep their shapes.
Tensors For(Dim count, ArrayRef<Tensor> carried, function_ref<Tensors(Tensor index, ArrayRef<Tensor>)> body);
/// Calls `arm` with the axis, counted from the front. If the axis is known only at run time, this branches
/// over all axes, and one for which `arm` fails raises when it is chosen.
Node* WithAxis(Tensor axis, int64_t rank, function_ref<Node*(int64_t)> arm);

}  // namespace sorus::traced

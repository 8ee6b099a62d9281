// The translators of TensorFlow's operators, by family.
#pragma once

#include "frontend/model/common.h"
#include "frontend/model/op_schema.h"

namespace sorus::tensorflow {

using namespace model;
using Family = ArrayRef<Translator>;

Family ArithmeticOperators();
Family ArrayOperators();
Family ControlOperators();
Family FourierOperators();
Family IndexOperators();
Family NetworkOperators();

/// The value with a zero in the place of each subnormal number. It may be of any type. Operators() applies
/// this around each operator that computes, so only a translator that also copies elements has to call it.
Node* Flush(Tracer& t, Node* value);
inline Tensor Flushed(Tensor x) { return x.With(Flush(x.tracer(), x)); }

/// TensorFlow's searches start from the least finite number, or the greatest, and move on only to an element
/// that beats it. This gives x with that number in the place of each element that does not, such as NaN.
Tensor FromFiniteStart(const OpDef& reduction, Tensor x, DType start);

std::optional<OpSchema> FindSchema(StringRef op);

}  // namespace sorus::tensorflow

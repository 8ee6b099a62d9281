// The translators of ONNX's operators, by family.
#pragma once

#include "frontend/model/common.h"
#include "frontend/model/op_schema.h"

namespace sorus::onnx {

using namespace model;
using Family = ArrayRef<Translator>;

Family AttentionOperators();
Family ControlOperators();
Family ElementwiseOperators();
Family GeneratorOperators();
Family ImageOperators();
Family IndexOperators();
Family NetworkOperators();
Family QuantisedOperators();
Family RecurrentOperators();
Family ReductionOperators();
Family RegionOperators();
Family ShapeOperators();
Family SignalOperators();

/// A later one may give any operator another meaning.
inline constexpr int64_t kNewestOpset = 29;

std::optional<OpSchema> FindSchema(StringRef op, int64_t opset);

/// The name of the row that has the operator as it is in an opset.
std::string NameInOpset(StringRef op, int64_t opset);

/// Whether an attribute's int is the code of a dtype. Translators get it as this literal.
bool IsDTypeAttribute(StringRef name);
Literal DTypeLiteral(int64_t code, Module& module);

/// Requires the attribute, if there is one, to agree with the weights.
void CheckKernelShape(const Operation& o, Tensor weights);
/// `Conv`, for operators that share its attributes.
Tensor Convolve(const Operation& o, Tensor x, Tensor weights, Tensor bias);

}  // namespace sorus::onnx

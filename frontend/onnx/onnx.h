// ONNX models.
#pragma once

#include "frontend/model/model.h"

namespace sorus::model {
class Table;
}

namespace sorus::onnx {

/// Weights in other files must lie in the folder of the request's file.
Result<model::Model> Import(StringRef bytes, const model::Request& request);

/// The same model with the types of its values written in. `type_of` gives null for one that is to stay as it
/// is, and `spell` the name of a size that is not a constant.
Result<std::string> WithTypes(StringRef bytes, function_ref<Type(StringRef value)> type_of,
                              function_ref<std::string(Dim)> spell);

/// The default domain, which the library has under "onnx.". A name such as "Softmax_12" is the operator as it
/// was up to that opset.
const model::Table& Operators();

}  // namespace sorus::onnx

// TensorFlow's graphs and SavedModels.
#pragma once

#include "frontend/model/model.h"

namespace sorus::model {
class Table;
}

namespace sorus::tensorflow {

/// A GraphDef. Its inputs are its placeholders, and its outputs the values that no node reads.
Result<model::Model> ImportGraph(StringRef bytes, bool is_text, const model::Request& request);
/// One signature, whose inputs and outputs are sorted by name. The variables become constants.
Result<model::Model> ImportSavedModel(StringRef folder, const model::Request& request);

/// The library has them under "tf.".
const model::Table& Operators();

}  // namespace sorus::tensorflow

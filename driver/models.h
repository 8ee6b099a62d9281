// Model files, and the arguments that they take.
#pragma once

#include "frontend/model/model.h"
#include "runtime/values/datum.h"

namespace sorus {

/// By the ending of a file's name. Any folder is taken for a SavedModel.
bool IsModel(StringRef path, const FileSnapshot& files = FileSnapshot());
/// Without bytes, reads the request's file.
Result<model::Model> ImportModel(const model::Request& request, std::optional<StringRef> bytes);

/// Checks an argument against the type that a model declares for it. Python's numbers and lists of them
/// become arrays of that dtype.
Result<Datum> FitToInput(const Datum& value, const Parameter& input);
/// The error for a name that is none of a model's inputs.
Error NoInput(const FuncGraph& model, StringRef name);

}  // namespace sorus

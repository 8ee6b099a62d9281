// Reads Python literals, which both command-line arguments and the headers of .npy files are written in.
#pragma once

#include "ir/diagnostic.h"
#include "runtime/values/datum.h"

namespace sorus {

/// Gives the value of unquoted text that is not a literal, or the error for it.
using WordReader = function_ref<Result<Datum>(StringRef word)>;

/// Takes None, bools, numbers (also inf and nan), strings, and tuples, lists and dicts of these or of words.
/// A word runs to the next comma or unmatched bracket, so it may have spaces. Errors do not repeat `text`.
Result<Datum> ParseLiteral(StringRef text, WordReader read_word);

}  // namespace sorus

// The arguments that the command line gives to a program.
#pragma once

#include <string>
#include <vector>

#include "ir/diagnostic.h"
#include "runtime/values/datum.h"

namespace sorus {

/// A name, which is empty for a positional argument, and a value.
using Argument = std::pair<std::string, Datum>;

/// Takes ARG or NAME=ARG, where ARG is a Python literal, the path of a .npy file, that of a .npz file as a
/// dict, or a tuple, list or dict of ARGs. A word that is the path of such a file means it, whatever
/// characters it has.
Result<Argument> ParseArgument(StringRef word);

/// A .npz file that stands alone gives an argument for each entry: by position for arr_0, arr_1 and so on,
/// and by name for the others. Those by position come first.
Result<std::vector<Argument>> ParseArguments(ArrayRef<std::string> words);

}  // namespace sorus

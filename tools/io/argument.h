// The arguments that the command line gives to a program.
#pragma once

#include <string>

#include "ir/diagnostic.h"
#include "runtime/datum.h"

namespace sorus {

struct Argument {
  std::string name;  ///< Empty for a positional argument.
  Datum value;
};

/// Takes ARG or NAME=ARG, where ARG is a Python literal, the path of a .npy file, or a tuple, list or dict of
/// ARGs. A word that is the path of an existing .npy file means that file, whatever characters it has.
Result<Argument> ParseArgument(StringRef word);

}  // namespace sorus

// Shrinks a program for as long as it keeps some fault.
#pragma once

#include <string>

#include "abstract/types/context.h"

namespace sorus {

struct ReduceOptions {
  /// Whether the text of a valid program has the fault.
  function_ref<bool(StringRef text)> fails;
  /// The text after some passes and rules, or empty. The optimizer may be what crashes or hangs, so the
  /// caller says how to run it.
  function_ref<std::string(StringRef text, StringRef passes, StringRef rules)> optimize;
};

/// Takes the text of a program that has the fault, typed or not and with its entry first, and gives one
/// from which no single edit takes more. `context` supplies the operators.
std::string Reduce(StringRef text, const Context& context, const ReduceOptions& options);

}  // namespace sorus

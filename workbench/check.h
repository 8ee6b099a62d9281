// Runs passes under watch, and blames the first pass or rule that breaks the module.
#pragma once

#include "optimizer/pipeline.h"
#include "workbench/reference.h"

namespace sorus {

/// What is asked of the module after each pass, besides that it verifies.
struct Checks {
  bool round_trip = false;               ///< Its text reads back to the same text.
  const Reference* reference = nullptr;  ///< It behaves like this, and so does what its text reads back to.
};

/// Makes the checks once. A message says what was done to the module, as in "changed the result".
Status Inspect(const Module& module, const Checks& checks);

/// Optimises a verified, typed module. An error names the pass at fault, and for `simplify` also the rule,
/// at the application that it rewrote.
Status OptimizeChecked(Module& module, const OptimizeOptions& options, const Checks& checks);

/// An error from Inspect, with a subject put before its message.
Error Blame(StringRef culprit, const Error& error);

}  // namespace sorus

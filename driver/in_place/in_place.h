// Calls a compiled program on its host's own arrays, and compiles it again for each new layout of them.
#pragma once

#include <functional>
#include <mutex>

#include "driver/adaptive.h"

namespace sorus {

/// Nests numbers and arrays, given depth first, as the parameters of a typed entry declare them. An array
/// that is not plain is copied.
Result<std::vector<NamedValue>> Unflatten(const FuncGraph& entry, ArrayRef<HostValue> leaves);

class InPlace {
 public:
  /// `declared` has been compiled, and says which arguments are valid. `load` loads the same program again.
  InPlace(const Compilation& declared, std::function<Status(Compilation&)> load, bool strict_fp,
          Backend backend);

  /// The arguments and the results are flat. A number may be given as an array of rank 0.
  Status Call(ArrayRef<HostValue> arguments, const RunOptions& options, std::vector<HostValue>& results);
  /// Renders a diagnostic. Nothing unless it comes from one of this object's compilations.
  std::optional<std::string> Explain(const Diagnostic& diagnostic) const;

 private:
  /// Gives a variant that takes the loan, which it fills and protects.
  Result<std::shared_ptr<const Adaptive::Variant>> Prepare(ArrayRef<HostValue> leaves, Loan& loan);
  Result<std::shared_ptr<Adaptive::Variant>> Load();

  const Compilation& declared_;
  std::function<Status(Compilation&)> load_;
  mutable std::mutex mutex_;
  Adaptive program_;
  std::shared_ptr<Adaptive::Variant> latest_;  // Its sources outlive the errors that it gives.
};

}  // namespace sorus

// Runs loaded code, and turns the trap id that it returns into an error.
#pragma once

#include <utility>

#include "backend/executable.h"
#include "backend/native/abi/interface.h"
#include "backend/native/jit/loader.h"

namespace sorus::native {

class NativeExecutable final : public Executable {
 public:
  NativeExecutable(const FuncGraph& entry, Interface interface, LoadedCode code)
      : entry_(entry), interface_(std::move(interface)), code_(std::move(code)) {}

  Result<Datum> Run(ArrayRef<Datum> arguments, const RunOptions& options) const override;
  /// Runs in the given Call, whose heap is empty after a success.
  Result<Datum> Run(Call& call, ArrayRef<Datum> arguments, const RunOptions& options) const;

 private:
  const FuncGraph& entry_;
  Interface interface_;
  LoadedCode code_;
};

}  // namespace sorus::native

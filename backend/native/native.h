// The native back end, which compiles a typed module to machine code. docs/native.md says how.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "backend/executable.h"
#include "backend/native/profile.h"
#include "ir/module.h"

namespace sorus {

struct NativeOptions {
  std::string cpu;         ///< LLVM's name for a processor, such as "x86-64-v3". Empty for this machine's.
  bool strict_fp = false;  ///< Keeps the order of each sum of floats that is written as a loop.
  std::string last_loop_pass;          ///< If not empty, the passes on the loop IR end with this one.
  native::Profile* profile = nullptr;  ///< For CompileNative to fill in, and for the code to keep times in.
};

/// Takes a verified, typed module, whose first root is the entry. It and its context must outlive the result.
Result<std::unique_ptr<Executable>> CompileNative(const Module& module, const NativeOptions& options = {});

enum class NativeFormat : uint8_t { kLoops, kLlvm, kAssembly, kObject };

/// The code that CompileNative would run. An object file needs only sorus_runtime, sorus_kernels and libm.
Result<std::string> EmitNative(const Module& module, NativeFormat format, const NativeOptions& options = {});

}  // namespace sorus

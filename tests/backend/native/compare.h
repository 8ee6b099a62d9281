// Runs IR text natively and in the interpreter, and expects the same of both.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/native/native.h"
#include "tests/support/program.h"

namespace sorus {

/// This machine, and those with narrower vectors whose code it can run.
std::vector<std::string> RunnableCpus();

class Compiled : public Program {
 public:
  explicit Compiled(StringRef text, const NativeOptions& options = {});

  /// Also expects a run that succeeds to have freed all its buffers.
  Result<Datum> Run(ArrayRef<Datum> arguments, const RunOptions& options = {}) const;
  /// The Outcome of native code.
  std::string Show(StringRef arguments = "") { return Outcome(*executable_, Values(arguments)); }
  /// "RESULT | HANDLE KEY VALUE; ... | OBJECT ...", which the interpreter must give too. An error is its
  /// name.
  std::string ShowWithEffects(StringRef arguments = "");
  const Executable& executable() const { return *executable_; }
  std::string Emit(NativeFormat format = NativeFormat::kLlvm);
  /// How often a text occurs in the LLVM IR.
  size_t Count(StringRef text) { return StringRef(Emit()).count(text); }
  size_t nests() { return Count("define internal void @nest"); }
  size_t buffers() { return Count("call ptr @sorus_allocate"); }

  /// Values as Program reads them, with the elements of float arrays made irregular.
  std::vector<Datum> Scrambled(StringRef arguments);
  /// Floats may differ by `tolerance` times the sum of 1 and their size. With 0, the signs of zeros count
  /// too. Each back end gets a copy of the arguments, and those are compared afterwards.
  void ExpectAgreement(ArrayRef<Datum> arguments, double tolerance);
  void ExpectAgreement(StringRef arguments) { ExpectAgreement(Scrambled(arguments), 2e-5); }

 private:
  NativeOptions options_;
  std::unique_ptr<Executable> executable_;
};

/// A loop that carries %v, of the given type, from %first through `body` to %next, %n times.
std::string Loop(StringRef parameters, StringRef type, StringRef start, StringRef body,
                 StringRef end = "return %v");

/// Compiles a program for each runnable processor, and compares on each list of arguments.
void ExpectAgreement(StringRef text, ArrayRef<std::string> runs);

}  // namespace sorus

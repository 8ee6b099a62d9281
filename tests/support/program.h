// A module made from IR text, for tests that look at it or run it.
#pragma once

#include <string>
#include <vector>

#include "abstract/types/context.h"
#include "backend/executable.h"
#include "ir/module.h"

namespace sorus {

class Program {
 public:
  enum class Stage : uint8_t { kParsed, kTyped };

  /// A typed program has had its types completed and verified.
  explicit Program(StringRef text, Stage stage = Stage::kTyped);

  /// "MESSAGE [NAME]" for the first thing that went wrong in making the program, or empty.
  const std::string& error() const { return error_; }
  Module& module() { return module_; }
  Context& context() { return context_; }
  std::string text() const;

  /// Reads values that are written as their types: `3, f32(0.5), (True, i64[2]{4, 5}), f32[2,3]`. An array
  /// without elements counts up from 1.
  std::vector<Datum> Values(StringRef text);
  /// Interprets the program on such values, and gives its Outcome.
  std::string Run(StringRef arguments = "", uint64_t step_limit = 0);

 private:
  Result<Datum> ReadValue(Scanner& in);

  Context context_;
  Module module_{context_};
  std::string error_;
};

/// "MESSAGE [NAME]", or empty if all is well.
std::string Describe(const Status& status);

/// What a run prints, followed by the `repr` of its result or by "NAME: MESSAGE".
std::string Outcome(const Executable& executable, ArrayRef<Datum> arguments);

}  // namespace sorus

// What a program does on some inputs, recorded so that other programs can be held to it.
#pragma once

#include <string>
#include <vector>

#include "backend/executable.h"
#include "ir/module.h"
#include "workbench/footprint.h"
#include "workbench/samples.h"

namespace sorus {

struct CheckOptions {
  std::vector<Arguments> inputs;  ///< Each must have the types of the entry's parameters.
  unsigned samples = 24;          ///< How many seeded inputs follow those.
  unsigned seed = 0;
  /// A float may be off by this times the sum of 1 and its size. With 0, the sign of a zero counts too.
  double tolerance = 0;
  uint64_t step_limit = 1'000'000;
};

class Reference {
 public:
  /// Interprets a verified, typed module. Fails if no input is left to compare on.
  ///
  /// A module with transforms is expanded plainly first, here and in Compare. The terms of a derivative may
  /// be added in any order, so such a reference allows for rounding, and has no samples that are about to
  /// overflow.
  static Result<Reference> Record(const Module& module, const CheckOptions& options);
  /// The record of another module, with the same options.
  Result<Reference> Renewed(const Module& module) const { return Record(module, options_); }

  /// Fails on the first input for which the printed text, the result, the error, the arguments afterwards or
  /// the publications differ. The message says what was done, as in "lost an error", and the notes give the
  /// input and both sides.
  Status Compare(const Executable& other) const;
  /// Interprets a verified module with the same signature. It must also store to no other elements.
  Status Compare(const Module& other) const;

  /// "24 inputs: 20 with a result, 3 with an error, 1 left out"
  std::string Summary() const;

 private:
  struct Run {
    Arguments arguments;
    std::string printed;
    Result<Datum> outcome = Datum();
    Arguments left;  ///< The run's own copy of the arguments, as it left them.
    Footprint::Marks stored;
    Effects effects;
  };
  static Run Observe(const Executable& executable, const Arguments& arguments);
  Status RecordRuns(const Module& module);
  Status Compare(const Run& before, const Run& after) const;

  std::vector<Run> runs_;
  size_t left_out_ = 0;
  double tolerance_ = 0;
  bool has_transforms_ = false;
  CheckOptions options_;
};

}  // namespace sorus

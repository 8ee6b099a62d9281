// Abstract interpretation. One walk over the source graphs finds every type and shape, and leaves behind a
// typed, first-order program: specialised on its arguments, and free of closures and meta-graphs.
#pragma once

#include <string>
#include <vector>

#include "abstract/library.h"

namespace sorus {

struct EntryArgument {
  std::string name;
  Type type;
  bool by_keyword = false;
  const Array* constant = nullptr;  ///< The value that the program is specialised on, if any.
  /// It is not passed to the function: it is the memory that other arguments are views of.
  bool is_base = false;
};

/// The type that a variable has after an assignment, in one specialisation of its function.
struct Fact {
  StringRef name;
  Type type;
  const Location* location;
  StringRef source;            ///< The name of the function that the variable belongs to.
  const FuncGraph* function;   ///< The typed one.
  const Node* node = nullptr;  ///< In a shape-only analysis, the typed value, if it is a number or a tensor.
};

struct Analysis {
  Type result = nullptr;
  /// One for each `core.name` node that was reached, or in a shape-only analysis for each named node.
  std::vector<Fact> facts;
  std::vector<Diagnostic> warnings;
};

struct Assumption {
  const Atom* symbol;
  Interval range;
};

struct AnalysisRequest {
  Module& source;
  /// If it is nested in other functions, the outermost runs first, and returns what to call.
  FuncGraph* entry;
  ArrayRef<EntryArgument> arguments;
  Library& library;
  /// Turns an error into a raise, unless the program then never returns.
  bool defer_errors = false;
  /// Finds only a model's types and shapes. Anything unsupported gives a warning and opaque values, so the
  /// typed program cannot run.
  bool is_shape_only = false;
  ArrayRef<Assumption> assumptions;
  /// Writes to the arguments' arrays reach the caller's memory. Otherwise their last values are returned.
  bool in_place = false;
  /// Promotes a number of the result whose type depends on the path, for a caller that needs one dtype.
  bool promote_result = false;
};

/// Makes the typed program in `typed`, which must not outlive the source. Stops at the first error.
Result<Analysis> Analyse(const AnalysisRequest& request, Module& typed);
/// The first error, and each later one that does not depend on another.
std::vector<Diagnostic> FindAllErrors(const AnalysisRequest& request);

}  // namespace sorus

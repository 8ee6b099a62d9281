// Abstract interpretation. One walk over the source graphs finds every type and shape, and leaves behind a typed,
// first-order program: specialised on its arguments, and free of closures, meta-graphs and writes.
#pragma once

#include <string>
#include <vector>

#include "abstract/library.h"

namespace sorus {

struct EntryArgument {
  std::string name;
  Type type;
  bool by_keyword = false;
};

/// The type that a variable has after an assignment, in one specialisation of its function.
struct Fact {
  StringRef name;
  Type type;
  const Location* location;
  StringRef source;           ///< The name of the function that the variable belongs to.
  const FuncGraph* function;  ///< The typed one.
};

struct Analysis {
  Type result = nullptr;
  /// One for each `core.name` node that was reached.
  std::vector<Fact> facts;
};

/// Makes the typed program in `typed`, which must not outlive the entry's module, `source`. If the entry is nested
/// in another function, that one runs first, and returns what to call. The walk recurses on the nesting of
/// blocks and calls, so it needs a stack of kAnalysisStack bytes.
Result<Analysis> Analyse(Module& source, FuncGraph* entry, ArrayRef<EntryArgument> arguments, Library& library,
                         Module& typed);

inline constexpr unsigned kAnalysisStack = 512U << 20;

}  // namespace sorus

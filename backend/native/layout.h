// How a value crosses a border: into a function, a block or a list, or to and from the host. It goes as
// words, and each tensor brings its sizes along, so the other side can bind its symbols.
#pragma once

#include "abstract/abstract.h"
#include "ir/graph.h"

namespace sorus::native {

struct Word {
  /// A complex number goes as a number and then its imaginary part.
  enum class Kind : uint8_t { kNumber, kImaginary, kBuffer, kSize };

  Kind kind;
  DType dtype = DType::kI64;
  Dim dim = Dim::Unknown();  ///< What this side's type says of a size or an int.
  bool absent = false;       ///< This side's type is never, so it has no cell for this.

  friend bool operator==(const Word& a, const Word& b) { return a.kind == b.kind && a.dtype == b.dtype; }
};

/// The words of a border whose type is `formal`, as seen from a side whose type is `own`.
SmallVector<Word> LayoutOf(Type formal, Type own);
inline SmallVector<Word> LayoutOf(Type type) { return LayoutOf(type, type); }
SmallVector<Word> LayoutOfParameters(const FuncGraph& graph);

/// Which words of a function's arguments go in registers. The rest go in the call's words, since LLVM's tail
/// calls go wrong between functions that take different amounts of the stack.
SmallVector<bool> InRegisters(ArrayRef<Word> parameters);

}  // namespace sorus::native

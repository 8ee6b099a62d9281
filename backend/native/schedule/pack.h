// Packing. A vector loop over the rows of a narrow matrix, as in `x[j, 0] * x[j, 1]`, gathers each column. If
// the loops around it come back to the same rows many times, it is quicker to transpose the matrix once.
#pragma once

#include "backend/native/loops/builder.h"

namespace sorus::native {

class Packing {
 public:
  /// Makes the loads of `loop` that gain by it read transposed copies, which do not exist yet.
  Packing(Routine& routine, Inst* loop);

  /// Makes the copies, before the outermost loop around `inside`.
  void Apply(Inst* inside) const;

 private:
  struct Copy {
    Inst *matrix, *transposed;
    Dim rows, columns;
  };

  Routine* routine_;
  SmallVector<Copy, 1> copies_;
};

}  // namespace sorus::native

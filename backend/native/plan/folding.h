// Constant folding of the tensors that depend only on constant arrays, such as a model's weights.
#pragma once

#include <deque>

#include "abstract/operators/op_def.h"
#include "llvm/ADT/DenseMap.h"

namespace sorus::native {

class Folder {
 public:
  /// `kept` holds the results.
  explicit Folder(std::deque<Array>& kept) : kept_(kept) {}

  /// Null unless the value follows from constant arrays, and is not much larger than they are.
  const Array* Fold(const Apply& op);
  /// The second operand of a matmul as sorus_matmul_panels takes it. Null unless that is a constant matrix.
  const Array* PanelsFor(const Apply& matmul);

 private:
  /// The cost of evaluating a node, with a shared operand counted at each use.
  struct Cost {
    bool is_worthwhile() const { return given && largest / 2 <= given; }

    int operations = 0;
    int64_t given = 0, largest = 0;  // Elements in all its constants, and in its largest result.
  };
  std::optional<Cost> CostOf(const Node* node, int depth = 0);

  std::deque<Array>& kept_;
  llvm::DenseMap<const Node*, std::optional<Cost>> costs_;
  llvm::DenseMap<const Node*, const Array*> panels_;
};

}  // namespace sorus::native

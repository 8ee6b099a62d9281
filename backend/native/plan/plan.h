// A function as a sequence of steps on cells, with its tensor operations fused into nests, and with the
// places where buffers gain and lose owners. Nothing up to here knows of LLVM's IR.
#pragma once

#include <memory>

#include "backend/native/plan/folding.h"
#include "backend/native/plan/nest.h"
#include "backend/native/plan/walk.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SparseBitVector.h"

namespace sorus::native {

using Cells = SmallVector<Cell, 2>;
using LiveCells = llvm::SparseBitVector<>;

/// No memory could hold a tensor of more elements, and below this no count of bytes can overflow.
inline constexpr int64_t kMaxElements = int64_t{1} << 48;

/// An operand or the result of a precompiled kernel, as a strided view of a cell.
struct Window {
  Cell cell;
  DType dtype;
  bool is_scalar;
  Shape shape;
  Dim offset;
  Shape strides;
  SmallVector<std::pair<const Atom*, Cell>, 1> scalars;  ///< The values of symbols that only this mentions.
};

struct Step {
  enum class Kind : uint8_t {
    // As for an Event.
    kEnter,
    kApply,
    kResume,
    kReturn,
    kLeave,
    // The parts of a tensor operation.
    kCheckSize,  ///< Raises MemoryError past kMaxElements, which even a lazy tensor must not have.
    kAllocate,   ///< Makes a buffer. If it takes one, that is used, or copied if it has other owners.
    kClaim,      ///< As kAllocate, for a `write`: other owners of the caller's memory get the copy.
    kPrivate,    ///< Takes a buffer, and copies it only if it is the caller's memory.
    kZeros,      ///< Makes a buffer that is full of zeros.
    kNest,
    kKernel,
  };

  /// Whether this calls a function.
  bool is_call() const {
    const auto* apply = kind == Kind::kApply ? cast<Apply>(node) : nullptr;
    return apply && !apply->primitive() && !MatchBlock(apply->callee());
  }

  Kind kind;
  const Node* node;
  Cells reads;  ///< Only borrowed.
  Cells takes;  ///< The step becomes an owner, once for each mention.
  Cells makes;
  std::unique_ptr<Nest> nest;  ///< For a kernel, its epilogue or null.
  std::vector<Window> windows;
  const char* kernel = nullptr;  ///< Its symbol.

  // PlaceRetainsAndReleases fills these in.
  Cells retains;   ///< Before the step.
  Cells releases;  ///< After it.
  Cells drops[2];  ///< Released on the way to each arm of a switch.
};

struct Plan {
  /// A loop with one entry, in which no tensor's data moves, so its address can be loaded before the loop.
  struct QuietLoop {
    const FuncGraph* header;
    llvm::DenseSet<Cell> made;
  };

  explicit Plan(FuncGraph* function) : regions(function) {}

  /// The numbers, tensors, lists and references in a node's value, in order. A lazy tensor has none.
  ArrayRef<Cell> cells(const Node* node) const {
    auto found = node_cells.find(node);
    return found == node_cells.end() ? ArrayRef<Cell>() : found->second;
  }
  Cell NewCell(Type type, const Node* origin) {
    cell_types.push_back(type);
    cell_origins.push_back(origin);
    return cell_types.size() - 1;
  }
  bool is_counted(Cell cell) const { return !cell_types[cell]->is_scalar(); }
  /// Whether the run has to keep count of a cell's owners.
  bool is_owned(Cell cell) const {
    return is_counted(cell) && !constants.contains(cell) && !borrowed.contains(cell);
  }

  Regions regions;
  std::vector<Step> steps;
  std::vector<Type> cell_types;
  std::vector<const Node*> cell_origins;
  llvm::DenseMap<const Node*, Cells> node_cells;
  llvm::DenseMap<Cell, const Array*> constants;
  /// Cells that always hold the same buffer as another, and are its only owner.
  llvm::DenseMap<Cell, Cell> pinned;
  /// Results of `ref_load` that hold no reference, since the field keeps them alive.
  llvm::DenseSet<Cell> borrowed;
  /// Tensors that are live while a write may move their data away from the caller's memory.
  llvm::DenseSet<Cell> movable;
  llvm::DenseMap<const FuncGraph*, std::shared_ptr<QuietLoop>>
      quiet_loops;  ///< The outermost around each block.
  /// The cells that hold a reference at the start of a graph, besides its parameters, or at the end of a
  /// region.
  llvm::DenseMap<const Node*, LiveCells> live_at;
  bool has_tight_loop = false;
};

/// `lends` is as in Interface.
Result<std::unique_ptr<Plan>> MakePlan(FuncGraph* function, Stager& stager, Folder& folder, bool lends);

/// Makes each buffer's last use on every path either take it or release it. `visit` sees each step with the
/// counted cells that are live after it, and perhaps first with only some of them.
void PlaceRetainsAndReleases(Plan& plan, function_ref<void(const Step&, const LiveCells&)> visit = {});
/// Fills in `borrowed`.
void BorrowFields(Plan& plan);
/// Hoists the copy-on-write test out of a loop that only changes a buffer in place. Fills in `pinned`.
void PinBuffers(Plan& plan);
/// Fills in `movable` and `quiet_loops`.
void FindMovableData(Plan& plan);
/// Whether some loop may go round without a long nest or kernel.
bool HasTightLoop(Plan& plan);

}  // namespace sorus::native

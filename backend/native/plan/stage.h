// A stage is one loop nest that stores one expression. It is what an operator's rule gives when the rules of
// its lazy operands are applied in turn, and so it is the unit of fusion.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "abstract/dims/dim_pool.h"
#include "abstract/operators/op_def.h"
#include "llvm/ADT/DenseMap.h"

namespace sorus::native {

/// One number, tensor, list or reference of a function. An aggregate is just a list of cells.
using Cell = uint32_t;

/// Stands for the target of a stage that has not yet been given one.
inline constexpr Cell kOwnTarget = ~Cell{0};

/// A set of loops, by depth. All past the 63rd share a bit.
using LoopSet = uint64_t;

struct Loop {
  const Atom* variable;
  Dim extent;
  LoopSet bit;
  bool ordered = false;  ///< A trip may depend on those before it, so it takes no vectors and no threads.

  friend bool operator==(const Loop&, const Loop&) = default;
};
using Loops = SmallVector<Loop, 3>;

/// The number of trips of the innermost of some nested loops.
Dim Trips(ArrayRef<Loop> loops);

struct Expr {
  enum class Kind : uint8_t {
    kConstant,
    kScalar,   ///< The number in `cell`.
    kLoad,     ///< The element of `cell` at the offset `index`.
    kIndex,    ///< The value of `index`.
    kCompute,  ///< `op` of the operands.
    kReduce,   ///< `constant` and the operand at each trip of `loops`, combined by `op`.
  };

  Kind kind;
  DType dtype;
  ScalarOp op = ScalarOp::kCast;
  SmallVector<Element, 3> operands;
  Cell cell = 0;
  Dim index;
  Number constant{kPyInt};
  Loops loops;
  LoopSet varies = 0;
  // Of a load: the type of what it reads, and the index on each axis. Unknown on axes whose loops are joined.
  Type tensor = nullptr;
  Shape position;
};

/// The time of an operation, in additions.
int CostOf(ScalarOp op);

struct Stage {
  /// Where the result is kept. A nest of several stages needs no buffer for what only it reads.
  enum class Storage : uint8_t { kBuffer, kRow, kRegister };

  const Expr& operator[](Element element) const { return exprs[static_cast<size_t>(element)]; }
  auto loads() const {
    return llvm::make_filter_range(exprs, [](const Expr& expr) { return expr.kind == Expr::Kind::kLoad; });
  }
  /// The outermost reduction, or null.
  const Expr* reduction() const;
  /// Of one trip of the innermost loop.
  int cost() const;

  LoopSet Varies(Dim index) const;
  /// How far an index moves at each trip of a loop, if that is the same for all trips.
  std::optional<Dim> Stride(Dim index, const Loop& loop) const;

  /// A symbol that only this stage knows: a loop's variable, or an element that is used in an index.
  struct Variable {
    LoopSet varies;
    std::optional<Element> element;
  };

  const Apply* op = nullptr;
  Cell target = 0;
  Storage storage = Storage::kBuffer;
  Loops loops;     ///< Axes of size 1 have none.
  Dim offset;      ///< Of the element that is stored.
  Shape position;  ///< That element's index on each axis, as for a load.
  Element value{};
  std::optional<Element> mask;  ///< Nothing is stored where this is false.
  std::vector<Expr> exprs;      ///< Each after its operands.
  llvm::SmallDenseMap<const Atom*, Variable, 8> variables;
  bool ordered = false;  ///< It may store twice to one place, or read what it or an earlier stage stored.
  bool divides = false;  ///< Some operand's index is a quotient of a loop's variable.
};

/// The multiple of a variable in an index, or nothing if the index is not linear in it.
std::optional<Dim> Coefficient(Dim index, const Atom* variable);

/// Makes stages. Those with the same leading axes get the same variables for them, and so can share loops.
class Stager {
 public:
  explicit Stager(DimPool& pool) : pool_(pool) {}

  /// `cell_of` gives nothing for a lazy tensor, whose rule is then applied. Empty stages are left out.
  SmallVector<Stage, 1> Lower(const Apply& op, function_ref<std::optional<Cell>(const Node*)> cell_of);
  /// Puts the stages that copy what lies around the block of an `update` around those of the block, in the
  /// order of the rows. False unless that is a thin border.
  bool AddBorder(const Apply& update, Cell source, SmallVector<Stage, 1>& stages);

 private:
  class Builder;
  const Atom* Symbol(size_t number, Interval range);

  DimPool& pool_;
  std::map<std::tuple<size_t, int64_t, int64_t>, const Atom*> symbols_;
};

}  // namespace sorus::native

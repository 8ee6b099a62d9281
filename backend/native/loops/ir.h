// The loop IR, into which both tensor stages and the user's loops go. docs/loops.md describes its text.
//
// It is structured: a routine is a tree of loops, branches and labelled blocks. A value is computed once, and
// is in scope to the end of its body. What changes from trip to trip lives in variables and in memory.
// Offsets and the bounds of loops are dims, whose symbols stand for values of the routine.
#pragma once

#include <deque>
#include <vector>

#include "abstract/dims/dim_pool.h"
#include "abstract/operators/lowering.h"
#include "backend/native/abi/interface.h"
#include "backend/native/plan/stage.h"
#include "llvm/ADT/DenseMap.h"

namespace sorus::native {

struct Inst;
using Body = std::vector<Inst*>;

struct Inst {
  enum class Kind : uint8_t {
    // Values without effects. The first two stand in no body, and are in scope everywhere.
    kConstant,
    kInput,        ///< The number in the function's `cell`, or the length of the list in it.
    kIndex,        ///< The value of the dim `index`.
    kCompute,      ///< `op` of the operands. Integers wrap.
    kMultiplyAdd,  ///< a * b + c, which may round once.
    /// Whether `op` of the operands leaves an i64, or passes `index` if that is not 0. In lanes it may also
    /// hold for a result that fits.
    kOverflows,
    kAny,   ///< Whether the operand holds in any lane.
    kFold,  ///< The operand's `lanes`, combined by `op`. For kSelect, the lane where `mask` holds.
    // Values that depend on where they stand.
    kFirstLane,  ///< In a vector loop, the counter of its first lane.
    kPart,       ///< In a parallel, one end of this task's share. `cell` is a PartEnd.
    kThreadCount,
    kGet,   ///< The value of the variable `target`.
    kLoad,  ///< The element of the memory `target` at the offset `index`.
    // Declarations.
    kVariable,
    kBuffer,  ///< The memory of the function's `cell`. It too stands in no body.
    /// One of the buffers from operand 1 on. Operand 0 counts round them. Others may stand for that buffer on
    /// other trips of the loop around this.
    kRotation,
    kScratch,  ///< Memory for `index` elements, which lasts to the end of its body.
    // Effects.
    kSet,
    kStore,
    kAccumulate,  ///< Combines the operand into an element by `op`, one lane after another.
    kCheck,       ///< Raises `trap` unless the first operand holds. The others are its message's values.
    kPoll,        ///< Lets an interrupt end the run.
    kExit,        ///< Goes to the end of the block `target`.
    // Control.
    kIf,
    kBlock,  ///< One that stands in no body is a trial copy of its `target`, and has the same surroundings.
    kWhile,  ///< Repeats its body until something exits.
    kFor,    ///< `symbol` runs from `begin` up to `index`, `lanes` trips at a time if that is not 0.
    /// Cuts [0, index) into parts, and runs its body for each on some thread. Parts have the length `begin`,
    /// or any if that is 0. The operand is the work of all. The first part that fails decides the error. Its
    /// value is whether that was a check with no `origin`.
    kParallel,
  };
  /// A parallel with a `target` is a reduction by `op` into that memory. It may cut its `terms` as well.
  enum PartEnd : uint8_t { kFirstTrip, kEndOfTrips, kFirstTerm, kEndOfTerms };
  /// How a vector loop runs the trips that do not fill its lanes.
  enum class Tail : uint8_t { kNone, kMaskedCopy, kMaskEveryTrip };

  bool is(Kind other) const { return kind == other; }
  bool computes(ScalarOp other) const { return kind == Kind::kCompute && op == other; }
  bool is_global() const { return kind <= Kind::kInput || kind == Kind::kBuffer; }
  bool is_pure() const { return kind <= Kind::kFold; }
  bool is_value() const { return kind <= Kind::kLoad; }
  bool is_memory() const { return kind >= Kind::kBuffer && kind <= Kind::kScratch; }
  bool is_loop() const { return kind == Kind::kFor || kind == Kind::kWhile; }
  bool writes_memory() const { return kind == Kind::kStore || kind == Kind::kAccumulate; }
  bool accesses_memory() const { return kind == Kind::kLoad || writes_memory(); }
  /// Of a constant integer or bool.
  std::optional<int64_t> integer() const;
  /// Whether `inner` lies in a body of this, at any depth.
  bool Contains(const Inst* inner) const;
  /// The body of its parent that holds this.
  Body& siblings() const;

  Kind kind;
  DType dtype = DType::kI64;
  ScalarOp op = ScalarOp::kCast;
  SmallVector<Inst*, 3> operands;
  Inst* mask = nullptr;  ///< A load, a set, a store or a check happens only where this holds.
  Inst* target = nullptr;
  Dim index, begin, terms;
  const Atom* symbol = nullptr;  ///< The name of this value, or of this loop's counter, in dims.
  Number constant{kPyInt};
  Cell cell = 0;
  const Node* origin = nullptr;  ///< What in the program this comes from.
  Trap::Kind trap = Trap::Kind::kMessage;
  /// Of an access: the shape that it sees in its memory, and its index on each axis. An index may be unknown.
  Shape shape, position;
  /// Of a vector loop or variable. A parallel starts each part at a multiple of it.
  unsigned lanes = 0;
  Tail tail = Tail::kNone;

  bool is_independent = false;  ///< A loop whose trips are known to store to elements of their own.
  bool is_cold = false;         ///< A loop or a branch for the rare case, which passes leave alone.
  bool is_product = false;      ///< The first of three loops that multiply two matrices, as a kernel can.
  bool leaves_loop = false;     ///< A check that stands for an exit, so the trips after it must do nothing.
  bool is_user_loop = false;    ///< A parallel that does not come from a tensor's nest. Its work is a guess.
  bool may_be_absent = false;   ///< A buffer that exists only where the program reads it, as in an optional.
  bool is_work_space = false;   ///< A buffer that nothing reads after the routine.
  bool is_overwritten = false;  ///< A buffer of which the routine needs and keeps nothing.
  bool is_visible = false;      ///< A buffer that the caller can see after an error.
  /// A loop or a parallel over the tiles of a time loop. It gets no vectors, and no interrupt ends it.
  bool is_tiling = false;
  /// A variable that holds a tensor operation's reduction. The order of its terms is free, but a long sum
  /// must stay accurate.
  bool is_tensor_total = false;

  Body body, otherwise;
  Inst* parent = nullptr;
};

class Routine {
 public:
  explicit Routine(DimPool& pool) : pool_(pool), root_(New({.kind = Inst::Kind::kBlock})) {}
  Routine(const Routine&) = delete;

  Inst* root() const { return root_; }
  Inst* New(Inst inst) { return &insts_.emplace_back(std::move(inst)); }

  // Each of these gives one instruction for equal arguments.
  Inst* Constant(Number number);
  Inst* Input(Cell cell, DType dtype, const Node* origin);
  Inst* Buffer(Cell cell, const Node* origin);

  /// Gives an instruction a symbol of its own.
  Dim Name(Inst* inst, Interval range = {});
  /// What a symbol stands for. Null for one of the function's.
  Inst* DefinitionOf(const Atom& symbol) const { return definitions_.lookup(&symbol); }
  /// An i64 as a polynomial. Whatever is not a sum or a product in it gets a symbol.
  Dim DimOf(Inst* integer, int depth = 8);
  /// Whether a dim has a symbol that gets its value in `scope`, or is the counter of `scope`.
  bool VariesIn(Dim dim, const Inst* scope) const;
  /// Visits the values that an instruction itself uses, also through its dims.
  void ForEachUse(const Inst& inst, function_ref<void(Inst*)> visit) const;

  /// The variables that the function reads afterwards.
  SmallVector<Inst*> results;

 private:
  DimPool& pool_;
  std::deque<Inst> insts_;
  Inst* root_;
  llvm::SmallDenseMap<std::tuple<DType, uint64_t, uint64_t>, Inst*, 8> constants_;
  llvm::SmallDenseMap<Cell, Inst*, 8> inputs_, buffers_;
  llvm::SmallDenseMap<const Atom*, Inst*, 8> definitions_;
};

/// Visits everything inside `scope`, in the order of the text.
void Walk(const Inst* scope, function_ref<void(Inst*)> visit);
/// The first instruction inside `scope` that is `wanted`, or null.
Inst* Find(const Inst* scope, function_ref<bool(const Inst*)> wanted);
inline Inst* Find(const Inst* scope, Inst::Kind kind) {
  return Find(scope, [&](const Inst* inst) { return inst->is(kind); });
}
inline bool HasLoop(const Inst* scope) {
  return Find(scope, [](const Inst* inst) { return inst->is_loop(); });
}
/// An exit from inside `scope` to a block around it, or null.
Inst* FindExitFrom(const Inst* scope);
/// Whether an instruction is cold, or lies in one that is.
bool IsCold(const Inst* inst);
SmallVector<Inst*> OutermostLoops(const Routine& routine);
/// The innermost loop around an instruction, or null.
Inst* LoopAround(const Inst* inst);

/// What an atom that is no symbol computes. A broadcast selects one of its operands.
ScalarOp OperationOf(const Atom& atom);
/// Bounds on a dim as the machine computes it: unbounded if it may wrap.
Interval RangeOf(Dim dim);
inline bool IsBounded(Interval range) { return range.low > Interval().low && range.high < Interval().high; }
/// The ends of a `for`. For a task's share, those of all tasks together.
std::pair<Dim, Dim> WholeRange(const Routine& routine, const Inst* loop);
/// The length of that range, which may be negative.
Dim TripsOf(const Routine& routine, const Inst* loop);

std::string Print(const Routine& routine);
/// Says which rule of the IR the routine breaks, if any.
std::optional<std::string> Verify(const Routine& routine);

}  // namespace sorus::native

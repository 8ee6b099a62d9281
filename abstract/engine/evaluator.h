// Runs source graphs on the engine's values. Wherever a function here gives a value, null means that the path
// has ended, because it raises or never returns.
#pragma once

#include <memory>
#include <vector>

#include "abstract/engine/calls/model_tracing.h"
#include "abstract/engine/calls/specialiser.h"
#include "abstract/engine/engine.h"
#include "abstract/engine/flow/flow.h"
#include "abstract/engine/outline.h"
#include "llvm/ADT/SetVector.h"

namespace sorus::engine {

struct Intrinsic;

/// What an analysis does differently after an earlier one failed.
struct Strategy {
  /// Unrolls every loop for as long as its condition is a constant, which makes objects and lengths exact.
  bool unroll = false;
  /// Applications that are known to fail. Each gives the unknown value, so that other errors can be found.
  llvm::SmallSetVector<const Location*, 4> failed;
  /// Applications whose errors are raised only if the run gets to them.
  llvm::SmallSetVector<const Location*, 4> deferred;
};

class Evaluator {
 public:
  Evaluator(Module& source, Library& library, Module& typed, const Strategy& strategy, Escapes& escapes)
      : b(typed),
        heap(b, escapes),
        flow(heap),
        source_(source),
        library_(library),
        strategy_(strategy),
        specialiser_(*this) {
    b.checks_products = true;
  }

  /// Calls any callable value. The user's functions are specialised, and all others are inlined.
  Result<Val> Call(Val callee, ArrayRef<Val> arguments) { return Call(callee, arguments, false); }
  /// Like Call, for one step of a function. `site` is that of the objects which the call makes.
  Result<Val> CallAt(Site site, Val callee, ArrayRef<Val> arguments);
  /// Like Call, but inlines a function of the user's too.
  Result<Val> CallInline(Val callee, ArrayRef<Val> arguments) { return Call(callee, arguments, true); }
  /// Runs a function's body, which ends each of its paths at `exit`.
  Status RunBody(Val function, ArrayRef<Val> parameters, JoinPoint& exit);

  Library& library() const { return library_; }
  /// The value of a name in the library, or the unbound value.
  Result<Val> Lookup(StringRef path);
  /// Looks a name up, and gives any other literal as it is.
  Result<Val> EvaluateLiteral(const Literal& literal);
  /// The meta-graph that a result of Lookup names, or null.
  const MetaFuncGraph* MetaGraphOf(Val name) const { return metas_.lookup(name); }
  /// Ends the path by raising a Python exception.
  Result<Val> Raise(StringRef exception, StringRef pattern, ArrayRef<Val> values = {});
  /// Ends the path by raising a compile error at run time, so that only the runs which get here fail.
  Result<Val> Raise(const Error& error);
  /// Raises unless a bool holds. Gives None if the path goes on.
  Result<Val> Check(Val condition, StringRef exception, StringRef pattern, ArrayRef<Val> values = {});
  /// Applies an operator, and folds it if it can.
  Result<Val> Compute(const OpDef& op, ArrayRef<Val> operands);
  Result<Val> Compute(StringRef op, ArrayRef<Val> operands) {
    return Compute(*b.types().operators.lookup(op), operands);
  }

  /// Whether a function's definition may have run more than once so far, making several function objects.
  bool MayBeDefinedAgain(const FuncGraph& function);

  /// Marks an error as a limit of the whole analysis, which no other strategy should try to get around.
  Error Fatal(Error error) {
    fatal_ = true;
    return error;
  }
  bool is_fatal() const { return fatal_ || heap.escapes.is_abandoned(); }

  GraphBuilder b;
  AbstractHeap heap;
  Flow flow;
  Mode mode;
  /// The innermost place in the user's code at which the latest error arose.
  const Location* failed_at = nullptr;
  std::vector<Fact> facts;  ///< With the typed block in place of the function.
  bool is_shape_only = false;
  llvm::MapVector<const Location*, Diagnostic> warnings;

 private:
  struct Frame {
    const FuncGraph* function;
    const Outline& outline;
    ArrayRef<Val> captures;
    SmallVector<Val, 24> slots;
    Site site = 0;
    JoinPoint* exit = nullptr;
    llvm::SmallDenseMap<const FuncGraph*, JoinPoint*, 2> join_points{0U};
    const FuncGraph* undecided = nullptr;  // The last loop header that branched on a run-time value.
  };

  /// How one of the user's functions has been called so far, for MayBeDefinedAgain.
  struct Calls {
    const FuncGraph* first_caller;
    bool are_several;
  };

  // evaluator.cc
  const Outline& OutlineOf(FuncGraph* function);
  Frame NewFrame(Val function);
  Result<Val> Evaluate(const Frame& frame, Node* node);
  Result<Val> RunApply(Frame& frame, const Apply& apply);
  Status CheckLimits();
  Status RunBlock(Frame& frame, FuncGraph* block, ArrayRef<Val> arguments);
  Status Transfer(Frame& frame, const Apply& apply);
  Status Jump(Frame& frame, FuncGraph* block, ArrayRef<Val> arguments);
  Status RunLoop(Frame& frame, FuncGraph* header, Vals values);
  Error Place(const Error& error, const Frame& frame, const Apply& apply, ArrayRef<Val> operands = {});
  void Define(Frame& frame, const Node& node, Val value);

  // calls/calls.cc
  Result<Val> Call(Val callee, ArrayRef<Val> arguments, bool inlines);
  Result<Val> CallOnEachAlternative(Val callee, ArrayRef<Val> arguments, Val chosen);
  Result<Val> CallGraph(Val function, ArrayRef<Val> arguments, bool inlines);
  Result<Val> CallMeta(const MetaFuncGraph& meta, Val name, ArrayRef<Val> arguments);
  Result<Val> Generate(const MetaFuncGraph& meta, ArrayRef<Val> arguments, Val name = nullptr);
  Result<Val> CallPrimitive(const Primitive& primitive, ArrayRef<Val> arguments);
  Result<Val> Emit(const Primitive& primitive, ArrayRef<Val> arguments);

  Module& source_;
  Library& library_;
  const Strategy& strategy_;
  Specialiser specialiser_;
  Nodes spare_stand_ins_;
  ModelTracing model_tracing_{*this, spare_stand_ins_};
  llvm::DenseMap<const FuncGraph*, std::unique_ptr<Outline>> outlines_;
  llvm::DenseMap<const Node*, Val> constants_;
  llvm::StringMap<Val> names_;
  llvm::DenseMap<Val, const Intrinsic*> intrinsics_;
  llvm::DenseMap<Val, const MetaFuncGraph*> metas_;
  llvm::DenseMap<Val, const TracedFunction*> traced_;
  /// For each meta-graph that is out of line, and types of its arguments, an empty function to specialise.
  llvm::DenseMap<std::pair<const MetaFuncGraph*, Type>, FuncGraph*> out_of_line_;
  llvm::DenseMap<const FuncGraph*, const MetaFuncGraph*> generators_;  // What gives those functions a body.
  llvm::DenseMap<const FuncGraph*, Calls> calls_;
  const FuncGraph* running_ = nullptr;  // The innermost of the user's functions.
  unsigned depth_ = 0;
  uint64_t steps_ = 0;
  int open_loops_ = 0;  // How many of the user's loops enclose the current point.
  int nest_trips_ = 0;  // The trips unrolled so far in loops nested inside the outermost open loop.
  bool fatal_ = false;
};

/// The graph of a function value, or null.
FuncGraph* GraphOf(Val function);
/// The top-level graph that encloses this one.
FuncGraph* OutermostOf(const FuncGraph* graph);

}  // namespace sorus::engine

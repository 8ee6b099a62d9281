#include "abstract/engine/intrinsics/trials.h"

#include "abstract/engine/evaluator.h"
#include "abstract/engine/objects/boxes.h"
#include "ir/blocks.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::engine {
namespace {

bool Raises(const Apply& apply, StringRef exception) {
  if (!apply.is(kRaise) && !apply.is(kCheck)) return false;
  const auto* name = apply.operand(apply.is(kCheck))->literal<StringRef>();
  return name && *name == exception;
}

/// Analyses a call without making it. Gives whether its code has a `wanted` node, or surely raises
/// `exception`.
Result<Val> HasNode(Evaluator& e, Arguments call, std::optional<StringRef> exception,
                    function_ref<bool(const Apply&)> wanted) {
  Mark before = e.flow.Now();
  llvm::SaveAndRestore location(e.b.location);
  FuncGraph* trial = e.b.module().NewBlock("trial", e.b.graph());
  e.b.MoveTo(trial);
  Result<Val> result = e.Call(call[0], call.drop_front());
  if (!result.ok() && (!exception || result.error()->exception != *exception)) return result;
  if (result.ok() && *result) e.b.graph()->SetResult(e.b.Const(None()));
  bool has = !result.ok() || llvm::any_of(ReachableGraphs(trial), [&](const FuncGraph* graph) {
    return llvm::any_of(graph->body(), wanted);
  });
  e.flow.Rewind(before);
  return e.heap.Bool(has);
}

}  // namespace

Result<Val> CallOrElse(Evaluator& e, Arguments a) {
  Mark before = e.flow.Now();
  size_t doubts = e.heap.escapes.doubts();
  llvm::SaveAndRestore location(e.b.location);
  Result<Val> result = e.Call(a[0], {});
  if (e.is_fatal() || !result.fails_as(ErrorKind::kUnsupported)) return result;
  // The next analysis boxes the objects in doubt, and the call may then succeed.
  if (e.heap.escapes.doubts() > doubts) return result;
  e.flow.Rewind(before);
  e.b.location = location.get();
  return e.Call(a[1], e.heap.Text(result.error()->message));
}

Result<Val> MayRaise(Evaluator& e, Arguments a) {
  StringRef exception = *a[0]->literal<StringRef>();
  llvm::SaveAndRestore catcher(e.mode.catcher, exception);
  return HasNode(e, a.drop_front(), exception, [&](const Apply& apply) { return Raises(apply, exception); });
}

Result<Val> Applies(Evaluator& e, Arguments a) {
  const auto* wanted = a[0]->literal<const Primitive*>();
  if (!wanted) return kWrongArguments("applies");
  return HasNode(e, a.drop_front(), std::nullopt, [&](const Apply& apply) { return apply.is(**wanted); });
}

Result<Val> CallForLane(Evaluator& e, Arguments a) {
  AbstractHeap& heap = e.heap;
  Mark before = e.flow.Now();
  SORUS_TRY(Val result, e.Call(a[0], a.drop_front()));
  if (!result) return nullptr;
  // Only writes that emit no node are checked here. The others are found when the vmap is expanded.
  for (auto [object, content] : heap.WritesSince(before.trail))
    if (object->kind == Value::Kind::kContainer && object->birth < before.watermark.values &&
        !content->is_leaf())
      return kUnsupported("vmap of a function that writes to what it captures or shares");
  auto if_written = [&](Val row) {
    bool is_written =
        row->is_boxed() ? BoxOf(heap, row).is_changed : row->written_at >= before.watermark.values;
    return is_written ? row : heap.Const(None());
  };
  return heap.Tuple({result, heap.Tuple(llvm::map_to_vector(a.drop_front(), if_written))});
}

}  // namespace sorus::engine

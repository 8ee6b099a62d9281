// What both back ends need to know of the operators that write to the caller's memory.
#pragma once

#include <optional>

#include "ir/blocks.h"
#include "ops/ops.h"

namespace sorus {

inline bool IsWrite(const Node* node) { return OperatorOf(node) && OperatorOf(node)->writes; }

/// Whether a run must track which arrays are the caller's memory: it has a write, or makes objects, which
/// could hold them.
inline bool NeedsLending(FuncGraph* entry) {
  return llvm::any_of(ReachableGraphs(entry), [](const FuncGraph* graph) {
    return llvm::any_of(graph->body(),
                        [](const Apply& apply) { return IsWrite(&apply) || apply.is(kRefNew); });
  });
}

/// `write(x, select(mask, value, slice(x, block)), block)`, which must not touch the elements that it keeps:
/// another thread may be writing those.
struct MaskedWrite {
  Node* mask;
  Node* value;
  bool stores_if;  ///< False if the arms of the select are the other way round.

  static std::optional<MaskedWrite> Match(const Apply& write) {
    const auto* select =
        write.is(kWrite) || write.is(kWriteStrided) ? dyn_cast<Apply>(write.operand(1)) : nullptr;
    if (!select || !select->is(kSelect)) return std::nullopt;
    for (bool stores_if : {true, false}) {
      const Node* kept = select->operand(stores_if ? 2 : 1);
      if (kept->type->shape() == select->type->shape() && IsBlockOf(write, kept))
        return MaskedWrite{select->operand(0), select->operand(stores_if ? 1 : 2), stores_if};
    }
    return std::nullopt;
  }

 private:
  static bool IsBlockOf(const Apply& write, const Node* node) {
    if (node == write.operand(0)) return IsWhole(write);
    const auto* view = dyn_cast<Apply>(node);
    if (!view || !view->is(write.is(kWrite) ? kSlice : kStrided) || view->size() + 1 != write.size())
      return false;
    return view->operand(0) == write.operand(0) &&
           llvm::all_of(llvm::seq<size_t>(1, view->size()), [&](size_t i) {
             const Node *a = view->operand(i), *b = write.operand(i + 1);
             return a == b || (!a->type->value().is_unknown() && a->type->value() == b->type->value());
           });
  }

  static bool IsWhole(const Apply& write) {
    auto value = [&](size_t i) { return write.operand(i)->type->value(); };
    if (write.size() != 2 + (3 * write.type->rank())) return false;
    return llvm::all_of(llvm::seq(write.type->rank()), [&](size_t axis) {
      size_t start = 2 + (3 * axis);
      return value(start) == 0 && value(start + 1) == write.type->dim(axis) && value(start + 2) == 1;
    });
  }
};

}  // namespace sorus

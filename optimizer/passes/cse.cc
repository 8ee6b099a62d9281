// Reuses what is known from the code that dominates an application: an equal value, or the truth of a
// condition that was checked or switched on.
#include "ir/blocks.h"
#include "optimizer/passes/passes.h"

namespace sorus {
namespace {

/// An application with its hash, so that a table can grow and probe without going to the nodes.
using Hashed = std::pair<Apply*, unsigned>;

Hashed WithHash(Apply* apply) {
  auto hash = reinterpret_cast<uint64_t>(apply->type);
  for (const Use& input : apply->inputs())
    hash = (hash + input.get()->id()) * 0x9E3779B97F4A7C15, hash ^= hash >> 32;
  return {apply, hash};
}

struct SameValue : llvm::DenseMapInfo<Hashed> {
  // NOLINTBEGIN(readability-identifier-naming): DenseMap prescribes the names.
  static unsigned getHashValue(Hashed key) { return key.second; }
  static bool isEqual(Hashed a, Hashed b) {
    if (a.second != b.second || b == getEmptyKey() || b == getTombstoneKey()) return a == b;
    return a.first->type == b.first->type &&
           llvm::equal(a.first->inputs(), b.first->inputs(),
                       [](const Use& x, const Use& y) { return x.get() == y.get(); });
  }
  // NOLINTEND(readability-identifier-naming)
};

/// Nothing is taken out of the tables when a scope ends. An entry counts while its block is open, and a block
/// that has been left is never entered again.
class Sharer {
 public:
  explicit Sharer(Workspace& w) : w_(w), effect_of_(w), open_(w.module().node_count()) {}

  bool Run() {
    for (const Function& function : w_.functions()) {
      values_.clear();
      WalkScopes(
          function.graph, [&](FuncGraph* block) { Enter(block); }, [&](Apply* apply) { Visit(apply); },
          [&](FuncGraph* block) { open_[block->id()] = false; });
    }
    return changed_;
  }

 private:
  struct Fact {
    const FuncGraph* block = nullptr;
    bool truth = false;
  };

  const Fact* FactAbout(const Node* condition) const {
    auto fact = facts_.find(condition);
    return fact != facts_.end() && open_[fact->second.block->id()] ? &fact->second : nullptr;
  }

  void Learn(Node* condition, Fact fact) {
    if (!condition->type->literal() && !FactAbout(condition)) facts_[condition] = fact;
  }

  /// An arm that only one switch leads to knows its condition.
  void Enter(FuncGraph* block) {
    open_[block->id()] = true;
    Apply* branch = block->has_one_use() ? MatchApply(block->uses().begin()->user(), kSwitch) : nullptr;
    if (branch) Learn(branch->operand(0), {block, branch->operand(1) == block});
  }

  void UseFacts(Apply* apply) {
    for (Use& input : apply->inputs().drop_front()) {
      Type type = input.get()->type;
      if (!type || !type->is_scalar() || type->dtype() != DType::kBool) continue;
      if (const Fact* fact = FactAbout(input.get())) {
        input.Set(w_.Const(Number(type->number_type(), fact->truth)));
        changed_ = true;
      }
    }
  }

  void Visit(Apply* apply) {
    // A jump keeps its arguments: if a loop passed a constant in place of its own parameter, that parameter
    // would no longer look invariant.
    if (MatchBlock(apply->callee())) return;
    UseFacts(apply);
    if (apply->is(kCheck)) {
      if (apply->operand(0)->integer() != 1) return Learn(apply->operand(0), {apply->parent(), true});
      return Share(apply, w_.Const(None()));
    }
    if (effect_of_(*apply) >= Effect::kRead) return;
    auto [entry, is_new] = values_.insert(WithHash(apply));
    if (is_new) return;
    const FuncGraph* home = entry->first->parent();
    if (IsView(*apply) ? home == apply->parent() : open_[home->id()]) return Share(apply, entry->first);
    entry->first = apply;
  }

  void Share(Apply* apply, Node* value) {
    Workspace::Replace(apply, value);
    changed_ = true;
  }

  Workspace& w_;
  CallEffects effect_of_;
  std::vector<uint8_t> open_;  // By id.
  llvm::DenseSet<Hashed, SameValue> values_;
  llvm::DenseMap<const Node*, Fact> facts_;
  bool changed_ = false;
};

}  // namespace

bool ShareCommonValues(Workspace& w) { return Sharer(w).Run(); }

}  // namespace sorus

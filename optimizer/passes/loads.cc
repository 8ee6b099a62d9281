// Replaces the load of a field by the value that every path to it last stored there, or loaded from there.
//
//   %0 = ref_store(%r, 1, %x)         %0 = ref_store(%r, 1, %x)
//   %y = ref_load(%r, 1)        =>    %z = exp(%x)
//   %z = exp(%y)
#include "optimizer/analyses/fields.h"
#include "optimizer/loops/loops.h"
#include "optimizer/passes/passes.h"

namespace sorus {
namespace {

constexpr size_t kMaxKnown = 64;

struct Content {
  Node* ref;
  Field field;
  Node* value;

  friend bool operator==(const Content&, const Content&) = default;
};
using Contents = SmallVector<Content, 0>;

class LoadForwarder {
 public:
  explicit LoadForwarder(Workspace& w) : w_(w) {}

  bool Run() {
    for (const Function& function : w_.functions()) {
      at_end_.clear();
      for (FuncGraph* block : function.blocks) {
        Contents known = AtStart(block);
        for (Apply& apply : llvm::make_early_inc_range(block->body())) Visit(&apply, known);
        if (!known.empty()) at_end_[block] = std::move(known);
      }
    }
    return changed_;
  }

 private:
  Contents AtStart(FuncGraph* block) {
    if (!block->is_block() || at_end_.empty()) return {};
    std::optional<Contents> known;
    for (const Apply* jump : Callers(block)) {
      if (w_.GoesBack(jump->parent(), block)) continue;
      Contents own = at_end_.lookup(jump->parent());
      if (known) llvm::erase_if(own, [&](const Content& each) { return !llvm::is_contained(*known, each); });
      known = std::move(own);
    }
    if (!known->empty() && w_.StartsCycle(block)) Forget(*known, changes_.Of(NaturalLoop(w_, block).blocks));
    return *known;
  }

  static void Forget(Contents& known, const FieldSet& changed) {
    llvm::erase_if(known, [&](const Content& each) { return changed.contains(each.field); });
  }

  static void Learn(Contents& known, const Content& content) {
    if (known.size() == kMaxKnown) known.erase(known.begin());
    known.push_back(content);
  }

  void Visit(Apply* apply, Contents& known) {
    if (AccessesField(*apply)) {
      Access(apply, known);
    } else if (apply->is(kRefNew)) {
      for (auto [i, value] : llvm::enumerate(apply->operands()))
        Learn(known, {apply, {apply->type->object(), i}, value});
    } else if (FuncGraph* callee = known.empty() ? nullptr : CalledFunction(*apply)) {
      Forget(known, changes_.Of(callee));
    }
  }

  void Access(Apply* access, Contents& known) {
    Node* ref = access->operand(0);
    Field field = FieldOf(*access);
    const Content* found =
        llvm::find_if(known, [&](const Content& each) { return each.ref == ref && each.field == field; });
    // A backward pass adds to the shadow of an array or a list in place only where each use has its own load.
    bool is_kept = w_.awaits_derivatives && (access->type->is_tensor() || access->type->is_list());
    Node* value = found == known.end() || is_kept ? nullptr : found->value;
    if (access->is(kRefLoad)) {
      if (!value) return Learn(known, {ref, field, access});
      Forward(access, value);
      return access->Erase();
    }
    // A take stays, since it drops the field's reference to the array. Its uses get the known value, so that
    // the read and the update use one node, and a back end can update in place.
    if (access->is(kRefTake) && value && !access->unused()) ShareTaken(access, value);
    llvm::erase_if(known,
                   [&](const Content& each) { return each.field == field && MayBeSame(each.ref, ref); });
    if (access->is(kRefStore)) Learn(known, {ref, field, access->operand(2)});
  }

  void Forward(Apply* access, Node* value) {
    w_.MoveBefore(access);
    access->ReplaceUsesWith(w_.Respell(value, access->type));
    changed_ = true;
  }

  /// The value's `bind` now binds the take's size symbols, so the take gets fresh ones.
  void ShareTaken(Apply* take, Node* value) {
    Forward(take, value);
    take->type = NameSizes(w_.types(), FieldOf(*take).first->fields[FieldOf(*take).second]);
  }

  Workspace& w_;
  Changes changes_;
  llvm::DenseMap<const FuncGraph*, Contents> at_end_;
  bool changed_ = false;
};

}  // namespace

bool ForwardLoads(Workspace& w) {
  return w.Uses(kRefLoad) || w.Uses(kRefTake) ? LoadForwarder(w).Run() : false;
}

}  // namespace sorus

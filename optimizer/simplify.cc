#include "optimizer/simplify.h"

#include <cmath>

#include "ops/ops.h"

namespace sorus {
namespace {

using Kind = Pattern::Kind;

constexpr size_t kMaxFiringsPerNode = 100;
constexpr Diag<StringRef> kEndlessRewrite{"endless-rewrite", "the rules do not settle: {0} keeps firing"};

bool Admits(const Pattern::Step& step, const Primitive* primitive) {
  if (step.kind == Kind::kAnyElementwise) return isa<OpDef>(primitive) && cast<OpDef>(primitive)->scalar;
  return step.kind == Kind::kAnyPrimitive || step.primitive == primitive;
}

bool Equals(Number number, double value) {
  auto own = number.As<double>();
  return !IsComplex(number.dtype()) && own == value &&
         (!IsFloat(number.dtype()) || std::signbit(own) == std::signbit(value));
}

/// Steps past the subtree that it matches.
bool Match(const Pattern::Step*& next, Node* node, SmallVectorImpl<Capture>& captures) {
  const Pattern::Step& step = *next++;
  if (step.kind <= Kind::kEqualTo) {
    const Number* number = node->type ? node->type->literal<Number>() : nullptr;
    if (step.kind == Kind::kEqualTo) return number && Equals(*number, step.value);
    if (step.kind != Kind::kAny && (!number || (step.kind == Kind::kInt && !node->type->value().constant())))
      return false;
    captures.emplace_back().nodes.push_back(node);
    return true;
  }
  auto* apply = dyn_cast<Apply>(node);
  if (!apply || !apply->primitive() || !Admits(step, apply->primitive())) return false;
  size_t at = 0;
  for (size_t left = step.arity; left-- > 0;) {
    if (next->kind == Kind::kRest) {
      ++next;
      for (Capture& rest = captures.emplace_back(); at + left < apply->size();)
        rest.nodes.push_back(apply->operand(at++));
    } else if (at == apply->size() || !Match(next, apply->operand(at++), captures)) {
      return false;
    }
  }
  return at == apply->size();
}

/// In code behind checks that cannot all pass, a rewrite may combine sizes that clash. It is rejected.
bool CanReplace(Workspace& w, Node* value, const Apply& root) {
  if (!Conforms(value->type, root.type, [](Dim, Dim) { return true; })) return false;
  return !isa<Apply>(value) || w.CheckSizes(*cast<Apply>(value)).ok();
}

bool IsBlockOf(Node* block, const Node* x) {
  return block == x ||
         ((MatchApply(block, kSlice) || MatchApply(block, kStrided)) && cast<Apply>(block)->operand(0) == x);
}

/// Whether `select` is written to an array of which `arm` is the array itself or a slice, and `other` is not.
bool LosesMask(const Node* select, Node* arm, Node* other) {
  return llvm::any_of(select->uses(), [&](const Use& use) {
    const auto* write = dyn_cast<Apply>(use.user());
    return write && IsWrite(*write) && write->operand(1) == select && IsBlockOf(arm, write->operand(0)) &&
           !(other && IsBlockOf(other, write->operand(0)));
  });
}

/// write(x, select(m, v, x[r]), r) stores only where m holds. In any other form it would also store the other
/// elements, and undo another thread's writes there. Tells whether a rewrite preserves that form.
bool KeepsMasks(Apply* root, Node* value) {
  if (!root->type->is_tensor()) return true;
  if (root->is(kSlice) || root->is(kStrided)) {
    return llvm::none_of(root->uses(), [&](const Use& use) {
      return MatchApply(use.user(), kSelect) && LosesMask(use.user(), root, value);
    });
  }
  Apply* select = MatchApply(value, kSelect);
  return !root->is(kSelect) || llvm::none_of(llvm::seq(1, 3), [&](int arm) {
    bool is_never_taken = root->operand(0)->integer() == arm - 1;
    return !is_never_taken && LosesMask(root, root->operand(arm), select ? select->operand(arm) : nullptr);
  });
}

/// A structural primitive may bind a symbol that other types mention, which only `dce` can tell.
bool IsPlainlyDead(const Apply& apply) {
  return apply.unused() && EffectOf(apply) != Effect::kOrdered &&
         !(apply.type->newest_local() &&
           llvm::is_contained({&kBind, &kListGet, &kRefLoad, &kUndefined}, apply.primitive()));
}

}  // namespace

Node* Rewriter::Same(const Primitive& primitive, Node* first, ArrayRef<Node*> rest) {
  SmallVector<Node*, 8> operands{first};
  llvm::append_range(operands, rest);
  return Same(primitive, operands);
}

Node* Rewriter::Unchecked(const Primitive& primitive, ArrayRef<Node*> operands) {
  if (llvm::is_contained(operands, nullptr)) return nullptr;
  InferContext cx(types(), primitive, operands);
  Result<Type> type = Infer(cx, nullptr);
  return type.ok() ? Emit(primitive, operands, *type) : nullptr;
}

Node* Rewriter::Fit(Node* value) {
  if (root->type->is_scalar())
    return value->type->is_scalar() ? Cast(value, root->type->number_type()) : nullptr;
  if (value->type == root->type) return value;
  SmallVector<Node*> sizes;
  for (Dim dim : root->type->shape()) sizes.push_back(Size(dim));
  return Same(kBroadcast, value, sizes);
}

ArrayRef<const Rule*> Simplifier::RulesFor(const Primitive* primitive) {
  auto [entry, is_new] = index_.try_emplace(primitive);
  if (is_new)
    for (const Rule* rule : rules_)
      if (Admits(rule->pattern.steps[0], primitive)) entry->second.push_back(rule);
  return entry->second;
}

void Simplifier::Push(Node* node) {
  auto* apply = dyn_cast<Apply>(node);
  if (!apply || !apply->primitive()) return;
  if (apply->id() >= waiting_.size()) waiting_.resize(2 * (apply->id() + 1));
  if (!std::exchange(waiting_[apply->id()], true)) work_.push_back(apply);
}

void Simplifier::Erase(Apply* apply) {
  for (const Use& input : apply->inputs()) Push(input.get());
  apply->Erase();
}

const Rule* Simplifier::Rewrite(Workspace& w, Apply* root) {
  SmallVector<Capture, 6> captures;
  for (const Rule* rule : RulesFor(root->primitive())) {
    captures.clear();
    if (const Pattern::Step* first = rule->pattern.steps.data(); !Match(first, root, captures)) continue;
    uint32_t first_new = w.module().node_count();
    Rewriter rewriter(w.module(), root);
    Node* value = rule->rewrite(rewriter, captures.data());
    if (value && !(CanReplace(w, value, *root) && KeepsMasks(root, value))) value = nullptr;
    if (value) {
      w.MoveBefore(root);
      value = w.Respell(value, root->type);
      for (const Use& use : root->uses()) Push(use.user());
    }
    // The rule's new nodes are simplified before the users of the root, or erased if it gave no replacement.
    for (auto made = std::next(root->getReverseIterator());
         made != root->parent()->body().rend() && made->id() >= first_new;)
      value ? Push(&*made++) : (made++)->Erase();
    if (!value) continue;
    if (value->id() >= first_new && isa<Apply>(value)) value->name = root->name;
    root->ReplaceUsesWith(value);
    Erase(root);
    return rule;
  }
  return nullptr;
}

Result<bool> Simplifier::Run(Workspace& w, function_ref<Status(const Rule&, const Location*)> fired) {
  bool changed = false;
  for (const Function& function : w.functions()) {
    for (FuncGraph* block : llvm::reverse(function.blocks))
      for (Apply& apply : llvm::reverse(block->body())) Push(&apply);
    for (size_t fuel = kMaxFiringsPerNode * (work_.size() + 1); !work_.empty();) {
      Apply* apply = work_.back();
      work_.pop_back();
      waiting_[apply->id()] = false;
      if (!apply->parent()) continue;
      if (IsPlainlyDead(*apply)) {
        Erase(apply);
        changed = true;
      } else if (const Rule* rule = Rewrite(w, apply)) {
        if (--fuel == 0) return kEndlessRewrite(rule->name).At(apply->location);
        SORUS_CHECK(fired(*rule, apply->location));
        changed = true;
      }
    }
  }
  return changed;
}

}  // namespace sorus

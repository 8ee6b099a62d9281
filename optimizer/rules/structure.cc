// Rules for constants, sizes, tuples, lists, objects and checks.
#include "ops/ops.h"
#include "optimizer/analyses/fields.h"
#include "optimizer/rule.h"
#include "optimizer/workspace.h"

namespace sorus {
namespace {

using namespace patterns;
using Nodes = ArrayRef<Node*>;

constexpr size_t kMaxListed = 64;

Node* ItemAt(Nodes items, int64_t index) { return items[index < 0 ? index + items.size() : index]; }

/// `size` wraps where Python's ints would raise, so it may replace only arithmetic that cannot overflow: sums
/// of small multiples of the sizes of arrays.
bool CannotOverflow(Dim dim) {
  constexpr int64_t kSmall = 1 << 12;
  auto is_small = [](int64_t x) { return -kSmall <= x && x <= kSmall; };
  return is_small(dim.offset()) && llvm::all_of(dim.terms(), [&](const Term& term) {
           const Atom& atom = *term.factors[0];
           bool bounded = atom.kind == Atom::Kind::kSymbol
                              ? !atom.is_integer
                              : CannotOverflow(atom.left) && CannotOverflow(atom.right);
           return term.factors.size() == 1 && is_small(term.coefficient) && bounded;
         });
}

Node* ComputeWithDims(Rewriter& r, Nodes operands) {
  auto is_known = [](Node* x) { return x->type->literal() || !x->type->value().is_unknown(); };
  if (!r.root->type->is_integer() || !llvm::all_of(operands, is_known)) return nullptr;
  InferContext cx(r.types(), *r.root->primitive(), operands);
  Result<Type> type = Infer(cx, nullptr);
  if (!type.ok()) return nullptr;
  if ((*type)->literal()) return r.Const(*(*type)->literal());
  return (*type)->is_symbolic() && CannotOverflow((*type)->value()) ? r.Emit(kSize, {}, *type) : nullptr;
}

Node* WholeOfItems(Rewriter& r, Nodes items) {
  Node* whole = nullptr;
  for (auto [i, item] : llvm::enumerate(items)) {
    Apply* read = MatchApply(item, kTupleGetItem);
    if (!read || read->operand(1)->integer() != static_cast<int64_t>(i) ||
        (whole && whole != read->operand(0)))
      return nullptr;
    whole = read->operand(0);
  }
  return whole && CanStandFor(whole->type, r.root->type) ? whole : nullptr;
}

constexpr Rule kRules[] = {
    {"fold", "2 + 3 => 5", kAnyPrimitive,
     [](Rewriter& r, Nodes operands) {
       return Fold(r.module(), *r.root->primitive(), operands, r.root->type);
     }},
    {"shape-arithmetic", "size(N) + 1 => size(N + 1), and size(N) < 0 => False", kAnyElementwise,
     [](Rewriter& r, Nodes operands) { return ComputeWithDims(r, operands); }},
    {"idle-bind", "bind(x) => x, if it names nothing new", Call(kBind, kAny),
     [](Rewriter& r, Node* x) { return CanStandFor(x->type, r.root->type) ? x : nullptr; }},
    {"passed-check", "check(True, ...) => None", Call(kCheck, Is(1), kRest),
     [](Rewriter& r, Nodes) { return r.Const(None()); }},
    {"switch-of-invert", "switch(~c, a, b) => switch(c, b, a)",
     Call(kSwitch, Call(kInvert, kAny), kAny, kAny),
     [](Rewriter& r, Node* c, Node* a, Node* b) { return r.Same(kSwitch, {c, b, a}); }},

    {"getitem-of-make-tuple", "(a, b, c)[1] => b", Call(kTupleGetItem, Call(kMakeTuple, kRest), kInt),
     [](Rewriter&, Nodes items, int64_t index) { return ItemAt(items, index); }},
    {"getitem-of-pack", "[a, b, c][1] => b", Call(kTupleGetItem, Call(kPack, kRest), kInt),
     [](Rewriter&, Nodes items, int64_t index) { return ItemAt(items, index); }},
    {"getitem-of-undefined", "undefined[1] => undefined", Call(kTupleGetItem, Call(kUndefined), kAny),
     [](Rewriter& r, Node*) { return r.Same(kUndefined, {}); }},
    {"tuple-of-getitems", "(t[0], t[1]) => t, if that is all of t", Call(kMakeTuple, kRest),
     [](Rewriter& r, Nodes items) { return WholeOfItems(r, items); }},

    {"length-of-list", "list_length([a, b]) => 2", Call(kListLength, Call(kListNew, kRest)),
     [](Rewriter& r, Nodes items) { return r.Int(items.size()); }},
    {"get-of-list", "list_get([a, b], 1) => b", Call(kListGet, Call(kListNew, kRest), kInt),
     [](Rewriter&, Nodes items, int64_t index) {
       return 0 <= index && index < std::ssize(items) ? items[index] : nullptr;
     }},
    {"push-to-list", "list_push([a], b) => [a, b], for a short list",
     Call(kListPush, Call(kListNew, kRest), kAny),
     [](Rewriter& r, Nodes items, Node* item) -> Node* {
       if (items.size() >= kMaxListed || r.root->operand(0)->type != r.root->type) return nullptr;
       SmallVector<Node*> longer(items);
       longer.push_back(item);
       return r.Same(kListNew, longer);
     }},
    {"pop-of-push", "list_pop(list_push(xs, x)) => xs", Call(kListPop, Call(kListPush, kAny, kAny)),
     [](Rewriter& r, Node* list, Node*) { return r.root->operand(0)->has_one_use() ? list : nullptr; }},

    {"same-object", "ref_same(r, r) => True, and False for a new object and an older one",
     Call(kRefSame, kAny, kAny),
     [](Rewriter& r, Node* a, Node* b) { return a == b || !MayBeSame(a, b) ? r.Scalar(a == b) : nullptr; }},
    {"unseen-publication", "publish(-1, ...) => None", Call(kPublish, kInt, kRest),
     [](Rewriter& r, int64_t handle, Nodes) { return handle < 0 ? r.Const(None()) : nullptr; }},
};

}  // namespace

ArrayRef<Rule> StructureRules() { return kRules; }

}  // namespace sorus

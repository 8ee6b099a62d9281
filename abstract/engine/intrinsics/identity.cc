#include "abstract/engine/intrinsics/identity.h"

#include "abstract/engine/arrays/boxed_arrays.h"
#include "abstract/engine/evaluator.h"
#include "abstract/engine/objects/labels.h"
#include "abstract/engine/objects/mappings.h"
#include "abstract/types/class_key.h"

namespace sorus::engine {
namespace {

constexpr const char* kMayBeOne = "'is' between values that may or may not be one object";

/// The reference that stands for the identity of a boxed object, or of a view of one.
Node* IdentityOf(AbstractHeap& heap, Val value) {
  if (value->is_view()) return heap.Token(value)->node;
  return value->items[value->is_array() ? BoxedArrayItems::kToken : 1]->node;
}

Result<Val> CompareObjects(AbstractHeap& heap, Val x, Val y) {
  if (x->root()->is_boxed() != y->root()->is_boxed()) return heap.Bool(false);
  if (x->root()->is_boxed()) {
    Node *a = IdentityOf(heap, x), *b = IdentityOf(heap, y);
    return a->type == b->type ? heap.Leaf(heap.b.Emit(kRefSame, {a, b}, heap.types.Scalar(kPyBool)))
                              : heap.Bool(false);
  }
  if (llvm::is_contained(llvm::drop_begin(heap.SelfAndAliases(x->root())), Alias{y->root()}))
    return heap.escapes.EscapeOnFailure({x, y});
  bool may_be_one_view = x->is_view() && y->is_view() && x->root() == y->root() &&
                         (x->traits.may_be_other_view || y->traits.may_be_other_view);
  return may_be_one_view ? Result<Val>(heap.escapes.EscapeOnFailure(x)) : heap.Bool(false);
}

}  // namespace

StringRef KindOf(Val value) {
  if (value->is_array()) return "array";
  if (value->kind == Value::Kind::kUnbound) return "unbound";
  if (value->is_number())
    return value->node->type->number_type().weak ? StringRef(ShortName(value->node->type->number_type()))
                                                 : "scalar";
  if (GraphOf(value) || value->literal<const Primitive*>()) return "function";
  if (!value->is_leaf()) return NameOf(value->compound);
  if (value->literal<StringRef>()) return "str";
  if (value->literal<NumberType>()) return "dtype";
  if (value->literal<Name>()) return "name";
  return value->literal<None>() ? "None" : "ellipsis";
}

Val OwnAttribute(Val cls, StringRef name) {
  for (size_t i = 2; i + 1 < cls->items.size(); i += 2)
    if (const auto* own = cls->items[i]->literal<StringRef>(); own && *own == name) return cls->items[i + 1];
  return nullptr;
}

Val IdentityOfClass(Val cls) { return OwnAttribute(cls, kIdentityAttribute); }

Result<Val> IsSameObject(Evaluator& e, Val x, Val y) {
  if (x == y && x->is_static() && GraphOf(x) && e.MayBeDefinedAgain(*GraphOf(x)))
    return kUnsupported(kMayBeOne);
  if (x == y || (x->is_leaf() && x->node == y->node)) return e.heap.Bool(true);
  for (auto [one, other] : {std::pair(x, y), std::pair(y, x)})
    if (IsStub(one) && !other->literal<None>()) return StubError(one);
  if (KindOf(x) != KindOf(y)) return e.heap.Bool(false);
  if (KindOf(x) == "bool") return e.Compute("equal", {x, y});
  if (x->is(Compound::kClass)) {
    if (x->items[0] != y->items[0]) return e.heap.Bool(false);
    Val a = IdentityOfClass(x), b = IdentityOfClass(y);
    if (!a || !b) return e.heap.Bool(a == b);
    SORUS_TRY(Val same, e.Lookup("core.same"));
    return e.Call(same, {a, b});
  }
  if (x->is_array() || x->is_container()) return CompareObjects(e.heap, x, y);
  bool distinct = x->is_number() ? x->is_static() && y->is_static() && !SameKey(x, y)
                  : GraphOf(x) && GraphOf(y)
                      ? GraphOf(x) != GraphOf(y) || (x->is_static() && y->is_static())
                      : x->is_leaf() || y->is_leaf() || (x->is_static() && y->is_static());
  if (!distinct) return kUnsupported(kMayBeOne);
  return e.heap.Bool(false);
}

bool MayReach(AbstractHeap& heap, Val value, Val array) {
  Val root = array->root();
  SmallVector<Alias> aliases = heap.SelfAndAliases(root);
  llvm::SmallSetVector<Val, 16> reached;
  reached.insert(value);
  for (size_t i = 0; i < reached.size(); ++i) {
    if (!reached[i]) continue;
    Val each = heap.Narrowed(reached[i])->root();
    // Only the run knows what a box holds, but it is always boxed too.
    if (each->is_boxed() && root->is_boxed()) return true;
    if (llvm::is_contained(llvm::map_range(aliases, std::mem_fn(&Alias::object)), each)) return true;
    if (each->is_object()) reached.insert(heap.Content(each));
    reached.insert_range(each->items);
  }
  return false;
}

}  // namespace sorus::engine

#include "abstract/engine/objects/item_types.h"

#include "abstract/builders/meta_graph.h"
#include "abstract/engine/arrays/boxed_arrays.h"
#include "abstract/engine/objects/boxes.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace sorus::engine {
namespace {

StringRef FirstWord(Type tagged) { return *tagged->item(0)->item(0)->literal<StringRef>(); }
bool IsList(Type type) { return type->is_list() || type->is(Compound::kList); }

Type JoinAlike(Escapes& escapes, Type a, Type b, Constants constants) {
  Types& types = escapes.types;
  if (a->is_scalar())
    return constants == Constants::kKeep && a == b && !a->newest_local() ? a : types.Scalar(a->number_type());
  if (a->is_ref())
    return a == escapes.token_type() ? a : escapes.Unify(escapes.BoxOf(a), escapes.BoxOf(b)).ref;
  if (IsList(a)) {
    Type item = types.Never();
    for (Type each : llvm::concat<const Type>(a->items(), b->items()))
      item = JoinItems(escapes, item, each, constants);
    return types.List(item);
  }
  if (!a->is_aggregate()) return types.Join(a, b);
  // Strides and sizes are worth keeping wherever all agree on them.
  if (TagOf(a) == Tag::kArray) constants = Constants::kKeep;
  SmallVector<Type> items;
  for (auto [i, x, y] : llvm::enumerate(a->items(), b->items())) {
    bool is_key = a->is(Compound::kDict) ? i % 2 == 0 : a->is(Compound::kTagged) && i == 0;
    items.push_back(is_key ? x : JoinItems(escapes, x, y, constants));
  }
  return types.Aggregate(a->compound(), items);
}

class Untagger {
 public:
  explicit Untagger(Escapes& escapes) : escapes_(escapes), types_(escapes.types) {}

  Type Run(Type type) {
    Tag tag = TagOf(type);
    if (tag == Tag::kBox) return RunBox(escapes_.BoxOf(type->item(1)));
    if (tag == Tag::kArray) return ArrayTypeOf(types_, type);
    if (tag == Tag::kInstance) return types_.Aggregate(Compound::kRecord, Run(type->item(1)));
    if (tag == Tag::kUnbound) return types_.Never();
    if (tag == Tag::kStub) return type;
    bool is_tagged = type->is(Compound::kTagged);
    std::optional<Compound> compound = is_tagged ? FindCompound(FirstWord(type)) : type->compound();
    if (!compound) return OfSkeleton(escapes_.skeletons[type->item(0)->items().back()->value().offset()]);
    if (type->items().empty()) return type;
    auto items =
        llvm::map_to_vector(type->items().drop_front(is_tagged), [&](Type item) { return Run(item); });
    if (type->is_list()) return types_.List(items[0]);
    return type->is(Compound::kUnion) ? UnionOf(ArrayRef(items).drop_front())
                                      : types_.Aggregate(*compound, items);
  }

 private:
  Type OfSkeleton(Type skeleton) {
    return skeleton->is_aggregate() ? types_.Aggregate(skeleton->compound(), skeleton->item(0)) : skeleton;
  }

  Type UnionOf(ArrayRef<Type> alternatives) {
    llvm::SmallSetVector<Type, 4> distinct;
    for (Type each : alternatives)
      if (!each->is_never()) distinct.insert_range(Alternatives(each));
    if (distinct.size() <= 1) return distinct.empty() ? types_.Never() : distinct[0];
    SmallVector<Type> items{types_.Int()};
    llvm::append_range(items, distinct);
    return types_.Aggregate(Compound::kUnion, items);
  }

  /// No type can spell a list or a dict that is part of itself, so that stays a reference.
  Type RunBox(const Box& box) {
    if (!open_.insert(&box).second) return box.ref;
    Type body = box.field(Box::kBody), seen = nullptr;
    if (box.compound == Compound::kDict) {
      seen = DictOf(box, box.keys_vary() ? ArrayRef(box.keys) : KeysIn(body));
    } else if (box.compound == Compound::kList) {
      seen = Run(body);
    } else {
      seen = types_.Aggregate(*box.compound,
                              Run(box.compound == Compound::kCell ? body : Alternatives(body)[0]));
    }
    open_.erase(&box);
    return seen;
  }

  Type DictOf(const Box& box, ArrayRef<Type> keys) {
    SmallVector<Type> items;
    for (Type key : keys) items.append({key, Run(box.field(*box.Find(key)))});
    return types_.Aggregate(Compound::kDict, items);
  }

  Escapes& escapes_;
  Types& types_;
  llvm::SmallPtrSet<const Box*, 4> open_;
};

}  // namespace

ArrayRef<Type> Alternatives(const Type& type) {
  return type->is(Compound::kUnion) ? type->items().drop_front() : type;
}

Tag TagOf(Type type) { return type->is(Compound::kTagged) ? FindTag(FirstWord(type)) : Tag::kOther; }

bool Alike(Type a, Type b) {
  if (IsList(a) && IsList(b)) return true;
  if (a->kind() != b->kind()) return false;
  if (a->is_scalar()) return a->number_type() == b->number_type();
  if (a->is_tensor()) return a->dtype() == b->dtype() && a->rank() == b->rank();
  if (!a->is_aggregate()) return a == b || a->is_ref();
  if (a->compound() != b->compound() || a->items().size() != b->items().size()) return false;
  if (a->is(Compound::kTagged))
    return a->item(0) == b->item(0) && (TagOf(a) != Tag::kInstance || Alike(a->item(1), b->item(1)));
  for (size_t i = 0; a->is(Compound::kDict) && i < a->items().size(); i += 2)
    if (a->item(i) != b->item(i)) return false;
  return true;
}

Type JoinItems(Escapes& escapes, Type a, Type b, Constants constants) {
  if (a->is_never()) std::swap(a, b);
  if (a->is_never()) return a;
  if (b->is_never()) b = a;
  if (!a->is(Compound::kUnion) && !b->is(Compound::kUnion) && Alike(a, b))
    return JoinAlike(escapes, a, b, constants);
  SmallVector<Type> items{escapes.types.Int()};
  for (Type each : llvm::concat<const Type>(Alternatives(a), Alternatives(b))) {
    auto* like = std::find_if(items.begin() + 1, items.end(), [&](Type known) { return Alike(known, each); });
    if (like == items.end()) like = &items.emplace_back(each);
    *like = JoinAlike(escapes, *like, each, constants);
  }
  return items.size() == 2 ? items[1] : escapes.types.Aggregate(Compound::kUnion, items);
}

Type Untagged(Escapes& escapes, Type type) { return Untagger(escapes).Run(type); }

}  // namespace sorus::engine

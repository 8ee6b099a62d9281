#include "abstract/engine/objects/escape.h"

#include "abstract/builders/meta_graph.h"
#include "abstract/engine/objects/item_types.h"
#include "abstract/types/class_key.h"
#include "ir/checkpoint.h"

namespace sorus::engine {
namespace {

constexpr const char* kCannotBox =
    "an object that only the run can tell from another, and that cannot be boxed";

Box& Representative(Box* box) { return box->merged_into ? Representative(box->merged_into) : *box; }

}  // namespace

std::optional<size_t> Box::Find(Type key) const {
  const Type* found = llvm::find(keys, key);
  return found == keys.end() ? std::nullopt : std::optional(kFirstKey + (found - keys.begin()));
}

Origin* Escapes::NewOrigin(Site site, std::optional<Compound> compound) {
  return &origins_.emplace_back(Origin{site, compound});
}

/// The items of inner lists count as those of the outer one.
Origin* Escapes::ItemsOf(Origin* list) {
  if (!list->items) {
    list->items = NewOrigin();
    list->items->items = list->items;
  }
  return list->items;
}

void Escapes::AddSource(Origin* origin, Origin* source, bool is_list) {
  if (!source || origin == source || (!origin->sources.empty() && origin->sources.back() == source)) return;
  origin->sources.push_back(source);
  if (!is_list) return;
  // What is added to a list under one name can be read under the other.
  ItemsOf(origin)->sources.push_back(ItemsOf(source));
  ItemsOf(source)->sources.push_back(ItemsOf(origin));
}

SmallVector<Origin*> Escapes::Reach(Origin* origin) {
  llvm::SetVector<Origin*, SmallVector<Origin*>> reached;
  if (origin) reached.insert(origin);
  for (size_t i = 0; i < reached.size(); ++i) reached.insert_range(reached[i]->sources);
  return reached.takeVector();
}

void Escapes::Add(Request request) {
  auto [origin, kind] = request;
  for (const Origin* each : Reach(origin)) {
    int own_kind = each->compound ? static_cast<int>(*each->compound) : kArray;
    if (each->site && (kind == kAnyKind || kind == own_kind))
      has_changed_ |= boxed_.insert(each->site).second;
  }
}

void Escapes::Escape(Val object) { Add({object->root()->origin, KindOf(object)}); }
void Escapes::EscapeItems(Val list) { Add({ItemsOf(list->origin), kAnyKind}); }

Error Escapes::EscapeOnFailure(ArrayRef<Val> objects) {
  for (Val object : objects) doubts_.emplace_back(object->root()->origin, KindOf(object));
  return kUnsupported(kCannotBox);
}

SmallVector<Origin*> Escapes::DecidingStrides(Val array) {
  llvm::SetVector<Origin*, SmallVector<Origin*>> deciding;
  deciding.insert(array->root()->origin);
  for (size_t i = 0; i < deciding.size(); ++i)
    for (const Origin* each : Reach(deciding[i])) deciding.insert_range(each->order_sources);
  return deciding.takeVector();
}

void Escapes::FollowStrides(Val array) {
  for (Origin* origin : DecidingStrides(array)) Add({origin, kArray});
}

Error Escapes::FollowStridesOnFailure(Val array) {
  for (Origin* origin : DecidingStrides(array)) doubts_.emplace_back(origin, kArray);
  return kUnsupported("looking at the order in memory of an array that differs from run to run");
}

std::optional<Error> Escapes::Abandon(Val object) {
  Escape(object);
  is_abandoned_ = has_changed_;
  return is_abandoned_ ? std::optional(kUnsupported(kCannotBox)) : std::nullopt;
}

bool Escapes::Conclude(bool has_succeeded) {
  auto may_be_callers = [](Origin* origin) {
    return llvm::any_of(Reach(origin), std::mem_fn(&Origin::is_callers));
  };
  if (has_succeeded) doubts_.clear();
  for (Request request : doubts_) Add(request);
  for (Request request : suspects_)
    if (may_be_callers(request.first)) Add(request);
  for (Origin* items : suspect_items_)
    if (may_be_callers(items)) Add({items, kAnyKind});
  // A field may still name a box that has been merged into another.
  for (bool again = has_changed_; std::exchange(again, false);) {
    for (Box& box : storage_) {
      for (size_t i = Box::kBody; !box.merged_into && i < box.ref->object()->fields.size(); ++i) {
        Type before = box.field(i);
        again |= Widen(box, i, before) != before;
      }
    }
  }
  doubts_.clear(), suspects_.clear(), suspect_items_.clear(), origins_.clear();
  is_abandoned_ = false;
  return std::exchange(has_changed_, false);
}

Box& Escapes::NewBox(StringRef name, std::optional<Compound> compound, Type body) {
  Box& box = storage_.emplace_back(Box{types.NewRef(name), compound});
  Types::SetField(box.ref, Box::kHandle, types.Int(0));
  Describe(box);
  Types::SetField(box.ref, Box::kBody, body);
  return *(by_ref_[box.ref] = &box);
}

void Escapes::Describe(Box& box) {
  SmallVector<Type> description{types.TypeOf(box.compound ? NameOf(*box.compound) : StringRef("buffer"))};
  description.append(box.keys);
  Types::SetField(box.ref, 1, types.Tuple(description));
}

Box& Escapes::BoxOfSite(Site site, Compound compound) {
  Box*& box = by_site_[Within(site, static_cast<uint64_t>(compound))];
  if (!box)
    box = &NewBox(NameOf(compound), compound,
                  compound == Compound::kList ? types.List(types.Never()) : types.Never());
  return Representative(box);
}

Box& Escapes::BoxOfClass(StringRef name) {
  Box*& box = by_class_[name];
  if (!box) box = &NewBox(ClassName(name), Compound::kRecord, types.Never());
  return *box;
}

Box& Escapes::BoxOfBuffer(DType dtype) {
  Box*& box = by_dtype_[dtype];
  if (!box)
    box = &NewBox(Str(ShortName(dtype), "_buffer"), std::nullopt, types.Tensor(dtype, Dim::Unknown()));
  return *box;
}

Box& Escapes::BoxOf(Type ref) const {
  Box* box = by_ref_.lookup(ref);
  SORUS_ASSERT(box, "the engine made this type of reference");
  return Representative(box);
}

Box& Escapes::Unify(Box& a, Box& b) {
  CheckStack();
  if (&a == &b) return a;
  has_changed_ = true;
  b.merged_into = &a;
  a.is_changed |= b.is_changed;
  Seal(a, b.sealed);
  // Joining fields may merge further boxes, and `a` with them.
  for (size_t field : {Box::kHandle, Box::kBody}) Widen(Representative(&a), field, b.field(field));
  for (Type key : b.keys) {
    size_t field = AddKey(Representative(&a), key, types.Never());
    Widen(Representative(&a), field, b.field(*b.Find(key)));
  }
  return Representative(&a);
}

size_t Escapes::AddKey(Box& box, Type key, Type initial) {
  if (std::optional<size_t> known = box.Find(key)) return *known;
  has_changed_ = true;
  box.keys.push_back(key);
  Describe(box);
  Types::SetField(box.ref, *box.Find(key), initial);
  return *box.Find(key);
}

Type Escapes::Widen(Box& box, size_t field, Type type) {
  Type shared = types.MapDims(type, [](Dim dim) { return dim.newest_local() ? Dim::Unknown() : dim; });
  for (Type before = nullptr; before != box.field(field);) {
    before = box.field(field);
    Type joined = JoinItems(*this, before, shared, Constants::kKeep);
    // The join may have merged boxes, and so have changed this very field.
    if (box.field(field) != before) continue;
    has_changed_ |= joined != before;
    Types::SetField(box.ref, field, before = joined);
  }
  return box.field(field);
}

void Escapes::Seal(Box& box, int32_t handle) {
  if (handle == Traits::kOpen || box.sealed != Traits::kOpen) return;
  box.sealed = handle;
  has_changed_ = true;
}

Type Escapes::token_type() {
  if (!token_type_) token_type_ = types.NewRef("token");
  return token_type_;
}

}  // namespace sorus::engine

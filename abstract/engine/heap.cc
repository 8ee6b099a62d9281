#include "abstract/engine/heap.h"

#include "abstract/engine/links.h"

namespace sorus::engine {
namespace {

using Kind = Value::Kind;

constexpr Diag<> kAmbiguousWrite{
    "ambiguous-write",
    "unsupported: reading an object that a write may have changed, as only the run can tell"};

constexpr const char* kOutdated = "using a view of an array whose shape has been assigned since";

}  // namespace

Val Heap::New(Value value) {
  if (!value.items.empty()) value.items = value.items.copy(arena_);
  return new (arena_) Value(value);
}

Val Heap::Intern(Value value) {
  size_t hash = llvm::hash_combine(value.kind, value.compound, value.trips, value.node, value.items);
  for (auto [_, known] : llvm::make_range(interned_.equal_range(hash)))
    if (std::tie(known->kind, known->compound, known->trips, known->node, known->items) ==
        std::tie(value.kind, value.compound, value.trips, value.node, value.items))
      return known;
  return interned_.emplace(hash, New(value))->second;
}

Val Heap::Leaf(Node* node) {
  Val& leaf = leaves_[node];
  if (!leaf)
    leaf = New({.kind = Kind::kLeaf, .birth = isa<Constant, FuncGraph>(node) ? 0 : clock_++, .node = node});
  return leaf;
}

Val Heap::Counter(Node* node, int32_t trips) {
  if (trips == 0) return Leaf(node);
  return Intern({.kind = Kind::kLeaf, .birth = Leaf(node)->birth, .trips = trips, .node = node});
}

Val Heap::Aggregate(Compound compound, ArrayRef<Val> items) {
  Value value{.kind = Kind::kAggregate, .compound = compound, .items = items};
  for (Val item : items) value.birth = std::max(value.birth, item->birth);
  return value.is_static() ? Intern(value) : New(value);
}

Val Heap::Make(Compound compound, ArrayRef<Val> items) {
  Val aggregate = Aggregate(compound, items);
  return IsMutable(compound) ? Container(compound, aggregate) : aggregate;
}

Val Heap::Array(Val content, Layout layout) {
  Val array = New({.kind = Kind::kArray, .layout = layout, .birth = clock_++});
  SetContent(array, content);
  return array;
}

Val Heap::Container(Compound compound, Val content) {
  Val container = New({.kind = Kind::kContainer, .compound = compound, .birth = clock_++});
  SetContent(container, content);
  return container;
}

Val Heap::View(const OpDef& op, ArrayRef<Val> items, Type type, Layout layout, Apply* first_read) {
  return New({.kind = Kind::kView,
              .layout = layout,
              .birth = clock_++,
              .node = first_read,
              .items = items,
              .op = &op,
              .type = type});
}

Val Heap::Union(Node* tag, ArrayRef<Val> alternatives) {
  return New({.kind = Kind::kUnion, .birth = clock_++, .node = tag, .items = alternatives});
}

Val Heap::Link(Val list, Val position, Type type) {
  Value link{.kind = Kind::kLink, .birth = clock_++, .type = type};
  Val items[] = {list, position};
  link.items = items;
  return New(link);
}

Val Heap::Stale(Type type, const Location* write) {
  return New({.kind = Kind::kStale, .birth = clock_++, .type = type, .location = write});
}

Result<Val> Heap::Load(Val value) {
  if (value->is_object()) {
    Val content = Content(value);
    if (content->kind == Kind::kLink) return LoadLinked(*this, content);
    if (content->kind != Kind::kStale) return content;
    return kAmbiguousWrite().WithNote("the write is here",
                                      content->location ? content->location->span : Span());
  }
  if (value->kind != Kind::kView) return value;
  if (IsOutdated(value)) return kUnsupported(kOutdated);
  SORUS_TRY(Val base, Load(value->items[0]));
  if (value->node && cast<Apply>(value->node)->operand(0) == base->node) return Leaf(value->node);
  SmallVector<Node*, 8> operands{base->node};
  for (Val item : value->items.drop_front()) operands.push_back(item->node);
  return Leaf(b.Emit(*value->op, operands, value->type));
}

Status Heap::Store(Val target, Val content) {
  if (IsOutdated(target)) return kUnsupported(kOutdated);
  if (target->root()->is_static()) return kUnsupported("writing to a constant array");
  for (; target->kind == Kind::kView; target = target->items[0]) {
    SORUS_TRY(Val base, Load(target->items[0]));
    SmallVector<Node*, 8> operands{base->node};
    for (Val item : target->items.drop_front()) operands.push_back(item->node);
    SORUS_TRY(Node * whole, target->op->write_back(b, operands, content->node));
    content = Leaf(whole);
  }
  if (Val link = Content(target); link->kind == Kind::kLink) {
    SORUS_TRY(bool stored, StoreLinked(*this, link, content));
    if (stored) return Ok();
  }
  SetContent(target, content);
  for (auto [alias, relation] : target->aliases ? ArrayRef(*target->aliases) : ArrayRef<Alias>())
    if (relation == Alias::Relation::kSame || relation == Alias::Relation::kHolder) MakeStale(alias);
  return Ok();
}

Status Heap::SetShape(Val array, Val reshaped) {
  if (array->birth < recurring || (array->is_object() && Content(array)->kind == Kind::kLink))
    return kUnsupported("assigning the shape of an array that was made outside this loop or function");
  if (reshaped->kind != Kind::kView) return kUnsupported("assigning the shape of an array with gaps");
  SORUS_TRY(Val content, Load(reshaped));
  if (array->is_object()) return reshaped_at_[array] = clock_++, Store(array, content);
  return SetContent(array, reshaped), Ok();
}

bool Heap::IsOutdated(Val view) const {
  if (reshaped_at_.empty() || view->kind != Kind::kView) return false;
  return view->birth < reshaped_at_.lookup(view->items[0]) || IsOutdated(view->items[0]);
}

void Heap::MakeStale(Val object) {
  if (Val old = Content(object); old && old->kind != Kind::kStale)
    SetContent(object, Stale(object->is_array() ? ArrayType(object) : nullptr, b.location));
}

void Heap::AddAlias(Val object, Alias alias) {
  if (object == alias.object) return;
  if (alias.relation == Alias::Relation::kSame &&
      (object->kind != alias.object->kind || object->compound != alias.object->compound))
    return;
  for (Val each : {object, alias.object})
    if (!each->aliases) each->aliases = &alias_lists_.emplace_back();
  Alias reverse{object, alias.reverse()};
  bool is_shorter = object->aliases->size() < alias.object->aliases->size();
  if (is_shorter ? llvm::is_contained(*object->aliases, alias)
                 : llvm::is_contained(*alias.object->aliases, reverse))
    return;
  object->aliases->push_back(alias);
  alias.object->aliases->push_back(reverse);
}

void Heap::MayBe(Val object, Val other) {
  for (Alias alias : SelfAndAliases(other)) AddAlias(object, alias);
}

SmallVector<Alias> Heap::SelfAndAliases(Val object) const {
  SmallVector<Alias> all{{object}};
  if (object->aliases)
    llvm::copy_if(*object->aliases, std::back_inserter(all),
                  [&](Alias alias) { return Content(alias.object); });
  return all;
}

Val Heap::Content(Val object) const {
  if (overlay)
    if (const auto* found = overlay->find(object); found != overlay->end()) return found->second;
  return object->content;
}

void Heap::SetContent(Val object, Val content) {
  trail_.emplace_back(object, std::exchange(object->content, content));
}

Val Heap::Narrowed(Val value) const {
  while ((value->is_union() || value->kind == Kind::kView) && Content(value)) value = Content(value);
  return value;
}

Type Heap::ArrayType(Val array) const {
  Val holder = array->kind == Kind::kView ? array : Content(array);
  return holder->is_leaf() ? holder->node->type : holder->type;
}

Writes Heap::WritesSince(size_t trail_size) const {
  Writes writes;
  for (auto [object, _] : ArrayRef(trail_).drop_front(trail_size)) writes[object] = object->content;
  return writes;
}

void Heap::Undo(size_t trail_size) {
  for (; trail_.size() > trail_size; trail_.pop_back()) trail_.back().first->content = trail_.back().second;
}

}  // namespace sorus::engine

#include "abstract/engine/objects/heap.h"

#include "abstract/engine/arrays/boxed_arrays.h"
#include "abstract/engine/objects/boxes.h"
#include "abstract/engine/objects/links.h"
#include "abstract/types/symbols.h"
#include "ir/checkpoint.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::engine {
namespace {

using Kind = Value::Kind;

constexpr const char* kOutdated = "using a view of an array whose shape has been assigned since";

bool IsPublishedHolder(Alias alias) {
  return alias.relation <= Alias::Relation::kHolder && alias.object->traits.is_published;
}

}  // namespace

KnownOperators::KnownOperators(const Context& types)
    : slice(types.operators.lookup("slice")),
      transpose(types.operators.lookup("transpose")),
      reshape(types.operators.lookup("reshape")),
      broadcast(types.operators.lookup("broadcast")),
      bitcast(types.operators.lookup("bitcast")),
      byteswap(types.operators.lookup("byteswap")),
      strided(types.operators.lookup("strided")),
      scatter(types.operators.lookup("scatter")) {}

Val AbstractHeap::New(Value value) {
  if (!value.items.empty()) value.items = value.items.copy(arena_);
  return new (arena_) Value(value);
}

Val AbstractHeap::Intern(Value value) {
  size_t hash = llvm::hash_combine(value.kind, value.compound, value.trips, value.node, value.items);
  for (auto [_, known] : llvm::make_range(interned_.equal_range(hash)))
    if (std::tie(known->kind, known->compound, known->trips, known->node, known->items) ==
        std::tie(value.kind, value.compound, value.trips, value.node, value.items))
      return known;
  return interned_.emplace(hash, New(value))->second;
}

Val AbstractHeap::Leaf(Node* node) {
  Val& leaf = leaves_[node];
  if (!leaf)
    leaf = New({.kind = Kind::kLeaf, .birth = isa<Constant, FuncGraph>(node) ? 0 : clock_++, .node = node});
  return leaf;
}

Val AbstractHeap::Counter(Node* node, int32_t trips) {
  if (trips == 0) return Leaf(node);
  return Intern({.kind = Kind::kLeaf, .birth = Leaf(node)->birth, .trips = trips, .node = node});
}

Val AbstractHeap::Aggregate(Compound compound, ArrayRef<Val> items) {
  Value value{.kind = Kind::kAggregate, .compound = compound, .items = items};
  for (Val item : items) value.birth = std::max(value.birth, item->birth);
  return value.is_static() ? Intern(value) : New(value);
}

Val AbstractHeap::Make(Compound compound, ArrayRef<Val> items) {
  Val aggregate = Aggregate(compound, items);
  return IsMutable(compound) ? Container(compound, aggregate) : aggregate;
}

Val AbstractHeap::Derived(std::optional<Compound> compound, Traits traits, Origin* origin) {
  return New({.kind = compound ? Kind::kContainer : Kind::kArray,
              .compound = compound.value_or(Compound::kTuple),
              .traits = traits,
              .birth = clock_++,
              .origin = origin,
              .block = b.graph()});
}

Val AbstractHeap::Array(Val content, Val handle) {
  if (escapes.IsBoxed(NextSite())) return NewBoxedArray(*this, content->node, handle);
  Val array = Derived(std::nullopt, {.owner = handle ? Traits::Owner::kCaller : Traits::Owner::kProgram},
                      escapes.NewOrigin(site));
  array->origin->is_callers = handle != nullptr;
  array->handle = handle;
  SetContent(array, content);
  return array;
}

Val AbstractHeap::Container(Compound compound, Val content) {
  if (escapes.IsBoxed(NextSite())) return NewBoxed(*this, site, compound, content);
  Val container = Derived(compound, {}, escapes.NewOrigin(site, compound));
  SetContent(container, content);
  return container;
}

Val AbstractHeap::Token(Val object) {
  SORUS_ASSERT(object->block, "only an object or a view that the program made has a token");
  // Going back to a mark may have erased the node.
  if (object->token && object->token->node->parent()) return object->token;
  Apply* token = b.module().NewApply(b.Const(&kRefNew), {}, b.location);
  token->type = escapes.token_type();
  FuncGraph::Body& body = object->block->body();
  object->block->Insert(token, body.empty() ? nullptr : &body.front());
  return object->token = Leaf(token);
}

Val AbstractHeap::View(const OpDef& op, ArrayRef<Val> items, Type type, Apply* first_read) {
  return New({.kind = Kind::kView,
              .birth = clock_++,
              .node = first_read,
              .items = items,
              .op = &op,
              .type = type,
              .block = b.graph()});
}

Val AbstractHeap::Boxed(Compound compound, Val label, Val reference) {
  Val items[] = {label, reference};
  return New({.kind = Kind::kBoxed, .compound = compound, .birth = clock_++, .items = items});
}

Val AbstractHeap::BoxedArray(ArrayRef<Val> items, Type type) {
  return New({.kind = Kind::kBoxedArray, .birth = clock_++, .items = items, .type = type});
}

Val AbstractHeap::Union(Node* tag, ArrayRef<Val> alternatives, Val carrier) {
  return New(
      {.kind = Kind::kUnion, .birth = clock_++, .node = tag, .items = alternatives, .carrier = carrier});
}

Val AbstractHeap::Without(Val value, size_t tag) {
  Vals rest(value->items);
  rest[tag] = nullptr;
  Vals present = llvm::filter_to_vector<4>(rest, [](Val alternative) { return alternative; });
  return present.size() == 1 ? present[0] : Union(value->node, rest, value->carrier);
}

Val AbstractHeap::Link(Val list, Val position, Type type) {
  Value link{.kind = Kind::kLink, .birth = clock_++, .type = type};
  Val items[] = {list, position};
  link.items = items;
  return New(link);
}

Val AbstractHeap::Clobbered(Type type) {
  return New({.kind = Kind::kClobbered, .birth = clock_++, .type = type});
}

Result<Node*> AbstractHeap::Guarded(function_ref<Result<Node*>()> read) {
  if (guards.empty()) return read();
  llvm::SaveAndRestore<decltype(guards)> outer(guards, {});
  FuncGraph *fork = b.graph(), *present = b.module().NewBlock("present", fork);
  uint32_t old_symbols = types.dims().watermark();
  b.MoveTo(present);
  Result<Node*> value = read();
  b.MoveTo(fork);
  if (!value.ok() || present->body().empty()) return value;
  present->SetResult(*value);

  Node* holds = nullptr;
  for (auto [tag, alternative] : outer.get()) {
    Node* chosen = b.Compute("equal", {tag, b.Int(alternative)});
    holds = holds ? b.Compute("and", {holds, chosen}) : chosen;
  }
  auto with_inner_sizes = [&](Dim size) {
    return types.MapDims((*value)->type,
                         [&](Dim dim) { return dim.newest_local() > old_symbols ? size : dim; });
  };
  FuncGraph* absent = b.module().NewBlock("absent", fork);
  b.MoveTo(absent);
  absent->SetResult(b.Emit(kUndefined, {}, (*value)->type->is_list() ? (*value)->type : with_inner_sizes(0)));
  b.MoveTo(fork);
  return b.Emit(kSwitch, {holds, present, absent}, NameSizes(types, with_inner_sizes(Dim::Unknown())));
}

Result<Val> AbstractHeap::Load(Val value) {
  if (value->is_object()) {
    Val content = Content(value);
    SORUS_ASSERT(content, "an object that is read exists on this path");
    if (content->kind == Kind::kLink) return LoadLinked(*this, content);
    return content->kind == Kind::kClobbered ? Result<Val>(escapes.EscapeOnFailure(value)) : content;
  }
  if (value->kind == Kind::kBoxed) return LoadBoxed(*this, value);
  if (!value->is_array()) return value;
  SORUS_TRY(Node * tensor, Guarded([&]() -> Result<Node*> {
              if (value->is_boxed()) return LoadBoxedArray(*this, value);
              SORUS_TRY(Val content, LoadView(value));
              return content->node;
            }));
  return Leaf(tensor);
}

Result<Val> AbstractHeap::LoadView(Val view) {
  CheckStack();
  if (IsOutdated(view)) return kUnsupported(kOutdated);
  SORUS_TRY(Val base, Load(view->items[0]));
  if (view->node && cast<Apply>(view->node)->operand(0) == base->node) return Leaf(view->node);
  SmallVector<Node*, 8> operands{base->node};
  for (Val item : view->items.drop_front()) operands.push_back(item->node);
  return Leaf(b.Emit(*view->op, operands, view->type));
}

Status AbstractHeap::Store(Val target, Val content) {
  CheckStack();
  if (target->kind == Kind::kBoxed) return StoreBoxed(*this, target, content);
  if (IsOutdated(target)) return kUnsupported(kOutdated);
  if (target->root()->is_static()) return kUnsupported("writing to a constant array");
  for (; target->is_view(); target = target->items[0]) {
    SORUS_TRY(Val base, Load(target->items[0]));
    SmallVector<Node*, 8> operands{base->node};
    for (Val item : target->items.drop_front()) operands.push_back(item->node);
    content = Leaf(target->op->write_back(b, operands, content->node));
  }
  NoteWrite(target);
  if (Val link = Content(target); link->kind == Kind::kLink) {
    SORUS_TRY(bool stored, StoreLinked(*this, link, content));
    if (stored) return Ok();
  }
  SetContent(target, content);
  for (auto [alias, relation] : target->aliases ? ArrayRef(*target->aliases) : ArrayRef<Alias>())
    if (relation == Alias::Relation::kSame || relation == Alias::Relation::kHolder) Clobber(alias);
  return Ok();
}

void AbstractHeap::NoteWrite(Val object) {
  object->written_at = clock_++;
  if (object->traits.owner == Traits::Owner::kUntracked && !object->is_parameter)
    escapes.EscapeIfCallers(object);
  if (is_watched && MayBePublished(object)) escapes.Escape(object);
}

bool AbstractHeap::MayBePublished(Val object) const {
  return llvm::any_of(SelfAndAliases(object), IsPublishedHolder);
}

bool AbstractHeap::IsPublishedUnderAnyName(Val object) {
  return object->traits.is_published ||
         (object->aliases && llvm::any_of(*object->aliases, IsPublishedHolder));
}

Status AbstractHeap::SetShape(Val array, Val reshaped) {
  bool is_held = array->is_object() ? array->traits.owner != Traits::Owner::kProgram
                                    : array->token || array->argument || array->traits.may_be_other_view;
  if (is_held || array->root()->is_boxed())
    return kUnsupported("assigning the shape of an array that other code may hold");
  if (array->birth < recurring || (array->is_object() && Content(array)->kind == Kind::kLink))
    return kUnsupported("assigning the shape of an array that was made outside this loop or function");
  if (!reshaped->is_view()) return kUnsupported("assigning the shape of an array with gaps");
  SORUS_TRY(Val content, Load(reshaped));
  if (array->is_object()) {
    reshaped_at_[array] = clock_++;
    return Store(array, content);
  }
  SetContent(array, reshaped);
  return Ok();
}

bool AbstractHeap::IsOutdated(Val view) const {
  if (reshaped_at_.empty() || view->kind != Kind::kView) return false;
  return view->birth < reshaped_at_.lookup(view->items[0]) || IsOutdated(view->items[0]);
}

void AbstractHeap::Clobber(Val object) {
  if (Val old = Content(object); old && old->kind != Kind::kClobbered)
    SetContent(object, Clobbered(object->is_array() ? ArrayType(object) : nullptr));
}

void AbstractHeap::AddAlias(Val object, Alias alias) {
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

void AbstractHeap::MayBe(Val object, Val other) {
  for (Alias alias : SelfAndAliases(other)) AddAlias(object, alias);
}

SmallVector<Alias> AbstractHeap::SelfAndAliases(Val object) const {
  SmallVector<Alias> all{{object}};
  if (object->aliases)
    llvm::copy_if(*object->aliases, std::back_inserter(all),
                  [&](Alias alias) { return Content(alias.object); });
  return all;
}

Val AbstractHeap::Content(Val object) const {
  if (overlay)
    if (const auto* found = overlay->find(object); found != overlay->end()) return found->second;
  return object->content;
}

void AbstractHeap::SetContent(Val object, Val content) {
  trail_.emplace_back(object, std::exchange(object->content, content));
}

Val AbstractHeap::Narrowed(Val value) const {
  while ((value->is_union() || value->kind == Kind::kView) && Content(value)) value = Content(value);
  return value;
}

Type AbstractHeap::ArrayType(Val array) const {
  Val holder = array->is_object() ? Content(array) : array;
  SORUS_ASSERT(holder, "an array whose type is asked for exists on this path");
  return holder->is_leaf() ? holder->node->type : holder->type;
}

Writes AbstractHeap::WritesSince(size_t trail_size) const {
  Writes writes;
  for (auto [object, _] : ArrayRef(trail_).drop_front(trail_size)) writes[object] = object->content;
  return writes;
}

void AbstractHeap::Undo(size_t trail_size) {
  for (; trail_.size() > trail_size; trail_.pop_back()) trail_.back().first->content = trail_.back().second;
}

}  // namespace sorus::engine

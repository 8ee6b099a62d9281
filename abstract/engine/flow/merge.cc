#include "abstract/engine/flow/merge.h"

#include "abstract/engine/arrays/boxed_arrays.h"
#include "abstract/engine/flow/merger.h"
#include "abstract/engine/flow/mixed_numbers.h"
#include "ir/checkpoint.h"
#include "llvm/ADT/ScopeExit.h"

namespace sorus::engine {
namespace {

using Kind = Value::Kind;

constexpr size_t kMaxComponents = 200'000;

NumberType TypeOfNumbers(const Column& numbers) { return First(numbers)->node->type->number_type(); }

/// Puts a union of numbers in one order at every join, Python's first, so that its tag passes through a loop
/// unchanged. `tags` has the group of each alternative.
void SortNumbers(SmallVectorImpl<Column>& groups, llvm::MutableArrayRef<SmallVector<size_t, 2>> tags) {
  if (groups.size() < 2 ||
      !llvm::all_of(groups, [](const Column& group) { return First(group)->is_number(); }))
    return;
  auto order = llvm::to_vector(llvm::seq(groups.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    NumberType first = TypeOfNumbers(groups[a]), second = TypeOfNumbers(groups[b]);
    return std::tuple(!first.weak, first.dtype, a) < std::tuple(!second.weak, second.dtype, b);
  });
  groups = llvm::map_to_vector<2>(order, [&](size_t group) { return groups[group]; });
  for (SmallVector<size_t, 2>& edge : tags)
    for (size_t& tag : edge)
      if (tag != SIZE_MAX) tag = llvm::find(order, tag) - order.begin();
}

/// Of several groups of numbers, the one whose type they all promote to. Null if there is none.
const Column* FindCarrier(ArrayRef<Column> groups) {
  auto numbers =
      llvm::make_filter_range(groups, [](const Column& group) { return First(group)->is_number(); });
  if (!llvm::hasNItemsOrMore(numbers, 2)) return nullptr;
  Promotion promotion;
  for (const Column& group : numbers) promotion.Add(TypeOfNumbers(group));
  auto found =
      llvm::find_if(numbers, [&](const Column& group) { return TypeOfNumbers(group) == promotion.result(); });
  return found == numbers.end() ? nullptr : &*found;
}

/// A loop's first pass guesses that every number varies. If this group of a union has only that guess and the
/// entry's constant, restores the constant. So after `total = 0`, the int alternative is still known to be 0.
void KeepEntryConstant(Column& group) {
  Val guess = group[0], entry = group[1];
  if (!guess || !entry || !guess->is_number() || !entry->is_static()) return;
  if (Agrees(group, [&](Val value) { return value == guess || value == entry; }))
    group = Map(group, [&](Val) { return entry; });
}

}  // namespace

bool SameKeys(Val a, Val b) {
  if (a->items.size() != b->items.size()) return false;
  bool is_record = a->is(Compound::kRecord);
  if (is_record && a->items[0]->items[0] != b->items[0]->items[0]) return false;
  for (size_t i = is_record; (is_record || a->is(Compound::kDict)) && i < a->items.size(); i += 2)
    if (a->items[i] != b->items[i]) return false;
  return true;
}

Merger::Merger(AbstractHeap& heap, ArrayRef<Edge> edges, Watermark parted, const MergeOptions& options)
    : heap_(heap),
      b_(heap.b),
      types_(heap.types),
      edges_(edges),
      parted_(parted),
      options_(options),
      guards_(edges.size()) {
  out_.slots.resize(edges.size());
}

Result<Merged> Merger::Run() {
  for (const Edge& edge : edges_)
    SORUS_ASSERT(edge.values.size() == edges_[0].values.size(), "all edges bring as many values");
  for (size_t i = 0; i < edges_[0].values.size(); ++i)
    SORUS_CHECK(Visit(llvm::map_to_vector<4>(edges_, [&](const Edge& edge) { return edge.values[i]; }),
                      options_.numbers_vary));

  std::map<uint32_t, Val> written;
  for (const Edge& edge : edges_) {
    for (auto [object, _] : edge.writes) {
      if (object->is_view() && IsOld(object)) return kUnsupported(kShapesDiffer);
      if (object->is_object() && IsOld(object) && object->content) written[object->birth] = object;
    }
  }
  for (auto [_, object] : written) {
    Column column(edges_.size(), object);
    // A list that a function writes to may have been given objects of the caller's.
    if (object->is(Compound::kList)) written_lists_.emplace_back(object, out_.state.size());
    Add({.kind = Component::Kind::kWrite, .value = object}, column);
    SORUS_CHECK(VisitContent(column));
  }
  AddAliases();
  return std::move(out_);
}

void Merger::Enter(size_t edge) {
  heap_.overlay = &edges_[edge].writes;
  heap_.guards = guards_[edge];
  b_.MoveTo(edges_[edge].block);
}

Status Merger::ForEach(const Column& column, function_ref<Status(size_t, Val)> f) {
  for (auto [edge, value] : llvm::enumerate(column)) {
    if (!value) continue;
    Enter(edge);
    SORUS_CHECK(f(edge, value));
  }
  return Ok();
}

bool Merger::IsOld(Dim dim) const {
  bool old = !dim.is_unknown();
  if (dim.newest_local() <= parted_.atoms) return old;
  ForEachSymbol(dim, [&](const Atom& symbol) {
    Node* source = b_.SourceOf(symbol);
    old &= symbol.newest_local <= parted_.atoms || (source && source->id() < parted_.nodes);
  });
  return old;
}

Type Merger::WithoutNewSizes(Type type) {
  return types_.MapDims(type, [&](Dim dim) { return IsOld(dim) ? dim : Dim::Unknown(); });
}

void Merger::Add(Component component, const Column& column) {
  out_.state.push_back(component);
  out_.originals.push_back(column[0]);
}

Status Merger::AddSame(const Column& column) {
  Add({.kind = Component::Kind::kSame, .value = First(column)}, column);
  return Ok();
}

Status Merger::AddSlot(Type type, const Column& column, function_ref<Result<Node*>(size_t, Val)> pass) {
  Add({.kind = Component::Kind::kSlot, .type = type}, column);
  for (auto [edge, value] : llvm::enumerate(column)) {
    Enter(edge);
    if (value) {
      SORUS_TRY(out_.slots[edge].emplace_back(), pass(edge, value));
    } else {
      Type empty =
          types_.MapDims(type, [&](Dim dim) { return heap_.placeholders.contains(dim.symbol()) ? 0 : dim; });
      out_.slots[edge].push_back(empty->literal() ? b_.Const(*empty->literal())
                                                  : b_.Emit(kUndefined, {}, empty));
    }
  }
  return Ok();
}

const Component* Merger::Guide() const {
  size_t index = out_.state.size();
  return options_.guide && index < options_.guide->size() ? &(*options_.guide)[index] : nullptr;
}

bool Merger::IsSame(const Column& column, bool numbers_vary) const {
  Val first = First(column);
  if (!IsOld(first) || !Agrees(column, [&](Val value) { return value == first; })) return false;
  bool has_numbers = first->is_number() || (first->kind == Kind::kAggregate && !first->is(Compound::kClass) &&
                                            !first->is(Compound::kTagged));
  if (!has_numbers || (!numbers_vary && !options_.guide)) return true;
  return Guide() && Guide()->kind == Component::Kind::kSame && Guide()->value == first;
}

Status Merger::Visit(Column column, bool numbers_vary) {
  CheckStack();
  if (out_.state.size() > kMaxComponents) return kUnsupported("passing a value that has so many parts");
  if (IsSame(column, numbers_vary)) return AddSame(column);

  // Sorts the alternatives of all edges into columns of like ones.
  SmallVector<Column, 2> groups;
  SmallVector<SmallVector<size_t, 2>, 4> tags(column.size());
  SORUS_CHECK(ForEach(column, [&](size_t edge, Val value) -> Status {
    column[edge] = value = heap_.Narrowed(value);
    for (Val alternative : value->is_union() ? value->items : ArrayRef(value)) {
      if (alternative && alternative->is_view() && alternative->root()->is_boxed()) {
        Enter(edge);
        SORUS_TRY(alternative, AsBoxedArray(heap_, alternative));
      }
      tags[edge].push_back(alternative ? GroupFor(groups, edge, alternative) : SIZE_MAX);
    }
    return Ok();
  }));
  SortNumbers(groups, tags);
  return groups.size() == 1 ? VisitAlike(groups[0], numbers_vary) : VisitUnion(column, groups, tags);
}

/// `tags` has, for each edge, the group of each alternative of its value.
Status Merger::VisitUnion(const Column& column, llvm::MutableArrayRef<Column> groups,
                          ArrayRef<SmallVector<size_t, 2>> tags) {
  const Column* carrier = FindCarrier(groups);
  Add({.kind = Component::Kind::kUnion,
       .count = static_cast<uint32_t>(groups.size()),
       .other = carrier ? static_cast<uint32_t>(carrier - groups.begin()) + 1 : 0},
      column);
  SORUS_CHECK(
      AddSlot(types_.Int(), column, [&](size_t edge, Val value) { return Retag(b_, value, tags[edge]); }));
  out_.originals.back() = nullptr;
  for (auto [index, group] : llvm::enumerate(groups)) {
    if (&group == carrier) {
      SORUS_CHECK(VisitCarrier(column, TypeOfNumbers(group)));
      continue;
    }
    if (carrier && First(group)->is_number() && TypeOfNumbers(group).dtype == TypeOfNumbers(*carrier).dtype &&
        !IsSame(group, false)) {
      Add({.kind = Component::Kind::kCarried, .type = types_.Scalar(TypeOfNumbers(group))}, group);
      continue;
    }
    if (options_.is_first_pass) KeepEntryConstant(group);
    auto guarded = llvm::filter_to_vector(llvm::seq(column.size()), [&, &group = group](size_t edge) {
      return group[edge] && column[edge]->is_union();
    });
    for (size_t edge : guarded)
      guards_[edge].push_back({column[edge]->node, llvm::find(tags[edge], index) - tags[edge].begin()});
    SORUS_CHECK(VisitAlike(group, false));
    for (size_t edge : guarded) guards_[edge].pop_back();
  }
  return Ok();
}

Status Merger::VisitCarrier(const Column& column, NumberType type) {
  Column carriers(column.size());
  SORUS_CHECK(ForEach(column, [&](size_t edge, Val value) -> Status {
    if (!value->is_number() && !value->is_union()) return Ok();
    Node* number = CastNumber(b_, value, type);
    carriers[edge] = number ? heap_.Leaf(number) : nullptr;
    return Ok();
  }));
  return VisitNumbers(carriers, options_.guide || parted_.nodes == 0);
}

/// Puts an edge's value into a group.
size_t Merger::GroupFor(SmallVectorImpl<Column>& groups, size_t edge, Val value) {
  Column* group =
      llvm::find_if(groups, [&](const Column& known) { return !known[edge] && Alike(known, edge, value); });
  if (group == groups.end()) group = &groups.emplace_back(edges_.size());
  (*group)[edge] = value;
  return group - groups.begin();
}

/// Whether `b`, on the given edge, joins the values of a group without a union.
bool Merger::Alike(const Column& group, size_t edge, Val b) {
  Val a = First(group);
  if (a == b) return true;
  if (a->is_number() && b->is_number()) return TypeOfNumbers(group) == b->node->type->number_type();
  if ((a->is_array() && b->is_array()) || (a->is_container() && b->is_container()))
    return AlikeObjects(llvm::find(group, a) - group.begin(), a, edge, b);
  if (a->kind != Kind::kAggregate || b->kind != Kind::kAggregate || a->compound != b->compound) return false;
  bool is_named = a->is(Compound::kClosure) || a->is(Compound::kClass) || a->is(Compound::kKeyword) ||
                  a->is(Compound::kTagged);
  return a->items.size() == b->items.size() && (!is_named || a->items[0] == b->items[0]);
}

Status Merger::VisitAlike(const Column& column, bool numbers_vary) {
  Val first = First(column);
  if (IsSame(column, numbers_vary)) return AddSame(column);
  if (first->is_number()) return VisitNumbers(column, options_.guide || parted_.nodes == 0);
  if (first->kind == Kind::kAggregate) return VisitItems(column, numbers_vary);
  return first->is_boxed() ? VisitBoxed(column) : VisitObjects(column);
}

Status Merger::VisitItems(const Column& column, bool numbers_vary) {
  Val first = First(column);
  Add({.kind = Component::Kind::kAggregate,
       .compound = first->compound,
       .count = static_cast<uint32_t>(first->items.size())},
      column);
  for (size_t i = 0; i < first->items.size(); ++i) {
    Column items = Map(column, [&](Val value) { return value->items[i]; });
    if (first->is(Compound::kDict) && i % 2 == 0) {
      Add({.kind = Component::Kind::kSame, .value = first->items[i]}, items);
    } else {
      SORUS_CHECK(Visit(items, numbers_vary && first->is(Compound::kTuple)));
    }
  }
  return Ok();
}

/// The numbers have one type, or are positions. `exact` gives a symbol to ints whose values are all dims, so
/// that sizes made from them stay related.
Status Merger::VisitNumbers(const Column& column, bool exact) {
  NumberType number = TypeOfNumbers(column);
  Shape values;
  for (Val value : column) values.push_back(value ? value->node->type->value() : Dim::Unknown());
  Dim value = Dim::Unknown();
  if (number.dtype == DType::kI64 &&
      Agrees(column, [](Val x) { return !x->node->type->value().is_unknown(); })) {
    Dim first = First(column)->node->type->value();
    bool kept = !first.constant() && !options_.numbers_vary && IsOld(first) && !options_.widen_sizes &&
                Agrees(column, [&](Val x) { return x->node->type->value() == first; });
    bool is_signed = !Agrees(column, [](Val x) { return x->node->type->value().range().low >= 0; });
    value = kept    ? first
            : exact ? PlaceholderFor(values, is_signed || options_.guide, options_.guide)
                    : value;
  }
  return AddSlot(types_.Scalar(number, value), column,
                 [&](size_t, Val x) { return b_.Cast(x->node, number); });
}

/// Positions that have equal sizes on every edge share a placeholder, unless it is to stand `alone`.
Dim Merger::PlaceholderFor(const Shape& sizes, bool is_signed, bool alone) {
  auto known = llvm::find_if(placeholders_, [&](const auto& entry) { return entry.first == sizes; });
  if (known != placeholders_.end() && !(alone && sizes[0].constant())) return known->second;
  out_.sizes.push_back(sizes[0]);
  return placeholders_.emplace_back(sizes, Placeholder(heap_, placeholders_.size(), is_signed)).second;
}

Type Merger::JoinTensors(const Column& column, function_ref<Type(Val)> type_of) {
  SmallVector<Type, 4> types;
  for (Val value : column) types.push_back(value ? type_of(value) : nullptr);
  Type first = *llvm::find_if(types, [](Type type) { return type; });
  Type earlier = Guide() ? Guide()->type : nullptr;
  Shape shape(first->shape());
  for (auto [axis, dim] : llvm::enumerate(shape)) {
    Shape sizes;
    bool kept = IsOld(dim);
    for (Type type : types) {
      sizes.push_back(type ? type->dim(axis) : Dim::Unknown());
      kept &= !type || sizes.back() == dim;
    }
    if (options_.widen_sizes) kept &= earlier && axis < earlier->rank() && earlier->dim(axis) == dim;
    if (!kept) dim = PlaceholderFor(sizes, false);
  }
  return types_.Tensor(first->dtype(), shape);
}

Result<Merged> Merge(AbstractHeap& heap, ArrayRef<Edge> edges, Watermark parted,
                     const MergeOptions& options) {
  llvm::scope_exit restore([&, block = heap.b.graph()] {
    heap.overlay = nullptr;
    heap.guards.clear();
    heap.b.MoveTo(block);
  });
  return Merger(heap, edges, parted, options).Run();
}

Status NestingWatch::Check(AbstractHeap& heap, const Nesting& now) {
  growth_ = now.depth > std::exchange(depth_, now.depth) ? growth_ + 1 : 0;
  if (!now.repeated || !heap.escapes.boxes_recursive_types) return Ok();
  // Lists are often put into lists a fixed number of times.
  int enough = now.repeated->is(Compound::kRecord) ? 2 : 3;
  if (std::optional<Error> error = growth_ >= enough ? heap.escapes.Abandon(now.repeated) : std::nullopt)
    return *error;
  return Ok();
}

}  // namespace sorus::engine

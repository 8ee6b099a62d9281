#include "abstract/engine/merge.h"

#include <map>

#include "abstract/engine/pack.h"
#include "llvm/ADT/ScopeExit.h"

namespace sorus::engine {
namespace {

using Kind = Value::Kind;

/// What each edge has in one position. Null where an edge takes another alternative of a union.
using Column = Vals;

constexpr size_t kMaxPieces = 200'000;
constexpr const char* kShapesDiffer =
    "assigning the shape of an array on only some of the paths that meet here";

Val First(const Column& column) {
  return *llvm::find_if(column, [](Val value) { return value; });
}

bool Agrees(const Column& column, function_ref<bool(Val)> test) {
  return llvm::all_of(column, [&](Val value) { return !value || test(value); });
}

Column Map(const Column& column, function_ref<Val(Val)> f) {
  return llvm::map_to_vector<4>(column, [&](Val value) { return value ? f(value) : nullptr; });
}

/// Whether two dicts have the same keys, or two records the same class and attributes.
bool SameKeys(Val a, Val b) {
  if (a->items.size() != b->items.size()) return false;
  bool is_record = a->is(Compound::kRecord);
  if (is_record && a->items[0]->items[0] != b->items[0]->items[0]) return false;
  for (size_t i = is_record; (is_record || a->is(Compound::kDict)) && i < a->items.size(); i += 2)
    if (a->items[i] != b->items[i]) return false;
  return true;
}

class Merger {
 public:
  Merger(Heap& heap, ArrayRef<Edge> edges, Moment parted, const MergeOptions& options)
      : heap_(heap), b_(heap.b), types_(heap.types), edges_(edges), parted_(parted), options_(options) {
    out_.slots.resize(edges.size());
  }

  Result<Merged> Run() {
    for (size_t i = 0; i < edges_[0].values.size(); ++i)
      SORUS_CHECK(Visit(llvm::map_to_vector<4>(edges_, [&](const Edge& edge) { return edge.values[i]; }),
                        options_.numbers_vary));

    std::map<uint32_t, Val> written;
    for (const Edge& edge : edges_) {
      for (auto [object, _] : edge.writes) {
        if (object->kind == Kind::kView && IsOld(object)) return kUnsupported(kShapesDiffer);
        if (object->is_object() && IsOld(object) && object->content) written[object->birth] = object;
      }
    }
    for (auto [_, object] : written) {
      Column column(edges_.size(), object);
      // A list that a function writes to may have been given objects of the caller's.
      if (object->is(Compound::kList)) written_lists_.emplace_back(object, out_.signature.size());
      Add({.kind = Piece::Kind::kWrite, .value = object}, column);
      SORUS_CHECK(VisitContent(column));
    }
    AddAliases();
    return std::move(out_);
  }

 private:
  /// Looks at the heap, and emits nodes, as one edge would.
  void Enter(size_t edge) {
    heap_.overlay = &edges_[edge].writes;
    b_.MoveTo(edges_[edge].block);
  }

  /// Calls `f` on each edge that has a value.
  Status ForEach(const Column& column, function_ref<Status(size_t, Val)> f) {
    for (auto [edge, value] : llvm::enumerate(column)) {
      if (!value) continue;
      Enter(edge);
      SORUS_CHECK(f(edge, value));
    }
    return Ok();
  }

  bool IsOld(Val value) const { return value->birth < parted_.values; }

  bool IsOld(Dim dim) const {
    bool old = !dim.is_unknown();
    if (dim.newest_local() <= parted_.atoms) return old;
    ForEachSymbol(dim, [&](const Atom& symbol) {
      Node* source = b_.SourceOf(symbol);
      old &= symbol.newest_local <= parted_.atoms || (source && source->id() < parted_.nodes);
    });
    return old;
  }

  void Add(Piece piece, const Column& column) {
    out_.signature.push_back(piece);
    out_.originals.push_back(column[0]);
  }

  /// The piece that stood here in the earlier call.
  const Piece* Guide() const {
    size_t index = out_.signature.size();
    return options_.guide && index < options_.guide->size() ? &(*options_.guide)[index] : nullptr;
  }

  bool IsSame(const Column& column, bool numbers_vary) const {
    Val first = First(column);
    if (!IsOld(first) || !Agrees(column, [&](Val value) { return value == first; })) return false;
    bool has_numbers =
        first->is_number() || (first->kind == Kind::kAggregate && !first->is(Compound::kClass));
    if (!has_numbers || (!numbers_vary && !options_.guide)) return true;
    return Guide() && Guide()->kind == Piece::Kind::kSame && Guide()->value == first;
  }

  Status Visit(Column column, bool numbers_vary = false) {
    if (out_.signature.size() > kMaxPieces) return kUnsupported("passing a value that has so many parts");
    if (IsSame(column, numbers_vary))
      return Add({.kind = Piece::Kind::kSame, .value = First(column)}, column), Ok();

    // Sorts the alternatives of all edges into columns of like ones.
    SmallVector<Column, 2> groups;
    SmallVector<SmallVector<size_t, 2>, 4> tags(column.size());
    SORUS_CHECK(ForEach(column, [&](size_t edge, Val value) {
      column[edge] = value = heap_.Narrowed(value);
      for (Val alternative : value->is_union() ? value->items : ArrayRef(value)) {
        auto* group = llvm::find_if(groups, [&](const Column& known) {
          return alternative && !known[edge] && Alike(known, edge, alternative);
        });
        tags[edge].push_back(group - groups.begin());
        if (alternative)
          (group == groups.end() ? groups.emplace_back(column.size()) : *group)[edge] = alternative;
      }
      return Ok();
    }));
    if (groups.size() == 1) return VisitAlike(groups[0], numbers_vary);

    Add({.kind = Piece::Kind::kUnion, .count = static_cast<uint32_t>(groups.size())}, column);
    SORUS_CHECK(AddSlot(types_.Int(), Column(column),
                        [&](size_t edge, Val value) { return Retag(value, tags[edge]); }));
    out_.originals.back() = nullptr;
    for (const Column& group : groups) SORUS_CHECK(VisitAlike(group, false));
    return Ok();
  }

  /// The tag of a value in the merged union, given that of each of its alternatives.
  Result<Node*> Retag(Val value, ArrayRef<size_t> tags) {
    if (!value->is_union()) return b_.Int(tags[0]);
    Node* tag = value->node;
    for (auto [old, renamed] : llvm::enumerate(tags)) {
      if (old == renamed || !value->items[old]) continue;
      SORUS_TRY(Node * chosen, b_.Call("equal", {value->node, b_.Int(old)}));
      SORUS_TRY(tag, b_.Call("select", {chosen, b_.Int(renamed), tag}));
    }
    return tag;
  }

  /// An object's content, or else what makes it stale.
  Val Shown(Val object) {
    Val content = heap_.Content(object);
    if (content->kind != Kind::kLink) return content;
    Val list = Shown(content->items[0]);
    return list->kind == Kind::kStale ? list : *heap_.Load(object);
  }

  /// Whether `b`, on the given edge, joins the values of a group without a union.
  bool Alike(const Column& group, size_t edge, Val b) {
    Val a = First(group);
    if (a == b || (a->is_number() && b->is_number())) return true;
    auto inspect = [&](size_t on, Val value) {
      Enter(on);
      return std::pair(value->is_array() ? heap_.ArrayType(value) : nullptr,
                       value->is_object() ? Shown(value) : value);
    };
    auto [a_type, a_content] = inspect(llvm::find(group, a) - group.begin(), a);
    auto [b_type, b_content] = inspect(edge, b);
    if (a_type && b_type) return a_type->dtype() == b_type->dtype() && a_type->rank() == b_type->rank();
    if (a->kind != b->kind || a->compound != b->compound || a->is_leaf()) return false;
    if (a->is(Compound::kList) || a_content->kind == Kind::kStale || b_content->kind == Kind::kStale)
      return true;
    bool is_named = a->is(Compound::kClosure) || a->is(Compound::kClass) || a->is(Compound::kKeyword);
    return SameKeys(a_content, b_content) && (!is_named || a->items[0] == b->items[0]);
  }

  Status VisitAlike(const Column& column, bool numbers_vary) {
    Val first = First(column);
    if (IsSame(column, numbers_vary)) return Add({.kind = Piece::Kind::kSame, .value = first}, column), Ok();
    if (first->is_number()) return VisitNumbers(column, options_.guide || parted_.nodes == 0);
    if (first->kind == Kind::kAggregate) return VisitItems(column, numbers_vary);

    auto [known, is_new] = objects_.try_emplace(column, out_.signature.size());
    if (!is_new) return Add({.kind = Piece::Kind::kRepeat, .count = known->second}, column), Ok();
    Layout layout = Layout::kDense;
    for (Val value : column) layout = value ? std::max(layout, value->layout) : layout;
    if (first->kind == Kind::kView && options_.keep_views &&
        Agrees(column, [&](Val view) { return SamePath(first, view) && !heap_.IsOutdated(view); })) {
      objects_.erase(known);
      return VisitViews(column, layout);
    }
    Add({.kind = first->is_array() ? Piece::Kind::kArray : Piece::Kind::kContainer,
         .compound = first->compound,
         .layout = layout},
        column);
    return VisitContent(column);
  }

  Status VisitItems(const Column& column, bool numbers_vary) {
    Val first = First(column);
    Add({.kind = Piece::Kind::kAggregate,
         .compound = first->compound,
         .count = static_cast<uint32_t>(first->items.size())},
        column);
    for (size_t i = 0; i < first->items.size(); ++i) {
      Column items = Map(column, [&](Val value) { return value->items[i]; });
      if (first->is(Compound::kDict) && i % 2 == 0) {
        Add({.kind = Piece::Kind::kSame, .value = first->items[i]}, items);
      } else {
        SORUS_CHECK(Visit(items, numbers_vary && first->is(Compound::kTuple)));
      }
    }
    return Ok();
  }

  /// Whether two views reach into one object in the same way, but for positions that the run decides.
  static bool SamePath(Val a, Val b) {
    if (a->kind != Kind::kView || b->kind != Kind::kView) return a == b;
    auto same_role = [](Val x, Val y) {
      return x == y || (x->is_number() && y->is_number() && !(x->is_static() && y->is_static()));
    };
    return a->op == b->op && llvm::equal(a->items.drop_front(), b->items.drop_front(), same_role) &&
           SamePath(a->items[0], b->items[0]);
  }

  Status VisitViews(const Column& column, Layout layout) {
    Val first = First(column);
    size_t index = out_.signature.size();
    Add({.kind = Piece::Kind::kView,
         .layout = layout,
         .count = static_cast<uint32_t>(first->items.size()),
         .op = first->op},
        column);
    SORUS_CHECK(VisitAlike(Map(column, [](Val view) { return view->items[0]; }), false));
    for (size_t i = 1; i < first->items.size(); ++i) {
      Column operands = Map(column, [&](Val view) { return view->items[i]; });
      if (Val same = first->items[i];
          IsOld(same) && Agrees(operands, [&](Val other) { return other == same; })) {
        Add({.kind = Piece::Kind::kSame, .value = same}, operands);
      } else {
        SORUS_CHECK(VisitNumbers(operands, true));
      }
    }
    Type type = JoinTensors(column, [](size_t, Val view) { return view->type; });
    out_.signature[index].type = type;
    return Ok();
  }

  /// `exact` gives a symbol to ints whose values are all dims, so that sizes made from them stay related.
  Status VisitNumbers(const Column& column, bool exact) {
    Promotion promotion;
    Shape values;
    for (Val value : column) {
      if (value) promotion.Add(value->node->type->number_type());
      values.push_back(value ? value->node->type->value() : Dim::Unknown());
    }
    NumberType number = promotion.result();
    // A constant that the promoted type cannot hold, such as -1 beside a u8, counts as an i64.
    for (Val value : column)
      if (value && value->integer() && IsInteger(number.dtype) &&
          value->node->type->number_type() == kPyInt &&
          types_.TypeOf(Number(number, *value->integer()))->value() != *value->integer())
        number = promotion.Add({DType::kI64}).result();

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
                   [&](size_t, Val x) { return Promote(b_, x->node, number); });
  }

  /// Positions that have equal sizes on every edge share a placeholder, unless it is to stand `alone`.
  Dim PlaceholderFor(const Shape& sizes, bool is_signed, bool alone = false) {
    auto known = llvm::find_if(placeholders_, [&](const auto& entry) { return entry.first == sizes; });
    if (known != placeholders_.end() && !(alone && sizes[0].constant())) return known->second;
    out_.sizes.push_back(sizes[0]);
    return placeholders_.emplace_back(sizes, Placeholder(types_, placeholders_.size(), is_signed)).second;
  }

  Type JoinTensors(const Column& column, function_ref<Type(size_t, Val)> type_of) {
    SmallVector<Type, 4> types;
    for (auto [edge, value] : llvm::enumerate(column))
      types.push_back(value ? type_of(edge, value) : nullptr);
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

  Status VisitContent(const Column& objects) {
    Column contents(objects.size());
    SORUS_CHECK(ForEach(objects, [&](size_t edge, Val object) {
      return contents[edge] = object->is_object() ? heap_.Content(object) : object, Ok();
    }));
    Type linked = First(contents)->type;
    if (Agrees(contents, [&](Val link) { return link->kind == Kind::kLink && link->type == linked; }) &&
        (!linked || Forget(linked) == linked)) {
      if (IsSame(contents, false))
        return Add({.kind = Piece::Kind::kSame, .value = First(contents)}, contents), Ok();
      Add({.kind = Piece::Kind::kLink, .type = linked}, contents);
      SORUS_CHECK(Visit(Map(contents, [](Val link) { return link->items[0]; })));
      return VisitNumbers(Map(contents, [](Val link) { return link->items[1]; }), false);
    }

    Val stale = nullptr;
    SORUS_CHECK(ForEach(objects, [&](size_t edge, Val object) -> Status {
      if (Val content = Shown(object->root()); content->kind == Kind::kStale) stale = content;
      if (stale) return Ok();
      SORUS_TRY(contents[edge], heap_.Load(object));
      return Ok();
    }));
    bool is_array = First(objects)->is_array();
    std::optional<size_t> rank;
    SORUS_CHECK(ForEach(is_array ? objects : Column(), [&](size_t, Val array) -> Status {
      size_t own = heap_.ArrayType(array)->rank();
      return std::exchange(rank, own).value_or(own) == own ? Status(Ok()) : kUnsupported(kShapesDiffer);
    }));
    if (stale) {
      // No slot binds the sizes of a stale array, so those that the edges decide are forgotten.
      Type type = nullptr;
      SORUS_CHECK(ForEach(objects, [&](size_t, Val object) {
        if (is_array) type = type ? types_.Join(type, heap_.ArrayType(object)) : heap_.ArrayType(object);
        return Ok();
      }));
      return Add({.kind = Piece::Kind::kStale,
                  .type = type ? Forget(type) : nullptr,
                  .location = stale->location},
                 objects),
             Ok();
    }

    Val first = First(contents);
    if (IsSame(contents, false)) return Add({.kind = Piece::Kind::kSame, .value = first}, contents), Ok();
    if (is_array) {
      Type type = JoinTensors(contents, [](size_t, Val content) { return content->node->type; });
      return AddSlot(type, contents, [](size_t, Val content) { return content->node; });
    }
    if (first->is(Compound::kRecord)) first = First(contents = WithSameAttributes(contents));
    bool alike =
        Agrees(contents, [&](Val content) { return !content->is_leaf() && SameKeys(first, content); });
    if (First(objects)->is(Compound::kList) && (!alike || ChangedLength(first)))
      return VisitLists(objects, contents);
    if (!alike) return kUnsupported("a dict whose keys depend on the path that the run takes");
    return VisitItems(contents, false);
  }

  /// An attribute that only some paths have set is unbound on the others.
  Column WithSameAttributes(const Column& records) {
    if (Agrees(records, [&](Val record) { return SameKeys(First(records), record); })) return records;
    llvm::SmallMapVector<Val, Val, 8> unset;
    for (Val record : records)
      for (size_t i = 1; record && i < record->items.size(); i += 2)
        unset[record->items[i]] = heap_.Unbound();
    return Map(records, [&](Val record) {
      auto attributes = unset;
      for (size_t i = 1; i < record->items.size(); i += 2)
        attributes[record->items[i]] = record->items[i + 1];
      Vals items{record->items[0]};
      for (auto [name, value] : attributes) items.append({name, value});
      return heap_.Aggregate(Compound::kRecord, items);
    });
  }

  bool ChangedLength(Val list) const {
    const Piece* earlier = Guide();
    if (!options_.widen_sizes || !earlier) return false;
    if (earlier->kind == Piece::Kind::kSlot) return true;
    return list->items.size() !=
           (earlier->kind == Piece::Kind::kSame ? earlier->value->items.size() : earlier->count);
  }

  Type Forget(Type type) {
    return types_.MapDims(type, [&](Dim dim) { return IsOld(dim) ? dim : Dim::Unknown(); });
  }

  Status VisitLists(const Column& objects, const Column& contents) {
    Type item = types_.Never();
    SORUS_CHECK(ForEach(contents, [&](size_t, Val content) -> Status {
      SORUS_TRY(Type own, ItemTypeOf(heap_, content));
      item = JoinItems(types_, item, own);
      out_.lost_a_length |= !content->is_leaf();
      return Ok();
    }));
    item = Forget(item);
    bool may_repeat = false;
    SORUS_CHECK(AddSlot(types_.List(item), contents, [&](size_t edge, Val content) {
      Storing storing{objects[edge]};
      Result<Node*> list = PackList(heap_, content, item, &storing);
      return may_repeat |= storing.may_repeat, list;
    }));
    out_.signature.back().count = may_repeat;
    return Ok();
  }

  Status AddSlot(Type type, const Column& column, function_ref<Result<Node*>(size_t, Val)> pass) {
    Add({.kind = Piece::Kind::kSlot, .type = type}, column);
    for (auto [edge, value] : llvm::enumerate(column)) {
      Enter(edge);
      if (value) {
        SORUS_TRY(out_.slots[edge].emplace_back(), pass(edge, value));
      } else {
        Type empty = types_.MapDims(type, [](Dim dim) { return IsPlaceholder(dim) ? 0 : dim; });
        out_.slots[edge].push_back(empty->literal() ? b_.Const(*empty->literal())
                                                    : b_.Emit(kUndefined, {}, empty));
      }
    }
    return Ok();
  }

  /// A new object may be whatever it was on some edge, and whatever that may have been.
  void AddAliases() {
    // Sorted, so that the signature does not depend on addresses.
    std::map<std::tuple<uint32_t, bool, uint32_t, Alias::Relation>, Val> aliases;
    for (size_t edge = 0; edge < edges_.size(); ++edge) {
      Enter(edge);
      llvm::SmallDenseMap<Val, SmallVector<uint32_t, 1>> pieces;
      for (const auto& [column, piece] : objects_)
        if (column[edge]) pieces[column[edge]->root()].push_back(piece);
      for (auto [list, piece] : written_lists_)
        for (auto [alias, relation] : heap_.SelfAndAliases(list))
          if (IsOld(alias) && relation != Alias::Relation::kSame)
            aliases[{piece, true, alias->birth, relation}] = alias;
      for (const auto& [root, own] : pieces) {
        out_.views_overlap |= own.size() > 1;
        for (auto [alias, relation] : heap_.SelfAndAliases(root)) {
          for (uint32_t piece : own) {
            if (IsOld(alias)) aliases[{piece, true, alias->birth, relation}] = alias;
            for (uint32_t other : pieces.lookup(alias))
              if (other < piece) aliases[{piece, false, other, relation}] = nullptr;
          }
        }
      }
    }
    for (auto [key, old] : aliases) {
      auto [piece, is_old, other, relation] = key;
      Add({.kind = Piece::Kind::kAlias,
           .relation = relation,
           .count = piece,
           .other = is_old ? 0 : other,
           .value = old},
          {nullptr});
    }
  }

  Heap& heap_;
  Builder& b_;
  Context& types_;
  ArrayRef<Edge> edges_;
  Moment parted_;
  const MergeOptions& options_;
  Merged out_;
  std::map<Column, uint32_t> objects_;  // The piece that makes a new object of each column of them.
  SmallVector<std::pair<Val, uint32_t>> written_lists_;
  std::vector<std::pair<Shape, Dim>> placeholders_;
};

}  // namespace

Result<Merged> Merge(Heap& heap, ArrayRef<Edge> edges, Moment parted, const MergeOptions& options) {
  llvm::scope_exit restore([&, block = heap.b.graph()] {
    heap.overlay = nullptr;
    heap.b.MoveTo(block);
  });
  return Merger(heap, edges, parted, options).Run();
}

}  // namespace sorus::engine

// The join of objects. Boxed ones are references, and are passed as any value is. A column of virtual ones
// becomes one new object, which may alias each of them.
#include "abstract/engine/arrays/boxed_arrays.h"
#include "abstract/engine/flow/merger.h"
#include "abstract/engine/objects/pack.h"
#include "abstract/engine/objects/stamps.h"
#include "ir/checkpoint.h"
#include "llvm/ADT/ScopeExit.h"

namespace sorus::engine {
namespace {

using Kind = Value::Kind;
using Owner = Traits::Owner;
using Strides = Traits::Strides;

/// Whether two views reach into one object in the same way, but for positions that the run decides.
bool SamePath(Val a, Val b) {
  if (!a->is_view() || !b->is_view()) return a == b;
  auto same_role = [](Val x, Val y) {
    return x == y || (x->is_number() && y->is_number() && !(x->is_static() && y->is_static()));
  };
  return a->op == b->op && llvm::equal(a->items.drop_front(), b->items.drop_front(), same_role) &&
         SamePath(a->items[0], b->items[0]);
}

bool RepeatsElements(AbstractHeap& heap, Val array) {
  auto repeats = [](const Geometry::Axis& axis) {
    return axis.depth == Geometry::kRepeats && axis.size != 1;
  };
  return array->is_view() && array->type->rank() > 1 && llvm::any_of(GeometryOf(heap, array).axes, repeats);
}

Owner JoinOwners(Owner a, Owner b) { return a == b ? a : std::max({a, b, Owner::kEither}); }

/// How deep lists, dicts and records nest in a stored type.
size_t DepthOf(Type type) {
  size_t inner = 0;
  for (Type item : type->items()) inner = std::max(inner, DepthOf(item));
  return inner + (type->is_list() || type->is(Compound::kDict) || TagOf(type) == Tag::kInstance);
}

}  // namespace

/// An object's content, read through any link. Unlike Load, gives a clobbered content instead of failing.
Val Merger::ContentThroughLinks(Val object) {
  Val content = heap_.Content(object);
  if (content->kind != Kind::kLink) return content;
  Val list = ContentThroughLinks(content->items[0]);
  return list->kind == Kind::kClobbered ? list : *heap_.Load(object);
}

bool Merger::AlikeObjects(size_t a_edge, Val a, size_t b_edge, Val b) {
  struct Look {
    Type type;
    Val content, class_name;
  };
  auto inspect = [&](size_t edge, Val value) {
    Enter(edge);
    Look look{value->is_array() ? heap_.ArrayType(value) : nullptr,
              value->kind == Kind::kContainer ? ContentThroughLinks(value) : nullptr, nullptr};
    if (value->is(Compound::kRecord) && value->is_boxed()) look.class_name = value->items[0]->items[2];
    if (look.content && look.content->is(Compound::kRecord))
      look.class_name = look.content->items[0]->items[0];
    return look;
  };
  Look x = inspect(a_edge, a), y = inspect(b_edge, b);
  if (x.type ? x.type->dtype() != y.type->dtype() || x.type->rank() != y.type->rank()
             : a->compound != b->compound)
    return false;
  if (x.class_name && y.class_name && x.class_name != y.class_name) return false;
  if (x.type && IsByteswappedOn(a_edge, a) != IsByteswappedOn(b_edge, b)) return false;
  if (a->is_boxed() && b->is_boxed()) return a->items[0] == b->items[0];
  if (a->is_boxed() || b->is_boxed()) {
    // A union of the two would be right, but would double all the code that uses it.
    heap_.escapes.Escape(a->is_boxed() ? b : a);
    return false;
  }
  return x.type || a->is(Compound::kList) || x.content->kind == Kind::kClobbered ||
         y.content->kind == Kind::kClobbered || SameKeys(x.content, y.content);
}

Status Merger::VisitBoxed(const Column& column) {
  using Items = BoxedArrayItems;
  Val first = First(column);
  Type type = first->is_array() ? JoinTensors(column, [](Val array) { return array->type; }) : nullptr;
  Add({.kind = Component::Kind::kBoxed,
       .compound = first->compound,
       .count = static_cast<uint32_t>(first->items.size()),
       .type = type},
      column);
  for (size_t i = 0; i < first->items.size(); ++i) {
    Column items = Map(column, [&](Val boxed) { return boxed->items[i]; });
    auto pass = [](size_t, Val item) { return item->node; };
    if (i == Items::kLabel) {
      SORUS_CHECK(AddSame(items));
    } else if (!first->items[i]->is_number()) {
      Type reference = types_.Never();
      for (Val item : items)
        reference = item ? JoinItems(heap_.escapes, reference, item->node->type) : reference;
      SORUS_CHECK(AddSlot(reference, items, pass));
    } else if (i >= Items::kFirstAxis && (i - Items::kFirstAxis) % 2 == 0) {
      size_t axis = (i - Items::kFirstAxis) / 2;
      SORUS_CHECK(AddSlot(types_.Int(type->dim(axis)), items,
                          [&](size_t edge, Val) { return b_.Size(column[edge]->type->dim(axis)); }));
    } else if (i > Items::kFirstAxis && IsSame(items, false)) {
      SORUS_CHECK(AddSame(items));
    } else {
      // An offset is no reason to specialise a function.
      SORUS_CHECK(AddSlot(types_.Scalar(first->items[i]->node->type->number_type()), items, pass));
    }
  }
  return Ok();
}

Status Merger::VisitObjects(const Column& column) {
  for (const auto* known : {&objects_, &views_})
    if (auto found = known->find(column); found != known->end()) {
      Add({.kind = Component::Kind::kRepeat, .count = found->second}, column);
      return Ok();
    }
  if (KeepsView(column)) return VisitViews(column);
  Val first = First(column);
  if (IsByteswappedOn(llvm::find(column, first) - column.begin(), first)) return VisitByteswapped(column);
  std::optional<AxisOrder> order = first->is_array() ? SharedOrder(column) : AxisOrder();
  if (order && !llvm::is_sorted(*order)) return VisitTransposed(column, *order);

  size_t index = objects_[column] = out_.state.size();
  Traits traits = JoinTraits(column, order.has_value());
  Origin* origin = heap_.escapes.NewOrigin();
  for (Val object : column)
    if (object) heap_.escapes.AddSource(origin, object->root()->origin, object->is(Compound::kList));
  Add({.kind = first->is_array() ? Component::Kind::kArray : Component::Kind::kContainer,
       .compound = first->compound,
       .traits = traits,
       .origin = origin},
      column);
  SORUS_CHECK(AddIdentity(column, index));
  return VisitContent(column, traits.owner);
}

bool Merger::KeepsView(const Column& column) {
  Val first = First(column);
  // Keep a broadcast as a view: a copy would lose its strides of 0, which affect NumPy's memory order.
  bool must_stay = options_.keep_views || (!options_.widen_sizes && RepeatsElements(heap_, first));
  return first->is_view() && must_stay &&
         Agrees(column, [&](Val view) { return SamePath(first, view) && !heap_.IsOutdated(view); });
}

/// Adds the component that makes a view anew, with what is known of its identity.
Status Merger::AddView(Component component, const Column& views) {
  bool is_in_function_key = parted_.nodes == 0;
  for (auto [edge, view] : llvm::enumerate(views)) {
    if (!view) continue;
    auto has_view = [&, edge = edge, view = view](const auto& known) { return known.first[edge] == view; };
    component.traits.may_be_other_view |= is_in_function_key || IsOld(view) || view->token ||
                                          view->traits.may_be_other_view || llvm::any_of(views_, has_view);
    component.other |= view->argument != nullptr;
  }
  views_[views] = out_.state.size();
  Add(component, views);
  if (!component.other) return Ok();
  return AddSlot(types_.Int(), views,
                 [&](size_t, Val view) { return view->argument ? view->argument->node : b_.Int(-1); });
}

Status Merger::VisitViews(const Column& column) {
  CheckStack();
  Val first = First(column);
  size_t index = out_.state.size();
  auto count = static_cast<uint32_t>(first->items.size());
  SORUS_CHECK(AddView({.kind = Component::Kind::kView, .count = count, .op = first->op}, column));
  SORUS_CHECK(VisitAlike(Map(column, [](Val view) { return view->items[0]; }), false));
  for (size_t i = 1; i < first->items.size(); ++i) {
    Column operands = Map(column, [&](Val view) { return view->items[i]; });
    Val same = first->items[i];
    bool is_start = first->op == heap_.ops.slice && i % 3 == 1;
    bool stays = is_start ? IsSame(operands, false)
                          : IsOld(same) && Agrees(operands, [&](Val x) { return x == same; });
    SORUS_CHECK(stays ? AddSame(operands) : VisitNumbers(operands, true));
  }
  Type type = JoinTensors(column, [](Val view) { return view->type; });
  out_.state[index].type = type;
  return Ok();
}

std::optional<AxisOrder> Merger::SharedOrder(const Column& arrays) {
  std::optional<AxisOrder> shared;
  for (auto [edge, array] : llvm::enumerate(arrays)) {
    if (!array) continue;
    Enter(edge);
    std::optional<AxisOrder> own = OrderOf(heap_, array);
    if (!own || (shared && own != shared)) return std::nullopt;
    shared = own;
  }
  return shared;
}

bool Merger::IsByteswappedOn(size_t edge, Val array) {
  if (!heap_.has_other_byte_order || !array->is_array()) return false;
  Enter(edge);
  Result<bool> is_byteswapped = IsByteswapped(heap_, array);
  return is_byteswapped.ok() && *is_byteswapped;
}

/// Passes byte-swapped arrays as their raw bytes, and makes the `byteswap` view again after the join.
Status Merger::VisitByteswapped(const Column& arrays) {
  size_t index = out_.state.size();
  Column raw(arrays.size());
  SORUS_CHECK(ForEach(arrays, [&](size_t edge, Val array) {
    raw[edge] = Byteswapped(heap_, array);
    return Ok();
  }));
  SORUS_CHECK(AddView({.kind = Component::Kind::kView, .count = 1, .op = heap_.ops.byteswap}, arrays));
  SORUS_CHECK(VisitAlike(raw, false));
  Type type = JoinTensors(arrays, [](Val view) { return view->type; });
  out_.state[index].type = type;
  return Ok();
}

/// Passes arrays that share an order of axes in that memory order, and transposes them back after the join.
Status Merger::VisitTransposed(const Column& arrays, const AxisOrder& order) {
  Vals axes(llvm::map_range(Inverse(order), [&](size_t axis) { return heap_.Int(axis); }));
  Column row_major(arrays.size());
  SORUS_CHECK(ForEach(arrays, [&](size_t edge, Val array) {
    bool undoes = array->op == heap_.ops.transpose && array->items.drop_front() == ArrayRef(axes);
    row_major[edge] = undoes ? array->items[0] : Transposed(heap_, array, order);
    return Ok();
  }));
  SORUS_CHECK(AddView({.kind = Component::Kind::kTransposed, .value = heap_.Tuple(axes)}, arrays));
  return VisitAlike(row_major, false);
}

Traits Merger::JoinTraits(const Column& objects, bool has_one_order) {
  Traits joined;
  std::optional<Owner> owner;
  for (auto [edge, object] : llvm::enumerate(objects)) {
    if (!object) continue;
    Enter(edge);
    Traits own = object->root()->traits;
    if (object->is_view()) {
      own.strides = GeometryOf(heap_, object).IsContiguous() == true ? Strides::kExact : Strides::kOrdered;
      own.owner = own.owner == Owner::kProgram ? Owner::kProgram : Owner::kUntracked;
    }
    joined.strides = std::max(joined.strides,
                              has_one_order ? std::min(own.strides, Strides::kOrdered) : Strides::kUnknown);
    joined.is_published |= heap_.is_watched && heap_.MayBePublished(object->root());
    joined.sealed = std::max(joined.sealed, own.sealed);
    owner = JoinOwners(owner.value_or(own.owner), own.owner);
  }
  joined.owner = *owner;
  return joined;
}

/// Adds the slots for the handle and the token by which the caller knows an object.
Status Merger::AddIdentity(const Column& objects, size_t component) {
  if (out_.state[component].traits.has_handle()) {
    SORUS_CHECK(AddSlot(types_.Int(), objects, [&](size_t, Val object) {
      return object->handle ? object->handle->node : b_.Int(-1);
    }));
  }
  if (!out_.state[component].traits.is_published || !Agrees(objects, std::mem_fn(&Value::is_object)) ||
      Agrees(objects, [](Val object) { return !object->token; }))
    return Ok();
  out_.state[component].count = 1;
  return AddSlot(heap_.escapes.token_type(), objects, [&](size_t, Val object) {
    if (!object->token && heap_.MayBePublished(object)) heap_.escapes.Escape(object);
    return heap_.Token(object)->node;
  });
}

Status Merger::VisitContent(const Column& objects, Owner owner) {
  Column contents(objects.size());
  SORUS_CHECK(ForEach(objects, [&](size_t edge, Val object) {
    contents[edge] = object->is_object() ? heap_.Content(object) : object;
    return Ok();
  }));
  Type linked = First(contents)->type;
  if (Agrees(contents, [&](Val link) { return link->kind == Kind::kLink && link->type == linked; }) &&
      (!linked || WithoutNewSizes(linked) == linked)) {
    if (IsSame(contents, false)) return AddSame(contents);
    Add({.kind = Component::Kind::kLink, .type = linked}, contents);
    SORUS_CHECK(Visit(Map(contents, [](Val link) { return link->items[0]; })));
    return VisitNumbers(Map(contents, [](Val link) { return link->items[1]; }), false);
  }

  bool is_array = First(objects)->is_array(), is_clobbered = false;
  std::optional<size_t> rank;
  SORUS_CHECK(ForEach(objects, [&](size_t edge, Val object) -> Status {
    size_t own_rank = is_array ? heap_.ArrayType(object)->rank() : 0;
    if (std::exchange(rank, own_rank).value_or(own_rank) != own_rank) return kUnsupported(kShapesDiffer);
    is_clobbered |= ContentThroughLinks(object->root())->kind == Kind::kClobbered;
    if (is_clobbered) return Ok();
    SORUS_TRY(contents[edge], heap_.Load(object));
    // The joined array may be the caller's, and so be written in place. A copy must not share that memory.
    if (is_array && owner == Owner::kEither && !object->handle)
      contents[edge] = heap_.Leaf(b_.Compute("private", contents[edge]->node));
    return Ok();
  }));
  if (is_clobbered) return VisitClobbered(objects);

  Val first = First(contents);
  if (is_array) {
    if (IsSame(contents, false)) return AddSame(contents);
    Type type = JoinTensors(contents, [](Val content) { return content->node->type; });
    return AddSlot(type, contents, [](size_t, Val content) { return content->node; });
  }
  Val newest = *llvm::find_if(llvm::reverse(objects), [](Val object) { return object; });
  open_.emplace_back(newest, first->is(Compound::kRecord) ? first->items[0]->items[0] : nullptr);
  llvm::scope_exit close([&] { open_.pop_back(); });
  NoteNesting(0);
  if (IsSame(contents, false)) return AddSame(contents);
  bool alike = Agrees(contents, [&](Val content) { return !content->is_leaf() && SameKeys(first, content); });
  if (!alike && first->is(Compound::kRecord)) {
    if (heap_.is_watched && newest->traits.owner != Owner::kCaller)
      contents = Map(contents, [&](Val record) { return WithStamps(heap_, record); });
    return VisitItems(WithSameAttributes(contents), false);
  }
  if (newest->is(Compound::kList) && (!alike || ChangedLength(first))) return VisitLists(objects, contents);
  // Only a boxed dict can have keys that depend on the path.
  if (!alike)
    return heap_.escapes.EscapeOnFailure(llvm::filter_to_vector(objects, [](Val dict) { return dict; }));
  return VisitItems(contents, false);
}

/// No slot binds the sizes of a clobbered array, so those that the edges decide are forgotten.
Status Merger::VisitClobbered(const Column& objects) {
  Type type = nullptr;
  SORUS_CHECK(ForEach(objects, [&](size_t, Val object) {
    if (object->is_array())
      type = type ? types_.Join(type, heap_.ArrayType(object)) : heap_.ArrayType(object);
    return Ok();
  }));
  Add({.kind = Component::Kind::kClobbered, .type = type ? WithoutNewSizes(type) : nullptr}, objects);
  return Ok();
}

/// An attribute that only some paths have set is unbound on the others.
Column Merger::WithSameAttributes(const Column& records) {
  llvm::SmallMapVector<Val, Val, 8> unset;
  for (Val record : records)
    for (size_t i = 1; record && i < record->items.size(); i += 2)
      unset[record->items[i]] = IsStamp(record->items[i]) ? NoStamp(heap_) : heap_.Unbound();
  return Map(records, [&](Val record) {
    auto attributes = unset;
    for (size_t i = 1; i < record->items.size(); i += 2) attributes[record->items[i]] = record->items[i + 1];
    Vals items{record->items[0]};
    for (auto [name, value] : attributes) items.append({name, value});
    return heap_.Aggregate(Compound::kRecord, items);
  });
}

bool Merger::ChangedLength(Val list) const {
  const Component* earlier = Guide();
  if (!options_.widen_sizes || !earlier) return false;
  if (earlier->kind == Component::Kind::kSlot) return true;
  return list->items.size() !=
         (earlier->kind == Component::Kind::kSame ? earlier->value->items.size() : earlier->count);
}

Status Merger::VisitLists(const Column& objects, const Column& contents) {
  Type item = types_.Never();
  SORUS_CHECK(ForEach(contents, [&](size_t, Val content) -> Status {
    SORUS_TRY(Type own, ItemTypeOf(heap_, content));
    item = JoinItems(heap_.escapes, item, own);
    out_.lost_a_length |= !content->is_leaf();
    return Ok();
  }));
  item = WithoutNewSizes(item);
  NoteNesting(DepthOf(item));
  bool may_repeat = false;
  SORUS_CHECK(AddSlot(types_.List(item), contents, [&](size_t edge, Val content) {
    Storing storing{objects[edge]};
    Result<Node*> list = PackList(heap_, content, item, &storing);
    may_repeat |= storing.may_repeat;
    return list;
  }));
  out_.state.back().count = may_repeat;
  return Ok();
}

/// Records the deepest nesting so far. Inside a run-time list, `inner_depth` is the depth of its items.
void Merger::NoteNesting(size_t inner_depth) {
  if (open_.size() + inner_depth <= out_.nesting.depth) return;
  out_.nesting = {open_.size() + inner_depth, inner_depth > 1 ? open_.back().first : nullptr};
  // Of the objects that hold one like themselves, a record is the likeliest node of a tree.
  for (auto [i, outer] : llvm::enumerate(open_)) {
    auto is_like = [&, outer = outer](std::pair<Val, Val> inner) {
      return inner.first->compound == outer.first->compound && inner.second == outer.second;
    };
    if (llvm::none_of(llvm::drop_begin(open_, i + 1), is_like)) continue;
    out_.nesting.repeated = outer.first;
    if (outer.second) return;
  }
}

/// Each joined object may alias the object that it was on any edge, and all of that object's aliases.
void Merger::AddAliases() {
  // Sorted, so that the abstract state does not depend on addresses.
  std::map<std::tuple<uint32_t, bool, uint32_t, Alias::Relation>, Val> aliases;
  for (size_t edge = 0; edge < edges_.size(); ++edge) {
    Enter(edge);
    llvm::SmallDenseMap<Val, SmallVector<uint32_t, 1>> components;
    for (const auto& [column, component] : objects_)
      if (column[edge]) components[column[edge]->root()].push_back(component);
    for (auto [list, component] : written_lists_)
      for (auto [alias, relation] : heap_.SelfAndAliases(list))
        if (IsOld(alias) && relation != Alias::Relation::kSame)
          aliases[{component, true, alias->birth, relation}] = alias;
    for (const auto& [root, own] : components) {
      out_.views_overlap |= own.size() > 1;
      for (auto [alias, relation] : heap_.SelfAndAliases(root)) {
        for (uint32_t component : own) {
          if (IsOld(alias)) aliases[{component, true, alias->birth, relation}] = alias;
          for (uint32_t other : components.lookup(alias))
            if (other < component) aliases[{component, false, other, relation}] = nullptr;
        }
      }
    }
  }
  for (auto [key, old] : aliases) {
    auto [component, is_old, other, relation] = key;
    Add({.kind = Component::Kind::kAlias,
         .relation = relation,
         .count = component,
         .other = is_old ? 0 : other,
         .value = old},
        {nullptr});
  }
}

}  // namespace sorus::engine

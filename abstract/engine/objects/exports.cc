#include "abstract/engine/objects/exports.h"

#include "abstract/engine/arrays/boxed_arrays.h"
#include "abstract/engine/arrays/views.h"
#include "abstract/engine/intrinsics/identity.h"
#include "abstract/engine/objects/boxes.h"
#include "abstract/engine/objects/labels.h"
#include "abstract/engine/objects/pack.h"
#include "ir/checkpoint.h"

namespace sorus::engine {
namespace {

using Kind = Value::Kind;
using Owner = Traits::Owner;
using Relation = Alias::Relation;

Error NotExportable(Type type) { return kUnsupported(Str("returning ", type, " from the entry")); }

/// Whether an open loop has written to an object made before that loop. The next trip would do so again.
bool IsWrittenInOpenLoop(AbstractHeap& heap, Val object) {
  return llvm::any_of(heap.SelfAndAliases(object), [&](Alias alias) {
    const uint32_t* start = llvm::upper_bound(heap.loop_starts, alias.object->birth);
    return start != heap.loop_starts.end() && alias.object->written_at >= *start;
  });
}

void NotePublished(AbstractHeap& heap, Val object) {
  // Box it if the caller may already know it by an alias's token, or if the next trip will change it.
  if ((!object->token && heap.MayBePublished(object)) || IsWrittenInOpenLoop(heap, object)) {
    for (auto [alias, relation] : heap.SelfAndAliases(object))
      if (relation == Relation::kSame) heap.escapes.Escape(alias);
  }
  if (object->traits.owner == Owner::kUntracked) heap.escapes.EscapeIfCallers(object);
  object->traits.is_published = true;
}

/// The items of a run-time list go as new objects, so none of them may be known to the caller in another way.
void NotePublishedItems(AbstractHeap& heap, Val list, Val content) {
  bool is_shared = llvm::any_of(heap.SelfAndAliases(list), [&](Alias alias) {
    return alias.relation >= Relation::kHeld && alias.object->traits.is_published;
  });
  if (is_shared || heap.repeating_lists.contains(content->node)) heap.escapes.EscapeItems(list);
  heap.escapes.EscapeItemsIfCallers(list);
}

/// Replaces the objects in a value by tagged aggregates.
class Exporter {
 public:
  explicit Exporter(AbstractHeap& heap) : heap_(heap) {}

  /// Nothing is exported after a result, so an array that occurs just once, in the result, needs no token.
  void TakeAsResult(Val value) {
    is_result_ = true;
    for (Val item : value->is(Compound::kTuple) ? value->items : value) {
      bool is_flat = item->is_leaf() || (item->is_array() && sole_.insert(item->root()).second);
      if (!is_flat) return sole_.clear();
    }
  }

  Result<Val> Run(Val value) {
    CheckStack();
    value = heap_.Narrowed(value);
    if (value->root()->is_boxed()) return value;
    if (value->is_view()) return RunView(value);
    if (value->is_object()) return RunObject(value);
    if (value->is(Compound::kClass) || value->is(Compound::kClosure) ||
        (value->is(Compound::kMethod) && heap_.public_names.contains(value))) {
      // The caller can find or make it from the label. A class that may be defined twice adds its identity.
      SORUS_TRY(Val tagged, Tagged(heap_, value));
      Val identity = value->is(Compound::kClass) ? IdentityOfClass(value) : nullptr;
      if (!identity) return heap_.Aggregate(Compound::kTagged, tagged->items[0]);
      SORUS_TRY(identity, Run(identity));
      return heap_.Aggregate(Compound::kTagged, {tagged->items[0], identity});
    }
    // A string holds copies of what it shows.
    if ((value->kind != Kind::kAggregate && !value->is_union()) || value->is(Compound::kText)) return value;
    Vals items(value->items);
    for (auto [i, item] : llvm::enumerate(items)) {
      InAlternative inside(heap_, value, i);
      SORUS_TRY(item, item ? Run(item) : nullptr);
    }
    return value->is_union() ? heap_.Union(value->node, items) : heap_.Aggregate(value->compound, items);
  }

 private:
  Result<Val> RunObject(Val object) {
    Val label = heap_.Text(NameOf(Tag::kObject)), none = heap_.Const(None());
    if (object->is_static()) return heap_.Load(object);
    if (object->traits.owner == Owner::kCaller) return WithLabel(heap_, label, {object->handle, none, none});
    // Only a reference can lead back to the object that holds it.
    if (!open_.insert(object).second) return heap_.escapes.EscapeOnFailure(object);
    SORUS_TRY(Val content, heap_.Load(object));
    if (object->is_array() && object->traits.strides != Traits::Strides::kExact)
      heap_.escapes.FollowStrides(object);
    if (object->is(Compound::kList) && content->is_leaf()) NotePublishedItems(heap_, object, content);
    bool is_plain =
        sole_.contains(object) && !object->token && !object->handle && !heap_.IsPublishedUnderAnyName(object);
    NotePublished(heap_, object);
    SORUS_TRY(content, Run(content));
    open_.erase(object);
    if (is_plain) return content;
    return WithLabel(heap_, label,
                     {object->handle ? object->handle : heap_.Int(-1), heap_.Token(object), content});
  }

  Result<Val> RunView(Val view) {
    Val root = view->root();
    // The caller gets the root's row-major content, so place the view in that, ignoring Traits::strides.
    Traits::Strides strides = std::exchange(root->traits.strides, Traits::Strides::kExact);
    Geometry geometry = PlacedGeometryOf(heap_, view);
    root->traits.strides = strides;
    SORUS_TRY(SmallVector<Node*> placement, Placement(heap_, geometry, DType::kU8));
    SORUS_TRY(bool is_byteswapped, IsByteswapped(heap_, view));
    if (MayHaveTwoTokens(view)) heap_.escapes.Escape(view);
    views_.insert(view);
    heap_.has_published_view |= !is_result_ && root->traits.has_handle();
    Val token = sole_.contains(root) && !view->token ? heap_.Const(None()) : heap_.Token(view);
    SORUS_TRY(Val base, RunObject(root));
    Vals parts{base, view->argument ? view->argument : heap_.Int(-1), token};
    for (Node* node : placement) parts.push_back(heap_.Leaf(node));
    return WithLabel(heap_,
                     {heap_.Text(NameOf(Tag::kView)), heap_.Text(NumPyName(geometry.dtype)),
                      heap_.Bool(geometry.is_writable), heap_.Bool(is_byteswapped)},
                     parts);
  }

  /// Whether the caller may also be given this view under another name. Only a box keeps one token for all.
  bool MayHaveTwoTokens(Val view) {
    Val root = view->root();
    SmallVector<Alias> roots = heap_.SelfAndAliases(root);
    auto may_be_same = [&](Val other) {
      return other != view && (view->traits.may_be_other_view || other->traits.may_be_other_view) &&
             llvm::is_contained(roots, Alias{other->root()});
    };
    if (llvm::any_of(views_, may_be_same)) return true;
    if (!view->traits.may_be_other_view || views_.contains(view)) return false;
    // A publication may run again, or be followed by another.
    return !is_result_ || AbstractHeap::IsPublishedUnderAnyName(root) ||
           (root->traits.has_handle() && heap_.has_published_view);
  }

  AbstractHeap& heap_;
  bool is_result_ = false;
  llvm::SmallPtrSet<Val, 8> open_, sole_, views_;
};

Status Publish(AbstractHeap& heap, Val handle, ArrayRef<Val> key, Val value) {
  SORUS_TRY(Node * packed_key, Pack(heap, heap.Tuple(key)));
  SORUS_TRY(Node * exported, Export(heap, value));
  heap.b.Emit(kPublish, {handle->node, packed_key, exported}, heap.types.TypeOf(None()));
  return Ok();
}

/// The attributes of a record, the entries of a dict, or the items of a list or a cell by their positions.
llvm::SmallMapVector<Val, Val, 8> EntriesOf(AbstractHeap& heap, Val content) {
  llvm::SmallMapVector<Val, Val, 8> entries;
  if (content->is(Compound::kList) || content->is(Compound::kCell)) {
    for (auto [i, item] : llvm::enumerate(content->items)) entries[heap.Int(i)] = item;
    return entries;
  }
  for (size_t i = content->is(Compound::kRecord); i < content->items.size(); i += 2)
    entries[content->items[i]] = content->items[i + 1];
  return entries;
}

class ExportChecker {
 public:
  explicit ExportChecker(Escapes& escapes) : escapes_(escapes) {}

  Status Run(Type type) {
    CheckStack();
    if (!seen_.insert(type).second || TagOf(type) == Tag::kKnown) return Ok();
    if (TagOf(type) == Tag::kMade) return NotExportable(Untagged(escapes_, type));
    if (TagOf(type) == Tag::kInstance && !HostCanInstantiate(type->item(1)))
      return NotExportable(Untagged(escapes_, type));
    for (Type item : type->is_ref() ? ArrayRef(type->object()->fields) : type->items())
      SORUS_CHECK(Run(item));
    return Ok();
  }

 private:
  /// Whether the host can make an instance of a stored class from its attributes.
  bool HostCanInstantiate(Type cls) const {
    if (TagOf(cls) != Tag::kName) return TagOf(cls) != Tag::kMade;
    return !IsPrivate(escapes_.skeletons[cls->item(0)->items().back()->value().offset()]);
  }

  /// Whether a class or an ancestor has the note `__sorus_private__`, as NumPy's `finfo` has.
  bool IsPrivate(Type skeleton) const {
    return skeleton->is(Compound::kClass) &&
           (llvm::is_contained(skeleton->items(), escapes_.types.TypeOf(StringRef("__sorus_private__"))) ||
            llvm::any_of(skeleton->item(1)->items(), [&](Type ancestor) { return IsPrivate(ancestor); }));
  }

  Escapes& escapes_;
  llvm::DenseSet<Type> seen_;
};

}  // namespace

Result<Val> Adopt(AbstractHeap& heap, Val object, Val handle) {
  if (object->is_array()) {
    SORUS_TRY(Val content, heap.Load(object));
    return heap.Array(content, handle);
  }
  if (object->is_boxed()) {
    SetHandle(heap, object->items[1], handle);
    SORUS_CHECK(Publish(heap, handle, heap.Text(NameOf(Tag::kBox)), object));
    return object;
  }
  object->traits.owner = Owner::kCaller;
  object->origin->is_callers = true;
  object->handle = handle;
  return object;
}

Result<Val> NewSealedList(AbstractHeap& heap, Val handle) {
  Val list = heap.Make(Compound::kList, {});
  auto number = static_cast<int32_t>(*handle->integer());
  if (list->is_boxed()) {
    heap.escapes.Seal(BoxOf(heap, list), number);
  } else {
    list->traits.sealed = number;
  }
  return Adopt(heap, list, handle);
}

Result<Node*> Export(AbstractHeap& heap, Val value, bool is_result) {
  Exporter exporter(heap);
  if (is_result) exporter.TakeAsResult(value);
  SORUS_TRY(Val exported, exporter.Run(value));
  SORUS_TRY(Node * node, PackStored(heap, exported));
  heap.exported.insert({node->type, heap.b.location});
  return node;
}

Status PublishChanges(AbstractHeap& heap, Val container, Val before, Val after) {
  if (!heap.is_watched || !container->traits.has_handle()) return Ok();
  // A key is a constant, so a position that only the run knows cannot be published.
  if (before->is_leaf() || after->is_leaf()) {
    heap.escapes.Escape(container);
    return Ok();
  }
  auto old = EntriesOf(heap, before), now = EntriesOf(heap, after);
  Val item = heap.Text(NameOf(Tag::kItem));
  for (auto [key, value] : now)
    if (old.lookup(key) != value) SORUS_CHECK(Publish(heap, container->handle, {item, key}, value));
  if (llvm::equal(old.keys(), now.keys()) || container->is(Compound::kRecord)) return Ok();
  if (container->is(Compound::kList))
    return Publish(heap, container->handle, heap.Text(NameOf(Tag::kLength)), heap.Int(now.size()));
  return Publish(heap, container->handle, heap.Text(NameOf(Tag::kKeys)), heap.Tuple(Vals(now.keys())));
}

Status PublishException(AbstractHeap& heap, Val exception) {
  return Publish(heap, heap.Int(0), heap.Text(NameOf(Tag::kException)), exception);
}

void NotePublishedByCallee(AbstractHeap& heap, Val object) {
  if (object->token || (!heap.loop_starts.empty() && object->birth < heap.loop_starts.back()))
    heap.escapes.Escape(object);
  NotePublished(heap, object);
}

Status CheckExported(Escapes& escapes, Type type) { return ExportChecker(escapes).Run(type); }

}  // namespace sorus::engine

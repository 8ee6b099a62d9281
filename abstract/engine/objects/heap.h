// Makes values, and holds the content of each mutable object on the path that the engine is following. A
// write only changes which node is an object's content, so unless objects are boxed (boxes.h) or are the
// caller's (arrays/writes.h, exports.h), the typed program has no writes.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "abstract/builders/builder.h"
#include "abstract/engine/objects/escape.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace sorus::engine {

/// The contents that a path has given to objects.
using Writes = llvm::SmallMapVector<Val, Val, 2>;

/// Holds in the runs in which a union has this alternative.
struct Guard {
  Node* tag;
  int64_t alternative;
};

/// The operators that the engine knows itself.
struct KnownOperators {
  explicit KnownOperators(const Context& types);
  const OpDef *slice, *transpose, *reshape, *broadcast, *bitcast, *byteswap, *strided, *scatter;
};

class AbstractHeap {
 public:
  AbstractHeap(GraphBuilder& builder, Escapes& escapes)
      : b(builder), types(builder.types()), escapes(escapes), ops(types) {}

  /// Values made from now on have at least this birth.
  uint32_t clock() const { return clock_; }

  Val Leaf(Node* node);
  Val Const(const Literal& literal) { return Leaf(b.Const(literal)); }
  Val Int(int64_t value) { return Const(Number::Int(value)); }
  Val Bool(bool value) { return Const(Number::Bool(value)); }
  Val Text(StringRef text) { return Const(text); }
  Val Counter(Node* node, int32_t trips);
  Val Aggregate(Compound compound, ArrayRef<Val> items);
  Val Tuple(ArrayRef<Val> items) { return Aggregate(Compound::kTuple, items); }
  Val View(const OpDef& op, ArrayRef<Val> items, Type type, Apply* first_read = nullptr);
  Val Boxed(Compound compound, Val label, Val reference);
  Val BoxedArray(ArrayRef<Val> items, Type type);
  Val Union(Node* tag, ArrayRef<Val> alternatives, Val carrier = nullptr);
  /// A union with one alternative ruled out, or the only other one.
  Val Without(Val value, size_t tag);
  Val Unbound() { return Intern({.kind = Value::Kind::kUnbound}); }
  Val Unknown() { return Intern({.kind = Value::Kind::kUnknown}); }
  Val Link(Val list, Val position, Type type);
  Val Clobbered(Type type);

  // New objects, which are boxed if `site` has been found to escape.
  /// An aggregate, inside a new object if its kind is mutable.
  Val Make(Compound compound, ArrayRef<Val> items);
  Val Container(Compound compound, Val content);
  /// With a handle, it is the caller's array, and the content lies in the caller's memory.
  Val Array(Val content, Val handle = nullptr);
  /// An array that exists on every path, and cannot be written to.
  Val ConstantArray(Val content) { return New({.kind = Value::Kind::kArray, .content = content}); }
  /// A new name for what some other object may be, such as the result of a join. It has no content yet. An
  /// array has no compound.
  Val Derived(std::optional<Compound> compound, Traits traits, Origin* origin);
  /// An object's or a view's identity at run time: a reference that is made once, in the block that made it.
  Val Token(Val object);

  /// The content of an object or view, and any other value itself.
  Result<Val> Load(Val value);
  /// Replaces the content of an object, or through a view part of it. Whatever may share its memory is
  /// clobbered.
  Status Store(Val target, Val content);
  /// Records a write. Boxes the object if it may have been published, or may be a copy of a caller's object.
  void NoteWrite(Val object);
  /// `array.shape = ...`, given the reshaped view. An object gets a new content, and its older views become
  /// unusable. A view is redirected: from now on Narrowed gives `reshaped` for it.
  Status SetShape(Val array, Val reshaped);
  bool IsOutdated(Val view) const;
  void Clobber(Val object);
  void AddAlias(Val object, Alias alias);
  /// Notes that a new object may be `other`, and so has all of its aliases too.
  void MayBe(Val object, Val other);
  /// The object itself, and then its aliases.
  SmallVector<Alias> SelfAndAliases(Val object) const;
  /// Whether it may be, or be inside, an object that has been published.
  bool MayBePublished(Val object) const;
  /// Like MayBePublished, but also counts the aliases that exist only on other paths.
  static bool IsPublishedUnderAnyName(Val object);

  /// Null for an object that does not exist on this path. A union's content is what tests have narrowed it
  /// to.
  Val Content(Val object) const;
  void SetContent(Val object, Val content);
  /// A union without the alternatives that tests have ruled out, the view that SetShape has put in place of a
  /// view, or else the value itself.
  Val Narrowed(Val value) const;
  /// The type of any array, even a clobbered one.
  Type ArrayType(Val array) const;

  /// Emits what `read` does so that it runs only where `guards` hold.
  Result<Node*> Guarded(function_ref<Result<Node*>()> read);

  // The trail records each change of content, so that the engine can go back and follow another path.
  size_t trail_size() const { return trail_.size(); }
  Writes WritesSince(size_t trail_size) const;
  void Undo(size_t trail_size);

  GraphBuilder& b;
  Context& types;
  Escapes& escapes;
  const KnownOperators ops;
  /// The allocation site of the next object.
  Site site = 0;
  /// The arguments' arrays are the caller's memory.
  bool in_place = false;
  /// Some argument has the other byte order, so the dtype of an array that was made from it may have too.
  bool has_other_byte_order = false;
  /// Some view of the caller's memory has been published.
  bool has_published_view = false;
  /// Stores to the caller's containers are published.
  bool is_watched = false;
  /// While set, these contents hide the current ones.
  const Writes* overlay = nullptr;
  /// The union alternatives that the engine is reading without having branched on their tags. An
  /// alternative's leaves are undefined in the runs where its guard fails.
  SmallVector<Guard, 2> guards;
  /// The clock at the start of the innermost loop or function, which may run many times on an older object.
  uint32_t recurring = 0;
  /// When each of the open loops of the current function started, the outermost first.
  SmallVector<uint32_t, 4> loop_starts;
  /// The run-time lists that may hold one object twice.
  llvm::DenseSet<const Node*> repeating_lists;
  /// The caller's numbers for its functions.
  llvm::DenseMap<Val, int64_t> known;
  /// The library's values that the host has too, such as `numpy.tanh`, each with its Name.
  llvm::DenseMap<Val, Val> public_names;
  /// The index of each symbol that Placeholder (flow/abstract_state.h) has given.
  llvm::DenseMap<const Atom*, size_t> placeholders;
  /// The types of all that has been exported, each with the first place where it was.
  llvm::MapVector<Type, const Location*> exported;

 private:
  Val New(Value value);
  Val Intern(Value value);
  Site NextSite() { return site = Within(site, 0); }
  Result<Val> LoadView(Val view);

  llvm::BumpPtrAllocator arena_;
  uint32_t clock_ = 1;
  llvm::DenseMap<Node*, Val> leaves_;
  std::unordered_multimap<size_t, Val> interned_;
  std::vector<std::pair<Val, Val>> trail_;  // An object, and the content that it had before.
  llvm::DenseMap<Val, uint32_t> reshaped_at_;
  std::deque<std::vector<Alias>> alias_lists_;
};

/// Adds to the heap's guards while it lasts.
class InAlternative {
 public:
  InAlternative(AbstractHeap& heap, Val value, size_t alternative) : heap_(heap), size_(heap.guards.size()) {
    if (value->is_union()) heap.guards.push_back({value->node, static_cast<int64_t>(alternative)});
  }
  InAlternative(const InAlternative&) = delete;
  ~InAlternative() { heap_.guards.truncate(size_); }

 private:
  AbstractHeap& heap_;
  size_t size_;
};

}  // namespace sorus::engine

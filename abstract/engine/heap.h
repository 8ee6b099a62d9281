// Makes values, and holds the content of each mutable object on the path that the engine is following. A
// write only changes which node is an object's content, so the typed program has no writes.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "abstract/builder.h"
#include "abstract/engine/value.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace sorus::engine {

/// The contents that a path has given to objects.
using Writes = llvm::SmallMapVector<Val, Val, 2>;

class Heap {
 public:
  explicit Heap(Builder& builder) : b(builder), types(builder.types()) {}

  /// Values made from now on have at least this birth.
  uint32_t clock() const { return clock_; }

  Val Leaf(Node* node);
  Val Const(const Literal& literal) { return Leaf(b.Const(literal)); }
  Val Int(int64_t value) { return Const(Number::Int(value)); }
  Val Bool(bool value) { return Const(Number::Bool(value)); }
  Val Counter(Node* node, int32_t trips);
  Val Aggregate(Compound compound, ArrayRef<Val> items);
  Val Tuple(ArrayRef<Val> items) { return Aggregate(Compound::kTuple, items); }
  /// An aggregate, inside a new object if its kind is mutable.
  Val Make(Compound compound, ArrayRef<Val> items);
  Val Array(Val content, Layout layout);
  /// An array that exists on every path, and cannot be written to.
  Val ConstantArray(Val content) { return New({.kind = Value::Kind::kArray, .content = content}); }
  Val Container(Compound compound, Val content);
  Val View(const OpDef& op, ArrayRef<Val> items, Type type, Layout layout, Apply* first_read = nullptr);
  Val Union(Node* tag, ArrayRef<Val> alternatives);
  Val Unbound() { return Intern({.kind = Value::Kind::kUnbound}); }
  Val Unknown() { return Intern({.kind = Value::Kind::kUnknown}); }
  Val Link(Val list, Val position, Type type);
  Val Stale(Type type, const Location* write);

  /// The content of an object or view, and any other value itself.
  Result<Val> Load(Val value);
  /// Writes to an object or through a view. Whatever may share its memory becomes stale.
  Status Store(Val target, Val content);
  /// Gives an array the shape of its reshape. An object's content changes, which outdates the views of it. A
  /// view has no content of its own, so it gets one: the view that stands for it from now on.
  Status SetShape(Val array, Val reshaped);
  bool IsOutdated(Val view) const;
  void MakeStale(Val object);
  void AddAlias(Val object, Alias alias);
  /// Notes that a new object may be `other`, and so has all of its aliases too.
  void MayBe(Val object, Val other);
  /// The object itself, and then its aliases.
  SmallVector<Alias> SelfAndAliases(Val object) const;

  /// Null for an object that does not exist on this path. A union's content is what tests have narrowed it
  /// to.
  Val Content(Val object) const;
  void SetContent(Val object, Val content);
  /// A union as far as it has been narrowed, what stands for a view, and any other value itself.
  Val Narrowed(Val value) const;
  /// The type of an array or view, even a stale one.
  Type ArrayType(Val array) const;

  // The trail records each change of content, so that the engine can go back and follow another path.
  size_t trail_size() const { return trail_.size(); }
  Writes WritesSince(size_t trail_size) const;
  void Undo(size_t trail_size);

  Builder& b;
  Context& types;
  /// While set, these contents hide the current ones.
  const Writes* overlay = nullptr;
  /// Code may meet the objects born before this more than once: they are older than its loop or its function.
  uint32_t recurring = 0;
  /// The run-time lists that may hold one object twice.
  llvm::DenseSet<const Node*> repeating_lists;
  /// Classes and functions inside run-time lists, by the strings that stand for them there.
  llvm::MapVector<Val, Val> markers;

 private:
  Val New(Value value);
  Val Intern(Value value);

  llvm::BumpPtrAllocator arena_;
  uint32_t clock_ = 1;
  llvm::DenseMap<Node*, Val> leaves_;
  std::unordered_multimap<size_t, Val> interned_;
  std::vector<std::pair<Val, Val>> trail_;  // An object, and the content that it had before.
  llvm::DenseMap<Val, uint32_t> reshaped_at_;
  std::deque<std::vector<Alias>> alias_lists_;
};

}  // namespace sorus::engine

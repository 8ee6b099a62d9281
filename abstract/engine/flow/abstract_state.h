// An abstract state describes values that cross an edge of control flow: their structure, which is fixed, and
// their slots, which are the leaves that the typed program passes. It is the type of a block's parameters,
// and of a function's arguments and results. merge.h makes one, and an Instantiation makes values from one.
#pragma once

#include <vector>

#include "abstract/engine/objects/heap.h"

namespace sorus::engine {

/// One step of a walk over the values, parents first.
struct Component {
  enum class Kind : uint8_t {
    kSame,       ///< `value`, which both sides of the edge can see.
    kSlot,       ///< A leaf of `type`. `count` is 1 for a list that may hold an object twice.
    kAggregate,  ///< `count` items follow.
    kArray,  ///< A new object. Its handle follows if it has one, its token if `count` is 1, and its content.
    kContainer,   ///< A new container, with the same parts as kArray.
    kRepeat,      ///< The object that component number `count` made.
    kView,        ///< `count` items follow. Before them comes Value::argument, if `other` is 1.
    kTransposed,  ///< A view like kView, of one array, with its axes in the order of the tuple `value`.
    kBoxed,       ///< `count` items follow. An array has `type`.
    kUnion,    ///< A slot for the tag follows, then `count` alternatives. Number `other` - 1 is the carrier.
    kCarried,  ///< An alternative of `type`, which is Python's number for the carrier's value.
    kLink,     ///< A linked content, of `type` for an array. The list and the position follow.
    kClobbered,  ///< A clobbered content, of `type` for an array.
    kWrite,      ///< The object `value` has the content that follows. These come after all the values.
    kAlias,  ///< The object of component `count` has the alias `value`, or that of component `other`. These
             ///< come last.
  };

  Kind kind;
  Compound compound = Compound::kTuple;
  Alias::Relation relation = Alias::Relation::kSame;
  Traits traits;
  uint32_t count = 0;
  uint32_t other = 0;
  Val value = nullptr;
  Type type = nullptr;  ///< Sizes that the edge decides are placeholders.
  const OpDef* op = nullptr;
  Origin* origin = nullptr;  ///< Of a new object. Two components may be equal although these differ.

  friend bool operator==(const Component& a, const Component& b) {
    return a.Key() == b.Key() && a.traits == b.traits;
  }
  friend llvm::hash_code hash_value(const Component& component) { return llvm::hash_value(component.Key()); }

 private:
  using Fields = std::tuple<Kind, Compound, Alias::Relation, uint32_t, uint32_t, Val, Type, const OpDef*>;
  Fields Key() const { return {kind, compound, relation, count, other, value, type, op}; }
};

using AbstractState = std::vector<Component>;

/// The symbol that stands for size number `index` in every abstract state.
Dim Placeholder(AbstractHeap& heap, size_t index, bool is_signed);

/// Maps the values and symbols that a callee's result mentions from the callee's own to the caller's.
struct CallSite {
  function_ref<Val(Val)> value;
  function_ref<Dim(const Atom&)> symbol;
  ArrayRef<Val> passed;  ///< All of the caller's values that the callee could see.
};

/// Makes the values that an abstract state describes, for the code that the edge leads to.
class Instantiation {
 public:
  /// Gives each placeholder a fresh symbol.
  Instantiation(AbstractHeap& heap, const AbstractState& state, const CallSite* site = nullptr);

  ArrayRef<Type> slot_types() const { return slot_types_; }
  /// The type that carries all the slots as one result: None, the only slot, or a tuple.
  Type result_type() const;

  /// Makes the values from a node for each slot, and carries out the writes.
  Result<Vals> Build(ArrayRef<Node*> slots);
  /// Takes the slots from new parameters of a graph.
  Result<Vals> BuildFromParameters(FuncGraph* graph);
  /// Takes the slots from a node of result_type().
  Result<Vals> BuildFromResult(Node* result);

  /// What each component became, or null.
  ArrayRef<Val> made() const { return made_; }
  /// What each placeholder became.
  ArrayRef<Dim> symbols() const { return symbols_; }

 private:
  Type Translate(Type type);
  Val Outside(Val value) const { return site_ ? site_->value(value) : value; }
  Val Next();
  Vals Next(size_t count);
  Val NextObject(size_t index);
  Val NextView(const Component& component);
  Val NextUnion(const Component& component);
  Status CarryOutWrite();

  AbstractHeap& heap_;
  const AbstractState& state_;
  const CallSite* site_;
  Shape symbols_;
  SmallVector<Type> slot_types_;
  ArrayRef<Node*> slots_;
  std::vector<Val> made_;
};

/// For when `known` is reused in place of `equal`: boxing an object of `known` will box the sources of both.
void Identify(Escapes& escapes, const AbstractState& known, const AbstractState& equal);

/// Ends a block by returning slots, as Instantiation::result_type describes.
void ReturnSlots(GraphBuilder& b, FuncGraph* block, ArrayRef<Node*> slots);

}  // namespace sorus::engine

// The loops that `vectorise` looks at. They count up or down to a fixed bound, and their bodies are straight
// code on numbers, on the elements of arrays and on the fields of objects.
#pragma once

#include "optimizer/loops/loops.h"

namespace sorus {

/// A field of one object, which goes from trip to trip as a parameter does.
struct CarriedField {
  Apply* first;   ///< Its first access.
  Node* content;  ///< What it holds after a trip.
  bool changes = false;
};

class ElementLoop {
 public:
  static std::optional<ElementLoop> Match(const NaturalLoop& loop);

  /// The field that an application of the body accesses.
  const CarriedField& FieldAt(const Apply& access) const { return fields[IndexOf(access)]; }
  /// For any load of a field but the first, the value that the field already held, assuming that the loop's
  /// references do not alias. Any other node resolves to itself.
  Node* Resolve(Node* node) const { return reloads_.lookup_or(node, node); }

  Counter counter{};
  Node* bound = nullptr;
  SmallVector<Apply*, 32> body;  ///< Without the test and the jumps.
  SmallVector<CarriedField, 2> fields;

 private:
  bool Add(Apply* apply);
  void AddAccess(Apply* access);
  size_t IndexOf(const Apply& access) const;

  llvm::SmallDenseMap<const Node*, Node*> reloads_;
  bool has_elements_ = false;
};

bool MakesAggregate(const Apply& apply);
/// Whether an application gives the elements of an array, in their order, under another name.
bool RenamesArray(const Apply& apply);

}  // namespace sorus

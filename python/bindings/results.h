// Turns the values that a run exported (driver/in_place/exports.h) into Python's objects.
#pragma once

#include <map>
#include <unordered_set>

#include "driver/in_place/exports.h"
#include "python/bindings/comparing.h"
#include "python/bindings/found.h"

namespace sorus::bindings {

/// Sets an attribute, past any `__setattr__` or property, which the program has already run. A null value
/// deletes it.
void StoreAttribute(nb::handle instance, nb::handle name, nb::handle value);

/// Visits the attributes of an exported instance in the order in which the run first set them
/// (abstract/engine/objects/stamps.h).
void ForEachAttribute(ArrayRef<Datum> names, ArrayRef<Datum> values,
                      function_ref<void(nb::handle, const Datum&)> visit);

class Decoder {
 public:
  Decoder(const Found& found, const Effects& effects) : found_(found), effects_(effects) {}

  /// Null for the value of an unset attribute or variable. An object that several values lead to is made
  /// once.
  nb::object Decode(const Datum& value);

 private:
  struct ByValue {
    size_t operator()(nb::handle value) const { return HashOfValue(value); }
    bool operator()(nb::handle a, nb::handle b) const { return IsUnchanged(a, b); }
  };

  /// As Decode, but leaves boxed objects empty for FillBox, since they can form cycles and long chains.
  nb::object Start(const Datum& given);
  nb::object Start(const Export& form);
  nb::object StartBox(const Datum& reference);
  void FillBox(const Datum& reference, nb::handle object);
  nb::object Sequence(ArrayRef<Datum> items, bool is_list);
  /// For a new tuple, slice or range, gives the one with the same parts that the caller passed, if any.
  /// Python lets an operation on immutable values give any equal object, but moving one must keep it.
  nb::object Given(nb::object value);
  nb::object Instance(const Export& form);
  /// Makes the Python equivalent of a class that the program made, such as a named tuple.
  nb::object FromRecipe(const Export& form);
  nb::object Argument(size_t position) const { return found_.objects[found_.places[position]]; }
  nb::object Callers(int64_t handle) const;
  nb::object View(const ExportedArray& exported);
  /// Makes the object behind a token or a reference, unless that has been done.
  nb::object Once(const Datum& reference, function_ref<nb::object()> make);

  const Found& found_;
  const Effects& effects_;
  std::vector<nb::object> made_;  // For each of the run's objects.
  std::vector<Datum> empty_;
  std::unordered_set<nb::handle, ByValue, ByValue> given_;  // Found::values, once they are needed.
  /// The classes that FromRecipe has made, by their skeletons and identities.
  std::map<std::pair<int64_t, int64_t>, nb::object> classes_;
};

}  // namespace sorus::bindings

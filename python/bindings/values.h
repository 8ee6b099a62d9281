// Python's objects as run-time values, and back.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "ir/support.h"
#include "runtime/datum.h"

namespace sorus::bindings {

namespace nb = nanobind;

/// Must be called before anything else here.
void ImportNumPy();

/// A number, or an array of a dtype that Sorus has. An array is only borrowed: from the object itself if it
/// is row-major, and otherwise from a copy, which then takes the object's place.
std::optional<Datum> ToLeaf(nb::object& object);
/// The same, or None, or a list or tuple of those. `borrowed` keeps their memory alive.
Datum ToDatum(nb::handle object, std::vector<nb::object>& borrowed);

struct Conversion {
  /// Is given each tuple that starts with the string "<live>", and gives what stands for it.
  function_ref<nb::object(nb::handle)> unmark;
  bool numbers_as_arrays = false;
};
/// An array's memory is shared.
nb::object ToPython(const Datum& value, const Conversion& conversion = {});

/// Each of these takes an array or a list.
bool IsWritable(nb::handle object);
bool MayOverlap(nb::handle a, nb::handle b);
bool MayOverlapItself(nb::handle object);
void Overwrite(nb::handle object, const Datum& value);

}  // namespace sorus::bindings

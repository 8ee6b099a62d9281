// Tests on Python's objects that run none of the user's code.
#pragma once

#include "python/bindings/values.h"

namespace sorus::bindings {

/// For constants and keys. 1, 1.0 and True differ, also inside tuples.
bool AreEqual(nb::handle a, nb::handle b);
/// Whether it is a dict with just the keys in this tuple, in that order.
bool HasKeys(nb::handle dict, nb::handle keys);
/// How many of a dict's keys are in a set.
size_t CountAmong(nb::handle dict, nb::handle names);
/// Whether a value that came back from a program is the one that it was given. An object must be that object,
/// and a number have its type and bits. What the program holds by value, as it does a tuple, may be a copy.
bool IsUnchanged(nb::handle now, nb::handle before);
/// Agrees with IsUnchanged. It looks only so deep into tuples.
size_t HashOfValue(nb::handle value, int depth = 4);

/// Whether it is a tuple, a slice or a range, which have no identity inside a program.
inline bool IsHeldByValue(nb::handle object) {
  return PyTuple_CheckExact(object.ptr()) || PySlice_Check(object.ptr()) || PyRange_Check(object.ptr());
}

}  // namespace sorus::bindings

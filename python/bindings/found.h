// The objects of one call, as its guards found them.
#pragma once

#include <vector>

#include "driver/in_place/loan.h"
#include "python/bindings/values.h"

namespace sorus::bindings {

/// An object's handle is its index in Found::objects plus this. Smaller handles are a Loan's tensors.
inline constexpr int64_t kFirstHandle = int64_t{1} << 24;

/// The kinds of object that a program may store to. python/sorus/_guards.py has the same list.
enum class Holder : uint8_t { kList, kDict, kInstance, kCell, kGlobal, kNumbers };

/// What such an object held when the call began, as far as the program was told.
struct Original {
  Holder kind;
  nb::handle object;
  /// A tuple with a key for each value. A list's keys are its positions, and a global's is its name.
  nb::handle keys;
  SmallVector<nb::handle> values;
};

struct Found {
  /// An object of the table.
  struct Row {
    Holder kind;
    nb::handle keys;
    size_t first, count;  ///< Among `cells`.
  };

  nb::handle at(int64_t handle) const { return objects[handle - kFirstHandle]; }

  /// The function, the tuple of arguments and the dict of keywords; one for each step, which may be null; and
  /// one for each row.
  SmallVector<nb::object, 24> objects;
  /// The arguments of the compiled program. For each that a step added, `places` has its index in `objects`.
  Loan loan;
  SmallVector<size_t, 4> places;
  std::vector<Row> rows;
  std::vector<nb::object> cells;
  /// The tuples, slices and ranges among the objects and the cells, whose parts the program was given.
  SmallVector<nb::handle, 4> values;
};

}  // namespace sorus::bindings

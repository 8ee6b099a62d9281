// Gathers the objects that some roots lead to into the arrays of a table. python/sorus/_tables.py lays the
// table out, and explains pools and slots.
#pragma once

#include <vector>

#include "python/bindings/found.h"

namespace sorus::bindings {

class Table {
 public:
  /// `words` is the set of attributes that the code may name, or None if it may name any.
  Table(nb::handle table, nb::object words);

  bool empty() const { return roots_.empty(); }
  /// Adds the rows and the arguments. False if some value fits none of its slot's pools, or is also at one of
  /// the places in `outside`.
  bool Gather(Found& found, ArrayRef<size_t> outside) const;
  /// As `tp_traverse`.
  int Traverse(visitproc visit, void* arg) const;

 private:
  class Gathering;
  // _tables.py has the same list.
  enum class Sort : uint8_t { kMissing, kConstant, kStub, kNumber, kArray, kTuple, kList, kDict, kInstance };
  using Slot = std::vector<size_t>;
  struct Pool {
    Sort sort;
    nb::object example;  ///< The constant, a number or an array like the others, or the values' class.
    nb::object names;
    size_t outside_dict;  ///< How many of the first names are not in an instance's `__dict__`.
    std::vector<Slot> slots;
  };

  std::vector<size_t> roots_;
  std::vector<Pool> pools_;  // The last has one tuple, of the roots.
  nb::object words_;
};

}  // namespace sorus::bindings

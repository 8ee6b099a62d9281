// The objects of one run of the interpreter.
#pragma once

#include <list>
#include <vector>

#include "ir/support.h"
#include "runtime/values/datum.h"

namespace sorus::interpreter {

/// Inside a run, a reference is a Datum of kind kReference whose one item owns the object, and an undefined
/// one is None. Every reference outside a field must be destroyed before the Objects.
class Objects {
 public:
  using Fields = std::vector<Datum>;

  Objects() = default;
  Objects(const Objects&) = delete;
  ~Objects();

  Datum New(Fields fields);
  /// Null if the reference is undefined.
  static Fields* FieldsOf(const Datum& reference);
  void ForEachField(function_ref<void(Datum&)> visit);

 private:
  void Free(std::list<Fields>::iterator object);

  std::list<Fields> live_;
  std::list<Fields> dying_;  // They wait here, so that a long linked list needs no recursion.
  bool is_closing_ = false;
};

}  // namespace sorus::interpreter

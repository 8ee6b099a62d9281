// Which bytes of its arguments a run stores to. Their values cannot tell: a write that is widened stores what
// its neighbours held already, and does harm only if another thread is writing those.
#pragma once

#include <string>
#include <vector>

#include "ir/module.h"
#include "runtime/values/datum.h"

namespace sorus {

/// Copies a module into an empty one, in which each write first reports to the thread's Footprint.
void CopyWithProbes(const Module& from, Module& into);

class Footprint {
 public:
  /// For each byte of each array, in depth-first order, whether it was stored to.
  using Marks = std::vector<std::string>;

  /// Takes the reports of this thread for as long as it lives.
  explicit Footprint(ArrayRef<Datum> arguments);
  Footprint(const Footprint&) = delete;
  Footprint& operator=(const Footprint&) = delete;
  ~Footprint();

  /// The marks of an array as one of its shape, if it is the memory of an argument.
  std::optional<Array> MarksOf(const Array& array);
  const Marks& marks() const { return marks_; }

 private:
  std::vector<const void*> starts_;
  Marks marks_;
};

/// Visits the arrays in some values, depth first, each with the way to it from `name`.
void ForEachArray(ArrayRef<Datum> values, const std::string& name,
                  function_ref<void(const Array&, const std::string& path)> visit);

}  // namespace sorus

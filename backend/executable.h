// A typed module that a back end has made ready to run.
#pragma once

#include <atomic>
#include <functional>
#include <string_view>
#include <vector>

#include "ir/diagnostic.h"
#include "runtime/values/datum.h"

namespace sorus {

/// The last value that `publish` gave for one key of one of the caller's objects.
struct Publication {
  int64_t handle;
  Datum key;
  Datum value;
};

/// What a run leaves for its caller beside its result, also if it raises.
struct Effects {
  /// In the order in which each handle and key were first published.
  std::vector<Publication> published;
  /// The objects that the result and the publications lead to, each once, as tuples of their fields. In
  /// those, a tensor that lies in the caller's memory is None.
  std::vector<Datum> objects;
};

struct RunOptions {
  int threads = 0;                              ///< 0 uses all cores. Results do not depend on it.
  std::function<void(std::string_view)> print;  ///< Takes what the program prints. May be empty.
  /// Once this is set, from any thread, the run ends with KeyboardInterrupt. May be null.
  const std::atomic<bool>* interrupt = nullptr;
  /// For testing native code: every array ends at a page that faults when it is touched.
  bool guard_pages = false;
  /// Receives the effects of this one run. May be null.
  Effects* effects = nullptr;
  /// Is called on the run's thread once `interrupt` is set, and gives whether the run is to go on. May be
  /// empty.
  std::function<bool()> resume;
};

class Executable {
 public:
  virtual ~Executable() = default;

  /// Runs the module's entry. The arguments must have the types of its parameters, and only the operators
  /// that write in place change them. An error is named after Python's exception, and placed at the node that
  /// raised it.
  virtual Result<Datum> Run(ArrayRef<Datum> arguments, const RunOptions& options) const = 0;
};

}  // namespace sorus

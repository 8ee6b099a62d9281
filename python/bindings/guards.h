// The quick test that a call's function, and all that it reaches, still have the structure that was compiled.
// python/sorus/_guards.py writes the steps. Each finds one object from an earlier one, and tests it.
#pragma once

#include <vector>

#include "python/bindings/values.h"

namespace sorus::bindings {

/// What the steps found in one call.
struct Found {
  /// The function, the tuple of arguments and the dict of keywords, and then one for each step. May be null.
  SmallVector<nb::object, 24> objects;
  /// The arguments of the compiled program, the places of their objects, and what their memory belongs to.
  SmallVector<Datum, 4> leaves;
  SmallVector<size_t, 4> places;
  SmallVector<nb::object, 4> owners;
};

class Guards {
 public:
  explicit Guards(nb::handle steps);

  /// `found` starts with the first three objects.
  bool Match(Found& found) const;

 private:
  // _guards.py has the same two lists, and says what they mean.
  enum class Access : uint8_t { kSelf, kIndex, kKey, kAttribute, kContents, kCall, kFixed };
  enum class Test : uint8_t {
    kAny,
    kIs,
    kEquals,
    kType,
    kLength,
    kKeys,
    kFunction,
    kMissing,
    kAgain,
    kLeaf,
    kNumbers
  };
  struct Step {
    Access access;
    size_t parent;
    nb::object key;
    Test test;
    nb::object expected;
    size_t number;
  };

  static nb::object Reach(const Step& step, nb::handle parent);
  static bool Passes(const Step& step, nb::handle object, Found& found);

  std::vector<Step> steps_;
};

}  // namespace sorus::bindings

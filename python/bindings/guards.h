// The quick test that a call's function, and all that it reaches, still have the structure that was compiled.
// python/sorus/_guards.py writes the steps. Each finds one object from an earlier one, and tests it.
#pragma once

#include <vector>

#include "llvm/ADT/DenseMap.h"
#include "python/bindings/found.h"
#include "python/bindings/tables.h"

namespace sorus::bindings {

class Guards {
 public:
  explicit Guards(nb::handle snapshot);

  /// `found.objects` must start with the function, the arguments and the keywords.
  bool Match(Found& found) const;
  /// Nothing unless the handle is that of an object which can be stored to.
  std::optional<Original> OriginalOf(const Found& found, int64_t handle) const;
  /// As `tp_traverse`.
  int Traverse(visitproc visit, void* arg) const;

 private:
  // _guards.py has the same two lists, and says what they mean.
  enum class Access : uint8_t { kSelf, kIndex, kKey, kAttribute, kContents, kCall, kFixed };
  enum class Test : uint8_t {
    kAny,
    kSome,
    kIs,
    kEquals,
    kType,
    kLength,
    kKeys,
    kNames,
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
  struct Contents {
    Holder kind;
    nb::object keys;
    std::vector<size_t> places;
  };

  static nb::object Reach(const Step& step, nb::handle parent);
  static bool Passes(const Step& step, nb::handle object, Found& found);
  /// Objects that were different when they were described must still be, if a write or `is` could tell.
  bool AreDistinct(const Found& found) const;

  std::vector<Step> steps_;
  llvm::DenseMap<size_t, Contents> holders_;
  std::vector<size_t> distinct_;
  bool minds_identity_;
  Table table_;
};

}  // namespace sorus::bindings

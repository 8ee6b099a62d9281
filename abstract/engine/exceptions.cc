#include "abstract/engine/exceptions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace sorus::engine {

StringRef ExceptionFor(const Diagnostic& error) {
  // An error that is found by evaluating constants has its class for a name.
  if (llvm::isUpper(error.name.front())) return error.name;
  return llvm::StringSwitch<StringRef>(error.name)
      .Case("no-attribute", "AttributeError")
      .Case("bad-axis", "AxisError")
      .Cases({"bad-item", "index-mismatch", "mask-mismatch", "too-many-indices", "two-ellipses"},
             "IndexError")
      .Case("not-square", "LinAlgError")
      .Case("unknown-name", "NameError")
      .Cases({"bitcast-mismatch", "broadcast-mismatch", "channel-mismatch", "complex-mul-mismatch",
              "concat-mismatch", "gather-mismatch", "matmul-mismatch", "reshape-mismatch", "search-mismatch",
              "solve-mismatch", "tangent-mismatch", "transpose-mismatch", "tree-mismatch", "type-mismatch"},
             "ValueError")
      .Cases({"bad-argument", "bad-format", "bad-padding", "bad-step", "concat-nothing", "fft-length",
              "invalid-operation", "negative-size", "no-output", "nothing-to-map", "read-only",
              "repeated-axis", "top-k-count"},
             "ValueError")
      .Default("TypeError");
}

}  // namespace sorus::engine

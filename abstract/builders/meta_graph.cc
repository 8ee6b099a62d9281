#include "abstract/builders/meta_graph.h"

#include "llvm/ADT/StringExtras.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, std::string> kNoOverload{"no-overload", "{0} does not take ({1})"};

}  // namespace

Error NoOverload(StringRef name, ArrayRef<Node*> arguments) {
  return kNoOverload(
      name, llvm::join(llvm::map_to_vector(arguments, [](Node* each) { return Str(each->type); }), ", "));
}

}  // namespace sorus

#include "composite/arithmetic/multitype.h"

namespace sorus {

MultitypeFuncGraph& MultitypeFuncGraph::Add(ArrayRef<TypeTest> tests, Generator generate) {
  overloads_.push_back({SmallVector<TypeTest, 3>(tests), std::move(generate)});
  return *this;
}

MultitypeFuncGraph& MultitypeFuncGraph::Add(ArrayRef<TypeTest> tests, std::string path) {
  return Add(tests, [path = std::move(path)](GraphBuilder& b, ArrayRef<Node*> arguments) {
    return b.Call(path, arguments);
  });
}

Result<Node*> MultitypeFuncGraph::Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const {
  for (const Overload& overload : llvm::reverse(overloads_))
    if (llvm::equal(overload.tests, arguments,
                    [](TypeTest test, Node* argument) { return test(argument->type); }))
      return overload.generate(b, arguments);
  throw NoOverload(name_, arguments);
}

}  // namespace sorus

// A function with several bodies, of which the types of its arguments choose one.
#pragma once

#include <string>
#include <vector>

#include "abstract/builders/meta_graph.h"

namespace sorus {

using TypeTest = bool (*)(Type type);

class MultitypeFuncGraph final : public MetaFuncGraph {
 public:
  explicit MultitypeFuncGraph(StringRef name) : name_(name) {}

  /// Takes a test for each argument. Where several overloads fit, the one added last wins.
  MultitypeFuncGraph& Add(ArrayRef<TypeTest> tests, Generator generate);
  /// Adds an overload whose body is the library's function at `path`.
  MultitypeFuncGraph& Add(ArrayRef<TypeTest> tests, std::string path);

  Result<Node*> Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const override;

 private:
  struct Overload {
    SmallVector<TypeTest, 3> tests;
    Generator generate;
  };
  std::string name_;
  std::vector<Overload> overloads_;
};

}  // namespace sorus

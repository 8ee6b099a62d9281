// The operators of models. An importer turns each node into a call such as
//
//     %y = onnx.Conv(%x, %w, "strides", i64[2](2, 2), "outputs", 1)
//
// whose inputs, with None for one that is left out, are followed by the names and values of its attributes.
// The analysis then runs the operator's translator on it.
#pragma once

#include "composite/tensor.h"

namespace sorus::model {

using namespace traced;

/// One node, as its translator sees it. An accessor without a default throws if there is nothing to give.
class Operation {
 public:
  Operation(Tracer& tracer, ArrayRef<Node*> arguments);

  ArrayRef<Node*> inputs() const { return inputs_; }
  size_t size() const { return inputs_.size(); }
  bool has(size_t i) const { return i < size() && !inputs_[i]->literal<None>(); }
  /// An input of any kind.
  Node* Input(size_t i) const;
  Tensor operator[](size_t i) const { return {t, Input(i)}; }
  Tensor Optional(size_t i) const { return has(i) ? (*this)[i] : Tensor(); }
  Tensors All() const { return TensorsOf(t, inputs_); }
  /// An input, widened. The first result is narrowed again.
  Tensor Wide(size_t i);
  /// An input that must have this rank, and so gets it if it is opaque.
  Tensor Ranked(size_t i, int64_t rank, std::optional<DType> dtype = std::nullopt) const;
  /// An input that has to be one number.
  Tensor Scalar(size_t i, DType dtype) const { return Ranked(i, 0, dtype).Scalar(); }
  /// The rank of an input, or nothing if it is opaque.
  std::optional<int64_t> RankOf(size_t i) const;
  /// The arguments of the same operation on another input.
  Nodes WithInput(size_t i, Tensor x) const;

  /// Null if there is none of this name.
  Node* Attribute(StringRef name) const;
  Node* Required(StringRef name) const;
  int64_t Int(StringRef name) const;
  int64_t Int(StringRef name, int64_t fallback) const { return Attribute(name) ? Int(name) : fallback; }
  /// An attribute that is 0 or 1.
  bool Flag(StringRef name, bool fallback = false) const { return Index(name, 2, fallback) != 0; }
  /// An attribute that picks one of `count` things by its number.
  size_t Index(StringRef name, int64_t count, int64_t fallback = 0) const;
  double Float(StringRef name, double fallback) const;
  StringRef Text(StringRef name, StringRef fallback = "") const;
  /// Which of the choices the attribute is. The first is the default.
  size_t Choice(StringRef name, ArrayRef<StringRef> choices) const;
  DType DTypeOr(StringRef name, std::optional<DType> fallback = std::nullopt) const;
  /// A list of numbers, or a tensor. It may be left out.
  Tensor Data(StringRef name) const { return Attribute(name) ? Tensor(t, Attribute(name)) : Tensor(); }
  /// A list of ints, which is empty if it is left out.
  Ints IntList(StringRef name) const { return Attribute(name) ? Data(name).Constants() : Ints(); }
  /// The same, of a given length.
  Shape IntList(StringRef name, size_t count, int64_t fallback) const;
  /// What earlier versions of an operator had as an attribute.
  Tensor Either(size_t i, StringRef name) const { return has(i) ? (*this)[i] : Data(name); }

  /// A tensor of which a shape-only analysis knows only the type. Unknown sizes get symbols.
  Tensor Unknown(DType dtype, ArrayRef<Dim> shape) const;

  Tracer& t;
  size_t outputs = 1;
  /// Set this before reading what may be beyond a shape-only analysis, if the results have this rank in any
  /// case.
  std::optional<int64_t> result_rank;
  std::optional<DType> narrowed;

 private:
  ArrayRef<Node*> inputs_, attributes_;
};

/// At least as many as the node has outputs.
struct Results : Nodes {
  Results(Node* node) : Nodes{node} {}
  Results(Nodes nodes) : Nodes(std::move(nodes)) {}
  Results(Tensor x) : Nodes{x.node()} {}
  Results(const Tensors& xs) : Nodes(NodesOf(xs)) {}
  Results(std::initializer_list<Tensor> xs) : Nodes(NodesOf(xs)) {}
};

/// A row of an importer's table.
class Translator final : public TracedFunction {
 public:
  /// `dtypes` tells those of the results where a shape-only analysis can tell nothing else: for each, the
  /// number of an input, a dtype or the name of an attribute. A default may follow, as in "dtype|f32", and is
  /// otherwise the first input. "?" is unknown, and the last word repeats.
  constexpr Translator(const char* name, Results (*translate)(Operation&), const char* dtypes = "0")
      : name(name), many_(translate), dtypes_(dtypes) {}
  constexpr Translator(const char* name, Tensor (*translate)(Operation&), const char* dtypes = "0")
      : name(name), one_(translate), dtypes_(dtypes) {}

  Node* Trace(Tracer& t, ArrayRef<Node*> arguments) const override;

  const char* name;
  /// If set, each argument and each result goes through this.
  Node* (*filter)(Tracer&, Node*) = nullptr;

 private:
  Nodes Translate(Operation& o) const;
  Nodes Guess(const Operation& o) const;

  Results (*many_)(Operation&) = nullptr;
  Tensor (*one_)(Operation&) = nullptr;
  const char* dtypes_;
};

/// The translators of one format, by name.
class Table {
 public:
  Table(std::initializer_list<ArrayRef<Translator>> families);

  const Translator* Find(StringRef name) const { return rows_.lookup(name); }
  /// Sorted.
  std::vector<StringRef> names() const;

 private:
  llvm::DenseMap<StringRef, const Translator*> rows_;
};

}  // namespace sorus::model

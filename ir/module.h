// The owner of graphs and their nodes.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "ir/graph.h"
#include "ir/scanner.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Allocator.h"

namespace sorus {

/// What the IR needs to know of types, which abstract/ defines.
class TypeSystem {
 public:
  virtual const Abstract* TypeOf(const Literal& literal) = 0;
  /// Holds on to an array, for use as a literal.
  virtual const Array* Keep(Array array) = 0;
  /// Keeps an array with a copy of these elements. Equal small arrays are interned.
  virtual const Array* Keep(DType dtype, ArrayRef<int64_t> shape, const void* elements) = 0;
  virtual void PrintType(raw_ostream& out, const Abstract* type) const = 0;
  virtual Result<const Abstract*> ParseType(Scanner& scanner) = 0;
  /// Prints `type Node = (f64, ref[Node])` for each type of object that these types lead to.
  virtual void PrintDeclarations(raw_ostream& out, ArrayRef<const Abstract*> types) const = 0;
  /// Takes any number of such lines. From then on `ref[...]` may name those types, and no others.
  virtual Status ParseDeclarations(Scanner& scanner) = 0;

 protected:
  ~TypeSystem() = default;
};

class Module {
 public:
  explicit Module(TypeSystem& types) : types_(types) {}

  TypeSystem& types() const { return types_; }
  /// One more than the greatest id of a node.
  uint32_t node_count() const { return next_id_; }
  /// Copies text into the module.
  StringRef Save(StringRef text) { return text.empty() ? "" : text.copy(arena_); }
  const Location* Locate(Span span, const Location* caller = nullptr);

  Constant* Const(const Literal& literal);
  Constant* Const(const Primitive* primitive);
  Constant* Int(int64_t value);
  /// A closure, if it has a parent.
  FuncGraph* NewFunction(StringRef name, FuncGraph* parent = nullptr);
  FuncGraph* NewBlock(StringRef name, FuncGraph* parent);
  Parameter* AddParameter(FuncGraph* graph, StringRef name, const Abstract* type = nullptr);
  /// An application that is in no graph yet. Throws if the module is full (ir/limits.h).
  Apply* NewApply(Node* callee, ArrayRef<Node*> operands, const Location* location);

  /// Empties every graph that the roots do not reach, so that only live code uses any node. Gives the live
  /// graphs, as ReachableGraphs does. The result is valid until the next graph is made.
  ArrayRef<FuncGraph*> Sweep();

  /// The graphs that are kept and printed, with all that they reach. The first is the entry.
  std::vector<FuncGraph*> roots;

 private:
  struct LiteralHash {
    size_t operator()(const Literal& literal) const { return Hash(literal); }
  };
  FuncGraph* NewGraph(StringRef name, FuncGraph* parent, bool is_block);

  TypeSystem& types_;
  llvm::BumpPtrAllocator arena_;
  llvm::SpecificBumpPtrAllocator<FuncGraph> graph_arena_;
  std::unordered_map<Literal, Constant*, LiteralHash> constants_;
  // Faster look-ups for the commonest constants.
  llvm::DenseMap<const Primitive*, Constant*> primitives_;
  llvm::DenseMap<uint32_t, Constant*> ints_;
  std::vector<FuncGraph*> graphs_;
  uint32_t next_id_ = 0;
};

}  // namespace sorus

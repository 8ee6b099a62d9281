// The IR: graphs in A-normal form. A graph is an ordered list of applications, each of whose operands is a
// constant, a graph, or a parameter or earlier application of this graph or one that encloses it.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/literal.h"
#include "ir/source.h"
#include "ir/support.h"
#include "llvm/ADT/iterator.h"
#include "llvm/ADT/simple_ilist.h"

namespace sorus {

class Abstract;
class FuncGraph;
class Module;
class Node;

/// A place where one node refers to another: a callee, an operand, a result or a default.
class Use {
 public:
  explicit Use(Node* user, Node* value = nullptr) : user_(user) { Set(value); }
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;

  Node* get() const { return value_; }
  Node* user() const { return user_; }
  void Set(Node* value);

  struct Iterator : llvm::iterator_facade_base<Iterator, std::forward_iterator_tag, Use> {
    explicit Iterator(Use* use = nullptr) : use(use) {}
    Use& operator*() const { return *use; }
    Iterator& operator++() {
      use = use->next_;
      return *this;
    }
    using iterator_facade_base::operator++;
    bool operator==(const Iterator& other) const { return use == other.use; }
    Use* use;
  };

 private:
  Node* user_;
  Node* value_ = nullptr;
  Use* next_ = nullptr;
  Use** link_ = nullptr;  // The pointer that points here.
};

class Node {
 public:
  enum class Kind : uint8_t { kConstant, kParameter, kApply, kGraph };

  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  Kind kind() const { return kind_; }
  /// Dense within the module.
  uint32_t id() const { return id_; }
  /// The graph that holds this node. Null for a constant, a top-level graph and an erased application.
  FuncGraph* parent() const { return parent_; }

  llvm::iterator_range<Use::Iterator> uses() const { return {Use::Iterator(first_use_), Use::Iterator()}; }
  bool unused() const { return !first_use_; }
  bool has_one_use() const { return llvm::hasSingleElement(uses()); }
  void ReplaceUsesWith(Node* other);

  /// The constant's value if it is a T, and otherwise null.
  template <typename T>
  const T* literal() const;
  /// The value of a constant integer or bool.
  std::optional<int64_t> integer() const;

  const Abstract* type = nullptr;  ///< Null until analysed. A graph's type is that of its result.
  const Location* location = nullptr;
  StringRef name;  ///< May be empty, and need not be unique.

 protected:
  Node(Kind kind, uint32_t id, FuncGraph* parent) : parent_(parent), id_(id), kind_(kind) {}
  ~Node() = default;

 private:
  friend FuncGraph;
  friend Use;
  FuncGraph* parent_;
  Use* first_use_ = nullptr;
  uint32_t id_;
  Kind kind_;
};

/// Interned: equal constants of one module are one node.
class Constant : public Node {
 public:
  const Literal& value() const { return value_; }
  static bool classof(const Node* node) { return node->kind() == Kind::kConstant; }

 private:
  friend Module;
  Constant(uint32_t id, const Literal& value) : Node(Kind::kConstant, id, nullptr), value_(value) {}
  Literal value_;
};

class Parameter : public Node {
 public:
  /// How a call's arguments reach a parameter. Typed graphs take them in order.
  enum class Passing : uint8_t { kPositionalOnly, kOrdinary, kVariadic, kKeywordOnly, kVariadicKeywords };

  static bool classof(const Node* node) { return node->kind() == Kind::kParameter; }

  Passing passing = Passing::kOrdinary;
  /// Marks an argument of a typed entry that the program writes to. The entry then returns a tuple: its own
  /// result, and the last value of each such argument.
  bool written = false;
  Use fallback{this};  ///< The default value, which belongs to the enclosing scope.

 private:
  friend Module;
  Parameter(uint32_t id, FuncGraph* parent) : Node(Kind::kParameter, id, parent) {}
};

class Apply : public Node, public llvm::ilist_node<Apply> {
 public:
  Node* callee() const { return uses_[0].get(); }
  /// Null unless the callee is a primitive.
  const Primitive* primitive() const;
  bool is(const Primitive& other) const { return primitive() == &other; }

  size_t size() const { return size_; }
  Node* operand(size_t index) const { return uses_[index + 1].get(); }
  SmallVector<Node*, 4> operands() const;
  void SetOperand(size_t index, Node* value) { uses_[index + 1].Set(value); }
  /// The callee, then the operands.
  llvm::MutableArrayRef<Use> inputs() const { return {uses_, size_ + 1}; }

  /// Whether this is the last application of its graph, and its result.
  bool is_tail() const;
  /// Takes this out of its graph and lets go of its inputs.
  void Erase();

  static bool classof(const Node* node) { return node->kind() == Kind::kApply; }

 private:
  friend Module;
  Apply(uint32_t id, Use* uses, size_t size) : Node(Kind::kApply, id, nullptr), uses_(uses), size_(size) {}
  Use* uses_;
  size_t size_;
};

/// A function, or a block of one. A block is never a value: it is only called, or named as an arm of a
/// switch. ir/blocks.h describes the control flow that blocks make.
class FuncGraph : public Node {
 public:
  using Body = llvm::simple_ilist<Apply>;

  bool is_block() const { return is_block_; }
  /// The nearest graph that is not a block, starting from this one.
  FuncGraph* function() const { return function_; }
  /// Moves a block into another scope of the same function.
  void SetParent(FuncGraph* parent) { parent_ = parent; }

  ArrayRef<Parameter*> parameters() const { return parameters_; }
  SmallVector<StringRef> ParameterNames() const;
  void EraseParameter(size_t index) { parameters_.erase(parameters_.begin() + index); }

  Body& body() { return body_; }
  const Body& body() const { return body_; }
  /// Puts a new or moved application before `next`, or at the end if that is null.
  void Insert(Apply* apply, Apply* next = nullptr);
  void Remove(Apply* apply);

  Node* result() const { return result_.get(); }
  void SetResult(Node* value) { result_.Set(value); }
  /// The application in tail position, if there is one.
  Apply* tail() const;

  static bool classof(const Node* node) { return node->kind() == Kind::kGraph; }

  bool library = false;  ///< Not the user's code: errors inside it are reported at the call.
  bool never_inline = false;

 private:
  friend Module;
  FuncGraph(uint32_t id, FuncGraph* parent, bool is_block)
      : Node(Kind::kGraph, id, parent), is_block_(is_block), function_(is_block ? parent->function_ : this) {}

  bool is_block_;
  FuncGraph* function_;
  SmallVector<Parameter*, 2> parameters_;
  Body body_;
  Use result_{this};
};

template <typename T>
const T* Node::literal() const {
  const auto* constant = dyn_cast<Constant>(this);
  return constant ? std::get_if<T>(&constant->value()) : nullptr;
}

/// The node if it applies `primitive`, and otherwise null.
inline Apply* MatchApply(Node* node, const Primitive& primitive) {
  auto* apply = dyn_cast<Apply>(node);
  return apply && apply->is(primitive) ? apply : nullptr;
}

/// The node if it is a block, and otherwise null.
inline FuncGraph* MatchBlock(Node* node) {
  auto* graph = dyn_cast_if_present<FuncGraph>(node);
  return graph && graph->is_block() ? graph : nullptr;
}

}  // namespace sorus

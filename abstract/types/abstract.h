// Abstract values: what is known of a value before the program runs. They are the IR's types. All are
// immutable and interned, so equal ones are the same pointer.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "abstract/dims/dim.h"
#include "ir/literal.h"

namespace sorus {

class Abstract;
class FuncGraph;

/// What a reference refers to. Object types are nominal, and may be recursive.
struct ObjectType {
  StringRef name;
  /// A field's type has no local symbols. A size that differs among the objects is unknown.
  std::vector<const Abstract*> fields;
};

class Abstract {
 public:
  enum class Kind : uint8_t {
    kNever,      ///< No value: the computation raises or does not end.
    kScalar,     ///< A Python or NumPy number: `int`, `f32`, `3`, `int(N + 1)`.
    kTensor,     ///< An array, perhaps of rank 0: `f32[N,3]`.
    kList,       ///< A list whose length is known only at run time: `list[f32[?]]`.
    kAggregate,  ///< A fixed number of items: `(int, f32[N])`.
    kStatic,     ///< Any constant but a number. It takes no space at run time.
    kGraph,      ///< One graph.
    kRef,        ///< A reference to an object that exists at run time: `ref[Node]`.
  };

  Kind kind() const { return kind_; }
  bool is_never() const { return kind_ == Kind::kNever; }
  bool is_scalar() const { return kind_ == Kind::kScalar; }
  bool is_tensor() const { return kind_ == Kind::kTensor; }
  bool is_numeric() const { return is_scalar() || is_tensor(); }
  bool is_list() const { return kind_ == Kind::kList; }
  bool is_ref() const { return kind_ == Kind::kRef; }
  bool is_aggregate() const { return kind_ == Kind::kAggregate; }
  bool is(Compound compound) const { return is_aggregate() && compound_ == compound; }
  /// A scalar integer or bool.
  bool is_integer() const { return is_scalar() && !IsInexact(dtype()); }

  // Scalars and tensors. A scalar has rank 0.
  NumberType number_type() const { return number_; }
  DType dtype() const { return number_.dtype; }
  ArrayRef<Dim> shape() const { return shape_; }
  size_t rank() const { return shape_.size(); }
  Dim dim(size_t axis) const { return shape_[axis]; }
  /// A scalar integer's value, where that is a constant or follows from symbols. Otherwise unknown.
  Dim value() const { return value_; }

  /// The value of a constant scalar or a static type.
  const Literal* literal() const { return literal_ ? &*literal_ : nullptr; }
  template <typename T>
  const T* literal() const {
    return std::get_if<T>(literal());
  }

  // Aggregates. A list has one item: the type of all its elements.
  Compound compound() const { return compound_; }
  ArrayRef<const Abstract*> items() const { return items_; }
  const Abstract* item(size_t index) const { return items_[index]; }

  const FuncGraph* graph() const { return graph_; }
  /// Null unless this is a reference.
  const ObjectType* object() const { return object_; }

  /// The greatest id among the local symbols in this, or 0.
  uint32_t newest_local() const { return newest_local_; }
  /// Whether any dim in this is not a constant.
  bool is_symbolic() const { return is_symbolic_; }

 private:
  friend class Types;
  explicit Abstract(Kind kind) : kind_(kind) {}
  friend bool operator==(const Abstract&, const Abstract&) = default;

  Kind kind_;
  Compound compound_ = Compound::kTuple;
  NumberType number_ = kPyBool;
  bool is_symbolic_ = false;
  uint32_t newest_local_ = 0;
  Dim value_ = Dim::Unknown();
  ArrayRef<Dim> shape_;
  ArrayRef<const Abstract*> items_;
  std::optional<Literal> literal_;
  const FuncGraph* graph_ = nullptr;
  ObjectType* object_ = nullptr;
};

using Type = const Abstract*;

raw_ostream& operator<<(raw_ostream& out, const Abstract& type);
inline raw_ostream& operator<<(raw_ostream& out, Type type) { return out << *type; }

/// Visits each tensor dim and each symbolic value in a type, depth first.
void ForEachDim(Type type, function_ref<void(Dim)> visit);

/// Whether a value of type `actual` can stand where `formal` is declared. They must agree but for constants
/// that `formal` forgets, and for dims. `match` is given each pair of dims, the formal one first; the actual
/// one is unknown for a plain int.
bool Conforms(Type actual, Type formal, function_ref<bool(Dim, Dim)> match);

}  // namespace sorus

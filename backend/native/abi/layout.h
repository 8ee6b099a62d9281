// How a value is passed across a boundary: into a function, a block or a list, or to and from the host. It is
// flattened to words, and each tensor brings its sizes along, so the other side can bind its symbols.
#pragma once

#include "abstract/types/abstract.h"
#include "ir/graph.h"
#include "runtime/heap.h"

namespace sorus::native {

struct Word {
  /// A complex number goes as a number and then its imaginary part.
  enum class Kind : uint8_t { kNumber, kImaginary, kBuffer, kObject, kSize };

  bool is_counted() const { return kind == Kind::kBuffer || kind == Kind::kObject; }

  Kind kind;
  DType dtype = DType::kI64;
  Dim dim = Dim::Unknown();  ///< What this side's type says of a size or an int.
  bool absent = false;       ///< This side's type is never, so it has no cell for this.
  // In an object, a number takes only the space that it needs.
  const Number* constant = nullptr;
  bool is_small = false;  ///< The tag of a union, which fits in a byte.

  friend bool operator==(const Word& a, const Word& b) { return a.kind == b.kind && a.dtype == b.dtype; }
};

/// The words of a boundary whose declared type is `formal`, as seen from a side whose type is `own`.
SmallVector<Word> LayoutOf(Type formal, Type own);
inline SmallVector<Word> LayoutOf(Type type) { return LayoutOf(type, type); }
SmallVector<Word> LayoutOfParameters(const FuncGraph& graph);

/// A word of a field, and its distance in bytes from the start of the object.
struct Slot {
  Word word;
  size_t offset;

  size_t bytes() const { return word.constant ? 0 : word.is_small ? 1 : ByteSize(word.dtype); }
};

/// The widest words come first, so that `(int, union[None, ref[T]], union[None, ref[T]])` takes 26 bytes
/// after the header, and not 40.
struct ObjectLayout {
  explicit ObjectLayout(ArrayRef<Type> field_types);

  SmallVector<SmallVector<Slot, 2>, 1> fields;
  size_t words = 0;  ///< With the header.
};

/// An ItemLayout with its own table.
struct OwningWords {
  explicit OwningWords(const ObjectLayout& object);
  explicit OwningWords(Type list_item);

  ItemLayout layout() const { return {words, buffers, std::ssize(owning) - buffers, owning.data()}; }

  int64_t words;
  int64_t buffers = 0;
  SmallVector<int64_t> owning;

 private:
  void Add(const Word& word, int64_t place);
};

/// Which words of a function's arguments go in registers. The rest go in the call's words, since LLVM's tail
/// calls go wrong between functions that take different amounts of the stack.
SmallVector<bool> InRegisters(ArrayRef<Word> parameters);

}  // namespace sorus::native

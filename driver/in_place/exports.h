// The forms in which `core.export` hands a program's values to its host. What plain data cannot say, such as
// that an array is a view, or that two mentions are of one object, is a tagged value:
//
//   x[1:], for an argument x: f64[4]    tagged[("view", "float64", True, False), BASE, -1, TOKEN, 8, 3, 8]
//   where BASE is                       tagged[("object",), 0, None, None]
#pragma once

#include "abstract/engine/objects/tags.h"
#include "backend/executable.h"
#include "driver/in_place/host_array.h"
#include "driver/in_place/loan.h"

namespace sorus {

/// The alternative that a union holds, and any other value itself.
const Datum& Held(const Datum& value);
int64_t IntegerOf(const Datum& value);
/// The position of an object in Effects::objects.
size_t IndexOf(const Datum& reference);
std::optional<DType> DTypeNamed(StringRef numpy_name);

/// A tagged value.
struct Export {
  /// Nothing for any other value.
  static std::optional<Export> Of(const Datum& value);

  Tag kind;
  std::optional<Compound> compound;  ///< What the label names, if its kind is Tag::kOther.
  ArrayRef<Datum> details;           ///< The rest of the label.
  ArrayRef<Datum> parts;
};

/// The fields of a boxed object.
struct Boxed {
  Boxed(const Effects& effects, const Datum& reference);

  struct Entries {
    std::vector<Datum> keys, values;
  };
  /// The keys that it has now, in order, and their values.
  Entries EntriesOfDict(const Effects& effects) const;

  int64_t handle;                    ///< Negative if the program made it.
  std::optional<Compound> compound;  ///< Nothing for the buffer of an array.
  const Datum* body;  ///< A list's items, a cell's value, a buffer's elements, a class, or a dict's keys.
  ArrayRef<Datum> keys, values;
};

/// A tagged "view", or a tagged "array", which is a boxed array.
struct ExportedArray {
  explicit ExportedArray(const Export& form);

  /// The array, if its base's elements start here.
  HostArray At(void* origin) const;

  const Datum* base;
  const Datum* token = nullptr;  ///< Is the same in all mentions of one array. Null if this is the only one.
  std::optional<size_t> argument;  ///< Of a view that is just one of the arguments.
  bool is_whole = false;           ///< It is the base's own array.

 private:
  HostArray shape_;
  int64_t offset_;
};

/// The argument that a view of some lent memory was taken from.
const Loan::Lent& SourceOf(const HostArray& view, const Loan& loan, const Loan::Memory& memory);

/// Adds the numbers and arrays in the result of a call, depth first, and a None for what is None only in some
/// runs. Views of the arguments lie in the host's own memory.
Status AddExportedLeaves(const Datum& result, const Effects& effects, const Loan& loan,
                         std::vector<HostValue>& leaves);

}  // namespace sorus

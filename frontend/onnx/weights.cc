#include "frontend/onnx/weights.h"

#include "frontend/model/constants.h"
#include "frontend/onnx/dtypes.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace sorus::onnx {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;
using model::kBadTensor;

constexpr Diag<StringRef> kOutsideFolder{"outside-folder",
                                         "its weights are in '{0}', which is not inside the model's folder"};

/// The bits of an integer type that is packed several to a byte, negated if it is signed. Otherwise 0.
int PackedBits(int code) { return code == 21 ? 4 : code == 22 ? -4 : code == 25 ? 2 : code == 26 ? -2 : 0; }

std::string RealPath(const llvm::Twine& given) {
  llvm::SmallString<128> real;
  return fs::real_path(given, real) ? "" : real.str().str();
}

bool IsInside(StringRef file, StringRef folder) {
  return !folder.empty() && file.consume_front(folder) && (folder.ends_with("/") || file.starts_with("/"));
}

/// Whether the links on the way to a file, if it exists, lead nowhere else than the model is.
bool StaysNearModel(StringRef file, StringRef folder, StringRef model) {
  if (!fs::exists(model)) return false;
  std::string real = RealPath(file);
  // A download cache links both the model and its weights to files that lie side by side elsewhere.
  return real.empty() || IsInside(real, RealPath(folder)) ||
         IsInside(real, path::parent_path(RealPath(model)));
}

}  // namespace

Node* Weights::Read(const schema::Tensor& tensor, const Location* where, bool widens) {
  int bits = widens ? PackedBits(tensor.dtype()) : 0;
  std::optional<DType> dtype = bits ? (bits < 0 ? DType::kI8 : DType::kU8) : DTypeOfCode(tensor.dtype());
  if (!dtype) return nullptr;
  ArrayRef<int64_t> shape(tensor.dims().data(), tensor.dims_size());
  int64_t size = model::SizeOfConstant(*dtype, shape, where);
  if (!bits) return a_.Constant(*dtype, shape, Bytes(tensor, *dtype, size, where));

  int width = std::abs(bits), per_byte = 8 / width;
  std::shared_ptr<void> packed = Bytes(tensor, *dtype, llvm::divideCeil(size, per_byte), where);
  if (a_.request.is_shape_only) return a_.Constant(*dtype, shape, nullptr);
  Array wide = model::NewConstant(*dtype, shape, where);
  for (auto [i, element] : llvm::enumerate(wide.elements<uint8_t>())) {
    unsigned field =
        (static_cast<uint8_t*>(packed.get())[i / per_byte] >> (i % per_byte * width)) % (1 << width);
    element = bits < 0 ? llvm::SignExtend32(field, width) : field;
  }
  return a_.Constant(*dtype, shape, wide.memory());
}

Node* Weights::Read(const schema::SparseTensor& tensor, const Location* where) {
  Node *values = Read(tensor.values(), where), *indices = Read(tensor.indices(), where);
  if (!values || !indices) return nullptr;
  ArrayRef<int64_t> shape(tensor.dims().data(), tensor.dims_size());
  const auto *from = values->literal<const Array*>(), *at = indices->literal<const Array*>();
  if (!from || !at) throw kBadTensor("has no list of values, or none of positions").At(where);
  if (!(*from)->data() || !(*at)->data()) return a_.Constant((*from)->dtype(), shape, nullptr);
  Array dense = model::NewConstant((*from)->dtype(), shape, where);
  // A position is row-major, or else a row of indices.
  int64_t depth = (*at)->shape().size() == 1 ? 1 : std::ssize(shape);
  size_t width = ByteSize(dense.dtype());
  if (IsInexact((*at)->dtype())) throw kBadTensor("has positions that are not integers").At(where);
  if ((*at)->size() != depth * (*from)->size())
    throw kBadTensor("has more or fewer positions than values").At(where);
  for (int64_t i = 0; i < (*from)->size(); ++i) {
    uint64_t position = 0;
    for (int64_t axis = 0; axis < depth; ++axis) {
      auto index = ElementOf(**at, (i * depth) + axis).As<int64_t>();
      int64_t size = depth == 1 ? dense.size() : shape[axis];
      if (index < 0 || index >= size) throw kBadTensor("has a position outside its shape").At(where);
      position = (position * size) + index;
    }
    std::memcpy(static_cast<char*>(dense.data()) + (position * width), ElementOf(**from, i).data(), width);
  }
  return a_.Constant(dense.dtype(), shape, dense.memory());
}

std::shared_ptr<void> Weights::Bytes(const schema::Tensor& tensor, DType dtype, uint64_t size,
                                     const Location* where) {
  if (tensor.is_external()) return ExternalBytes(tensor, size, where);
  auto read = [&](const auto& items, size_t width) -> std::shared_ptr<void> {
    if (items.size() * width != size)
      throw kBadTensor(Str("has ", items.size() * width, " bytes, where its shape needs ", size)).At(where);
    if (width == sizeof items[0]) return {owner_, const_cast<void*>(static_cast<const void*>(items.data()))};
    // A narrower number is the low bytes of its item.
    Array narrow = model::NewConstant(DType::kU8, size, where);
    for (auto [i, item] : llvm::enumerate(items))
      std::memcpy(static_cast<char*>(narrow.data()) + (i * width), &item, width);
    return narrow.memory();
  };
  size_t width = ByteSize(PartOf(dtype));
  if (tensor.has_raw()) return read(tensor.raw(), 1);
  switch (PartOf(dtype)) {
    case DType::kF32: return read(tensor.floats(), width);
    case DType::kF64: return read(tensor.doubles(), width);
    case DType::kI64: return read(tensor.longs(), width);
    case DType::kU32:
    case DType::kU64: return read(tensor.unsigned_longs(), width);
    default: return read(tensor.ints(), width);
  }
}

std::shared_ptr<void> Weights::ExternalBytes(const schema::Tensor& tensor, uint64_t size,
                                             const Location* where) {
  StringRef name;
  uint64_t offset = 0, length = size;
  for (const schema::Tensor::Entry& entry : tensor.external()) {
    StringRef value = entry.value();
    if (entry.key() == "location") name = value;
    if ((entry.key() == "offset" && value.getAsInteger(10, offset)) ||
        (entry.key() == "length" && (value.getAsInteger(10, length) || length != size)))
      throw kBadTensor(Str("has the ", entry.key(), " '", value, "', which does not fit it")).At(where);
  }
  auto [known, is_new] = files_.try_emplace(name);
  File& file = known->second;
  if (is_new) file = Open(name, where);
  if (file.is_readable && (offset > file.size || size > file.size - offset)) {
    a_.Warn(kBadTensor(Str("lies past the end of '", name, "', which may have been cut off")).At(where));
    file.is_readable = false;
  }
  return file.is_readable ? std::shared_ptr<void>(file.data, static_cast<char*>(file.data.get()) + offset)
                          : nullptr;
}

Weights::File Weights::Open(StringRef name, const Location* where) {
  StringRef model = a_.request.file.name;
  llvm::SmallString<128> relative(name), full(path::has_parent_path(model) ? path::parent_path(model) : ".");
  std::string folder = full.str().str();
  path::remove_dots(relative, true);
  path::append(full, relative);
  FileSnapshot& files = a_.request.files;
  if (relative.empty() || path::is_absolute(name) || *path::begin(relative) == ".." ||
      (!files.Holds(full) && !StaysNearModel(full, folder, model)))
    throw kOutsideFolder(name).At(where);
  Result<FileContents> file = files.ReadPlain(full);
  if (file.ok()) return {file->data, file->size, true};
  a_.Warn(file.error().At(where));
  return {};
}

}  // namespace sorus::onnx

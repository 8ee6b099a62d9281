#include "tools/io/npy.h"

#include <algorithm>
#include <bit>

#include "ir/files.h"
#include "ir/limits.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"
#include "ops/strided.h"
#include "runtime/values/canonical.h"
#include "runtime/values/format.h"
#include "tools/io/literal.h"

namespace sorus {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr StringRef kMagic = "\x93NUMPY";
constexpr size_t kMaxHeaderSize = 1 << 20;

constexpr Diag<> kNotNpy{"bad-input", "it is not a .npy file"};
constexpr Diag<> kHeaderCutOff{"bad-input", "the file is cut off in its header"};
constexpr Diag<std::string> kBadHeader{"bad-input", "its header is damaged: {0}"};
constexpr Diag<> kPickled{"bad-input", "it holds pickled Python objects, which are never loaded"};
constexpr Diag<std::string, int64_t, size_t> kDataCutOff{
    "bad-input", "the file is cut off: shape {0} needs {1} bytes of data, but there are only {2}"};
constexpr Diag<int64_t> kNoMemory{"bad-input", "there is no memory for its {0} bytes"};

struct Header {
  DType dtype = DType::kBool;
  bool big_endian = false;
  bool fortran_order = false;
  Extents shape;
};

/// "f4"
std::string TypeCode(DType t) {
  if (t == DType::kBF16) return "V2";  // NumPy saves it as two bytes of no known type.
  return Str(IsComplex(t)    ? 'c'
             : IsFloat(t)    ? 'f'
             : IsSigned(t)   ? 'i'
             : IsUnsigned(t) ? 'u'
                             : 'b',
             ByteSize(t));
}

Result<DType> ParseDType(const Datum& descr) {
  if (descr.items() && descr.items()->kind == Compound::kList) return kUnsupported("a structured dtype");
  StringRef code = descr.text() ? StringRef(*descr.text()).ltrim("<>|=") : "";
  for (DType t : kAllDTypes)
    if (code == TypeCode(t)) return t;
  if (code.starts_with("O")) return kPickled();
  if (llvm::is_contained({"f12", "f16", "c24", "c32"}, code))
    return kUnsupported(
        Str("dtype ", code[0] == 'f' ? "float" : "complex", 8 * std::stoi(code.substr(1).str())));
  if (code.find_first_of("SUVMm") == 0) return kUnsupported("dtype " + Repr(descr));
  return kBadHeader(Repr(descr) + " is not a dtype");
}

Result<Extents> ParseShape(const Datum& shape) {
  auto is_size = [](const Datum& dim) {
    return dim.number() && dim.number()->type() == kPyInt && dim.number()->As<int64_t>() >= 0;
  };
  const Items* dims = shape.items();
  if (dims && dims->values.size() > limits::kRank)
    return kBadHeader(Str("it has more than ", limits::kRank, " axes"));
  if (!dims || dims->kind != Compound::kTuple || !llvm::all_of(dims->values, is_size))
    return kBadHeader(Repr(shape) + " is not a shape");
  Extents extents;
  for (const Datum& dim : dims->values) extents.push_back(dim.number()->As<int64_t>());
  return extents;
}

Result<Datum> Field(const Datum& dict, StringRef key) {
  if (const Items* items = dict.items(); items && items->kind == Compound::kDict)
    for (size_t i = 0; i < items->values.size(); i += 2)
      if (items->values[i].text() && *items->values[i].text() == key) return items->values[i + 1];
  return kBadHeader(Str("it has no '", key, "'"));
}

Result<Header> ParseHeader(StringRef text) {
  Result<Datum> dict = ParseLiteral(text, [](StringRef word) -> Result<Datum> {
    // Python 2 wrote sizes as 3L.
    if (int64_t size = 0; word.consume_back("L") && !word.getAsInteger(10, size)) return Number::Int(size);
    return kNotNpy();
  });
  if (!dict.ok()) return kBadHeader("it is not a Python literal");
  SORUS_TRY(Datum descr, Field(*dict, "descr"));
  SORUS_TRY(Datum order, Field(*dict, "fortran_order"));
  SORUS_TRY(Datum shape, Field(*dict, "shape"));
  if (!order.number() || order.number()->type() != kPyBool)
    return kBadHeader("'fortran_order' is not a bool");
  SORUS_TRY(DType dtype, ParseDType(descr));
  SORUS_TRY(Extents extents, ParseShape(shape));
  return Header{dtype, descr.text()->starts_with('>'), order.number()->As<bool>(), std::move(extents)};
}

/// Leaves `file` at the first element.
Result<Header> TakeHeader(StringRef& file) {
  if (!file.consume_front(kMagic)) return kMagic.starts_with(file) ? kHeaderCutOff() : kNotNpy();
  if (file.size() < 6) return kHeaderCutOff();
  int major = file.bytes_begin()[0], minor = file.bytes_begin()[1];
  if (major < 1 || major > 3 || minor != 0)
    return kUnsupported(Str(".npy format version ", major, '.', minor));
  using llvm::support::endian::read16le, llvm::support::endian::read32le;
  size_t size = major == 1 ? read16le(file.begin() + 2) : read32le(file.begin() + 2);
  file = file.drop_front(major == 1 ? 4 : 6);
  if (size > file.size()) return kHeaderCutOff();
  if (size > kMaxHeaderSize) return kBadHeader(Str("it is ", size, " bytes long"));
  return ParseHeader(std::exchange(file, file.drop_front(size)).take_front(size));
}

}  // namespace

Result<Array> DecodeNpy(StringRef file) {
  SORUS_TRY(Header header, TakeHeader(file));
  std::optional<int64_t> needed = ByteSize(header.dtype, header.shape);
  if (!needed) return kBadHeader(Str("shape ", ShapeRepr(header.shape), " is too large"));
  int64_t size = *needed;
  if (std::cmp_less(file.size(), size)) return kDataCutOff(ShapeRepr(header.shape), size, file.size());
  std::optional<Array> array = Array::Allocate(header.dtype, header.shape);
  if (!array) return kNoMemory(size);

  std::span bytes(static_cast<char*>(array->data()), size);
  if (header.fortran_order) {
    // The file holds the transpose in row-major order.
    Strided stored(const_cast<char*>(file.data()), ByteSize(header.dtype),
                   Extents(header.shape.rbegin(), header.shape.rend()));
    stored.shape = header.shape;
    std::ranges::reverse(stored.strides);
    Strided(*array).CopyFrom(stored);
  } else {
    std::copy_n(file.begin(), size, bytes.begin());
  }
  if (size_t width = ByteSize(PartOf(header.dtype)); header.big_endian)
    for (size_t i = 0; i < bytes.size(); i += width) std::ranges::reverse(bytes.subspan(i, width));
  return Canonical(*array);
}

Result<Array> ReadNpy(StringRef path) {
  SORUS_TRY(FileContents file, ReadFile(path));
  Result<Array> array = DecodeNpy(file.bytes());
  return array.ok() ? array : kBadArrayFile(path, array.error()->message);
}

std::string NpyHeader(DType dtype, std::span<const int64_t> shape) {
  std::string dict = Str("{'descr': '", ByteSize(dtype) == 1 ? '|' : '<', TypeCode(dtype),
                         "', 'fortran_order': False, 'shape': ", ShapeRepr(shape), ", }");
  constexpr size_t kPreamble = kMagic.size() + 4;
  size_t size = llvm::alignTo(kPreamble + dict.size() + 1, 64) - kPreamble;
  dict.resize(size - 1, ' ');
  return Str(kMagic, '\1', '\0', static_cast<char>(size), static_cast<char>(size >> 8), dict, '\n');
}

}  // namespace sorus

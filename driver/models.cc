#include "driver/models.h"

#include "frontend/onnx/onnx.h"
#include "frontend/tensorflow/tensorflow.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, StringRef> kNoSignatures{"no-entry",
                                                   "{0} is one graph, and has no signature '{1}'"};
constexpr Diag<StringRef, std::string> kNoInput{"unknown-keyword",
                                                "the model has no input '{0}'; its inputs are {1}"};
constexpr Diag<Type, Type> kWrongInput{"wrong-argument", "the input must be {0}, not {1}"};

/// Adds the numbers of nested lists, and notes their sizes from `axis` on. False if they are ragged.
bool Flatten(const Datum& value, size_t axis, Extents& shape, std::vector<Number>& numbers) {
  if (value.number()) {
    numbers.push_back(*value.number());
    return axis == shape.size();
  }
  if (!value.items() || value.items()->kind > Compound::kList) return false;
  const std::vector<Datum>& items = value.items()->values;
  if (axis == shape.size() && numbers.empty()) shape.push_back(std::ssize(items));
  return axis < shape.size() && shape[axis] == std::ssize(items) &&
         llvm::all_of(items, [&](const Datum& item) { return Flatten(item, axis + 1, shape, numbers); });
}

/// Nothing if a number would lose more than the last digits of a float.
std::optional<Array> ToArray(const Datum& value, DType dtype) {
  Extents shape;
  std::vector<Number> numbers;
  std::optional<Array> array =
      Flatten(value, 0, shape, numbers) ? Array::Allocate(dtype, shape) : std::nullopt;
  for (size_t i = 0; array && i < numbers.size(); ++i) {
    auto exact = numbers[i].As<Complex<long double>>();
    Number own({dtype}, exact);
    bool is_rounded = IsComplex(dtype) || (IsFloat(dtype) && exact.im == 0);
    if (!is_rounded && own.As<Complex<long double>>() != exact) return std::nullopt;
    std::memcpy(static_cast<char*>(array->data()) + (i * ByteSize(dtype)), own.data(), ByteSize(dtype));
  }
  return array;
}

std::optional<Datum> Fit(const Datum& value, Type type) {
  if (type->is(Compound::kUnion)) return value.is_none() ? value : Fit(value, type->items().back());
  if (type->is_list()) {
    if (!value.items() || value.items()->kind > Compound::kList) return std::nullopt;
    std::vector<Datum> items;
    for (const Datum& item : value.items()->values) {
      std::optional<Datum> own = Fit(item, type->item(0));
      if (!own) return std::nullopt;
      items.push_back(*own);
    }
    return Datum(Compound::kList, std::move(items));
  }
  const auto* opaque = type->literal<Opaque>();
  if (opaque && !opaque->dtype) return value;
  DType dtype = opaque ? *opaque->dtype : type->dtype();
  std::optional<Array> array = value.array() ? *value.array() : ToArray(value, dtype);
  auto fits = [](Dim dim, int64_t size) { return dim.constant().value_or(size) == size; };
  if (!array || array->dtype() != dtype || (!opaque && !llvm::equal(type->shape(), array->shape(), fits)))
    return std::nullopt;
  return *array;
}

}  // namespace

bool IsModel(StringRef path, const FileSnapshot& files) {
  auto ends = [&](StringRef ending) { return path.ends_with_insensitive(ending); };
  return ends(".onnx") || ends(".pb") || ends(".pbtxt") || files.IsFolder(path);
}

Result<model::Model> ImportModel(const model::Request& request, std::optional<StringRef> bytes) {
  StringRef path = request.file.name;
  if (request.files.IsFolder(path)) return tensorflow::ImportSavedModel(path, request);
  if (llvm::sys::path::stem(path) == "saved_model" && !path.ends_with_insensitive(".onnx"))
    return tensorflow::ImportSavedModel(llvm::sys::path::parent_path(path), request);
  if (!request.entry.empty() && request.entry != "main") return kNoSignatures(path, request.entry);
  SORUS_TRY(FileContents file, bytes ? FileContents() : request.files.ReadPlain(path));
  if (path.ends_with_insensitive(".onnx")) return onnx::Import(bytes.value_or(file.bytes()), request);
  return tensorflow::ImportGraph(bytes.value_or(file.bytes()), path.ends_with_insensitive(".pbtxt"), request);
}

Error NoInput(const FuncGraph& model, StringRef name) {
  SmallVector<StringRef> names = model.ParameterNames();
  return kNoInput(name, llvm::join(names, ", ") + Suggestion(name, names)).At(model.location);
}

Result<Datum> FitToInput(const Datum& value, const Parameter& input) {
  if (std::optional<Datum> fitted = Fit(value, input.type)) return *fitted;
  return kWrongInput(input.type, Types().TypeOfDatum(value)).At(input.location);
}

}  // namespace sorus

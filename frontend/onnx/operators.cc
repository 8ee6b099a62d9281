#include "frontend/onnx/operators.h"

#include <map>

#include "frontend/onnx/dtypes.h"
#include "frontend/onnx/onnx.h"

namespace sorus::onnx {
namespace {

/// No operator of ONNX's. It converts a code that a function gets as an attribute.
constexpr Translator kDType{
    "dtype", [](Operation& o) -> Results { return o.t.Const(DTypeLiteral(o.Int("code", 0), o.t.module())); }};

}  // namespace

const Table& Operators() {
  static const Table table{AttentionOperators(),   ControlOperators(),
                           ElementwiseOperators(), GeneratorOperators(),
                           ImageOperators(),       IndexOperators(),
                           NetworkOperators(),     QuantisedOperators(),
                           RecurrentOperators(),   ReductionOperators(),
                           RegionOperators(),      ShapeOperators(),
                           SignalOperators(),      kDType};
  return table;
}

std::string NameInOpset(StringRef op, int64_t opset) {
  static const auto older = [] {
    std::multimap<StringRef, int64_t> last_opsets;
    for (StringRef name : Operators().names())
      if (int64_t last = 0; !name.split('_').second.getAsInteger(10, last))
        last_opsets.emplace(name.split('_').first, last);
    return last_opsets;
  }();
  int64_t best = INT64_MAX;
  for (auto [_, last] : llvm::make_range(older.equal_range(op)))
    if (opset <= last) best = std::min(best, last);
  return best == INT64_MAX ? op.str() : Str(op, '_', best);
}

bool IsDTypeAttribute(StringRef name) {
  return name == "to" || name.ends_with("dtype") || name == "output_datatype" || name == "stash_type" ||
         name.ends_with("precision");
}

Literal DTypeLiteral(int64_t code, Module& module) {
  if (std::optional<DType> dtype = DTypeOfCode(code)) return NumberType{*dtype};
  return code == 0 ? Literal(None()) : module.Save(NameOfCode(code));
}

}  // namespace sorus::onnx

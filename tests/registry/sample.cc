#include "tests/registry/sample.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "gtest/gtest.h"
#include "llvm/ADT/StringExtras.h"

namespace sorus {
namespace {

using Role = Operand::Role;

Array Filled(DType dtype, const Extents& shape, function_ref<Number()> next) {
  Array array = *Array::Allocate(dtype, shape);
  for (size_t at = 0; at < array.bytes(); at += ByteSize(dtype))
    std::memcpy(static_cast<char*>(array.data()) + at, next().data(), ByteSize(dtype));
  return array;
}

}  // namespace

std::vector<Datum> Sample::Arguments() const {
  std::vector<Datum> arguments;
  for (const Operand& operand : operands)
    if (IsParameter(operand)) arguments.push_back(operand.value);
  return arguments;
}

std::string Sample::Text(StringRef name) const {
  std::vector<std::string> parameters, uses;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Datum& value = operands[i].value;
    uses.push_back(IsParameter(operands[i]) ? Str("%x", i) : operands[i].text);
    if (!IsParameter(operands[i])) continue;
    std::vector<std::string> dims;
    for (int64_t size : value.shape()) dims.push_back(symbolic ? Str('N', i, '_', dims.size()) : Str(size));
    parameters.push_back(
        value.number() ? Str(uses.back(), ": ", ShortName(value.number()->type()))
                       : Str(uses.back(), ": ", ShortName(value.dtype()), '[', llvm::join(dims, ","), ']'));
  }
  return Str("graph @", name, '(', llvm::join(parameters, ", "), ") { %r = ", op->name, '(',
             llvm::join(uses, ", "), ") return %r }\n");
}

int64_t Sampler::Length() {
  constexpr int64_t kLengths[] = {0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 16, 17, 33, 67};
  return kLengths[Between(0, std::size(kLengths) - 1)];
}

Extents Sampler::AnyShape(int64_t least_rank, int64_t greatest_rank) {
  Extents shape(Between(least_rank, greatest_rank));
  do {
    for (int64_t& size : shape) size = Length();
  } while (*ByteSize(DType::kBool, shape) > 1200);
  // A few are large enough for threads and tiles.
  if (numbers != Numbers::kSmooth && shape.size() == 2 && OneIn(12)) shape = {70, 300};
  return shape;
}

Extents Sampler::Narrowed(Extents shape) {
  if (OneIn(3)) return shape;
  shape.erase(shape.begin(), shape.begin() + Between(0, shape.size()));
  for (int64_t& size : shape) size = OneIn(3) ? 1 : size;
  return shape;
}

std::vector<Number> Sampler::Specials(DType dtype) const {
  std::vector<Number> all;
  if (!IsInexact(dtype)) {
    uint64_t bits = 8 * ByteSize(dtype), top = uint64_t{1} << (bits - 1);
    for (uint64_t x : {0UL, 1UL, 2UL, -1UL, -2UL, bits - 1, bits, top - 1, top, top + 1})
      all.emplace_back(NumberType{dtype}, x);
    return all;
  }
  std::vector<double> parts{0, -0.0, 1, -1, HUGE_VAL, -HUGE_VAL, NAN};
  if (IsComplex(dtype)) {
    for (size_t i = 0; i < 3 * parts.size(); ++i)
      all.emplace_back(NumberType{dtype}, Complex<double>{parts[i / 3], parts[i * 2 % parts.size()]});
    return all;
  }
  if (numbers == Numbers::kExtreme) {
    auto [greatest, least] = dtype == DType::kF16    ? std::pair(65504., 0x1p-24)
                             : dtype == DType::kBF16 ? std::pair(0x1.fep127, 0x1p-133)
                             : dtype == DType::kF32
                                 ? std::pair(0x1.fffffep127, 0x1p-149)
                                 : std::pair(std::numeric_limits<double>::max(), 0x1p-1074);
    llvm::append_range(parts, ArrayRef<double>{greatest, -greatest, least, -least, 0.5, -1.5, 2.5, 3, 0x1p31,
                                               0x1p63, -0x1p63});
  }
  for (double x : parts) all.emplace_back(NumberType{dtype}, x);
  return all;
}

/// Floats lie about 1 and -1, so that a long product stays in range.
Number Sampler::Ordinary(DType dtype) {
  if (dtype == DType::kBool) return {{dtype}, OneIn(2)};
  if (IsInteger(dtype))
    return {{dtype}, OneIn(4) ? static_cast<int64_t>(random_()) : Between(IsSigned(dtype) ? -9 : 0, 9)};
  double size = std::exp(Between(-100'000, 100'000) / 250'000.), angle = Between(0, 6283) / 1000.;
  if (IsComplex(dtype)) return {{dtype}, Complex<double>{size * std::cos(angle), size * std::sin(angle)}};
  return {{dtype}, OneIn(2) ? size : -size};
}

Datum& Sampler::AddData(const Extents& shape, DType dtype, bool as_array) {
  std::vector<Number> specials = Specials(dtype);
  // One NaN would hide the rest of a sum, so some arrays have few specials or none.
  int64_t rarity = numbers == Numbers::kSmooth || OneIn(2) ? INT32_MAX : OneIn(2) ? 3 : 30;
  auto next = [&] { return OneIn(rarity) ? specials[Between(0, specials.size() - 1)] : Ordinary(dtype); };
  Datum value = shape.empty() && !as_array && OneIn(2) ? Datum(next()) : Filled(dtype, shape, next);
  return sample.operands.emplace_back(Operand{Role::kData, value, ""}).value;
}

int64_t Sampler::AddSpecials(size_t rank) {
  std::vector<Number> specials = Specials(sample.dtype);
  Extents shape(rank, 1);
  shape[0] = specials.size();
  auto next = specials.begin();
  sample.operands.push_back({Role::kData, Filled(sample.dtype, shape, [&] { return *next++; }), ""});
  return shape[0];
}

void Sampler::AddIndices(const Extents& shape, int64_t bound) {
  auto next = [&] { return Number({DType::kI64}, Between(0, bound - 1)); };
  sample.operands.push_back(
      {Role::kIndices, shape.empty() && OneIn(2) ? Datum(next()) : Filled(DType::kI64, shape, next), ""});
}

void Sampler::AddSizes(ArrayRef<int64_t> sizes) {
  for (int64_t size : sizes) sample.operands.push_back({Role::kSize, Number::Int(size), Str(size)});
}

void Sampler::AddConstant(std::string text, Datum value) {
  sample.operands.push_back({Role::kConstant, std::move(value), std::move(text)});
}

std::vector<Sample> SamplesOf(const OpDef& op, DType dtype, int count, Numbers numbers) {
  const Recipe& recipe = *FindRecipe(op);
  std::string key = Str(op.name, ShortName(dtype), GTEST_FLAG_GET(random_seed));
  std::seed_seq seed(key.begin(), key.end());
  std::mt19937_64 random(seed);
  std::vector<Sample> samples;
  for (int i = 0; i < count; ++i) {
    samples.push_back({.op = &op, .dtype = dtype, .symbolic = i % 2 == 1, .ulps = recipe.ulps});
    Sampler sampler(samples.back(), i, numbers, random);
    recipe.make(sampler);
  }
  return samples;
}

}  // namespace sorus

// The error of the math functions, in units of the last place, against the C library in long double. Vectors
// must also give the bits that the interpreter's scalars do.
#include <bit>
#include <cmath>
#include <random>

#include "gtest/gtest.h"
#include "tests/backend/native/compare.h"

namespace sorus {
namespace {

using Long = long double;

struct Function {
  const char* name;
  Long (*exact)(Long, Long);
  double reach;  // Half of the arguments lie within this. The rest have random bits.
  double ulps_in_f64 = 4;
};

const Function kFunctions[] = {
    {"exp", [](Long x, Long) { return std::exp(x); }, 750, 0.75},
    {"expm1", [](Long x, Long) { return std::expm1(x); }, 50},
    {"log", [](Long x, Long) { return std::log(x); }, 3, 0.75},
    {"log1p", [](Long x, Long) { return std::log1p(x); }, 2},
    {"log2", [](Long x, Long) { return std::log2(x); }, 3, 0.75},
    {"log10", [](Long x, Long) { return std::log10(x); }, 3},
    {"sin", [](Long x, Long) { return std::sin(x); }, 7e4, 0.75},
    {"cos", [](Long x, Long) { return std::cos(x); }, 7e4, 0.75},
    {"tan", [](Long x, Long) { return std::tan(x); }, 7e4},
    {"asin", [](Long x, Long) { return std::asin(x); }, 1.01},
    {"acos", [](Long x, Long) { return std::acos(x); }, 1.01},
    {"atan", [](Long x, Long) { return std::atan(x); }, 4},
    {"sinh", [](Long x, Long) { return std::sinh(x); }, 750},
    {"cosh", [](Long x, Long) { return std::cosh(x); }, 750},
    {"asinh", [](Long x, Long) { return std::asinh(x); }, 4},
    {"acosh", [](Long x, Long) { return std::acosh(x); }, 4},
    {"atanh", [](Long x, Long) { return std::atanh(x); }, 1.01},
    {"atan2", [](Long x, Long y) { return std::atan2(x, y); }, 3},
    {"hypot", [](Long x, Long y) { return std::hypot(x, y); }, 3, 0.75},
    {"tanh", [](Long x, Long) { return std::tanh(x); }, 20},
    {"erf", [](Long x, Long) { return std::erf(x); }, 7},
    {"sqrt", [](Long x, Long) { return std::sqrt(x); }, 10},
    {"power", [](Long x, Long y) { return std::pow(x, y); }, 3, 2},
};

template <typename T>
double Ulps(T got, Long exact) {
  T nearest = static_cast<T>(exact);
  if (std::isnan(nearest)) return std::isnan(got) ? 0 : HUGE_VAL;
  if (std::isinf(nearest) || exact == 0)
    return got == nearest && std::signbit(got) == std::signbit(nearest) ? 0 : HUGE_VAL;
  if (std::isnan(got)) return HUGE_VAL;
  using Limits = std::numeric_limits<T>;
  int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return std::ldexp(std::abs(got - exact), Limits::digits - 1 - exponent);
}

template <typename T, typename Bits>
void Measure(DType dtype, const Function& function, const std::string& cpu) {
  constexpr int64_t kCount = 100'000;
  constexpr T kSpecial[] = {0,
                            -0.0,
                            1,
                            -1,
                            INFINITY,
                            -INFINITY,
                            NAN,
                            std::numeric_limits<T>::max(),
                            std::numeric_limits<T>::denorm_min()};
  constexpr int64_t kSpecials = std::size(kSpecial);
  StringRef name = function.name;
  bool binary = name == "power" || name == "atan2" || name == "hypot";
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<double> unit(-1, 1);
  Array x = *Array::Allocate(dtype, {kCount}), y = *Array::Allocate(dtype, {kCount});
  std::span<T> xs = x.elements<T>(), ys = y.elements<T>();
  for (int64_t i = 0; i < kCount; ++i) {
    xs[i] = i % 2 ? std::bit_cast<T>(static_cast<Bits>(random()))
                  : function.reach * std::pow(unit(random), (i % 6) + 1);
    if (i % 16 == 0) xs[i] = std::round(xs[i]) * M_PI_2;
    // A power is hardest when it is nearly out of range.
    ys[i] = unit(random) * std::log(std::numeric_limits<T>::max()) / std::log(std::abs(xs[i]));
    if (i % 5 == 0) ys[i] = std::round(ys[i]);
    if (i % 7 == 0) ys[i] = std::round(8 * unit(random)) / 2;
    // Plain products are less exact than this test asks, and have one of their own.
    if (ys[i] == 5 || ys[i] == 6) ys[i] = -ys[i];
    // The others are hardest when their operands are about as large.
    if (name != "power")
      ys[i] = i % 3 ? xs[i] * 2 * unit(random) : std::bit_cast<T>(static_cast<Bits>(random()));
    if (i < kSpecials * kSpecials) xs[i] = kSpecial[i % kSpecials], ys[i] = kSpecial[i / kSpecials];
  }
  Compiled program(Str("graph @main(%x: ", ShortName(dtype), "[N], %y: ", ShortName(dtype),
                       "[N]) { %r = ", function.name, binary ? "(%x, %y)" : "(%x)", " return %r }"),
                   {.cpu = cpu});
  bool has_rare_lanes = function.reach > 1e4 || name == "power";
  if (!cpu.empty()) EXPECT_LE(program.Count("call void @sorus_map_lanes"), has_rare_lanes ? 2 : 0);
  program.ExpectAgreement({x, y}, 0);
  Compiled scalar(Str("graph @main(%x: ", ShortName(dtype), ", %y: ", ShortName(dtype),
                      ") { %r = ", function.name, binary ? "(%x, %y)" : "(%x)", " return %r }"),
                  {.cpu = cpu});
  for (int64_t i = 0; i < 500; ++i)
    scalar.ExpectAgreement({Number({dtype}, xs[i]), Number({dtype}, ys[i])}, 0);
  Datum result = *program.Run({x, y});
  double worst = 0;
  int64_t at = 0;
  for (int64_t i = 0; T got : result.array()->elements<T>()) {
    if (double error = Ulps(got, function.exact(xs[i], ys[i])); error > worst) worst = error, at = i;
    ++i;
  }
  testing::Test::RecordProperty(Str(function.name, '_', ShortName(dtype), cpu), std::to_string(worst));
  EXPECT_LE(worst, dtype == DType::kF64 ? function.ulps_in_f64 : 4)
      << function.name << " for " << cpu << " at " << xs[at] << ", " << ys[at];
}

/// Each whole exponent as a constant and at run time, in vectors and in the interpreter.
template <typename T>
void MeasureWholePowers(DType dtype, const std::string& cpu) {
  using Limits = std::numeric_limits<T>;
  std::string head = Str("graph @main(%x: ", ShortName(dtype), "[N], %y: ", ShortName(dtype), ") { %r = ");
  Compiled variable(head + "power(%x, %y) return %r }", {.cpu = cpu});
  for (int n = -33; n <= 33; ++n) {
    std::vector<T> bases{0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, Limits::max(), Limits::denorm_min()};
    for (int i = 1; i < 5000; ++i) bases.push_back(std::sin(i) * 3);
    // The last that do not overflow, and the first that lose bits or vanish.
    for (Long edge : {Limits::max(), Limits::min(), Limits::denorm_min()}) {
      if (n == 0) break;
      T root = std::pow(edge, Long{1} / n);
      for (int i = -8; i <= 8; ++i) bases.push_back(root * (1 + (i * Long{Limits::epsilon()} / 2)));
    }
    Array x = *Array::Allocate(dtype, {std::ssize(bases)});
    llvm::copy(bases, x.elements<T>().begin());
    Number y({dtype}, n);
    variable.ExpectAgreement({x, y}, 0);
    if (n % 6 == 0 || n % 7 == 0 || std::abs(n) == 31)
      Compiled(Str(head, "power(%x, ", ShortName(dtype), "(", n, ")) return %r }"), {.cpu = cpu})
          .ExpectAgreement({x, y}, 0);
    Datum result = *variable.Run({x, y});
    // The rounding of a plain product may take it just across the greatest number.
    auto bounded = [&](Long z) {
      return 0 < n && n <= 6 ? std::clamp<Long>(z, -Limits::max(), Limits::max()) : z;
    };
    for (auto [base, got] : llvm::zip(bases, result.array()->elements<T>()))
      EXPECT_LE(Ulps<T>(bounded(got), bounded(std::pow(Long{base}, n))), 4)
          << base << " ** " << n << ' ' << cpu;
  }
}

TEST(VectorMath, WholePowersAgreeAndAreWithinFourUlp) {
  for (const std::string& cpu : RunnableCpus()) {
    MeasureWholePowers<float>(DType::kF32, cpu);
    MeasureWholePowers<double>(DType::kF64, cpu);
  }
}

TEST(VectorMath, IsWithinFourUlpInSinglePrecision) {
  for (const std::string& cpu : RunnableCpus())
    for (const Function& function : kFunctions) Measure<float, uint32_t>(DType::kF32, function, cpu);
}

TEST(VectorMath, IsWithinFourUlpInDoublePrecision) {
  for (const std::string& cpu : RunnableCpus())
    for (const Function& function : kFunctions) Measure<double, uint64_t>(DType::kF64, function, cpu);
}

}  // namespace
}  // namespace sorus

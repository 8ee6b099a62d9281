// Holds each operator's derivatives to finite differences, and its batching rule to a loop.
#include <cstring>
#include <valarray>

#include "backend/interpreter/interpreter.h"
#include "llvm/ADT/StringExtras.h"
#include "optimizer/pipeline.h"
#include "tests/registry/registry.h"
#include "tests/support/program.h"

namespace sorus {
namespace {

using Parts = std::valarray<double>;

bool IsDouble(DType dtype) { return PartOf(dtype) == DType::kF64; }

size_t Bytes(const Datum& x) { return *ByteSize(x.dtype(), x.shape()); }
StringRef BytesOf(const Datum& x) { return {static_cast<const char*>(x.data()), Bytes(x)}; }
Parts PartsOf(const Datum& x) { return {static_cast<const double*>(x.data()), Bytes(x) / sizeof(double)}; }

/// A new value of the same type.
Datum Blank(const Datum& x) {
  return x.number() ? x : Datum(*Array::Allocate(x.dtype(), Extents(x.shape().begin(), x.shape().end())));
}

Datum With(const Datum& like, const Parts& parts) {
  Datum made = Blank(like);
  std::copy(std::begin(parts), std::end(parts), static_cast<double*>(made.data()));
  return made;
}

Parts Direction(const Datum& like) {
  Parts parts = PartsOf(like);
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = std::sin(1. + (i * i));
  return parts;
}

double Dot(const Parts& a, const Parts& b) { return std::inner_product(begin(a), end(a), begin(b), 0.); }

Result<Datum> Interpreted(const std::string& text, ArrayRef<Datum> arguments) {
  Program program(text);
  if (!program.error().empty()) return Error({"invalid", program.error() + text});
  SORUS_CHECK(Optimize(program.module(), {.passes = "expand"}));
  if (Program expanded(program.text()); !expanded.error().empty())
    return Error({"invalid", expanded.error() + program.text()});
  return Interpret(program.module())->Run(arguments, {});
}

/// The sample's graph with more parameters. `before` makes operand i as %in, and `after` makes %out from %r.
std::string Around(const Sample& sample, size_t i, StringRef more, StringRef before, StringRef after) {
  std::string text = sample.Text();
  auto [head, body] = StringRef(text).split(") { ");
  std::string call = body.split(" return").first.str(), name = Str("%x", i);
  call.replace(call.find(name), name.size(), "%in");
  return Str(head, ", ", more, ") { ", before, ' ', call, ' ', after, " return %out }");
}

std::string TypeText(const Datum& x) {
  Context context;
  return Str(context.TypeOfDatum(x));
}

void CheckDerivatives(const Sample& sample, size_t i, size_t& compared) {
  constexpr double kStep = 1e-7;
  const Datum& x = sample.operands[i].value;
  Parts dx = Direction(x);
  auto at = [&](double step) {
    Sample moved = sample;
    moved.operands[i].value = With(x, PartsOf(x) + step * dx);
    return *Interpreted(moved.Text(), moved.Arguments());
  };
  Datum y = at(0);
  if (!IsDouble(y.dtype())) return;
  Parts slope = (PartsOf(at(kStep)) - PartsOf(at(-kStep))) / (2 * kStep), dy = Direction(y);
  auto run = [&](const Datum& extra, StringRef before, StringRef after) {
    std::vector<Datum> arguments = sample.Arguments();
    arguments.push_back(extra);
    return Interpreted(Around(sample, i, Str("%d: ", TypeText(extra)), before, after), arguments);
  };
  Result<Datum> tangent = run(With(x, dx), Str("%in = perturb(%x", i, ", %d)"), "%out = tangents(%r)");
  Result<Datum> adjoint =
      run(With(y, dy), Str("%in = watch(%x", i, ")"), "%s = seed(%r, %d) %out = gradient(%in)");
  ASSERT_EQ(tangent.ok(), adjoint.ok()) << (tangent.ok() ? adjoint : tangent).error()->message;
  ASSERT_TRUE(tangent.ok() || tangent.error()->name == "unsupported") << tangent.error()->message;
  if (!tangent.ok()) return;
  ++compared;

  Parts forward = PartsOf(tangent->items()->values[0]);
  ASSERT_EQ(forward.size(), slope.size());
  // Outside a function's domain there is nothing to compare.
  bool everywhere = true;
  for (size_t k = 0; k < slope.size(); ++k) {
    everywhere &= std::isfinite(slope[k]) && std::isfinite(forward[k]);
    if (std::isfinite(slope[k]))
      ASSERT_NEAR(forward[k], slope[k], 1e-5 * (1 + std::abs(slope[k]))) << "operand " << i << " at " << k;
  }
  if (everywhere)
    EXPECT_NEAR(Dot(PartsOf(adjoint->items()->values[0]), dx), Dot(forward, dy),
                1e-9 * (1 + Dot(abs(forward), abs(dy))))
        << "operand " << i;
}

TEST_P(Registry, DerivativesAgreeWithFiniteDifferences) {
  size_t compared = 0;
  ForEachSample(10, Numbers::kSmooth, [&](const Sample& sample) {
    if (!IsDouble(sample.dtype)) return;
    for (auto [i, operand] : llvm::enumerate(sample.operands))
      if (operand.role == Operand::Role::kData && IsDouble(operand.value.dtype()))
        CheckDerivatives(sample, i, compared);
  });
  constexpr StringRef kWithout[] = {"equal",      "not_equal",        "less",
                                    "less_equal", "argsort",          "searchsorted",
                                    "iota",       "scatter_multiply", "byteswap"};
  if (FindRecipe(op())->takes(DType::kF64) && !llvm::is_contained(kWithout, op().name))
    EXPECT_GT(compared, 0);
}

/// Operand i is the same in both lanes, but for the order of its elements in the second.
void CheckBatch(const Sample& sample, size_t i) {
  const Datum& x = sample.operands[i].value;
  if (x.array() && x.shape().empty()) return;
  Extents shape{2};
  llvm::append_range(shape, x.shape());
  Sample second = sample;
  Datum& other = second.operands[i].value = Blank(x);
  Datum all = *Array::Allocate(x.dtype(), shape);
  size_t width = ByteSize(x.dtype()), bytes = Bytes(x);
  for (size_t at = 0; at < bytes; at += width)
    std::memcpy(static_cast<char*>(other.data()) + at, BytesOf(x).end() - at - width, width);
  llvm::copy(BytesOf(other), llvm::copy(BytesOf(x), static_cast<char*>(all.data())));

  std::vector<Datum> arguments = sample.Arguments();
  arguments.push_back(all);
  Result<Datum> both = Interpreted(
      Around(sample, i, Str("%all: ", TypeText(all)), "%in = lane(%all)", "%out = stack_lanes(2, %r)"),
      arguments);
  ASSERT_TRUE(both.ok()) << both.error()->message;
  auto alone = [](const Sample& each) { return BytesOf(*Interpreted(each.Text(), each.Arguments())).str(); };
  EXPECT_TRUE(BytesOf(both->items()->values[0]) == alone(sample) + alone(second)) << "operand " << i;
}

TEST_P(Registry, BatchingAgreesWithALoop) {
  ForEachSample(6, Numbers::kSmooth, [&](const Sample& sample) {
    if (sample.dtype != DType::kF64 && sample.dtype != DType::kI32 && sample.dtype != DType::kC128) return;
    for (auto [i, operand] : llvm::enumerate(sample.operands))
      // Lanes cannot share the memory that a write changes.
      if (operand.role <= Operand::Role::kIndices && (i == 0 || op().effect != Effect::kOrdered))
        CheckBatch(sample, i);
  });
  EXPECT_TRUE(op().batch || llvm::is_contained({StringRef("iota"), StringRef("nonzero")}, op().name));
}

}  // namespace
}  // namespace sorus

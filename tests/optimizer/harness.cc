#include "tests/optimizer/harness.h"

#include <cmath>
#include <random>

#include "abstract/type_check.h"
#include "backend/interpreter/interpreter.h"
#include "gtest/gtest.h"
#include "ir/blocks.h"
#include "llvm/ADT/StringExtras.h"
#include "runtime/format.h"

namespace sorus {
namespace {

constexpr int kSamples = 24;
constexpr uint64_t kStepLimit = 5000;

class Sampler {
 public:
  explicit Sampler(int seed) : random_(seed), extreme_(seed % 3 == 2) {}

  Datum Sample(Type type) {
    if (type->is_scalar()) return SampleNumber(type->number_type());
    if (type->is_aggregate()) {
      std::vector<Datum> items;
      for (Type item : type->items()) items.push_back(Sample(item));
      return {type->compound(), items};
    }
    Extents shape;
    for (Dim dim : type->shape())
      shape.push_back(Evaluate(
          dim, [&](const Atom& symbol) { return sizes_.try_emplace(&symbol, random_() % 4).first->second; }));
    Array array = *Array::Allocate(type->dtype(), shape);
    VisitDType(type->dtype(), [&]<typename T>(T) {
      for (T& element : array.elements<T>()) element = SampleNumber({type->dtype()}).As<T>();
    });
    return array;
  }

 private:
  Number SampleNumber(NumberType type) {
    constexpr double kReals[] = {0.0, -0.0, NAN, INFINITY, -INFINITY, 0.5, -2, 3, 4};
    if (type.dtype == DType::kBool) return {type, random_() % 2};
    if (IsFloat(type.dtype)) return {type, kReals[random_() % std::size(kReals)]};
    if (extreme_ && random_() % 2) return {type, random_() % 2 ? Interval().low : Interval().high};
    return {type, static_cast<int64_t>(random_() % 8) - 2};
  }

  std::mt19937 random_;
  bool extreme_;
  llvm::DenseMap<const Atom*, int64_t> sizes_;
};

}  // namespace

Optimized::Optimized(StringRef text, OptimizeOptions options) : program_(text) {
  Module& module = program_.module();
  EXPECT_EQ(program_.error(), "") << text.str();
  if (!program_.error().empty()) return;
  std::unique_ptr<Executable> before = Interpret(module, kStepLimit);
  StringRef last;
  options.after_pass = options.after_rule = [&](StringRef name) { return last = name, Verify(module); };
  options.statistics = &statistics_;
  std::string problem = Describe(Optimize(module, options));
  EXPECT_EQ(problem, "") << "after " << last.str() << " in\n" << text.str() << '\n' << program_.text();
  if (!problem.empty()) return;

  Program reread(program_.text());
  EXPECT_EQ(reread.error(), "") << program_.text();
  std::unique_ptr<Executable> after = Interpret(module, 2 * kStepLimit);
  int compared = 0;
  for (int seed = 0; seed < kSamples; ++seed) {
    Sampler sampler(seed);
    std::vector<Datum> arguments;
    for (Parameter* parameter : module.roots[0]->parameters())
      arguments.push_back(sampler.Sample(parameter->type));
    std::string expected = Outcome(*before, arguments);
    if (StringRef(expected).contains(kStepLimitError) || StringRef(expected).contains("MemoryError"))
      continue;
    ++compared;
    std::string actual = Outcome(*after, arguments);
    if (actual == expected) continue;
    ADD_FAILURE() << Repr(Datum(Compound::kTuple, arguments)) << " gives " << actual << ", not " << expected
                  << ", in\n"
                  << text.str() << '\n'
                  << program_.text();
    return;
  }
  EXPECT_GT(compared, 0) << text.str();
}

std::string Optimized::outline() {
  std::string text;
  llvm::raw_string_ostream out(text);
  llvm::ListSeparator separator("; ");
  for (FuncGraph* graph : ReachableGraphs(program_.module().roots[0])) {
    out << separator << graph->name << '/' << graph->parameters().size() << ':';
    for (Apply& apply : graph->body())
      out << ' ' << (apply.primitive() ? apply.primitive()->name : Str('@', apply.callee()->name));
  }
  return text;
}

}  // namespace sorus

// Random programs whose objects alias, and which write to the caller's memory and publish. Each pass must
// keep their meaning, and their derivatives must agree with finite differences.
#include "backend/interpreter/interpreter.h"
#include "backend/native/native.h"
#include "optimizer/copy.h"
#include "tests/optimizer/random.h"
#include "tests/optimizer/random_text.h"
#include "tests/support/program.h"
#include "workbench/check.h"

namespace sorus {
namespace {

constexpr StringRef kDeclaration = "type Cell = (f64, f64[?], ref[Cell])\n";
constexpr StringRef kParameters = "%k: i64, %c: bool, %v: f64[64], %x: f64, %r: ref[Cell]";

/// Every vector has 64 elements or more.
class Generator final : public RandomText {
 public:
  Generator(unsigned seed, bool has_checkpoints) : RandomText(seed), has_checkpoints_(has_checkpoints) {}

  std::string Text() { return Functions("@f") + checkpoints_; }

 private:
  static constexpr size_t kNumber = 3, kObject = 4;

  std::vector<std::string> Types(const std::string& /*size*/) const override {
    return {"i64", "bool", "f64[64]", "f64", "ref[Cell]"};
  }

  template <typename... Operands>
  std::string Call(Scope& scope, StringRef callee, const Operands&... operands) {
    return Let(scope, Str(callee, '(', llvm::join(std::vector<std::string>{Str(operands)...}, ", "), ')'));
  }

  /// A number that depends on both, and stays small.
  std::string Mix(Scope& scope, const std::string& x, const std::string& y) {
    return Call(scope, "sin", Call(scope, OneOf({"add", "multiply"}), x, y));
  }

  std::string NewVector(Scope& scope, size_t size) {
    std::string ramp =
        Call(scope, "multiply", Call(scope, "cast", Call(scope, "iota", size), "f64"), "f64(0.01)");
    return Mix(scope, ramp, Pick(scope, kNumber));
  }

  std::string Element(Scope& scope, const std::string& vector, const std::string& index) {
    return Call(scope, "slice", vector, index, "None", 1);
  }

  void StoreElement(Scope& scope, const std::string& object, const std::string& value,
                    const std::string& index) {
    std::string taken = Call(scope, "ref_take", object, 1);
    Call(scope, "ref_store", object, 1, Call(scope, "update", taken, value, index, "None", 1));
  }

  /// A loop over elements, which may be vectorised.
  void Sweep(Scope& scope) {
    Scope header = Child(scope), body = Child(header), exit = Child(header);
    std::string i = Name('%'), vector = Name('%'), latest = vector;
    std::string step = Call(scope, "cast", Call(scope, "remainder", Pick(scope, kInteger), "i64(3)"), "int");
    auto index = [&] { return Call(body, "add", Below(3) ? i : Call(body, "multiply", i, step), Below(2)); };
    std::string value = Pick(scope, kNumber);
    for (size_t count = 1 + Below(4); count-- > 0;) {
      std::string object = Pick(scope, kObject);
      std::string source = Below(2) ? latest : Call(body, "ref_load", Pick(scope, kObject), 1);
      value = Mix(body, Element(body, source, index()), value);
      switch (Below(6)) {
        case 0:
        case 1: latest = Call(body, "write", latest, value, index(), "None", 1); break;
        case 2: StoreElement(body, object, value, index()); break;
        case 3: {
          std::string term = Call(body, "multiply", value, "f64(0.02)");
          std::string total = Call(body, "add", Call(body, "ref_load", object, 0), term);
          Call(body, "ref_store", object, 0, total);
          if (Below(2)) Call(body, "publish", Below(2), R"("total")", total);
          break;
        }
        case 4: Call(body, "publish", Pick(scope, kInteger), R"("last")", value); break;
        default:
          Call(body, "check", Call(body, "less", i, Below(8) ? 99 : 20), R"("IndexError")", R"("far")");
      }
    }
    Close(header, body, "", Call(body, header.graph, Call(body, "add", i, 1), latest));
    Close(header, exit, "", vector);
    Close(scope, header, Str(i, ": int, ", vector, ": f64[64]"),
          Call(header, "switch", Call(header, "less", i, 26), body.graph, exit.graph));
    scope.values[kVector].push_back(Call(scope, header.graph, 0, Pick(scope, kVector)));
  }

  void Checkpoint(Scope& scope) {
    std::string name = Name('@');
    std::string object = Below(2) ? "%r" : "%own";
    checkpoints_ += Str("graph ", name, '(', kParameters, R"() never_inline {
      %marker = checkpoint()
      %own: ref[Cell] = ref_new()
      %0 = ref_store(%own, 0, %x)
      %1 = ref_store(%own, 2, %own)
      %copy = private(%v)
      %2 = ref_store(%own, 1, %copy)
      %all = @f)",
                        Below(functions()), "(%k, %c, %v, %x, ", object, R"()
      %y = tuple_getitem(%all, 3)
      return %y
    })",
                        '\n');
    Define(scope, kNumber, Str(name, '(', All(scope), ')'));
  }

  void PlainStatement(Scope& scope) override {
    std::string x = Pick(scope, kNumber), y = Pick(scope, kNumber), object = Pick(scope, kObject);
    std::string vector = Pick(scope, kVector), index = Call(scope, "and", Pick(scope, kInteger), "i64(3)");
    auto blend = [&](const std::string& number) { scope.values[kNumber].push_back(Mix(scope, number, y)); };
    switch (Below(17)) {
      case 0: return Define(scope, kInteger, Str("add(", index, ", i64(1))"));
      case 1: return Define(scope, kTruth, Str("ref_same(", object, ", ", Pick(scope, kObject), ')'));
      case 2:
      case 3: {
        std::string fields = Str(x, ", ", NewVector(scope, 64 + Below(2)), ", ", object);
        return scope.values[kObject].push_back(Let(scope, Str("ref_new(", fields, ')'), "ref[Cell]"));
      }
      case 4: return blend(Call(scope, "ref_load", object, 0));
      case 5: return blend(Element(scope, Call(scope, "ref_load", object, 1), index));
      case 6: return Define(scope, kObject, Str("ref_load(", object, ", 2)"));
      case 7: return void(Call(scope, "ref_store", object, 0, Below(4) ? x : "f64(0.5)"));
      case 8: return void(Call(scope, "ref_store", object, 1, NewVector(scope, 64 + Below(2))));
      case 9: return void(Call(scope, "ref_store", object, 2, Pick(scope, kObject)));
      case 10: return StoreElement(scope, object, Below(4) ? x : "f64(0.5)", index);
      case 11: {
        std::string target = Below(4) ? vector : Call(scope, "private", vector);
        return Define(scope, kVector, Str("write(", target, ", ", x, ", ", index, ", None, 1)"));
      }
      case 12: {
        std::string values = Call(scope, "strided", Call(scope, "ref_load", object, 1), 1, 2, index, 3, 1);
        return scope.values[kVector].push_back(
            Call(scope, "write_strided", vector, values, 0, 2, 2, 3, index));
      }
      case 13: return blend(Element(scope, vector, index));
      case 14:
        if (has_checkpoints_ && functions() > 0) return Checkpoint(scope);
        return void(Call(scope, "publish", index, R"("object")", object));
      default: return Sweep(scope);
    }
  }

  bool has_checkpoints_;
  std::string checkpoints_;
};

/// Gives one number that depends on all that @f gives or leaves in its object.
std::string Loss() {
  return Str("graph @loss(", kParameters, R"() {
  %all = @f(%k, %c, %v, %x, %r)
  %vector = tuple_getitem(%all, 2)
  %number = tuple_getitem(%all, 3)
  %object = tuple_getitem(%all, 4)
  %held = ref_load(%r, 0)
  %elements = ref_load(%object, 1)
  %0 = reduce_sum(%vector, 0)
  %1 = reduce_sum(%elements, 0)
  %2 = add(%0, %1)
  %3 = add(%number, %held)
  %y = add(%2, %3)
  return %y
}
)");
}

/// Calls a function twice on one object, so that the second call finds what the first has left there.
std::string Main(StringRef callee) {
  return Str(R"(graph @main(%k: i64, %c: bool, %v: f64[64], %w: f64[64], %x: f64) {
    %r: ref[Cell] = ref_new()
    %0 = ref_store(%r, 0, f64(0.25))
    %copy = private(%v)
    %1 = ref_store(%r, 1, %copy)
    %2 = ref_store(%r, 2, %r)
    %first = )",
             callee, "(%k, %c, %v, f64(0.7), %r) %second = ", callee, R"((%k, %c, %w, %x, %r)
    %both = make_tuple(%second, %first, %r)
    return %both
  }
  )");
}

/// Adds the derivative of a function along its number, under that function's name and one more letter.
std::string Derivative(const std::string& callee, bool reverse) {
  return Str("graph ", callee, "d(", kParameters,
             ") never_inline { %in = ", reverse ? "watch(%x)" : "perturb(%x, f64(1))", " %y = ", callee,
             "(%k, %c, %v, %in, %r) ",
             reverse ? "%0 = seed(%y, f64(1)) %all = gradient(%in)" : "%all = tangents(%y)",
             " %slope = tuple_getitem(%all, 0) return %slope }\n");
}

constexpr double kRounding = 1e-9;  // Of sums that are vectorised.

Status CheckPasses(Module& module, unsigned seed) {
  CheckOptions options{.samples = 0, .tolerance = kRounding, .step_limit = 20'000};
  // Every third sample has only ordinary numbers, whose sums hardly depend on their order.
  for (unsigned i = 0; i < 4; ++i)
    options.inputs.push_back(*SampleArguments(*module.roots[0], 3 * (seed + i)));
  Result<Reference> reference = Reference::Record(module, options);
  if (!reference.ok()) return Ok();
  Module spare(module.types());
  CopyModule(module, spare);
  SORUS_CHECK(OptimizeChecked(module, {}, {.reference = &*reference}));
  if (seed % 4 == 0) {
    SORUS_TRY(std::unique_ptr<Executable> native, CompileNative(module, {}));
    if (Status status = reference->Compare(*native); !status.ok())
      return Blame("native code", status.error());
  }
  return OptimizeChecked(spare, {.passes = RandomPasses(seed)},
                         {.round_trip = true, .reference = &*reference});
}

TEST(RandomObjects, KeepTheirMeaningAfterEachPass) {
  for (unsigned seed : RandomSeeds(12)) {
    std::string text = Str(kDeclaration, Main("@loss"), Loss(), Generator(seed, false).Text());
    Program program(text);
    ASSERT_EQ(program.error(), "") << text;
    Status status = CheckPasses(program.module(), seed);
    ASSERT_TRUE(status.ok()) << "seed " << seed << ", then " << RandomPasses(seed) << ": "
                             << Render(*status.error(), program.context().sources) << text;
  }
}

/// A program with its transforms expanded, as a function of one number.
class Curve {
 public:
  Curve(const std::string& text, unsigned seed) : program_(text), seed_(seed) {
    EXPECT_EQ(program_.error(), "");
    EXPECT_EQ(Describe(Optimize(program_.module(), {.passes = seed % 2 ? "expand" : "default"})), "");
    EXPECT_EQ(Describe(Inspect(program_.module(), {})), "");
  }

  struct Point {
    Result<Datum> result;
    std::string written;  ///< The elements of the vectors afterwards.
    std::string published;
    double y() const { return result->items()->values[0].number()->As<double>(); }
  };

  Point At(double x) {
    Arguments arguments = *SampleArguments(*program_.module().roots[0], 3 * seed_);
    arguments.back() = Number({DType::kF64}, x);
    Effects effects;
    Point point{Interpret(program_.module(), 2'000'000)->Run(arguments, {.effects = &effects})};
    for (const Datum& vector : {arguments[2], arguments[3]})
      for (double element : vector.array()->elements<double>())
        point.written += Str(std::lround(element * 1e6), ' ');
    for (const Publication& each : effects.published)
      point.published += Str(
          each.handle, each.value.number() ? std::lround(each.value.number()->As<double>() * 1e6) : 0, ' ');
    return point;
  }

 private:
  Program program_;
  unsigned seed_;
};

TEST(RandomObjects, HaveTheDerivativesOfFiniteDifferences) {
  constexpr double kAt = 0.4, kStep = 1e-6;
  size_t count = 0, compared = 0;
  for (unsigned seed : RandomSeeds(48)) {
    std::string functions = Loss() + Generator(seed, true).Text(), callee = "@loss";
    auto curve = std::make_unique<Curve>(Str(kDeclaration, Main(callee), functions), seed);
    for (bool reverse : {(seed & 2) == 0, (seed & 4) == 0}) {
      ++count;
      functions += Derivative(callee, reverse);
      callee += 'd';
      std::string text = Str(kDeclaration, Main(callee), functions);
      SCOPED_TRACE(Str("seed ", seed, ", ", callee, '\n', text));
      auto derivative = std::make_unique<Curve>(text, seed);
      ASSERT_FALSE(HasFailure());
      Curve::Point plain = curve->At(kAt), point = derivative->At(kAt);
      if (!plain.result.ok() && plain.result.error()->name != "KeyError" &&
          plain.result.error()->name != "IndexError")
        break;
      ASSERT_EQ(point.result.ok(), plain.result.ok())
          << (point.result.ok() ? plain : point).result.error()->message;
      ASSERT_EQ(point.written, plain.written);
      ASSERT_EQ(point.published, plain.published);
      if (!plain.result.ok()) break;
      double slope = (curve->At(kAt + kStep).y() - curve->At(kAt - kStep).y()) / (2 * kStep);
      ASSERT_NEAR(point.y(), slope, 1e-4 * (1 + std::abs(slope)));
      compared += slope != 0;
      curve = std::move(derivative);
    }
  }
  EXPECT_GT(compared, count / 3);
}

}  // namespace
}  // namespace sorus

#include "embed/program.h"

#include <fstream>
#include <thread>

#include "embed/c_api.h"
#include "embed/plugin.h"
#include "gmock/gmock.h"
#include "runtime/values/format.h"

namespace sorus {
namespace {

using testing::HasSubstr;

template <typename T>
std::string NameOf(const Result<T>& result) {
  return result.ok() ? "" : result.error()->name;
}

Datum Ramp(int64_t count) {
  Array array = *Array::Allocate(DType::kF64, {count});
  for (int64_t i = 0; i < count; ++i) array.elements<double>()[i] = i;
  return array;
}

Program Loaded(StringRef body) {
  Program program;
  EXPECT_EQ(NameOf(program.LoadText("p.py", Str("import numpy as np, sorus\ndef main(x):\n    ", body))), "");
  return program;
}

std::string Outcome(Program& program, const Datum& argument, const CompileOptions& options = {}) {
  if (Status status = program.Compile(options); !status.ok()) return program.Explain(*status.error());
  Result<Datum> result = program.Run(argument);
  return result.ok() ? Repr(*result) : result.error()->name;
}

TEST(Program, KeepsWhatItLoaded) {
  std::string path = testing::TempDir() + "keeps_what_it_loaded.pbtxt";
  std::ofstream(path)
      << R"(node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_DOUBLE } } }
                            node { name: "y" op: "Neg" input: "x" })";
  Program program;
  ASSERT_EQ(NameOf(program.Load(path)), "");
  ASSERT_EQ(NameOf(program.Infer({{"x", "f64[N]"}})), "");
  std::ofstream(path) << "cut off";
  EXPECT_EQ(Outcome(program, Ramp(2)), "[array([-0., -1.])]");
  std::remove(path.c_str());
}

TEST(Program, AnswersQueries) {
  Program program = Loaded("k = 2 + 1; a = np.tile(x, k); b = np.concatenate((x, x, x)); return a + b");
  ASSERT_EQ(NameOf(program.Infer({{"x", "f64[N]"}})), "");
  Dim size = program.Find("a")->type->dim(0);
  EXPECT_TRUE(ProvablyEqual(size, program.Find("b")->type->dim(0)));
  EXPECT_EQ(SizeAt(size, {{"N", 5}}), 15);
  EXPECT_EQ(SizeAt(size, {{"M", 5}}), std::nullopt);
  EXPECT_EQ(SizeAt(size, {{"N", INT64_MAX}}), std::nullopt);
  EXPECT_EQ(Repr(*program.Find("k")->constant), "3");
  EXPECT_EQ(program.Find("nothing"), nullptr);
  EXPECT_EQ(Outcome(program, Ramp(1)), "array([0., 0., 0.])");
}

TEST(Program, AssumptionsSharpenShapesAndBindRuns) {
  Program program = Loaded("return x[1:]");
  ASSERT_EQ(NameOf(program.Infer({{"x", "f64[B]"}})), "");
  EXPECT_EQ(SizeAt(program.outputs()[0].type->dim(0), {{"B", 0}}), 0);
  ASSERT_EQ(NameOf(program.Assume("B", {1, 3})), "");
  ASSERT_EQ(NameOf(program.Infer({{"x", "f64[B]"}})), "");
  EXPECT_EQ(Str(program.outputs()[0].type->dim(0)), "B - 1");
  EXPECT_EQ(Outcome(program, Ramp(3)), "array([1., 2.])");
  EXPECT_EQ(Outcome(program, Ramp(0)), "wrong-argument");
  EXPECT_EQ(Outcome(program, Ramp(4)), "wrong-argument");
  EXPECT_EQ(NameOf(program.Assume("B", {.low = 4})), "bad-assumption");
  EXPECT_EQ(NameOf(program.Infer({{"x", "f64[N]"}})), "bad-assumption");
}

TEST(Program, BuildsEditsAndInfersAgain) {
  auto append = [](Module& module, FuncGraph& graph, StringRef function, Node* operand, StringRef name) {
    Apply* node = module.NewApply(module.Const(Name{function}), operand, nullptr);
    graph.Insert(node);
    node->name = name;
    graph.SetResult(node);
  };
  Program program;
  Status built = program.Build([&](Module& module) -> Result<FuncGraph*> {
    FuncGraph* graph = module.NewFunction("main");
    return append(module, *graph, "numpy.cumsum", module.AddParameter(graph, "x"), "sums"), graph;
  });
  ASSERT_EQ(NameOf(built), "");
  EXPECT_EQ(program.graph()->body().front().name, "sums");
  ASSERT_EQ(NameOf(program.Infer({{"x", "f64[N]"}})), "");
  EXPECT_EQ(Str(program.outputs()[0].type), "f64[N]");
  Status edited = program.Edit([&](Module& module, FuncGraph& graph) -> Status {
    return append(module, graph, "numpy.sum", graph.result(), "total"), Ok();
  });
  ASSERT_EQ(NameOf(edited), "");
  EXPECT_EQ(NameOf(program.Compile()), "wrong-order");
  ASSERT_EQ(NameOf(program.Infer({{"x", "f64[N]"}})), "");
  EXPECT_EQ(Str(program.outputs()[0].type), "f64");
  EXPECT_THAT(Outcome(program, Ramp(4)), HasSubstr("10.0"));
}

TEST(Program, ErrorsAreValues) {
  EXPECT_EQ(NameOf(Program().Infer()), "wrong-order");
  EXPECT_EQ(NameOf(Program().Run({})), "wrong-order");
  EXPECT_EQ(NameOf(Program().Load("/nowhere/p.py")), "unreadable-file");
  Program program = Loaded("a = x @ x\n    b = x + x.T\n    return a, b");
  Status status = program.Infer({{"x", "f64[2,3]"}});
  ASSERT_EQ(NameOf(status), "matmul-mismatch");
  EXPECT_THAT(program.Explain(*status.error()), HasSubstr("p.py:3:9"));
  EXPECT_EQ(program.diagnostics().size(), 2);
  EXPECT_EQ(NameOf(program.Infer({{"x", "f64[3,3]"}})), "");
}

struct Halve {
  static Result<Type> Infer(InferContext& cx, TensorType x) {
    return cx.types.Tensor(x->dtype(), FloorDiv(x->dim(0), 2));
  }
};
constexpr OpDef kHalve = Define<Halve>("halve", "(x): has only a type.");

TEST(Program, TakesOperatorsMetaGraphsAndRulesOfItsOwn) {
  using namespace patterns;
  static constexpr Rule kLower{"lower-halve", "halve(x) => 7", Call(kHalve, kAny),
                               [](Rewriter& r, Node*) { return r.Fit(r.Scalar(7)); }};
  auto twice = [](GraphBuilder& b, ArrayRef<Node*> in) -> Result<Node*> {
    return b.Call("operator.add", {in[0], in[0]});
  };
  Plugin plugin{.operators = {&kHalve}, .meta_graphs = {{"twice", twice}}};
  constexpr StringRef kText = "from sorus import ops\ndef main(x): return ops.twice(ops.halve(x))";
  Program program, other;
  program.Extend(plugin);
  ASSERT_EQ(NameOf(program.LoadText("p.py", kText)), "");
  ASSERT_EQ(NameOf(program.Infer({{"x", "f64[N]"}})), "");
  EXPECT_EQ(Str(program.outputs()[0].type->dim(0)), "N // 2");
  EXPECT_THAT(Outcome(program, Ramp(5)), HasSubstr("unsupported"));
  EXPECT_EQ(Outcome(program, Ramp(5), {.interpret = true}), "unsupported");
  plugin.rules = {&kLower};
  EXPECT_EQ(Outcome(program, Ramp(5)), "array([14., 14.])");

  ASSERT_EQ(NameOf(other.LoadText("p.py", kText)), "");
  EXPECT_NE(NameOf(other.Infer({{"x", "f64[N]"}})), "");
  program.Extend(plugin);
  EXPECT_EQ(NameOf(program.LoadText("p.py", kText)), "bad-plugin");
}

TEST(Program, SurvivesAMetaGraphThatMisusesItsBuilder) {
  using Nodes = ArrayRef<Node*>;
  auto first_row = [](GraphBuilder& b, Nodes in) -> Result<Node*> { return b.Item(b.Call("zip", in), 0); };
  auto all_rows = [](GraphBuilder& b, Nodes in) -> Result<Node*> { return b.Items(b.Call("zip", in))[0]; };
  auto tenth = [](GraphBuilder& b, Nodes in) -> Result<Node*> { return b.Item(in[0], 9); };
  auto items_of_number = [](GraphBuilder& b, Nodes) { return b.Tuple(b.Items(b.Int(1))); };
  auto formula_on_tuple = [](GraphBuilder& b, Nodes in) { return Num(b, in[0]) + 1; };
  auto null = [](GraphBuilder& b, Nodes) { return b.Tuple({nullptr}); };
  auto null_cast = [](GraphBuilder& b, Nodes) { return b.Cast(nullptr, kPyInt); };
  auto null_item = [](GraphBuilder& b, Nodes) { return b.Item(nullptr, 0); };
  auto null_formula = [](GraphBuilder& b, Nodes) { return Num(b, nullptr); };
  auto careless = [](GraphBuilder&, Nodes) -> Result<Node*> { return *Result<Node*>(kUnsupported("this")); };
  Plugin plugin{.meta_graphs = {{"first_row", first_row},
                                {"all_rows", all_rows},
                                {"tenth", tenth},
                                {"careless", careless},
                                {"items_of_number", items_of_number},
                                {"formula_on_tuple", formula_on_tuple},
                                {"null", null},
                                {"null_cast", null_cast},
                                {"null_item", null_item},
                                {"null_formula", null_formula}}};
  auto outcome = [&](StringRef name) {
    Program program;
    program.Extend(plugin);
    std::string text = Str("from sorus import ops\ndef main(x): return ops.", name, "((x, 1), (2, 3))");
    EXPECT_EQ(NameOf(program.LoadText("p.py", text)), "");
    return NameOf(program.Infer({{"x", "f64[N]"}}));
  };
  EXPECT_EQ(outcome("first_row"), "");
  EXPECT_EQ(outcome("all_rows"), "");
  EXPECT_EQ(outcome("items_of_number"), "wrong-operand");
  EXPECT_EQ(outcome("formula_on_tuple"), "invalid-operation");
  EXPECT_EQ(outcome("null"), "wrong-operand");
  EXPECT_EQ(outcome("null_cast"), "wrong-operand");
  EXPECT_EQ(outcome("null_item"), "internal-error");
  EXPECT_EQ(outcome("null_formula"), "invalid-operation");
  EXPECT_EQ(outcome("tenth"), "wrong-operand");
  EXPECT_EQ(outcome("careless"), "internal-error");
}

TEST(Program, SeparateOnesWorkOnSeparateThreads) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 1; i <= 4; ++i) {
    threads.emplace_back([i] {
      Program program = Loaded(Str("return int(np.tile(x, ", i, ").sum())"));
      EXPECT_EQ(NameOf(program.Infer({{"x", "f64[N]"}})), "");
      EXPECT_EQ(Outcome(program, Ramp(4)), Str(6 * i));
    });
  }
}

TEST(Program, LetsTheHostExitWhileItCompiles) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto exit_meanwhile = [] {
    static std::atomic<int> rounds = 0;
    std::thread([] {
      for (;; ++rounds) {
        Program program = Loaded("return np.tanh(x).cumsum()");
        if (!program.Infer({{"x", "f64[N]"}}).ok() || !program.Compile().ok()) std::abort();
      }
    }).detach();
    while (rounds == 0) std::this_thread::yield();
    std::exit(0);
  };
  EXPECT_EXIT(exit_meanwhile(), testing::ExitedWithCode(0), "");
}

TEST(Program, AKernelAsksWhetherToGoOn) {
  for (auto [body, result] :
       {std::pair("a = x[:, None] + x; return int((a @ a)[-1, -1])", "5118731150"),
        std::pair("return int(np.linalg.solve(np.diag(x + 1), np.diag(2 * x + 2)).trace() + 0.5)", "2600")}) {
    Program program = Loaded(body);
    ASSERT_EQ(NameOf(program.Infer({{"x", "f64[N]"}})), "");
    ASSERT_EQ(NameOf(program.Compile()), "");
    std::atomic<bool> interrupt = true;
    int asked = 0, allowed = INT_MAX;
    RunOptions options{.threads = 1, .interrupt = &interrupt, .resume = [&] { return ++asked <= allowed; }};
    EXPECT_EQ(Repr(*program.Run(Ramp(1300), options)), result);
    ASSERT_GT(asked, 10);
    allowed = std::exchange(asked, 0) - 5;
    EXPECT_EQ(NameOf(program.Run(Ramp(1300), options)), "KeyboardInterrupt");
    EXPECT_EQ(asked, allowed + 1);
  }
}

TEST(CApi, CancelsAndReportsMistakes) {
  std::unique_ptr<SorusProgram, void (*)(SorusProgram*)> owner(sorus_create(), sorus_destroy);
  SorusProgram* p = owner.get();
  constexpr StringRef kText = "def main(pair):\n    n, x = pair\n    while n: n = n * 3 % 7\n    return x";
  ASSERT_EQ(sorus_load_bytes(p, "p.py", kText.data(), kText.size(), nullptr), 0);
  ASSERT_EQ(sorus_set_type(p, "pair", "(int, f32[N])") || sorus_infer(p), 0);
  int same = 0;
  int64_t n = 1, size = 1;
  EXPECT_EQ(sorus_same_size(p, "x", 0, "0", -1, &same), 0);
  EXPECT_EQ(same, 1);
  int32_t rank = 0;
  EXPECT_EQ(sorus_rank(p, "x", &rank), 0);
  EXPECT_EQ(rank, 1);
  EXPECT_EQ(sorus_type(p, "y"), nullptr);
  EXPECT_THAT(sorus_error(p), HasSubstr("[no-value]"));
  EXPECT_EQ(sorus_size(p, "x", 0, nullptr, nullptr, 0, &size), 1);
  EXPECT_THAT(sorus_report(p), HasSubstr("\"f32[N]\""));

  float x = 2;
  SorusArray arguments[] = {{&n, nullptr, 0, SORUS_I64}, {&x, &size, 1, SORUS_F32}};
  SorusResults* results = nullptr;
  ASSERT_EQ(sorus_compile(p, 0), 0);
  EXPECT_EQ(sorus_run(p, arguments, 1, &results), 1);
  std::jthread canceller(sorus_cancel, p);
  EXPECT_EQ(sorus_run(p, arguments, 2, &results), 1);
  EXPECT_THAT(sorus_error(p), HasSubstr("KeyboardInterrupt"));
  n = 0;
  for (int flags : {0, int{SORUS_INTERPRET}}) {
    x = 2;
    ASSERT_EQ(sorus_compile(p, flags) || sorus_run(p, arguments, 2, &results), 0);
    x = 3;
    EXPECT_EQ(*static_cast<const float*>(sorus_result(results, 0)->data), 2);
    EXPECT_EQ(sorus_result(results, 1), nullptr);
    sorus_free_results(results);
  }
}

TEST(CApi, AssumesARangeWithBothItsEnds) {
  std::unique_ptr<SorusProgram, void (*)(SorusProgram*)> owner(sorus_create(), sorus_destroy);
  SorusProgram* p = owner.get();
  constexpr StringRef kText = "def main(x):\n    y = x[1:]\n    z = x[:3]\n    return y, z";
  ASSERT_EQ(sorus_load_bytes(p, "p.py", kText.data(), kText.size(), nullptr), 0);
  ASSERT_EQ(sorus_set_type(p, "x", "f32[N]") || sorus_assume(p, "N", 1, 3) || sorus_infer(p), 0);
  EXPECT_STREQ(sorus_type(p, "y"), "f32[N - 1]");
  EXPECT_STREQ(sorus_type(p, "z"), "f32[N]");
  EXPECT_EQ(sorus_assume(p, "N", 4, 9), 1);
  EXPECT_THAT(sorus_error(p), HasSubstr("[bad-assumption]"));
}

}  // namespace
}  // namespace sorus

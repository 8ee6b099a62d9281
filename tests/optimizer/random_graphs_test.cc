// Random programs with regions, loops, calls, local symbols, writes and errors go through random lists of
// passes.
#include "optimizer/copy.h"
#include "tests/optimizer/random.h"
#include "tests/support/program.h"
#include "workbench/check.h"

namespace sorus {
namespace {

/// Makes IR text without types, but for those of parameters. It has no arithmetic on Python's ints, whose
/// overflow goes with the value if that is dead.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  std::string Module() {
    std::string helpers;
    for (functions_ = 0; functions_ < 2; ++functions_)
      helpers += Function(Str("@f", functions_), Str('_', ++names_));
    return Function("@main", "N") + helpers;
  }

 private:
  enum Kind { kInteger, kTruth, kVector, kKinds };
  struct Scope {
    std::string graph;
    std::array<std::vector<std::string>, kKinds> values;
    std::string body;
    std::string children;
  };

  size_t Below(size_t count) { return random_() % count; }
  std::string Name(char sigil) { return Str(sigil, 'v', ++names_); }
  std::string OneOf(ArrayRef<StringRef> words) { return words[Below(words.size())].str(); }

  std::string Pick(Scope& scope, Kind kind) {
    if (kind != kVector && Below(4) == 0)
      return kind == kTruth ? OneOf({"True", "False"}) : Str("i64(", Below(4), ')');
    const std::vector<std::string>& values = scope.values[kind];
    return values[values.size() - 1 - Below(Below(values.size()) + 1)];
  }

  std::string Let(Scope& scope, const std::string& application) {
    std::string name = Name('%');
    scope.body += Str("  ", name, " = ", application, '\n');
    return name;
  }

  void Define(Scope& scope, Kind kind, const std::string& application) {
    scope.values[kind].push_back(Let(scope, application));
  }

  std::string All(Scope& scope) {
    return Str(Pick(scope, kInteger), ", ", Pick(scope, kTruth), ", ", Pick(scope, kVector));
  }

  void Unpack(Scope& scope, const std::string& tuple) {
    for (Kind kind : {kInteger, kTruth, kVector})
      Define(scope, kind, Str("tuple_getitem(", tuple, ", ", int{kind}, ')'));
  }

  std::string Parameters(Scope& scope, const std::string& size) {
    for (auto& values : scope.values) values.push_back(Name('%'));
    return Str(scope.values[kInteger].back(), ": i64, ", scope.values[kTruth].back(), ": bool, ",
               scope.values[kVector].back(), ": i64[", size, ']');
  }

  Scope Child(const Scope& parent) { return {Name('@'), parent.values}; }

  static void Close(Scope& parent, const Scope& block, const std::string& parameters,
                    const std::string& result) {
    parent.children += Str("block ", block.graph, '(', parameters, ") in ", parent.graph, " {\n", block.body,
                           "  return ", result, "\n}\n", block.children);
  }

  std::string Function(const std::string& name, const std::string& size) {
    Scope scope{name};
    std::string parameters = Parameters(scope, size), result = Finish(scope, 3);
    return Str("graph ", name, '(', parameters, Below(4) ? ")" : ") never_inline", " {\n", scope.body,
               "  return ", result, "\n}\n", scope.children);
  }

  std::string Finish(Scope& scope, int depth) {
    for (size_t count = Below(3 + (2 * depth)); count-- > 0;) Statement(scope, depth);
    return depth > 0 && Below(4) == 0 ? Compound(scope, depth - 1)
                                      : Let(scope, Str("make_tuple(", All(scope), ')'));
  }

  std::string Compound(Scope& scope, int depth) {
    if (functions_ > 0 && Below(3) == 0)
      return Let(scope, Str("@f", Below(functions_), '(', All(scope), ')'));
    return Below(3) ? If(scope, depth) : Loop(scope, depth);
  }

  std::string If(Scope& scope, int depth) {
    Scope yes = Child(scope), no = Child(scope);
    Close(scope, yes, "", Below(10) ? Finish(yes, depth) : Let(yes, R"(raise("KeyError", "here"))"));
    Close(scope, no, "", Finish(no, depth));
    return Let(scope, Str("switch(", Pick(scope, kTruth), ", ", yes.graph, ", ", no.graph, ')'));
  }

  std::string Loop(Scope& scope, int depth) {
    Scope header = Child(scope);
    std::string trip = Name('%'), parameters = Str(trip, ": i64, ", Parameters(header, Str('_', ++names_)));
    std::string more = Let(
        header, Str("less(", trip, ", ",
                    Below(2) ? "i64(2)" : Let(header, Str("and(", Pick(scope, kInteger), ", i64(3))")), ')'));
    Scope body = Child(header), exit = Child(header);
    for (size_t count = Below(5); count-- > 0;) Statement(body, depth);
    std::string next = Let(body, Str("add(", trip, ", i64(1))"));
    Close(header, body, "", Let(body, Str(header.graph, '(', next, ", ", All(body), ')')));
    Close(header, exit, "", Finish(exit, 0));
    Close(scope, header, parameters,
          Let(header, Str("switch(", more, ", ", body.graph, ", ", exit.graph, ')')));
    return Let(scope, Str(header.graph, "(i64(0), ", All(scope), ')'));
  }

  void Statement(Scope& scope, int depth) {
    std::string a = Pick(scope, kInteger), b = Pick(scope, kInteger), c = Pick(scope, kTruth);
    std::string x = Pick(scope, kVector), y = Pick(scope, kVector);
    switch (Below(depth > 0 ? 17 : 12)) {
      case 0:
      case 1:
        return Define(scope, kInteger,
                      Str(OneOf({"add", "multiply", "floor_divide", "remainder"}), '(', a, ", ", b, ')'));
      case 2:
        return Define(
            scope, kTruth,
            Str("cast(", Let(scope, Str(OneOf({"less", "equal"}), '(', a, ", ", b, ')')), ", bool)"));
      case 3:
        return Define(scope, kTruth,
                      Below(2) ? Str("invert(", c, ')') : Str("or(", c, ", ", Pick(scope, kTruth), ')'));
      case 4: return Define(scope, kVector, Str("add(", x, ", ", Below(3) ? a : y, ')'));
      case 5:
        return Define(scope, kVector,
                      Str("concat(", x, ", ", Let(scope, Str("broadcast(", a, ", ", Below(3), ')')), ", 0)"));
      case 6: return Define(scope, kVector, Str("iota(", Let(scope, Str("and(", a, ", i64(3))")), ')'));
      case 7: return Define(scope, kInteger, Str("reduce_sum(", x, ", 0)"));
      case 8: {
        std::string room = Let(scope, Str("concat(", Let(scope, "iota(2)"), ", ", x, ", 0)"));
        std::string range = Str(Let(scope, Str("and(", a, ", i64(1))")), ", None, 1)");
        Define(scope, kVector, Str("update(", room, ", ", b, ", ", range));
        return Define(scope, kInteger,
                      Str("slice(", Below(2) ? room : scope.values[kVector].back(), ", ", range));
      }
      case 9:
        return Define(scope, kVector, Below(4) ? Str("negative(", x, ')') : Str("broadcast(", x, ", 3)"));
      case 10: return void(Let(scope, Str(R"(print("{0} ", )", Below(2) ? a : x, ')')));
      case 11:
        if (Below(3) == 0) Let(scope, Str("check(", c, R"(, "E)", names_, R"(", "{0}", )", a, ')'));
        return;
      default: return Unpack(scope, Compound(scope, depth - 1));
    }
  }

  std::mt19937 random_;
  int names_ = 0;
  int functions_ = 0;  // That may be called.
};

Status Check(Module& module, unsigned seed) {
  SORUS_TRY(Reference reference,
            Reference::Record(module, {.samples = 12, .seed = seed, .step_limit = 5000}));
  Module spare(module.types());
  CopyModule(module, spare);
  SORUS_CHECK(OptimizeChecked(module, {}, {.reference = &reference}));
  return OptimizeChecked(spare, {.passes = RandomPasses(seed)},
                         {.round_trip = true, .reference = &reference});
}

TEST(RandomGraphs, KeepTheirMeaningAfterEachPass) {
  size_t count = 0, typed = 0;
  for (unsigned seed : RandomSeeds(100)) {
    std::string text = Generator(seed).Module();
    Program program(text);
    ++count;
    // Constant sizes may clash.
    if (StringRef(program.error()).ends_with("[broadcast-mismatch]")) continue;
    ASSERT_EQ(program.error(), "") << text;
    Status status = Check(program.module(), seed);
    ASSERT_TRUE(status.ok()) << "seed " << seed << ", then " << RandomPasses(seed) << ": "
                             << Render(*status.error(), program.context().sources) << text;
    ++typed;
  }
  EXPECT_GT(typed, count / 2);
}

}  // namespace
}  // namespace sorus

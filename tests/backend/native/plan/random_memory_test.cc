// Seeded programs that mix writes, old values, objects, loops and calls, compared with the interpreter. They
// are there for what the planner leaves out: counts, tests for sharing, and loads of a buffer's address.
#include <array>
#include <cstdlib>
#include <deque>
#include <random>

#include "gtest/gtest.h"
#include "llvm/ADT/StringExtras.h"
#include "tests/backend/native/compare.h"

namespace sorus {
namespace {

constexpr char kHelpers[] = R"(
graph @set(%x: i64[8], %at: int, %to: i64) { %r = write(%x, %to, %at, None, 1) return %r }
graph @bump(%box: ref[Box], %to: i64) { %x = ref_take(%box, 0) %y = write(%x, %to, 1, 2, 1) %s = ref_store(%box, 0, %y) return None }
graph @refill(%outer: ref[Outer], %to: i64) { %x = broadcast(%to, 8) %box: ref[Box] = ref_new(%x) %s = ref_store(%outer, 0, %box)
  return None })";

/// As in the engine's programs, only the newest value of an array is written. Older ones are only read.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  std::string Run() {
    Open("graph @main(%a: i64[8], %b: i64[8], %c: i64[8], %trips: int)", "main");
    variables_[kBox].value = Emit(": ref[Box]", "ref_new(%c)");
    variables_[kOuter].value = Emit(": ref[Outer]", Str("ref_new(", Get(kBox), ')'));
    variables_[kSum].value = Emit("", "reduce_sum(%a, 0)");
    Statements(16, 0);
    std::string results = Get(kSum);
    for (const Variable& variable : variables_)
      if (Below(3) == 0) results += ", " + variable.value;
    Close(Str("make_tuple(", results, ')'));
    return Str("type Box = (i64[8]) type Outer = (ref[Box])\n", llvm::join(blocks_, "\n"), kHelpers);
  }

 private:
  enum Place : uint8_t { kFirstArray, kSecondArray, kFirstOld, kSecondOld, kBox, kOuter, kSum, kCount };
  struct Variable {
    const char* type;
    std::string value;
    bool is_free = true;  // The innermost loop or branch may change it.
  };
  using Variables = std::array<Variable, kCount>;

  size_t Below(size_t limit) { return random_() % limit; }
  std::string Fresh() { return Str('v', names_++); }
  const std::string& Get(size_t place) { return variables_[place].value; }
  std::string AnyArray() { return Get(Below(kBox)); }

  std::string Emit(StringRef type, const std::string& application) {
    std::string name = '%' + Fresh();
    blocks_.back() += Str(' ', name, type, " = ", application, '\n');
    return name;
  }
  template <typename... Operands>
  std::string Call(StringRef callee, const Operands&... operands) {
    return Emit("", Str(callee, '(', llvm::join(std::vector{Str(operands)...}, ", "), ')'));
  }
  void Open(const std::string& header, const std::string& name) {
    blocks_.push_back(header + " {\n");
    current_ = name;
  }
  void OpenBlock(const std::string& name, const std::string& parameters, const std::string& parent) {
    Open(Str("block @", name, '(', parameters, ") in @", parent), name);
  }
  void Close(const std::string& application) {
    std::string result = Emit("", application);
    blocks_.back() += Str(" return ", result, " }");
  }

  std::string Changed(const std::string& array, bool may_write) {
    const char* op = may_write ? "write" : "update";
    switch (Below(may_write ? 6 : 2)) {
      case 0: return Call(op, array, Get(kSum), Below(8), "None", 1);
      case 1: return Call(op, array, Call("slice", AnyArray(), Below(5), 4, 1), Below(5), 4, 1);
      case 2: return Call("@set", array, Below(8), Get(kSum));
      case 3:
        return Call("write_strided", array, Call("strided", AnyArray(), 7, 3, -2), Below(4), 3, Below(3));
      case 4:
        return Call("alias",
                    Call("write", Call("alias", array, 2, 4), Get(kSum), Below(2), "None", 1, 0, 4, 1), 8);
      default:
        std::string mask = Call("less", Call("slice", AnyArray(), 0, 5, 1), "i64(4)");
        std::string value = Call("slice", AnyArray(), 3, 5, 1);
        return Call("write", array, Call("select", mask, value, Call("slice", array, 2, 5, 1)), 2, 5, 1);
    }
  }

  std::string NewValue(size_t place) {
    if (place < kFirstOld) return Changed(Get(place), true);
    if (place == kOuter) return Emit(": ref[Outer]", Str("ref_new(", Get(kBox), ')'));
    if (place == kBox && Below(2)) return Call("ref_load", Get(kOuter), 0);
    if (place == kBox) return Emit(": ref[Box]", Str("ref_new(", Call("private", AnyArray()), ')'));
    if (place == kSum) {
      std::string read =
          Below(2) ? Call("reduce_sum", AnyArray(), 0) : Call("slice", AnyArray(), Below(8), "None", 1);
      return Call("remainder", Call("add", Call("multiply", Get(kSum), "i64(3)"), read), "i64(11)");
    }
    switch (Below(6)) {
      case 0: return Call("slice", AnyArray(), 7, 8, -1);
      case 1: return Call("subtract", AnyArray(), AnyArray());
      case 2: return Changed(AnyArray(), false);
      case 3: return Call("ref_load", Get(kBox), 0);
      case 4: return Call("ref_load", Call("ref_load", Get(kOuter), 0), 0);
      default: return AnyArray();
    }
  }

  void Effect() {
    switch (Below(6)) {
      case 0: Call("ref_store", Get(kBox), 0, Changed(Call("ref_take", Get(kBox), 0), true)); break;
      case 1: Call("ref_store", Get(kBox), 0, Call("private", AnyArray())); break;
      case 2: Call("ref_store", Get(kOuter), 0, Get(kBox)); break;
      case 3: Call("@bump", Get(kBox), Get(kSum)); break;
      case 4: Call("@refill", Get(kOuter), Get(kSum)); break;
      default: Call("publish", Below(2), "\"key\"", Get(Below(kCount)));
    }
  }

  void Statements(size_t count, int depth) {
    for (size_t i = 0; i < count; ++i) {
      size_t kind = Below(12), place = Below(kCount);
      if (kind < 2 && depth < 2) {
        Nested(kind == 0, depth + 1);
      } else if (kind < 4) {
        Effect();
      } else if (variables_[place].is_free) {
        variables_[place].value = NewValue(place);
      }
    }
  }

  /// The variables that are free, as the operands of a jump.
  std::string Carried() const {
    std::string operands;
    for (const Variable& variable : variables_)
      if (variable.is_free) operands += ", " + variable.value;
    return operands;
  }

  /// Opens a block with an int for its first parameter, which it gives, and then the free variables.
  std::string OpenJoin(const std::string& name, const std::string& parent) {
    std::string counter = '%' + Fresh(), parameters = counter + ": int";
    for (Variable& variable : variables_)
      if (variable.is_free) parameters += Str(", ", variable.value = '%' + Fresh(), ": ", variable.type);
    OpenBlock(name, parameters, parent);
    return counter;
  }

  void Nested(bool is_loop, int depth) {
    Variables outside = variables_;
    for (Variable& variable : variables_) variable.is_free &= Below(3) > 0;
    std::string join = Fresh(), taken = Fresh(), other = Fresh(), counter = "0";
    if (is_loop) {
      Close(Str('@', join, "(0", Carried(), ')'));
      counter = OpenJoin(join, current_);
    }
    std::string parent = current_;
    Variables before = variables_;
    Close(Str("switch(", is_loop ? Call("less", counter, "%trips") : Call("less", Get(kSum), "i64(5)"), ", @",
              taken, ", @", other, ')'));
    OpenBlock(taken, "", parent);
    Statements(6, depth);
    Close(Str('@', join, '(', Call("add", counter, 1), Carried(), ')'));
    variables_ = before;
    OpenBlock(other, "", parent);
    if (!is_loop) {
      Close(Str('@', join, "(0", Carried(), ')'));
      OpenJoin(join, parent);
    }
    for (auto [variable, earlier] : llvm::zip(variables_, outside)) variable.is_free = earlier.is_free;
  }

  std::mt19937 random_;
  Variables variables_{{{"i64[8]", "%a"},
                        {"i64[8]", "%b"},
                        {"i64[8]", "%a"},
                        {"i64[8]", "i64[8](3, 1, 4, 1, 5, 9, 2, 6)"},
                        {"ref[Box]"},
                        {"ref[Outer]"},
                        {"i64"}}};
  std::deque<std::string> blocks_;
  std::string current_;
  size_t names_ = 0;
};

TEST(RandomMemory, AgreesWithTheInterpreter) {
  const char* wanted = std::getenv("SORUS_SEEDS");
  for (unsigned seed = 0, count = wanted ? std::stoul(wanted) : 100; seed < count && !HasFailure(); ++seed) {
    std::string text = Generator(seed).Run();
    SCOPED_TRACE(Str("seed ", seed, '\n', text));
    Compiled program(text);
    for (int trips : {0, 3})
      program.ExpectAgreement(Str("i64[8], i64[8]{8, 0, 7, 1, 6, 2, 5, 3}, i64[8], ", trips));
  }
}

}  // namespace
}  // namespace sorus

// Writes to the caller's memory, and strided views. Every comparison also checks the arguments afterwards.
#include <sys/mman.h>

#include <atomic>

#include "backend/interpreter/interpreter.h"
#include "gtest/gtest.h"
#include "runtime/values/format.h"
#include "tests/backend/native/compare.h"

namespace sorus {
namespace {

/// The result, and then the first argument as the run left it. Both back ends must agree.
std::string After(StringRef text, StringRef arguments) {
  Compiled program(text);
  program.ExpectAgreement(arguments);
  std::vector<Datum> values = program.Values(arguments);
  Result<Datum> result = program.Run(values);
  return Str(result.ok() ? Display(*result) : result.error()->name, " | ", Display(values[0]));
}

TEST(Writes, ChangeTheArgument) {
  EXPECT_EQ(After("graph @main(%x: i64[4]) { %y = write(%x, 9, 1, 2, 1) return None }", "i64[4]"),
            "None | [1 9 9 4]");
  EXPECT_EQ(After("graph @main(%x: i64[4], %p: i64[3]) { %y = write_at(%x, %p, %p) return None }",
                  "i64[4], i64[3]{3, 0, 3}"),
            "None | [0 2 3 3]");
  EXPECT_EQ(
      After(
          "graph @main(%x: i64[5], %s: int) { %v = iota(3) %y = write_strided(%x, %v, 4, 3, %s) return %y }",
          "i64[5], -2"),
      "[2 2 1 4 0] | [2 2 1 4 0]");
}

TEST(Writes, BeforeAnErrorStay) {
  EXPECT_EQ(
      After(R"(graph @main(%x: i64[2], %c: bool) { %y = write(%x, 7, 0, None, 1) %0 = check(%c, "E", "no")
    %z = write(%y, 8, 1, None, 1) return None })",
            "i64[2], False"),
      "E | [7 2]");
}

TEST(Writes, OtherOperatorsLeaveTheArgument) {
  EXPECT_EQ(After("graph @main(%x: i64[2]) { %y = update(%x, 7, 0, None, 1) %z = write(%y, 8, 1, None, 1) "
                  "return %z }",
                  "i64[2]"),
            "[7 8] | [1 2]");
  EXPECT_EQ(
      After("graph @main(%x: i64[2]) { %y = private(%x) %z = write(%y, 8, 1, None, 1) return %z }", "i64[2]"),
      "[1 8] | [1 2]");
  EXPECT_EQ(After("graph @main(%x: i64[2]) { %z = write(i64[2](5, 6), 8, 1, None, 1) %w = write(i64[2](5, "
                  "6), 0, 0, None, 1) "
                  "%r = add(%z, %w) return %r }",
                  "i64[2]"),
            "[ 5 14] | [1 2]");
}

TEST(Writes, GoThroughAliases) {
  EXPECT_EQ(
      After(
          R"(graph @main(%x: u8[4]) { %a = alias(%x, 2, 2) %b = bitcast(%a, u16) %c = write(%b, u16(258), 1, None, 1)
    %d = bitcast(%c, u8) %e = write(%d, u8(9), 0, None, 1, 0, None, 1) return None })",
          "u8[4]"),
      "None | [9 2 2 1]");
}

TEST(Writes, NeedNoAlignment) {
  Compiled program(
      R"(graph @main(%bytes: u8[12,8]) { %x = bitcast(%bytes, f64) %n = iota(12) %f = cast(%n, f64)
    %y = write(%x, %f, 0, 12, 1) %m = strided(%y, 11, 3, -4, 4, -1) %s = sort(%m) %t = add(%y, %y) %z = write(%y, %t, 0, 12, 1)
    %total = reduce_sum(%z, 0) %e = slice(%s, 1, None, 1, 0, None, 1) %r = make_tuple(%total, %e) return %r })");
  alignas(8) char memory[97];
  Array odd(DType::kU8, {12, 8}, std::shared_ptr<void>(memory + 1, [](void*) {}));
  EXPECT_EQ(Outcome(program.executable(), {odd}), "(np.float64(132.0), np.float64(4.0))");
  EXPECT_EQ(Outcome(*Interpret(program.module()), {odd}), "(np.float64(132.0), np.float64(4.0))");
}

TEST(Writes, MoveAnOldValueThatIsStillNeeded) {
  EXPECT_EQ(After(R"(graph @main(%x: i64[3]) { %y = write(%x, 7, 0, None, 1) %z = write(%y, %y, 2, 3, -1)
    %old = write(%x, 0, 1, None, 1) %r = concat(%old, %y, 0) return %r })",
                  "i64[3]"),
            "[1 0 3 7 2 3] | [3 2 7]");
  ExpectAgreement(
      R"(type Box = (i64[3]) graph @main(%x: i64[3]) { %box: ref[Box] = ref_new(%x) %l: list[i64[3]] = list_new(%x)
    %0 = publish(0, "a", %x) %y = write(%x, 7, 0, None, 1) %r = make_tuple(%box, %l, %y) return %r })",
      {"i64[3]"});
}

TEST(Writes, ALoopSeesAnOldValueThatMovedMeanwhile) {
  constexpr char kSet[] =
      "\ngraph @set(%y: i64[N], %at: int, %to: i64) { %r = write(%y, %to, %at, None, 1) return %r }";
  for (const char* write : {"write(%v, %e, %i, None, 1)", "@set(%v, %i, %e)"}) {
    ExpectAgreement(
        Loop(", %x: i64[N]", "i64[N]", "%first: i64[N] = bind(%x)",
             Str("%k = subtract(5, %i) %e = slice(%x, %k, None, 1) %next = ", write), "return %x") +
            kSet,
        {"6, i64[6]", "0, i64[6]"});
  }
}

TEST(Writes, ALoopMayKeepEachOldValue) {
  ExpectAgreement(Loop(", %x: i64[N]", "i64[N]", "%first: i64[N] = bind(%x)",
                       "%next = write(%v, %i, 0, None, 1) %0 = publish(0, \"old\", %v)"),
                  {"5, i64[3]"});
}

TEST(Writes, ALoopAsksForItsBufferOnce) {
  Compiled program(Loop(", %x: i64[N]", "i64[N]", "%first: i64[N] = bind(%x)",
                        "%w = write(%v, %i, %i, None, 1) %next = write(%w, %i, 0, None, 1)", "return None"));
  EXPECT_EQ(program.Count("call ptr @sorus_claim_tensor"), 1);
  program.ExpectAgreement("4, i64[5]");
}

TEST(Writes, ReachArraysInListsAndObjects) {
  EXPECT_EQ(
      After(
          R"(type Box = (i64[?]) graph @main(%l: list[i64[?]]) { %x = list_get(%l, 1) %box: ref[Box] = ref_new(%x)
    %t = ref_take(%box, 0) %y = write(%t, 7, 0, None, 1) %0 = ref_store(%box, 0, %y) return None })",
          "[i64[1], i64[2]]"),
      "None | [array([1]), array([7, 2])]");
}

TEST(Writes, AnObjectDoesNotReturnTheCallersMemory) {
  EXPECT_EQ(
      Compiled(
          R"(type Pair = (i64[2], i64[2]) graph @main(%x: i64[2]) { %y = private(%x) %p: ref[Pair] = ref_new(%x, %y)
    return %p })")
          .ShowWithEffects("i64[2]"),
      "<object 0> | | (None, array([1, 2]))");
}

TEST(Writes, TheLastOfCoincidingElementsWins) {
  ExpectAgreement(
      R"(graph @main(%x: i32[200], %v: i32[5,40], %s: int, %t: int) { %y = write_strided(%x, %v, 0, 5, %s, 40, %t)
    %old = strided(%y, 3, 5, %s, 40, 1) %new = add(%old, %v) %z = write_strided(%y, %new, 3, 5, %s, 40, 1) return None })",
      {"i32[200], i32[5,40], 0, 0", "i32[200], i32[5,40], 1, 1", "i32[200], i32[5,40], 39, 1"});
}

/// Pages of which only the one in the middle may be changed. The others have the given protection.
class Pages {
 public:
  static constexpr int64_t kPage = 4096;

  explicit Pages(int protection)
      : memory_(mmap(nullptr, 3 * kPage, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    mprotect(static_cast<char*>(memory_) + kPage, kPage, PROT_READ | PROT_WRITE);
  }
  Pages(const Pages&) = delete;
  ~Pages() { munmap(memory_, 3 * kPage); }

  /// All three as a vector.
  Array As(DType dtype) const {
    return {dtype,
            {3 * kPage / static_cast<int64_t>(ByteSize(dtype))},
            std::shared_ptr<void>(memory_, [](void*) {})};
  }

 private:
  void* memory_;
};

// To copy the argument would fault.
TEST(Writes, ReadOnlyWhatTheProgramReads) {
  for (const char* body :
       {"%a = slice(%x, 600, None, 1) %b = add(%a, 1) %y = write(%x, %b, 600, None, 1) return None",
        "%a = slice(%x, 603, 5, 1) %y = write(%x, %a, 600, 5, 1) return None",
        "%a = slice(%x, 603, 5, 1) %y = write(%x, 0, 600, 5, 1) %s = reduce_sum(%a, 0) return %s",
        "%m = alias(%x, 48, 32) %a = strided(%x, 600, 5, 1) %y = write(%m, 0, 20, None, 1, 0, 32, 1) %s = "
        "reduce_sum(%a, 0) return %s"}) {
    Compiled program(Str("graph @main(%x: i64[1536]) { ", body, " }"));
    Pages pages(PROT_NONE);
    EXPECT_TRUE(program.Run({pages.As(DType::kI64)}).ok());
    EXPECT_TRUE(Interpret(program.module())->Run({pages.As(DType::kI64)}, {}).ok());
  }
}

TEST(Writes, AViewOfAViewIsNotStoredWhole) {
  Compiled program(
      R"(graph @main(%x: i64[48,32]) { %t = transpose(%x, 1, 0) %a = slice(%t, 3, None, 1, 20, 4, 1)
    %y = write(%x, 0, 20, None, 1, 0, 32, 1) %s = reduce_sum(%a, 0) return %s })");
  Pages pages(PROT_NONE);
  EXPECT_TRUE(program.Run({Array(DType::kI64, {48, 32}, pages.As(DType::kI64).memory())}).ok());
  program.ExpectAgreement("i64[48,32]");
}

// A store outside the middle page would fault, even of the value that is there.
TEST(Writes, AMaskKeepsStoresAway) {
  for (DType dtype : {DType::kU8, DType::kF32, DType::kC128}) {
    int64_t page = Pages::kPage / ByteSize(dtype);
    std::string text = Substitute(R"(graph @main(%x: {0}[N], %n: int(M)) { %i = iota(%n)
          %shifted = add(%i, 3) %p = floor_divide(%shifted, {1}) %m = equal(%p, 1) %v = cast(1, {0}) %old = slice(%x, 3, %n, 1)
          %new = select(%m, %v, %old) %y = write(%x, %new, 3, %n, 1) %s = slice(%y, {1}, None, 1) %r = equal(%s, %v) return %r })",
                                  {Str(ShortName(dtype)), Str(page)});
    std::vector<std::string> cpus = RunnableCpus();
#ifdef __x86_64__
    cpus.emplace_back("x86-64");  // It has no masked store.
    EXPECT_TRUE(StringRef(*EmitNative(Program(text).module(), NativeFormat::kAssembly, {.cpu = "x86-64-v4"}))
                    .contains("{%k"));
#endif
    for (const std::string& cpu : cpus) {
      Compiled program(text, {.cpu = cpu});
      Pages native(PROT_READ), interpreted(PROT_READ);
      EXPECT_EQ(Display(*program.Run({native.As(dtype), Number::Int(2 * page)})), "True");
      EXPECT_EQ(
          Display(*Interpret(program.module())->Run({interpreted.As(dtype), Number::Int(2 * page)}, {})),
          "True");
    }
  }
}

TEST(Writes, AMaskMayComeInAnyForm) {
  ExpectAgreement(R"(graph @main(%x: f64[N], %g: f64[6,21], %c: bool, %s: int) { %n: int(N) = size()
    %low = less(%x, f64(0)) %flipped = slice(%x, 40, 21, -1) %kept = select(%low, %x, f64(2)) %a = write(%x, %kept, 0, %n, 1)
    %old = strided(%a, 1, 3, 1, 21, %s) %m = less(%flipped, f64(0)) %ahead = slice(%a, 2, 21, 1) %new = select(%m, %ahead, %old)
    %b = write_strided(%a, %new, 1, 3, 1, 21, %s)
    %one = slice(%b, 4, None, 1) %pick = select(%c, f64(5), %one) %d = write(%b, %pick, 4, None, 1)
    %rows = slice(%g, 1, 2, 3, 0, 21, 1) %both = select(%c, %flipped, %rows) %h = write(%g, %both, 1, 2, 3, 0, 21, 1) return None })",
                  {"f64[70], f64[6,21], True, 3", "f64[70], f64[6,21], False, 1"});
}

TEST(Interrupts, MayLetTheRunGoOn) {
  Compiled program(Loop(
      ", %x: i64[1]", "i64[1]", "%first: i64[1] = bind(%x)",
      R"(%one = broadcast(1, 1) %more = add(%v, %one) %next = write(%v, %more, 0, 1, 1) %0 = publish(0, "i", %i))"));
  std::unique_ptr<Executable> interpreted = Interpret(program.module());
  for (const Executable* executable :
       {&program.executable(), static_cast<const Executable*>(interpreted.get())}) {
    std::atomic<bool> interrupt = true;
    std::vector<Datum> arguments = program.Values("100, i64[1]");
    const int64_t& count = arguments[1].array()->elements<int64_t>()[0];
    EXPECT_EQ(Display(*executable->Run(arguments, {.interrupt = &interrupt, .resume = [] { return true; }})),
              "[101]");
    Effects effects;
    Result<Datum> stopped = executable->Run(
        arguments, {.interrupt = &interrupt, .effects = &effects, .resume = [&] { return count < 110; }});
    EXPECT_EQ(stopped.error()->name, "KeyboardInterrupt");
    EXPECT_EQ(count, 110);
    EXPECT_EQ(Repr(effects.published.at(0).value), "8");
  }
}

TEST(Strides, FuseAndVectorise) {
  constexpr char kText[] = R"(graph @main(%x: f32[L], %at: int, %m: int(M), %s: int, %n: int(N)) {
    %v = strided(%x, %at, %m, %s, %n, 1) %t = add(%v, %v) %r = negative(%t) return %r })";
  Compiled program(kText, {.cpu = RunnableCpus().back()});
  EXPECT_EQ(program.buffers(), 1);
  EXPECT_EQ(program.Count("masked.gather"), 0);
  EXPECT_GT(program.Count("x float>"), 0);
  ExpectAgreement(kText, {"f32[200], 3, 4, 50, 37", "f32[200], 150, 4, -50, 37", "f32[200], 0, 3, 0, 200"});
}

TEST(Strides, ReachAKernelWithoutACopy) {
  Compiled program(R"(graph @main(%x: f64[L], %at: int, %s: int, %t: int, %v: f64[30,1]) {
    %m = strided(%x, %at, 30, %s, 40, %t) %flipped = transpose(%m, 1, 0) %r = matmul(%flipped, %v) return %r })");
  EXPECT_EQ(program.nests(), 0);
  for (const char* layout : {"5, 50, 1", "0, 1, 30", "2999, -100, -2", "7, 0, 0"})
    program.ExpectAgreement(Str("f64[3000], ", layout, ", f64[30,1]"));
}

TEST(Zeros, NeedNoLoopIfTheyMayBeLarge) {
  Compiled program(
      R"(graph @main(%n: int(N)) { %z = broadcast(f64(0), %n, 8) %y = update(%z, f64(1), 0, None, 1, 2, None, 1)
    return %y })");
  EXPECT_EQ(program.nests(), 0);
  // Each size comes twice, so that a buffer is used again.
  for (const char* rows : {"1", "50000", "50000", "600000", "600000"}) program.ExpectAgreement(rows);
  EXPECT_EQ(Compiled("graph @main(%n: int(N)) { %z = broadcast(f64(-0.0), %n) return %z }").Show("1"),
            "array([-0.])");
  EXPECT_EQ(program.Show("35184372088831"), "MemoryError: out of memory");
}

}  // namespace
}  // namespace sorus

// Operators that move or combine elements, alone and fused, at fixed and symbolic sizes.
#include <cmath>
#include <cstring>

#include "gtest/gtest.h"
#include "tests/backend/native/compare.h"

namespace sorus {
namespace {

/// Runs a body over %x: T[A,B,C], compiled for any sizes and then for each in turn.
void ExpectForShapes(StringRef body, StringRef dtype = "f32") {
  const std::vector<std::string> shapes{"3,5,7", "2,33,16", "9,2,70", "1,1,1", "4,0,3", "70,20,3"};
  auto text = [&](StringRef shape) {
    auto [a, rest] = shape.split(',');
    auto [b, c] = rest.split(',');
    return Str("graph @main(%x: ", dtype, '[', shape, "]) { %a: int(", a, ") = size() %b: int(", b,
               ") = size() %c: int(", c, ") = size()\n", body, " return %r }");
  };
  std::vector<std::string> runs;
  for (const std::string& shape : shapes) {
    runs.push_back(Str(dtype, '[', shape, ']'));
    ExpectAgreement(text(shape), runs.back());
  }
  ExpectAgreement(text("A,B,C"), runs);
}

TEST(Tensors, ScansRunInOrder) {
  ExpectForShapes(R"(%n = negative(%x) %p = scan_sum(%n, 0) %q = scan_max(%p, 1) %r = scan_sum(%q, -1))");
  ExpectForShapes("%r = scan_prod(%x, 2)", "i32");
}

TEST(Tensors, ScattersTakeRepeatedIndicesInOrder) {
  ExpectForShapes(R"(%i = iota(%b) %j = floor_divide(%i, 3) %p = scatter_add(%x, %x, %j, 1, 0)
                     %k = iota(%c) %l = floor_divide(%k, 2) %q = scatter(%p, %p, %l, 2, 0)
                     %m = broadcast(0, %a, %b) %s = reduce_sum(%x, 2) %t = reshape(%s, %a, %b, 1)
                     %r = scatter_max(%q, %t, %m, 1, 1))");
}

TEST(Tensors, ComplexNumbersPackForFree) {
  ExpectForShapes(R"(%z = make_complex(%x, %x) %w = multiply(%z, %z) %parts = bitcast(%w, f32)
                     %half = multiply(%parts, f32(0.5)) %r = bitcast(%half, c64))");
}

TEST(Tensors, Transpose) {
  ExpectForShapes("%p = transpose(%x, 2, 0, 1) %q = transpose(%x, 1, 0, 2) %r = make_tuple(%p, %q)");
  ExpectForShapes("%t = transpose(%x, 0, 2, 1) %r = add(%t, %t)", "u8");
}

TEST(Tensors, TransposeInTiles) {
  for (const char* shape : {"A,B,C", "2,301,270"})
    ExpectAgreement(
        Str("graph @main(%x: f32[", shape, R"(]) { %p = transpose(%x, 0, 2, 1) %s = reduce_sum(%x, 0)
      %q = transpose(%s, 1, 0) %r = make_tuple(%p, %q) return %r })"),
        {"f32[2,301,270]"});
}

TEST(Tensors, SliceWithEachKindOfStep) {
  ExpectForShapes(R"(%last = subtract(%c, 1) %half = floor_divide(%c, 2) %third = floor_divide(%c, 3)
    %p = slice(%x, 0, %a, 1, 0, %b, 1, %last, %c, -1) %q = slice(%x, 0, %a, 1, 0, %b, 1, 1, %half, 2)
    %s = slice(%x, 0, None, 1, 0, %b, 1, 0, %third, 3) %t = slice(%x, 0, %a, 1, 0, %b, 1, %last, None, 1)
    %r = make_tuple(%p, %q, %s, %t))");
  ExpectAgreement(R"(graph @main(%x: i16[99], %start: int, %count: int, %step: int) {
    %s = slice(%x, %start, %count, %step) %one = slice(%x, %start, None, 1) %r = add(%s, %one) return %r })",
                  {"i16[99], 3, 40, 2", "i16[99], 98, 20, -5", "i16[99], 0, 0, 1"});
}

TEST(Tensors, Reshape) {
  ExpectForShapes(
      R"(%n = multiply(%b, %c) %t = transpose(%x, 0, 2, 1) %f = reshape(%t, %a, %n) %p = negative(%f)
    %e = exp(%x) %g = reshape(%e, %n, %a) %q = transpose(%g, 1, 0) %r = make_tuple(%p, %q))");
}

TEST(Tensors, Concat) {
  ExpectForShapes(R"(%t = tanh(%x) %p = concat(%x, %t, %x, 2) %q = concat(%t, %x, 0) %s = concat(%q, %q, 1)
    %r = make_tuple(%p, %s))",
                  "f64");
  ExpectAgreement(
      "graph @main(%x: f64) { %a = reshape(%x, 1) %b = exp(%a) %r = concat(%a, %b, %a, 0) return %r }",
      {"f64(2)"});
}

TEST(Tensors, GatherAndIota) {
  ExpectForShapes(R"(%i = iota(40) %j = multiply(%i, 7) %k = remainder(%j, %c) %p = gather(%x, %k, 2, 0)
    %m = remainder(%j, %a) %n = reshape(%m, 5, 8) %g = gather(%x, %n, 0, 0) %q = reduce_sum(%g, 1)
    %r = make_tuple(%p, %q))");
  ExpectAgreement("graph @main(%x: i8[2,5], %i: i64[2,3]) { %r = gather(%x, %i, 1, 1) return %r }",
                  {"i8[2,5], i64[2,3]{4, 0, 1, 2, 2, 3}"});
}

TEST(Tensors, BroadcastThatOnlyTheRunDecides) {
  ExpectAgreement("graph @main(%x: f32[A,B], %y: f32[C,D]) { %e = exp(%y) %r = add(%x, %e) return %r }",
                  {"f32[3,37], f32[3,37]", "f32[1,37], f32[3,1]", "f32[3,1], f32[1,1]", "f32[0,1], f32[1,5]",
                   "f32[2,3], f32[2,4]"});
}

TEST(Tensors, RankZero) {
  ExpectAgreement(R"(graph @main(%x: f64[], %y: f64) { %s = add(%x, %y) %t = reshape(%s) %u = update(%x, %s)
    %f = cast(%u, float) %r = make_tuple(%s, %t, %u, %f, %x) return %r })",
                  {"f64[], f64(2)"});
}

TEST(Reductions, OverEachSetOfAxes) {
  for (const char* axes : {"0", "1", "2", "0, 1", "1, 2", "0, 2", "0, 1, 2"})
    ExpectForShapes(
        Str("%s = reduce_sum(%x, ", axes, ") %m = reduce_max(%x, ", axes, ") %r = make_tuple(%s, %m)"));
}

TEST(Reductions, OfEachDType) {
  for (DType dtype : kAllDTypes) {
    if (IsComplex(dtype)) continue;
    std::string type(ShortName(dtype));
    ExpectAgreement(Str("graph @main(%x: ", type, R"([A,B]) { %s = reduce_sum(%x, 1) %p = reduce_prod(%x, 0)
      %l = reduce_min(%x, 0, 1) %g = reduce_max(%x, 0) %r = make_tuple(%s, %p, %l, %g) return %r })"),
                    {type + "[3,131]", type + "[0,2]"});
  }
}

TEST(Reductions, KeepNanAndInfinity) {
  Compiled program(R"(graph @main(%x: f64[N]) {
    %s = reduce_sum(%x, 0) %l = reduce_min(%x, 0) %g = reduce_max(%x, 0) %r = make_tuple(%s, %l, %g) return %r })");
  std::vector<Datum> x = program.Values("f64[1001]");
  for (double special : {HUGE_VAL, -HUGE_VAL, double{NAN}}) {
    x[0].array()->elements<double>()[500] = special;
    program.ExpectAgreement(x, 0);
  }
}

TEST(Reductions, LongSumsAreAccurateOnAnyNumberOfThreads) {
  Compiled program(R"(graph @main(%x: f32[A,B]) {
    %all = reduce_sum(%x, 0, 1) %down = reduce_sum(%x, 0) %along = reduce_sum(%x, 1)
    %r = make_tuple(%all, %down, %along) return %r })");
  for (const Extents& shape : {Extents{300'001, 5}, Extents{3, 500'003}, Extents{1001, 1003}}) {
    Array x = *Array::Allocate(DType::kF32, shape);
    for (int i = 0; float& element : x.elements<float>()) element = 0.1F * static_cast<float>(1 + (i++ % 3));
    program.ExpectAgreement({x}, 3e-7);
    Datum one = *program.Run({x}, {.threads = 1}), many = *program.Run({x});
    for (auto [a, b] : llvm::zip(one.items()->values, many.items()->values))
      EXPECT_EQ(std::memcmp(a.data(), b.data(), a.array() ? a.array()->bytes() : 4), 0);
  }
}

TEST(Matmul, TakesViewsAndLazyOperands) {
  for (const char* dtype : {"f32", "f64", "i32"})
    ExpectForShapes(
        R"(%t = transpose(%x, 0, 2, 1) %p = matmul(%x, %t) %first = slice(%x, 0, None, 1, 0, %b, 1, 0, %c, 1)
      %n = negative(%t) %q = matmul(%n, %first) %r = make_tuple(%p, %q))",
        dtype);
  constexpr char kLayer[] = R"(graph @main(%x: f32[5,8], %w: f32[3,9,8], %i: int) {
    %s = slice(%w, %i, None, 1, 0, 9, 1, 0, 8, 1) %t = transpose(%s, 1, 0) %r = matmul(%x, %t) return %r })";
  ExpectAgreement(kLayer, {"f32[5,8], f32[3,9,8], 2"});
  EXPECT_EQ(Compiled(kLayer).buffers(), 1);
}

constexpr char kSoftmax[] =
    R"(%m = reduce_max(%x, 2) %mk = reshape(%m, %a, %b, 1) %d = subtract(%x, %mk) %e = exp(%d)
  %s = reduce_sum(%e, 2) %q = sqrt(%s) %qk = reshape(%q, %a, %b, 1) %r = divide(%e, %qk))";

TEST(Fusion, RunsStagesRowByRow) {
  ExpectForShapes(kSoftmax);
  for (const char* shape :
       {"A,B,C]) { %a: int(A) = size() %b: int(B) = size()", "8,50,300]) { %a = add(8, 0) %b = add(50, 0)"}) {
    Compiled program(Str("graph @main(%x: f32[", shape, ' ', kSoftmax, " return %r }"));
    EXPECT_EQ(program.nests(), 1);
    EXPECT_EQ(program.buffers(), 1);
    program.ExpectAgreement("f32[8,50,300]");
  }
}

TEST(Fusion, KeepsRowsApartWhenAStageReadsOthers) {
  ExpectAgreement(R"(graph @main(%x: f32[40,40]) { %e = exp(%x) %t = transpose(%e, 1, 0) %p = add(%e, %t)
    %s = reduce_sum(%p, 1) %q = add(%p, %s) %back = slice(%q, 39, 40, -1, 0, 40, 1) %r = multiply(%q, %back) return %r })",
                  {"f32[40,40]"});
}

TEST(Fusion, ComputesExpensiveWorkOnce) {
  Compiled program(
      R"(graph @main(%x: f64[N], %y: f64[M,N]) { %e = tan(%x) %a = add(%e, %x) %b = multiply(%e, %x)
    %c = add(%y, %e) %r = make_tuple(%a, %b, %c) return %r })");
  // How many calls one use takes depends on the width of the processor's vectors.
  Compiled one_use("graph @main(%x: f64[N]) { %e = tan(%x) return %e }");
  EXPECT_GT(one_use.Count("(ptr @sorus_tan"), 0);
  EXPECT_EQ(program.Count("(ptr @sorus_tan"), one_use.Count("(ptr @sorus_tan"));
  program.ExpectAgreement("f64[19], f64[3,19]");
}

TEST(Fusion, CompilesEqualNestsOnce) {
  std::string body;
  for (int i = 0; i < 6; ++i)
    body += Str("%w", i, " = slice(%w, ", i, ", None, 1, 0, 9, 1, 0, 9, 1) %p", i, " = matmul(%x", i, ", %w",
                i, ") %s", i, " = add(%p", i, ", %w", i, ") %x", i + 1, " = tanh(%s", i, ")\n");
  Compiled program(Str("graph @main(%x0: f32[9,9], %w: f32[6,9,9]) {", body, "return %x6 }"));
  EXPECT_EQ(program.nests(), 1);
  program.ExpectAgreement("f32[9,9], f32[6,9,9]");
}

TEST(Fusion, CutsAVeryLongChain) {
  std::string body;
  for (int i = 0; i < 3000; ++i)
    body += Str("%x", i + 1, i % 2 ? " = add(%x0, %x" : " = negative(%x", i, ")\n");
  Compiled(Str("graph @main(%x0: i32[50]) {", body, "return %x3000 }")).ExpectAgreement("i32[50]");
}

TEST(Targets, UseTheirWidestVectors) {
#ifdef __x86_64__
  Program program("graph @main(%x: f32[N]) { %r = tanh(%x) return %r }");
  auto assembly = [&](const char* cpu) {
    return *EmitNative(program.module(), NativeFormat::kAssembly, {.cpu = cpu});
  };
  EXPECT_TRUE(StringRef(assembly("x86-64-v4")).contains("%zmm"));
  EXPECT_TRUE(StringRef(assembly("skylake-avx512")).contains("%zmm"));
  EXPECT_TRUE(StringRef(assembly("x86-64-v3")).contains("%ymm"));
  EXPECT_FALSE(StringRef(assembly("x86-64-v3")).contains("%zmm"));
  EXPECT_FALSE(StringRef(assembly("x86-64")).contains("%ymm"));
  Compiled("graph @main(%x: f32[N]) { %f = floor(%x) %r = tanh(%f) return %r }", {.cpu = "x86-64"})
      .ExpectAgreement("f32[9]");
#endif
}

TEST(Targets, MustExist) {
  Program program("graph @main() { return 1 }");
  for (const char* cpu : {"abacus", "i386"})
    EXPECT_EQ(CompileNative(program.module(), {.cpu = cpu}).error()->name, "unknown-cpu");
}

}  // namespace
}  // namespace sorus

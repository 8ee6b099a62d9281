// The types that operators infer, and their errors.
#include "gmock/gmock.h"
#include "tests/support/program.h"

namespace sorus {
namespace {

using Cases = std::initializer_list<std::pair<const char*, const char*>>;

/// The type of an application, with " if checked" where only the run can tell that it is valid.
std::string Infer(StringRef application) {
  Program program(
      Str("graph @main(%a: f32[N,3], %b: f32[M,3], %c: f32[2,4], %v: f32[3], %k: i64[N,5], %i: int) {",
          "%n: int(N) = size() %r = ", application, " return %r }"));
  if (!program.error().empty()) return program.error();
  return Str(program.module().roots[0]->type,
             StringRef(program.text()).contains("check") ? " if checked" : "");
}

TEST(Infer, GivesTypes) {
  for (auto [application, type] : Cases{
           {"add(%a, %v)", "f32[N,3]"},
           {"add(%a, %b)", "f32[broadcast(M, N), 3] if checked"},
           {"less(%a, f32(0))", "bool[N,3]"},
           {"add(%i, 1)", "int"},
           {"add(%i, i64(1))", "i64"},
           {"multiply(%n, 2)", "int(2 * N)"},
           {"multiply(%n, i64(2))", "i64"},
           {"less(%n, 0)", "False"},
           {"select(True, %v, %a)", "f32[N,3]"},
           {"cast(%a, u8)", "u8[N,3]"},
           {"cast(%n, i64)", "i64(N)"},
           {"concat(%a, %b, %a, -2)", "f32[M + 2 * N, 3]"},
           {"concat(%a, %c, 1)", "f32[2,7] if checked"},
           {"reshape(%a, 3, %n)", "f32[3,N]"},
           {"reshape(%a, 6)", "f32[6] if checked"},
           {"transpose(%a, -1, 0)", "f32[3,N]"},
           {"broadcast(%v, %n, 3)", "f32[N,3]"},
           {"iota(%n)", "i64[N]"},
           {"iota(%i)", "i64[_2] if checked"},
           {"reduce_sum(%a, -1)", "f32[N]"},
           {"reduce_max(%a, 0, 1)", "f32"},
           {"slice(%a, 0, %n, 1, %i, None, 1)", "f32[N]"},
           {"update(%a, %v, 0, %n, 1, 0, 3, 1)", "f32[N,3]"},
           {"gather(%a, %k, 1, 0)", "f32[N,N,5]"},
           {"gather(%a, %k, 1, 1)", "f32[N,5]"},
           {"bitcast(%a, u8)", "u8[N,3,4]"},
           {"scatter_add(%a, f32(1), %k, 1, 1)", "f32[N,3]"},
           {"matmul(%c, %a)", "f32[2,3] if checked"},
       })
    EXPECT_EQ(Infer(application), type) << application;
}

TEST(Infer, NamesEachError) {
  for (auto [application, error] : Cases{
           {"add(%a)", "add takes another number of operands than 1 [wrong-operand-count]"},
           {"add(%a, None)", "operand 1 of add must be a number or an array, not None [wrong-operand]"},
           {"add(%a, %i)", "must be of dtype f32, not int"},
           {"add(%v, %c)", "cannot broadcast f32[3] with f32[2,4] [broadcast-mismatch]"},
           {"sqrt(%k)", "sqrt is not defined for i64[N,5] [wrong-dtype]"},
           {"select(%i, 1, 2)", "must be of dtype bool"},
           {"cast(%a, 3)", "must be a dtype"},
           {"concat(0)", "[concat-nothing]"},
           {"concat(%a, %c, 0)",
            "cannot concatenate tensor 1 of type f32[2,4] with f32[N,3]; only axis 0 may differ"},
           {"concat(%a, %a, 2)", "axis 2 is out of bounds for an array of rank 2 [bad-axis]"},
           {"concat(%a, %a, %i)", "[unsupported]"},
           {"reshape(%a, 4)", "cannot reshape f32[N,3] to f32[4] [reshape-mismatch]"},
           {"iota(-1)", "[negative-size]"},
           {"broadcast(%a, 3)", "cannot broadcast f32[N,3] to f32[3]"},
           {"transpose(%a, 0)", "[transpose-mismatch]"},
           {"reduce_sum(%a, 1, -1)", "[repeated-axis]"},
           {"slice(%a, 0, 1, 1)", "[wrong-operand-count]"},
           {"update(%v, %v, 0, 2, 1)", "[broadcast-mismatch]"},
           {"gather(%a, %k, 0, 1)", "[gather-mismatch]"},
           {"bitcast(%a, c64)", "[bitcast-mismatch]"},
           {"matmul(%a, %c)", "[matmul-mismatch]"},
           {"tuple_getitem(%a, 0)", "must be a tuple"},
           {"size()", "[needs-type]"},
       })
    EXPECT_THAT(Infer(application), testing::HasSubstr(error)) << application;
}

}  // namespace
}  // namespace sorus

#include "tools/io/argument.h"

#include "tests/tools/io/files.h"

namespace sorus {
namespace {

using Arguments = FileTest;
using Cases = std::initializer_list<std::pair<std::string, const char*>>;

std::string Parse(StringRef word) {
  Result<Argument> argument = ParseArgument(word);
  if (!argument.ok()) return argument.error()->message;
  return (argument->first.empty() ? "" : argument->first + " is ") + Repr(argument->second);
}

TEST_F(Arguments, ReadsWhatReprPrints) {
  for (const char* word :
       {"None", "True", "-2.5", "1e+300", "-0.0", "-inf", "nan", "-9223372036854775808", "()", "(1,)",
        "'a=b'", "'a.npy'", R"("it's, \\ \n\x00 é")", "{'a:': [1, (2, 3)], (4, 5): {}}"})
    EXPECT_EQ(Parse(word), word);
}

TEST_F(Arguments, ReadsOtherSpellings) {
  for (const auto& [word, expected] : Cases{
           {"+1_000", "1000"},
           {"[0xFF,0o17,-0b11,00,]", "[255, 15, -3, 0]"},
           {" ( .5 , 1. , 1E3, 1e999 ) ", "(0.5, 1.0, 1000.0, inf)"},
           {"((1))", "1"},
           {R"('\N{DIGIT ONE}\'')", R"("1'")"},
           {R"('''\u00e9\101'\d''')", R"("éA'\\d")"},
           {"{1: 2, 3: 4, 1: 5}", "{1: 5, 3: 4}"},
           {"größe_2=(1, 'x=y')", "größe_2 is (1, 'x=y')"},
       })
    EXPECT_EQ(Parse(word), expected);
}

TEST_F(Arguments, ReadsFiles) {
  for (const char* path : {"a.npy", "my data (1).npy", "1.NPY", "(a, b's).npy", "lr=3.npy"})
    Write(path, NpyHeader(DType::kBool, {}) + '\1');
  for (const auto& [word, expected] : Cases{
           {"1.NPY", "array(True)"},
           {"(a, b's).npy", "array(True)"},
           {"lr=3.npy", "array(True)"},
           {"x=./a.npy", "x is array(True)"},
           {"(a.npy, my data (1).npy )", "(array(True), array(True))"},
           {"w={'k': [1.NPY]}", "w is {'k': [array(True)]}"},
           {"x=b.npy", "cannot read b.npy: No such file or directory"},
           {"[b.npy]", R"(in argument "[b.npy]": cannot read b.npy: No such file or directory)"},
       })
    EXPECT_EQ(Parse(word), expected);
}

TEST_F(Arguments, ExplainsMistakes) {
  for (const auto& [word, cause] : Cases{
           {"x=", "expected a value at the end"},
           {"(1, 2", "expected ',' or ')' at the end"},
           {"[1,,2]", R"(expected a value before ",2]")"},
           {"1)", R"x(expected nothing more before ")")x"},
           {"{'a' 1}", R"(expected ':' before "1}")"},
           {"'abc\\", "expected a closing ' at the end"},
           {R"('\x4g')", R"(the escape \x needs 2 hexadecimal digits)"},
           {"{[]: 1}", "a list, dict or array cannot be the key of a dict"},
           {"mean", "mean is neither a Python literal nor a .npy or .npz file"},
           {"007", "007 is neither"},
           {"9223372036854775808", "unsupported: 9223372036854775808 does not fit in int64"},
           {"{1, 2}", "unsupported: sets"},
           {"b'a'", "unsupported: strings with a prefix"},
           {std::string(1000, '['), "unsupported: brackets nested more than 100 deep"},
       })
    EXPECT_THAT(Parse(word), testing::StartsWith(Str("in argument \"", word, "\": ", cause)));
}

}  // namespace
}  // namespace sorus

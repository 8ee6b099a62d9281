// The expected texts are those of NumPy 2.4.
#include "runtime/values/format.h"

#include <cmath>
#include <vector>

#include "gtest/gtest.h"

namespace sorus {
namespace {

using enum DType;
using enum Compound;

/// np.resize(values, shape).astype(dtype)
Array Tiled(DType dtype, const Extents& shape, const std::vector<double>& values) {
  Array array = *Array::Allocate(dtype, shape);
  VisitDType(dtype, [&](auto zero) {
    size_t i = 0;
    for (auto& x : array.elements<decltype(zero)>()) x = Convert<decltype(zero)>(values[i++ % values.size()]);
  });
  return array;
}

struct Case {
  Datum value;
  const char* repr;
  const char* display = repr;
};

void Check(const std::vector<Case>& cases) {
  for (const auto& [value, repr, display] : cases) {
    EXPECT_EQ(Repr(value), repr);
    EXPECT_EQ(Display(value), display);
  }
}

TEST(Format, Numbers) {
  Check({
      {Number::Bool(false), "False"},
      {Number::Int(-3), "-3"},
      {Number::Float(-0.0), "-0.0"},
      {Number::Float(1e-5), "1e-05"},
      {Number({kF32}, 1.5), "np.float32(1.5)", "1.5"},
      {Number({kF32}, 1e+06), "np.float32(1e+06)", "1e+06"},
      {Number({kF32}, 0.0001), "np.float32(1e-04)", "1e-04"},
      {Number({kF64}, 1e+15), "np.float64(1000000000000000.0)", "1000000000000000.0"},
      {Number({kF64}, 1e+16), "np.float64(1e+16)", "1e+16"},
      {Number({kI8}, -3), "np.int8(-3)", "-3"},
      {Number({kBool}, 1), "np.True_", "True"},
  });
}

TEST(Format, Arrays) {
  Check({
      {Tiled(kBool, {2}, {1}), "array([ True,  True])", "[ True  True]"},
      {Tiled(kBool, {2}, {1, 0}), "array([ True, False])", "[ True False]"},
      {Tiled(kBool, {}, {1}), "array(True)", "True"},
      {Tiled(kI8, {3}, {-128, 0, 7}), "array([-128,    0,    7], dtype=int8)", "[-128    0    7]"},
      {Tiled(kU64, {2}, {1e+19, 1}), "array([10000000000000000000,                    1], dtype=uint64)",
       "[10000000000000000000                    1]"},
      {Tiled(kI64, {2, 2, 2}, {1, -20, 3}),
       "array([[[  1, -20],\n"
       "        [  3,   1]],\n"
       "\n"
       "       [[-20,   3],\n"
       "        [  1, -20]]])",
       "[[[  1 -20]\n"
       "  [  3   1]]\n"
       "\n"
       " [[-20   3]\n"
       "  [  1 -20]]]"},
      {Tiled(kF32, {}, {0.1}), "array(0.1, dtype=float32)", "0.1"},
      {Tiled(kF64, {}, {2}), "array(2.)", "2.0"},
      {Tiled(kF64, {0}, {}), "array([], dtype=float64)", "[]"},
      {Tiled(kI32, {2, 0}, {}), "array([], shape=(2, 0), dtype=int32)", "[]"},
      {Tiled(kF64, {4}, {1.5, -0.0, 100, 0.25}), "array([  1.5 ,  -0.  , 100.  ,   0.25])",
       "[  1.5   -0.   100.     0.25]"},
      {Tiled(kF64, {2}, {0.123456789012, 0.999999999}), "array([0.12345679, 1.        ])",
       "[0.12345679 1.        ]"},
      {Tiled(kF32, {2}, {0.1, 123.456}), "array([1.00000e-01, 1.23456e+02], dtype=float32)",
       "[1.00000e-01 1.23456e+02]"},
      {Tiled(kF64, {2}, {1, 1001}), "array([1.000e+00, 1.001e+03])", "[1.000e+00 1.001e+03]"},
      {Tiled(kF32, {1}, {1000000.0}), "array([1.e+06], dtype=float32)", "[1.e+06]"},
      {Tiled(kF64, {1}, {1000000.0}), "array([1000000.])", "[1000000.]"},
      {Tiled(kF32, {1}, {0.0001}), "array([0.0001], dtype=float32)", "[0.0001]"},
      {Tiled(kF64, {2}, {1.25e-100, 3}), "array([1.25e-100, 3.00e+000])", "[1.25e-100 3.00e+000]"},
      {Tiled(kF32, {2}, {1e-05, 0.123456789}), "array([9.9999997e-06, 1.2345679e-01], dtype=float32)",
       "[9.9999997e-06 1.2345679e-01]"},
      {Tiled(kF64, {3}, {NAN, 1, -INFINITY}), "array([ nan,   1., -inf])", "[ nan   1. -inf]"},
      {Tiled(kF64, {2}, {INFINITY, 1e+20}), "array([   inf, 1.e+20])", "[   inf 1.e+20]"},
      {Tiled(kI64, {14}, {1000, -1}),
       "array([1000,   -1, 1000,   -1, 1000,   -1, 1000,   -1, 1000,   -1, 1000,\n"
       "         -1, 1000,   -1])",
       "[1000   -1 1000   -1 1000   -1 1000   -1 1000   -1 1000   -1 1000   -1]"},
      {Tiled(kF32, {9}, {0.125}),
       "array([0.125, 0.125, 0.125, 0.125, 0.125, 0.125, 0.125, 0.125, 0.125],\n"
       "      dtype=float32)",
       "[0.125 0.125 0.125 0.125 0.125 0.125 0.125 0.125 0.125]"},
      {Tiled(kI16, {1001}, {1, 2, 3, 100, 5}),
       "array([  1,   2,   3, ..., 100,   5,   1], shape=(1001,), dtype=int16)",
       "[  1   2   3 ... 100   5   1]"},
      {Tiled(kU8, {7, 200}, {0, 1, 2}),
       "array([[0, 1, 2, ..., 2, 0, 1],\n"
       "       [2, 0, 1, ..., 1, 2, 0],\n"
       "       [1, 2, 0, ..., 0, 1, 2],\n"
       "       ...,\n"
       "       [2, 0, 1, ..., 1, 2, 0],\n"
       "       [1, 2, 0, ..., 0, 1, 2],\n"
       "       [0, 1, 2, ..., 2, 0, 1]], shape=(7, 200), dtype=uint8)",
       "[[0 1 2 ... 2 0 1]\n"
       " [2 0 1 ... 1 2 0]\n"
       " [1 2 0 ... 0 1 2]\n"
       " ...\n"
       " [2 0 1 ... 1 2 0]\n"
       " [1 2 0 ... 0 1 2]\n"
       " [0 1 2 ... 2 0 1]]"},
  });
}

TEST(Format, Strings) {
  Check({
      {Datum(""), "''", ""},
      {Datum("it's"), R"("it's")", "it's"},
      {Datum(R"('"\)"), R"('\'"\\')", R"('"\)"},
      {Datum("é\n\x01\u00a0"), R"('é\n\x01\xa0')", "é\n\x01\u00a0"},
  });
}

TEST(Format, Compounds) {
  Datum one = Number::Int(1), text("a");
  Check({
      {Datum(), "None"},
      {Datum(kTuple, {}), "()"},
      {Datum(kTuple, {one}), "(1,)"},
      {Datum(kList, {text, Number({kF32}, 2), Tiled(kI64, {1}, {3})}), "['a', np.float32(2.0), array([3])]"},
      {Datum(kDict, {text, one, one, Datum(kDict, {})}), "{'a': 1, 1: {}}"},
      {Datum(kUnion, {one, Datum(), text}), "'a'", "a"},
  });
}

}  // namespace
}  // namespace sorus

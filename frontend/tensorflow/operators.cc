#include "frontend/tensorflow/operators.h"

#include "frontend/tensorflow/tensorflow.h"

namespace sorus::tensorflow {
namespace {

/// In the families that compute, these operators can pass a subnormal number on as it is.
constexpr StringRef kCopying[] = {"Abs",
                                  "Asinh",
                                  "Cast",
                                  "Complex",
                                  "Conj",
                                  "DepthToSpace",
                                  "Elu",
                                  "Imag",
                                  "Neg",
                                  "Real",
                                  "ResizeNearestNeighbor",
                                  "Select",
                                  "SelectV2",
                                  "Sinh",
                                  "SpaceToDepth",
                                  "Tan"};

std::vector<Translator> Computing(std::initializer_list<Family> families) {
  std::vector<Translator> rows;
  for (Family family : families)
    for (const Translator& row : family)
      rows.emplace_back(row).filter = llvm::is_contained(kCopying, row.name) ? nullptr : Flush;
  return rows;
}

}  // namespace

const Table& Operators() {
  static const auto computing = Computing({ArithmeticOperators(), FourierOperators(), NetworkOperators()});
  static const Table table{computing, ArrayOperators(), ControlOperators(), IndexOperators()};
  return table;
}

}  // namespace sorus::tensorflow

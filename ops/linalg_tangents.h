// The tangent rules of ops/linalg.cc. Their adjoints follow from them.
#pragma once

#include "ops/transform_rules.h"

namespace sorus {

Node* SolveTangent(Forward& f);
Node* DetTangent(Forward& f);
Node* AdjugateTangent(Forward& f);
Node* SlogdetTangent(Forward& f);
Node* CholeskyTangent(Forward& f);
Node* QrTangent(Forward& f);
Node* EighTangent(Forward& f);
Node* EigTangent(Forward& f);
Node* SvdTangent(Forward& f);

struct Singular {
  Node* where = nullptr;  ///< Bools that broadcast to the result, or null for none.
  const char* what = "";
};
/// From this order of derivative on, one repeated value makes every element of its matrix singular.
inline constexpr int kMostSingularOrder = 3;
/// The elements of an eigh, svd or eig whose derivatives of some order the rules above do not give. Their
/// tangents are finite there, and mean nothing.
Singular SingularElements(Forward& f, int order);

/// Tangents of an eigh or an svd with vectors, which move only what a repeated value leaves undecided.
struct Tie {
  Num occurs;     ///< Whether there is any such value.
  Num split;      ///< Moves those values apart.
  Num turn;       ///< What the rules leave out of the vectors' tangent, were the values apart by `split`.
  Num rest;       ///< What they leave out of the values' tangent: a singular value of 0 has slope 0.
  Num shift;      ///< Moves those values alike, by the size of the matrix, unless `blur` moves them.
  Num blur;       ///< Moves the values that are 0 but for rounding, by a bound on that rounding.
  Num any_turn;   ///< `turn`, for a change of the matrix with no structure.
  Num even_turn;  ///< The part of `any_turn` that turns the left and right vectors alike.
  double rounding = 0;  ///< A generous bound on the relative error of the factors.
};
/// `turn` and `rest` are 0, and have the derivatives that the matrix gives them. The others are constants.
Tie TieOf(Forward& f);
/// Numbers of size at most 1 that have no structure.
Num Arbitrary(Formulas& f, Type type);

}  // namespace sorus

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
/// From this order on, one repeated value spoils all of its matrix.
inline constexpr int kMostSingularOrder = 3;
/// The elements of an eigh, svd or eig whose derivatives of some order the rules above do not give. Their
/// tangents are finite there, and mean nothing.
Singular SingularElements(Forward& f, int order);

}  // namespace sorus

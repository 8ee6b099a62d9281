// The tangent rules of ops/linalg.cc. Their adjoints follow from them.
#pragma once

#include "ops/transform_rules.h"

namespace sorus {

Node* SolveTangent(Forward& f);
Node* DetTangent(Forward& f);
Node* SlogdetTangent(Forward& f);
Node* CholeskyTangent(Forward& f);
Node* QrTangent(Forward& f);
Node* EighTangent(Forward& f);
Node* EigTangent(Forward& f);
Node* SvdTangent(Forward& f);

}  // namespace sorus

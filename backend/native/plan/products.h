// Merges the steps of matrix products with their neighbours, so that they share a pass over memory.
#pragma once

#include "backend/native/plan/plan.h"

namespace sorus::native {

/// Makes one step of two products of one matrix with vectors, and gives a product the elementwise nest that
/// follows it as its epilogue. The nests must not have been finished.
void MergeProducts(Plan& plan);

}  // namespace sorus::native

// The QR factorisation, for double and std::complex<double>, with the reflectors that LAPACK's geqrf takes
// and so with its signs. Every matrix here is transposed, so that a column of `a` is a contiguous row.
#pragma once

#include <cstdint>

#include "backend/kernels/factorisations/team.h"

namespace sorus {

/// Leaves in `a` what geqrf does: r, and beyond the diagonal the vectors v of the reflectors 1 - tau v v*,
/// without their first element of 1. `factors` gets each tau, and `q` the first `q_count` columns of the
/// reflectors' product. That is either none or at least one for each reflector.
template <typename T>
void Householder(const Team<T>& team, Matrix<T> a, int64_t count, int64_t length, T* factors, Matrix<T> q,
                 int64_t q_count);

}  // namespace sorus

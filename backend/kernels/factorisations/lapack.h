// LAPACK's routines on matrices that own their memory, for double and for std::complex<double>.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/call.h"
#include "runtime/fork.h"

namespace sorus::lapack {

using Z = std::complex<double>;

/// A matrix in column-major order, which starts as zeros.
template <typename T>
struct Columns {
  Columns(int rows, int columns) : rows(rows), columns(columns), items(int64_t{rows} * columns + 1) {}

  T& operator()(int64_t row, int64_t column) { return items[row + (column * rows)]; }
  T* data() { return items.data(); }
  int stride() const { return std::max(rows, 1); }

  int rows, columns;
  std::vector<T> items;
};

/// A thread has one of these while it uses the routines. It holds off forks, since BLIS has locks, and lets
/// both a fork and an interrupt in during a long routine.
class Session {
 public:
  /// Is thrown out of a routine once an interrupt has stopped the run.
  struct Stopped {};

  /// `is_covered` says that the run's own thread holds a ForkGuard until all tasks are done, so this needs
  /// none. Routines need to poll only if `is_long`.
  Session(Call& call, bool is_covered, bool is_long);
  Session(const Session&) = delete;
  ~Session();

  /// For places where the libraries hold no lock and no memory.
  void Poll();

 private:
  Call& call_;
  bool is_long_;
  std::optional<ForkGuard> guard_;
  Session* outer_;  // A signal's handler may start another.
};

/// Each routine overwrites `a` as LAPACK does, and returns whether it succeeded.
template <typename T>
struct Routines {
  static bool Eigh(Columns<T>& a, bool vectors, bool upper, std::vector<double>& values);
  /// `vectors` has no columns if they are not wanted.
  static bool Eig(Columns<T>& a, std::vector<Z>& values, Columns<Z>& vectors);
  /// `job` is 'N' for no vectors, 'S' for the reduced ones, and 'A' for all.
  static bool Svd(Columns<T>& a, char job, std::vector<double>& values, Columns<T>& u, Columns<T>& vh);
};

}  // namespace sorus::lapack

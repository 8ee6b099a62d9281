// Cuts a stack of products into blocks for the threads.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/kernels/kernels.h"
#include "backend/kernels/products/gemm.h"
#include "backend/kernels/tasks.h"

namespace sorus {

/// The multiplications of doubles that are worth handing to another thread.
inline constexpr double kMultiplicationsPerThread = 1 << 17;

/// How many tasks to make of some work. With several for each thread, one that falls behind can be helped.
inline int64_t TasksFor(SorusCall* call, double multiplications, double least_to_help, double most_each) {
  if (multiplications < 2 * kMultiplicationsPerThread) return 1;
  double threads = std::min<double>(sorus_thread_count(call), multiplications / kMultiplicationsPerThread);
  if (threads < 2) return 1;
  return int64_t(threads) * int64_t(std::clamp(multiplications / (threads * least_to_help), 1., most_each));
}

/// How many multiplications of doubles in a large product take as long. A product with a vector is bound by
/// memory, so each of its elements counts for more.
template <typename T>
double Work(const MatrixProduct<T>& p) {
  double weight = std::min(p.rows, p.columns) > 2 ? 1 : kIsReal<T> ? 8 : 4;
  return p.multiplications() * weight * sizeof(RealOf<T>) / (p.subdiagonals == 0 ? 16 : 8);
}

template <typename T>
class Blocks {
 public:
  /// For `count` products that are like `whole`.
  Blocks(SorusCall* call, const MatrixProduct<T>& whole, int64_t count)
      : call_(*static_cast<Call*>(call)), whole_(whole), count_(count) {
    double work = count * Work(whole);
    tasks_ = whole.method == Method::kRows ? TasksFor(call, work, 1, 1)
             : whole.panel_stride          ? TasksFor(call, work, 1 << 20, 8)
                                           : TasksFor(call, work, 1 << 24, 4);
    if (tasks_ <= count) return;
    // Columns are cut first, since each block of rows packs its own copy of `b`. Panels need no packing, and
    // then each thread had better read only a part of the larger operand.
    unit_ = whole.panel_stride ? kPanelBytes / sizeof(T) : Tiles<T>::Best().width;
    int64_t each = CeilDivide(tasks_, count), units = CeilDivide(whole.columns, unit_);
    if (whole.rows == 1 || is_triangle()) {
      column_cuts_ = std::min(each, units);
      return;
    }
    column_cuts_ = each;
    if (whole.panel_stride) {
      column_cuts_ = whole.rows > whole.columns ? 1 : units >= 4 * each ? each : std::gcd(units, each);
    } else {
      // The blocks are to be about square, or wider if `a` is to be copied.
      double width = whole.a.column_stride == 1 ? 2. * whole.columns : whole.columns;
      while (column_cuts_ > 1 && (each % column_cuts_ || units < 2 * column_cuts_ ||
                                  width * each < 0.7 * whole.rows * column_cuts_ * column_cuts_))
        --column_cuts_;
    }
    row_cuts_ = each / column_cuts_;
  }

  bool is_serial() const { return tasks_ == 1; }

  /// Calls `run(gemm, block, index)` for each block of each product, and returns as a kernel does. The block
  /// is one of `whole`, which `run` has to move to the product of that index.
  template <typename Run>
  int32_t ForEach(Run run) const {
    int64_t each = row_cuts_ * column_cuts_, blocks = count_ * each, tasks = std::min(tasks_, blocks);
    return ForEachTask(&call_, tasks, Gemm<T>::ScratchBytes(whole_), [&](int64_t task, void* scratch) {
      Gemm<T> gemm{call_, scratch};
      for (int64_t i = blocks * task / tasks, end = blocks * (task + 1) / tasks;
           i < end && !call_.is_stopped(); ++i)
        each == 1 ? run(gemm, whole_, i) : run(gemm, Block(i % each), i / each);
    });
  }

 private:
  bool is_triangle() const { return whole_.subdiagonals == 0; }

  MatrixProduct<T> Block(int64_t index) const {
    int64_t i = index % row_cuts_, j = index / row_cuts_;
    return whole_.Block(Row(i), Column(j), Row(i + 1) - Row(i), Column(j + 1) - Column(j));
  }
  int64_t Row(int64_t cut) const {
    int64_t unit = whole_.rows < 48 * row_cuts_ ? 1 : Strip<T>::kRows;
    return std::min(whole_.rows, RoundUp(whole_.rows * cut / row_cuts_, unit));
  }
  /// The blocks of a triangle have equal areas.
  int64_t Column(int64_t cut) const {
    if (cut == column_cuts_) return whole_.columns;
    double share = double(cut) / column_cuts_;
    int64_t units = std::llround((is_triangle() ? std::sqrt(share) : share) * whole_.columns / unit_);
    return std::min(units, (whole_.columns - 1) / unit_) * unit_;
  }

  Call& call_;
  const MatrixProduct<T>& whole_;
  int64_t count_, tasks_, unit_ = 1, row_cuts_ = 1, column_cuts_ = 1;
};

}  // namespace sorus

// The threads and the memory that work on one matrix. The run's own thread leads a team of all threads, and a
// task is a team of one. No result depends on how a team cuts its work.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

#include "backend/kernels/products/blocks.h"

namespace sorus {

template <typename T>
class Team {
 public:
  /// A team of one. `scratch` is for its products.
  Team(Call& call, void* scratch) : gemm_{call, scratch} {}
  /// The team of all threads, each of which needs `scratch_bytes` as this one does.
  Team(Call& call, void* scratch, int64_t scratch_bytes)
      : gemm_{call, scratch}, scratch_bytes_(scratch_bytes), leads_(true) {}

  bool leads() const { return leads_; }
  Call& call() const { return gemm_.call; }
  const Tiles<T>& tiles() const { return gemm_.tiles; }
  /// Once this is true, all work is left unfinished.
  bool ShouldStop() const { return call().ShouldStop(); }

  void Multiply(const MatrixProduct<T>& product) const {
    if (!leads() || product.multiplications() < 2 * kMultiplicationsPerThread) return gemm_.Multiply(product);
    Blocks<T> blocks(&call(), product, 1);
    if (blocks.is_serial()) return gemm_.Multiply(product);
    Check(blocks.ForEach(
        [](const Gemm<T>& gemm, const MatrixProduct<T>& block, int64_t) { gemm.Multiply(block); }));
  }

  /// Calls `body(team, begin, end)` for ranges that make up [0, size) and start at multiples of `unit`. All
  /// of it takes as long as so many real `multiplications` in a product.
  template <typename Body>
  void ForEachRange(int64_t size, int64_t unit, double multiplications, Body body) const {
    Split(size, unit, leads() ? TasksFor(&call(), multiplications, 1 << 25, 4) : 1, body);
  }

  /// Calls `body(begin, end)` for ranges of the rows of a matrix, for work that only moves their elements.
  template <typename Body>
  void ForEachBand(int64_t rows, int64_t columns, Body body) const {
    int64_t tasks = leads() ? TasksFor(&call(), double(rows) * columns * sizeof(T), 1 << 20, 4) : 1;
    Split(rows, 8, tasks, [&](const Team&, int64_t begin, int64_t end) { body(begin, end); });
  }

  /// The rows of `to` must be contiguous.
  void Copy(Matrix<T> to, Matrix<const T> from, int64_t rows, int64_t columns) const {
    ForEachBand(rows, columns, [&](int64_t begin, int64_t end) {
      tiles().copy(to.From(begin, 0), from.From(begin, 0), end - begin, columns);
    });
  }

 private:
  template <typename Body>
  void Split(int64_t size, int64_t unit, int64_t tasks, Body body) const {
    if (tasks == 1 || size <= unit) return body(*this, 0, size);
    int64_t units = CeilDivide(size, unit);
    tasks = std::min(tasks, units);
    Check(ForEachTask(&call(), tasks, scratch_bytes_, [&](int64_t task, void* scratch) {
      body(Team(call(), scratch), units * task / tasks * unit,
           std::min(size, units * (task + 1) / tasks * unit));
    }));
  }

  /// After an interrupt too, the kernel only has to return 1.
  static void Check(int32_t status) {
    if (status) throw std::bad_alloc();
  }

  Gemm<T> gemm_;
  int64_t scratch_bytes_ = 0;
  bool leads_ = false;
};

/// Memory that is aligned to 64 and not set. Throws std::bad_alloc.
class Memory {
 public:
  /// A large block comes from `heap` if there is one, since the pages there are already mapped.
  Memory(Heap* heap, uint64_t bytes) : heap_(bytes > kLarge ? heap : nullptr) {
    if (bytes <= sizeof small_) return;
    if (heap_) {
      buffer_ = heap_->Allocate(bytes);
      if (!buffer_) throw std::bad_alloc();
      data_ = buffer_->data;
    } else {
      size_t room = bytes + 64;
      owned_.reset(new char[room]);
      data_ = owned_.get();
      std::align(64, bytes, data_, room);
    }
  }
  Memory(const Memory&) = delete;
  ~Memory() {
    if (buffer_) heap_->Release(buffer_);
  }

  void* get() const { return data_; }

 private:
  static constexpr uint64_t kLarge = 32 << 10;

  alignas(64) char small_[1024];
  void* data_ = small_;
  Heap* heap_;
  Buffer* buffer_ = nullptr;
  std::unique_ptr<char[]> owned_;
};

/// A matrix to work in, whose elements are not set. Each row takes an odd number of cache lines, so a column
/// spreads over all the sets of a cache.
template <typename T>
class WorkMatrix : public Matrix<T> {
 public:
  WorkMatrix(const Team<T>& team, int64_t rows, int64_t columns)
      : Matrix<T>{nullptr, (CeilDivide(columns, kLine) | 1) * kLine, 1},
        memory_(team.leads() ? &team.call().heap : nullptr, Bytes(rows, this->row_stride)) {
    this->data = static_cast<T*>(memory_.get());
  }

 private:
  static constexpr int64_t kLine = 64 / sizeof(T);

  /// An operand that is broadcast can have more elements than any memory.
  static uint64_t Bytes(int64_t rows, int64_t stride) {
    if (double(rows) * stride > 1e15) throw std::bad_alloc();
    return rows * stride * sizeof(T);
  }

  Memory memory_;
};

}  // namespace sorus

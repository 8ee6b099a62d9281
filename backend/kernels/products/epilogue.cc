#include "backend/kernels/products/epilogue.h"

#include "backend/kernels/tasks.h"

namespace sorus {

int32_t Epilogue::RunAll(SorusCall* call, int64_t rows, int64_t columns) const {
  constexpr double kNanosecondsEach = 0.25;
  return ForEachRange(
      call, rows, kNanosecondsEach * static_cast<double>(columns), 0,
      [&](int64_t begin, int64_t end, void* /*scratch*/) { Run(begin, end - begin, 0, columns); });
}

}  // namespace sorus

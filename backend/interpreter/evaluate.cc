#include "backend/interpreter/evaluate.h"

#include <deque>
#include <new>
#include <numeric>

#include "backend/builtin_kernels.h"
#include "runtime/added_kernels.h"
#include "runtime/call.h"

namespace sorus::interpreter {

Status EvaluateOperator(const OpDef& op, Datum& out, ArrayRef<Datum> operands, int threads) {
  if (op.eval) return op.eval(out, operands);
  if (!op.kernel) return kUnsupported(Str("running ", op.name, ", which has no evaluation"));
  SorusKernel kernel = FindBuiltinKernel(op.kernel, out.dtype());
  if (!kernel) kernel = FindAddedKernel(op.kernel);
  if (!kernel) return kUnsupported(Str(op.name, ", in a build without its kernel"));
  std::deque<Extents> strides;
  SmallVector<SorusTensor, 4> tensors;
  for (const Datum& x : llvm::concat<const Datum>(ArrayRef(out), operands)) {
    if (!x.number() && !x.array()) continue;
    std::span shape = x.shape();
    Extents& own = strides.emplace_back(shape.size());
    std::exclusive_scan(shape.rbegin(), shape.rend(), own.rbegin(), int64_t{1}, std::multiplies());
    tensors.push_back({const_cast<void*>(x.data()), shape.data(), own.data(),
                       static_cast<int32_t>(shape.size()), static_cast<int32_t>(x.dtype())});
  }
  Call call;
  call.threads = threads;
  if (kernel(&call, tensors.data(), std::ssize(tensors))) throw std::bad_alloc();
  return Ok();
}

}  // namespace sorus::interpreter

#include "composite/composites.h"

#include "composite/arithmetic/einsum.h"
#include "composite/arithmetic/fourier.h"
#include "composite/arithmetic/operators.h"
#include "composite/arithmetic/ufunc.h"
#include "composite/indexing/advanced_index.h"
#include "composite/indexing/array_index.h"
#include "composite/indexing/gather.h"
#include "composite/indexing/pad.h"
#include "composite/indexing/search.h"
#include "composite/indexing/slices.h"
#include "composite/indexing/top_k.h"
#include "composite/networks/convolution.h"
#include "composite/networks/normalise.h"
#include "composite/sequences/map.h"
#include "composite/sequences/unpack_call.h"
#include "composite/sequences/zip.h"
#include "composite/transforms.h"

namespace sorus {
namespace {

class Generated final : public MetaFuncGraph {
 public:
  explicit Generated(Generator generate) : generate_(std::move(generate)) {}
  Result<Node*> Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const override {
    return generate_(b, arguments);
  }

 private:
  Generator generate_;
};

}  // namespace

Composites::Composites() {
  Add("zip", std::make_unique<ZipOperation>());
  Add("map", std::make_unique<Map>());
  Add("hyper_map", std::make_unique<HyperMap>());
  Add("unpack_call", std::make_unique<UnpackCall>());
  Add("grad", std::make_unique<GradOperation>());
  Add("jvp", std::make_unique<JvpOperation>());
  Add("vmap", std::make_unique<VmapOperation>());
  Add("checkpoint", std::make_unique<CheckpointOperation>());
  Add("out_of_line", std::make_unique<OutOfLine>());
  Add("wrap_index", GenerateWrapIndex);
  Add("top_k", GenerateTopK);
  Add("slice_bounds", GenerateSliceBounds);
  Add("slice_sequence", GenerateSequenceSlice);
  Add("index_array", GenerateArrayRead);
  Add("assign_array", GenerateArrayWrite);
  Add("pick_array", GeneratePick);
  Add("scatter_array", GenerateScatter);
  AddSearches(*this);
  Add("concat", GenerateConcat);
  Add("gather", GenerateGather);
  Add("gather_nd", GenerateGatherNd);
  Add("pad", GeneratePad);
  Add("pad_origins", GeneratePadOrigins);
  Add("einsum", GenerateEinsum);
  Add("conv", GenerateConv);
  Add("conv_transpose", GenerateConvTranspose);
  Add("max_pool", GenerateMaxPool);
  Add("argmax_pool", GenerateArgMaxPool);
  Add("sum_pool", GenerateSumPool);
  Add("average_pool", GenerateAveragePool);
  AddNormalisations(*this);
  Add("convert", GenerateConvert);
  Add("convert_item", GenerateConvertItem);
  for (const Ufunc& ufunc : Ufuncs())
    Add(Str("ufunc.", ufunc.name),
        [&](GraphBuilder& b, ArrayRef<Node*> operands) { return ufunc.Apply(b, operands); });
  AddOperators(*this);
  AddFourier(*this);
}

void Composites::Add(StringRef name, std::unique_ptr<MetaFuncGraph> graph) {
  graphs_[name] = std::move(graph);
}
void Composites::Add(StringRef name, Generator generate) {
  Add(name, std::make_unique<Generated>(std::move(generate)));
}

MultitypeFuncGraph& Composites::Overloads(StringRef name) {
  return overloads_.try_emplace(name, name).first->second;
}

const MetaFuncGraph* Composites::Find(StringRef name) const {
  if (auto found = graphs_.find(name); found != graphs_.end()) return found->second.get();
  auto found = overloads_.find(name);
  return found == overloads_.end() ? nullptr : &found->second;
}

std::vector<StringRef> Composites::names() const {
  std::vector<StringRef> names;
  llvm::append_range(names, graphs_.keys());
  llvm::append_range(names, overloads_.keys());
  llvm::sort(names);
  return names;
}

}  // namespace sorus

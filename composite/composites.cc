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
  Add("wrap_index", 3, GenerateWrapIndex);
  Add("top_k", 4, GenerateTopK);
  Add("slice_bounds", 2, GenerateSliceBounds);
  Add("slice_sequence", 2, GenerateSequenceSlice);
  Add("index_array", 2, GenerateArrayRead);
  Add("assign_array", 3, GenerateArrayWrite);
  Add("pick_array", 2, GeneratePick);
  Add("scatter_array", 4, GenerateScatter);
  AddSearches(*this);
  Add("concat", 2, GenerateConcat);
  Add("gather", 5, GenerateGather);
  Add("gather_nd", 4, GenerateGatherNd);
  Add("pad", 4, GeneratePad);
  Add("pad_origins", 3, GeneratePadOrigins);
  Add("einsum", GenerateEinsum);
  Add("conv", 7, GenerateConv);
  Add("conv_transpose", 8, GenerateConvTranspose);
  Add("max_pool", 6, GenerateMaxPool);
  Add("argmax_pool", 7, GenerateArgMaxPool);
  Add("sum_pool", 6, GenerateSumPool);
  Add("average_pool", 7, GenerateAveragePool);
  AddNormalisations(*this);
  Add("convert", 2, GenerateConvert);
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
void Composites::Add(StringRef name, size_t arity, Generator generate) {
  Add(name,
      [=, name = name.str(), generate = std::move(generate)](GraphBuilder& b, ArrayRef<Node*> arguments) {
        return arguments.size() == arity ? generate(b, arguments) : NoOverload(name, arguments);
      });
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

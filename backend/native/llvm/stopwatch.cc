#include "backend/native/llvm/stopwatch.h"

#include "backend/native/plan/loops.h"

namespace sorus::native {

Stopwatch::Stopwatch(FunctionContext& f) : f_(f), profile_(f.unit.profile) {
  if (!profile_) return;
  if (f.is_entry()) profile_->regions.push_back({f.plan.regions.all().front()});
  for (FuncGraph* header : f.plan.regions.all()) {
    if (!f.plan.regions.is_loop(header)) continue;
    Profile::Region* region = &profile_->regions.emplace_back(header, loops_.lookup(header));
    for (const FuncGraph* block : NaturalLoop(f.plan.regions, header).blocks) loops_[block] = region;
  }
}

Value* Stopwatch::AddressOf(const void* object) {
  return f_.e.CreateIntToPtr(f_.e.Int(reinterpret_cast<intptr_t>(object)), f_.e.ptr);
}

Value* Stopwatch::Switch(Value* region) {
  auto* type = llvm::FunctionType::get(f_.e.ptr, {f_.e.ptr, f_.e.ptr}, false);
  return f_.e.CreateCall(type, AddressOf(reinterpret_cast<const void*>(&Profile::Switch)),
                         {AddressOf(profile_), region});
}

Value* Stopwatch::Switch(Profile::Region* region) { return Switch(region ? AddressOf(region) : callers_); }

void Stopwatch::EnterGraph(const FuncGraph& graph) {
  if (!profile_) return;
  if (f_.is_entry() && !graph.is_block()) {
    Switch(callers_ = AddressOf(&profile_->regions.front()));
  } else if (!graph.is_block()) {
    callers_ = f_.e.Load(f_.e.ptr, AddressOf(&profile_->current));
  }
  // A loop is left by an arm of a switch, which has no code before its block.
  auto leaves_loop = [&](const Use& use) {
    return cast<Apply>(use.user())->is(kSwitch) &&
           loops_.lookup(use.user()->parent()) != loops_.lookup(&graph);
  };
  if (graph.is_block() && llvm::any_of(graph.uses(), leaves_loop)) Switch(loops_.lookup(&graph));
}

void Stopwatch::Jump(const FuncGraph& from, const FuncGraph& to) {
  if (profile_ && loops_.lookup(&from) != loops_.lookup(&to)) Switch(loops_.lookup(&to));
}

void Stopwatch::Return() {
  if (profile_ && f_.is_entry()) Switch(AddressOf(nullptr));
}

void Stopwatch::Time(const Step& step, function_ref<void()> emit) {
  bool has_loops = step.kind == Step::Kind::kKernel || step.kind == Step::Kind::kZeros ||
                   (step.nest && step.nest->has_loops());
  if (!profile_ || !has_loops) return emit();
  Value* before = Switch(&profile_->regions.emplace_back(step.node, loops_.lookup(step.node->parent())));
  emit();
  Switch(before);
}

}  // namespace sorus::native

#include "backend/native/schedule/schedule.h"

#include "ir/checkpoint.h"

namespace sorus::native {
namespace {

void Clean(const PassContext& cx) {
  Simplify(cx.routine, cx.routine.root());
  Hoist(cx.routine, cx.routine.root());
}

void Promote(const PassContext& cx) { PromoteElements(cx, cx.routine.root()); }

struct Pass {
  StringRef name;
  void (*run)(const PassContext&);
  bool serves_tensors;  ///< A tensor's nest needs no checks, and is already cut into tasks.
  bool leaves_litter;
};

// Threads come before `promote`, which would hide the updates of a histogram.
constexpr Pass kPasses[] = {
    {"lower", [](const PassContext&) {}, true, false},
    {"simplify", Clean, true, false},
    {"privatise", Privatise, false, false},
    {"unroll", Unroll, false, true},
    {"guard", GuardChecks, false, true},
    {"wrap", WrapIndices, false, true},
    {"reverse", ReverseLoops, false, true},
    {"product", FindProducts, false, true},
    {"interchange", Interchange, false, false},
    {"poll", PlacePolls, true, false},
    {"parallelise", Parallelise, false, false},
    {"promote", Promote, false, true},
    {"distribute", Distribute, false, false},
    {"tile", Tile, true, false},
    {"vectorise", Vectorise, true, false},
    {"jam", Jam, false, false},
    {"compensate", CompensateSums, true, true},
};

/// Whether some offset or bound has grown past what a dim can hold.
bool HasLostDim(const Routine& routine) {
  return Find(routine.root(),
              [](const Inst* inst) { return inst->index.is_unknown() || inst->begin.is_unknown(); });
}

/// `goes_on` is asked after each pass.
void RunPasses(const PassContext& cx, bool is_tensor, const ScheduleOptions& options,
               function_ref<bool(const Pass&)> goes_on = {}) {
  for (const Pass& pass : kPasses) {
    if (pass.serves_tensors || !is_tensor) {
      Checkpoint();
      pass.run(cx);
      if (pass.leaves_litter && (!goes_on || goes_on(pass))) Clean(cx);
    }
    if (goes_on && !goes_on(pass)) return;
    bool is_last = pass.name == options.last_pass || &pass == std::end(kPasses) - 1;
    // The user's loops vary most, and are few.
    if (options.listing || (is_last && !is_tensor))
      if (std::optional<std::string> broken = Verify(cx.routine))
        FailInternally(
            Str("after '", pass.name, "', ", *broken, options.listing ? ":\n" + Print(cx.routine) : "")
                .c_str(),
            __FILE_NAME__, __LINE__);
    if (is_last) return;
  }
}

/// Says why the loop had better not be raised after all, if so.
Refusal ScheduleLoop(RaisedLoop& loop, const ScheduleOptions& options, std::vector<Remark>& remarks) {
  auto has_threads = [&](const Remark& remark) {
    return remark.loop == loop.blocks.front() && remark.feature != Remark::Feature::kVectors &&
           remark.obstacle.empty();
  };
  Refusal refusal;
  RunPasses({loop.routine, options.target, options.strict_fp, &remarks}, /*is_tensor=*/false, options,
            [&](const Pass& pass) {
              if (HasLostDim(loop.routine)) refusal = {"its integers are too large"};
              if (pass.run == Parallelise && loop.is_heavy && llvm::none_of(remarks, has_threads))
                refusal = loop.rings.empty()
                              ? Refusal{"the array operations inside it have them"}
                              : Refusal{"it replaces an array",
                                        loop.routine.Buffer(loop.rings[0][0], nullptr)->origin};
              return !refusal.text;
            });
  return refusal;
}

void List(const ScheduleOptions& options, StringRef kind, const Node* origin, const Routine& routine) {
  if (options.listing)
    *options.listing += Str(kind, ' ', origin->name.empty() ? "" : "@", origin->name,
                            origin->name.empty() ? "" : " ", "{\n", Print(routine), "}\n\n");
}

}  // namespace

void PassContext::Note(const Inst* loop, Remark::Feature feature, StringRef obstacle,
                       const Inst* culprit) const {
  if (remarks && loop->origin && !IsCold(loop))
    remarks->push_back({loop->origin, feature, obstacle.str(), culprit ? culprit->origin : nullptr});
}

SmallVector<StringRef> ListLoopPasses() {
  return llvm::map_to_vector(kPasses, [](const Pass& pass) { return pass.name; });
}

void ScheduleNest(Routine& routine, const Nest& nest, const ScheduleOptions& options) {
  if (!nest.has_loops()) return;
  RunPasses({routine, options.target, options.strict_fp}, /*is_tensor=*/true, options);
  List(options, "nest", nest.stages().back().op, routine);
}

RaisedLoops ScheduleLoops(Plan& plan, bool lends, bool is_entry, DimPool& pool,
                          const ScheduleOptions& options, std::vector<Remark>& remarks) {
  RaisedLoops raised;
  auto headers = llvm::filter_to_vector(plan.regions.all(),
                                        [&](const FuncGraph* block) { return plan.regions.is_loop(block); });
  if (headers.empty()) return raised;
  FunctionFacts facts(plan, lends, is_entry);
  llvm::DenseSet<const FuncGraph*> taken;
  SmallVector<std::pair<Cell, const FuncGraph*>> overwritten;
  for (FuncGraph* header : headers) {
    if (facts.bodies.empty() || taken.contains(header)) continue;
    Refusal refusal;
    std::vector<Remark> own;
    std::unique_ptr<RaisedLoop> loop = Raise(facts, header, pool, refusal);
    if (loop) refusal = ScheduleLoop(*loop, options, own);
    // Why a loop has no tiles is of interest only if it holds work on whole arrays.
    auto is_untiled = [](const Remark& remark) {
      return remark.feature == Remark::Feature::kTiles && !remark.obstacle.empty();
    };
    for (const Remark& remark : own)
      if (refusal.text && remark.loop == header && is_untiled(remark)) remarks.push_back(remark);
    std::erase_if(own, is_untiled);
    if (refusal.text) {
      for (Remark::Feature feature : {Remark::Feature::kVectors, Remark::Feature::kThreads})
        remarks.push_back({header, feature, refusal.text, refusal.culprit});
      continue;
    }
    llvm::append_range(remarks, own);
    taken.insert_range(loop->blocks);
    List(options, "loop", header, loop->routine);
    for (Cell cell : facts.bodies[header].front().makes)
      if (plan.pinned.contains(cell) && loop->routine.Buffer(plan.pinned[cell], nullptr)->is_overwritten)
        overwritten.emplace_back(plan.pinned[cell], header);
    raised[header] = std::move(loop);
  }
  for (auto [cell, header] : overwritten) DropFill(plan, cell, header);
  return raised;
}

}  // namespace sorus::native

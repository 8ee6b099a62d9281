// The rules of the loop IR, which every pass must keep.
#include "backend/native/loops/ir.h"
#include "llvm/ADT/DenseSet.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;

class Verifier {
 public:
  explicit Verifier(const Routine& routine) : routine_(routine) {}

  std::optional<std::string> Run() {
    in_scope_.insert(routine_.root());
    Visit(routine_.root(), routine_.root()->body);
    return broken_;
  }

 private:
  void Require(bool holds, const char* rule) {
    if (!holds && !broken_) broken_ = rule;
  }

  bool IsInScope(const Inst* inst) const { return inst->is_global() || in_scope_.contains(inst); }

  void Visit(const Inst* parent, const Body& body) {
    for (const Inst* inst : body) {
      Require(inst->parent == parent, "an instruction knows its parent");
      Require(seen_.insert(inst).second, "an instruction stands in one place");
      Require(!inst->is(Kind::kExit) || inst == body.back(), "an exit ends its body");
      CheckUses(*inst);
      CheckTypes(*inst);
      CheckLanes(*inst);
      in_scope_.insert(inst);
      if (inst->kind >= Kind::kIf) VisitInside(inst);
    }
    for (const Inst* inst : body) in_scope_.erase(inst);
  }

  void VisitInside(const Inst* inst) {
    bool is_task = inst->is(Kind::kParallel), is_vector = inst->is(Kind::kFor) && inst->lanes;
    Require(!is_task || !task_, "a parallel lies in no other");
    Require(!(is_task || is_vector) || !vector_loop_,
            "a vector loop holds no parallel and no other vector loop");
    if (is_task) task_ = inst;
    if (is_vector) vector_loop_ = inst;
    Visit(inst, inst->body);
    Visit(inst, inst->otherwise);
    if (is_task) task_ = nullptr;
    if (is_vector) vector_loop_ = nullptr;
  }

  void CheckUses(const Inst& inst) {
    Require(!inst.index.is_unknown() && !inst.begin.is_unknown(), "offsets and bounds are known");
    routine_.ForEachUse(inst, [&](const Inst* used) {
      Require(IsInScope(used) && (!used->is_loop() || used->Contains(&inst)), "a value is used in its scope");
    });
    if (!inst.target) return;
    Require(IsInScope(inst.target), "a variable, a memory or a label is used in its scope");
    if (inst.is(Kind::kExit)) Require(inst.target->Contains(&inst), "an exit lies in its block");
    Require(!task_ || inst.target->is_memory() || task_->Contains(inst.target),
            "tasks share no variable and no label");
  }

  void CheckTypes(const Inst& inst) {
    auto is_bool = [](const Inst* value) { return value->dtype == DType::kBool; };
    Require(!inst.mask || is_bool(inst.mask), "a mask is a bool");
    if (inst.is(Kind::kIf) || inst.is(Kind::kCheck) || inst.computes(ScalarOp::kSelect))
      Require(is_bool(inst.operands[0]), "a condition is a bool");
    if (inst.is(Kind::kGet) || inst.is(Kind::kSet))
      Require(inst.target->is(Kind::kVariable) && inst.target->dtype == inst.dtype,
              "a variable has one dtype");
    if (inst.is(Kind::kSet) || inst.writes_memory())
      Require(inst.operands[0]->dtype == inst.dtype, "a value is written in its own dtype");
    if (inst.accesses_memory()) Require(inst.target->is_memory(), "only memory has elements");
    if (inst.is(Kind::kCompute) && inst.operands.size() > 1)
      Require(inst.operands.end()[-2]->dtype == inst.operands.back()->dtype, "operands share a dtype");
  }

  /// A value is a vector if it depends on the counter of a vector loop or on a vector variable.
  void CheckLanes(const Inst& inst) {
    bool is_vector = inst.is(Kind::kGet) && inst.target->lanes;
    routine_.ForEachUse(inst, [&](const Inst* used) { is_vector |= vectors_.contains(used); });
    if (inst.is(Kind::kIf) || inst.is(Kind::kCheck) || inst.is(Kind::kFor))
      Require(!is_vector, "all lanes take one path");
    if (inst.is(Kind::kSet))
      Require(!is_vector || inst.target->lanes, "only a vector variable takes a vector");
    bool gives_scalar = inst.is(Kind::kAny) || inst.is(Kind::kFold);
    if ((is_vector && !gives_scalar) || (inst.is(Kind::kFor) && inst.lanes)) vectors_.insert(&inst);
  }

  const Routine& routine_;
  llvm::DenseSet<const Inst*> in_scope_, seen_, vectors_;
  const Inst *task_ = nullptr, *vector_loop_ = nullptr;
  std::optional<std::string> broken_;
};

}  // namespace

std::optional<std::string> Verify(const Routine& routine) { return Verifier(routine).Run(); }

}  // namespace sorus::native

// The `sorus` command with some wrong rules and passes, for the workbench to find.
#include "ops/markers.h"
#include "ops/ops.h"
#include "optimizer/rule.h"
#include "optimizer/workspace.h"
#include "tools/sorus/command_line.h"

namespace sorus {
namespace {

using namespace patterns;

constexpr Rule kSubtractSelf{
    "subtract-self", "x - x => 0, which is wrong for NaN", Call(kSubtract, kAny, kAny),
    [](Rewriter& r, Node* x, Node* y) { return x == y ? r.Fit(r.Scalar(0)) : nullptr; }};
constexpr Rule kAddPlusZero{"add-plus-zero", "x + 0.0 => x, which is wrong for -0.0", Call(kAdd, kAny, Is(0)),
                            [](Rewriter& r, Node* x) { return r.Fit(x); }};
constexpr Rule kDivideByThree{"divide-by-three", "x / 3 => x * (1 / 3), which rounds twice",
                              Call(kDivide, kAny, Is(3)),
                              [](Rewriter& r, Node* x) { return r.Same(kMultiply, {x, r.Scalar(1.0 / 3)}); }};
constexpr Rule kTrustEqual{"trust-equal", "check(a == b, ...) => None",
                           Call(kCheck, Call(kEqual, kRest), kRest),
                           [](Rewriter& r, ArrayRef<Node*>, ArrayRef<Node*>) { return r.Const(None()); }};
constexpr Rule kUseLater{"use-later", "tan(x) => the result of its graph", Call(kTan, kAny),
                         [](Rewriter& r, Node*) { return r.graph()->result(); }};
constexpr Rule kAbsBySign{
    "abs-by-sign", "abs(x) => x * sign(x), which has the same value, but slope 1 at 0", Call(kAbs, kAny),
    [](Rewriter& r, Node* x) { return r.Same(kMultiply, {x, r.Same(kCopysign, {r.Scalar(1), x})}); }};
constexpr const Rule* kRules[] = {&kAbsBySign,     &kSubtractSelf, &kAddPlusZero,
                                  &kDivideByThree, &kTrustEqual,   &kUseLater};

/// Changes each application of one primitive, and claims to have changed nothing.
bool ChangeEach(Workspace& w, const Primitive& primitive, function_ref<void(Apply&)> change) {
  for (const Function& function : w.functions())
    for (FuncGraph* block : function.blocks)
      for (Apply& apply : llvm::make_early_inc_range(block->body()))
        if (apply.is(primitive)) change(apply);
  return false;
}

constexpr Pass kPasses[] = {
    {"silence", "Drops each print.",
     [](Workspace& w) { return ChangeEach(w, kPrint, [](Apply& x) { x.Erase(); }); }},
    {"distrust", "Fails each check.",
     [](Workspace& w) {
       return ChangeEach(w, kCheck, [&](Apply& x) { x.SetOperand(0, w.Const(Number::Bool(false))); });
     }},
    {"reword", "Changes the message of each check.",
     [](Workspace& w) {
       return ChangeEach(w, kCheck, [&](Apply& x) { x.SetOperand(2, w.Const(StringRef("other"))); });
     }},
    {"unwrite", "Turns each write into an update.",
     [](Workspace& w) {
       return ChangeEach(w, kWrite, [&](Apply& x) { x.inputs()[0].Set(w.Const(&kUpdate)); });
     }},
    {"widen", "Has each write to a vector store all of it.",
     [](Workspace& w) {
       return ChangeEach(w, kWrite, [&](Apply& x) {
         w.MoveBefore(&x);
         Node* all = w.Emit(kUpdate, x.operands(), x.type);
         w.Redirect(&x, x.callee(), {x.operand(0), all, w.Int(0), w.Size(x.type->dim(0)), w.Int(1)});
       });
     }},
    {"hurry", "Moves each check to the start of its block.",
     [](Workspace& w) {
       return ChangeEach(w, kCheck, [](Apply& x) { x.parent()->Insert(&x, &x.parent()->body().front()); });
     }},
    {"unpublish", "Drops each publication.",
     [](Workspace& w) { return ChangeEach(w, kPublish, [](Apply& x) { x.Erase(); }); }},
    {"unstore", "Drops each store to a field.",
     [](Workspace& w) { return ChangeEach(w, kRefStore, [](Apply& x) { x.Erase(); }); }},
    {"unlisted", "Turns each sinh into an operator that the text cannot name.",
     [](Workspace& w) {
       static OpDef twin = kSinh;
       twin.name = "twin";
       return ChangeEach(w, kSinh, [&](Apply& x) { x.inputs()[0].Set(w.Const(&twin)); });
     }},
    {"unstop", "Lets derivatives through each stop_gradient.",
     [](Workspace& w) {
       return ChangeEach(w, kStopGradient, [](Apply& x) { Workspace::Replace(&x, x.operand(0)); });
     }},
    {"crash", "Aborts at a cosh.",
     [](Workspace& w) { return ChangeEach(w, kCosh, [](Apply&) { std::abort(); }); }},
};

}  // namespace
}  // namespace sorus

int main(int argc, char** argv) { return sorus::Main(argc, argv, {sorus::kPasses, sorus::kRules}); }

// Without AVX-512, a mask is a vector of integers that are all ones or all zeros. LLVM's own form is a vector
// of bits, which it packs into narrow integers wherever a mask has two uses or leaves its block, and unpacks
// again for each use. So the logic on masks is done here on integers as wide as the data, behind a fence.
#include <map>

#include "backend/native/llvm/tidy.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

namespace sorus::native {
namespace {

using llvm::Instruction;
using llvm::Value;

/// 0 if it is no mask.
unsigned LanesOfMask(const Value* value) {
  const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return type && type->getElementType()->isIntegerTy(1) ? type->getNumElements() : 0;
}

class MaskWidener {
 public:
  explicit MaskWidener(llvm::Function& function) : function_(function), b_(function.getContext()) {}

  void Run() {
    if (!ChooseWidths()) return;
    llvm::SmallVector<Instruction*> masks;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function_))
      for (Instruction& each : *block)
        if (widths_.contains(LanesOfMask(&each))) masks.push_back(&each);
    for (Instruction* mask : masks)
      if (IsLogic(mask)) wide_[mask] = WidenLogic(mask);
    for (Instruction* mask : masks)
      if (auto* phi = llvm::dyn_cast<llvm::PHINode>(mask))
        for (auto [value, from] : llvm::zip(phi->incoming_values(), phi->blocks()))
          llvm::cast<llvm::PHINode>(wide_[phi])->addIncoming(Wide(value), from);
    for (Instruction* mask : masks) Narrow(mask);
    for (Instruction* mask : masks) {
      if (!IsLogic(mask)) continue;
      mask->replaceAllUsesWith(llvm::PoisonValue::get(mask->getType()));
      mask->eraseFromParent();
    }
  }

 private:
  static bool IsLogic(const Instruction* mask) {
    return mask->isBitwiseLogicOp() || llvm::isa<llvm::PHINode>(mask);
  }

  /// Each number of lanes gets the width that most of its comparisons have. False if no mask steers a branch.
  bool ChooseWidths() {
    constexpr unsigned kSmallestRegister = 128;
    std::map<std::pair<unsigned, unsigned>, int> votes;
    bool steers = false;
    for (const Instruction& each : llvm::instructions(function_)) {
      steers |= (llvm::isa<llvm::BitCastInst>(each) && LanesOfMask(each.getOperand(0))) ||
                (each.isBitwiseLogicOp() && LanesOfMask(&each) && each.hasNUsesOrMore(2));
      if (llvm::isa<llvm::CmpInst>(each) && LanesOfMask(&each))
        ++votes[{LanesOfMask(&each), each.getOperand(0)->getType()->getScalarSizeInBits()}];
    }
    for (auto [key, count] : votes) {
      auto [lanes, bits] = key;
      if (lanes * bits >= kSmallestRegister &&
          (!widths_.contains(lanes) || count >= votes[{lanes, widths_[lanes]}]))
        widths_[lanes] = bits;
    }
    return steers;
  }

  llvm::Type* WideType(const Value* mask) {
    return mask->getType()->getWithNewBitWidth(widths_[LanesOfMask(mask)]);
  }

  Value* WidenLogic(Instruction* mask) {
    if (llvm::isa<llvm::PHINode>(mask))
      return llvm::PHINode::Create(WideType(mask), 2, "", mask->getIterator());
    Value *first = Wide(mask->getOperand(0)), *second = Wide(mask->getOperand(1));
    b_.SetInsertPoint(mask);
    return b_.CreateBinOp(static_cast<Instruction::BinaryOps>(mask->getOpcode()), first, second);
  }

  Value* Wide(Value* mask) {
    if (llvm::isa<llvm::Constant>(mask)) return b_.CreateSExt(mask, WideType(mask));
    Value*& wide = wide_[mask];
    if (wide) return wide;
    b_.SetInsertPoint(llvm::cast<Instruction>(mask)->getNextNode());
    llvm::Type* type = WideType(mask);
    llvm::Type* floats = llvm::FixedVectorType::get(b_.getFloatTy(), type->getPrimitiveSizeInBits() / 32);
    return wide = b_.CreateBitCast(
               b_.CreateArithmeticFence(b_.CreateBitCast(b_.CreateSExt(mask, type), floats), floats), type);
  }

  /// Gives each use that needs bits its own test of the signs, which the instruction that uses it does
  /// anyway.
  void Narrow(Instruction* mask) {
    for (llvm::Use* use : llvm::to_vector(llvm::make_pointer_range(mask->uses()))) {
      auto* user = llvm::cast<Instruction>(use->getUser());
      if ((LanesOfMask(user) && IsLogic(user)) || (!IsLogic(mask) && user->getParent() == mask->getParent()))
        continue;
      Value* wide = Wide(mask);
      b_.SetInsertPoint(user);
      use->set(b_.CreateIsNeg(wide));
    }
  }

  llvm::Function& function_;
  llvm::IRBuilder<> b_;
  std::map<unsigned, unsigned> widths_;
  llvm::DenseMap<const Value*, Value*> wide_;
};

}  // namespace

void WidenMasks(llvm::Function& function) { MaskWidener(function).Run(); }

}  // namespace sorus::native

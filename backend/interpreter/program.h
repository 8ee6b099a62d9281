// The form in which the interpreter runs a function: basic blocks of instructions over numbered slots.
// Regions have become plain jumps, and each array, list or tuple leaves its slot at its last use.
#pragma once

#include <cstdint>
#include <vector>

#include "abstract/operators/op_def.h"
#include "ir/module.h"
#include "llvm/ADT/DenseMap.h"

namespace sorus::interpreter {

using Slot = uint32_t;

struct Input {
  enum class Source : uint8_t {
    kConstant,  ///< The slot is one of Program::constants.
    kSlot,
    kLastUse,  ///< The value is moved out of its slot.
  };
  Slot slot;
  Source source;
};

struct Edge {
  uint32_t block;
  SmallVector<Slot, 2> released;  ///< The slots that are live only on the other edge.
};

struct Instruction {
  enum class Code : uint8_t {
    kScalar,       ///< An operator on at most three numbers that gives a number.
    kPrimitive,    ///< Any other application of a primitive.
    kMaskedWrite,  ///< A write whose last two inputs are a mask and MaskedWrite::stores_if.
    kBind,         ///< Gives `symbols` their values, from where `type` has them in its input.
    kRelease,      ///< Drops its input.
    kCall,
    kTailCall,
    kJump,  ///< Its inputs become the parameters of the block.
    kSwitch,
    kReturn,
  };
  static constexpr Slot kNoSlot = ~Slot{0};

  Code code;
  Slot output = kNoSlot;
  SmallVector<Input, 3> inputs;
  Type type = nullptr;  ///< Of the result. For `publish` it is that of the key.
  const Primitive* primitive = nullptr;
  const Location* location = nullptr;
  uint32_t function = 0;
  SmallVector<Edge, 0> edges;
  SmallVector<const Atom*, 0> symbols;  ///< The local ones that this binds.
};

struct BasicBlock {
  SmallVector<Slot, 4> parameters;
  std::vector<Instruction> instructions;
};

struct Function {
  std::vector<BasicBlock> blocks;  ///< The first is the entry.
  llvm::DenseMap<const Atom*, Slot> symbols;
  Slot slots = 0;
};

struct Program {
  std::vector<Function> functions;  ///< The first is the entry.
  std::vector<Type> parameters;
  std::vector<Datum> constants;
  bool lends = false;  ///< The run must know which arrays are the caller's memory.
};

Program Translate(const Module& module);

/// The run-time value of a constant. One that only inference reads, such as a dtype, is None.
Datum DatumOf(const Literal& literal);

}  // namespace sorus::interpreter

// Python's syntax tree. All nodes have one layout, so a walk that cares about a few kinds needs no case for
// the rest.
#pragma once

#include <cstdint>

#include "ir/source.h"
#include "ir/support.h"

namespace sorus::python {

/// Each comment gives the node's `text`, if it has one, and its children. `?` marks a child that may be null.
enum class Syntax : uint8_t {
  // Expressions.
  kName,               ///< "x"
  kInt,                ///< "0x1F": the digits as written, without underscores
  kFloat,              ///< "1e-5"
  kImaginary,          ///< "2.5", without the j
  kString,             ///< "text", with escapes decoded and adjacent literals joined
  kBytes,              ///< "bytes", likewise
  kKeywordValue,       ///< "True", "False", "None" or "..."
  kFormatString,       ///< (kString | kFormatValue)...; `{x=}` becomes a kString and a kFormatValue
  kFormatValue,        ///< "", "r", "s" or "a"; value, kFormatString? for the format
  kTuple,              ///< items...
  kList,               ///< items...
  kSet,                ///< items...
  kDict,               ///< (kPair | kDoubleStarred)...
  kPair,               ///< key, value
  kStarred,            ///< value
  kDoubleStarred,      ///< value
  kUnary,              ///< "-", "+", "~" or "not"; operand
  kBinary,             ///< "+", "//", "@", ...; left, right
  kBoolean,            ///< "and" or "or"; operands...
  kCompare,            ///< first, kComparison...
  kComparison,         ///< "<", "is not", "not in", ...; right
  kConditional,        ///< condition, then, else
  kNamed,              ///< kName, value
  kLambda,             ///< kParameters, value
  kCall,               ///< function, (value | kStarred | kKeyword | kDoubleStarred)... in source order
  kKeyword,            ///< "name"; value
  kAttribute,          ///< "name"; object
  kSubscript,          ///< object, index
  kSlice,              ///< start?, stop?, step?
  kListComprehension,  ///< item, kClause...
  kSetComprehension,   ///< item, kClause...
  kDictComprehension,  ///< kPair, kClause...
  kGenerator,          ///< item, kClause...
  kClause,             ///< "" or "async"; target, iterable, conditions...
  kAwait,              ///< value
  kYield,              ///< "" or "from"; value?

  // Parameters.
  kParameters,  ///< parameters... in source order, each of the next five kinds: "name"; annotation?, default?
  kPositionalOnly,
  kOrdinary,
  kVariadic,
  kKeywordOnly,
  kVariadicKeywords,

  // Statements.
  kBlock,            ///< statements...
  kExpression,       ///< value
  kAssign,           ///< targets..., value
  kAugmentedAssign,  ///< "+", "//", ...; target, value
  kAnnotatedAssign,  ///< target, annotation, value?
  kReturn,           ///< value?
  kPass,
  kBreak,
  kContinue,
  kDelete,         ///< targets...
  kRaise,          ///< exception?, cause?
  kAssert,         ///< condition, message?
  kGlobal,         ///< kName...
  kNonlocal,       ///< kName...
  kImport,         ///< kAlias...
  kImportFrom,     ///< "..package.module"; kAlias...
  kAlias,          ///< "numpy.linalg" or "*"; kName? after `as`
  kIf,             ///< condition, kBlock, kBlock?; an `elif` is a kIf alone in the second block
  kWhile,          ///< condition, kBlock, kBlock?
  kFor,            ///< "" or "async"; target, iterable, kBlock, kBlock?
  kFunction,       ///< "name"; kTuple of decorators, kParameters, return annotation?, kBlock
  kAsyncFunction,  ///< the same
  kClass,          ///< "name"; kTuple of decorators, kTuple of arguments as in kCall, kBlock
  kWith,           ///< "" or "async"; kWithItem..., kBlock
  kWithItem,       ///< value, target?
  kTry,            ///< "" or "*"; kBlock, kBlock? for else, kBlock? for finally, kHandler...
  kHandler,        ///< type?, kName?, kBlock
  kMatch,          ///< subject, kCase...
  kCase,           ///< kTuple of the kNames that the pattern binds, guard?, kBlock
  kTypeAlias,      ///< kName, value
};

struct Ast {
  Syntax kind;
  Span span;
  StringRef text;
  ArrayRef<const Ast*> children;

  const Ast* operator[](size_t index) const { return children[index]; }
};

}  // namespace sorus::python

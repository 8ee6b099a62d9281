// The first word of a label (labels.h), or of the key of a publication (exports.h). The IR spells it as a
// string, so that its text can be read. The engine and its hosts test the Tag.
#pragma once

#include <cstdint>

#include "ir/support.h"

namespace sorus {

enum class Tag : uint8_t {
  // Values.
  kArray,     ///< A boxed array.
  kBox,       ///< A boxed container. As a key: the caller's object is now this box.
  kDType,     ///< A type of number, by name.
  kEllipsis,  ///< `...`
  kInstance,  ///< The names of attributes follow. The parts are the class and their values.
  kKeys,      ///< The keys of a dict, in order.
  kKnown,     ///< A function or class of the caller's, by its number.
  kMade,      ///< A function or class that only the program has.
  kName,      ///< A function or class of the library, by its path.
  kObject,    ///< A virtual object: its handle, its token and its content.
  kRecipe,    ///< A class that the caller can make from constants.
  kStub,      ///< See NewStub.
  kUnbound,   ///< No value.
  kView,      ///< An array, by its base and its strides.
  // Only in keys.
  kException,  ///< The object that is about to be raised.
  kItem,       ///< An item or an attribute, whose own key follows.
  kLength,     ///< Of a list.

  kOther,  ///< The word is the name of a Compound, such as "slice", or there is no label.
};

inline constexpr StringRef kTagNames[] = {"array",   "box",  "dtype",     "ellipsis", "instance", "keys",
                                          "known",   "made", "name",      "object",   "recipe",   "stub",
                                          "unbound", "view", "exception", "item",     "length"};
static_assert(std::size(kTagNames) == static_cast<size_t>(Tag::kOther));

inline StringRef NameOf(Tag tag) { return kTagNames[static_cast<size_t>(tag)]; }
inline Tag FindTag(StringRef word) { return static_cast<Tag>(llvm::find(kTagNames, word) - kTagNames); }

}  // namespace sorus

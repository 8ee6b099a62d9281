// The types with which run-time lists and the fields of boxed objects hold values.
#pragma once

#include "abstract/engine/objects/escape.h"
#include "abstract/engine/objects/tags.h"

namespace sorus::engine {

/// Whether a join of equal constants or sizes keeps the value: 3 and 3 give `int` or `3`.
enum class Constants : uint8_t { kForget, kKeep };

/// The type that holds values of both types. Sizes that differ become unknown, kinds and types of number that
/// differ make a union, and boxes of one kind are merged.
Type JoinItems(Escapes& escapes, Type a, Type b, Constants constants = Constants::kForget);
/// Whether two types, neither a union, join without making one.
bool Alike(Type a, Type b);
/// The alternatives of a union, or else the type itself.
ArrayRef<Type> Alternatives(const Type& type);

/// Tag::kOther for a type that is not tagged.
Tag TagOf(Type type);
/// A stored type as the program sees it: `tagged[("instance", "x"), ...]` is a record again.
Type Untagged(Escapes& escapes, Type type);

}  // namespace sorus::engine

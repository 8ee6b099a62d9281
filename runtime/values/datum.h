// The values that programs take and give at run time.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/values/array.h"
#include "runtime/values/number.h"

namespace sorus {

struct None {
  friend bool operator==(None, None) = default;
};

/// The kinds of value that are made of other values.
enum class Compound : uint8_t {
  kTuple,
  kList,
  kDict,   ///< Keys and values, in turn.
  kUnion,  ///< An int n, then the alternatives. Only alternative n means anything.
  kText,   ///< A formatted string: a value, a conversion and a format, in turn.
  /// A label, which is a constant and says what the value is, and then its parts.
  kTagged,
  /// The place of an object in Effects::objects, as an int. Only a Datum is of this kind, and no type.
  kReference,
  // The rest exist only during analysis.
  kSlice,    ///< Start, stop and step.
  kRange,    ///< Start, stop and step.
  kRecord,   ///< A class, then attribute names and values, in turn.
  kClass,    ///< A name, a tuple of bases, then attribute names and values, in turn.
  kClosure,  ///< A graph, then what it captures.
  kMethod,   ///< A function and its first argument.
  kCell,     ///< The value of a variable that closures share.
  kKeyword,  ///< The name and value of a keyword argument.
};

class Datum;

struct Items {
  Compound kind;
  std::vector<Datum> values;
};

/// Copies share arrays and items, which may be changed only through their last owner.
class Datum {
 public:
  Datum() = default;
  Datum(Number number) : value_(number) {}
  Datum(Array array) : value_(std::move(array)) {}
  explicit Datum(std::string text) : value_(std::move(text)) {}
  Datum(Compound kind, std::vector<Datum> values)
      : value_(std::make_shared<Items>(Items{kind, std::move(values)})) {}

  Datum& operator=(Number number) {
    value_ = number;
    return *this;
  }

  bool is_none() const { return std::holds_alternative<None>(value_); }
  // Each of these is null if the value is of another kind.
  const Number* number() const { return std::get_if<Number>(&value_); }
  const Array* array() const { return std::get_if<Array>(&value_); }
  const std::string* text() const { return std::get_if<std::string>(&value_); }
  Items* items() const {
    const auto* items = std::get_if<std::shared_ptr<Items>>(&value_);
    return items ? items->get() : nullptr;
  }

  /// Whether another owner would see a change to this array or these items. Memory that is only
  /// borrowed, and so counts no owners, is shared.
  bool shared() const {
    if (const auto* items = std::get_if<std::shared_ptr<Items>>(&value_)) return items->use_count() > 1;
    return array() && array()->memory().use_count() != 1;
  }

  // A number or an array, the former as an array of rank 0.
  DType dtype() const { return number() ? number()->dtype() : array()->dtype(); }
  std::span<const int64_t> shape() const { return array() ? array()->shape() : std::span<const int64_t>(); }
  const void* data() const { return number() ? number()->data() : array()->data(); }
  void* data() { return number() ? std::get<Number>(value_).data() : array()->data(); }

 private:
  std::variant<None, Number, Array, std::string, std::shared_ptr<Items>> value_;
};

}  // namespace sorus

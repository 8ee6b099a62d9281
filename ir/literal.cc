#include "ir/literal.h"

#include <cmath>

#include "llvm/Support/Format.h"

namespace sorus {
namespace {

/// Python shows no sign on a NaN, but copysign can tell it.
std::string Spell(Number x) {
  return std::isnan(x.As<double>()) && std::signbit(x.As<double>()) ? "-nan" : ToString(x);
}

/// Without its type, and a complex number without brackets.
std::string SpellParts(Number x) {
  return IsComplex(x.dtype()) ? Str(Spell(x.real()), ", ", Spell(x.imag())) : Spell(x);
}

void PrintArray(raw_ostream& out, const Array& array) {
  PrintArrayType(out, array);
  if (array.size() > kSmallArray || !array.data()) return void(out << "(...)");
  out << '(';
  llvm::interleaveComma(llvm::seq(array.size()), out,
                        [&](int64_t i) { out << SpellParts(ElementOf(array, i)); });
  out << ')';
}

}  // namespace

Number ElementOf(const Array& array, int64_t position) {
  Number element({array.dtype()});
  size_t width = ByteSize(array.dtype());
  std::memcpy(element.data(), static_cast<const char*>(array.data()) + (position * width), width);
  return element;
}

void PrintArrayType(raw_ostream& out, const Array& array) {
  out << ShortName(array.dtype()) << '[';
  llvm::interleave(array.shape(), out, ",");
  out << ']';
}

llvm::hash_code Hash(const Literal& literal) {
  return std::visit(Overloaded{
                        [](Number x) { return llvm::hash_combine(x.dtype(), x.bits(0), x.bits(1)); },
                        [](StringRef text) { return llvm::hash_value(text); },
                        [](NumberType type) { return llvm::hash_combine(type.dtype, type.weak); },
                        [](Name name) { return llvm::hash_value(name.path); },
                        [](const Primitive* primitive) { return llvm::hash_value(primitive); },
                        [](const Array* array) { return llvm::hash_value(array); },
                        [&](auto) { return llvm::hash_value(literal.index()); },
                    },
                    literal);
}

void PrintLiteral(raw_ostream& out, const Literal& literal) {
  std::visit(
      Overloaded{
          [&](None) { out << "None"; },
          [&](Ellipsis) { out << "..."; },
          [&](Number x) {
            bool bare = x.type().weak && !IsComplex(x.dtype());
            out << (bare ? Spell(x) : Str(ShortName(x.type()), '(', SpellParts(x), ')'));
          },
          [&](StringRef text) { PrintQuoted(out, text); },
          [&](NumberType type) { out << ShortName(type); },
          [&](Name name) { out << name.path; },
          [&](const Primitive* primitive) { out << primitive->name; },
          [&](const Array* array) { PrintArray(out, *array); },
          [&](Opaque value) { out << (value.dtype ? Str(ShortName(*value.dtype), "[*]") : "unknown"); },
      },
      literal);
}

void PrintQuoted(raw_ostream& out, StringRef text) {
  out << '"';
  for (unsigned char c : text) {
    if (c == '"' || c == '\\') {
      out << '\\' << c;
    } else if (c == '\n') {
      out << "\\n";
    } else if (c < ' ') {
      out << "\\u" << llvm::format_hex_no_prefix(c, 4);
    } else {
      out << c;
    }
  }
  out << '"';
}

}  // namespace sorus

#include "ir/literal.h"

#include <cmath>

#include "llvm/Support/Format.h"

namespace sorus {
namespace {

/// Python shows no sign on a NaN, but copysign can tell it.
std::string Spell(Number x) {
  return std::isnan(x.As<double>()) && std::signbit(x.As<double>()) ? "-nan" : ToString(x);
}

}  // namespace

llvm::hash_code Hash(const Literal& literal) {
  return std::visit(Overloaded{
                        [](Number x) { return llvm::hash_combine(x.dtype(), x.bits(0), x.bits(1)); },
                        [](StringRef text) { return llvm::hash_value(text); },
                        [](NumberType type) { return llvm::hash_combine(type.dtype, type.weak); },
                        [](Name name) { return llvm::hash_value(name.path); },
                        [](const Primitive* primitive) { return llvm::hash_value(primitive); },
                        [&](auto) { return llvm::hash_value(literal.index()); },
                    },
                    literal);
}

void PrintLiteral(raw_ostream& out, const Literal& literal) {
  std::visit(Overloaded{
                 [&](None) { out << "None"; },
                 [&](Ellipsis) { out << "..."; },
                 [&](Number x) {
                   bool pair = IsComplex(x.dtype());
                   std::string text = pair ? Str(Spell(x.real()), ", ", Spell(x.imag())) : Spell(x);
                   out << (x.type().weak && !pair ? text : Str(ShortName(x.type()), '(', text, ')'));
                 },
                 [&](StringRef text) { PrintQuoted(out, text); },
                 [&](NumberType type) { out << ShortName(type); },
                 [&](Name name) { out << name.path; },
                 [&](const Primitive* primitive) { out << primitive->name; },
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

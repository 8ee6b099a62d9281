#include "tests/backend/native/compare.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "backend/interpreter/interpreter.h"
#include "backend/native/jit/native_executable.h"
#include "backend/writes.h"
#include "gtest/gtest.h"
#include "llvm/Support/ErrorHandling.h"
#include "runtime/values/format.h"

namespace sorus {
namespace {

template <typename T>
bool Close(T got, T wanted, double tolerance) {
  if constexpr (AnyComplex<T>) {
    return Close(got.re, wanted.re, tolerance) && Close(got.im, wanted.im, tolerance);
  } else if constexpr (AnyHalf<T>) {
    return Close<float>(got, wanted, tolerance == 0 ? 0 : 0x1p-7);
  } else if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(wanted)) return std::isnan(got);
    if (tolerance == 0 || std::isinf(wanted))
      return got == wanted && std::signbit(got) == std::signbit(wanted);
    return std::abs(got - wanted) <= tolerance * (1 + std::abs(wanted));
  } else {
    return got == wanted;
  }
}

void ExpectSame(const Datum& got, const Datum& wanted, double tolerance) {
  if (wanted.items() && got.items() && got.items()->values.size() == wanted.items()->values.size()) {
    for (auto [i, item] : llvm::enumerate(wanted.items()->values)) {
      SCOPED_TRACE(Str("item ", i));
      ExpectSame(got.items()->values[i], item, tolerance);
    }
    return;
  }
  bool numeric = (wanted.array() && got.array()) || (wanted.number() && got.number());
  if (!numeric) return [&] { EXPECT_EQ(Repr(got), Repr(wanted)); }();
  ASSERT_EQ(got.dtype(), wanted.dtype());
  ASSERT_EQ(ShapeRepr(got.shape()), ShapeRepr(wanted.shape()));
  VisitDType(got.dtype(), [&]<typename T>(T) {
    const auto *a = static_cast<const T*>(got.data()), *b = static_cast<const T*>(wanted.data());
    for (int64_t i = 0, size = got.array() ? got.array()->size() : 1; i < size; ++i)
      if (!Close(a[i], b[i], tolerance))
        FAIL() << "element " << i << " is " << ToString({{got.dtype()}, a[i]}) << ", not "
               << ToString({{got.dtype()}, b[i]});
  });
}

Datum DeepCopy(const Datum& value) {
  if (const Array* array = value.array()) {
    Array copy = *Array::Allocate(array->dtype(), array->shape());
    std::copy_n(static_cast<const char*>(array->data()), array->bytes(), static_cast<char*>(copy.data()));
    return copy;
  }
  if (!value.items()) return value;
  std::vector<Datum> items;
  for (const Datum& item : value.items()->values) items.push_back(DeepCopy(item));
  return {value.items()->kind, std::move(items)};
}

Datum AsDatum(const Effects& effects) {
  std::vector<Datum> all = effects.objects;
  for (const auto& [handle, key, value] : effects.published)
    all.insert(all.end(), {Number::Int(handle), key, value});
  return {Compound::kTuple, std::move(all)};
}

std::string Describe(const Result<Datum>& result, const Effects& effects) {
  std::string text = (result.ok() ? Repr(*result) : Str(result.error()->name)) + " |";
  for (const auto& [handle, key, value] : effects.published)
    text += Str(' ', handle, ' ', Repr(key), ' ', Repr(value), ';');
  text += " |";
  for (const Datum& object : effects.objects) text += ' ' + Repr(object);
  return text;
}

}  // namespace

std::string Loop(StringRef parameters, StringRef type, StringRef start, StringRef body, StringRef end) {
  return Str("graph @main(%n: int", parameters, ") { ", start, " %r = @loop(%first, 0) return %r }\n",
             "block @loop(%v: ", type,
             ", %i: int) in @main { %c = less(%i, %n) %r.1 = switch(%c, @body, @exit) return %r.1 }\n",
             "block @body() in @loop { ", body, " %j = add(%i, 1) %r.2 = @loop(%next, %j) return %r.2 }\n",
             "block @exit() in @loop { ", end, " }");
}

std::vector<std::string> RunnableCpus() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return {"", "x86-64-v3"};
#endif
  return {""};
}

Compiled::Compiled(StringRef text, const NativeOptions& options) : Program(text), options_(options) {
  if (!error().empty()) llvm::reportFatalUsageError(Str(error(), " in ", text).c_str());
  Result<std::unique_ptr<Executable>> compiled = CompileNative(module(), options);
  if (!compiled.ok()) llvm::reportFatalUsageError(compiled.error()->message.c_str());
  executable_ = std::move(*compiled);
}

Result<Datum> Compiled::Run(ArrayRef<Datum> arguments, const RunOptions& options) const {
  Call call;
  Result<Datum> result =
      static_cast<const native::NativeExecutable&>(*executable_).Run(call, arguments, options);
  EXPECT_TRUE(!result.ok() || call.heap.empty()) << "a buffer leaked";
  return result;
}

std::string Compiled::ShowWithEffects(StringRef arguments) {
  Effects native, interpreted;
  std::string shown = Describe(Run(Values(arguments), {.effects = &native}), native);
  EXPECT_EQ(shown,
            Describe(Interpret(module())->Run(Values(arguments), {.effects = &interpreted}), interpreted));
  return shown;
}

std::string Compiled::Emit(NativeFormat format) { return *EmitNative(module(), format, options_); }

std::vector<Datum> Compiled::Scrambled(StringRef arguments) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<Datum> values = Values(arguments);
  for (const Datum& value : values) {
    if (!value.array() || !IsFloat(value.dtype())) continue;
    VisitDType(value.dtype(), [&]<typename T>(T) {
      for (T& element : value.array()->elements<T>()) element = static_cast<T>((random() % 4001 / 2000.) - 1);
    });
  }
  return values;
}

void Compiled::ExpectAgreement(ArrayRef<Datum> arguments, double tolerance) {
  std::string printed[2];
  Effects effects[2];
  Datum given(Compound::kTuple, arguments.vec());
  Datum lent[] = {DeepCopy(given), DeepCopy(given)};
  Result<Datum> got =
      Run(lent[0].items()->values, {.print = [&](std::string_view text) { printed[0] += text; },
                                    .guard_pages = !options_.cpu.empty(),
                                    .effects = &effects[0]});
  Result<Datum> wanted = Interpret(module())->Run(
      lent[1].items()->values,
      {.print = [&](std::string_view text) { printed[1] += text; }, .effects = &effects[1]});
  EXPECT_EQ(printed[0], printed[1]);
  auto error = [](const Result<Datum>& result) {
    return result.ok()
               ? ""
               : Str(result.error()->name, ": ", result.error()->message, " at ", result.error()->span);
  };
  ASSERT_EQ(error(got), error(wanted));
  if (got.ok()) ExpectSame(*got, *wanted, tolerance);
  ExpectSame(AsDatum(effects[0]), AsDatum(effects[1]), tolerance);
  ExpectSame(lent[0], lent[1], tolerance);
  if (!NeedsLending(module().roots.front())) ExpectSame(lent[0], given, 0);
}

void ExpectAgreement(StringRef text, ArrayRef<std::string> runs) {
  SCOPED_TRACE(text.str());
  for (const std::string& cpu : RunnableCpus()) {
    Compiled program(text, {.cpu = cpu});
    for (const std::string& arguments : runs) {
      SCOPED_TRACE(Str(cpu, " on ", arguments));
      program.ExpectAgreement(arguments);
    }
  }
}

}  // namespace sorus

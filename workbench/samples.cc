#include "workbench/samples.h"

#include <cmath>
#include <random>

#include "abstract/types/abstract.h"
#include "backend/interpreter/program.h"

namespace sorus {
namespace {

enum class Mood : uint8_t { kOrdinary, kSpecial, kExtreme };
Mood MoodOf(unsigned seed) { return static_cast<Mood>(seed % 3); }

class Sampler {
 public:
  explicit Sampler(unsigned seed) : random_(seed), mood_(MoodOf(seed)), first_special_(seed / 3) {
    constexpr int64_t kCommonSizes[] = {3, 2, 4, 1, 5, 3, 2, 0};
    if (seed % 2 == 0) common_size_ = kCommonSizes[seed / 2 % std::size(kCommonSizes)];
  }

  bool failed() const { return failed_; }

  Datum Sample(Type type) {
    if (type->literal()) return interpreter::DatumOf(*type->literal());
    if (type->is_tensor()) return SampleArray(type);
    if (type->is_scalar()) {
      if (type->is_symbolic()) return Number(type->number_type(), ValueOf(type->value()));
      Datum number = Number(type->number_type());
      Fill(number, 1);
      return number;
    }
    if (type->is_ref()) {
      failed_ = true;
      return Datum();
    }
    std::vector<Datum> items;
    if (type->is_list()) {
      std::generate_n(std::back_inserter(items), Below(4), [&] { return Sample(type->item(0)); });
      return {Compound::kList, items};
    }
    for (Type item : type->items()) items.push_back(Sample(item));
    if (type->is(Compound::kUnion) && items.size() > 1) items[0] = Number::Int(Below(items.size() - 1));
    failed_ |= !type->is_aggregate();
    return {type->compound(), items};
  }

 private:
  // The standard fixes what the engine gives, but not what its distributions make of that.
  int64_t Below(size_t count) { return random_() % count; }

  int64_t ValueOf(Dim dim) {
    if (dim.is_unknown()) return common_size_.value_or(Below(4));
    return Evaluate(dim, [&](const Atom& symbol) {
      int64_t value = std::clamp(common_size_.value_or(Below(7) - 1), symbol.range.low, symbol.range.high);
      return symbols_.try_emplace(&symbol, value).first->second;
    });
  }

  Datum SampleArray(Type type) {
    Extents shape;
    for (Dim dim : type->shape()) shape.push_back(ValueOf(dim));
    std::optional<Array> array = Array::Allocate(type->dtype(), shape);
    if (!array) {
      failed_ = true;
      return Datum();
    }
    Datum value = *array;
    Fill(value, array->size());
    return value;
  }

  void Fill(Datum& value, int64_t count) {
    bool is_complex = IsComplex(value.dtype());
    DType part = is_complex ? PartOf(value.dtype()) : value.dtype();
    VisitDType(part, [&]<typename T>(T) {
      std::generate_n(static_cast<T*>(value.data()), count << is_complex, [&]() -> T {
        if constexpr (std::is_same_v<T, bool>) {
          return Below(2);
        } else if constexpr (std::is_integral_v<T>) {
          return SampleInteger<T>();
        } else {
          return Convert<T>(SampleReal());
        }
      });
    });
  }

  template <typename T>
  T SampleInteger() {
    if (mood_ == Mood::kExtreme && Below(2))
      return Below(2) ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
    // Ordinary ones are mostly fit to be indices and counts.
    return static_cast<T>(mood_ == Mood::kOrdinary ? Below(std::max<int64_t>(common_size_.value_or(8), 1))
                                                   : Below(9) - 3);
  }

  double SampleReal() {
    constexpr double kSpecial[] = {0.0, -0.0, NAN, INFINITY, -INFINITY, 1, -1, 0.5, 1e-40, 3e38, 1e308};
    if (mood_ == Mood::kSpecial && first_special_) return kSpecial[*std::exchange(first_special_, {}) % 8];
    if (mood_ != Mood::kOrdinary && Below(4)) return kSpecial[Below(mood_ == Mood::kSpecial ? 8 : 11)];
    return (Below(6001) - 3000) / 1000.0;
  }

  std::mt19937 random_;
  Mood mood_;
  std::optional<unsigned> first_special_;  // Successive seeds take them in turn, so that none is missed.
  std::optional<int64_t> common_size_;
  llvm::SmallDenseMap<const Atom*, int64_t> symbols_;
  bool failed_ = false;
};

}  // namespace

bool IsExtremeSeed(unsigned seed) { return MoodOf(seed) == Mood::kExtreme; }

std::optional<Arguments> SampleArguments(const FuncGraph& graph, unsigned seed) {
  Sampler sampler(seed);
  Arguments arguments;
  for (const Parameter* parameter : graph.parameters()) arguments.push_back(sampler.Sample(parameter->type));
  return sampler.failed() ? std::nullopt : std::optional(arguments);
}

}  // namespace sorus

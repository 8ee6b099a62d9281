// Carries values between the host's Datum and the words of compiled code, as layout.h arranges them.
#pragma once

#include <forward_list>
#include <unordered_map>
#include <vector>

#include "abstract/types/abstract.h"
#include "backend/executable.h"
#include "backend/native/abi/interface.h"
#include "llvm/ADT/MapVector.h"
#include "runtime/call.h"

namespace sorus::native {

class Marshal {
 public:
  Marshal(Call& call, const Interface& interface)
      : call_(call), interface_(interface), sizes_(interface.sizes.size()) {
    call.sizes = sizes_.data();
  }

  /// Lends a value to the run, in which only writes change it. Gives the entry's symbols their values.
  void Write(Type type, const Datum& value, uint64_t*& words);
  /// Where the run is to read an array that it does not own.
  void* DataOf(const Array& array);
  /// A copy of a value that the run still owns.
  std::optional<Datum> Peek(Type type, const uint64_t*& words) { return Read(type, words, false); }
  /// Takes over the run's reference to a value. This and Peek give nothing if memory runs out.
  std::optional<Datum> Take(Type type, const uint64_t*& words);
  /// Takes the publications, and the objects that they and the values taken so far lead to. Gives false if
  /// memory runs out.
  bool TakeEffects(Effects& effects);

 private:
  void Bind(Dim dim, int64_t value);
  void Lend(void* data, int64_t length, uint64_t*& words);
  void WriteList(Type item, ArrayRef<Datum> items, uint64_t*& words);
  void WriteUndefined(Type type, uint64_t*& words);
  std::optional<Datum> Read(Type type, const uint64_t*& words, bool owned);
  std::optional<Datum> ReadTensor(Type type, const uint64_t*& words, bool owned);
  std::optional<Datum> ReadList(Type type, const uint64_t*& words, bool owned);
  Datum ReadReference(Type type, uint64_t word);
  void Skip(Type type, const uint64_t*& words, bool owned);
  std::optional<Datum> TakeField(const Object& object, Type type, ArrayRef<Slot> slots);

  enum class Reading : uint8_t { kMessage, kResults, kObjects };
  struct ListLayout {
    explicit ListLayout(Type item) : words(item), layout(words.layout()) {}
    OwningWords words;
    ItemLayout layout;
  };

  Call& call_;
  const Interface& interface_;
  SmallVector<int64_t, 8> sizes_;
  std::forward_list<Buffer> buffers_;
  std::forward_list<std::vector<uint64_t>> lists_;
  std::forward_list<std::shared_ptr<void>> guarded_copies_;
  std::unordered_map<Type, ListLayout> list_layouts_;
  llvm::MapVector<Object*, Type> objects_;  // In the order of Effects::objects.
  Reading reading_ = Reading::kMessage;
};

}  // namespace sorus::native

#include "tools/io/npz.h"

#include <zip.h>

#include <deque>
#include <memory>

#include "ir/files.h"
#include "llvm/Support/FileSystem.h"
#include "tools/io/npy.h"

namespace sorus {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

constexpr Diag<std::string> kBadEntry{"bad-input", "{0}"};

Result<Array> ReadEntry(zip_t* archive, const zip_stat_t& entry) {
  // With room for one byte more the read reaches the end, where libzip compares the checksum.
  std::optional<Array> room;
  if (entry.size < INT64_MAX) room = Array::Allocate(DType::kU8, {static_cast<int64_t>(entry.size) + 1});
  if (!room) return kBadEntry(Str("there is no memory for its ", entry.size, " bytes"));
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive, entry.index, 0),
                                                          zip_fclose);
  if (!file) return kBadEntry(zip_strerror(archive));
  auto* bytes = static_cast<char*>(room->data());
  size_t size = 0;
  for (int64_t read = 1; read != 0; size += read)
    if (read = zip_fread(file.get(), bytes + size, room->bytes() - size); read < 0)
      return kBadEntry(zip_file_strerror(file.get()));
  if (size != entry.size) return kBadEntry("its size is not the one that the archive records");
  return DecodeNpy({bytes, size});
}

/// The archive reads `header` and `value` only when it is closed.
bool AddEntry(zip_t* archive, const std::string& name, std::string& header, const Datum& value) {
  zip_buffer_fragment_t parts[] = {{reinterpret_cast<uint8_t*>(header.data()), header.size()},
                                   {static_cast<uint8_t*>(const_cast<void*>(value.data())),
                                    value.array() ? value.array()->bytes() : ByteSize(value.dtype())}};
  zip_source_t* source = zip_source_buffer_fragment(archive, parts, std::size(parts), /*freep=*/0);
  if (!source) return false;
  int64_t index = zip_file_add(archive, (name + ".npy").c_str(), source, ZIP_FL_ENC_UTF_8);
  if (index < 0) zip_source_free(source);
  return index >= 0 && zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0;
}

std::string Describe(int code) {
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string text = zip_error_strerror(&error);
  zip_error_fini(&error);
  return text;
}

}  // namespace

Result<std::vector<std::pair<std::string, Array>>> ReadNpz(StringRef path) {
  SORUS_TRY(FileContents file, ReadFile(path));
  if (!file.bytes().starts_with("PK")) return kBadArrayFile(path, "it is not a .npz file");
  zip_source_t* source = zip_source_buffer_create(file.data.get(), file.size, /*freep=*/0, nullptr);
  Archive archive(zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) {
    zip_source_free(source);
    return kBadArrayFile(path, "the archive is cut off or damaged");
  }
  std::vector<std::pair<std::string, Array>> entries;
  for (int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    zip_stat_t entry;
    if (zip_stat_index(archive.get(), i, 0, &entry) != 0)
      return kBadArrayFile(path, zip_strerror(archive.get()));
    StringRef name = entry.name;
    name.consume_back(".npy");
    Result<Array> array = ReadEntry(archive.get(), entry);
    if (!array.ok()) return kBadArrayFile(Str('\'', name, "' in ", path), array.error()->message);
    entries.emplace_back(name, std::move(*array));
  }
  return entries;
}

Status WriteNpz(StringRef path, ArrayRef<std::pair<std::string, Datum>> entries) {
  if (llvm::sys::fs::exists(path) && !llvm::sys::fs::is_regular_file(path))
    return kUnwritable(path, "it is not a regular file");
  // libzip deletes an archive that has no entries. Such a file is only an end record.
  if (entries.empty()) return WriteFile(path, "PK\5\6" + std::string(18, '\0'));

  int code = 0;
  Archive archive(zip_open(path.str().c_str(), ZIP_CREATE | ZIP_TRUNCATE, &code), zip_discard);
  if (!archive) return kUnwritable(path, Describe(code));
  std::deque<std::string> headers;
  for (const auto& [name, value] : entries)
    if (!AddEntry(archive.get(), name, headers.emplace_back(NpyHeader(value.dtype(), value.shape())), value))
      return kUnwritable(path, Str("entry ", name, ": ", zip_strerror(archive.get())));
  // Closing writes a temporary file and renames it. Only if that succeeds does it free the archive.
  if (zip_close(archive.get()) != 0) return kUnwritable(path, zip_strerror(archive.get()));
  std::ignore = archive.release();
  return Ok();
}

}  // namespace sorus

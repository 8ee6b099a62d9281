#include "tools/io/npz.h"

#include <zip.h>

#include <deque>
#include <memory>

#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "tools/io/npy.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, std::string> kCannotWrite{"bad-output", "cannot write {0}: {1}"};

/// libzip deletes an archive that has no entries, so this writes the end record that is all of such a file.
Status WriteEmptyArchive(StringRef path) {
  llvm::Error error = llvm::writeToOutput(path, [](raw_ostream& out) {
    (out << "PK\5\6").write_zeros(18);
    return llvm::Error::success();
  });
  if (error) return kCannotWrite(path, llvm::errorToErrorCode(std::move(error)).message());
  return Ok();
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

Status WriteNpz(StringRef path, ArrayRef<std::pair<std::string, Datum>> entries) {
  if (llvm::sys::fs::exists(path) && !llvm::sys::fs::is_regular_file(path))
    return kCannotWrite(path, "it is not a regular file");
  if (entries.empty()) return WriteEmptyArchive(path);

  int code = 0;
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open(path.str().c_str(), ZIP_CREATE | ZIP_TRUNCATE, &code), zip_discard);
  if (!archive) return kCannotWrite(path, Describe(code));
  std::deque<std::string> headers;
  for (const auto& [name, value] : entries)
    if (!AddEntry(archive.get(), name, headers.emplace_back(NpyHeader(value.dtype(), value.shape())), value))
      return kCannotWrite(path, Str("entry ", name, ": ", zip_strerror(archive.get())));
  // Closing writes a temporary file and renames it. Only if that succeeds does it free the archive.
  if (zip_close(archive.get()) != 0) return kCannotWrite(path, zip_strerror(archive.get()));
  std::ignore = archive.release();
  return Ok();
}

}  // namespace sorus

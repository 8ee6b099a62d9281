#include "tools/io/npz.h"

#include <zip.h>

#include "tests/tools/io/files.h"

namespace sorus {
namespace {

using Npz = FileTest;
using testing::HasSubstr;
using testing::StartsWith;

std::string ReadEntry(const char* path, const char* name) {
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(zip_open(path, ZIP_CHECKCONS, nullptr), zip_discard);
  zip_stat_t entry;
  if (!archive || zip_stat(archive.get(), name, 0, &entry) != 0) return "";
  EXPECT_EQ(entry.comp_method, ZIP_CM_STORE);
  std::string bytes(entry.size, '\0');
  zip_file_t* file = zip_fopen(archive.get(), name, 0);
  zip_fread(file, bytes.data(), bytes.size());
  zip_fclose(file);
  return bytes;
}

TEST_F(Npz, ReplacesAFileWithNumbersAndArrays) {
  Array pair = *Array::Allocate(DType::kF32, {2});
  std::ranges::fill(pair.elements<float>(), 1.5F);
  Write("out.npz", "old");
  ASSERT_TRUE(
      WriteNpz("out.npz",
               {{"arr_0", Number::Int(7)}, {"größe", pair}, {"none", *Array::Allocate(DType::kBool, {0})}})
          .ok());
  EXPECT_EQ(Load(ReadEntry("out.npz", "arr_0.npy")), "array(7)");
  EXPECT_EQ(Load(ReadEntry("out.npz", "größe.npy")), "array([1.5, 1.5], dtype=float32)");
  EXPECT_EQ(Load(ReadEntry("out.npz", "none.npy")), "array([], dtype=bool)");
}

TEST_F(Npz, WritesAnArchiveWithoutEntries) {
  ASSERT_TRUE(WriteNpz("out.npz", {}).ok());
  EXPECT_EQ(std::filesystem::file_size("out.npz"), 22U);
}

TEST_F(Npz, AFailureChangesNothing) {
  std::pair<std::string, Datum> entry{"x", Number::Int(1)};
  ASSERT_TRUE(WriteNpz("out.npz", entry).ok());
  std::string before = ReadEntry("out.npz", "x.npy");
  EXPECT_THAT(WriteNpz("out.npz", {entry, entry}).error()->message,
              StartsWith("cannot write out.npz: entry x"));
  EXPECT_THAT(WriteNpz("no/out.npz", entry).error()->message, HasSubstr("No such file or directory"));
  EXPECT_EQ(WriteNpz("no/out.npz", {}).error()->message,
            "cannot write no/out.npz: No such file or directory");
  EXPECT_EQ(WriteNpz(".", entry).error()->message, "cannot write .: it is not a regular file");
  EXPECT_EQ(ReadEntry("out.npz", "x.npy"), before);
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(".")), 1);
}

}  // namespace
}  // namespace sorus

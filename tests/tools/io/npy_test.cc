#include "tools/io/npy.h"

#include "llvm/ADT/StringExtras.h"
#include "tests/tools/io/files.h"

namespace sorus {
namespace {

using Npy = FileTest;

std::string File(const std::string& header, StringRef hex = "", char version = 1) {
  return Str("\x93NUMPY", version, '\0', static_cast<char>(header.size()),
             std::string(version == 1 ? 1 : 3, '\0'), header, llvm::fromHex(hex));
}

std::string Header(StringRef descr, StringRef shape, StringRef fortran = "False") {
  return Str("{'descr': ", descr, ", 'fortran_order': ", fortran, ", 'shape': ", shape, ", }  \n");
}

TEST_F(Npy, ReadsEveryLayout) {
  std::pair<std::string, const char*> cases[] = {
      {File(Header("'<i2'", "(2,)"), "0100feff"), "array([ 1, -2], dtype=int16)"},
      {File(Header("'>i2'", "(2,)"), "0001fffe", 2), "array([ 1, -2], dtype=int16)"},
      {File(Header("'>f4'", "()"), "3fc00000", 3), "array(1.5, dtype=float32)"},
      {File(Header("'|b1'", "(2L,)"), "0200"), "array([ True, False])"},
      {File(Header("'<f8'", "(0, 3)", "True")), "array([], shape=(0, 3), dtype=float64)"},
      {File(Header("'|u1'", "(2, 1, 3)", "True"), "010402050306"),
       "array([[[1, 2, 3]],\n\n       [[4, 5, 6]]], dtype=uint8)"},
  };
  for (const auto& [bytes, expected] : cases) EXPECT_EQ(Load(bytes), expected);
}

TEST_F(Npy, NamesTheFileAndTheCause) {
  std::pair<std::string, std::string> cases[] = {
      {"1,2,3\n", "it is not a .npy file"},
      {File(Header("'<f4'", "(2,)"), "00"),
       "the file is cut off: shape (2,) needs 8 bytes of data, but there are only 1"},
      {File(Header("'|O'", "(2,)")), "it holds pickled Python objects, which are never loaded"},
      {File(Header("'<c32'", "()")), "unsupported: dtype complex256"},
      {File(Header("'<U3'", "()")), "unsupported: dtype '<U3'"},
      {File(Header("[('x', '<f4')]", "()")), "unsupported: a structured dtype"},
      {File(Header("'<f4'", "()"), "", 4), "unsupported: .npy format version 4.0"},
      {File(Header("'<i3'", "()")), "its header is damaged: '<i3' is not a dtype"},
      {File(Header("'<f4'", "(-1,)")), "its header is damaged: (-1,) is not a shape"},
      {File(Header("'<f4'", "()", "1")), "its header is damaged: 'fortran_order' is not a bool"},
      {File(Header("'<f4'", "(0, 4294967296, 4294967296)")),
       "its header is damaged: shape (0, 4294967296, 4294967296) is too large"},
      {File("{'descr': '<f4'}"), "its header is damaged: it has no 'fortran_order'"},
      {File("{'descr': "), "its header is damaged: it is not a Python literal"},
  };
  for (const auto& [bytes, cause] : cases) EXPECT_EQ(Load(bytes), "cannot read a.npy: " + cause);
  EXPECT_EQ(ReadNpy("b.npy").error()->message, "cannot read b.npy: No such file or directory");
}

TEST_F(Npy, NoticesACutAnywhere) {
  std::string bytes = File(Header("'<i2'", "(2,)"), "01000200", 2);
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THAT(Load(bytes.substr(0, size)), testing::HasSubstr("cut off")) << size;
}

TEST_F(Npy, WritesTheHeaderThatNumPyDoes) {
  std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }" + std::string(58, ' ');
  EXPECT_EQ(NpyHeader(DType::kF32, Extents{2, 3}), File(header + "\n"));
}

}  // namespace
}  // namespace sorus

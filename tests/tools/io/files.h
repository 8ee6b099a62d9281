// A fixture that runs each test in an empty folder.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "gmock/gmock.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "runtime/values/format.h"
#include "tools/io/npy.h"

namespace sorus {

class FileTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("sorus", folder_));
    std::filesystem::current_path(folder_.c_str());
  }
  void TearDown() override {
    std::filesystem::current_path(home_);
    std::filesystem::remove_all(folder_.c_str());
  }

  static void Write(const std::string& path, const std::string& bytes) { std::ofstream(path) << bytes; }

  /// The array's repr, or the error's message.
  static std::string Load(const std::string& bytes) {
    Write("a.npy", bytes);
    Result<Array> array = ReadNpy("a.npy");
    return array.ok() ? Repr(*array) : array.error()->message;
  }

 private:
  std::filesystem::path home_ = std::filesystem::current_path();
  llvm::SmallString<64> folder_;
};

}  // namespace sorus

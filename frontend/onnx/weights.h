// The constant tensors of an ONNX model.
#pragma once

#include "frontend/model/assembler.h"
#include "frontend/onnx/schema.pb.h"

namespace sorus::onnx {

class Weights {
 public:
  /// `owner` keeps the messages alive, whose bytes large constants share.
  Weights(model::Assembler& assembler, std::shared_ptr<void> owner)
      : a_(assembler), owner_(std::move(owner)) {}

  /// Null if Sorus lacks the tensor's dtype. With `widens`, integers of under 8 bits are read as bytes.
  Node* Read(const schema::Tensor& tensor, const Location* where, bool widens = false);
  Node* Read(const schema::SparseTensor& tensor, const Location* where);

 private:
  struct File {
    std::shared_ptr<void> data;
    uint64_t size = 0;
    bool is_readable = false;
  };

  /// Null only in a shape-only analysis, if they lie in a file that cannot be read.
  std::shared_ptr<void> Bytes(const schema::Tensor& tensor, DType dtype, uint64_t size,
                              const Location* where);
  std::shared_ptr<void> ExternalBytes(const schema::Tensor& tensor, uint64_t size, const Location* where);
  File Open(StringRef name, const Location* where);

  model::Assembler& a_;
  std::shared_ptr<void> owner_;
  llvm::StringMap<File> files_;
};

}  // namespace sorus::onnx

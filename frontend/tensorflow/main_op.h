// The main op of a SavedModel, which TensorFlow runs once after it has restored the variables.
#pragma once

#include "frontend/tensorflow/nodes.h"

namespace sorus::tensorflow {

/// Has an entry for the name of each variable that the main op may write to. That is the assignment that
/// gives its value, if there is just one, and it reads neither such a variable nor an input of the signature.
/// Otherwise it is null.
llvm::DenseMap<StringRef, const schema::Node*> WritesOfMainOp(const schema::MetaGraph& source,
                                                              const schema::Signature& signature);

}  // namespace sorus::tensorflow

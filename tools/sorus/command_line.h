// The whole `sorus` command as a function, so that a program can offer it with passes and rules of its own.
#pragma once

#include "optimizer/pipeline.h"

namespace sorus {

/// Gives the exit status.
int Main(int argc, char** argv, const Extensions& extensions = {});

}  // namespace sorus

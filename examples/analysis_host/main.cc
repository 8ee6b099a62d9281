// Prints the type of each value in a program or a model, and the outputs' sizes for a batch of 8.
//
//     analysis_host FILE NAME=TYPE...
#include <sorus/program.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: analysis_host FILE NAME=TYPE...\n";
    return 2;
  }
  std::map<std::string, std::string> types;
  for (int i = 2; i < argc; ++i) {
    auto [name, type] = llvm::StringRef(argv[i]).split('=');
    types[name.str()] = type;
  }

  sorus::Program program;
  sorus::Status status = program.Load(argv[1]);
  if (status.ok()) status = program.Infer(types);
  if (!status.ok()) {
    std::cerr << program.Explain(*status.error());
    return 1;
  }

  for (const sorus::Value& value : program.values())
    std::cout << sorus::Str(value.name, ": ", value.type, '\n');
  for (const sorus::Value& output : program.outputs()) {
    if (!output.type->is_tensor()) continue;
    std::cout << "output " << output.name << " at B = 8:";
    for (sorus::Dim dim : output.type->shape()) {
      std::optional<int64_t> size = sorus::SizeAt(dim, {{"B", 8}});
      std::cout << ' ' << (size ? std::to_string(*size) : sorus::Str(dim));
    }
    std::cout << '\n';
  }
}

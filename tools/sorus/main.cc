#include "tools/sorus/command_line.h"

int main(int argc, char** argv) { return sorus::Main(argc, argv); }

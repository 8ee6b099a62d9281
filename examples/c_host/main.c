// Infers, compiles and runs a function through the C API.
#include <sorus/c_api.h>
#include <stdio.h>
#include <string.h>

static const char kSource[] =
    "import numpy as np\n"
    "def main(x, gain):\n"
    "    both = np.concatenate((x, gain * x))\n"
    "    return both, both.sum()\n";

static int Show(SorusProgram* program) {
  if (sorus_load_bytes(program, "both.py", kSource, strlen(kSource), NULL) ||
      sorus_set_type(program, "x", "f32[N]") || sorus_set_type(program, "gain", "float") ||
      sorus_infer(program))
    return 1;
  const char* symbol = "N";
  int64_t length = 3, size = 0;
  if (sorus_size(program, "both", 0, &symbol, &length, 1, &size)) return 1;
  printf("both is %s, and so has %d elements\n", sorus_type(program, "both"), (int)size);

  float x[] = {1, 2, 3};
  double gain = 10;
  SorusArray arguments[] = {{x, &length, 1, SORUS_F32}, {&gain, NULL, 0, SORUS_F64}};
  SorusResults* results = NULL;
  if (sorus_compile(program, 0) || sorus_run(program, arguments, 2, &results)) return 1;
  const SorusArray* both = sorus_result(results, 0);
  for (int64_t i = 0; i < both->shape[0]; ++i) printf("%g ", ((const float*)both->data)[i]);
  printf("sum to %g\n", *(const float*)sorus_result(results, 1)->data);
  sorus_free_results(results);
  return 0;
}

int main(void) {
  SorusProgram* program = sorus_create();
  if (!program) return 1;
  int status = Show(program);
  if (status) fputs(sorus_error(program), stderr);
  sorus_destroy(program);
  return status;
}

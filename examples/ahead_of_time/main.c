// Calls a library that was compiled ahead of time:
//
//     sorus compile model.py --arg 'x=f32[B,3]' --arg floor=float -o libmodel.so
//     cc main.c -L. -lmodel -Wl,-rpath,. -o main
#include <stdio.h>

#include "libmodel.h"

static void Show(const float* x, int64_t rows, int64_t columns) {
  model_array y;
  float sum = 0;
  const char* error = model_run(x, (int64_t[]){rows, columns}, 0.5, &y, &sum);
  if (error) {
    puts(error);
    return;
  }
  for (int64_t i = 0; i < y.shape[0] * y.shape[1]; ++i) printf("%g ", ((float*)y.data)[i]);
  printf("sum to %g\n", sum);
  model_free(&y);
}

int main(void) {
  float x[] = {1, 2, 3, -4, 0, 1};
  Show(x, 2, 3);
  Show(x, 3, 2);
}

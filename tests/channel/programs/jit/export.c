#include <stdio.h>
#include <stdlib.h>

#include "2nd größe.h"
#include "network.h"

int main(void) {
  const float x[2][2] = {{1, 0}, {1, 1}}, bias[2][3] = {{0, 0, 0}, {10, 20, 30}};
  network_float32_2d y;
  if (network_predict(*x, 2, *bias, 2, &y)) return 1;
  for (int i = 0; i < y.sizes[0]; i++)
    for (int j = 0; j < y.sizes[1]; j++) printf("%g ", y.data[y.offset + i * y.strides[0] + j * y.strides[1]]);
  free(y.allocated);
  printf("\n%.31s\n", network_predict(*x, 2, *bias, 1, &y));

  double column[4] = {0}, root;
  bool flag;
  int32_t twice;
  if (network_odd____name(column, 2, 2, 27, &root, &flag) || mlir_2nd_gr__e_predict(21, &twice)) return 1;
  printf("%g %g %g %g, %g %d %d\n", column[0], column[1], column[2], column[3], root, flag, twice);
  return 0;
}

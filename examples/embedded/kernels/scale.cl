/*!
[config]
kernel_name: scale

[test]
name: four values
global_size: 4 0 0
arg_in: 0 buffer int[4] 1 2 3 4
arg_out: 0 buffer int[4] 3 6 9 12
!*/

#include "factor.h"

kernel void scale(global int *values) {
  values[get_global_id(0)] *= FACTOR;
}

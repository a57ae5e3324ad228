/*!
[config]
name: more code and more live values than short encodings reach

[test]
name: a loop and a branch around 20,000 instructions
kernel_name: long_branches
global_size: 9 0 0
local_size: 9 0 0
arg_out: 0 buffer int[9] repeat 0
arg_in: 1 int 3

[test]
name: 512 live values, beside a private array
kernel_name: many_spills
global_size: 34 0 0
local_size: 17 0 0
arg_out: 0 buffer int[34] repeat 0
arg_in: 1 buffer uint[34] repeat 5
!*/

#include "../language/check.h"

#define TIMES_8(step) step step step step step step step step
#define MIX x = (x ^ (x >> 7)) + (x << 3) + 77;

kernel void long_branches(global int *failures, int rounds) {
  BEGIN;
  uint id = get_global_id(0), x = id, steps = 0;
#pragma nounroll
  for (int round = 0; round < rounds; round++) {
    if (round == 0 || (round == 2 && id & 1)) {
      TIMES_8(TIMES_8(TIMES_8(TIMES_8(MIX))))
      steps += 4096;
    }
  }
  uint unrolled = x;
  for (x = id; steps; steps--) {
    MIX
  }
  CHECK(x == unrolled);
}

kernel void many_spills(global int *failures, volatile global uint *cells) {
  BEGIN;
  uint id = get_global_id(0), values[512], sum = 0;
  volatile uint kept[4] = {id, id, id, id};
#pragma unroll
  for (int index = 0; index < 512; index++) {
    values[index] = cells[id];
    cells[id] = values[index] + id;
  }
#pragma unroll
  for (int index = 0; index < 512; index++) {
    cells[id] = values[511 - index];
    sum += cells[id];
  }
  CHECK(sum == 512 * 5 + 511 * 256 * id && kept[id % 4] == id);
}

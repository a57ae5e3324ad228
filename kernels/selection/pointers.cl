/*!
[config]
name: pointers whose buffer is known only at run time

[test]
name: each lane chooses its buffer
kernel_name: chosen
global_size: 21 0 0
local_size: 21 0 0
arg_out: 0 buffer int[21] repeat 0
arg_in: 1 buffer int[64] repeat 1
arg_in: 2 buffer int[64] repeat 2
arg_in: 3 buffer int[64] repeat 3
arg_in: 4 buffer int[1] NULL

[test]
name: two buffers change places in a loop
kernel_name: ping_pong
global_size: 20 0 0
local_size: 20 0 0
arg_in: 0 buffer int[20] repeat 1
arg_out: 0 buffer int[20] repeat 31
arg_in: 1 buffer int[20] repeat 0
arg_out: 1 buffer int[20] repeat 63
arg_in: 2 int 5

[test]
name: pointers go through memory, integers and calls
kernel_name: travelling
global_size: 19 0 0
local_size: 19 0 0
arg_out: 0 buffer int[19] repeat 0
arg_in: 1 buffer int[32] repeat 1
arg_in: 2 buffer int[32] repeat 2
arg_in: 3 buffer ulong[19] repeat 0
arg_in: 4 buffer int[2] 7 8
arg_in: 5 int 1

[test]
name: a pointer walks one buffer
kernel_name: walk
global_size: 5 0 0
local_size: 5 0 0
arg_out: 0 buffer int[5] 28 27 25 22 18
arg_in: 1 buffer int[8] 0 1 2 3 4 5 6 7
arg_in: 2 int 8
!*/

#include "../language/check.h"

kernel void chosen(global int *failures, global int *a, global int *b, global int *c,
                   global int *absent) {
  BEGIN;
  int id = get_local_id(0);
  global int *mine = id % 3 == 0 ? a : id % 3 == 1 ? b : c;
  CHECK(mine[id] == 1 + id % 3);
  CHECK((mine == b) == (id % 3 == 1) && mine && !absent && mine != absent);
  CHECK(atomic_add(&mine[63], 1) < 3 + 7);
  if (id > 3) {
    vstore2((int2)(id, -id), id + 10, mine);
    ((global uchar *)mine)[4 * id + 1] = 1;
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  CHECK(a[63] == 8 && b[63] == 9 && c[63] == 10);
  CHECK(id <= 3 || all(vload2(id + 10, mine) == (int2)(id, -id)));
  CHECK(b[id] == (id > 3 && id % 3 == 1 && id < 28 ? 258 : 2));
  global int *maybe = id & 1 ? c : absent;
  CHECK((maybe ? maybe[0] : 9) == (id & 1 ? 3 : 9));
}

kernel void ping_pong(global int *from, global int *to, int rounds) {
  int id = get_local_id(0);
  for (int round = 0; round < rounds; round++) {
    to[id] = 2 * from[(id + 1) % 20] + 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    global int *last = to;
    to = from;
    from = last;
  }
}

constant int table[2] = {5, 6};

__attribute__((noinline)) int after(global const int *before, constant int *more) {
  return before[4] + more[1];
}

kernel void travelling(global int *failures, global int *a, global int *b, volatile global ulong *kept,
                       constant int *given, int one) {
  BEGIN;
  int id = get_local_id(0);
  kept[id] = (ulong)((id & 1 ? a : b) + id);
  barrier(CLK_GLOBAL_MEM_FENCE);
  global int *other = (global int *)kept[18 - id];
  CHECK(*other == 2 - id % 2 && other - (id & 1 ? a : b) == 18 - id);
  CHECK(after(other - (18 - id) - 4, id < 9 ? table : given) == 2 - id % 2 + (id < 9 ? 6 : 8));
  CHECK(*(global int *)((ulong)a + one * ((ulong)b - (ulong)a)) == 2);
  CHECK(*(global int *)((ulong)a ^ (-(ulong)one & ((ulong)a ^ (ulong)b))) == 2);
  CHECK(*(global int *)(((ulong)(b + id) + 15) & ~15UL) == 2 && (ulong)a % 16 == 0);
  global int *volatile list[3] = {a, 0, b};
  CHECK(list[id % 3] ? *list[id % 3] == 1 + id % 3 / 2 : id % 3 == 1);
}

kernel void walk(global int *sums, global const int *numbers, int count) {
  int sum = 0;
  for (global const int *next = numbers + get_local_id(0) + 1; next < numbers + count; next++) {
    sum += *next;
  }
  sums[get_local_id(0)] = sum;
}

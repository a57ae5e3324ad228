/*!
[config]
name: pointer chosen by arithmetic
global_size: 4 0 0
local_size: 4 0 0

[test]
name: a load through the sum of a pointer and a zero
kernel_name: load
arg_out: 0 buffer int[4] 1 20 30 4
arg_in: 1 buffer int[4] 1 2 3 4
arg_in: 2 buffer int[4] 10 20 30 40
arg_in: 3 buffer int[4] 1 0 0 1

[test]
name: a store through it may change either array
kernel_name: store
arg_out: 0 buffer int[4] 902 109 109 902
arg_in: 1 buffer int[4] 0 0 0 0
arg_in: 2 buffer int[4] 0 0 0 0
arg_in: 3 buffer int[4] 1 0 0 1
!*/

static size_t hide(global int *pointer) {
  volatile size_t number = (size_t)pointer;
  return number;
}

kernel void load(global int *out, global int *first, global int *second, global const int *which) {
  size_t id = get_global_id(0);
  bool is_first = which[id];
  out[id] = ((global int *)((size_t)first * is_first + hide(second) * !is_first))[id];
}

kernel void store(global int *restrict out, global int *restrict first, global int *restrict second,
                  global const int *restrict which) {
  size_t id = get_global_id(0);
  bool is_first = which[id];
  size_t chosen = (is_first ? (size_t)first : 0) + 4 * id + (is_first ? 0 : hide(second));
  first[id] = 1;
  second[id] = 2;
  *(global int *)chosen = 9;
  out[id] = 100 * first[id] + second[id];
}

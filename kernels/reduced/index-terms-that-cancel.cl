/*!
[config]
name: index terms that cancel
global_size: 4 0 0
local_size: 4 0 0

[test]
name: a constant brings back a long that is far off
kernel_name: constants
arg_out: 0 buffer int[4] 5678 1234 5678 1234
arg_in: 1 buffer int[8] 1 2 3 4 0 0 0 0
arg_in: 2 buffer int[8] 5 6 7 8 0 0 0 0
arg_in: 3 buffer long[4] -4294967296 4000000000 -1000000000 536870912

[test]
name: an index brings back a term that is the same in all work-items
kernel_name: regrouped
arg_out: 0 buffer int[4] 3 5 7 9
arg_in: 1 buffer int[8] 1 2 3 4 5 0 0 0
arg_in: 2 buffer int[8] 5 6 7 8 9 0 0 0
arg_in: 3 buffer uint[5] 4000000000 4000000001 4000000002 4000000003 4000000004
arg_in: 4 long -4000000000
arg_in: 5 int 2
!*/

// Every pointer here is within its buffer. Only the parts that a compiler adds up first are not.

kernel void constants(global int *out, global const int *odd, global const int *even,
                      global const long *far) {
  size_t id = get_global_id(0);
  global const int *in = id & 1 ? odd : even;
  out[id] = 1000 * in[far[0] + 4294967296] + 100 * in[far[1] - 3999999999] +
            10 * in[far[2] + 1000000002] + in[far[3] - 536870909];
}

kernel void regrouped(global int *out, global const int *first, global const int *second,
                      global const uint *indices, long back, int count) {
  size_t id = get_global_id(0);
  global const int *in = count == 2 ? first : second;
  int sum = 0;
  for (int step = 0; step < count; step++) {
    sum += ((global const char *)in)[indices[id + step] * 4L + back * 4];
  }
  out[id] = sum;
}

/*!
[config]
name: code that the optimiser reshapes
dimensions: 1
global_size: 12 0 0
local_size: 12 0 0

[test]
name: a private table of constants
kernel_name: table
arg_out: 0 buffer int[12] 3 43 62 10 47 63 31 65 78 66 97 6

[test]
name: a partly unrolled loop whose length differs between lanes
kernel_name: dot_prefix
arg_out: 0 buffer int[12] 0 528 1120 1360 2528 2247 3970 4525 4609 5714 7742 6090
arg_in: 1 buffer int[32] 11 48 32 16 0 37 21 5 42 26 10 47 31 15 52 36 20 4 41 25 9 46 30 14 51 35 19 3 40 24 8 45

[test]
name: a divergent call with more arguments and results than registers
kernel_name: call
arg_out: 0 buffer int[12] -1 60333 70636 -1 91242 101545 -1 122151 132454 -1 153060 163363

[test]
name: a lock that is released inside the loop that takes it
kernel_name: count_under_lock
arg_in: 0 buffer int[2] 0 0
arg_out: 0 buffer int[2] 0 12
!*/

kernel void table(global int *out) {
  const int values[20] = {3, 10, 31, 66, 14, 77, 53, 43, 47, 65, 97, 42, 1, 75, 62, 63, 78, 6, 49, 5};
  out[get_global_id(0)] = values[get_global_id(0) * 7 % 20];
}

kernel void dot_prefix(global int *out, global const int *in) {
  int id = get_global_id(0);
  int sum = 0;
  for (int k = 0; k < id; k++) {
    sum += in[id + k] * in[k];
  }
  out[id] = sum;
}

__attribute__((noinline)) int twice_plus_id(int x) {
  return 2 * x + get_global_id(0);
}

__attribute__((noinline)) int16 reverse(int16 v, private int *seen) {
  *seen = v.s5;
  int16 result = v.sfedcba9876543210;
  result.s0 = twice_plus_id(result.s0);
  result.sf = twice_plus_id(result.sf);
  return result;
}

kernel void call(global int *out) {
  int id = get_global_id(0);
  out[id] = -1;
  if (id % 3) {
    int seen;
    int16 result = reverse(id + (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), &seen);
    out[id] = result.s0 + result.sf * 100 + seen * 10000;
  }
}

kernel void count_under_lock(volatile global int *words) {
  for (;;) {
    bool is_done = false;
    if (atomic_cmpxchg(&words[0], 0, 1) == 0) {
      words[1]++;
      mem_fence(CLK_GLOBAL_MEM_FENCE);
      atomic_xchg(&words[0], 0);
      is_done = true;
    }
    if (is_done) {
      break;
    }
  }
}

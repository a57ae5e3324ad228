/*!
[config]
name: a pointer just before an array at address 0
build_options: -cl-std=CL3.0
global_size: 1 0 0

[test]
name: it ends a backward loop, and has a negative distance
kernel_name: backward
arg_out: 0 buffer int[3] 10 100 -1
arg_in: 1 int 4

[test]
name: as a generic pointer it indexes from 1
kernel_name: one_based
arg_out: 0 buffer int[3] 3 30 3
arg_in: 1 int 2

[test]
name: one byte before is not null
kernel_name: bytes
arg_out: 0 buffer int[3] 3 1 -1
arg_in: 1 int 2
!*/

kernel void backward(global int *out, int count) {
  local int shared[4];
  int own[40];
  for (int index = 0; index < count; index++) {
    shared[index] = index + 1;
    own[index] = 10 * (index + 1);
  }
  int shared_sum = 0, own_sum = 0;
  for (local int *cursor = shared + count - 1; cursor >= shared; cursor--) {
    shared_sum += *cursor;
  }
  for (private int *cursor = own + count - 1; cursor >= own; cursor--) {
    own_sum += *cursor;
  }
  out[0] = shared_sum;
  out[1] = own_sum;
  out[2] = (shared + count - 5 - shared) >> 32;
}

__attribute__((noinline)) int sum_of_ends(const int *values, int last) {
  return values[1] + values[last];
}

kernel void one_based(global int *out, int last) {
  local int shared[2];
  int own[2] = {10, 20};
  shared[0] = 1;
  shared[1] = 2;
  out[0] = sum_of_ends(shared - 1, last);
  out[1] = sum_of_ends(own - 1, last);
  int *volatile before = shared - last;
  out[2] = before[last] + before[last + 1];
}

__attribute__((noinline)) int sum_of_bytes(const char *values, int last) {
  return values ? values[1] + values[last] : -1;
}

kernel void bytes(global int *out, int last) {
  local char shared[2];
  shared[0] = 1;
  shared[1] = 2;
  local char *before = shared + 1 - last;
  local char *none = last == 2 ? NULL : shared;
  out[0] = sum_of_bytes(before, last);
  out[1] = before != NULL;
  out[2] = sum_of_bytes(none, last);
}

/*!
[config]
name: no private memory
build_options: -cl-std=CL3.0
kernel_name: reverse

[test]
name: a callee has a path for private memory that its kernel lacks
global_size: 4 0 0
local_size: 4 0 0
arg_out: 0 buffer int[4] 4 3 2 1
!*/

__attribute__((noinline)) static int element(const int *array, int index) { return array[index]; }

kernel void reverse(global int *out) {
  local int numbers[4];
  int id = get_local_id(0);
  numbers[id] = id + 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[id] = element(numbers, 3 - id);
}

/*!
[config]
name: call-that-lowering-removes
kernel_name: count

[test]
name: a callee needs more registers than its kernel, which never calls it
global_size: 2 0 0
arg_out: 0 buffer int[2] 5 6
arg_in: 1 int 5
!*/

__attribute__((noinline)) static void square(global int16 *numbers) {
  numbers[0] *= numbers[1];
}

// Only lowering knows where an array lies.
kernel void count(global int *out, int first) {
  local int words[4];
  if ((size_t)words == 1000) {
    square((global int16 *)out + get_global_id(0));
  }
  out[get_global_id(0)] = first + get_global_id(0);
}

/*!
[config]
name: clamp-of-carried-value
kernel_name: sum_of_previous

[test]
name: the old value is read between the product and its clamp
global_size: 2 0 0
arg_out: 0 buffer float[2] 0.5 1.5
arg_in: 1 buffer float[2] 0.25 0.5
arg_in: 2 uint 2
!*/

// The multiplication can do the clamp, but must not overwrite `previous` while the sum needs it.
kernel void sum_of_previous(global float *sums, global const float *starts, uint count) {
  float x = starts[get_global_id(0)];
  float previous = x;
  float sum = 0;
#pragma unroll 1
  for (uint step = 0; step < count; step++) {
    float square = x * x * 4;
    sum += previous;
    previous = clamp(square, 0.0f, 1.0f);
    x += 1;
  }
  sums[get_global_id(0)] = sum;
}

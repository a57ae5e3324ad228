/*!
[config]
name: stencils

[test]
name: five points, with fixed edges
kernel_name: diffuse
dimensions: 2
global_size: 8 8 0
local_size: 8 8 0
arg_in: 0 buffer float[42] repeat 3 -1 4 1 -5 9 2
arg_out: 1 buffer float[42] 3 -1 4 1 -5 9 2 0.5 3.5 0 -0.5 -5 9 6 0.5 3.5 0 1 -5 -1.5 6 0.5 3.5 \
  4 1 5 -1.5 6 0.5 -1 4 -0.5 5 -1.5 6 3 -1 4 1 -5 9 2
arg_in: 2 int 6
arg_in: 3 int 7
arg_in: 4 float 0.25

[test]
name: five by five, with clamped edges
kernel_name: convolve
dimensions: 2
global_size: 8 8 0
local_size: 8 8 0
arg_in: 0 buffer float[42] repeat 3 -1 4 1 -5 9 2
arg_out: 1 buffer float[42] 48 30 23 0 31 49 44 55 24 77 14 31 51 12 22 55 77 0 47 52 -21 22 24 \
  23 -14 83 93 -21 49 49 33 -61 83 52 6 65 21 33 -14 47 43 25
arg_in: 2 int 6
arg_in: 3 int 7
arg_in: 4 buffer float[25] 1 2 -1 1 2 -1 1 2 -1 1 2 -1 1 2 -1 1 2 -1 1 2 -1 1 2 -1 1
!*/

kernel void diffuse(global const float *in, global float *out, int width, int height, float rate) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) {
    return;
  }
  int i = y * width + x;
  float value = in[i];
  if (x > 0 && y > 0 && x < width - 1 && y < height - 1) {
    value += rate * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width] - 4 * value);
  }
  out[i] = value;
}

kernel void convolve(global const float *in, global float *out, int width, int height,
                     constant float *weights) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) {
    return;
  }
  float sum = 0;
  for (int row = -2; row <= 2; row++) {
    for (int column = -2; column <= 2; column++) {
      sum += weights[(row + 2) * 5 + column + 2] *
             in[clamp(y + row, 0, height - 1) * width + clamp(x + column, 0, width - 1)];
    }
  }
  out[y * width + x] = sum;
}

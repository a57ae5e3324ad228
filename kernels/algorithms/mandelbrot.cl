/*!
[config]
name: the Mandelbrot set

[test]
name: steps until each point escapes
kernel_name: mandelbrot
dimensions: 2
global_size: 8 4 0
local_size: 8 4 0
arg_out: 0 buffer int[32] 4 6 19 20 20 20 20 20 3 3 7 6 20 20 20 20 1 3 3 4 5 8 20 5 1 2 3 3 3 5 \
  5 3
arg_in: 1 float2 -1.875 0.125
arg_in: 2 float 0.3125
arg_in: 3 int 20
!*/

kernel void mandelbrot(global int *steps, float2 corner, float spacing, int limit) {
  int column = get_global_id(0), row = get_global_id(1);
  float2 point = corner + spacing * (float2)(column, row);
  float x = 0, y = 0;
  int count = 0;
  while (count < limit && x * x + y * y <= 4) {
    float next_x = x * x - y * y + point.x;
    y = 2 * x * y + point.y;
    x = next_x;
    count++;
  }
  steps[row * get_global_size(0) + column] = count;
}

/*!
[config]
name: n bodies

[test]
name: 16 bodies in two tiles
kernel_name: accelerate
global_size: 16 0 0
local_size: 8 0 0
arg_in: 0 buffer float4[16] 4 5 4 7 3 5 7 8 4 1 6 5 7 4 3 1 4 6 7 7 2 5 7 3 3 7 5 5 6 5 8 7 1 2 \
  5 7 1 6 7 7 7 2 5 7 3 2 4 1 2 7 6 7 7 8 3 4 5 3 8 1 7 6 3 6
arg_out: 1 buffer float4[16] -0.4092 0.6634 2.7526 0 -0.228 2.8573 -1.7867 0 -0.1408 2.4292 \
  -0.3578 0 -1.5805 1.321 1.7627 0 -3.2562 -2.762 -1.7396 0 4.8727 3.052 -1.7367 0 -0.8329 -3.0633 \
  3.5379 0 -2.6271 0.1196 -2.0612 0 1.7811 1.6613 0.6316 0 4.9906 -0.7878 -1.9349 0 -1.6531 1.4264 \
  0.3547 0 0.0206 1.8115 2.1798 0 2.4345 -3.8827 0.5214 0 -1.1395 -2.295 0.9574 0 -0.8757 2.4743 \
  -2.1411 0 -1.626 -0.0563 1.3834 0 tolerance 0.0002
arg_in: 2 float 0.5
!*/

// A body's fourth component is its mass. Work-groups are of up to 256.
kernel void accelerate(global const float4 *bodies, global float4 *accelerations, float softening) {
  local float4 tile[256];
  int id = get_local_id(0), size = get_local_size(0), count = get_global_size(0);
  float3 position = bodies[get_global_id(0)].xyz, sum = 0;
  for (int first = 0; first < count; first += size) {
    tile[id] = bodies[first + id];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < size; i++) {
      float3 offset = tile[i].xyz - position;
      float inverse = rsqrt(dot(offset, offset) + softening);
      sum += offset * (tile[i].w * inverse * inverse * inverse);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  accelerations[get_global_id(0)] = (float4)(sum, 0);
}

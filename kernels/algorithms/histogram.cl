/*!
[config]
name: histogram

[test]
name: two work-groups share 300 bytes
kernel_name: histogram
global_size: 32 0 0
local_size: 16 0 0
arg_in: 0 buffer uchar4[75] repeat 0 5 255 128 5 77 130 3 201 64 5 250
arg_in: 1 uint 75
arg_in: 2 buffer uint[64] repeat 0
arg_out: 2 buffer uint[64] 50 75 0 0 0 0 0 0 0 0 0 0 0 0 0 0 25 0 0 25 0 0 0 0 0 0 0 0 0 0 0 0 \
  50 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 25 0 0 0 0 0 0 0 0 0 0 0 25 25
!*/

#define BINS 64

kernel void histogram(global const uchar4 *pixels, uint count, global uint *totals) {
  local uint bins[BINS];
  for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) {
    bins[bin] = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
    uchar4 pixel = pixels[i];
    atomic_inc(&bins[pixel.x * BINS / 256]);
    atomic_inc(&bins[pixel.y * BINS / 256]);
    atomic_inc(&bins[pixel.z * BINS / 256]);
    atomic_inc(&bins[pixel.w * BINS / 256]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) {
    atomic_add(&totals[bin], bins[bin]);
  }
}

/*!
[config]
name: fused-forms
dimensions: 1
global_size: 64 0 0
local_size: 64 0 0

[test]
name: bytes, bounds and products
kernel_name: arithmetic
arg_out: 0 buffer uint[64] repeat 0
arg_in: 1 buffer ulong[64] repeat 0x8899aabbccddeeff 0x0102038405067f08 3 0xfffffffffffffffe 0x80000000
arg_in: 2 uint 0
arg_in: 3 uint 0x01234567

[test]
name: offsets that do not fit
kernel_name: offsets
arg_out: 0 buffer uint[64] repeat 0
arg_in: 1 uint 0

[test]
name: many halves at once
kernel_name: halves
arg_out: 0 buffer uint[64] repeat 0
arg_in: 1 uint 0
!*/

// Each form that a back end may fuse is compared with one that `zero` hides from it.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define EXPECT(left, right) wrong = wrong << 1 | ((left) != (right))

kernel void arithmetic(global uint *failures, global const ulong *inputs, uint zero, uint stride) {
  uint id = get_local_id(0), wrong = 0;
  ulong wide = inputs[id];
  uint x = wide, y = wide >> 32, hidden = x + zero;
  uint eight = 8 + zero;
  EXPECT(x >> 24 | (x >> 8 & 0xff00) | (x << 8 & 0xff0000) | x << 24,
         as_uint(as_uchar4(hidden).wzyx));
  EXPECT((x & 0xff00) << 16 | y >> 24 | (y & 0xff) << 8,
         (x & 0xff00) << 2 * eight | y >> 3 * eight | (y & 0xff) << eight);
  EXPECT(wide >> 56 | (wide >> 8 & 0xff000000) | (wide & 0xffff) << 40,
         wide >> 7 * eight | (wide >> eight & 0xff000000) | (wide & 0xffff) << 5 * eight);
  EXPECT(y + (char)(x >> 8), y + ((int)hidden << 2 * eight >> 3 * eight));
  EXPECT(y - (x >> 16), y - (hidden >> 2 * eight));
  EXPECT((float)(y >> 16 & 255), (float)(y >> 2 * eight & (255 + zero)));
  EXPECT((int)x >> 28 & 31, (int)hidden >> (28 + zero) & 31);
  EXPECT((int)y >> 28 & 15, (int)y >> (28 + zero) & 15);
  EXPECT(min(max((int)x, -3), 9), min(max((int)hidden, (int)zero - 3), (int)zero + 9));
  EXPECT(min(max(x, 9u), 3u), 3);
  EXPECT(clamp((int)y * 0x1p-24f, 0.0f, 1.0f), clamp((int)y * (0x1p-24f + zero), (float)zero, 1.0f));
  EXPECT(x * 10 + y * 7, x * (10 + zero) + y * (7 + zero));
  EXPECT(x * (y > 7), y > 7 ? hidden : 0);
  EXPECT((x + 1) * stride ^ (x - 4) * stride ^ x * stride,
         (hidden * stride + stride) ^ (hidden * stride - 4 * stride) ^ hidden * stride);
  failures[id] = wrong;
}

// The pointer itself lies below the array.
__attribute__((noinline)) static uint from_third(const uint *shifted) {
  return shifted[5] + 10 * shifted[3] + 100 * shifted[6];
}

kernel void offsets(global uint *failures, uint zero) {
  local uint shared[4096];
  uint id = get_local_id(0), wrong = 0;
  for (uint index = id; index < 4096; index += 64) {
    shared[index] = index;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  local uint *own = shared + (id + zero);
  EXPECT(own[3000] - own[3009] + own[3020] - own[3050], -39);
  EXPECT(own[64] + own[2048], 2 * id + 2112);
  own += 5 + zero;
  EXPECT(own[-1] + own[-3] + own[-5], 3 * id + 6);
  uint digits[40];
  for (uint index = 0; index < 40 + zero; index++) {
    digits[index] = index + id;
  }
  EXPECT(from_third((uint *)((size_t)digits - 12 + zero)), 111 * id + 302);
  failures[id] = wrong;
}

kernel void halves(global uint *failures, uint zero) {
  enum { COUNT = 160 };
  uint id = get_local_id(0);
  half values[COUNT];
#pragma unroll
  for (uint index = 0; index < COUNT; index++) {
    values[index] = (half)(id % 4 + index % 5 + zero * index);
  }
  for (uint round = 0; round < 2 + zero; round++) {
#pragma unroll
    for (uint index = 0; index < COUNT; index++) {
      values[index] = values[index] * (half)(2 + zero) + (half)index;
    }
  }
  uint wrong = 0;
#pragma unroll
  for (uint index = 0; index < COUNT; index++) {
    wrong += (uint)values[index] != 4 * (id % 4 + index % 5) + 3 * index;
  }
  failures[id] = wrong;
}

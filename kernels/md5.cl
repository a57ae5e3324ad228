/*!
[config]
name: MD5
kernel_name: md5

[test]
name: the test suite of RFC 1321
# ""
# "a"
# "abc"
# "message digest"
# "abcdefghijklmnopqrstuvwxyz"
# "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
# "12345678901234567890123456789012345678901234567890123456789012345678901234567890"
global_size: 7 0 0
local_size: 7 0 0
arg_in: 0 buffer uchar[186] \
  97 97 98 99 109 101 115 115 97 103 101 32 100 105 103 101 115 116 97 98 99 100 101 102 \
  103 104 105 106 107 108 109 110 111 112 113 114 115 116 117 118 119 120 121 122 65 66 67 68 \
  69 70 71 72 73 74 75 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90 97 98 \
  99 100 101 102 103 104 105 106 107 108 109 110 111 112 113 114 115 116 117 118 119 120 121 122 \
  48 49 50 51 52 53 54 55 56 57 49 50 51 52 53 54 55 56 57 48 49 50 51 52 \
  53 54 55 56 57 48 49 50 51 52 53 54 55 56 57 48 49 50 51 52 53 54 55 56 \
  57 48 49 50 51 52 53 54 55 56 57 48 49 50 51 52 53 54 55 56 57 48 49 50 \
  51 52 53 54 55 56 57 48 49 50 51 52 53 54 55 56 57 48
arg_in: 1 buffer uint[8] 0 0 1 4 18 44 106 186
arg_out: 2 buffer uchar16[7] \
  0xd4 0x1d 0x8c 0xd9 0x8f 0x00 0xb2 0x04 0xe9 0x80 0x09 0x98 0xec 0xf8 0x42 0x7e \
  0x0c 0xc1 0x75 0xb9 0xc0 0xf1 0xb6 0xa8 0x31 0xc3 0x99 0xe2 0x69 0x77 0x26 0x61 \
  0x90 0x01 0x50 0x98 0x3c 0xd2 0x4f 0xb0 0xd6 0x96 0x3f 0x7d 0x28 0xe1 0x7f 0x72 \
  0xf9 0x6b 0x69 0x7d 0x7c 0xb7 0x93 0x8d 0x52 0x5a 0x2f 0x31 0xaa 0xf1 0x61 0xd0 \
  0xc3 0xfc 0xd3 0xd7 0x61 0x92 0xe4 0x00 0x7d 0xfb 0x49 0x6c 0xca 0x67 0xe1 0x3b \
  0xd1 0x74 0xab 0x98 0xd2 0x77 0xd9 0xf5 0xa5 0x61 0x1c 0x2c 0x9f 0x41 0x9d 0x9f \
  0x57 0xed 0xf4 0xa2 0x2b 0xe3 0xc9 0x55 0xac 0x49 0xda 0x2e 0x21 0x07 0xb6 0x7a
!*/

// The integer part of 2^32 * |sin(step + 1)|.
constant uint sines[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
};
constant uchar rotations[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};

static uint4 compress(uint4 state, const uint block[16]) {
  uint4 v = state;
#pragma unroll
  for (int step = 0; step < 64; step++) {
    uint mixed;
    switch (step / 16) {
    case 0:
      mixed = bitselect(v.w, v.z, v.y) + block[step];
      break;
    case 1:
      mixed = bitselect(v.z, v.y, v.w) + block[(5 * step + 1) % 16];
      break;
    case 2:
      mixed = (v.y ^ v.z ^ v.w) + block[(3 * step + 5) % 16];
      break;
    default:
      mixed = (v.z ^ (v.y | ~v.w)) + block[7 * step % 16];
    }
    v.x = v.y + rotate(v.x + mixed + sines[step], (uint)rotations[step / 16][step % 4]);
    v = v.wxyz;
  }
  return state + v;
}

// Work-item i hashes the bytes from starts[i] up to starts[i + 1].
kernel void md5(global const uchar *bytes, global const uint *starts, global uchar16 *digests) {
  size_t item = get_global_id(0);
  global const uchar *message = bytes + starts[item];
  uint length = starts[item + 1] - starts[item];
  uint4 state = (uint4)(0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476);
  for (uint start = 0; start <= length + 8; start += 64) {
    uint block[16] = {0};
    for (uint index = 0; index < 64 && start + index <= length; index++) {
      uint byte = start + index < length ? message[start + index] : 0x80;
      block[index / 4] |= byte << index % 4 * 8;
    }
    if (start + 64 > length + 8) {
      block[14] = length << 3;
      block[15] = length >> 29;
    }
    state = compress(state, block);
  }
  digests[item] = as_uchar16(state);
}

/*!
[config]
name: SHA-256
kernel_name: sha256

[test]
name: the one-block and two-block examples of FIPS 180
# "abc"
# "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq"
global_size: 2 0 0
local_size: 2 0 0
arg_in: 0 buffer uchar[59] \
  97 98 99 97 98 99 100 98 99 100 101 99 100 101 102 100 101 102 103 101 102 103 104 102 \
  103 104 105 103 104 105 106 104 105 106 107 105 106 107 108 106 107 108 109 107 108 109 110 108 \
  109 110 111 109 110 111 112 110 111 112 113
arg_in: 1 buffer uint[3] 0 3 59
arg_out: 2 buffer uint8[2] \
  0xba7816bf 0x8f01cfea 0x414140de 0x5dae2223 0xb00361a3 0x96177a9c 0xb410ff61 0xf20015ad \
  0x248d6a61 0xd20638b8 0xe5c02693 0x0c3e6039 0xa33ce459 0x64ff2167 0xf6ecedd4 0x19db06c1

[test]
name: runs of 0, 55, 56, 63 and 64 letters, where the padding changes, as sha256sum hashes them
global_size: 5 0 0
local_size: 5 0 0
arg_in: 0 buffer uchar[238] repeat 97
arg_in: 1 buffer uint[6] 0 0 55 111 174 238
arg_out: 2 buffer uint8[5] \
  0xe3b0c442 0x98fc1c14 0x9afbf4c8 0x996fb924 0x27ae41e4 0x649b934c 0xa495991b 0x7852b855 \
  0x9f4390f8 0xd30c2dd9 0x2ec9f095 0xb65e2b9a 0xe9b0a925 0xa5258e24 0x1c9f1e91 0x0f734318 \
  0xb35439a4 0xac6f0948 0xb6d6f9e3 0xc6af0f5f 0x590ce20f 0x1bde7090 0xef797068 0x6ec6738a \
  0x7d3e74a0 0x5d7db15b 0xce4ad9ec 0x0658ea98 0xe3f06eee 0xcf16b4c6 0xfff2da45 0x7ddc2f34 \
  0xffe054fe 0x7ae0cb6d 0xc65c3af9 0xb61d5209 0xf439851d 0xb43d0ba5 0x997337df 0x154668eb
!*/

// The first 32 bits of the fractions of the first primes' cube roots.
constant uint cube_roots[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

static uint rotate_right(uint value, uint count) {
  return rotate(value, 32 - count);
}

static uint8 compress(uint8 state, uint schedule[16]) {
  uint8 v = state;
#pragma unroll
  for (int step = 0; step < 64; step++) {
    if (step >= 16) {
      uint early = schedule[(step - 15) % 16];
      uint late = schedule[(step - 2) % 16];
      schedule[step % 16] += (rotate_right(early, 7) ^ rotate_right(early, 18) ^ early >> 3) +
                             (rotate_right(late, 17) ^ rotate_right(late, 19) ^ late >> 10) +
                             schedule[(step - 7) % 16];
    }
    uint first = (rotate_right(v.s4, 6) ^ rotate_right(v.s4, 11) ^ rotate_right(v.s4, 25)) +
                 bitselect(v.s6, v.s5, v.s4) + v.s7 + cube_roots[step] + schedule[step % 16];
    uint second = (rotate_right(v.s0, 2) ^ rotate_right(v.s0, 13) ^ rotate_right(v.s0, 22)) +
                  bitselect(v.s0, v.s1, v.s0 ^ v.s2);
    v = (uint8)(first + second, v.s012, v.s3 + first, v.s456);
  }
  return state + v;
}

// Work-item i hashes the bytes from starts[i] up to starts[i + 1].
kernel void sha256(global const uchar *bytes, global const uint *starts, global uint8 *digests) {
  size_t item = get_global_id(0);
  global const uchar *message = bytes + starts[item];
  uint length = starts[item + 1] - starts[item];
  uint8 state = (uint8)(0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                        0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19);
  for (uint start = 0; start <= length + 8; start += 64) {
    uint block[16];
    for (uint word = 0; word < 16; word++) {
      block[word] = 0;
      for (uint index = start + word * 4; index < start + word * 4 + 4; index++) {
        block[word] = block[word] << 8 | (index < length ? message[index] : (index == length) << 7);
      }
    }
    if (start + 64 > length + 8) {
      block[14] = length >> 29;
      block[15] = length << 3;
    }
    state = compress(state, block);
  }
  digests[item] = state;
}

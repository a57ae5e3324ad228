/*!
[config]
name: memory

[test]
name: uniform loads of every size, up to the end of the buffer
kernel_name: uniform_loads
global_size: 4 0 0
local_size: 4 0 0
arg_out: 0 buffer int[4] \
  14280 14281 14282 14283
arg_in: 1 buffer int[35] \
  1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 \
  34 35

[test]
name: longs that are aligned to 4 bytes
kernel_name: packed_longs
global_size: 5 0 0
local_size: 5 0 0
arg_out: 0 buffer uint[15] \
  7 4294967294 7 7 4294967294 10 7 4294967294 13 7 4294967294 16 7 4294967294 19
arg_in: 1 buffer uint[15] \
  7 4294967295 3 7 4294967295 6 7 4294967295 9 7 4294967295 12 7 4294967295 15

[test]
name: local arguments lie after the kernel's own
kernel_name: local_arguments
global_size: 20 0 0
local_size: 20 0 0
arg_out: 0 buffer long[20] \
  19191 18180 17172 16161 15150 14142 13131 12120 11112 10101 9090 8082 7071 6060 5052 4041 \
  3030 2022 1011 0
arg_in: 1 buffer char[3] NULL
arg_in: 2 buffer long[20] NULL

[test]
name: 32-bit exchanges return each old value once
kernel_name: exchanges
global_size: 70 0 0
local_size: 70 0 0
arg_out: 0 buffer int[70] repeat 1
arg_in: 0 buffer int[70] repeat 0
arg_in: 1 buffer int[1] \
  0

[test]
name: narrow pieces of arguments
kernel_name: narrow_arguments
global_size: 1 0 0
arg_out: 0 buffer int[7] 1 -2 3 -4 -500 600 -7
arg_in: 1 char4 1 -2 3 -4
arg_in: 2 short2 -500 600
arg_in: 3 char -7
!*/

kernel void uniform_loads(global int *out, global const int *in) {
  int values[34];
  values[0] = in[1];
  vstore2(vload2(0, in + 2), 0, values + 1);
  vstore3(vload3(0, in + 4), 0, values + 3);
  vstore4(vload4(0, in + 7), 0, values + 6);
  vstore8(vload8(0, in + 11), 0, values + 10);
  vstore16(vload16(0, in + 19), 0, values + 18);
  int sum = get_global_id(0);
#pragma unroll
  for (int i = 0; i < 34; i++)
    sum += (i + 1) * values[i];
  out[get_global_id(0)] = sum;
}

struct __attribute__((packed, aligned(4))) entry {
  int tag;
  ulong value;
};

kernel void packed_longs(global struct entry *out, global const struct entry *in) {
  size_t i = get_global_id(0);
  out[i].tag = in[i].tag;
  out[i].value = in[i].value + in[0].value;
}

kernel void local_arguments(global long *out, local char *bytes, local long *longs) {
  local short own[21];
  size_t i = get_local_id(0);
  if (i < 3)
    bytes[i] = i;
  own[i] = 10 * i;
  longs[i] = 1000 * i;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = bytes[(19 - i) % 3] + own[19 - i] + longs[19 - i];
}

kernel void exchanges(global int *out, global int *counter) {
  int seen = 0;
  for (int old; (old = atomic_cmpxchg(counter, seen, seen + 1)) != seen;)
    seen = old;
  atomic_inc(&out[seen]);
}

kernel void narrow_arguments(global int *out, char4 a, short2 b, char c) {
  vstore4(convert_int4(a), 0, out);
  vstore2(convert_int2(b), 0, out + 4);
  out[6] = c;
}

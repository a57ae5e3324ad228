/*!
[config]
name: long conjunction
kernel_name: all_set

[test]
name: each of twenty terms has its own edge to the result
global_size: 4 0 0
arg_out: 0 buffer int[4] 1 0 0 0
arg_in: 1 buffer int[4] 0xfffff 0xffffe 0x7ffff 0xffbff
!*/

kernel void all_set(global int *out, global const int *in) {
  int id = get_global_id(0), bits = in[id];
  out[id] = (bits & 1 << 0) && (bits & 1 << 1) && (bits & 1 << 2) && (bits & 1 << 3) &&
            (bits & 1 << 4) && (bits & 1 << 5) && (bits & 1 << 6) && (bits & 1 << 7) &&
            (bits & 1 << 8) && (bits & 1 << 9) && (bits & 1 << 10) && (bits & 1 << 11) &&
            (bits & 1 << 12) && (bits & 1 << 13) && (bits & 1 << 14) && (bits & 1 << 15) &&
            (bits & 1 << 16) && (bits & 1 << 17) && (bits & 1 << 18) && (bits & 1 << 19);
}

/*!
[config]
name: store-trimmed-after-lowering
kernel_name: flip

[test]
name: a store whose last dword changes nothing
global_size: 2 0 0
arg_in: 0 buffer ulong[8] 0x100000000 1 2 0x700000003 4 5 6 0x900000007
arg_out: 0 buffer ulong[8] 0x100000001 0 3 0x700000002 5 4 7 0x900000006
!*/

// That shows only once the values are in halves, and then Gen has no store of seven dwords.
kernel void flip(global ulong4 *rows) {
  rows[get_global_id(0)] ^= 1;
}

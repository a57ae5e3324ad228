/*!
[config]
name: address-leaves-loop
kernel_name: fill

[test]
name: an access after a loop shares its address with one inside
global_size: 2 0 0
arg_in: 0 buffer uint[8] 10 11 12 13 14 15 16 17
arg_out: 0 buffer uint[8] 10 11 1 1 14 15 1 1
arg_out: 1 buffer uint[2] 11 15
arg_in: 2 int 4
!*/

// On Gen the address names its surface by a constant, which a phi at the loop's exit would hide.
kernel void fill(global uint *rows, global uint *out, int pitch) {
  int id = get_global_id(0);
  global uint *p = rows + id * pitch + 3;
  for (global uint *end = p - 2; p != end; p--) {
    *p = 1;
  }
  out[id] = *p;
}

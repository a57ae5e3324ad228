// Stray accesses that optimisation would hide.
#include "kernel.h"

KERNEL(loop_reads_one_too_many) {
  int a[4] = {in[0], in[1], in[2], in[3]}; // note: it is declared here
  int sum = 0;
  for (int i = 0; i <= 4; i++) {
    sum += a[i]; // error: out-of-bounds read of 4 bytes at offset 16 of private variable 'a', which has 16 bytes
  }
  out[ID] = sum;
}

KERNEL(unused_load) {
  int unused = in[ID + 1]; // error: out-of-bounds read of 4 bytes at offset 1024 of argument 1 'in'
  out[ID] = 1;
}

KERNEL(unused_element) {
  out[ID] = vload4(0, in + ID).x; // error: out-of-bounds read of 16 bytes at offset 1012
}

KERNEL(dead_store) {
  int a[2]; // note: it is declared here
  a[in[2]] = 1; // error: out-of-bounds write of 4 bytes at offset 8 of private variable 'a'
}

KERNEL(constant_index) {
  int a[2] = {1, ID}; // note: it is declared here
  out[ID] = *(a + 2); // error: at offset 8 of private variable 'a'
}

int third(const int *array) {
  return array[2]; // error: at offset 8 of private variable 'pair'
}

KERNEL(through_a_function) {
  int pair[2] = {1, ID}; // note: it is declared here
  out[ID] = third(pair);
}

KERNEL(past_a_scalar) {
  int x = ID; // note: it is declared here
  out[ID] = (&x)[in[1]]; // error: at offset 4 of private variable 'x', which has 4 bytes
}

KERNEL(one_of_two_arrays) {
  local int small[64], large[128];
  local int *chosen = in[0] ? large : small;
  chosen[LOCAL_ID] = 1; // error: at offset 256 of local variable 'small', which has 256 bytes
}

KERNEL(swapped_pointers) {
  local int small[64], large[128];
  local int *from = small, *to = large;
  for (int i = 0; i < in[2]; i++) {
    to[LOCAL_ID] = i; // error: at offset 256 of local variable 'small'
    local int *other = from;
    from = to;
    to = other;
  }
}

KERNEL(times_zero) {
  out[ID] = 0 * fixed[ID + 256]; // error: at offset 1024 of argument 2 'fixed'
}

KERNEL(misaligned_and_unused) {
  int a[8] = {0}; // note: it is declared here
  int *second = a + 1;
  int4 four = *(int4 *)second; // error: misaligned access: read of 16 bytes at offset 4
}

KERNEL(misaligned_cast_of_a_local_array) {
  local int tile[136];
  *(local int4 *)(tile + in[LOCAL_ID]) = 1; // error: misaligned access: write of 16 bytes at offset 4
}

KERNEL(misaligned_cast_of_a_private_array) {
  int a[8] = {0}; // note: it is declared here
  out[ID] = *(int *)&((char *)a)[in[2]]; // error: misaligned access: read of 4 bytes at offset 2
}

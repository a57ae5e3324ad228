/*!
[config]
clc_version_min: 30

[test]
name: two inlined copies of an array take turns in an unrolled loop
kernel_name: copies
arg_out: 0 buffer int[4] 5 7 6 8
arg_in: 1 int 5
arg_in: 2 int 7
arg_in: 3 int 0

[test]
name: a distance within one space indexes another
kernel_name: distance_across_spaces
arg_in: 0 buffer char[4] 0 0 0 0
arg_out: 0 buffer char[4] 0 0 9 0
arg_in: 1 int 14

[test]
name: a distance within one array indexes another
kernel_name: distance_across_arrays
arg_out: 0 buffer int[1] 9
arg_in: 1 int 14

[test]
name: generic pointers subtract from and compare with named ones
kernel_name: mixed_spaces
arg_out: 0 buffer int[12] 3 -3 1 0  3 -3 1 0  3 -3 1 0
arg_in: 1 int 3
!*/

int pick(int value, int index) {
  int table[100];
  table[0] = value;
  table[1] = value + 1;
  return table[index];
}

kernel void copies(global int *out, int first, int second, int index) {
  for (int trip = 0; trip < 2; trip++) {
    out[2 * trip] = pick(first, index + trip);
    out[2 * trip + 1] = pick(second, index + trip);
  }
}

// These hide where a pointer came from.
__attribute__((noinline)) char *advance(char *start, int count) { return start + count; }
__attribute__((noinline)) local char *advance_local(local char *start, int count) {
  return start + count;
}

void mark(char *out, int count) {
  char text[16];
  out[(char *)text + 16 - advance(text, count)] = 9;
}

kernel void distance_across_spaces(global char *out, int count) { mark(out, count); }

kernel void distance_across_arrays(global int *out, int count) {
  local char text[16];
  local char marks[16];
  local char *unknown = advance_local(marks, 0);
  local char *cursor = advance_local(text, count);
  marks[2] = 1;
  unknown[text + 16 - cursor] = 9;
  *out = marks[2];
}

#define RELATE(array, out)                                                                         \
  {                                                                                                \
    int *cursor = (int *)advance((char *)(array), 4 * count);                                      \
    (out)[0] = cursor - (array);                                                                   \
    (out)[1] = (array) - cursor;                                                                   \
    (out)[2] = cursor < (array) + 4 && (array) + 3 == cursor;                                      \
    (out)[3] = (array) + 2 >= cursor;                                                              \
  }

kernel void mixed_spaces(global int *out, int count) {
  int own[8];
  local int shared[8];
  RELATE(own, out)
  RELATE(shared, out + 4)
  RELATE(out, out + 8)
}

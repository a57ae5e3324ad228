/*!
[config]
name: distance between pointers
build_options: -cl-std=CL3.0
global_size: 4 0 0
local_size: 4 0 0

[test]
name: a scaled distance leads to another buffer
kernel_name: scaled
arg_out: 0 buffer int[4] 902 109 109 902
arg_in: 1 buffer int[4] 0 0 0 0
arg_in: 2 buffer int[4] 0 0 0 0
arg_in: 3 buffer int[4] 0 1 1 0

[test]
name: a masked one leads to another local array
kernel_name: masked
arg_out: 0 buffer int[4] 902 109 109 902
arg_in: 1 buffer int[4] 0 -1 -1 0

[test]
name: so does one between generic pointers
kernel_name: generic_arrays
arg_out: 0 buffer int[4] 902 109 109 902
arg_in: 1 buffer int[4] 0 -1 -1 0

[test]
name: it may lead to another space
kernel_name: generic_spaces
arg_out: 0 buffer int[4] 902 109 109 902
arg_in: 1 buffer int[4] 0 0 0 0
arg_in: 2 buffer int[4] 0 -1 -1 0

[test]
name: an argument less a loaded pointer is no pointer into that argument
kernel_name: rebase
arg_out: 0 buffer int[4] 10 20 30 40
arg_in: 1 buffer int[4] 1 2 3 4
arg_in: 2 buffer int[4] 10 20 30 40
!*/

#define OVERWRITE(space, chosen)                                                                   \
  first[id] = 1;                                                                                   \
  second[id] = 2;                                                                                  \
  ((space int *)(chosen))[id] = 9;                                                                 \
  out[id] = 100 * first[id] + second[id]

kernel void scaled(global int *restrict out, global int *restrict first,
                   global int *restrict second, global const int *restrict which) {
  size_t id = get_global_id(0);
  OVERWRITE(global, (size_t)first + ((size_t)second - (size_t)first) * which[id]);
}

kernel void masked(global int *out, global const int *masks) {
  local int first[4], second[4];
  size_t id = get_global_id(0);
  OVERWRITE(local, (size_t)first + (((size_t)second - (size_t)first) & masks[id]));
}

static size_t choose(int *first, int *second, long mask) {
  return (size_t)first + (((size_t)second - (size_t)first) & mask);
}

kernel void generic_arrays(global int *out, global const int *masks) {
  local int first[4], second[4];
  size_t id = get_global_id(0);
  OVERWRITE(generic, choose(first, second, masks[id]));
}

kernel void generic_spaces(global int *out, global int *second, global const int *masks) {
  local int first[4];
  size_t id = get_global_id(0);
  OVERWRITE(generic, choose(first, second, masks[id]));
}

kernel void rebase(global int *out, global char *first, global char *second) {
  global char *volatile starts[2] = {first, second};
  size_t id = get_global_id(0);
  global char *place = first + 4 * id;
  out[id] = *(global int *)(starts[1] + (place - starts[0]));
}

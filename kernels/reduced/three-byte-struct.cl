/*!
[config]
name: three-byte-struct
kernel_name: rotate_colours

[test]
name: passed and returned by value
global_size: 2 0 0
arg_in: 0 buffer uchar[6] 1 2 3 250 251 252
arg_out: 0 buffer uchar[6] 2 3 1 251 252 250
!*/

typedef struct {
  uchar red, green, blue;
} colour;

__attribute__((noinline)) colour rotated(colour old) {
  return (colour){old.green, old.blue, old.red};
}

kernel void rotate_colours(global colour *colours) {
  colours[get_global_id(0)] = rotated(colours[get_global_id(0)]);
}

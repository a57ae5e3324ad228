/*!
[config]
name: constant-vector-logic
kernel_name: combine

[test]
name: true is -1 in a vector of constants too
global_size: 1 0 0
arg_out: 0 buffer int4[6] -1 0 0 -1  -1 0 -1 -1  0 -1 0 0  -1 0 0 -1  -1 -1 0 0  1 1 1 0
arg_in: 1 int 1
!*/

#define LEFT ((int4)(1, 0, 2, -3))
#define RIGHT ((int4)(4, 0, 0, 1))

constant int4 both = LEFT && RIGHT;
constant int4 table[] = {LEFT || RIGHT, !LEFT};

kernel void combine(global int4 *out, int one) {
  const long2 wide = (ulong2)(0, 5) || (ulong2)(0);
  out[0] = both;
  out[1] = table[one - 1];
  out[2] = table[one];
  out[3] = LEFT * one && RIGHT;
  out[4] = (float4)(one, NAN, 0.0f, -0.0f) && (float4)(2.0f);
  out[5].x = (LEFT && 1).x < 0 ? 1 : 2;
  out[5].y = (!(uchar2)(0, 1)).x < 0 ? 1 : 2;
  out[5].z = wide.y < 0 ? 1 : 2;
  out[5].w = wide.x;
}

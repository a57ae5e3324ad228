/*!
[config]
name: constant tables, which vISA keeps in private memory
dimensions: 1
global_size: 4 0 0

[test]
name: tables of bytes, longs and vectors
kernel_name: look_up
arg_out: 0 buffer long[4] 98 5000000116 6999999999 125
arg_in: 1 buffer int[4] 0 10 5 18
arg_in: 2 int 1

[test]
name: the table that reduces a large angle
kernel_name: sine
arg_out: 0 buffer float[4] 0.84147098 -0.48750603 -0.79116344 0 tolerance 4 ulp
arg_in: 1 buffer float[4] 1 1e10 1e30 0
!*/

constant char letters[] = "abcdefghijklmnopqrs";
constant long wide[] = {0, 5000000000, 6999999890};
constant int4 rows[] = {(int4)(1, 2, 3, 4), (int4)(5, 6, 7, 8)};

kernel void look_up(global long *out, global int *in, int n) {
  int i = get_global_id(0), at = in[i];
  int4 row = rows[n];
  long sum = letters[at] + wide[at % 3] + (at ? row.w : row.y - row.x);
  constant char *letter = letters + at;
  for (int left = at ? 6 - at : 0; left > 0; left--, letter++) {
    sum -= *letter == 'f';
  }
  out[i] = sum + 2 * (at == 18) + (at == 10);
}

kernel void sine(global float *out, global float *in) {
  out[get_global_id(0)] = sin(in[get_global_id(0)]);
}

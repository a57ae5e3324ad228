/*!
[config]
name: sparse matrix times vector

[test]
name: rows of several lengths, one empty
kernel_name: sparse_multiply
global_size: 8 0 0
local_size: 8 0 0
arg_in: 0 buffer int[7] 0 3 3 4 13 18 21
arg_in: 1 buffer int[21] 2 5 6 1 3 1 4 4 5 5 6 6 6 1 0 3 2 6 5 2 4
arg_in: 2 buffer float[21] 1 4 -5 0 2 -1 5 5 4 0 4 -5 2 -3 -3 2 3 4 -3 4 4
arg_in: 3 buffer float[7] 3 -1 4 1 -5 9 2
arg_out: 4 buffer float[6] 30 0 0 -9 16 -31
arg_in: 5 int 6
!*/

// The matrix is in compressed rows.
kernel void sparse_multiply(global const int *restrict starts, global const int *restrict columns,
                            global const float *restrict values, global const float *restrict x,
                            global float *restrict y, int row_count) {
  int row = get_global_id(0);
  if (row < row_count) {
    float sum = 0;
    for (int i = starts[row]; i < starts[row + 1]; i++) {
      sum += values[i] * x[columns[i]];
    }
    y[row] = sum;
  }
}

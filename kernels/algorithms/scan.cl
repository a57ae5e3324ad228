/*!
[config]
name: scan

[test]
name: exclusive prefix sums
kernel_name: scan
global_size: 32 0 0
local_size: 32 0 0
arg_in: 0 buffer int[64] repeat 3 -1 4 1 -5 9 2
arg_out: 1 buffer int[64] 0 3 2 6 7 2 11 13 16 15 19 20 15 24 26 29 28 32 33 28 37 39 42 41 45 \
  46 41 50 52 55 54 58 59 54 63 65 68 67 71 72 67 76 78 81 80 84 85 80 89 91 94 93 97 98 93 102 \
  104 107 106 110 111 106 115 117
arg_out: 2 buffer int[1] 120
!*/

// Blelloch's scan, of two values for each work-item. Work-groups are a power of two, up to 256.
kernel void scan(global const int *values, global int *prefixes, global int *totals) {
  local int tree[512];
  int id = get_local_id(0);
  int size = 2 * get_local_size(0);
  size_t first = 2 * get_global_id(0);
  tree[2 * id] = values[first];
  tree[2 * id + 1] = values[first + 1];
  int step = 1;
  for (int pairs = size / 2; pairs > 0; pairs /= 2, step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < pairs) {
      tree[step * (2 * id + 2) - 1] += tree[step * (2 * id + 1) - 1];
    }
  }
  if (id == 0) {
    totals[get_group_id(0)] = tree[size - 1];
    tree[size - 1] = 0;
  }
  for (int pairs = 1; pairs < size; pairs *= 2) {
    step /= 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < pairs) {
      int left = step * (2 * id + 1) - 1;
      int carried = tree[left];
      tree[left] = tree[left + step];
      tree[left + step] += carried;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  prefixes[first] = tree[2 * id];
  prefixes[first + 1] = tree[2 * id + 1];
}

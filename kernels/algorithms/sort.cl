/*!
[config]
name: sort

[test]
name: 64 keys
kernel_name: bitonic_sort
global_size: 32 0 0
local_size: 32 0 0
arg_in: 0 buffer uint[64] 473 511 755 950 34 144 822 948 249 311 869 423 273 827 256 409 643 549 \
  85 27 865 753 837 538 817 329 452 788 123 303 124 453 976 134 383 403 903 203 502 262 19 750 62 \
  280 498 485 116 980 749 961 92 724 293 541 924 276 725 160 322 969 421 516 292 115
arg_out: 0 buffer uint[64] 19 27 34 62 85 92 115 116 123 124 134 144 160 203 249 256 262 273 276 \
  280 292 293 303 311 322 329 383 403 409 421 423 452 453 473 485 498 502 511 516 538 541 549 643 \
  724 725 749 750 753 755 788 817 822 827 837 865 869 903 924 948 950 961 969 976 980
!*/

// Each work-group sorts two keys for each of its work-items: a power of two, up to 256.
kernel void bitonic_sort(global uint *keys) {
  local uint held[512];
  uint id = get_local_id(0), pairs = get_local_size(0);
  keys += 2 * get_group_id(0) * pairs + id;
  held[id] = keys[0];
  held[id + pairs] = keys[pairs];
  for (uint run = 1; run <= pairs; run *= 2) {
    bool descends = id & run;
    for (uint stride = run; stride > 0; stride /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      uint low = 2 * id - (id & (stride - 1));
      uint first = held[low], second = held[low + stride];
      if ((first > second) != descends) {
        held[low] = second;
        held[low + stride] = first;
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  keys[0] = held[id];
  keys[pairs] = held[id + pairs];
}

/*!
[config]
name: counter-that-wraps
kernel_name: count_trips

[test]
name: the counter steps over its bound once
global_size: 1 0 0
arg_out: 0 buffer uint[1] 65539
!*/

// The second trip ends with the counter at 0, and 65537 more bring it to the bound exactly.
kernel void count_trips(global uint *result) {
  uint trips = 0;
#pragma unroll 2
  for (uint counter = UINT_MAX - 2 * 65535 + 1; counter < UINT_MAX; counter += 65535) {
    trips++;
  }
  *result = trips;
}

/*!
[config]
name: chain of carried values
kernel_name: shift
global_size: 4 0 0
local_size: 4 0 0

[test]
name: a lane's own value reaches the far end
arg_out: 0 buffer int[4] 10 20 30 40
arg_in: 1 buffer int[4] 1 2 3 4
arg_in: 2 buffer int[4] 10 20 30 40
arg_in: 3 int 24

[test]
name: one trip short of that
arg_out: 0 buffer int[4] 1 1 1 1
arg_in: 1 buffer int[4] 1 2 3 4
arg_in: 2 buffer int[4] 10 20 30 40
arg_in: 3 int 23
!*/

// Divergence, and the second buffer, each come one stage further on a trip.
kernel void shift(global int *out, global const int *first, global const int *second, int trips) {
  enum { STAGES = 24 };
  global const int *stages[STAGES];
#pragma unroll
  for (int stage = 0; stage < STAGES; stage++) {
    stages[stage] = first;
  }
  for (int trip = 0; trip < trips; trip++) {
#pragma unroll
    for (int stage = 0; stage + 1 < STAGES; stage++) {
      stages[stage] = stages[stage + 1];
    }
    stages[STAGES - 1] = second + get_local_id(0);
  }
  out[get_local_id(0)] = *stages[0];
}

// The error is at the later access, and the note at the earlier one.
#include "kernel.h"

KERNEL(all_write_one_place) {
  out[get_group_id(0)] = ID; // error: data race: write of 4 bytes at offset 0 of argument 0 'out' // note: write, by work-item (0)
}

KERNEL(sum_without_atomics) {
  out[0] += 1; // error: data race: write of 4 bytes at offset 0 // note: read, by work-item
}

KERNEL(between_two_lanes) {
  scratch[LOCAL_ID] = ID; // note: write, by work-item (1)
  out[ID] = scratch[LOCAL_ID ^ 1]; // error: data race: read of 4 bytes at offset 4 of argument 3 'scratch'
}

KERNEL(between_two_threads) {
  local int flag;
  if (LOCAL_ID == 0) {
    flag = 1; // note: write, by work-item (0)
  }
  if (LOCAL_ID == 127) {
    out[ID] = flag; // error: data race: read of 4 bytes at offset 0 of local variable 'flag', in kernel 'between_two_threads', by work-item (127)
  }
}

KERNEL(between_work_groups) {
  if (ID < 128) {
    out[ID] = 1; // note: write, by work-item (0) of another work-group
  }
  barrier(BOTH);
  if (ID >= 128) {
    out[ID] = out[ID - 128]; // error: data race: read of 4 bytes at offset 0
  }
}

KERNEL(write_after_read) {
  scratch[LOCAL_ID] = ID;
  barrier(CLK_LOCAL_MEM_FENCE);
  int other = scratch[LOCAL_ID ^ 1]; // note: read, by work-item (1)
  scratch[LOCAL_ID] = other; // error: data race: write of 4 bytes at offset 0
}

KERNEL(fence_for_the_wrong_memory) {
  out[ID] = ID; // note: write, by work-item (1)
  barrier(CLK_LOCAL_MEM_FENCE);
  scratch[LOCAL_ID] = out[ID ^ 1]; // error: data race: read
}

KERNEL(fence_is_no_barrier) {
  scratch[LOCAL_ID] = ID; // note: write
  mem_fence(CLK_LOCAL_MEM_FENCE);
  out[ID] = scratch[LOCAL_ID ^ 1]; // error: data race: read
}

KERNEL(sub_group_barrier_between_threads) {
  if (LOCAL_ID == 0) {
    scratch[0] = 1; // note: write
  }
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = scratch[0]; // error: data race: read
}

KERNEL(counter_cleared_without_a_barrier) {
  if (LOCAL_ID == 0) {
    scratch[0] = 0; // note: write, by work-item (0)
  }
  atomic_inc(scratch); // error: data race: atomic update of 4 bytes at offset 0
}

KERNEL(counter_read_too_early) {
  atomic_inc(out); // note: atomic update
  if (ID == 255) {
    out[1] = out[0]; // error: data race: read
  }
}

KERNEL(overlapping_bytes) {
  if (LOCAL_ID == 0) {
    ((local char *)scratch)[3] = 1; // note: write
  }
  if (LOCAL_ID == 100) {
    ((local short *)scratch)[1] = 2; // error: data race: write of 2 bytes at offset 2
  }
}

KERNEL(reduction_relies_on_lockstep) {
  volatile local int *sums = scratch;
  sums[LOCAL_ID] = ID;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (LOCAL_ID < 2) {
    sums[LOCAL_ID] += sums[LOCAL_ID + 2]; // note: write
  }
  if (LOCAL_ID == 0) {
    out[ID] = sums[0] + sums[1]; // error: data race: read of 4 bytes at offset 4
  }
}

KERNEL(copy_that_is_not_awaited) {
  async_work_group_copy(scratch, in, 128, 0); // note: write
  out[ID] = scratch[LOCAL_ID ^ 1]; // error: data race: read
}

KERNEL(own_element_of_a_copy_that_is_not_yet_awaited) {
  event_t copy = async_work_group_copy(scratch, in, 128, 0); // note: write
  out[ID] = scratch[LOCAL_ID]; // error: data race: read
  wait_group_events(1, &copy);
}

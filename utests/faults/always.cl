// Faults that need no check.
#include "kernel.h"

KERNEL(one_past_the_end) {
  out[ID + 1] = 1; // error: out-of-bounds write of 4 bytes at offset 1024 of argument 0 'out', which has 1024 bytes, in kernel 'one_past_the_end', by work-item (255)
}

KERNEL(before_the_start) {
  out[ID] = in[ID - 1]; // error: out-of-bounds read of 4 bytes at offset -4 of argument 1 'in'
}

KERNEL(uniform_read) {
  out[ID] = in[in[255] + 1]; // error: out-of-bounds read of 4 bytes at offset 1024 of argument 1 'in'
}

KERNEL(vector_overhangs) {
  int4 four = vload4(0, in + ID); // error: out-of-bounds read of 16 bytes at offset 1012
  out[ID] = four.x * four.y + four.z * four.w;
}

KERNEL(single_byte) {
  ((global char *)out)[ID * 4 + 4] = 1; // error: out-of-bounds write of 1 byte at offset 1024
}

KERNEL(last_of_joined_loads) {
  int sum = in[ID];
  sum *= in[ID + 1]; // error: out-of-bounds read of 4 bytes at offset 1024
  out[ID] = sum;
}

KERNEL(first_of_joined_stores) {
  if (ID < 128) {
    out[2 * ID - 1] = 1; // error: out-of-bounds write of 4 bytes at offset -4
    out[2 * ID] = 2;
  }
}

KERNEL(loop_runs_over) {
  int sum = 0;
  for (int i = 0; i <= in[255] + 1; i++) {
    sum += in[i]; // error: at offset 1024 of argument 1 'in'
  }
  out[ID] = sum;
}

KERNEL(lands_in_another_buffer) {
  long distance = in - out;
  out[ID] = out[distance + ID] + 1; // error: of argument 0 'out', which has 1024 bytes
}

KERNEL(atomic_strays) {
  atomic_inc(out + ID + 256); // error: out-of-bounds write of 4 bytes at offset 1024
}

void put(global int *place) {
  *place = 1; // error: out-of-bounds write of 4 bytes at offset 2048
}

KERNEL(in_a_function) { put(out + 512 + ID); }

__attribute__((noinline)) int take(global const int *place) {
  return *place; // error: out-of-bounds read of 4 bytes at offset 1024 of argument 1 'in'
}

KERNEL(in_a_real_call) { out[ID] = take(in + ID + 1); }

KERNEL(in_a_built_in) {
  out[ID] = frexp((float)ID, out + ID + 256); // error: out-of-bounds write of 4 bytes at offset 1024
}

KERNEL(in_a_copy) {
  event_t event = async_work_group_copy(scratch, in + 200, 128, 0); // error: out-of-bounds read
  wait_group_events(1, &event);
  out[ID] = scratch[LOCAL_ID];
}

KERNEL(null_pointer) {
  global int *pointer = (global int *)(size_t)in[0];
  pointer[ID] = 1; // error: null
}

KERNEL(constant_argument) {
  out[ID] = fixed[ID + 2]; // error: out-of-bounds read of 4 bytes at offset 1024 of argument 2 'fixed'
}

constant int squares[12] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121};
constant int cubes[12] = {0, 1, 8, 27, 64, 125, 216, 343, 512, 729, 1000, 1331};

KERNEL(into_the_next_table) {
  int square = squares[ID % 13]; // error: at offset 48 of constant variable 'squares', which has 48 bytes
  out[ID] = square + cubes[ID % 12];
}

KERNEL(write_to_constant_argument) {
  ((global int *)(size_t)fixed)[ID] = 1; // error: read-only memory
}

KERNEL(write_to_table) {
  ((global int *)(size_t)cubes)[ID % 12] = 1; // error: read-only memory
}

KERNEL(local_argument) {
  scratch[LOCAL_ID + 1] = 1; // error: out-of-bounds write of 4 bytes at offset 512 of argument 3 'scratch'
}

KERNEL(into_the_next_local_array) {
  local int first[127], second[128];
  second[LOCAL_ID] = 2;
  barrier(CLK_LOCAL_MEM_FENCE);
  first[LOCAL_ID] = 1; // error: at offset 508 of local variable 'first', which has 508 bytes
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = first[in[3]] + second[in[4]];
}

KERNEL(before_a_local_array) {
  local int first[128], second[128];
  first[LOCAL_ID] = second[LOCAL_ID] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = first[in[3]] + second[LOCAL_ID - 1]; // error: at offset -4 of local variable 'second'
}

KERNEL(into_the_next_private_array) {
  int first[64], second[64]; // note: it is declared here
  for (int i = 0; i < in[64]; i++) {
    first[i] = second[i] = i;
  }
  first[in[64]] = 1; // error: at offset 256 of private variable 'first', which has 256 bytes
  out[ID] = first[ID % 64] + second[ID % 64];
}

KERNEL(far_outside_private_memory) {
  int array[64]; // note: it is declared here
  for (int i = 0; i < in[64]; i++) {
    array[i] = i;
  }
  out[ID] = array[in[ID] * 1000]; // error: at offset 4000 of private variable 'array'
}

KERNEL(misaligned_global) {
  out[ID] = *(global const int *)((global const char *)in + in[ID]); // error: misaligned access: read of 4 bytes at offset 1
}

KERNEL(misaligned_vector) {
  *(global int4 *)(out + in[ID % 4]) = 1; // error: misaligned access: write of 16 bytes at offset 4
}

KERNEL(misaligned_local) {
  *(local short *)((local char *)scratch + in[LOCAL_ID]) = 1; // error: misaligned access: write of 2 bytes at offset 1
}

KERNEL(misaligned_private) {
  int array[64]; // note: it is declared here
  for (int i = 0; i < in[64]; i++) {
    array[i] = i;
  }
  char *bytes = (char *)array + in[2];
  out[ID] = *(int *)bytes; // error: misaligned access: read of 4 bytes at offset 2
}

KERNEL(barrier_for_half) {
  if (LOCAL_ID < 64) {
    barrier(CLK_LOCAL_MEM_FENCE); // error: only 64 of the work-group's 128 work-items reach this barrier
  }
}

KERNEL(barrier_for_part_of_each_thread) {
  if (LOCAL_ID % 2) {
    barrier(CLK_LOCAL_MEM_FENCE); // error: only 64 of the work-group's 128 work-items reach this barrier
  }
}

KERNEL(barrier_after_a_return) {
  if (ID >= 250) {
    return;
  }
  barrier(CLK_LOCAL_MEM_FENCE); // error: only 122 of the work-group's 128 work-items
  out[ID] = 1;
}

KERNEL(two_different_barriers) {
  if (LOCAL_ID < 64) {
    out[ID] = 1;
    barrier(CLK_LOCAL_MEM_FENCE); // error: only 64 of
  } else {
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[ID] = 2;
  }
}

KERNEL(barrier_in_an_uneven_loop) {
  for (int i = LOCAL_ID; i < in[200]; i += 128) {
    barrier(CLK_LOCAL_MEM_FENCE); // error: only 72 of
  }
}

KERNEL(never_ends) {
  while (((volatile global const int *)in)[0] == 0) {} // error: runaway kernel: not finished after 1000000 instructions
}

__attribute__((reqd_work_group_size(8, 1, 1))) KERNEL(barrier_in_one_thread) {
  if (LOCAL_ID < 3) {
    barrier(CLK_LOCAL_MEM_FENCE); // error: only 3 of the work-group's 8 work-items
  }
}

KERNEL(uniform_write_by_one_work_item) {
  if (ID == 3) {
    out[256] = 1; // error: by work-item (3)
  }
}

KERNEL(uniform_read_by_one_work_item) {
  if (ID == 5) {
    out[ID] = fixed[256]; // error: by work-item (5)
  }
}

// What looks like a fault and is none, with or without checks.
#include "kernel.h"

struct padded {
  char small;
  int large;
  short tail;
};

struct padded make(int value) {
  struct padded result;
  result.small = result.large = result.tail = value;
  return result;
}

KERNEL(copies_padding) {
  struct padded one = make(ID), other = one;
  if (ID < 64) {
    ((global struct padded *)out)[ID] = other.small == (char)ID ? other : make(0);
  }
}

struct tiny {
  char first;
  short second;
};

struct tiny make_tiny(int value) {
  struct tiny result;
  result.first = result.second = value;
  return result;
}

KERNEL(returns_padding_in_a_register) { ((global struct tiny *)out)[ID] = make_tiny(ID); }

KERNEL(copies_3_vectors) {
  int3 v, array[2];
  v.x = v.y = v.z = ID;
  array[in[1]] = v;
  if (ID < 64) {
    ((global int3 *)out)[ID] = array[1] + v;
  }
}

KERNEL(ignores_unset_elements) {
  float4 v;
  v.xy = ID;
  int x;
  out[ID] = tgamma(v).y + (in[0] ? x : 1) + (x & in[0]) + select(x, 2, in[1]);
}

KERNEL(guards_its_accesses) {
  local int tile[100];
  int array[40];
  for (int i = 0; i < in[40]; i++) {
    array[i] = i;
  }
  if (LOCAL_ID < 100) {
    tile[LOCAL_ID] = ID;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  int sum = (ID < 255 ? in[ID + 1] : 0) + (LOCAL_ID < 100 ? tile[LOCAL_ID] : 0);
  for (int i = 0; i < in[0]; i++) {
    sum += in[1000] + tile[1000 + in[0]] + fixed[1000];
  }
  out[ID] = sum + (ID < 40 ? array[ID] : 0);
}

KERNEL(strays_without_access) {
  global const int *end = in + 1000;
  global const char *bytes = (global const char *)(end - 1000);
  out[ID] = bytes[1023] + out[(end - in) - 1000 + ID] + vload3(84, in).z;
}

KERNEL(writes_the_same_flag) { out[0] = 1; }

KERNEL(shares_a_dword) {
  ((local char *)scratch)[LOCAL_ID] = ID;
  barrier(CLK_LOCAL_MEM_FENCE);
  ((global char *)out)[ID] = ((local char *)scratch)[127 - LOCAL_ID];
}

KERNEL(counts_atomically) {
  scratch[LOCAL_ID] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(scratch + ID % 5);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(out + LOCAL_ID, scratch[LOCAL_ID]);
}

KERNEL(exchanges_in_a_sub_group) {
  scratch[LOCAL_ID] = ID;
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = scratch[LOCAL_ID ^ 1];
}

KERNEL(last_work_group_sums) {
  if (LOCAL_ID == 0) {
    out[1 + get_group_id(0)] = ID;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    scratch[0] = atomic_inc(out) == 1;
  }
  barrier(BOTH);
  if (scratch[0] && LOCAL_ID == 5) {
    out[3] = out[1] + out[2];
  }
}

KERNEL(skips_a_barrier_together) {
  if (in[ID] >= 128) {
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[ID] = work_group_reduce_add(ID);
}

KERNEL(arrays_of_bytes_read_as_words) {
  uchar odd[3] = {ID, 1, 2};
  uchar bytes[8] = {1, 2, 3, 4, 5, 6, 7, ID};
  local uchar flags[3];
  local uchar tile[16];
  if (LOCAL_ID == 0) {
    flags[in[0]] = 1;
    *(local uint4 *)tile = in[1];
  }
  barrier(BOTH);
  out[ID] = odd[ID % 3] + ((uint *)bytes)[ID & 1] + flags[in[0]] + tile[ID % 16];
}

KERNEL(owns_components_of_a_vector) {
  global int4 *vector = (global int4 *)out + ID / 4;
  if (ID % 4 == 0) {
    vector->xw = in[ID];
  } else if (ID % 4 == 1) {
    vector->y += in[ID];
  } else if (ID % 4 == 2) {
    (*vector)[in[2]] = ID;
  }
}

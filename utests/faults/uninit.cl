#include "kernel.h"

KERNEL(unset_accumulator) {
  int sum; // note: it is declared here
  for (int i = 0; i < 4; i++) {
    sum += in[i];
  }
  out[ID] = sum; // error: an uninitialised value from private variable 'sum' is written to global memory
}

KERNEL(set_on_one_path) {
  float x; // note: it is declared here
  if (ID != 7) {
    x = ID;
  }
  out[ID] = tgamma(x); // error: from private variable 'x' is written to global memory, in kernel 'set_on_one_path', by work-item (7)
}

KERNEL(decides_a_branch) {
  bool found; // note: it is declared here
  if (found) { // error: from private variable 'found' decides a branch
    out[ID] = 1;
  }
}

KERNEL(as_an_index) {
  int index; // note: it is declared here
  out[ID] = in[index & 255]; // error: from private variable 'index' is used in an address
}

KERNEL(one_element_of_an_array) {
  int a[8]; // note: it is declared here
  for (int i = 0; i < in[7]; i++) {
    a[i] = i;
  }
  out[ID] = a[ID % 8]; // error: from private variable 'a' is written to global memory, in kernel 'one_element_of_an_array', by work-item (7)
}

KERNEL(one_element_of_a_vector) {
  int4 v; // note: it is declared here
  v.xyz = ID;
  out[ID] = v.x;
  out[ID] = v.w; // error: from private variable 'v'
}

struct pair {
  char first;
  int second;
};

struct pair pass(struct pair pair) { return pair; }

KERNEL(through_copies_of_a_struct) {
  struct pair made; // note: it is declared here
  made.first = 1;
  struct pair copy = pass(made);
  out[ID] = copy.first;
  out[ID] = copy.second; // error: from private variable 'made'
}

KERNEL(anew_in_each_iteration) {
  for (int i = 0; i < in[2]; i++) {
    int a[2]; // note: it is declared here
    if (i == 0) {
      a[0] = a[1] = 1;
    }
    out[ID] = a[i]; // error: from private variable 'a'
  }
}

KERNEL(half_of_a_local_array) {
  local int tile[128];
  if (LOCAL_ID < 64) {
    tile[LOCAL_ID] = 1;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = tile[LOCAL_ID]; // error: from local variable 'tile' is written to global memory, in kernel 'half_of_a_local_array', by work-item (64)
}

KERNEL(left_by_the_last_work_group) {
  if (ID < 128) {
    scratch[LOCAL_ID] = 1;
  }
  out[ID] = scratch[LOCAL_ID]; // error: from argument 3 'scratch'
}

KERNEL(counter_never_cleared) {
  local int counter;
  atomic_inc(&counter); // error: from local variable 'counter' is used in an atomic operation
}

KERNEL(by_way_of_local_memory) {
  int x; // note: it is declared here
  scratch[LOCAL_ID] = x;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = scratch[127 - LOCAL_ID]; // error: from private variable 'x'
}

KERNEL(from_another_lane) {
  int x; // note: it is declared here
  if (get_sub_group_local_id() != 1) {
    x = 1;
  }
  out[ID] = sub_group_broadcast(x, 0);
  out[ID] = sub_group_broadcast(x, 1); // error: from private variable 'x'
}

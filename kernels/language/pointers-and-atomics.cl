/*!
[config]
clc_version_min: 30

[test]
name: generic pointers
kernel_name: generic_pointers
dimensions: 1
global_size: 12 0 0
local_size: 12 0 0
arg_out: 0 buffer int[12] repeat 0

[test]
name: variables
kernel_name: variables
dimensions: 1
global_size: 4 0 0
local_size: 4 0 0
arg_out: 0 buffer int[4] repeat 0

[test]
name: atomics
kernel_name: atomics
dimensions: 1
global_size: 70 0 0
local_size: 70 0 0
arg_out: 0 buffer int[70] repeat 0
!*/

// Generic pointers, variables at program scope and C11 atomics.
#include "check.h"

typedef struct link {
  char tag;
  global struct link *next;
  global int *number;
  local int *nothing;
} link;

global int numbers[4] = {10, 11, 12, 13};
global int tentative;
extern global link ring[2];
global link ring[2] = {{'a', &ring[1], numbers + 3, 0}, {'b', ring, &tentative, 0}};
constant char *constant names[] = {"zero", &"one"[1]};
#ifdef cl_khr_int64_base_atomics
#define START (1L << 40)
global atomic_long total = ATOMIC_VAR_INIT(START);
#else
#define START (1 << 20)
global atomic_int total = ATOMIC_VAR_INIT(START);
#endif

kernel void generic_pointers(global int *failures) {
  BEGIN;
  local int shared[12];
  int own = 5;
  uint id = get_local_id(0);
  shared[id] = 6;
  int *any = id % 3 == 0 ? (int *)&own : id % 3 == 1 ? (int *)&shared[id] : (int *)&numbers[0];
  CHECK(*any == (id % 3 == 2 ? 10 : 5 + id % 3));
  CHECK(to_private(any) == (id % 3 == 0 ? &own : 0));
  CHECK(to_local(any) == (id % 3 == 1 ? &shared[id] : 0));
  CHECK(to_global(any) == (id % 3 == 2 ? numbers : 0));
  CHECK(id % 3 == 0 ||
        get_fence(any) == (id % 3 == 1 ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE));
  if (id % 3 != 2) {
    CHECK(frexp(20.0f, any) == 0.625f && *any == 5);
  }
}

kernel void variables(global int *failures) {
  BEGIN;
  static global int calls[4] = {1, 2, 3, 4};
  uint id = get_local_id(0);
  CHECK(ring[id % 2].next->tag == 'b' - id % 2 && !ring[id % 2].nothing);
  CHECK(*ring[id % 2].number == (id % 2 ? 0 : 13));
  CHECK(names[id % 2][id / 2] == "znee"[id]);
  CHECK(++calls[id] == id + 2);
}

kernel void atomics(global int *failures) {
  BEGIN;
  local atomic_int least, sum;
  local atomic_uint most, winners;
  local atomic_float last;
  local atomic_flag flag;
  int id = get_local_id(0);
  if (id == 0) {
    atomic_init(&least, 0);
    atomic_init(&most, 0);
    atomic_store(&sum, 0);
    atomic_store_explicit(&winners, 0, memory_order_release, memory_scope_work_group);
    atomic_store(&last, -1.0f);
    atomic_flag_clear(&flag);
  }
  work_group_barrier(CLK_LOCAL_MEM_FENCE);
  atomic_fetch_min(&least, 3 - id);
  atomic_fetch_max_explicit(&most, 3 - id, memory_order_relaxed);
  atomic_fetch_add(&winners, !atomic_flag_test_and_set(&flag));
  atomic_fetch_sub_explicit(&total, id, memory_order_acq_rel, memory_scope_device);
  CHECK(atomic_exchange(&last, id + 0.5f) != id + 0.5f);
  atomic_int own;
  atomic_init(&own, id);
  CHECK(atomic_fetch_add(&own, 2) == id && atomic_load(&own) == id + 2);
  int expected = -1;
  while (!atomic_compare_exchange_weak(&sum, &expected, expected + id)) {
  }
  work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_device);
  CHECK(atomic_load(&least) == -66 && atomic_load(&most) == UINT_MAX);
  CHECK(atomic_load(&winners) == 1 && atomic_load(&sum) == 2415);
  CHECK(atomic_load_explicit(&total, memory_order_acquire) == START - 2415);
}

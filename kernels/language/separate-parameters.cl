/*!
[config]
name: private pointers that a function gets

[test]
name: to one array in some calls, and to two in others
kernel_name: calls
global_size: 4 0 0
local_size: 4 0 0
arg_out: 0 buffer int[4] repeat 0
!*/
#include "check.h"

#define APART __attribute__((noinline))
#define WRITE_BOTH (*first = value, *second = value + 1, *first)

APART int always_two(private int *first, private int *second, int value) {
  return WRITE_BOTH;
}

APART int sometimes_one(private int *first, private int *second, int value) {
  return WRITE_BOTH;
}

APART int inner(private int *first, private int *second, int value) {
  return WRITE_BOTH;
}

APART int outer(private int *first, private int *second, int value) {
  return inner(first, second, value) + inner(first + 1, first + (value >= 0), value);
}

APART int either(private int *first, private int *second, int value) {
  return WRITE_BOTH;
}

kernel void calls(global int *failures) {
  BEGIN;
  int id = get_local_id(0), left[2], right[2];
  CHECK(always_two(left, right, id) == id && always_two(right, left + 1, id) == id);
  CHECK(sometimes_one(left, right, id) == id);
  CHECK(sometimes_one(left, left + id % 2, id) == id + !(id % 2));
  CHECK(outer(left, right, id) == 2 * id + 1);
  CHECK(either(left, id % 2 ? left : right, id) == id + id % 2);
}

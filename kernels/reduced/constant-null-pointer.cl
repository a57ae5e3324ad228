/*!
[config]
name: constant-null-pointer
kernel_name: test_nulls

[test]
name: a private or local null pointer is false when it is a constant too
global_size: 1 0 0
arg_out: 0 buffer int[12] 1 1 0 1 2 0 1 0 1 2 1 1
!*/

#define NO_PRIVATE ((private int *)0)
#define NO_LOCAL ((local int *)0)

typedef struct {
  local int *next;
  int value;
} node;

constant node last = {0, 4};
constant bool has_private = NO_PRIVATE;
constant int choices[] = {!NO_LOCAL, NO_LOCAL ? 1 : 2};

kernel void test_nulls(global int *out) {
  int variable = 0;
  int *const present = &variable;
  int *const optional = NULL;
  const int is_absent = !optional;
  out[0] = 0;
  if (!optional) {
    out[0] = 1;
  }
  out[1] = !last.next && !NO_LOCAL;
  out[2] = NO_LOCAL || NO_PRIVATE;
  out[3] = is_absent ? 1 : 2;
  out[4] = (bool)NO_PRIVATE ? 1 : 2;
  out[5] = optional && *optional;
  out[6] = !(NO_PRIVATE ?: NO_PRIVATE) && true;
  out[7] = has_private;
  out[8] = choices[0];
  out[9] = choices[1];
  out[10] = present && !*present;
  out[11] = (optional ?: &variable) == &variable;
}

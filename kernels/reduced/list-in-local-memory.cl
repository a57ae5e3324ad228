/*!
[config]
name: list-in-local-memory
kernel_name: sum_of_next_nodes

[test]
name: the value is read through the new pointer
global_size: 2 0 0
local_size: 2 0 0
arg_out: 0 buffer uint[2] 90 120
arg_in: 1 uint 3
!*/

struct node {
  local struct node *next;
  uint value;
};

// The two loads of the loop use one register for two addresses, so they are no pair.
kernel void sum_of_next_nodes(global uint *sums, uint count) {
  local struct node nodes[8];
  for (uint index = get_local_id(0); index < 8; index += 2) {
    nodes[index].next = &nodes[(index + 1) % 8];
    nodes[index].value = 10 * (index + 1);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  local struct node *node = &nodes[get_local_id(0)];
  uint sum = 0;
#pragma unroll 1
  for (uint step = 0; step < count; step++) {
    node = node->next;
    sum += node->value;
  }
  sums[get_local_id(0)] = sum;
}

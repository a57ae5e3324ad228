// What fixes the order of a block's instructions, and what each does to the demand for registers.
// Both schedulers work on this.
#ifndef BACKEND_DEPENDENCES_H
#define BACKEND_DEPENDENCES_H

#include "backend/passes.h"

struct machine_tie {
  struct machine_tie *next;
  uint32_t index;     // of a node or a range
  bool carries_value; // between nodes: the later one waits for the earlier one's result
};

#define MACHINE_EACH_TIE(tie, list)                                                                \
  for (const struct machine_tie *(tie) = (list); (tie); (tie) = (tie)->next)

// Instructions that stay together: most often one, or all that a condition code is alive over.
struct machine_node {
  struct machine_instruction *first;
  struct machine_instruction *last;
  struct machine_tie *predecessors;
  struct machine_tie *reads; // ranges that began in another node
  uint32_t successor_count;
  uint32_t length; // in instructions that will be emitted
  uint32_t latency;
  bool uses_passing_state;
  int32_t born[MACHINE_MOST_FILES];   // units of the ranges that it begins and that outlive it
  int32_t demand[MACHINE_MOST_FILES]; // in the present order
  int32_t excess[MACHINE_MOST_FILES]; // of its demand, over what is live before or after it
};

// The life of one definition of a value, within the block.
struct machine_range {
  struct machine_tie *readers; // since the last write
  uint32_t value;
  uint32_t definer; // nodes, plus one; 0 for a value that comes into the block
  uint32_t writer;
  uint32_t last_reader;
  uint32_t reader_count;
  struct machine_shape shape;
  bool ends; // in the block
};

struct machine_dependences {
  const struct machine_function *function;
  struct machine_block *block;
  uint32_t *range_of; // by value; an entry is stale unless that range names the value
  struct machine_node *nodes;
  uint32_t node_count;
  struct machine_range *ranges;
  uint32_t range_count;
  int32_t live_in[MACHINE_MOST_FILES];
  int32_t live_out[MACHINE_MOST_FILES];
};

// The demand of every file has been measured since the block last changed. `range_of` has an entry
// for each value, and serves block after block. The result is in the scratch arena.
struct machine_dependences machine_find_dependences(const struct machine_function *function,
                                                    struct machine_block *block,
                                                    uint32_t *range_of);
// `order` lists every node.
void machine_reorder(const struct machine_dependences *graph, const uint32_t *order);

#endif

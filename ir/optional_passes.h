// The passes that the code is right without. A set of passes has a bit for each.
#ifndef IR_OPTIONAL_PASSES_H
#define IR_OPTIONAL_PASSES_H

#include <stdbool.h>
#include <stdint.h>

// The function of each is ir_NAME.
#define IR_OPTIONAL_PASSES(X)                                                                      \
  X(inline_small_calls)                                                                            \
  X(number_values)                                                                                 \
  X(thread_jumps)                                                                                  \
  X(convert_branches)                                                                              \
  X(extract_tables)                                                                                \
  X(unroll_loops)                                                                                  \
  X(promote_indexed_objects)                                                                       \
  X(remove_dead_loops)                                                                             \
  X(unroll_partly)                                                                                 \
  X(share_objects)                                                                                 \
  X(rotate_loops)                                                                                  \
  X(share_addresses)                                                                               \
  X(apply_ranges)                                                                                  \
  X(mark_invariant_loads)                                                                          \
  X(reassociate_for_hoisting)                                                                      \
  X(hoist_invariants)                                                                              \
  X(reduce_strength)                                                                               \
  X(reassociate)                                                                                   \
  X(flatten_joins)                                                                                 \
  X(trim_loads)                                                                                    \
  X(merge_accesses)                                                                                \
  X(sink_instructions)                                                                             \
  X(split_into_halves)

#define IR_PASS_ENUMERATOR(name) PASS_##name,
enum { IR_OPTIONAL_PASSES(IR_PASS_ENUMERATOR) IR_OPTIONAL_PASS_COUNT };

#define PASS_BIT(name) (UINT64_C(1) << PASS_##name)
#define PASS_IS_ON(disabled, name) (!((disabled) & PASS_BIT(name)))

#endif

// The optimiser's passes. Each takes a reducible graph whose control-flow analysis is up to date
// and leaves it so, keeps its temporaries in scratch memory, and says whether it changed anything.
#ifndef IR_OPT_PASSES_H
#define IR_OPT_PASSES_H

#include "ir/control_flow.h"
#include "ir/simplify.h"

bool ir_inline_small_calls(struct ir_function *function);
bool ir_remove_dead_code(struct ir_function *function);
bool ir_clean_control_flow(struct ir_function *function);
bool ir_flatten_joins(struct ir_function *function);
bool ir_number_values(struct ir_function *function);
bool ir_infer_spaces(struct ir_function *function);
// The second also takes small objects that are indexed at run time.
bool ir_promote_objects(struct ir_function *function);
bool ir_promote_indexed_objects(struct ir_function *function);
// Adds to the function's module, so no other thread may be reading that.
void ir_extract_tables(struct ir_function *function, struct ir_module *module);
bool ir_share_objects(struct ir_function *function);
bool ir_thread_jumps(struct ir_function *function);
bool ir_convert_branches(struct ir_function *function);
bool ir_unroll_loops(struct ir_function *function);
bool ir_remove_dead_loops(struct ir_function *function);
bool ir_unroll_partly(struct ir_function *function);
bool ir_rotate_loops(struct ir_function *function);
// The first leaves the loops canonical, which the second needs.
bool ir_hoist_invariants(struct ir_function *function);
bool ir_reduce_strength(struct ir_function *function);
bool ir_share_addresses(struct ir_function *function);
bool ir_reassociate_for_hoisting(struct ir_function *function);
bool ir_reassociate(struct ir_function *function);
bool ir_split_into_halves(struct ir_function *function);
bool ir_apply_ranges(struct ir_function *function);
bool ir_mark_invariant_loads(struct ir_function *function);
bool ir_trim_loads(struct ir_function *function);
bool ir_merge_accesses(struct ir_function *function);
bool ir_sink_instructions(struct ir_function *function);

// The one value that a phi merges besides itself, or NULL.
struct ir_value *ir_only_phi_operand(const struct ir_value *phi);
// Turns a branch on a constant into a jump.
bool ir_fold_branch(struct ir_block *block);
// Appends to `block`, which ends in a jump, its successor, which has no other predecessor.
// That is left empty and unreachable.
void ir_absorb_successor(struct ir_block *block);
// Leads the edge from `from` to `via` straight on to `to`, a successor of `via` but not of `from`.
// The phis there take what they took by way of `via`, of which they may use only its phis.
void ir_bypass_block(struct ir_function *function, struct ir_block *from, struct ir_block *via,
                     struct ir_block *to);

// The side on which a block's branch leaves `loop`, or -1.
static inline int ir_exit_side(const struct ir_loop *loop, const struct ir_block *block) {
  for (int side = 0; side < 2 && block->successors[1]; side++) {
    if (!ir_loop_contains(loop, block->successors[side])) {
      return side;
    }
  }
  return -1;
}

// for (; counter < bound; counter += step), or with <=.
struct ir_counted_loop {
  const struct ir_loop *loop;
  const struct ir_value *test;
  const struct ir_value *counter;
  uint64_t step;
  unsigned factor; // of unrolling
  bool includes_bound;
};

// Given a canonical `loop`, fills in the rest but `factor`, or says that it has another form.
bool ir_find_counter(struct ir_counted_loop *counted);

// Roughly how many machine instructions an instruction becomes.
unsigned ir_cost(const struct ir_value *value);

// By id, in scratch memory: a guess at how often each value has to be computed. It is twice the
// depth of the innermost loop that changes the value, plus IR_RANK_VARIES if lanes differ in it.
uint8_t *ir_rank_values(const struct ir_function *function);

enum { IR_RANK_VARIES = 1 };

static inline unsigned ir_join_ranks(unsigned first, unsigned second) {
  return MAX(first, second) | ((first | second) & IR_RANK_VARIES);
}

static inline uint64_t ir_mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * UINT64_C(0xff51afd7ed558ccd);
  return hash ^ hash >> 32;
}

static inline bool ir_is_invariant(const struct ir_loop *loop, const struct ir_value *value) {
  return !value->block || !ir_loop_contains(loop, value->block);
}

// Of the loop at this place in the function's list.
static inline bool ir_is_innermost(const struct ir_function *function, uint32_t index) {
  return index + 1 == function->loops.count ||
         function->loops.items[index + 1]->parent != function->loops.items[index];
}

// Of a canonical loop.
static inline struct ir_block *ir_preheader(const struct ir_loop *loop) {
  return loop->header->predecessors.items[0];
}

static inline struct ir_block *ir_latch(const struct ir_loop *loop) {
  return loop->header->predecessors.items[1];
}

static inline void ir_move(struct ir_value *value, struct ir_block *block, struct ir_value *next) {
  ir_remove(value);
  ir_link(block, next, value);
}

static inline bool ir_reads_fixed_image(const struct ir_function *function,
                                        const struct ir_value *value) {
  if (value->opcode != IR_IMAGE_SAMPLE && value->opcode != IR_IMAGE_READ) {
    return false;
  }
  const struct ir_value *image = ir_operand(value, 0);
  return function->kernel && image->opcode == IR_PARAMETER &&
         function->kernel->arguments.items[image->attributes.index].image_use == IR_IMAGE_READ_ONLY;
}

// Part of a dword takes more accesses than the whole, unless it is one value.
static inline bool ir_is_worth_trimming(const struct ir_value *access, unsigned kept) {
  return kept < ir_access_count(access) && (ir_access_bits(access) >= 32 || kept == 1);
}

// Makes an access start `count` components further on.
static inline void ir_advance_access(struct ir_value *access, unsigned count) {
  unsigned skipped = count * ir_access_bits(access) / 8;
  unsigned alignments = access->attributes.alignment | skipped;
  access->attributes.alignment = alignments & -alignments;
  access->attributes.offset += skipped;
}

#endif

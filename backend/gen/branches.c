// Tidies control flow once allocation has shown which blocks stay empty. Jumps go past empty
// blocks, and lanes that would be taken up only to go on to another join are parked at that one.
#include "backend/gen/emit.h"

static struct machine_block **successors_of(struct machine_block *block) {
  return block->edges[MACHINE_LINEAR].successors;
}

static bool ends_in(const struct machine_block *block, enum gen_opcode opcode) {
  return block->last && gen_opcode_of(block->last) == opcode;
}

static struct machine_block *resolve(struct machine_block *const *replacements,
                                     struct machine_block *block) {
  while (block && replacements[block->index]) {
    block = replacements[block->index];
  }
  return block;
}

static void redirect(struct machine_block *const *replacements, struct machine_block *block) {
  for (unsigned side = 0; side < 2; side++) {
    successors_of(block)[side] = resolve(replacements, successors_of(block)[side]);
  }
}

// A side that only parks its lanes elsewhere, such as an early return, needs no turn of its own:
// the branch parks those lanes there at once, and the others go straight on.
static void skip_parking_side(struct machine_block **replacements, struct machine_block *block) {
  struct machine_block *side = successors_of(block)[0];
  struct machine_block *head = successors_of(block)[1];
  struct gen_details details = gen_details_of(block->last);
  const machine_block_vector *entries = &side->edges[MACHINE_LINEAR].predecessors;
  bool is_only_way_in = entries->count == 1 && entries->items[0] == block &&
                        head->edges[MACHINE_LINEAR].predecessors.count == 2;
  if (!is_only_way_in || side->first != side->last || !ends_in(side, GEN_GOTO) ||
      successors_of(side)[1] || successors_of(side)[0] != head || head->join != details.join ||
      !head->join->is_branch_side || !successors_of(head)[1]) {
    return;
  }
  details.join = gen_details_of(side->last).join;
  details.test.is_inverted ^= true;
  gen_set_details(block->last, details);
  replacements[side->index] = replacements[head->index] = successors_of(head)[0];
  successors_of(block)[0] = successors_of(head)[0];
  successors_of(block)[1] = successors_of(head)[1];
}

// The block that may stand in for this one, or NULL. Later blocks have been seen.
static struct machine_block *find_replacement(struct machine_block **replacements,
                                              struct machine_block *block) {
  redirect(replacements, block);
  if (ends_in(block, GEN_GOTO) && successors_of(block)[1]) {
    skip_parking_side(replacements, block);
  }
  struct machine_block *next = successors_of(block)[0];
  struct machine_block *skip = successors_of(block)[1];
  if (ends_in(block, GEN_GOTO) && !skip && gen_details_of(block->last).join->head == next) {
    machine_remove(block, block->last);
  }
  if (ends_in(block, GEN_JOIN) && block->first == block->last && next->join &&
      (!skip || skip == next)) {
    block->join->head = next;
    return next;
  }
  return block->first || next == block ? NULL : next;
}

void gen_tidy_branches(struct machine_function *function) {
  struct machine_block **replacements =
      ARENA_ARRAY(&function->context->arena, struct machine_block *, function->blocks.count);
  for (uint32_t index = function->blocks.count; index-- > 0;) {
    replacements[index] = find_replacement(replacements, function->blocks.items[index]);
  }
  MACHINE_EACH_BLOCK (block, function) {
    redirect(replacements, block);
  }
  uint32_t count = 0;
  VECTOR_EACH (block, &function->blocks) {
    if (!replacements[(*block)->index]) {
      (*block)->index = count;
      function->blocks.items[count++] = *block;
    }
  }
  function->blocks.count = count;
}

// Tidies control flow once allocation has shown which blocks stay empty. Jumps go past empty
// blocks, and lanes that would be taken up only to go on to another join are parked at that one.
#include "backend/gen/emit.h"

static struct machine_block **successors_of(struct machine_block *block) {
  return block->edges[MACHINE_LINEAR].successors;
}

static bool ends_in(const struct machine_block *block, enum gen_opcode opcode) {
  return block->last && block->last->opcode == MACHINE_FIRST_TARGET_OPCODE + opcode;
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

// The block that may stand in for this one, or NULL. Later blocks have been seen.
static struct machine_block *find_replacement(struct machine_block *const *replacements,
                                              struct machine_block *block) {
  redirect(replacements, block);
  struct machine_block *next = successors_of(block)[0];
  struct machine_block *skip = successors_of(block)[1];
  if (ends_in(block, GEN_GOTO) && !skip && gen_details_of(block->last).join->head == next) {
    machine_remove(block, block->last);
  }
  if (block->join && block->first == block->last && next->join && (!skip || skip == next)) {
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

// Runs on the final layout, where the moves for phis have taken their places or vanished.
#include "backend/amdgpu/passes.h"
#include "backend/select.h"
#include "ir/control_flow.h"

// Running this many instructions with no lane active costs no more than a branch around them.
enum { MOST_UNGUARDED = 5 };

static struct machine_block *successor(const struct machine_block *block, unsigned index) {
  return block->edges[MACHINE_LINEAR].successors[index];
}

bool amdgpu_is_transparent(const struct machine_block *block) {
  if (block->index == 0 || (ir_is_loop_header(block->source) && !block->is_edge)) {
    return false;
  }
  MACHINE_EACH_INSTRUCTION (instruction, block) {
    if (amdgpu_opcode_of(instruction) != AMDGPU_NOTHING) {
      return false;
    }
  }
  return successor(block, 0) != NULL;
}

static struct machine_block *skip_transparent(struct machine_block *block) {
  while (amdgpu_is_transparent(block)) {
    block = successor(block, 0);
  }
  return block;
}

static void drop_branch(struct machine_block *block) {
  machine_remove(block, block->last);
  block->edges[MACHINE_LINEAR].successors[1] = NULL;
}

// Whether the block ends the wave, or sets EXEC with no regard to what it was.
static bool ignores_exec(const struct machine_block *block) {
  return amdgpu_opcode_of(block->first) == AMDGPU_S_ENDPGM ||
         (block->join && (block->join->gathers_all || block->join->is_branch_side));
}

// A head that resumes lanes only for them to do nothing: an empty `else`, or the kernel's end.
static void remove_idle_head(struct amdgpu_compilation *compilation, struct machine_block *head) {
  const struct machine_block *next = skip_transparent(successor(head, 0));
  const struct machine_instruction *resume = successor(head, 1) ? head->last->previous : head->last;
  if (!next->first || !ignores_exec(next) || resume != head->first ||
      (successor(head, 1) && skip_transparent(successor(head, 1)) != next)) {
    return;
  }
  if (successor(head, 1)) {
    drop_branch(head);
  }
  machine_remove(head, head->last);
  struct machine_instruction *mask = map_get(&compilation->side_masks, (uintptr_t)head->join);
  if (mask) {
    mask->opcode = MACHINE_FIRST_TARGET_OPCODE + AMDGPU_NOTHING;
  }
}

static enum amdgpu_opcode other_side(enum amdgpu_opcode opcode) {
  static const uint16_t pairs[][2] = {{AMDGPU_S_AND_B64, AMDGPU_S_ANDN2_B64},
                                      {AMDGPU_S_AND_SAVEEXEC_B64, AMDGPU_S_ANDN1_SAVEEXEC_B64}};
  for (unsigned index = 0; index < 2 * ARRAY_LENGTH(pairs); index++) {
    enum amdgpu_opcode own = pairs[index / 2][index % 2];
    enum amdgpu_opcode other = pairs[index / 2][1 - index % 2];
    if (opcode == own || opcode == amdgpu_narrow_opcode(own)) {
      return opcode == own ? other : amdgpu_narrow_opcode(other);
    }
  }
  return AMDGPU_INVALID;
}

// Where a branch's first side is empty, as for an early return, it starts with its second.
static bool remove_idle_first_side(struct amdgpu_compilation *compilation,
                                   struct machine_block *block) {
  struct machine_block *head = skip_transparent(successor(block, 0));
  if (block->join || head != skip_transparent(successor(block, 1)) || !head->join ||
      !head->join->is_branch_side) {
    return false;
  }
  struct machine_instruction *narrowing = block->last->previous;
  struct machine_instruction *resume = successor(head, 1) ? head->last->previous : head->last;
  struct machine_instruction *mask = map_get(&compilation->side_masks, (uintptr_t)head->join);
  if (mask != narrowing->previous || other_side(amdgpu_opcode_of(narrowing)) == AMDGPU_INVALID ||
      resume != head->first || amdgpu_narrow_opcode(amdgpu_opcode_of(resume)) != AMDGPU_S_MOV_B32) {
    return false;
  }
  narrowing->opcode = MACHINE_FIRST_TARGET_OPCODE + other_side(amdgpu_opcode_of(narrowing));
  mask->opcode = resume->opcode = MACHINE_FIRST_TARGET_OPCODE + AMDGPU_NOTHING;
  drop_branch(block);
  return true;
}

// Whether it does nothing at all when no lane is active.
static bool obeys_exec(const struct machine_instruction *instruction) {
  if (instruction->opcode == MACHINE_MOVE) {
    return instruction->results[0].kind != AMDGPU_SCALAR_FILE;
  }
  unsigned opcode = amdgpu_opcode_of(instruction);
  bool writes_sgprs =
      instruction->result_count > 0 && instruction->results[0].kind == AMDGPU_SCALAR_FILE;
  return opcode != AMDGPU_INVALID && opcode < AMDGPU_OPCODE_COUNT && !writes_sgprs &&
         amdgpu_opcodes[opcode].format > AMDGPU_SMEM &&
         !amdgpu_has(opcode, AMDGPU_LOADS | AMDGPU_MULTIPLIES_MATRICES) &&
         instruction->source_count > 0; // cache control has none
}

static void remove_short_skip(struct machine_block *block) {
  const struct machine_block *body = skip_transparent(successor(block, 0));
  if (!successor(body, 0) || successor(body, 1) || body->index <= block->index ||
      skip_transparent(successor(body, 0)) != skip_transparent(successor(block, 1))) {
    return;
  }
  unsigned count = 0;
  MACHINE_EACH_INSTRUCTION (instruction, body) {
    if (++count > MOST_UNGUARDED || !obeys_exec(instruction)) {
      return;
    }
  }
  drop_branch(block);
}

void amdgpu_simplify_masks(struct amdgpu_compilation *compilation,
                           struct machine_function *function) {
  const machine_block_vector *blocks = &function->blocks;
  for (uint32_t index = blocks->count; index-- > 0;) {
    struct machine_block *block = blocks->items[index];
    if (block->join) {
      remove_idle_head(compilation, block);
    }
    if (block->last && amdgpu_opcode_of(block->last) == AMDGPU_S_CBRANCH_EXECZ &&
        !remove_idle_first_side(compilation, block)) {
      remove_short_skip(block);
    }
    if (amdgpu_is_transparent(block)) { // so that no chain of them is walked twice
      block->edges[MACHINE_LINEAR].successors[0] = skip_transparent(successor(block, 0));
    }
  }
}

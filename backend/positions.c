#include "backend/positions.h"

static void note(struct machine_positions *positions, uint32_t value, enum machine_access access,
                 uint32_t position) {
  uint32_t *start = &positions->list_start[(value * MACHINE_ACCESS_COUNT) + access];
  if (positions->lists) {
    positions->lists[--*start] = position;
  } else {
    ++*start;
  }
}

// The first walk counts the accesses, and the second lists them from the back.
static void walk(struct machine_positions *positions, const struct machine_liveness *liveness) {
  const struct machine_function *function = liveness->function;
  uint32_t position = positions->block_start[function->blocks.count];
  for (uint32_t block = function->blocks.count; block-- > 0; position--) {
    MACHINE_EACH_INSTRUCTION_BACKWARD (instruction, function->blocks.items[block]) {
      position--;
      for (uint32_t index = 0; index < machine_operand_count(instruction); index++) {
        const struct machine_operand *operand = &instruction->results[index];
        if (!machine_is_in_file(function, operand, liveness->file)) {
          continue;
        }
        if (machine_reads_operand(instruction, index)) {
          note(positions, operand->value, MACHINE_READ, position);
        }
        if (index < instruction->result_count) {
          note(positions, operand->value, MACHINE_WRITE, position);
        }
      }
    }
  }
}

struct machine_positions machine_list_positions(const struct machine_liveness *liveness) {
  const struct machine_function *function = liveness->function;
  struct arena *scratch = &function->context->scratch;
  uint32_t list_count = function->values.count * MACHINE_ACCESS_COUNT;
  struct machine_positions positions = {
      .block_start = ARENA_ARRAY(scratch, uint32_t, function->blocks.count + 1),
      .list_start = ARENA_ARRAY(scratch, uint32_t, list_count + 1)};
  uint32_t position = 0;
  MACHINE_EACH_BLOCK (block, function) {
    positions.block_start[block->index] = position++;
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      position++;
    }
  }
  positions.block_start[function->blocks.count] = position;
  walk(&positions, liveness);
  for (uint32_t list = 1; list <= list_count; list++) {
    positions.list_start[list] += positions.list_start[list - 1];
  }
  positions.lists = ARENA_ARRAY(scratch, uint32_t, positions.list_start[list_count] + 1);
  walk(&positions, liveness);
  return positions;
}

uint32_t machine_next_position(const struct machine_positions *positions, uint32_t value,
                               enum machine_access access, uint32_t position) {
  const uint32_t *start = &positions->list_start[(value * MACHINE_ACCESS_COUNT) + access];
  uint32_t low = start[0];
  for (uint32_t high = start[1]; low < high;) {
    uint32_t middle = low + ((high - low) / 2);
    if (positions->lists[middle] <= position) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < start[1] ? positions->lists[low] : MACHINE_NO_POSITION;
}

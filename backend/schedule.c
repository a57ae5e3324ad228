// Hides the latency of loads, and otherwise keeps the order of the source, which tends to need few
// registers. Each load climbs up its block together with the few instructions that it depends on,
// until it meets another load, a dependence that it cannot carry, or the register budget.
#include "backend/passes.h"

enum {
  LARGEST_SLICE = 16,
  FARTHEST_CLIMB = 64,
  CYCLES_PER_INSTRUCTION = 4,
};

// Each field holds the number of the last slice of which it was true.
struct value_stamps {
  uint32_t is_read;
  uint32_t is_written;
  uint32_t dies;
};

// A load and what moves with it, last first.
struct slice {
  const struct machine_function *function;
  struct value_stamps *values;
  uint32_t stamp;
  struct machine_instruction *members[LARGEST_SLICE];
  uint32_t count;
  unsigned reads;
  unsigned writes;
  uint32_t growth[MACHINE_MOST_FILES]; // what it keeps live over the instructions that it passes
};

static void add_member(struct slice *slice, struct machine_instruction *instruction) {
  slice->members[slice->count++] = instruction;
  slice->reads |= instruction->reads;
  slice->writes |= instruction->writes;
  for (uint32_t index = 0; index < machine_operand_count(instruction); index++) {
    const struct machine_operand *operand = &instruction->results[index];
    struct value_stamps *value = &slice->values[operand->value];
    if (index >= instruction->result_count) {
      value->is_read = slice->stamp;
      value->dies = operand->flags & MACHINE_DIES ? slice->stamp : value->dies;
      continue;
    }
    if (value->dies != slice->stamp && value->is_written != slice->stamp) {
      struct machine_shape shape = machine_shape_of(slice->function, operand->value);
      slice->growth[shape.file] += shape.size;
    }
    value->is_written = slice->stamp;
  }
}

static bool must_precede(const struct slice *slice, const struct machine_instruction *instruction) {
  if ((instruction->writes & (slice->reads | slice->writes)) ||
      (instruction->reads & slice->writes)) {
    return true;
  }
  for (uint32_t index = 0; index < machine_operand_count(instruction); index++) {
    uint32_t value = instruction->results[index].value;
    const struct value_stamps *stamps = &slice->values[value];
    if (value != MACHINE_NO_VALUE &&
        (stamps->is_written == slice->stamp ||
         (index < instruction->result_count && stamps->is_read == slice->stamp))) {
      return true;
    }
  }
  return false;
}

static bool is_movable(const struct machine_instruction *instruction) {
  return !(instruction->flags & (MACHINE_EFFECT | MACHINE_TERMINATOR)) &&
         !(instruction->writes & MACHINE_LASTING_STATE) &&
         (instruction->result_count || instruction->writes);
}

static bool stops_climb(const struct machine_instruction *instruction) {
  static const uint16_t none[MACHINE_MOST_FILES];
  return instruction->latency || memcmp(instruction->clobbered, none, sizeof none) != 0 ||
         (machine_operand_count(instruction) && (instruction->results[0].flags & MACHINE_FIXED));
}

static bool charge_growth(const struct slice *slice, struct machine_instruction *passed,
                          const uint32_t *budgets) {
  for (unsigned file = 0; file < slice->function->file_count; file++) {
    if (slice->growth[file] && passed->demand[file] + slice->growth[file] > budgets[file]) {
      return false;
    }
  }
  for (unsigned file = 0; file < slice->function->file_count; file++) {
    passed->demand[file] += slice->growth[file];
  }
  return true;
}

static void hoist(struct slice *slice, struct machine_block *block,
                  struct machine_instruction *load, const uint32_t *budgets) {
  add_member(slice, load);
  struct machine_instruction *destination = NULL;
  uint32_t moving_count = 0;
  uint32_t steps = MIN(load->latency / CYCLES_PER_INSTRUCTION, FARTHEST_CLIMB);
  for (struct machine_instruction *above = load->previous; above && steps && !stops_climb(above);
       above = above->previous, steps--) {
    if (must_precede(slice, above)) {
      if (!is_movable(above) || slice->count == LARGEST_SLICE) {
        break;
      }
      add_member(slice, above);
    } else if (charge_growth(slice, above, budgets)) {
      destination = above;
      moving_count = slice->count;
    } else {
      break;
    }
  }
  while (moving_count) {
    struct machine_instruction *member = slice->members[--moving_count];
    machine_remove(block, member);
    machine_link(block, destination, member);
    memcpy(member->demand, destination->demand, sizeof member->demand);
  }
}

void machine_schedule(struct machine_function *function,
                      const uint32_t budgets[MACHINE_MOST_FILES]) {
  struct arena *scratch = &function->context->scratch;
  struct arena_mark mark = arena_mark(scratch);
  struct value_stamps *values = ARENA_ARRAY(scratch, struct value_stamps, function->values.count);
  uint32_t stamp = 0;
  MACHINE_EACH_BLOCK (block, function) {
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      if (instruction->latency && is_movable(instruction)) {
        hoist(&(struct slice){.function = function, .values = values, .stamp = ++stamp}, block,
              instruction, budgets);
      }
    }
  }
  arena_rewind(scratch, mark);
}

#include "ir/fold.h"
#include "utests/backend/toy.h"

#include <check.h>

enum { ALL_LANES = (1 << TOY_LANES) - 1, MOST_STEPS = 1000000, MOST_SLOTS = 8192 };

// A unit of either file has a word for each lane; uniform instructions write them all.
struct unit {
  uint32_t lanes[TOY_LANES];
};

struct join_state {
  uint32_t parked;
  uint32_t opened; // the lanes that were active at its opener; 0 while it is closed
};

struct machine {
  const struct machine_function *function;
  struct unit units[TOY_FILE_COUNT][MACHINE_MOST_UNITS];
  struct unit slots[TOY_FILE_COUNT][MOST_SLOTS];
  struct join_state *joins; // by head
  uint32_t active;
  uint32_t *memory;
};

// Check records each passed assertion in a file, which is too slow for an inner loop.
#define EXPECT(condition) ((condition) ? (void)0 : ck_abort_msg("%s", #condition))

static unsigned file_of(const struct machine *machine, const struct machine_operand *operand) {
  return operand->value ? machine_shape_of(machine->function, operand->value).file : operand->kind;
}

static struct unit *units_of(struct machine *machine, const struct machine_operand *operand) {
  return &machine->units[file_of(machine, operand)][operand->assigned];
}

static void write_lanes(struct unit *target, const struct unit *source, uint32_t size,
                        uint32_t lanes) {
  for (uint32_t index = 0; index < size * TOY_LANES; index++) {
    if (lanes >> (index % TOY_LANES) & 1) {
      target[index / TOY_LANES].lanes[index % TOY_LANES] =
          source[index / TOY_LANES].lanes[index % TOY_LANES];
    }
  }
}

static uint32_t lanes_moved_in(const struct machine *machine, unsigned file) {
  return machine->function->files[file].graph == MACHINE_LINEAR ? ALL_LANES : machine->active;
}

static void transfer(struct machine *machine, const struct machine_instruction *instruction) {
  const struct machine_operand *first = &instruction->results[0];
  unsigned file = file_of(machine, first);
  uint32_t lanes = lanes_moved_in(machine, file);
  struct unit *units = units_of(machine, first);
  struct unit held = *units;
  EXPECT(instruction->details.words[0] + first->size <= MOST_SLOTS);
  struct unit *slot = &machine->slots[file][instruction->details.words[0]];
  if (instruction->opcode == MACHINE_SPILL) {
    write_lanes(slot, units, first->size, lanes);
  } else {
    write_lanes(units, instruction->opcode == MACHINE_RELOAD ? slot : units_of(machine, first + 1),
                first->size, lanes);
  }
  if (instruction->opcode == MACHINE_SWAP) {
    write_lanes(units_of(machine, first + 1), &held, 1, lanes);
  }
}

static uint32_t evaluate(struct machine *machine, const struct machine_instruction *instruction,
                         uint32_t lane) {
  const struct ir_value *value = instruction->details.pointer;
  uint64_t operands[3] = {0};
  for (uint32_t index = 0; index < instruction->source_count; index++) {
    operands[index] = units_of(machine, &instruction->sources[index])->lanes[lane] &
                      low_bits(ir_operand(value, index)->bits);
  }
  if (!instruction->source_count) {
    return value->opcode == IR_LOCAL_ID ? lane : value->attributes.constant;
  }
  uint64_t result;
  EXPECT(ir_fold(value, operands, &result));
  return result;
}

static void compute(struct machine *machine, const struct machine_instruction *instruction) {
  const struct machine_operand *result = &instruction->results[0];
  struct unit units[4];
  for (uint32_t part = 0; part < result->size; part++) {
    if (instruction->opcode != TOY_EVALUATE) {
      units[part] = units_of(machine, instruction->sources)[result->size - 1 - part];
      continue;
    }
    for (uint32_t lane = 0; lane < TOY_LANES; lane++) {
      units[part].lanes[lane] = evaluate(machine, instruction, lane);
    }
  }
  for (unsigned file = 0; file < TOY_FILE_COUNT; file++) {
    for (uint32_t unit = 0; unit < instruction->clobbered[file]; unit++) {
      write_lanes(&machine->units[file][unit], &(struct unit){{0}}, 1,
                  lanes_moved_in(machine, file));
    }
  }
  write_lanes(units_of(machine, result), units, result->size,
              file_of(machine, result) == TOY_UNIFORM ? ALL_LANES : machine->active);
}

static void store(struct machine *machine, const struct machine_instruction *instruction) {
  for (uint32_t lane = 0; lane < TOY_LANES; lane++) {
    if (machine->active >> lane & 1) {
      uint32_t address = units_of(machine, &instruction->sources[0])->lanes[lane] +
                         (uint32_t)instruction->details.words[0];
      EXPECT(address / 4 < TOY_MEMORY_WORDS);
      machine->memory[address / 4] = units_of(machine, &instruction->sources[1])->lanes[lane];
    }
  }
}

static uint32_t lanes_where(struct machine *machine, const struct machine_operand *condition) {
  uint32_t lanes = 0;
  for (uint32_t lane = 0; lane < TOY_LANES; lane++) {
    lanes |= (uint32_t)((units_of(machine, condition)->lanes[lane] & 1) == condition->immediate)
             << lane;
  }
  return lanes & machine->active;
}

// Returns which successor to take.
static unsigned steer(struct machine *machine, const struct machine_instruction *instruction) {
  const struct machine_join *join = instruction->details.pointer;
  struct join_state *state = &machine->joins[join->head->index];
  if (instruction->opcode == TOY_OPEN) {
    EXPECT(!state->parked);
    state->opened = machine->active;
    return 0;
  }
  EXPECT(state->opened);
  if (instruction->opcode == TOY_RESUME) {
    EXPECT(!machine->active && (!join->gathers_all || state->parked == state->opened));
    machine->active = state->parked;
    *state = (struct join_state){0};
    return !machine->active;
  }
  uint32_t leaving = instruction->opcode == TOY_PARK ? lanes_where(machine, instruction->sources)
                                                     : machine->active;
  state->parked |= leaving;
  machine->active &= ~leaving;
  return instruction->opcode == TOY_PARK && !machine->active;
}

static unsigned run_block(struct machine *machine, const struct machine_block *block) {
  unsigned side = 0;
  EXPECT(machine->active || block->join || block->is_edge);
  MACHINE_EACH_INSTRUCTION (instruction, block) {
    EXPECT(instruction->opcode > MACHINE_UNDEFINED);
    if (instruction->opcode < MACHINE_FIRST_TARGET_OPCODE) {
      transfer(machine, instruction);
    } else if (instruction->opcode == TOY_STORE) {
      store(machine, instruction);
    } else if (instruction->opcode == TOY_BRANCH) {
      side = lanes_where(machine, instruction->sources) != 0;
    } else if (instruction->opcode >= TOY_OPEN) {
      side = steer(machine, instruction);
    } else if (instruction->opcode != TOY_ENTRY) {
      compute(machine, instruction);
    }
  }
  return side;
}

void toy_run(const struct machine_function *function, uint32_t memory[TOY_MEMORY_WORDS]) {
  struct arena *arena = &function->context->arena;
  struct machine *machine = memset(ARENA_NEW(arena, struct machine), 0xcd, sizeof *machine);
  machine->function = function;
  machine->joins = ARENA_ARRAY(arena, struct join_state, function->blocks.count);
  machine->active = ALL_LANES;
  machine->memory = memory;
  const struct machine_block *block = function->blocks.items[0];
  for (uint32_t steps = 0; block; steps++) {
    EXPECT(steps < MOST_STEPS);
    unsigned side = run_block(machine, block);
    block = block->edges[MACHINE_LINEAR].successors[side];
    EXPECT(block || machine->active == ALL_LANES);
  }
}

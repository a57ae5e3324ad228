// An independent proof of an allocation, by symbolic execution, as in regalloc2's checker. Each
// unit and slot holds the name of one part of one value, or nothing known. It uses nothing that
// the spiller or the assigner worked out: no liveness, only the code that they left.
#include "backend/allocate.h"

// A value times 256 plus a part, or 0.
typedef uint32_t name;

struct checker {
  const struct machine_function *function;
  unsigned file;
  uint32_t unit_count;
  uint32_t place_count; // the units, then the slots
  name *places;
  const struct machine_block *block;
  const struct machine_instruction *instruction;
};

static void expect(const struct checker *checker, bool holds, const char *rule, uint32_t value) {
  if (!holds) {
    context_fail_internal(
        checker->function->context,
        "bad allocation of %s value %u at opcode %u in block %u, from line %u: %s",
        checker->function->files[checker->file].name, value, checker->instruction->opcode,
        checker->block->index, checker->instruction->location.line, rule);
  }
}

static name name_of(uint32_t value, uint32_t part) {
  return (value << 8) + part;
}

static bool is_own(const struct checker *checker, const struct machine_operand *operand) {
  return machine_is_in_file(checker->function, operand, checker->file);
}

static name *units_at(const struct checker *checker, uint32_t start, uint32_t size) {
  expect(checker, start < checker->unit_count && start + size <= checker->unit_count,
         "it is outside the file", MACHINE_NO_VALUE);
  return checker->places + start;
}

static name *slot_at(const struct checker *checker, uint32_t size) {
  uint64_t start = checker->unit_count + checker->instruction->details.words[0];
  expect(checker, start + size <= checker->place_count, "it is outside the slots",
         MACHINE_NO_VALUE);
  return checker->places + start;
}

static void expect_parts(const struct checker *checker, uint32_t unit, uint32_t value,
                         uint32_t part, uint32_t size) {
  const name *units = units_at(checker, unit, size);
  for (uint32_t index = 0; index < size; index++) {
    expect(checker, units[index] == name_of(value, part + index), "it is not there", value);
  }
}

static bool overlap(const struct machine_operand *left, const struct machine_operand *right) {
  return left->assigned < right->assigned + right->size &&
         right->assigned < left->assigned + left->size;
}

// A copy emits nothing, so what each result is to hold must be under it already.
static void check_copy(const struct checker *checker) {
  const struct machine_instruction *copy = checker->instruction;
  const struct machine_operand *source = copy->sources;
  uint32_t taken = 0;
  for (uint32_t index = 0; index < copy->result_count; index++) {
    const struct machine_operand *result = &copy->results[index];
    for (uint32_t part = 0; part < result->size; part++) {
      expect(checker, source < copy->sources + copy->source_count && is_own(checker, source),
             "the copy's sources are too few", result->value);
      if (!(result->flags & MACHINE_DIES)) {
        expect_parts(checker, result->assigned + part, source->value, source->part + taken, 1);
      }
      taken = (taken + 1) % source->size;
      source += taken == 0;
    }
  }
}

static void check_operand(const struct checker *checker, uint32_t index) {
  const struct machine_instruction *instruction = checker->instruction;
  const struct machine_operand *operand = &instruction->results[index];
  struct machine_shape shape = machine_shape_of(checker->function, operand->value);
  uint32_t start = operand->assigned - operand->part;
  expect(checker, operand->part + operand->size <= shape.size, "the part is outside the value",
         operand->value);
  expect(checker, start % shape.alignment == 0, "it is misaligned", operand->value);
  if (index >= instruction->result_count) {
    if (!machine_is_copy(instruction)) {
      expect_parts(checker, operand->assigned, operand->value, operand->part, operand->size);
    }
    return;
  }
  if ((operand->flags & MACHINE_UPDATES) && !machine_is_copy(instruction)) {
    expect_parts(checker, start, operand->value, 0, shape.size);
  }
  bool is_early = operand->flags & MACHINE_EARLY_CLOBBER;
  uint32_t end = is_early ? machine_operand_count(instruction) : instruction->result_count;
  for (uint32_t other = 0; other < end; other++) {
    const struct machine_operand *neighbor = &instruction->results[other];
    expect(checker, other == index || !is_own(checker, neighbor) || !overlap(operand, neighbor),
           "it overlaps another operand", operand->value);
  }
}

static void fill(name *places, uint32_t value, uint32_t size) {
  for (uint32_t part = 0; part < size; part++) {
    places[part] = name_of(value, part);
  }
}

static void define(struct checker *checker, const struct machine_operand *result) {
  const struct machine_instruction *instruction = checker->instruction;
  uint32_t size = machine_shape_of(checker->function, result->value).size;
  // What an earlier iteration left of any other value is lost where the loop is entered.
  if (checker->function->values.items[result->value].is_variable) {
    for (uint32_t place = 0; place < checker->place_count; place++) {
      if (checker->places[place] >> 8 == result->value) {
        checker->places[place] = 0;
      }
    }
  }
  if (instruction->opcode == MACHINE_UNDEFINED && instruction->details.words[1]) {
    fill(slot_at(checker, size), result->value, size);
  }
  // What emits nothing and claims to have no user gets no name, so that a user would show.
  if (instruction->opcode > MACHINE_UNDEFINED || !(result->flags & MACHINE_DIES)) {
    fill(units_at(checker, result->assigned - result->part, size), result->value, size);
  }
}

static void run_transfer(struct checker *checker) {
  const struct machine_instruction *instruction = checker->instruction;
  const struct machine_operand *first = &instruction->results[0];
  const struct machine_operand *second = first + 1;
  size_t bytes = first->size * sizeof(name);
  name *units = units_at(checker, first->assigned, first->size);
  if (instruction->opcode == MACHINE_MOVE) {
    expect(checker, !overlap(first, second), "a move overlaps itself", MACHINE_NO_VALUE);
    memcpy(units, units_at(checker, second->assigned, first->size), bytes);
  } else if (instruction->opcode == MACHINE_SWAP) {
    name *other = units_at(checker, second->assigned, 1);
    name held = *units;
    *units = *other;
    *other = held;
  } else if (instruction->opcode == MACHINE_SPILL) {
    memcpy(slot_at(checker, first->size), units, bytes);
  } else {
    memcpy(units, slot_at(checker, first->size), bytes);
  }
}

static void run_instruction(struct checker *checker) {
  const struct machine_instruction *instruction = checker->instruction;
  if (instruction->opcode >= MACHINE_MOVE && instruction->opcode <= MACHINE_RELOAD) {
    if (instruction->results[0].kind == checker->file) {
      run_transfer(checker);
    }
    return;
  }
  if (machine_is_copy(instruction) && is_own(checker, &instruction->results[0])) {
    check_copy(checker);
  }
  for (uint32_t index = 0; index < machine_operand_count(instruction); index++) {
    if (is_own(checker, &instruction->results[index])) {
      check_operand(checker, index);
    }
  }
  uint32_t clobbered = instruction->clobbered[checker->file];
  if (clobbered) {
    memset(units_at(checker, 0, clobbered), 0, clobbered * sizeof(name));
  }
  for (uint32_t index = 0; index < instruction->result_count; index++) {
    if (is_own(checker, &instruction->results[index])) {
      define(checker, &instruction->results[index]);
    }
  }
}

// A block knows what all its predecessors agree on, of those that have been run so far.
static void meet(struct checker *checker, const machine_block_vector *predecessors,
                 name *const *exits) {
  memset(checker->places, 0, checker->place_count * sizeof(name));
  bool is_first = true;
  VECTOR_EACH (predecessor, predecessors) {
    const name *exit = exits[(*predecessor)->index];
    for (uint32_t place = 0; exit && place < checker->place_count; place++) {
      checker->places[place] = is_first || checker->places[place] == exit[place] ? exit[place] : 0;
    }
    is_first &= !exit;
  }
}

void machine_check_allocation(const struct machine_function *function, unsigned file,
                              struct machine_allocation allocation) {
  struct arena *scratch = &function->context->scratch;
  REQUIRE(function->context, function->values.count <= UINT32_MAX >> 8);
  enum machine_graph graph = function->files[file].graph;
  struct checker checker = {
      .function = function,
      .file = file,
      .unit_count = allocation.unit_count,
      .place_count = allocation.unit_count + allocation.slot_count,
  };
  checker.places = ARENA_ARRAY(scratch, name, checker.place_count);
  size_t bytes = checker.place_count * sizeof(name);
  name **exits = ARENA_ARRAY(scratch, name *, function->blocks.count);
  // Knowledge only shrinks from round to round, so a fault in any round is a real one.
  for (bool changed = true; changed;) {
    changed = false;
    MACHINE_EACH_BLOCK (block, function) {
      checker.block = block;
      meet(&checker, &block->edges[graph].predecessors, exits);
      MACHINE_EACH_INSTRUCTION (instruction, block) {
        REQUIRE(function->context, instruction->location.line != 0);
        checker.instruction = instruction;
        run_instruction(&checker);
      }
      name **exit = &exits[block->index];
      changed |= !*exit || memcmp(*exit, checker.places, bytes) != 0;
      *exit = memcpy(*exit ? *exit : arena_allocate(scratch, bytes), checker.places, bytes);
    }
  }
}

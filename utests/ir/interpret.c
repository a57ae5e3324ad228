#include "utests/ir/interpret.h"

#include "ir/fold.h"
#include "ir/graph.h"
#include "ir/lower.h"

#include <check.h>
#include <math.h>

enum { MOST_STEPS = 10000000, GARBAGE = 0x5a };

struct machine {
  struct interpreter *interpreter;
  struct arena *arena;
  struct map addresses; // of the module's objects
  uint64_t tops[IR_SPACE_GENERIC];
  uint64_t steps;
};

struct frame {
  struct machine *machine;
  const uint64_t *parameters;
  uint64_t *values;  // by id
  uint64_t **tuples; // by id
  uint64_t *variables;
  struct map addresses; // of private objects
};

static uint64_t operand_of(const struct frame *frame, const struct ir_value *value,
                           uint32_t index) {
  const struct ir_value *operand = ir_operand(value, index);
  if (operand->opcode == IR_UNDEFINED) {
    return UINT64_C(0x0101010101010101) * GARBAGE & low_bits(operand->bits);
  }
  return ir_is_constant(operand) ? operand->attributes.constant : frame->values[operand->id];
}

static enum ir_space memory_of(enum ir_space space) {
  return space == IR_SPACE_CONSTANT ? IR_SPACE_GLOBAL : space;
}

static uint64_t address_of(struct frame *frame, const struct ir_object *object) {
  struct machine *machine = frame->machine;
  struct map *addresses =
      object->space == IR_SPACE_PRIVATE ? &frame->addresses : &machine->addresses;
  uint64_t *address = map_get(addresses, object->index);
  if (address) {
    return *address;
  }
  uint64_t *top = &machine->tops[memory_of(object->space)];
  ck_assert_msg(object->size <= *top, "the objects do not fit the interpreter's memory");
  *top = (*top - object->size) & -(uint64_t)object->alignment;
  address = arena_copy(machine->arena, top, sizeof *top);
  map_put(addresses, object->index, address);
  uint8_t *bytes = machine->interpreter->memory[memory_of(object->space)] + *address;
  if (object->bytes) {
    memcpy(bytes, object->bytes, object->size);
  } else {
    memset(bytes, memory_of(object->space) == IR_SPACE_GLOBAL ? 0 : GARBAGE, object->size);
  }
  VECTOR_EACH (relocation, &object->relocations) {
    uint64_t target = address_of(frame, relocation->target) + relocation->addend;
    memcpy(bytes + relocation->offset, &target, sizeof target);
  }
  return *address;
}

static uint8_t *locate(const struct frame *frame, const struct ir_value *value, size_t size) {
  enum ir_space space = value->attributes.space;
  uint64_t address = operand_of(frame, value, 0) + value->attributes.offset;
  if (space == IR_SPACE_GENERIC) {
    space = address >> 32 == IR_GENERIC_LOCAL_TAG     ? IR_SPACE_LOCAL
            : address >> 32 == IR_GENERIC_PRIVATE_TAG ? IR_SPACE_PRIVATE
                                                      : IR_SPACE_GLOBAL;
  }
  address &= low_bits(ir_address_bits(space));
  if (address > INTERPRETER_MEMORY_SIZE - size || address % MAX(value->attributes.alignment, 1)) {
    ck_abort_msg("line %u: bad address %#llx", value->location.line, (unsigned long long)address);
  }
  return frame->machine->interpreter->memory[memory_of(space)] + address;
}

static uint64_t run_load(struct frame *frame, const struct ir_value *value) {
  size_t size = value->bits / 8;
  const uint8_t *bytes = locate(frame, value, size * value->components);
  uint64_t **tuple = &frame->tuples[value->id];
  *tuple = *tuple ? *tuple : ARENA_ARRAY(frame->machine->arena, uint64_t, value->components);
  for (unsigned index = 0; index < value->components; index++) {
    memcpy(&(*tuple)[index], bytes + index * size, size);
  }
  return **tuple;
}

static void run_store(const struct frame *frame, const struct ir_value *value) {
  size_t size = ir_operand(value, 1)->bits / 8;
  uint8_t *bytes = locate(frame, value, size * (value->operand_count - 1));
  for (uint32_t index = 1; index < value->operand_count; index++) {
    uint64_t component = operand_of(frame, value, index);
    memcpy(bytes + (index - 1) * size, &component, size);
  }
}

static uint64_t run_atomic(const struct frame *frame, const struct ir_value *value) {
  uint8_t *bytes = locate(frame, value, value->bits / 8);
  uint64_t old = 0;
  memcpy(&old, bytes, value->bits / 8);
  uint64_t operand = operand_of(frame, value, 1);
  bool is_less = sign_extend(old, value->bits) < sign_extend(operand, value->bits);
  uint64_t outcomes[IR_ATOMIC_COUNT] = {
      [IR_ATOMIC_ADD] = old + operand,
      [IR_ATOMIC_SUBTRACT] = old - operand,
      [IR_ATOMIC_AND] = old & operand,
      [IR_ATOMIC_OR] = old | operand,
      [IR_ATOMIC_XOR] = old ^ operand,
      [IR_ATOMIC_MINIMUM_SIGNED] = is_less ? old : operand,
      [IR_ATOMIC_MINIMUM_UNSIGNED] = MIN(old, operand),
      [IR_ATOMIC_MAXIMUM_SIGNED] = is_less ? operand : old,
      [IR_ATOMIC_MAXIMUM_UNSIGNED] = MAX(old, operand),
      [IR_ATOMIC_EXCHANGE] = operand,
      [IR_ATOMIC_COMPARE_EXCHANGE] =
          old == operand_of(frame, value, value->operand_count - 1) ? operand : old,
  };
  memcpy(bytes, &outcomes[value->attributes.index], value->bits / 8);
  return old;
}

static uint64_t cast_space(const struct ir_value *value, uint64_t address) {
  enum ir_space from = value->attributes.index;
  if (ir_address_bits(from) == 64) {
    return value->bits == 32 && address == 0 ? IR_NARROW_NULL : address;
  }
  uint64_t tag = from == IR_SPACE_LOCAL ? IR_GENERIC_LOCAL_TAG : IR_GENERIC_PRIVATE_TAG;
  return address == IR_NARROW_NULL ? 0 : (tag << 32) + sign_extend(address, 32);
}

// The manuals allow 1 ULP, but 3 for Gen's reciprocal root and 2^29 for AMD's doubles.
static uint64_t worst_estimate(const struct ir_value *value, uint64_t operand,
                               enum estimate_error error) {
  unsigned bits = value->bits;
  double input = ir_decode_float(bits, operand);
  if (bits == 32 && fabs(input) < 0x1p-126) {
    input = copysign(0, input);
  }
  long double exact = value->opcode == IR_ESTIMATE_RECIPROCAL    ? 1.0L / input
                      : value->opcode == IR_ESTIMATE_SQUARE_ROOT ? sqrtl(input)
                                                                 : 1 / sqrtl(input);
  if (bits == 32 && fabsl(exact) < 0x1p-126) {
    exact = copysignl(0, exact);
  }
  if (!isfinite(exact) || exact == 0 || bits == 16) {
    return ir_encode_float(bits, exact);
  }
  int ulps = value->opcode == IR_ESTIMATE_RECIPROCAL_ROOT && bits == 32 ? 3 : 1;
  long double allowance = ldexpl(ulps, ilogbl(exact) - 23);
  long double bound = exact + copysignl(allowance, error == ESTIMATES_HIGH ? exact : -exact);
  uint64_t pattern = ir_encode_float(bits, bound);
  if (fabsl(ir_decode_float(bits, pattern) - exact) > allowance) {
    pattern += error == ESTIMATES_HIGH ? -1 : 1;
  }
  return pattern;
}

static uint64_t run_arithmetic(const struct frame *frame, const struct ir_value *value) {
  const struct interpreter *interpreter = frame->machine->interpreter;
  uint64_t operands[IR_MOST_FOLDED_OPERANDS] = {0};
  for (uint32_t index = 0; index < MIN(value->operand_count, ARRAY_LENGTH(operands)); index++) {
    operands[index] = operand_of(frame, value, index);
  }
  if (value->operand_count == 0) {
    return interpreter->work_item[value->opcode][value->attributes.index];
  }
  if (interpreter->estimates != ESTIMATES_EXACT &&
      (value->opcode == IR_ESTIMATE_RECIPROCAL || value->opcode == IR_ESTIMATE_SQUARE_ROOT ||
       value->opcode == IR_ESTIMATE_RECIPROCAL_ROOT)) {
    return worst_estimate(value, operands[0], interpreter->estimates);
  }
  uint64_t result;
  if (!ir_fold(value, operands, &result)) {
    ck_abort_msg("%s cannot be interpreted", ir_opcodes[value->opcode].name);
  }
  return result;
}

static uint64_t *run_function(struct machine *machine, const struct ir_function *function,
                              const uint64_t *parameters);

static uint64_t *all_operands(const struct frame *frame, const struct ir_value *value) {
  uint64_t *operands = ARENA_ARRAY(frame->machine->arena, uint64_t,
                                   MAX(value->operand_count, INTERPRETER_MOST_VALUES));
  for (uint32_t index = 0; index < value->operand_count; index++) {
    operands[index] = operand_of(frame, value, index);
  }
  return operands;
}

static uint64_t run_instruction(struct frame *frame, const struct ir_value *value) {
  const struct ir_attributes *attributes = &value->attributes;
  switch (value->opcode) {
  case IR_PARAMETER:
    return frame->parameters[attributes->index] >> (attributes->offset % 8 * 8);
  case IR_OBJECT_ADDRESS:
    return address_of(frame, attributes->object);
  case IR_LOAD:
    return run_load(frame, value);
  case IR_STORE:
    run_store(frame, value);
    return 0;
  case IR_ATOMIC:
    return run_atomic(frame, value);
  case IR_CAST_SPACE:
    return cast_space(value, operand_of(frame, value, 0));
  case IR_EXTRACT:
    return frame->tuples[ir_operand(value, 0)->id][attributes->index];
  case IR_READ_VARIABLE:
    return frame->variables[attributes->index];
  case IR_WRITE_VARIABLE:
    return frame->variables[attributes->index] = operand_of(frame, value, 0);
  case IR_CALL:
    frame->tuples[value->id] =
        run_function(frame->machine, attributes->callee, all_operands(frame, value));
    return 0;
  case IR_FENCE:
  case IR_BARRIER:
  case IR_FORCE_WIDTH:
    return 0;
  default:
    return run_arithmetic(frame, value);
  }
}

// All phis read before any writes.
static void enter(struct frame *frame, const struct ir_block *from, const struct ir_block *to,
                  uint64_t *incoming) {
  uint32_t edge = ir_predecessor_index(to, from);
  IR_EACH_PHI (phi, to) {
    incoming[phi->id] = operand_of(frame, phi, edge);
  }
  IR_EACH_PHI (phi, to) {
    frame->values[phi->id] = incoming[phi->id];
  }
}

static uint64_t *run_function(struct machine *machine, const struct ir_function *function,
                              const uint64_t *parameters) {
  struct arena *arena = machine->arena;
  struct frame frame = {.machine = machine,
                        .parameters = parameters,
                        .values = ARENA_ARRAY(arena, uint64_t, function->value_count),
                        .tuples = ARENA_ARRAY(arena, uint64_t *, function->value_count),
                        .variables = ARENA_ARRAY(arena, uint64_t, function->variable_count),
                        .addresses.arena = arena};
  uint64_t *incoming = ARENA_ARRAY(arena, uint64_t, function->value_count);
  uint64_t private_top = machine->tops[IR_SPACE_PRIVATE];
  const struct ir_block *block = function->blocks.items[0];
  while (true) {
    const struct ir_value *value = ir_first_after_phis(block);
    for (; value->next; value = value->next, machine->steps++) {
      frame.values[value->id] = run_instruction(&frame, value) & low_bits(value->bits);
    }
    if (value->opcode == IR_RETURN) {
      machine->tops[IR_SPACE_PRIVATE] = private_top;
      return all_operands(&frame, value);
    }
    if (value->opcode == IR_UNREACHABLE || ++machine->steps > MOST_STEPS) {
      ck_abort_msg("line %u: the function does not return", value->location.line);
    }
    const struct ir_block *next =
        block->successors[value->opcode == IR_BRANCH && !operand_of(&frame, value, 0)];
    enter(&frame, block, next, incoming);
    block = next;
  }
}

void interpret(struct interpreter *interpreter, const struct ir_function *function) {
  struct arena *arena = &function->context->scratch;
  struct arena_mark mark = arena_mark(arena);
  struct machine machine = {.interpreter = interpreter, .arena = arena, .addresses.arena = arena};
  for (size_t space = 0; space < ARRAY_LENGTH(machine.tops); space++) {
    machine.tops[space] = INTERPRETER_MEMORY_SIZE;
  }
  memcpy(interpreter->results, run_function(&machine, function, interpreter->parameters),
         sizeof interpreter->results);
  interpreter->executed += machine.steps;
  arena_rewind(arena, mark);
}

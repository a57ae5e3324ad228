#include "ir/opt_alias.h"

#include "ir/opt_passes.h"

enum { MOST_HOPEFUL_SWEEPS = 3, DEEPEST_NEW_VALUE = 4, MOST_SEPARATE_PARAMETERS = 64 };

#define UNVISITED UINT32_MAX
// Added to a label within this file, where the value may come from null instead.
#define OR_NULL (UINT32_C(1) << 31)

static uint32_t origin_within(const struct ir_origins *origins, const struct ir_value *value,
                              unsigned depth);

// Null and undefined pointers are never followed, so they go with any origin.
static uint32_t merge_origins(const struct ir_origins *origins, const struct ir_value *value,
                              unsigned depth) {
  uint32_t merged = UNVISITED;
  uint32_t or_null = 0;
  for (uint32_t index = value->opcode == IR_SELECT; index < value->operand_count; index++) {
    const struct ir_value *operand = ir_operand(value, index);
    if (operand->opcode == IR_UNDEFINED || (value->bits == 64 && ir_equals_constant(operand, 0))) {
      or_null |= ir_is_constant(operand) ? OR_NULL : 0;
      continue;
    }
    uint32_t origin = origin_within(origins, operand, depth);
    if (origin != UNVISITED) {
      or_null |= origin & OR_NULL;
      origin &= ~OR_NULL;
      merged = merged == UNVISITED || merged == origin ? origin : IR_MIXED_ORIGIN;
    }
  }
  return merged == UNVISITED ? IR_NO_ORIGIN : merged | (merged >= IR_FIRST_ORIGIN ? or_null : 0);
}

bool ir_is_plainly_offset(const struct ir_value *value) {
  switch (value->opcode) {
  case IR_CONSTANT:
  case IR_LOCAL_ID:
  case IR_ZERO_EXTEND:
  case IR_SIGN_EXTEND:
  case IR_SHIFT_LEFT:
  case IR_MULTIPLY:
  case IR_MULTIPLY_WIDE_SIGNED:
  case IR_MULTIPLY_WIDE_UNSIGNED:
    return true;
  default:
    return false;
  }
}

// What is added to null may be the pointer, as in `a * choice + b * (1 - choice)`.
static uint32_t origin_of_sum(uint32_t origin, const struct ir_value *addend) {
  bool is_offset = ir_is_plainly_offset(addend) &&
                   (addend->opcode != IR_MULTIPLY || ir_is_constant(ir_operand(addend, 1)));
  return origin != UNVISITED && origin & OR_NULL && !is_offset ? IR_MIXED_ORIGIN : origin;
}

// A distance stays one when it is scaled or masked, as in `a + (b - a) * choice`.
static bool is_made_from_distance(const struct ir_origins *origins, const struct ir_value *value,
                                  unsigned depth) {
  if (!origins->has_distances || value->bits == 1 || !ir_has_property(value, IR_PURE)) {
    return false;
  }
  for (uint32_t index = 0; index < value->operand_count; index++) {
    if (origin_within(origins, ir_operand(value, index), depth) == IR_MIXED_ORIGIN) {
      return true;
    }
  }
  return false;
}

static uint32_t origin_of_other(const struct ir_origins *origins, const struct ir_value *value,
                                unsigned depth) {
  uint32_t origin = origins->seed(origins->function, value);
  if (origin != IR_NO_ORIGIN) {
    return origin;
  }
  if (value->opcode == IR_CAST_SPACE) {
    return origin_within(origins, ir_operand(value, 0), depth);
  }
  return is_made_from_distance(origins, value, depth) ? IR_MIXED_ORIGIN : IR_NO_ORIGIN;
}

// Pointers may be subtracted at another width than their own.
static bool subtracts_resized_pointers(const struct ir_origins *origins,
                                       const struct ir_value *value, unsigned depth) {
  uint32_t ends[2];
  for (unsigned side = 0; side < 2; side++) {
    const struct ir_value *operand = ir_operand(value, side);
    bool is_resized = operand->opcode == IR_TRUNCATE || ir_is_extension(operand);
    ends[side] = is_resized ? origin_within(origins, ir_operand(operand, 0), depth) : IR_NO_ORIGIN;
  }
  return ends[0] != ends[1] || ends[0] == IR_MIXED_ORIGIN;
}

static uint32_t derive_origin(const struct ir_origins *origins, const struct ir_value *value,
                              unsigned depth) {
  if (value->opcode == IR_PHI || value->opcode == IR_SELECT) {
    return merge_origins(origins, value, depth);
  }
  if (value->opcode != IR_ADD && value->opcode != IR_SUBTRACT) {
    return origin_of_other(origins, value, depth);
  }
  uint32_t left = origin_within(origins, ir_operand(value, 0), depth);
  uint32_t right = origin_within(origins, ir_operand(value, 1), depth);
  if (value->opcode == IR_SUBTRACT && left >= IR_FIRST_ORIGIN && !((left ^ right) & ~OR_NULL)) {
    return IR_NO_ORIGIN;
  }
  if (value->opcode == IR_SUBTRACT && subtracts_resized_pointers(origins, value, depth)) {
    return IR_MIXED_ORIGIN;
  }
  // The distance between pointers of two origins can lead from any memory to any other, and a value
  // with no origin may still be a pointer.
  if (right == IR_NO_ORIGIN) {
    bool may_be_distance = value->opcode == IR_SUBTRACT && left != IR_NO_ORIGIN &&
                           !ir_is_plainly_offset(ir_operand(value, 1));
    return may_be_distance ? IR_MIXED_ORIGIN : origin_of_sum(left, ir_operand(value, 1));
  }
  return left == IR_NO_ORIGIN && value->opcode == IR_ADD
             ? origin_of_sum(right, ir_operand(value, 0))
             : IR_MIXED_ORIGIN;
}

static uint32_t origin_within(const struct ir_origins *origins, const struct ir_value *value,
                              unsigned depth) {
  if (ir_is_literal(value)) {
    return IR_NO_ORIGIN;
  }
  if (value->id < origins->count) {
    return origins->labels[value->id];
  }
  return depth && value->opcode != IR_PHI ? derive_origin(origins, value, depth - 1)
                                          : IR_MIXED_ORIGIN;
}

uint32_t ir_origin_of(const struct ir_origins *origins, const struct ir_value *value) {
  return origin_within(origins, value, DEEPEST_NEW_VALUE) & ~OR_NULL;
}

// Says whether the loops' phis were right to assume what they did.
static bool sweep(struct ir_origins *origins, bool is_hopeful) {
  const struct ir_function *function = origins->function;
  origins->has_distances |= !is_hopeful;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      bool is_carried = value->opcode == IR_PHI && ir_is_loop_header(block);
      origins->labels[value->id] =
          is_carried && !is_hopeful ? IR_MIXED_ORIGIN : derive_origin(origins, value, 0);
      origins->has_distances |=
          value->opcode == IR_SUBTRACT && origins->labels[value->id] == IR_MIXED_ORIGIN;
    }
  }
  VECTOR_EACH (loop, &function->loops) {
    IR_EACH_PHI (phi, (*loop)->header) {
      if (is_hopeful && origins->labels[phi->id] != derive_origin(origins, phi, 0)) {
        return false;
      }
    }
  }
  return true;
}

struct ir_origins ir_trace_origins(const struct ir_function *function, ir_origin_seed *seed) {
  size_t size = function->value_count * sizeof(uint32_t);
  struct ir_origins origins = {
      .function = function,
      .seed = seed,
      .labels =
          memset(arena_allocate_uncleared(&function->context->scratch, size), UINT8_MAX, size),
      .count = function->value_count,
  };
  unsigned count = 0;
  while (!sweep(&origins, count < MOST_HOPEFUL_SWEEPS)) {
    count++;
  }
  return origins;
}

static uint32_t argument_count(const struct ir_function *function) {
  return function->kernel ? function->kernel->arguments.count : MOST_SEPARATE_PARAMETERS;
}

uint32_t ir_memory_origin(const struct ir_function *function, const struct ir_value *value) {
  if (value->opcode == IR_OBJECT_ADDRESS) {
    const struct ir_object *object = value->attributes.object;
    return IR_FIRST_ORIGIN + argument_count(function) + 2 * object->index +
           (object->space == IR_SPACE_PRIVATE);
  }
  if (value->opcode != IR_PARAMETER) {
    return IR_NO_ORIGIN;
  }
  uint32_t index = value->attributes.index;
  bool is_pointer =
      function->kernel
          ? function->kernel->arguments.items[index].kind == IR_ARGUMENT_POINTER
          : index < MOST_SEPARATE_PARAMETERS && function->separate_parameters >> index & 1;
  return is_pointer ? IR_FIRST_ORIGIN + index : IR_NO_ORIGIN;
}

static bool is_private_object(const struct ir_function *function, uint32_t origin) {
  uint32_t first_object = IR_FIRST_ORIGIN + argument_count(function);
  return origin >= first_object && (origin - first_object) % 2;
}

// Of a label from ir_memory_origin: what inlining copied its private object from, or NULL.
static const struct ir_object *original_of(const struct ir_function *function, uint32_t origin) {
  uint32_t first_object = IR_FIRST_ORIGIN + argument_count(function);
  return is_private_object(function, origin)
             ? function->objects.items[(origin - first_object) / 2]->original
             : NULL;
}

// Of labels from ir_memory_origin: whether one pointer may reach what is written through another.
static bool may_share_memory(const struct ir_function *function, enum ir_space space,
                             uint32_t first, uint32_t second) {
  if (first == second || first < IR_FIRST_ORIGIN || second < IR_FIRST_ORIGIN) {
    return true;
  }
  // ir_share_objects will put these in one place, so neither keeps its bytes past the other's use.
  const struct ir_object *original = original_of(function, first);
  if (original && original == original_of(function, second)) {
    return true;
  }
  // Only a global buffer can be passed twice: each local argument gets memory of its own.
  if (space != IR_SPACE_GLOBAL || !function->kernel ||
      MIN(first, second) - IR_FIRST_ORIGIN >= argument_count(function)) {
    return false;
  }
  for (unsigned side = 0; side < 2; side++) {
    uint32_t index = (side ? second : first) - IR_FIRST_ORIGIN;
    if (index < argument_count(function) && function->kernel->arguments.items[index].is_restrict) {
      return false;
    }
  }
  return true;
}

static uint64_t find_separate_operands(const struct ir_origins *origins,
                                       const struct ir_value *call) {
  const struct ir_function *caller = origins->function;
  uint32_t labels[MOST_SEPARATE_PARAMETERS];
  uint64_t pointers = 0;
  uint64_t shared = 0;
  for (uint32_t index = 0; index < call->operand_count; index++) {
    uint32_t origin = ir_origin_of(origins, ir_operand(call, index));
    // It may be the distance between two of the others.
    if (origin == IR_MIXED_ORIGIN) {
      return 0;
    }
    bool is_passed_on = !caller->kernel && origin - IR_FIRST_ORIGIN < MOST_SEPARATE_PARAMETERS;
    if (index >= MOST_SEPARATE_PARAMETERS ||
        (!is_passed_on && !is_private_object(caller, origin))) {
      continue;
    }
    for (uint32_t other = 0; other < index; other++) {
      if (pointers >> other & 1 &&
          may_share_memory(caller, IR_SPACE_PRIVATE, labels[other], origin)) {
        shared |= UINT64_C(1) << other | UINT64_C(1) << index;
      }
    }
    labels[index] = origin;
    pointers |= UINT64_C(1) << index;
  }
  return pointers & ~shared;
}

void ir_narrow_separate_parameters(const struct ir_function *caller) {
  struct ir_origins origins = {0};
  IR_EACH_BLOCK (block, caller) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_CALL) {
        origins = origins.labels ? origins : ir_trace_origins(caller, ir_memory_origin);
        value->attributes.callee->separate_parameters &= find_separate_operands(&origins, value);
      }
    }
  }
}

bool ir_may_overlap(const struct ir_origins *origins, const struct ir_value *first,
                    const struct ir_value *second) {
  enum ir_space space = first->attributes.space;
  if (space != second->attributes.space) {
    return space == IR_SPACE_GENERIC || second->attributes.space == IR_SPACE_GENERIC;
  }
  const struct ir_value *base = ir_operand(first, 0);
  if (base == ir_operand(second, 0)) {
    int64_t distance = sign_extend(
        (uint64_t)second->attributes.offset - (uint64_t)first->attributes.offset, base->bits);
    return distance < ir_access_size(first) && distance > -(int64_t)ir_access_size(second);
  }
  return space == IR_SPACE_GENERIC ||
         may_share_memory(origins->function, space, ir_origin_of(origins, base),
                          ir_origin_of(origins, ir_operand(second, 0)));
}

unsigned ir_changed_spaces(const struct ir_value *value) {
  unsigned shared = 1 << IR_SPACE_GLOBAL | 1 << IR_SPACE_LOCAL;
  unsigned all = shared | 1 << IR_SPACE_PRIVATE;
  if (!(value->flags & IR_VOLATILE) &&
      (!ir_has_property(value, IR_EFFECT) || ir_has_property(value, IR_TERMINATOR))) {
    return 0;
  }
  switch (value->opcode) {
  case IR_LOAD:
  case IR_STORE:
  case IR_ATOMIC:
  case IR_BLOCK_WRITE:
    return value->attributes.space == IR_SPACE_GENERIC ? all : 1 << value->attributes.space & all;
  case IR_FENCE:
  case IR_BARRIER:
    return shared;
  case IR_FORCE_WIDTH:
  case IR_IMAGE_WRITE: // a buffer that backs the image sees it only after a fence
  case IR_PRINTF:
    return 0;
  case IR_CALL:
    return all & ~value->attributes.callee->preserved_spaces;
  default:
    return all;
  }
}

uint8_t *ir_spaces_changed_by_loops(const struct ir_function *function) {
  uint8_t *spaces = ARENA_ARRAY(&function->context->scratch, uint8_t, function->blocks.count);
  IR_EACH_BLOCK (block, function) {
    for (const struct ir_value *value = block->first; block->loop && value; value = value->next) {
      spaces[block->loop->header->index] |= ir_changed_spaces(value);
    }
  }
  for (uint32_t index = function->loops.count; index-- > 0;) {
    const struct ir_loop *loop = function->loops.items[index];
    if (loop->parent) {
      spaces[loop->parent->header->index] |= spaces[loop->header->index];
    }
  }
  return spaces;
}

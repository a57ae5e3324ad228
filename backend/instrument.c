// An access is described by its variable and its offset in that, so the simulator need not know how
// a target forms addresses. Where the variable is chosen at run time, its number and its address
// follow the pointer through phis and selects.
#include "backend/instrument.h"

#include "ir/opt_inline.h"
#include "ir/opt_passes.h"
#include "ir/pass.h"

enum { LARGEST_KERNEL = 4000000, MOST_PROBES = 1 << (OBJECT_PORT_OFFSET_BITS - 2) };

struct backend_pointer {
  struct ir_value *variable; // 32 bits; 0 if it is not known
  struct ir_value *base;     // 64 bits
};

struct ir_value *backend_port(struct backend_instrumenter *instrumenter, enum object_port port,
                              struct ir_value *offset) {
  struct ir_builder *builder = &instrumenter->builder;
  return ir_binary(
      builder, IR_ADD,
      ir_binary_constant(builder, IR_OR, instrumenter->lane, object_port_address(port)), offset);
}

struct ir_value *backend_read_port(struct backend_instrumenter *instrumenter,
                                   struct ir_value *address, const struct ir_value *shape) {
  return ir_insert(&instrumenter->builder,
                   &(struct ir_value){.opcode = IR_LOAD,
                                      .bits = shape->bits,
                                      .components = shape->components,
                                      .flags = IR_VOLATILE,
                                      .attributes.space = IR_SPACE_LOCAL,
                                      .attributes.alignment = MAX(shape->attributes.alignment, 1),
                                      IR_OPERANDS(address)});
}

void backend_write_port(struct backend_instrumenter *instrumenter, struct ir_value *address,
                        unsigned alignment, struct ir_value *const *values, unsigned count) {
  struct ir_value *operands[1 + IR_MOST_COMPONENTS] = {address};
  memcpy(operands + 1, values, count * sizeof(struct ir_value *));
  ir_insert(&instrumenter->builder, &(struct ir_value){.opcode = IR_STORE,
                                                       .flags = IR_VOLATILE,
                                                       .attributes.space = IR_SPACE_LOCAL,
                                                       .attributes.alignment = MAX(alignment, 1),
                                                       .operands = operands,
                                                       .operand_count = 1 + count});
}

void backend_post(struct backend_instrumenter *instrumenter, struct ir_value *const *words,
                  unsigned count) {
  uint32_t size = count * sizeof(uint32_t);
  struct ir_value *offset =
      ir_integer(&instrumenter->builder, 32, sizeof(struct object_mailbox) - size);
  backend_write_port(instrumenter, backend_port(instrumenter, OBJECT_PORT_MAILBOX, offset), size,
                     words, count);
}

void backend_trigger(struct backend_instrumenter *instrumenter, struct object_probe probe) {
  struct ir_builder *builder = &instrumenter->builder;
  struct object_debug *tables = &instrumenter->debug->tables;
  if (tables->probes.count == MOST_PROBES) {
    context_fail(builder->function->context, builder->function->location,
                 "kernel '%s' is too large to check: it needs over %d probes",
                 builder->function->name, MOST_PROBES);
  }
  struct ir_value *offset = ir_integer(builder, 32, 4 * (uint64_t)tables->probes.count);
  probe.location = builder->location;
  VECTOR_PUSH(&builder->function->context->arena, &tables->probes, probe);
  backend_write_port(instrumenter, backend_port(instrumenter, OBJECT_PORT_TRIGGER, offset), 4,
                     &instrumenter->lane, 1);
}

static struct ir_root root_of(const struct backend_instrumenter *instrumenter,
                              const struct ir_value *value) {
  return value->block ? instrumenter->roots[value->id] : (struct ir_root){IR_ROOT_NONE, NULL};
}

static struct backend_pointer pointer_of(struct backend_instrumenter *instrumenter,
                                         const struct ir_value *value) {
  struct ir_builder *builder = &instrumenter->builder;
  struct ir_root root = root_of(instrumenter, value);
  if (root.kind == IR_ROOT_ONE) {
    uint32_t number = backend_variable(instrumenter->debug, builder->function, root.value);
    return (struct backend_pointer){
        ir_integer(builder, 32, number),
        ir_resize(builder, IR_ZERO_EXTEND, 64, ir_insert(builder, root.value))};
  }
  if (root.kind == IR_ROOT_SEVERAL && instrumenter->pointers[value->id].base) {
    return instrumenter->pointers[value->id];
  }
  return (struct backend_pointer){ir_integer(builder, 32, 0), ir_integer(builder, 64, 0)};
}

// For a value with several roots that is no phi.
static void follow_pointer(struct backend_instrumenter *instrumenter,
                           const struct ir_value *value) {
  struct ir_builder *builder = &instrumenter->builder;
  struct backend_pointer *pointer = &instrumenter->pointers[value->id];
  if (value->opcode == IR_SELECT) {
    struct backend_pointer left = pointer_of(instrumenter, ir_operand(value, 1));
    struct backend_pointer right = pointer_of(instrumenter, ir_operand(value, 2));
    pointer->variable = ir_select(builder, ir_operand(value, 0), left.variable, right.variable);
    pointer->base = ir_select(builder, ir_operand(value, 0), left.base, right.base);
  } else if (value->operand_count == 1 ||
             root_of(instrumenter, ir_operand(value, 1)).kind == IR_ROOT_NONE) {
    *pointer = pointer_of(instrumenter, ir_operand(value, 0));
  } else if (value->opcode == IR_ADD &&
             root_of(instrumenter, ir_operand(value, 0)).kind == IR_ROOT_NONE) {
    *pointer = pointer_of(instrumenter, ir_operand(value, 1));
  }
}

static ir_value_vector begin_pointers(struct backend_instrumenter *instrumenter) {
  ir_value_vector phis = {0};
  IR_EACH_BLOCK (block, instrumenter->function) {
    IR_EACH_PHI (phi, block) {
      if (phi->id < instrumenter->value_count &&
          instrumenter->roots[phi->id].kind == IR_ROOT_SEVERAL) {
        VECTOR_PUSH(&instrumenter->function->context->scratch, &phis, phi);
      }
    }
  }
  VECTOR_EACH (phi, &phis) {
    struct ir_builder builder = ir_builder_before(instrumenter->function, *phi);
    struct backend_pointer *pointer = &instrumenter->pointers[(*phi)->id];
    pointer->variable = ir_phi(&builder, (*phi)->block, 32);
    pointer->base = ir_phi(&builder, (*phi)->block, 64);
  }
  return phis;
}

static void end_pointers(struct backend_instrumenter *instrumenter, const struct ir_value *phi) {
  const struct backend_pointer *own = &instrumenter->pointers[phi->id];
  for (uint32_t index = 0; index < phi->operand_count; index++) {
    instrumenter->builder =
        ir_builder_before(instrumenter->function, phi->block->predecessors.items[index]->last);
    struct backend_pointer pointer = pointer_of(instrumenter, ir_operand(phi, index));
    ir_add_phi_operand(instrumenter->function, own->variable, pointer.variable);
    ir_add_phi_operand(instrumenter->function, own->base, pointer.base);
  }
}

static struct ir_value *dword_of_first_lane(struct ir_builder *builder, struct ir_value *value) {
  return ir_insert(builder, &(struct ir_value){.opcode = IR_REGION,
                                               .bits = value->bits,
                                               .attributes.region.width = 1,
                                               IR_OPERANDS(value)});
}

static struct ir_value *of_first_lane(struct ir_builder *builder, struct ir_value *value) {
  struct ir_value *low =
      dword_of_first_lane(builder, ir_resize(builder, IR_ZERO_EXTEND, 32, value));
  return value->bits == 32
             ? low
             : ir_pack(builder, low,
                       dword_of_first_lane(builder, ir_convert(builder, IR_HIGH_HALF, 32, value)));
}

static bool is_block(const struct ir_value *value) {
  return value->opcode == IR_BLOCK_READ || value->opcode == IR_BLOCK_WRITE;
}

static struct backend_target target_of(struct backend_instrumenter *instrumenter,
                                       const struct ir_value *access) {
  struct ir_builder *builder = &instrumenter->builder;
  struct ir_value *address = ir_operand(access, 0);
  struct backend_target target = {
      .space = access->attributes.space,
      .size = ir_is_access(access)
                  ? ir_access_size(access)
                  : (access->bits ? access->bits : ir_operand(access, 1)->bits) / 8};
  const struct ir_value *root = root_of(instrumenter, address).value;
  if (root) {
    target.space = root->opcode == IR_OBJECT_ADDRESS
                       ? root->attributes.object->space
                       : builder->function->kernel->arguments.items[root->attributes.index].space;
  }
  if (is_block(access)) {
    struct ir_value *lane = ir_binary_constant(builder, IR_SHIFT_RIGHT_UNSIGNED, instrumenter->lane,
                                               OBJECT_PORT_OFFSET_BITS);
    lane = ir_binary(builder, IR_SUBTRACT, lane, of_first_lane(builder, lane));
    lane = ir_binary_constant(builder, IR_MULTIPLY, lane, target.size);
    address = ir_binary(builder, IR_ADD, of_first_lane(builder, address),
                        ir_resize(builder, IR_ZERO_EXTEND, address->bits, lane));
  }
  target.address = ir_binary_constant(builder, IR_ADD, address, access->attributes.offset);
  return target;
}

static bool needs_probe(const struct backend_instrumenter *instrumenter,
                        const struct ir_value *access, const struct backend_target *target) {
  const struct ir_value *address = ir_operand(access, 0);
  bool may_race = instrumenter->checks & OBJECT_CHECK_RACES && target->space != IR_SPACE_PRIVATE &&
                  target->space != IR_SPACE_CONSTANT;
  if (may_race || !(instrumenter->checks & OBJECT_CHECK_BOUNDS)) {
    return may_race;
  }
  if (address->opcode != IR_OBJECT_ADDRESS || is_block(access)) {
    return true;
  }
  const struct ir_object *object = address->attributes.object;
  uint64_t offset = access->attributes.offset;
  return offset >= object->size || target->size > object->size - offset ||
         offset % MAX(access->attributes.alignment, 1) != 0 ||
         (object->space == IR_SPACE_CONSTANT && ir_has_property(access, IR_EFFECT));
}

static struct ir_value *hash_of_stored(struct ir_builder *builder, const struct ir_value *store) {
  struct ir_value *hash = ir_integer(builder, 32, 0);
  for (uint32_t index = 1; index < store->operand_count; index++) {
    struct ir_value *value = ir_operand(store, index);
    // The fourth element of a 3-vector has no value.
    for (unsigned bit = 0; value->opcode != IR_UNDEFINED && bit < value->bits; bit += 32) {
      struct ir_value *word = bit ? ir_convert(builder, IR_HIGH_HALF, 32, value)
                                  : ir_resize(builder, IR_ZERO_EXTEND, 32, value);
      hash = ir_binary(builder, IR_ADD, ir_binary_constant(builder, IR_MULTIPLY, hash, 0x9e3779b1),
                       word);
    }
  }
  return hash;
}

static void probe_access(struct backend_instrumenter *instrumenter, const struct ir_value *access,
                         const struct backend_target *target) {
  struct ir_builder *builder = &instrumenter->builder;
  bool writes = ir_has_property(access, IR_EFFECT);
  bool is_atomic = access->opcode == IR_ATOMIC || access->flags & IR_INDIVISIBLE;
  struct backend_pointer pointer = pointer_of(instrumenter, ir_operand(access, 0));
  struct ir_value *offset = ir_binary(
      builder, IR_SUBTRACT, ir_resize(builder, IR_ZERO_EXTEND, 64, target->address), pointer.base);
  bool is_hashed = writes && !is_atomic && instrumenter->checks & OBJECT_CHECK_RACES &&
                   target->space != IR_SPACE_PRIVATE;
  struct ir_value *words[4] = {ir_convert(builder, IR_TRUNCATE, 32, offset),
                               [3] = pointer.variable};
  words[1] = ir_convert(builder, IR_HIGH_HALF, 32, offset);
  words[2] = is_hashed ? hash_of_stored(builder, access) : ir_integer(builder, 32, 0);
  backend_post(instrumenter, words, ARRAY_LENGTH(words));
  backend_trigger(
      instrumenter,
      (struct object_probe){
          .kind = (is_atomic ? OBJECT_PROBE_ATOMIC_READ : OBJECT_PROBE_READ) + writes,
          .space = backend_space(target->space),
          .size = target->size,
          .alignment = is_block(access) ? target->size : MAX(access->attributes.alignment, 1)});
}

static void probe_fence(struct backend_instrumenter *instrumenter, const struct ir_value *fence) {
  enum object_probe_kind kind = fence->opcode == IR_BARRIER     ? OBJECT_PROBE_BARRIER
                                : fence->flags & IR_INDIVISIBLE ? OBJECT_PROBE_SUB_GROUP_BARRIER
                                                                : OBJECT_PROBE_FENCE;
  unsigned spaces = (fence->attributes.index & IR_FENCE_LOCAL ? 1 << OBJECT_SPACE_LOCAL : 0) |
                    (fence->attributes.index & IR_FENCE_GLOBAL ? 1 << OBJECT_SPACE_GLOBAL : 0);
  if (kind == OBJECT_PROBE_BARRIER || instrumenter->checks & OBJECT_CHECK_RACES) {
    backend_trigger(instrumenter, (struct object_probe){.kind = kind, .space = spaces});
  }
}

static void instrument(struct backend_instrumenter *instrumenter, struct ir_value *value) {
  instrumenter->builder = ir_builder_before(instrumenter->function, value);
  if (instrumenter->roots[value->id].kind == IR_ROOT_SEVERAL) {
    follow_pointer(instrumenter, value);
  }
  bool is_access = ir_has_address(value) && !(value->flags & IR_DECLARES);
  struct backend_target target =
      is_access ? target_of(instrumenter, value) : (struct backend_target){0};
  if (instrumenter->checks & OBJECT_CHECK_UNINIT) {
    backend_shadow_instruction(instrumenter, value, is_access ? &target : NULL);
  }
  if (is_access && needs_probe(instrumenter, value, &target)) {
    probe_access(instrumenter, value, &target);
  } else if (value->opcode == IR_FENCE || value->opcode == IR_BARRIER) {
    probe_fence(instrumenter, value);
  }
}

static void instrument_function(struct ir_function *function,
                                struct backend_instrumenter *instrumenter) {
  struct ir_builder entry = ir_builder_before(function, function->blocks.items[0]->first);
  struct ir_value *lane = ir_insert(&entry, &(struct ir_value){.opcode = IR_LANE_ID, .bits = 32});
  instrumenter->lane = ir_binary_constant(&entry, IR_SHIFT_LEFT, lane, OBJECT_PORT_OFFSET_BITS);
  instrumenter->value_count = function->value_count;
  instrumenter->roots = ir_find_roots(function);
  instrumenter->pointers =
      ARENA_ARRAY(&function->context->scratch, struct backend_pointer, function->value_count);
  if (instrumenter->checks & OBJECT_CHECK_UNINIT) {
    backend_begin_shadows(instrumenter);
  }
  ir_value_vector phis = begin_pointers(instrumenter);
  ir_value_vector declarations = {0};
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode != IR_PHI) {
        instrument(instrumenter, value);
      }
      if (value->flags & IR_DECLARES) {
        VECTOR_PUSH(&function->context->scratch, &declarations, value);
      }
      value->flags &= ~(IR_INDIVISIBLE | IR_COPIES);
    }
  }
  VECTOR_EACH (phi, &phis) {
    end_pointers(instrumenter, *phi);
  }
  if (instrumenter->checks & OBJECT_CHECK_UNINIT) {
    backend_end_shadows(instrumenter);
  }
  VECTOR_EACH (value, &declarations) {
    ir_replace(*value, ir_constant(function, (*value)->bits, 0));
  }
}

// A built-in that only computes is left as a call, and its result depends on all its arguments. So
// its own branches and tables are not the user's concern.
static bool only_computes(const struct ir_function *function, const bool *stays_apart) {
  if (!function->is_builtin || function->must_inline) {
    return false;
  }
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_CALL && !stays_apart[value->attributes.callee->index]) {
        return false;
      }
      bool is_own = value->attributes.space == IR_SPACE_CONSTANT ||
                    (value->attributes.space == IR_SPACE_PRIVATE && function->objects.count);
      if ((ir_is_access(value) || value->opcode == IR_ATOMIC) && !is_own) {
        return false;
      }
    }
  }
  return true;
}

static bool is_checked(const struct ir_inlining_policy *policy, const struct ir_function *callee) {
  return !policy->stays_apart[callee->index];
}

struct ir_function *backend_instrument(struct backend_debug *debug,
                                       const struct ir_function *kernel, uint32_t checks) {
  struct context *context = debug->context;
  struct arena_mark mark = arena_mark(&context->scratch);
  bool *stays_apart = ARENA_ARRAY(&context->scratch, bool, kernel->index);
  for (uint32_t index = 0; index < kernel->index; index++) {
    stays_apart[index] = only_computes(kernel->module->functions.items[index], stays_apart);
  }
  struct ir_function *function = ir_create_function(context, kernel->module, kernel->name);
  function->location = kernel->location;
  function->index = kernel->index;
  function->kernel = kernel->kernel;
  function->awaits_lowering = true;
  if (!ir_inline_calls(function, kernel,
                       &(struct ir_inlining_policy){is_checked, stays_apart, LARGEST_KERNEL})) {
    context_fail(context, kernel->location,
                 "kernel '%s' is too large to check: it has over %d instructions with its calls "
                 "inlined",
                 kernel->name, LARGEST_KERNEL);
  }
  ir_share_objects(function);
  // A pointer that comes from memory may be any argument's.
  VECTOR_EACH (argument, &kernel->kernel->arguments) {
    if (argument->kind == IR_ARGUMENT_POINTER) {
      backend_variable(
          debug, function,
          &(struct ir_value){.opcode = IR_PARAMETER,
                             .attributes.index = argument - kernel->kernel->arguments.items});
    }
  }
  debug->tables.frame.checks = checks;
  instrument_function(function, &(struct backend_instrumenter){debug, function, .checks = checks});
  function->awaits_lowering = false;
  ir_finish_pass(function, "backend_instrument", mark);
  return function;
}

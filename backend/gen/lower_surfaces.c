// Gives accesses their surfaces. One whose buffer is known needs only a 32-bit offset.
//
// From Gen9 on, that buffer is an argument, which has at most 4 GiB, so the offset of any access
// within it fits. Other accesses keep their 64-bit addresses.
//
// Gen7 has none. A pointer there has its surface in the high half and its offset in the low one,
// so it can be chosen, stored and computed with like any number. Where the buffer is not known,
// the high half goes into the message's descriptor at run time.
#include "backend/gen/surfaces.h"

#include "ir/bases.h"
#include "ir/control_flow.h"
#include "ir/lower_expand.h"
#include "ir/opt_passes.h"
#include "object/gen7.h"

static bool is_buffer(const struct ir_argument *argument) {
  return argument->kind == IR_ARGUMENT_POINTER && argument->space != IR_SPACE_LOCAL;
}

// A check must see an offset that does not fit.
bool gen_binds_buffers(const struct backend_options *options, const struct ir_function *kernel) {
  return gen_is_gen7(options->target) || (!kernel->kernel->has_large_buffers && !options->checks &&
                                          kernel->kernel->arguments.count <= GEN_MOST_SURFACES);
}

const int *gen_number_surfaces(const struct backend_options *options,
                               const struct ir_function *kernel) {
  int *surfaces = ARENA_ARRAY(&kernel->context->arena, int, kernel->kernel->arguments.count);
  bool is_gen7 = gen_is_gen7(options->target);
  bool binds_buffers = gen_binds_buffers(options, kernel);
  int first = is_gen7 ? GEN7_FIRST_ARGUMENT_SURFACE : 0;
  int next = first;
  for (uint32_t index = 0; index < kernel->kernel->arguments.count; index++) {
    const struct ir_argument *argument = &kernel->kernel->arguments.items[index];
    bool is_bound =
        binds_buffers && is_buffer(argument) && (!is_gen7 || argument->space == IR_SPACE_GLOBAL);
    surfaces[index] = is_bound || argument->kind == IR_ARGUMENT_IMAGE ? next++ : -1;
  }
  if (next > GEN_MOST_SURFACES) {
    context_fail(kernel->context, kernel->location,
                 "kernel '%s' has more than the %d %s that %s allows", kernel->name,
                 GEN_MOST_SURFACES - first, is_gen7 ? "buffers and images" : "images",
                 is_gen7 ? "Gen7" : "Gen");
  }
  return surfaces;
}

static const struct ir_argument *argument_of(const struct ir_function *kernel,
                                             const struct ir_value *parameter) {
  return &kernel->kernel->arguments.items[parameter->attributes.index];
}

static unsigned surface_of(const int *surfaces, const struct ir_value *root) {
  if (root->opcode == IR_PARAMETER) {
    return MAX(surfaces[root->attributes.index], GEN7_CONSTANT_SURFACE);
  }
  return root->opcode == IR_PRINTF_BUFFER                      ? GEN7_PRINTF_SURFACE
         : root->attributes.object->space == IR_SPACE_CONSTANT ? GEN7_CONSTANT_SURFACE
                                                               : GEN7_VARIABLE_SURFACE;
}

// Intel's runtime may start the surface before the pointer: at a dword, or where the allocation
// does.
static struct ir_value *buffer_offset(struct ir_builder *builder, struct ir_value *root) {
  return ir_build(builder, &(struct ir_value){.opcode = IR_PARAMETER,
                                              .bits = 32,
                                              .attributes = {.index = root->attributes.index,
                                                             .offset = GEN_BUFFER_OFFSET_PIECE}});
}

static struct ir_value *gen7_start_of(struct ir_builder *builder, struct ir_value *root) {
  bool shares_surface = root->opcode == IR_PARAMETER
                            ? argument_of(builder->function, root)->space == IR_SPACE_CONSTANT
                            : root->opcode == IR_OBJECT_ADDRESS;
  return shares_surface ? LOW(root) : INTEGER(32, 0);
}

// Whether the value comes from 32 bits or fewer, and so is no pointer.
static bool is_index(const struct ir_value *value) {
  if ((value->opcode == IR_SHIFT_LEFT || value->opcode == IR_MULTIPLY) &&
      ir_is_constant(ir_operand(value, 1))) {
    uint64_t scale = ir_operand(value, 1)->attributes.constant;
    return scale < (value->opcode == IR_SHIFT_LEFT ? 16 : 1 << 16) &&
           ir_is_extension(ir_operand(value, 0));
  }
  return ir_is_extension(value);
}

static bool is_sum(const struct ir_value *value) {
  return value->opcode == IR_ADD || value->opcode == IR_SUBTRACT;
}

// Part of a regrouped sum may lie any distance from its buffer, until the rest is added.
static bool may_be_partial_sum(const struct ir_value *pointer) {
  bool is_choice = pointer->opcode == IR_PHI || pointer->opcode == IR_SELECT;
  for (uint32_t index = 0; is_choice && index < pointer->operand_count; index++) {
    if (is_sum(ir_operand(pointer, index))) {
      return true;
    }
  }
  return is_sum(pointer);
}

// An index does not change the surface, which is then uniform wherever the pointer is. A pointer
// that lies before its buffer has borrowed from its surface.
static void keep_surface_of_pointer(struct ir_builder *builder, struct ir_bases *bases,
                                    struct ir_value *access) {
  struct ir_value *address = ir_operand(access, 0);
  if (address->opcode != IR_ADD || access->attributes.space != IR_SPACE_GLOBAL ||
      is_index(ir_operand(address, 0)) == is_index(ir_operand(address, 1))) {
    return;
  }
  unsigned side = is_index(ir_operand(address, 1));
  struct ir_value *pointer = ir_operand(address, !side);
  if (may_be_partial_sum(pointer)) {
    return;
  }
  struct ir_value *offset =
      BINARY(ADD, LOW(pointer), ir_offset_of(bases, ir_operand(address, side)));
  access->operands[0] =
      PACK(IMMEDIATE(ADD, offset, access->attributes.offset),
           BINARY(ADD, HIGH(pointer), IMMEDIATE(SHIFT_RIGHT_UNSIGNED, LOW(pointer), 31)));
  access->attributes.offset = 0;
}

struct placer {
  struct ir_bases bases;
  const struct target *target;
  const int *surfaces;
};

// A surface moves no qwords, and joining dwords costs what the narrower address saves.
static bool prefers_address(const struct placer *placer, const struct ir_value *access) {
  unsigned bits = (access->opcode == IR_STORE ? ir_operand(access, 1) : access)->bits;
  return bits == 64 && (access->opcode == IR_ATOMIC || !placer->target->lacks_64_bit_integers);
}

static void place_access(struct placer *placer, struct ir_value *access) {
  struct ir_value *address = ir_operand(access, 0);
  const struct ir_value *root = ir_root_of(&placer->bases, address);
  struct ir_builder cursor = ir_builder_before(placer->bases.function, access);
  struct ir_builder *builder = &cursor;
  if (!gen_is_gen7(placer->target)) {
    if (!root || root->opcode != IR_PARAMETER || prefers_address(placer, access)) {
      return;
    }
  } else if (access->opcode == IR_ATOMIC && access->bits == 64) {
    context_fail(builder->function->context, access->location, "Gen7 has no 64-bit atomics");
  } else if (!root && access->attributes.space != IR_SPACE_CONSTANT) {
    keep_surface_of_pointer(builder, &placer->bases, access);
    return;
  }
  unsigned surface = root ? surface_of(placer->surfaces, root) : GEN7_CONSTANT_SURFACE;
  struct ir_value *offset = root ? ir_offset_of(&placer->bases, address) : LOW(address);
  access->operands[0] = PACK(gen_regroup_offset(builder, access, offset),
                             INTEGER(32, GEN_SURFACE_MARK | surface << GEN_SURFACE_MARK_SHIFT));
  if (access->attributes.space == IR_SPACE_GENERIC) {
    access->attributes.space = IR_SPACE_GLOBAL;
  }
}

static void place_accesses(struct ir_function *function, const struct target *target,
                           const int *surfaces) {
  ir_analyze_control_flow(function);
  struct placer placer = {ir_analyze_bases(function), target, .surfaces = surfaces};
  placer.bases.start_of = gen_is_gen7(target) ? gen7_start_of : buffer_offset;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (ir_has_address(value) && ir_operand(value, 0)->bits == 64) {
        place_access(&placer, value);
      }
    }
  }
  ir_remove_dead_code(function);
}

// A buffer argument that the kernel uses as a number.
struct buffer {
  struct ir_value *field;
  unsigned surface;
};

typedef VECTOR(struct buffer) buffer_vector;

// Arguments that are one buffer must be equal, so they take the surface of the first.
static struct ir_value *make_pointer(struct ir_builder *builder, buffer_vector *buffers,
                                     uint32_t index, int surface) {
  struct ir_value *zero = INTEGER(32, 0);
  struct ir_value *field = ir_build(
      builder, &(struct ir_value){.opcode = IR_PARAMETER, .bits = 32, .attributes.index = index});
  if (surface < 0) {
    return PACK(field, INTEGER(32, GEN7_CONSTANT_SURFACE));
  }
  struct ir_value *high = INTEGER(32, surface);
  for (uint32_t earlier = buffers->count; earlier-- > 0;) {
    high = SELECT(COMPARE(UNSIGNED, IR_EQUAL, field, buffers->items[earlier].field),
                  INTEGER(32, buffers->items[earlier].surface), high);
  }
  VECTOR_PUSH(&builder->function->context->scratch, buffers, (struct buffer){field, surface});
  return PACK(zero, SELECT(COMPARE(UNSIGNED, IR_EQUAL, field, zero), zero, high));
}

static bool is_buffer_parameter(const struct ir_function *kernel, const struct ir_value *value) {
  return value->opcode == IR_PARAMETER && is_buffer(argument_of(kernel, value));
}

// A value argument arrives whole, and its pieces must not overlap, so none stays wider than a
// dword.
static void split_parameter(struct ir_function *kernel, struct ir_value *parameter) {
  struct ir_builder cursor = ir_builder_before(kernel, parameter);
  struct ir_value half = {.opcode = IR_PARAMETER, .bits = 32, .attributes = parameter->attributes};
  struct ir_value *low = ir_insert(&cursor, &half);
  half.attributes.offset += 4;
  ir_replace(parameter, ir_pack(&cursor, low, ir_insert(&cursor, &half)));
}

// Afterwards, a pointer's parameter is the 32-bit field that the runtime writes.
static void make_pointers(struct ir_function *kernel, const int *surfaces) {
  struct arena *scratch = &kernel->context->scratch;
  ir_value_vector pieces = {0};
  IR_EACH_BLOCK (block, kernel) {
    IR_EACH_INSTRUCTION (value, block) {
      if (is_buffer_parameter(kernel, value)) {
        VECTOR_PUSH(scratch, &pieces, value);
      } else if (value->opcode == IR_PARAMETER && value->bits == 64 &&
                 argument_of(kernel, value)->kind == IR_ARGUMENT_VALUE) {
        split_parameter(kernel, value);
      }
    }
  }
  struct ir_value **pointers =
      ARENA_ARRAY(scratch, struct ir_value *, kernel->kernel->arguments.count);
  buffer_vector buffers = {0};
  struct ir_builder cursor = ir_builder_before(kernel, kernel->blocks.items[0]->first);
  struct ir_builder *builder = &cursor;
  VECTOR_EACH (piece, &pieces) {
    uint32_t index = (*piece)->attributes.index;
    pointers[index] =
        pointers[index] ? pointers[index] : make_pointer(builder, &buffers, index, surfaces[index]);
  }
  VECTOR_EACH (piece, &pieces) {
    cursor = ir_builder_before(kernel, *piece);
    struct ir_value *shifted = IMMEDIATE(SHIFT_RIGHT_UNSIGNED, pointers[(*piece)->attributes.index],
                                         8 * (*piece)->attributes.offset);
    ir_replace(*piece, ir_resize(builder, IR_ZERO_EXTEND, (*piece)->bits, shifted));
  }
}

void gen_lower_to_surfaces(struct ir_function *kernel, const struct backend_options *options) {
  if (!gen_binds_buffers(options, kernel)) {
    return;
  }
  struct arena_mark mark = arena_mark(&kernel->context->scratch);
  const int *surfaces = gen_number_surfaces(options, kernel);
  place_accesses(kernel, options->target, surfaces);
  if (gen_is_gen7(options->target)) {
    VECTOR_EACH (callee, &kernel->kernel->callees) {
      place_accesses(*callee, options->target, surfaces);
    }
    make_pointers(kernel, surfaces);
  }
  arena_rewind(&kernel->context->scratch, mark);
}

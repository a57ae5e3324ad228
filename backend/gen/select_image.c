// Image reads go through the sampler, which knows every format, and writes are typed messages.
#include "backend/gen/image.h"

#include "object/gen7.h"

enum { IMAGE_LATENCY = 300, COMPONENT_COUNT = 4, MOST_SAMPLERS = 16 };

struct gen_images {
  uint8_t *indices;         // by argument: in the binding table or the sampler table
  uint8_t *used_components; // by IR id
  uint32_t sampler_count;
  bool has_fence;
};

struct zebin_inline_sampler gen_literal_sampler(const struct ir_value *constant) {
  static const enum object_addressing modes[8] = {OBJECT_ADDRESS_NONE, OBJECT_ADDRESS_CLAMP_TO_EDGE,
                                                  OBJECT_ADDRESS_CLAMP, OBJECT_ADDRESS_REPEAT,
                                                  OBJECT_ADDRESS_MIRRORED_REPEAT};
  uint64_t bits = constant->attributes.constant;
  return (struct zebin_inline_sampler){.addressing = modes[(bits & IR_SAMPLER_ADDRESSING) >> 1],
                                       .is_linear = bits & IR_SAMPLER_LINEAR,
                                       .is_normalized = bits & IR_SAMPLER_NORMALIZED};
}

static uint32_t take_sampler(const struct gen_selector *selector) {
  const struct ir_function *kernel = selector->shared.source;
  if (selector->images->sampler_count == MOST_SAMPLERS) {
    context_fail(selector->context, kernel->location,
                 "kernel '%s' has more than the %u samplers that Gen allows", kernel->name,
                 MOST_SAMPLERS);
  }
  return selector->images->sampler_count++;
}

static bool reads_image(const struct ir_value *value) {
  return value->opcode == IR_IMAGE_SAMPLE || value->opcode == IR_IMAGE_READ;
}

// The runtime writes a table entry for every such argument, used or not.
void gen_bind_images(struct gen_selector *selector) {
  const struct ir_function *source = selector->shared.source;
  struct arena *arena = &selector->context->arena;
  struct zebin_kernel *zebin = selector->description->zebin;
  struct gen_images *images = selector->images = ARENA_NEW(arena, struct gen_images);
  images->indices = ARENA_ARRAY(arena, uint8_t, source->kernel->arguments.count);
  uint32_t image_count = 0;
  for (uint32_t index = 0; index < source->kernel->arguments.count; index++) {
    const struct ir_argument *argument = &source->kernel->arguments.items[index];
    if (selector->surfaces[index] >= 0) {
      images->indices[index] = selector->surfaces[index];
      image_count += argument->kind == IR_ARGUMENT_IMAGE;
      zebin->has_image_fence |=
          argument->kind == IR_ARGUMENT_IMAGE && argument->image_use == IR_IMAGE_READ_WRITE;
    } else if (argument->kind == IR_ARGUMENT_SAMPLER) {
      images->indices[index] = take_sampler(selector);
    } else {
      continue;
    }
    VECTOR_PUSH(arena, &zebin->bindings,
                (struct zebin_binding){.argument = index, .index = images->indices[index]});
  }
  if (image_count == 0) {
    return;
  }
  images->used_components = ARENA_ARRAY(arena, uint8_t, source->value_count);
  IR_EACH_BLOCK (block, source) {
    IR_EACH_INSTRUCTION (value, block) {
      images->has_fence |= (value->opcode == IR_FENCE || value->opcode == IR_BARRIER) &&
                           value->attributes.index & IR_FENCE_IMAGE;
      if (value->opcode == IR_EXTRACT && reads_image(ir_operand(value, 0))) {
        images->used_components[ir_operand(value, 0)->id] |= 1U << value->attributes.index;
      }
    }
  }
}

static const struct ir_argument *argument_of(const struct gen_selector *selector,
                                             const struct ir_value *parameter) {
  return &selector->shared.source->kernel->arguments.items[parameter->attributes.index];
}

bool gen_image_field(const struct gen_selector *selector, const struct ir_value *value,
                     struct zebin_field *field) {
  static const enum zebin_field_kind queries[IR_QUERY_COUNT] = {
      [IR_QUERY_WIDTH] = ZEBIN_FIELD_IMAGE_WIDTH,
      [IR_QUERY_HEIGHT] = ZEBIN_FIELD_IMAGE_HEIGHT,
      [IR_QUERY_DEPTH] = ZEBIN_FIELD_IMAGE_DEPTH,
      [IR_QUERY_ARRAY_SIZE] = ZEBIN_FIELD_IMAGE_ARRAY_SIZE,
      [IR_QUERY_CHANNEL_TYPE] = ZEBIN_FIELD_IMAGE_CHANNEL_TYPE,
      [IR_QUERY_CHANNEL_ORDER] = ZEBIN_FIELD_IMAGE_CHANNEL_ORDER,
  };
  if (value->opcode == IR_IMAGE_QUERY) {
    *field = (struct zebin_field){.kind = queries[value->attributes.index],
                                  .size = sizeof(uint32_t),
                                  .argument = ir_operand(value, 0)->attributes.index};
    return true;
  }
  if (value->opcode != IR_PARAMETER || value->bits != 32 || gen_is_gen7(selector->target) ||
      argument_of(selector, value)->kind != IR_ARGUMENT_SAMPLER) {
    return false;
  }
  *field = (struct zebin_field){.kind = value->attributes.offset == GEN_SAMPLER_SNAPS
                                            ? ZEBIN_FIELD_SAMPLER_SNAP
                                            : ZEBIN_FIELD_SAMPLER_NORMALIZED,
                                .size = sizeof(uint32_t),
                                .argument = value->attributes.index};
  return true;
}

static uint32_t sampler_index(struct gen_selector *selector, const struct ir_value *sampler) {
  struct gen_images *images = selector->images;
  struct zebin_kernel *zebin = selector->description->zebin;
  if (!ir_is_constant(sampler)) {
    return images->indices[sampler->attributes.index];
  }
  struct zebin_inline_sampler literal = gen_literal_sampler(sampler);
  VECTOR_EACH (known, &zebin->inline_samplers) {
    if (known->addressing == literal.addressing && known->is_linear == literal.is_linear &&
        known->is_normalized == literal.is_normalized) {
      return known->index;
    }
  }
  literal.index = take_sampler(selector);
  VECTOR_PUSH(&selector->context->arena, &zebin->inline_samplers, literal);
  return literal.index;
}

// Gen7's runtime lays an image buffer out in rows.
static void fold_into_rows(struct gen_selector *selector, struct machine_operand coordinates[2]) {
  struct machine_operand index = gen_in_register(selector, gen_retype(coordinates[0], GEN_TYPE_UD));
  for (unsigned axis = 0; axis < 2; axis++) {
    coordinates[axis] = gen_temporary(selector, true, GEN_TYPE_UD);
    uint32_t operand = axis ? __builtin_ctz(GEN7_IMAGE_BUFFER_WIDTH) : GEN7_IMAGE_BUFFER_WIDTH - 1;
    gen_emit(selector,
             &(struct gen_operation){axis ? GEN_SHR : GEN_AND, .result = coordinates[axis],
                                     .sources = {index, gen_immediate(GEN_TYPE_UD, operand)}});
  }
}

// Leaves out the zeros at the end, which the hardware supplies.
static unsigned gather_coordinates(struct gen_selector *selector, const struct ir_value *access,
                                   struct machine_operand *coordinates) {
  unsigned first = access->opcode == IR_IMAGE_SAMPLE ? 2 : 1;
  unsigned count = ir_coordinate_count(access->attributes.image.kind);
  while (count > 1 && ir_equals_constant(ir_operand(access, first + count - 1), 0)) {
    count--;
  }
  for (unsigned axis = 0; axis < count; axis++) {
    coordinates[axis] = gen_source(selector, ir_operand(access, first + axis), GEN_TYPE_D);
  }
  if (access->attributes.image.kind == IR_IMAGE_1D_BUFFER && gen_is_gen7(selector->target)) {
    fold_into_rows(selector, coordinates);
    return 2;
  }
  return count;
}

static void send(struct gen_selector *selector, const struct ir_value *access,
                 struct gen_message message, struct gen_operation operation) {
  message.surface = selector->images->indices[ir_operand(access, 0)->attributes.index];
  operation.opcode = GEN_SEND;
  operation.details.message = arena_copy(&selector->context->arena, &message, sizeof message);
  gen_emit(selector, &operation);
}

static void select_read(struct gen_selector *selector, const struct ir_value *read) {
  bool filters = read->opcode == IR_IMAGE_SAMPLE;
  bool is_gen7 = gen_is_gen7(selector->target);
  // From Gen9 on, a shorter response has the first components.
  unsigned used = selector->images->used_components[read->id] | 1;
  unsigned count = is_gen7 ? COMPONENT_COUNT : floor_log2(used) + 1;
  struct machine_operand coordinates[4] = {0};
  struct gen_message message = {
      .kind = filters ? GEN_MESSAGE_SAMPLE : GEN_MESSAGE_TEXEL,
      .component_mask = low_bits(count),
      .coordinate_count = gather_coordinates(selector, read, coordinates),
      .sampler = filters ? sampler_index(selector, ir_operand(read, 1)) : 0,
      .has_level = is_gen7 && !filters,
  };
  if (message.has_level) {
    memmove(coordinates + 2, coordinates + 1, 2 * sizeof *coordinates);
    coordinates[1] = gen_immediate(GEN_TYPE_D, 0);
    message.coordinate_count++;
  }
  for (unsigned axis = 0; axis < message.coordinate_count; axis++) {
    coordinates[axis] = gen_whole(selector, coordinates[axis], GEN_TYPE_D, true);
  }
  struct machine_operand response =
      gen_new_value(selector, (struct machine_shape){GEN_PER_LANE, count, 1}, GEN_TYPE_UD);
  bool is_read_only = argument_of(selector, ir_operand(read, 0))->image_use == IR_IMAGE_READ_ONLY;
  if (is_gen7 && !is_read_only && selector->images->has_fence) {
    context_fail(selector->context, read->location,
                 "Gen7 cannot flush the sampler's cache, so a kernel with an image fence cannot "
                 "read a read_write image");
  }
  struct gen_operation operation = {.result = response,
                                    .reads = is_read_only ? 0 : MACHINE_GLOBAL_MEMORY,
                                    .latency = IMAGE_LATENCY};
  gen_set_payloads(selector, &operation, coordinates, message.coordinate_count);
  send(selector, read, message, operation);

  struct machine_operand *components =
      ARENA_ARRAY(&selector->context->arena, struct machine_operand, COMPONENT_COUNT);
  for (unsigned index = 0; index < count; index++) {
    components[index] = count == 1 ? response : gen_temporary(selector, true, GEN_TYPE_D);
  }
  if (count > 1) {
    machine_emit(&selector->shared.cursor,
                 &(struct machine_instruction){.opcode = MACHINE_SPLIT,
                                               .results = components,
                                               .result_count = count,
                                               MACHINE_SOURCES(response)});
  }
  gen_selected(selector, read)->components = components;
}

// The one instruction that computes a component for this write alone, or NULL.
static struct machine_instruction *find_producer(struct gen_selector *selector,
                                                 const struct ir_value *component,
                                                 const struct ir_value *write) {
  bool is_plain =
      component->opcode == IR_SELECT ||
      (component->opcode >= IR_FLOAT_ADD && component->opcode <= IR_FUSED_MULTIPLY_ADD) ||
      component->opcode == IR_FLOAT_MINIMUM || component->opcode == IR_FLOAT_MAXIMUM;
  return is_plain && component->is_divergent ? gen_own_producer(selector, component, write) : NULL;
}

// A typed message has only eight lanes. The first coordinate is a payload by itself, so it needs no
// copy. Gen7's one payload has a header, which emission fills in, and all four coordinates.
static void select_write(struct gen_selector *selector, const struct ir_value *write) {
  enum { MOST_PARTS = 1 + (2 * COMPONENT_COUNT) };
  struct machine_operand parts[MOST_PARTS] = {{.kind = GEN_NULL}};
  struct machine_instruction *producers[MOST_PARTS] = {0};
  struct gen_message message = {
      .kind = GEN_MESSAGE_TYPED,
      .component_mask = low_bits(COMPONENT_COUNT),
      .coordinate_count = gather_coordinates(selector, write, parts + 1),
      .is_write = true,
      .has_header = gen_is_gen7(selector->target),
  };
  while (message.has_header && message.coordinate_count < COMPONENT_COUNT) {
    parts[++message.coordinate_count] = gen_immediate(GEN_TYPE_D, 0);
  }
  unsigned count = 1 + message.coordinate_count;
  for (uint32_t index = write->operand_count - COMPONENT_COUNT; index < write->operand_count;
       index++) {
    producers[count] = find_producer(selector, ir_operand(write, index), write);
    parts[count++] = gen_source(selector, ir_operand(write, index), GEN_TYPE_D);
  }
  struct gen_operation operation = {
      .details = {.most_lanes = 8}, .flags = MACHINE_EFFECT, .writes = MACHINE_GLOBAL_MEMORY};
  unsigned first = message.has_header ? 0 : 2;
  if (first) {
    operation.sources[0] = gen_whole(selector, parts[1], GEN_TYPE_D, true);
  }
  operation.sources[first > 0] =
      gen_collect_by_eights(selector, parts + first, producers + first, count - first, GEN_TYPE_D);
  send(selector, write, message, operation);
}

bool gen_select_image(struct gen_selector *selector, const struct ir_value *value) {
  if (reads_image(value)) {
    select_read(selector, value);
  } else if (value->opcode == IR_IMAGE_WRITE) {
    select_write(selector, value);
  }
  // The entry has placed a query.
  return reads_image(value) || value->opcode == IR_IMAGE_WRITE || value->opcode == IR_IMAGE_QUERY;
}

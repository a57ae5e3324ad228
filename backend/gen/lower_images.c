// Works around the sampler as Intel's own library does (BiFModule/Implementation/images.cl in IGC),
// in the IR, so that the optimiser shares and hoists the arithmetic. There are two flaws, both with
// nearest texels and a border, which Intel calls snapping: a coordinate just below 0 may give texel
// 0, and the border colour is wrong for integer formats.
//
// Afterwards every sample has float coordinates.
#include "backend/gen/image.h"
#include "ir/builder.h"

static struct ir_value *argument_property(struct ir_builder *builder, const struct target *target,
                                          const struct ir_value *sampler,
                                          enum gen_sampler_piece piece) {
  bool has_bits = gen_is_gen7(target);
  struct ir_value *field =
      ir_build(builder, &(struct ir_value){.opcode = IR_PARAMETER,
                                           .bits = 32,
                                           .attributes = {.index = sampler->attributes.index,
                                                          .offset = has_bits ? 0 : piece}});
  if (!has_bits) {
    return ir_compare_constant(builder, IR_COMPARE_UNSIGNED, IR_NOT_EQUAL, field, 0);
  }
  bool is_snap = piece == GEN_SAMPLER_SNAPS;
  return ir_compare_constant(builder, IR_COMPARE_UNSIGNED, IR_EQUAL,
                             ir_binary_constant(builder, IR_AND, field,
                                                is_snap ? IR_SAMPLER_ADDRESSING | IR_SAMPLER_LINEAR
                                                        : IR_SAMPLER_NORMALIZED),
                             is_snap ? IR_SAMPLER_BORDER : IR_SAMPLER_NORMALIZED);
}

static struct ir_value *snaps(struct ir_builder *builder, const struct target *target,
                              const struct ir_value *sampler) {
  if (!ir_is_constant(sampler)) {
    return argument_property(builder, target, sampler, GEN_SAMPLER_SNAPS);
  }
  struct zebin_inline_sampler literal = gen_literal_sampler(sampler);
  return ir_integer(builder, 1, !literal.is_linear && literal.addressing == OBJECT_ADDRESS_CLAMP);
}

static struct ir_value *is_normalized(struct ir_builder *builder, const struct target *target,
                                      const struct ir_value *sampler) {
  return ir_is_constant(sampler)
             ? ir_integer(builder, 1, gen_literal_sampler(sampler).is_normalized)
             : argument_property(builder, target, sampler, GEN_SAMPLER_IS_NORMALIZED);
}

static struct ir_value *query(struct ir_builder *builder, const struct ir_value *sample,
                              enum ir_image_query what) {
  struct ir_value model = {
      .opcode = IR_IMAGE_QUERY, .bits = 32, IR_OPERANDS(ir_operand(sample, 0))};
  model.attributes.index = what;
  model.attributes.image.kind = sample->attributes.image.kind;
  return ir_build(builder, &model);
}

static struct ir_value *integer_coordinate(struct ir_builder *builder, const struct target *target,
                                           const struct ir_value *sample, unsigned axis) {
  struct ir_image_access access = sample->attributes.image;
  struct ir_value *coordinate = ir_operand(sample, 2 + axis);
  bool is_layer = ir_is_image_array(access.kind) && axis + 1 == ir_coordinate_count(access.kind);
  if (access.has_float_coordinates && !is_layer) {
    struct ir_value *size = ir_convert(builder, IR_UNSIGNED_TO_FLOAT, 32,
                                       query(builder, sample, IR_QUERY_WIDTH + axis));
    coordinate = ir_select(builder, is_normalized(builder, target, ir_operand(sample, 1)),
                           ir_binary(builder, IR_FLOAT_MULTIPLY, coordinate, size), coordinate);
  }
  if (access.has_float_coordinates) {
    coordinate =
        ir_convert(builder, IR_FLOAT_TO_SIGNED, 32,
                   ir_unary(builder, is_layer ? IR_ROUND_TO_EVEN : IR_ROUND_DOWN, coordinate));
  }
  if (!is_layer) {
    return coordinate;
  }
  struct ir_value *last =
      ir_binary_constant(builder, IR_SUBTRACT, query(builder, sample, IR_QUERY_ARRAY_SIZE), 1);
  return ir_binary(builder, IR_MINIMUM_SIGNED,
                   ir_binary_constant(builder, IR_MAXIMUM_SIGNED, coordinate, 0), last);
}

// Outside the image, a load gives what OpenCL's border has.
static struct ir_value *load_nearest(struct ir_builder *builder, const struct target *target,
                                     const struct ir_value *sample) {
  struct ir_value *operands[4] = {ir_operand(sample, 0)};
  struct ir_value model = {.opcode = IR_IMAGE_READ,
                           .bits = sample->bits,
                           .components = sample->components,
                           .flags = sample->flags,
                           .operands = operands,
                           .operand_count = sample->operand_count - 1,
                           .attributes = sample->attributes};
  model.attributes.image.has_float_coordinates = false;
  for (unsigned axis = 0; axis + 1 < model.operand_count; axis++) {
    operands[1 + axis] = integer_coordinate(builder, target, sample, axis);
  }
  return ir_insert(builder, &model);
}

static void give_float_coordinates(struct ir_builder *builder, struct ir_value *sample,
                                   struct ir_value *must_snap) {
  struct ir_image_access *access = &sample->attributes.image;
  unsigned count = ir_coordinate_count(access->kind);
  for (unsigned axis = 0; axis < count; axis++) {
    struct ir_value *coordinate = ir_operand(sample, 2 + axis);
    if (!access->has_float_coordinates) {
      coordinate = ir_convert(builder, IR_SIGNED_TO_FLOAT, 32, coordinate);
    } else if (access->texel == IR_TEXEL_FLOAT && axis < count - ir_is_image_array(access->kind)) {
      struct ir_value *is_before =
          ir_compare(builder, IR_COMPARE_FLOAT, IR_LESS, coordinate, ir_float(builder, 32, 0));
      coordinate = ir_select(builder, ir_binary(builder, IR_AND, must_snap, is_before),
                             ir_float(builder, 32, -1), coordinate);
    }
    sample->operands[2 + axis] = coordinate;
  }
  access->has_float_coordinates = true;
}

// Integer texels through a sampler that only the launch knows: both ways are run, and one is kept.
struct alternative {
  struct ir_value *condition;
  struct ir_value *load;
};

static void lower_sample(struct ir_builder *builder, const struct target *target,
                         struct ir_value *sample, struct map *alternatives) {
  const struct ir_value *sampler = ir_operand(sample, 1);
  struct ir_image_access access = sample->attributes.image;
  struct ir_value *must_snap = snaps(builder, target, sampler);
  bool has_integers = access.texel != IR_TEXEL_FLOAT;
  bool stays_inside = !access.has_float_coordinates && ir_is_constant(sampler) &&
                      gen_literal_sampler(sampler).addressing == OBJECT_ADDRESS_NONE;
  if (stays_inside || (has_integers && ir_equals_constant(must_snap, 1))) {
    ir_replace(sample, load_nearest(builder, target, sample));
    return;
  }
  if (has_integers && !ir_is_constant(must_snap)) {
    struct alternative alternative = {must_snap, load_nearest(builder, target, sample)};
    map_put(alternatives, sample->id,
            arena_copy(alternatives->arena, &alternative, sizeof alternative));
  }
  give_float_coordinates(builder, sample, must_snap);
}

void gen_lower_images(struct ir_function *function, const struct target *target) {
  struct map alternatives = {.arena = &function->context->arena};
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_IMAGE_SAMPLE) {
        struct ir_builder builder = ir_builder_before(function, value);
        lower_sample(&builder, target, value, &alternatives);
      }
    }
  }
  if (alternatives.count == 0) {
    return;
  }
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      const struct alternative *alternative =
          value->opcode == IR_EXTRACT ? map_get(&alternatives, ir_operand(value, 0)->id) : NULL;
      if (alternative) {
        struct ir_builder builder = ir_builder_before(function, value);
        struct ir_value *loaded =
            ir_component(&builder, alternative->load, value->attributes.index);
        struct ir_value *sampled =
            ir_component(&builder, ir_operand(value, 0), value->attributes.index);
        ir_replace(value, ir_select(&builder, alternative->condition, loaded, sampled));
      }
    }
  }
}

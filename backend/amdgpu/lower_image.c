// What can be said of images in the IR, so that the optimiser shares and hoists it.
#include "backend/amdgpu/image.h"
#include "ir/builder.h"

// The dwords of an image's descriptor. The runtime adds those after the hardware's eight.
enum { HEIGHT_WORD = 2, DEPTH_WORD = 4, TYPE_WORD = 8, ORDER_WORD = 9, WIDTH_WORD = 10 };

static struct ir_value *load_word(struct ir_builder *builder, struct ir_value *descriptor,
                                  unsigned word) {
  return ir_build(
      builder, &(struct ir_value){
                   .opcode = IR_LOAD,
                   .bits = 32,
                   .flags = IR_INVARIANT,
                   IR_OPERANDS(descriptor),
                   .attributes = {.offset = 4 * word, .alignment = 4, .space = IR_SPACE_CONSTANT}});
}

// The hardware's sizes are stored less one.
static struct ir_value *size_field(struct ir_builder *builder, struct ir_value *word,
                                   unsigned shift, unsigned bits) {
  word = ir_binary_constant(builder, IR_SHIFT_RIGHT_UNSIGNED, word, shift);
  return ir_binary_constant(builder, IR_ADD,
                            ir_binary_constant(builder, IR_AND, word, low_bits(bits)), 1);
}

// `base` plus an entry of a table, whose length is a multiple of 8.
static struct ir_value *look_up(struct ir_builder *builder, uint32_t base, const uint8_t *table,
                                size_t length, struct ir_value *index) {
  struct ir_value *entries = NULL;
  for (size_t first = 0; first < length; first += 8) {
    uint64_t bytes;
    memcpy(&bytes, table + first, sizeof bytes);
    struct ir_value *these = ir_integer(builder, 64, bytes);
    struct ir_value *is_earlier =
        ir_compare_constant(builder, IR_COMPARE_UNSIGNED, IR_LESS, index, first);
    entries = entries ? ir_select(builder, is_earlier, entries, these) : these;
  }
  struct ir_value *shift =
      ir_binary_constant(builder, IR_SHIFT_LEFT, ir_binary_constant(builder, IR_AND, index, 7), 3);
  struct ir_value *entry = ir_convert(builder, IR_TRUNCATE, 32,
                                      ir_binary(builder, IR_SHIFT_RIGHT_UNSIGNED, entries, shift));
  return ir_binary_constant(builder, IR_ADD, ir_binary_constant(builder, IR_AND, entry, 0xff),
                            base);
}

static struct ir_value *query(struct ir_builder *builder, struct ir_value *image,
                              enum ir_image_query what) {
  // From HSA's numbers to OpenCL's.
  enum { FIRST_TYPE = 0x10d0, FIRST_ORDER = 0x10b0 };
  static const uint8_t types[16] = {0, 1, 2, 3, 15, 5, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14};
  static const uint8_t orders[24] = {1, 0,  10, 2,  11, 3,  4, 12, 5,  6,
                                     7, 19, 15, 16, 17, 18, 8, 9,  13, 14};
  switch (what) {
  case IR_QUERY_WIDTH:
    return load_word(builder, image, WIDTH_WORD);
  case IR_QUERY_HEIGHT:
    return size_field(builder, load_word(builder, image, HEIGHT_WORD), 14, 14);
  case IR_QUERY_CHANNEL_TYPE:
    return look_up(builder, FIRST_TYPE, types, sizeof types, load_word(builder, image, TYPE_WORD));
  case IR_QUERY_CHANNEL_ORDER:
    return look_up(builder, FIRST_ORDER, orders, sizeof orders,
                   load_word(builder, image, ORDER_WORD));
  default:
    return size_field(builder, load_word(builder, image, DEPTH_WORD), 0, 13);
  }
}

static struct ir_value *lacks_bit(struct ir_builder *builder, struct ir_value *word, uint32_t bit) {
  return ir_compare_constant(builder, IR_COMPARE_UNSIGNED, IR_EQUAL,
                             ir_binary_constant(builder, IR_AND, word, bit), 0);
}

struct sampling {
  struct ir_value *is_nearest;
  struct ir_value *is_normalized;
};

static struct sampling sampling_of(struct ir_builder *builder, struct ir_value *sampler) {
  if (ir_is_constant(sampler)) {
    uint64_t literal = sampler->attributes.constant;
    return (struct sampling){.is_nearest = ir_integer(builder, 1, !(literal & IR_SAMPLER_LINEAR)),
                             .is_normalized =
                                 ir_integer(builder, 1, literal & IR_SAMPLER_NORMALIZED)};
  }
  return (struct sampling){.is_nearest = lacks_bit(builder, load_word(builder, sampler, 2),
                                                   AMDGPU_SAMPLER_MAGNIFIES_LINEARLY),
                           .is_normalized = lacks_bit(builder, load_word(builder, sampler, 0),
                                                      AMDGPU_SAMPLER_UNNORMALIZED)};
}

// The texture unit rounds a position to 1/256 before it picks the nearest texel, where OpenCL
// takes the floor. A normalised coordinate goes back as the texel's centre, which no rounding
// moves.
static struct ir_value *snap_to_texel(struct ir_builder *builder, struct ir_value *image,
                                      struct sampling sampling, unsigned axis,
                                      struct ir_value *coordinate) {
  if (ir_equals_constant(sampling.is_nearest, 0)) {
    return coordinate;
  }
  struct ir_value *snapped;
  if (ir_equals_constant(sampling.is_normalized, 0)) {
    snapped = ir_unary(builder, IR_ROUND_DOWN, coordinate);
  } else {
    struct ir_value *size =
        ir_convert(builder, IR_UNSIGNED_TO_FLOAT, 32, query(builder, image, IR_QUERY_WIDTH + axis));
    size = ir_select(builder, sampling.is_normalized, size, ir_float(builder, 32, 1));
    snapped =
        ir_unary(builder, IR_ROUND_DOWN, ir_binary(builder, IR_FLOAT_MULTIPLY, coordinate, size));
    snapped = ir_binary(builder, IR_FLOAT_MULTIPLY,
                        ir_binary(builder, IR_FLOAT_ADD, snapped, ir_float(builder, 32, 0.5)),
                        ir_unary(builder, IR_ESTIMATE_RECIPROCAL, size));
  }
  return ir_select(builder, sampling.is_nearest, snapped, coordinate);
}

static void lower_sample(struct ir_builder *builder, struct ir_value *sample) {
  struct ir_image_access *access = &sample->attributes.image;
  struct ir_value *image = ir_operand(sample, 0);
  struct ir_value *sampler = ir_operand(sample, 1);
  unsigned count = ir_coordinate_count(access->kind);
  struct ir_value **coordinates = sample->operands + 2;
  if (!access->has_float_coordinates) {
    // With integers, OpenCL leaves a sampler nothing to decide but what lies outside the image.
    if (ir_is_constant(sampler) && !(sampler->attributes.constant & IR_SAMPLER_ADDRESSING) &&
        !ir_is_image_array(access->kind)) {
      memmove(sample->operands + 1, coordinates, count * sizeof *coordinates);
      sample->operand_count--;
      sample->opcode = IR_IMAGE_READ;
      return;
    }
    for (unsigned axis = 0; axis < count; axis++) {
      coordinates[axis] =
          ir_convert(builder, IR_SIGNED_TO_FLOAT, 32, ir_resolve(coordinates[axis]));
    }
    access->has_float_coordinates = true;
    return;
  }
  struct sampling sampling = sampling_of(builder, sampler);
  for (unsigned axis = 0; axis < count; axis++) {
    struct ir_value *coordinate = ir_resolve(coordinates[axis]);
    coordinates[axis] = ir_is_image_array(access->kind) && axis == count - 1
                            ? ir_unary(builder, IR_ROUND_TO_EVEN, coordinate)
                            : snap_to_texel(builder, image, sampling, axis, coordinate);
  }
}

void amdgpu_lower_images(struct ir_function *function) {
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      struct ir_builder builder = ir_builder_before(function, value);
      if (value->opcode == IR_IMAGE_QUERY) {
        ir_replace(value, query(&builder, ir_operand(value, 0), value->attributes.index));
      } else if (value->opcode == IR_IMAGE_SAMPLE) {
        lower_sample(&builder, value);
      }
    }
  }
}

// The descriptors of images and samplers, as ROCm's runtime builds them for a kernel's arguments.
#include "sim/amdgpu/descriptors.h"

#include "support/bits.h"

enum { SELECT_ZERO, SELECT_ONE, SELECT_X = 4, SELECT_Y, SELECT_Z, SELECT_W };
enum { NUMBER_SRGB = 9 };

// In the order of HSA's numbers for them, with a gap for each that OpenCL C lacks here.
static const struct order {
  uint16_t order; // enum sim_channel_order
  uint8_t channel_count;
  uint8_t selects[4];
} orders[] = {
#define ORDER(name, count, r, g, b, a)                                                             \
  {                                                                                                \
    SIM_ORDER_##name, count, {                                                                     \
      SELECT_##r, SELECT_##g, SELECT_##b, SELECT_##a                                               \
    }                                                                                              \
  }
    ORDER(A, 1, ZERO, ZERO, ZERO, X),     ORDER(R, 1, X, ZERO, ZERO, ONE),
    ORDER(RX, 2, X, ZERO, ZERO, ONE),     ORDER(RG, 2, X, Y, ZERO, ONE),
    ORDER(RGX, 4, X, Y, ZERO, ONE),       ORDER(RA, 2, X, ZERO, ZERO, Y),
    ORDER(RGB, 4, Z, Y, X, ONE),          ORDER(RGBX, 4, Z, Y, X, ONE),
    ORDER(RGBA, 4, X, Y, Z, W),           ORDER(BGRA, 4, Z, Y, X, W),
    ORDER(ARGB, 4, Y, Z, W, X),           ORDER(ABGR, 4, W, Z, Y, X),
    [14] = ORDER(SRGBA, 4, X, Y, Z, W),   ORDER(SBGRA, 4, Z, Y, X, W),
    ORDER(INTENSITY, 1, X, X, X, X),      ORDER(LUMINANCE, 1, X, X, X, ONE),
    ORDER(DEPTH, 1, X, ZERO, ZERO, ZERO),
#undef ORDER
};

// Likewise. The hardware's data formats are for one, two and four channels.
static const struct type {
  uint16_t type; // enum sim_channel_type
  uint8_t data_formats[3];
} types[] = {
    {SIM_TYPE_SNORM_INT8, {1, 3, 10}},
    {SIM_TYPE_SNORM_INT16, {2, 5, 12}},
    {SIM_TYPE_UNORM_INT8, {1, 3, 10}},
    {SIM_TYPE_UNORM_INT16, {2, 5, 12}},
    [5] = {SIM_TYPE_UNORM_SHORT_555, {0, 0, 17}},
    {SIM_TYPE_UNORM_SHORT_565, {0, 0, 16}},
    {SIM_TYPE_UNORM_INT_101010, {0, 0, 9}},
    {SIM_TYPE_SIGNED_INT8, {1, 3, 10}},
    {SIM_TYPE_SIGNED_INT16, {2, 5, 12}},
    {SIM_TYPE_SIGNED_INT32, {4, 11, 14}},
    {SIM_TYPE_UNSIGNED_INT8, {1, 3, 10}},
    {SIM_TYPE_UNSIGNED_INT16, {2, 5, 12}},
    {SIM_TYPE_UNSIGNED_INT32, {4, 11, 14}},
    {SIM_TYPE_HALF_FLOAT, {2, 5, 12}},
    {SIM_TYPE_FLOAT, {4, 11, 14}},
};

static uint32_t number_format(struct sim_image_format format) {
  static const uint8_t formats[] = {[SIM_NUMBER_UNORM] = 0,
                                    [SIM_NUMBER_SNORM] = 1,
                                    [SIM_NUMBER_UNSIGNED] = 4,
                                    [SIM_NUMBER_SIGNED] = 5,
                                    [SIM_NUMBER_FLOAT] = 7};
  bool is_srgb = format.order == SIM_ORDER_SRGBA || format.order == SIM_ORDER_SBGRA;
  return is_srgb ? NUMBER_SRGB : formats[sim_channel_number(format.type)];
}

// RDNA has one field for both formats. The number formats of a data format are consecutive.
static uint32_t combined_format(const struct target *target, uint32_t data_format,
                                uint32_t number) {
  static const uint8_t rdna2[] = {[1] = 1, 7,  14, 16,        23,         [9] = 50,
                                  56,      58, 65, [14] = 71, [16] = 133, 134};
  static const uint8_t rdna3[] = {[1] = 1, 7,  14, 16,        23,        [9] = 36,
                                  42,      44, 51, [14] = 57, [16] = 68, 69};
  if (number == NUMBER_SRGB) {
    return target->generation >= 110 ? 66 : 130;
  }
  return (target->generation >= 110 ? rdna3 : rdna2)[data_format] + MIN(number, 6);
}

// The order in which the border colour's channels are stored.
static uint32_t border_order(const uint8_t selects[4]) {
  enum { XYZW, XWYZ, WZYX, WXYZ, ZYXW, YXWZ };
  if (selects[3] == SELECT_X) {
    return selects[2] == SELECT_Y ? WZYX : selects[0] == SELECT_X ? XYZW : WXYZ;
  }
  if (selects[0] == SELECT_X) {
    return selects[1] == SELECT_Y ? XYZW : XWYZ;
  }
  return selects[2] == SELECT_X ? ZYXW : YXWZ;
}

// What the generations store in different places.
struct layout {
  uint32_t data_format;
  uint32_t number_format;
  uint32_t border_order;
  uint32_t texel_size;
  uint32_t width; // these four are one less than their values
  uint32_t height;
  uint32_t depth;
  uint32_t pitch;
};

static void lay_out_for_gcn(const struct sim_image *image, struct layout layout, uint32_t *words) {
  if (image->is_buffer) {
    words[3] |= layout.number_format << 12 | layout.data_format << 15;
    return;
  }
  words[1] |= layout.data_format << 20 | layout.number_format << 26;
  words[2] = layout.width | layout.height << 14;
  words[4] = layout.depth | (layout.pitch & 0xffff) << 13;
}

static void lay_out_for_rdna(const struct target *target, const struct sim_image *image,
                             struct layout layout, uint32_t *words) {
  uint32_t format = combined_format(target, layout.data_format, layout.number_format);
  uint32_t resource_level = target->generation < 110;
  if (image->is_buffer) {
    words[3] |= (format & low_bits(6 + resource_level)) << 12 | (layout.texel_size & 3) << 21 |
                resource_level << 24;
    return;
  }
  words[1] |= format << 20 | layout.width << 30;
  words[2] = layout.width >> 2 | layout.height << 14 | resource_level << 31;
  words[3] |= layout.border_order << 25;
  words[4] = image->is_array || image->dimension_count == 3 ? layout.depth : layout.pitch & 0x3fff;
}

bool sim_amdgpu_describe_image(const struct target *target, const struct sim_image *image,
                               uint32_t words[IMAGE_OBJECT_WORDS]) {
  enum { LARGEST_SIDE = 1 << 14, LARGEST_DEPTH = 1 << 13, TYPE_1D = 8, TYPE_1D_ARRAY = 12 };
  uint32_t order = 0;
  uint32_t type = 0;
  while (order < ARRAY_LENGTH(orders) && orders[order].order != image->format.order) {
    order++;
  }
  while (type < ARRAY_LENGTH(types) && types[type].type != image->format.type) {
    type++;
  }
  uint32_t texel_size = sim_texel_size(image->format);
  uint32_t depth = MAX(image->is_array ? image->layer_count : image->size[2], 1);
  if (order == ARRAY_LENGTH(orders) || type == ARRAY_LENGTH(types) || !texel_size ||
      (!image->is_buffer && MAX(image->size[0], image->size[1]) > LARGEST_SIDE) ||
      depth > LARGEST_DEPTH) {
    return false;
  }
  const uint8_t *selects = orders[order].selects;
  struct layout layout = {
      .data_format = types[type].data_formats[orders[order].channel_count / 2],
      .number_format = number_format(image->format),
      .border_order = border_order(selects),
      .texel_size = texel_size,
      .width = image->size[0] - 1,
      .height = MAX(image->size[1], 1) - 1,
      .depth = depth - 1,
      .pitch = MAX(image->row_pitch / texel_size, 1) - 1,
  };
  memset(words, 0, IMAGE_OBJECT_WORDS * sizeof *words);
  words[3] = selects[0] | selects[1] << 3 | selects[2] << 6 | selects[3] << 9;
  if (image->is_buffer) {
    words[0] = (uint32_t)image->address;
    words[1] = image->address >> 32 | texel_size << 16;
    words[2] = image->size[0] * texel_size;
  } else {
    words[0] = image->address >> 8;
    words[1] = image->address >> 40;
    words[3] |= ((image->is_array ? TYPE_1D_ARRAY : TYPE_1D) + image->dimension_count - 1U) << 28;
  }
  if (target->generation >= 100) {
    lay_out_for_rdna(target, image, layout, words);
  } else {
    lay_out_for_gcn(image, layout, words);
  }
  words[8] = type;
  words[9] = order;
  words[10] = image->size[0];
  return true;
}

enum {
  CLAMP_MASK = 7,
  CLAMP_EVERY_AXIS = 1 | 1 << 3 | 1 << 6,
  UNNORMALIZED = 1 << 15,
  TRUNCATES = 1 << 27,
  LARGEST_DETAIL = 0xfff << 12,
  FILTERS_MASK = 0xf << 20, // magnifying and minifying
  FILTERS_LINEAR = 0x5 << 20,
};

static const uint8_t clamp_modes[] = {
    [OBJECT_ADDRESS_NONE] = 0,   [OBJECT_ADDRESS_CLAMP_TO_EDGE] = 2,   [OBJECT_ADDRESS_CLAMP] = 6,
    [OBJECT_ADDRESS_REPEAT] = 0, [OBJECT_ADDRESS_MIRRORED_REPEAT] = 1,
};

void sim_amdgpu_describe_sampler(struct sim_sampler sampler, uint32_t words[SAMPLER_WORDS]) {
  words[0] = clamp_modes[sampler.addressing] * CLAMP_EVERY_AXIS |
             (sampler.is_normalized ? 0 : UNNORMALIZED);
  words[1] = LARGEST_DETAIL;
  words[2] = sampler.is_linear ? FILTERS_LINEAR : 0;
  words[3] = 0;
}

bool sim_amdgpu_unpack_sampler(const uint32_t words[SAMPLER_WORDS],
                               struct sampler_descriptor *descriptor) {
  enum { BORDER_SHIFT = 30, OPAQUE_BLACK = 1, REDUCTION_MASK = 3 << 29 };
  uint32_t clamp = words[0] & CLAMP_MASK;
  uint32_t filters = words[2] & FILTERS_MASK;
  *descriptor = (struct sampler_descriptor){
      .sampler = {.is_normalized = !(words[0] & UNNORMALIZED),
                  .is_linear = filters != 0,
                  .has_opaque_border = words[3] >> BORDER_SHIFT == OPAQUE_BLACK},
      .truncates = words[0] & TRUNCATES,
  };
  for (enum object_addressing mode = OBJECT_ADDRESS_NONE + 1; mode < ARRAY_LENGTH(clamp_modes);
       mode++) {
    if (clamp_modes[mode] == clamp) {
      descriptor->sampler.addressing = mode;
    }
  }
  return descriptor->sampler.addressing != OBJECT_ADDRESS_NONE &&
         (words[0] & CLAMP_MASK * CLAMP_EVERY_AXIS) == clamp * CLAMP_EVERY_AXIS &&
         (filters == 0 || filters == FILTERS_LINEAR) && !(words[0] & REDUCTION_MASK) &&
         words[3] >> BORDER_SHIFT <= OPAQUE_BLACK;
}

// Texels as they are stored, to and from what a kernel sees.
#include "sim/image.h"

#include "support/bits.h"
#include "support/rounding.h"

#include <math.h>

enum { ALPHA = 3 };

struct channel_type {
  enum sim_number number;
  uint8_t bits;
  uint8_t packed_size;
};

// Where a stored channel lies in its texel.
struct channel {
  uint8_t start;
  uint8_t bits;
};

#define INLINE static inline __attribute__((always_inline))

INLINE const char *channels_of(enum sim_channel_order order) {
  static const char table[][5] = {
#define X(name, value, channels) [(value) - SIM_ORDER_R] = {channels},
      SIM_CHANNEL_ORDERS(X)
#undef X
  };
  uint32_t row = order - SIM_ORDER_R;
  return row < ARRAY_LENGTH(table) ? table[row] : "";
}

INLINE unsigned stored_count(enum sim_channel_order order) {
  const char *channels = channels_of(order);
  unsigned count = 0;
#pragma GCC unroll 4
  for (unsigned position = 0; position < 4; position++) {
    count += *channels && channels[position] && channels[position] != 'x';
  }
  return count;
}

INLINE struct channel_type describe(enum sim_channel_type type) {
  static const struct channel_type table[] = {
#define X(name, value, number, bits, packed_size)                                                  \
  [(value) - SIM_TYPE_SNORM_INT8] = {SIM_NUMBER_##number, bits, packed_size},
      SIM_CHANNEL_TYPES(X)
#undef X
  };
  uint32_t row = type - SIM_TYPE_SNORM_INT8;
  return row < ARRAY_LENGTH(table) ? table[row] : (struct channel_type){0};
}

static bool is_srgb(enum sim_channel_order order) {
  return order == SIM_ORDER_SRGBA || order == SIM_ORDER_SBGRA;
}

enum sim_number sim_channel_number(enum sim_channel_type type) {
  return describe(type).number;
}

INLINE uint32_t texel_size(struct sim_image_format format) {
  struct channel_type type = describe(format.type);
  if (format.order == SIM_ORDER_RGB || format.order == SIM_ORDER_RGBX || type.packed_size) {
    return format.order == SIM_ORDER_RGB || format.order == SIM_ORDER_RGBX ? type.packed_size : 0;
  }
  if (is_srgb(format.order) && format.type != SIM_TYPE_UNORM_INT8) {
    return 0;
  }
  return stored_count(format.order) * type.bits / 8;
}

INLINE struct channel channel_at(struct sim_image_format format, unsigned position) {
  struct channel_type type = describe(format.type);
  if (!type.packed_size) {
    return (struct channel){.start = position * type.bits, .bits = type.bits};
  }
  // Blue is in the lowest bits.
  unsigned extra_green = format.type == SIM_TYPE_UNORM_SHORT_565;
  return (struct channel){.start = (2 - position) * type.bits + (position == 0 ? extra_green : 0),
                          .bits = type.bits + (position == 1 ? extra_green : 0)};
}

// A bit for each component that a stored channel gives.
INLINE unsigned components_of(char channel) {
  static const uint8_t sets[] = {['r'] = 1, ['g'] = 2, ['b'] = 4, ['a'] = 8, ['L'] = 7, ['I'] = 15};
  return sets[(unsigned char)channel];
}

INLINE uint32_t decode(enum sim_number number, uint32_t stored, unsigned bits) {
  switch (number) {
  case SIM_NUMBER_UNORM:
    return float_to_bits((float)stored / (float)low_bits(bits));
  case SIM_NUMBER_SNORM:
    return float_to_bits(MAX((float)sign_extend(stored, bits) / (float)low_bits(bits - 1), -1));
  case SIM_NUMBER_SIGNED:
    return sign_extend(stored, bits);
  case SIM_NUMBER_FLOAT:
    return bits == 16 ? float_to_bits(half_to_float(stored)) : stored;
  default:
    return stored;
  }
}

INLINE uint32_t encode(enum sim_number number, uint32_t component, unsigned bits) {
  float value = isnan(float_from_bits(component)) ? 0 : float_from_bits(component);
  int64_t largest_signed = low_bits(bits - 1);
  switch (number) {
  case SIM_NUMBER_UNORM:
    return lrintf(MIN(MAX(value, 0), 1) * (float)low_bits(bits));
  case SIM_NUMBER_SNORM:
    return lrintf(MIN(MAX(value, -1), 1) * (float)largest_signed);
  case SIM_NUMBER_SIGNED:
    return MIN(MAX((int32_t)component, -largest_signed - 1), largest_signed);
  case SIM_NUMBER_FLOAT:
    return bits == 16 ? round_to_half(float_from_bits(component), ROUND_NEAREST_EVEN) : component;
  default:
    return MIN(component, low_bits(bits));
  }
}

INLINE union sim_texel unpack(struct sim_image_format format, const uint8_t *bytes) {
  enum sim_number number = describe(format.type).number;
  bool is_integer = number == SIM_NUMBER_SIGNED || number == SIM_NUMBER_UNSIGNED;
  union sim_texel texel = {.bits[ALPHA] = is_integer ? 1 : float_to_bits(1)};
  uint32_t words[4] = {0};
  memcpy(words, bytes, texel_size(format));
  const char *channels = channels_of(format.order);
#pragma GCC unroll 4
  for (unsigned position = 0; position < stored_count(format.order); position++) {
    struct channel channel = channel_at(format, position);
    uint32_t stored = words[channel.start / 32] >> channel.start % 32 & low_bits(channel.bits);
    uint32_t value = decode(number, stored, channel.bits);
#pragma GCC unroll 4
    for (unsigned component = 0; component < 4; component++) {
      if (components_of(channels[position]) >> component & 1) {
        texel.bits[component] = value;
      }
    }
  }
  for (unsigned colour = 0; is_srgb(format.order) && colour < ALPHA; colour++) {
    double value = texel.floats[colour];
    texel.floats[colour] =
        (float)(value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4));
  }
  return texel;
}

INLINE void pack(struct sim_image_format format, union sim_texel texel, uint8_t *bytes) {
  for (unsigned colour = 0; is_srgb(format.order) && colour < ALPHA; colour++) {
    double value = texel.floats[colour];
    texel.floats[colour] =
        (float)(value < 0.0031308 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055);
  }
  uint32_t words[4] = {0};
  const char *channels = channels_of(format.order);
#pragma GCC unroll 4
  for (unsigned position = 0; position < stored_count(format.order); position++) {
    struct channel channel = channel_at(format, position);
    uint32_t component = texel.bits[__builtin_ctz(components_of(channels[position]))];
    uint32_t stored = encode(describe(format.type).number, component, channel.bits);
    words[channel.start / 32] |= (stored & low_bits(channel.bits)) << channel.start % 32;
  }
  memcpy(bytes, words, texel_size(format));
}

// The commonest formats get copies of the functions above, in which the compiler folds the tables.
#define COMMON_FORMATS(X)                                                                          \
  X(RGBA, FLOAT)                                                                                   \
  X(RGBA, UNORM_INT8)                                                                              \
  X(BGRA, UNORM_INT8) X(RGBA, UNSIGNED_INT8) X(RGBA, UNSIGNED_INT32) X(R, FLOAT) X(R, UNORM_INT8)  \
      X(R, UNSIGNED_INT16)
#define FORMAT(order, type) ((struct sim_image_format){SIM_ORDER_##order, SIM_TYPE_##type})
#define IS_FORMAT(channels, number)                                                                \
  (format.order == SIM_ORDER_##channels && format.type == SIM_TYPE_##number)

uint32_t sim_texel_size(struct sim_image_format format) {
#define X(order, type) IS_FORMAT(order, type) ? texel_size(FORMAT(order, type)):
  return COMMON_FORMATS(X) texel_size(format);
#undef X
}

union sim_texel sim_texel_unpack(struct sim_image_format format, const uint8_t *bytes) {
#define X(order, type) IS_FORMAT(order, type) ? unpack(FORMAT(order, type), bytes):
  return COMMON_FORMATS(X) unpack(format, bytes);
#undef X
}

void sim_texel_pack(struct sim_image_format format, union sim_texel texel, uint8_t *bytes) {
#define X(order, type) IS_FORMAT(order, type) ? pack(FORMAT(order, type), texel, bytes):
  COMMON_FORMATS(X) pack(format, texel, bytes);
#undef X
}

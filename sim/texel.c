// Texels as they are stored, to and from what a kernel sees.
#include "sim/image.h"

#include "sim/vectorize.h"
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

ALWAYS_INLINE const char *channels_of(enum sim_channel_order order) {
  static const char table[][5] = {
#define X(name, value, channels) [(value) - SIM_ORDER_R] = {channels},
      SIM_CHANNEL_ORDERS(X)
#undef X
  };
  uint32_t row = order - SIM_ORDER_R;
  return row < ARRAY_LENGTH(table) ? table[row] : "";
}

ALWAYS_INLINE unsigned stored_count(enum sim_channel_order order) {
  const char *channels = channels_of(order);
  unsigned count = 0;
#pragma GCC unroll 4
  for (unsigned position = 0; position < 4; position++) {
    count += *channels && channels[position] && channels[position] != 'x';
  }
  return count;
}

ALWAYS_INLINE struct channel_type describe(enum sim_channel_type type) {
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

bool sim_holds_integers(enum sim_channel_type type) {
  return describe(type).number == SIM_NUMBER_SIGNED || describe(type).number == SIM_NUMBER_UNSIGNED;
}

uint32_t sim_texel_size(struct sim_image_format format) {
  struct channel_type type = describe(format.type);
  if (format.order == SIM_ORDER_RGB || format.order == SIM_ORDER_RGBX || type.packed_size) {
    return format.order == SIM_ORDER_RGB || format.order == SIM_ORDER_RGBX ? type.packed_size : 0;
  }
  if (is_srgb(format.order) && format.type != SIM_TYPE_UNORM_INT8) {
    return 0;
  }
  return stored_count(format.order) * type.bits / 8;
}

ALWAYS_INLINE struct channel channel_at(struct sim_image_format format, unsigned position) {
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
ALWAYS_INLINE unsigned components_of(char channel) {
  static const uint8_t sets[] = {['r'] = 1, ['g'] = 2, ['b'] = 4, ['a'] = 8, ['L'] = 7, ['I'] = 15};
  return sets[(unsigned char)channel];
}

// Takes one channel out of the row of stored dwords that holds it.
ALWAYS_INLINE void decode(enum sim_number number, struct channel channel, size_t count,
                          const uint32_t *words, uint32_t *values) {
  unsigned above = 32 - channel.start % 32 - channel.bits;
  unsigned spare = 32 - channel.bits;
  float largest = (float)low_bits(channel.bits - (number == SIM_NUMBER_SNORM));
  if (number == SIM_NUMBER_UNORM) {
    FIRST_LANES (lane, count) {
      values[lane] = float_to_bits((float)(int32_t)(words[lane] << above >> spare) / largest);
    }
  } else if (number == SIM_NUMBER_SNORM) {
    FIRST_LANES (lane, count) {
      float value = (float)((int32_t)(words[lane] << above) >> spare) / largest;
      values[lane] = float_to_bits(MAX(value, -1));
    }
  } else if (number == SIM_NUMBER_FLOAT && channel.bits == 16) {
    for (size_t lane = 0; lane < count; lane++) {
      values[lane] = float_to_bits(half_to_float(words[lane] << above >> spare));
    }
  } else {
    uint32_t kept = number == SIM_NUMBER_SIGNED ? UINT32_MAX : UINT32_MAX >> spare;
    FIRST_LANES (lane, count) {
      values[lane] = (uint32_t)((int32_t)(words[lane] << above) >> spare) & kept;
    }
  }
}

// Adds one channel to its row of stored dwords.
ALWAYS_INLINE void encode(enum sim_number number, struct channel channel, size_t count,
                          const uint32_t *values, uint32_t *words) {
  uint32_t mask = low_bits(channel.bits);
  unsigned shift = channel.start % 32;
  int32_t largest_signed = (int32_t)(mask >> 1);
  if (number == SIM_NUMBER_UNORM || number == SIM_NUMBER_SNORM) {
    float least = number == SIM_NUMBER_UNORM ? 0 : -1;
    float largest = number == SIM_NUMBER_UNORM ? (float)mask : (float)largest_signed;
    FIRST_LANES (lane, count) {
      float value = isnan(float_from_bits(values[lane])) ? 0 : float_from_bits(values[lane]);
      words[lane] |= ((int32_t)rintf(MIN(MAX(value, least), 1) * largest) & mask) << shift;
    }
  } else if (number == SIM_NUMBER_SIGNED) {
    FIRST_LANES (lane, count) {
      words[lane] |= (MIN(MAX((int32_t)values[lane], -largest_signed - 1), largest_signed) & mask)
                     << shift;
    }
  } else if (number == SIM_NUMBER_FLOAT && channel.bits == 16) {
    for (size_t lane = 0; lane < count; lane++) {
      words[lane] |= (uint32_t)round_to_half(float_from_bits(values[lane]), ROUND_NEAREST_EVEN)
                     << shift;
    }
  } else {
    FIRST_LANES (lane, count) {
      words[lane] |= MIN(values[lane], mask) << shift;
    }
  }
}

static void from_srgb(size_t count, uint32_t *values) {
  for (size_t lane = 0; lane < count; lane++) {
    double value = float_from_bits(values[lane]);
    values[lane] = float_to_bits(
        (float)(value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4)));
  }
}

static void to_srgb(size_t count, uint32_t *values) {
  for (size_t lane = 0; lane < count; lane++) {
    double value = float_from_bits(values[lane]);
    values[lane] = float_to_bits(
        (float)(value < 0.0031308 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055));
  }
}

SIM_VECTORIZED static void unpack(struct sim_image_format format, size_t count,
                                  sim_texel_rows words, sim_texel_rows texels) {
  const char *channels = channels_of(format.order);
  unsigned missing = low_bits(4);
  for (unsigned position = 0, end = stored_count(format.order); position < end; position++) {
    struct channel channel = channel_at(format, position);
    missing &= ~components_of(channels[position]);
    for (unsigned set = components_of(channels[position]); set; set &= set - 1) {
      decode(describe(format.type).number, channel, count, words[channel.start / 32],
             texels[__builtin_ctz(set)]);
    }
  }
  for (; missing; missing &= missing - 1) {
    unsigned component = __builtin_ctz(missing);
    uint32_t value = component != ALPHA                ? 0
                     : sim_holds_integers(format.type) ? 1
                                                       : float_to_bits(1);
    FIRST_LANES (lane, count) {
      texels[component][lane] = value;
    }
  }
  for (unsigned colour = 0; is_srgb(format.order) && colour < ALPHA; colour++) {
    from_srgb(count, texels[colour]);
  }
}

SIM_VECTORIZED static void pack(struct sim_image_format format, size_t count, sim_texel_rows texels,
                                sim_texel_rows words) {
  for (unsigned colour = 0; is_srgb(format.order) && colour < ALPHA; colour++) {
    to_srgb(count, texels[colour]);
  }
  for (unsigned word = 0; word < 4; word++) {
    memset(words[word], 0, sizeof words[word]);
  }
  const char *channels = channels_of(format.order);
  for (unsigned position = 0, end = stored_count(format.order); position < end; position++) {
    struct channel channel = channel_at(format, position);
    encode(describe(format.type).number, channel, count,
           texels[__builtin_ctz(components_of(channels[position]))], words[channel.start / 32]);
  }
}

void sim_texels_unpack(struct sim_image_format format, unsigned count, sim_texel_rows words,
                       sim_texel_rows texels) {
  unpack(format, count, words, texels);
}

void sim_texels_pack(struct sim_image_format format, unsigned count, sim_texel_rows texels,
                     sim_texel_rows words) {
  pack(format, count, texels, words);
}

void sim_texel_pack(struct sim_image_format format, union sim_texel texel, uint8_t *bytes) {
  sim_texel_rows texels;
  sim_texel_rows words;
  sim_set_texel_of_lane(texels, 0, texel);
  pack(format, 1, texels, words);
  union sim_texel stored = sim_texel_of_lane(words, 0);
  memcpy(bytes, &stored, sim_texel_size(format));
}

// Addressing and filtering.
#include "sim/image.h"

#include "sim/core.h"
#include "sim/vectorize.h"
#include "support/bits.h"

#include <math.h>

#define INLINE static inline __attribute__((always_inline))

// NULL outside the image. `count` is its number of dimensions, as a constant where that is known.
INLINE uint8_t *find_texel(const struct sim_thread *thread, int lane, const struct sim_image *image,
                           const int32_t coordinates[3], unsigned count, enum sim_access access) {
  uint32_t size = sim_texel_size(image->format);
  if (size == 0) {
    sim_fault(thread, lane, "an image has a format that does not exist");
  }
  const uint64_t pitches[] = {size, image->row_pitch, image->slice_pitch};
  uint64_t address = image->address;
  for (unsigned dimension = 0; dimension < count; dimension++) {
    if ((uint32_t)coordinates[dimension] >= image->size[dimension]) {
      return NULL;
    }
    address += coordinates[dimension] * pitches[dimension];
  }
  if (image->is_array) {
    uint32_t layer = coordinates[count];
    if (layer >= image->layer_count) {
      return NULL;
    }
    address += layer * image->slice_pitch;
  }
  return sim_global(thread, lane, address, size, access);
}

INLINE union sim_texel read_texel(const struct sim_thread *thread, int lane,
                                  const struct sim_image *image, const int32_t coordinates[3],
                                  unsigned count) {
  const uint8_t *bytes = find_texel(thread, lane, image, coordinates, count, SIM_READ);
  if (bytes) {
    return sim_texel_unpack(image->format, bytes);
  }
  // The border is a texel of zeros; the orders that end in x make it transparent.
  enum sim_channel_order order = image->format.order;
  if (order == SIM_ORDER_RX || order == SIM_ORDER_RGX || order == SIM_ORDER_RGBX) {
    return (union sim_texel){0};
  }
  return sim_texel_unpack(image->format, (const uint8_t[sizeof(union sim_texel)]){0});
}

union sim_texel sim_image_read(const struct sim_thread *thread, int lane,
                               const struct sim_image *image, const int32_t coordinates[3]) {
  return read_texel(thread, lane, image, coordinates, image->dimension_count);
}

void sim_image_write(const struct sim_thread *thread, int lane, const struct sim_image *image,
                     const int32_t coordinates[3], union sim_texel texel) {
  uint8_t *bytes = find_texel(thread, lane, image, coordinates, image->dimension_count, SIM_WRITE);
  if (bytes) {
    sim_texel_pack(image->format, texel, bytes);
  }
}

// A NaN becomes `low`.
INLINE float clamp(float value, float low, float high) {
  value = value > low ? value : low;
  return value < high ? value : high;
}

// The position in texels, no further outside the image than makes a difference.
INLINE float position_of(struct sim_sampler sampler, float coordinate, float size) {
  float period = sampler.is_normalized ? 1 : size;
  if (sampler.addressing == SIM_ADDRESS_REPEAT) {
    coordinate -= floorf(coordinate / period) * period;
  } else if (sampler.addressing == SIM_ADDRESS_MIRRORED_REPEAT) {
    coordinate = fabsf(coordinate - 2 * period * rintf(0.5F * coordinate / period));
  }
  return clamp(sampler.is_normalized ? coordinate * size : coordinate, -2, size + 2);
}

INLINE int32_t wrap(enum sim_addressing addressing, int32_t index, int32_t size) {
  if (addressing == SIM_ADDRESS_CLAMP) {
    return index;
  }
  return addressing == SIM_ADDRESS_REPEAT ? (index % size + size) % size
                                          : MIN(MAX(index, 0), size - 1);
}

INLINE union sim_texel sample(const struct sim_thread *thread, int lane,
                              const struct sim_image *image, struct sim_sampler sampler,
                              const float coordinates[3], unsigned count, bool is_linear) {
  int32_t indices[2][3] = {0};
  float fractions[3] = {0};
#pragma GCC unroll 2
  for (unsigned dimension = 0; dimension < count; dimension++) {
    int32_t size = MAX(image->size[dimension], 1);
    float position =
        position_of(sampler, coordinates[dimension], (float)size) - (is_linear ? 0.5F : 0);
    int32_t index = (int32_t)floorf(position);
    fractions[dimension] = position - (float)index;
    indices[0][dimension] = wrap(sampler.addressing, index, size);
    indices[1][dimension] = wrap(sampler.addressing, index + 1, size);
  }
  if (image->is_array) {
    indices[0][count] = (int32_t)clamp(rintf(coordinates[count]), 0, (float)image->layer_count - 1);
  }
  if (!is_linear) {
    return read_texel(thread, lane, image, indices[0], count);
  }
  double sums[4] = {0};
#pragma GCC unroll 4
  for (unsigned corner = 0; corner < 1U << count; corner++) {
    int32_t place[3];
    double weight = 1;
#pragma GCC unroll 3
    for (unsigned dimension = 0; dimension < 3; dimension++) {
      bool is_upper = corner >> dimension & 1;
      place[dimension] = indices[is_upper][dimension];
      weight *= is_upper ? fractions[dimension] : 1.0 - fractions[dimension];
    }
    if (weight != 0) {
      union sim_texel texel = read_texel(thread, lane, image, place, count);
      for (unsigned component = 0; component < 4; component++) {
        sums[component] += weight * texel.floats[component];
      }
    }
  }
  return (union sim_texel){
      .floats = {(float)sums[0], (float)sums[1], (float)sums[2], (float)sums[3]}};
}

// Two dimensions are by far the commonest, and get code of their own.
SIM_VECTORIZED static union sim_texel sample_any(const struct sim_thread *thread, int lane,
                                                 const struct sim_image *image,
                                                 struct sim_sampler sampler,
                                                 const float coordinates[3]) {
  enum sim_number number =
      sampler.is_linear ? sim_channel_number(image->format.type) : SIM_NUMBER_SIGNED;
  bool is_linear = number != SIM_NUMBER_SIGNED && number != SIM_NUMBER_UNSIGNED;
  if (image->dimension_count != 2) {
    return sample(thread, lane, image, sampler, coordinates, MIN(image->dimension_count, 3),
                  is_linear);
  }
  return is_linear ? sample(thread, lane, image, sampler, coordinates, 2, true)
                   : sample(thread, lane, image, sampler, coordinates, 2, false);
}

union sim_texel sim_image_sample(const struct sim_thread *thread, int lane,
                                 const struct sim_image *image, struct sim_sampler sampler,
                                 const float coordinates[3]) {
  return sample_any(thread, lane, image, sampler, coordinates);
}

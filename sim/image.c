// Addressing and filtering.
#include "sim/image.h"

#include "sim/core.h"
#include "support/bits.h"

#include <math.h>

// NULL outside the image.
static uint8_t *find_texel(const struct sim_thread *thread, int lane, const struct sim_image *image,
                           const int32_t coordinates[3], enum sim_access access) {
  uint32_t size = sim_texel_size(image->format);
  if (size == 0) {
    sim_fault(thread, lane, "an image has a format that does not exist");
  }
  const uint64_t pitches[] = {size, image->row_pitch, image->slice_pitch};
  uint64_t address = image->address;
  for (unsigned dimension = 0; dimension < image->dimension_count; dimension++) {
    if ((uint32_t)coordinates[dimension] >= image->size[dimension]) {
      return NULL;
    }
    address += coordinates[dimension] * pitches[dimension];
  }
  if (image->is_array) {
    uint32_t layer = coordinates[image->dimension_count];
    if (layer >= image->layer_count) {
      return NULL;
    }
    address += layer * image->slice_pitch;
  }
  return sim_global(thread, lane, address, size, access);
}

union sim_texel sim_image_read(const struct sim_thread *thread, int lane,
                               const struct sim_image *image, const int32_t coordinates[3]) {
  const uint8_t *bytes = find_texel(thread, lane, image, coordinates, SIM_READ);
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

void sim_image_write(const struct sim_thread *thread, int lane, const struct sim_image *image,
                     const int32_t coordinates[3], union sim_texel texel) {
  uint8_t *bytes = find_texel(thread, lane, image, coordinates, SIM_WRITE);
  if (bytes) {
    sim_texel_pack(image->format, texel, bytes);
  }
}

// A NaN becomes `low`.
static float clamp(float value, float low, float high) {
  return fminf(fmaxf(value, low), high);
}

// The position in texels, no further outside the image than makes a difference.
static float position_of(struct sim_sampler sampler, float coordinate, float size) {
  float period = sampler.is_normalized ? 1 : size;
  if (sampler.addressing == SIM_ADDRESS_REPEAT) {
    coordinate -= floorf(coordinate / period) * period;
  } else if (sampler.addressing == SIM_ADDRESS_MIRRORED_REPEAT) {
    coordinate = fabsf(coordinate - 2 * period * rintf(0.5F * coordinate / period));
  }
  return clamp(sampler.is_normalized ? coordinate * size : coordinate, -2, size + 2);
}

static int32_t wrap(enum sim_addressing addressing, int32_t index, int32_t size) {
  if (addressing == SIM_ADDRESS_CLAMP) {
    return index;
  }
  return addressing == SIM_ADDRESS_REPEAT ? (index % size + size) % size
                                          : MIN(MAX(index, 0), size - 1);
}

union sim_texel sim_image_sample(const struct sim_thread *thread, int lane,
                                 const struct sim_image *image, struct sim_sampler sampler,
                                 const float coordinates[3]) {
  enum sim_number number = sim_channel_number(image->format.type);
  bool is_linear =
      sampler.is_linear && number != SIM_NUMBER_SIGNED && number != SIM_NUMBER_UNSIGNED;
  unsigned count = image->dimension_count;
  int32_t indices[2][3] = {0};
  float fractions[3] = {0};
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
    return sim_image_read(thread, lane, image, indices[0]);
  }
  double sums[4] = {0};
  for (unsigned corner = 0; corner < 1U << count; corner++) {
    int32_t place[3];
    double weight = 1;
    for (unsigned dimension = 0; dimension < 3; dimension++) {
      bool is_upper = corner >> dimension & 1;
      place[dimension] = indices[is_upper][dimension];
      weight *= is_upper ? fractions[dimension] : 1.0 - fractions[dimension];
    }
    if (weight != 0) {
      union sim_texel texel = sim_image_read(thread, lane, image, place);
      for (unsigned component = 0; component < 4; component++) {
        sums[component] += weight * texel.floats[component];
      }
    }
  }
  return (union sim_texel){
      .floats = {(float)sums[0], (float)sums[1], (float)sums[2], (float)sums[3]}};
}

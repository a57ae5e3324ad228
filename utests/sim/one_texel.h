// The simulators' image operations, for a single lane.
#ifndef UTESTS_SIM_ONE_TEXEL_H
#define UTESTS_SIM_ONE_TEXEL_H

#include "sim/image.h"

static inline void set_only_lane(struct sim_image_lanes *lanes, const void *coordinates) {
  lanes->active = lanes->count = 1;
  lanes->first_lane = 0;
  for (unsigned axis = 0; axis < 3; axis++) {
    memcpy(lanes->coordinates[axis], (const uint32_t *)coordinates + axis, sizeof(uint32_t));
  }
}

static inline union sim_texel read_one_texel(const struct sim_thread *thread,
                                             const struct sim_image *image,
                                             const int32_t coordinates[3]) {
  struct sim_image_lanes lanes;
  set_only_lane(&lanes, coordinates);
  sim_image_read_lanes(thread, image, &lanes);
  return sim_texel_of_lane(lanes.texels, 0);
}

static inline void write_one_texel(const struct sim_thread *thread, const struct sim_image *image,
                                   const int32_t coordinates[3], union sim_texel texel) {
  struct sim_image_lanes lanes;
  set_only_lane(&lanes, coordinates);
  sim_set_texel_of_lane(lanes.texels, 0, texel);
  sim_image_write_lanes(thread, image, &lanes);
}

static inline union sim_texel sample_one_texel(const struct sim_thread *thread,
                                               const struct sim_image *image,
                                               struct sim_sampler sampler,
                                               const float coordinates[3]) {
  struct sim_image_lanes lanes;
  set_only_lane(&lanes, coordinates);
  sim_image_sample_lanes(thread, image, sampler, &lanes);
  return sim_texel_of_lane(lanes.texels, 0);
}

static inline union sim_texel unpack_one_texel(struct sim_image_format format,
                                               const uint8_t *bytes) {
  union sim_texel stored = {0};
  memcpy(&stored, bytes, sim_texel_size(format));
  sim_texel_rows words;
  sim_texel_rows texels;
  sim_set_texel_of_lane(words, 0, stored);
  sim_texels_unpack(format, 1, words, texels);
  return sim_texel_of_lane(texels, 0);
}

#endif

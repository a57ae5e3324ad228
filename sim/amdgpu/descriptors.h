// The descriptors that memory instructions take in scalar registers.
#ifndef SIM_AMDGPU_DESCRIPTORS_H
#define SIM_AMDGPU_DESCRIPTORS_H

#include "isa/target.h"
#include "sim/image.h"

// RDNA's OOB_SELECT, and GFX9's rule: records if there is an index, and otherwise bytes.
enum buffer_bounds {
  BOUNDS_FIELDS,
  BOUNDS_RECORDS,
  BOUNDS_NONE,
  BOUNDS_BYTES,
  BOUNDS_BY_INSTRUCTION
};

struct buffer_descriptor {
  enum buffer_bounds bounds;
  uint64_t base;
  uint32_t stride;
  uint32_t record_count;
  uint32_t index_stride;
  bool is_swizzled;
  bool adds_lane;
};

static inline struct buffer_descriptor unpack_buffer_descriptor(const struct target *target,
                                                                const uint32_t words[4]) {
  return (struct buffer_descriptor){
      .base = words[0] | (uint64_t)(words[1] & 0xffff) << 32,
      .stride = words[1] >> 16 & 0x3fff,
      .is_swizzled = words[1] >> (target->generation >= 110 ? 30 : 31),
      .bounds = target->generation >= 100 ? words[3] >> 28 & 3 : BOUNDS_BY_INSTRUCTION,
      .record_count = words[2],
      .index_stride = 8U << (words[3] >> 21 & 3),
      .adds_lane = words[3] >> 23 & 1,
  };
}

// What an argument points to. After an image's descriptor the runtime puts HSA's numbers for its
// channel type and order, and its width.
enum { IMAGE_OBJECT_WORDS = 12, SAMPLER_OBJECT_WORDS = 8, SAMPLER_WORDS = 4 };

struct sampler_descriptor {
  struct sim_sampler sampler;
  bool truncates; // the nearest texel is found without rounding the position first
};

// Returns false for a format or a size that the hardware lacks.
bool sim_amdgpu_describe_image(const struct target *target, const struct sim_image *image,
                               uint32_t words[IMAGE_OBJECT_WORDS]);
void sim_amdgpu_describe_sampler(struct sim_sampler sampler, uint32_t words[SAMPLER_WORDS]);
// Returns false for one that OpenCL cannot express.
bool sim_amdgpu_unpack_sampler(const uint32_t words[SAMPLER_WORDS],
                               struct sampler_descriptor *descriptor);

#endif

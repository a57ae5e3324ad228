// The descriptors that memory instructions take in scalar registers.
#ifndef SIM_AMDGPU_DESCRIPTORS_H
#define SIM_AMDGPU_DESCRIPTORS_H

#include <stdbool.h>
#include <stdint.h>

struct buffer_descriptor {
  uint64_t base;
  uint32_t stride;
  uint32_t record_count;
  uint32_t index_stride;
  bool is_swizzled;
  bool adds_lane;
};

static inline struct buffer_descriptor unpack_buffer_descriptor(const uint32_t words[4]) {
  return (struct buffer_descriptor){
      .base = words[0] | (uint64_t)(words[1] & 0xffff) << 32,
      .stride = words[1] >> 16 & 0x3fff,
      .is_swizzled = words[1] >> 31,
      .record_count = words[2],
      .index_stride = 8U << (words[3] >> 21 & 3),
      .adds_lane = words[3] >> 23 & 1,
  };
}

#endif

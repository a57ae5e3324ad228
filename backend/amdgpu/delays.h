// RDNA3 stalls the whole SIMD on a dependence between vector instructions, unless an s_delay_alu
// has announced it and so lets other waves go first. Nothing but speed depends on this.
#ifndef BACKEND_AMDGPU_DELAYS_H
#define BACKEND_AMDGPU_DELAYS_H

#include "isa/amdgpu/instruction.h"

// Transcendental instructions are numbered apart from the other vector ones.
enum amdgpu_pipeline {
  AMDGPU_SCALAR_PIPELINE,
  AMDGPU_VECTOR_PIPELINE,
  AMDGPU_TRANSCENDENTAL_PIPELINE,
  AMDGPU_PIPELINE_COUNT
};

// Starts as zeros.
struct amdgpu_delays {
  struct amdgpu_write {
    uint32_t ready; // a time
    uint32_t number;
    enum amdgpu_pipeline pipeline;
  } writes[AMDGPU_AGPR0];
  uint32_t counts[AMDGPU_PIPELINE_COUNT];
  uint32_t now;
  size_t open_end;     // of an s_delay_alu that has room for one more dependence, or 0
  unsigned open_count; // the instructions after it
};

// Comes just before each instruction is appended to `code`.
void amdgpu_announce_delay(struct amdgpu_delays *delays, const struct target *target,
                           const struct amdgpu_instruction *instruction, struct text *code);

#endif

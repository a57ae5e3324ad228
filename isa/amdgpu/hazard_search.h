// What the files that find hazards share: a walk along every path from one instruction.
#ifndef ISA_AMDGPU_HAZARD_SEARCH_H
#define ISA_AMDGPU_HAZARD_SEARCH_H

#include "isa/amdgpu/hazards.h"

// The bits of amdgpu_step.dependencies. All but the last are counters of s_waitcnt_depctr.
enum amdgpu_dependency {
  AMDGPU_ON_VECTOR_RESULTS = 1, // va_vdst
  AMDGPU_ON_SCALAR_ALU = 2,     // sa_sdst
  AMDGPU_ON_VECTOR_SGPRS = 4,   // va_sdst
  AMDGPU_ON_VECTOR_VCC = 8,     // va_vcc
  AMDGPU_ON_ANY_VECTOR_ALU = 16,
};

// What a step waits for, by being s_waitcnt_depctr or by the remedies that will come before it.
unsigned amdgpu_dependencies_met(const struct amdgpu_step *step);

struct amdgpu_path {
  uint32_t step;
  uint8_t elapsed; // wait states, or vector instructions
  uint8_t phase;
  uint32_t recent[8]; // the steps of those vector instructions
};

struct amdgpu_search {
  const struct target *target;
  struct amdgpu_step *steps;
  uint32_t count;
  bool is_cautious;
  struct amdgpu_step *first; // that starts the hazard
  const void *question;
};

// Takes a path over a step, and returns whether the hazard lasts beyond it.
typedef bool amdgpu_visitor(struct amdgpu_search *search, struct amdgpu_path *path,
                            struct amdgpu_step *step);
// Makes the hazard end with a step that has been visited, because the path cannot be followed on.
typedef void amdgpu_terminator(const struct amdgpu_search *search, const struct amdgpu_path *path,
                               struct amdgpu_step *step);

void amdgpu_follow(struct amdgpu_search *search, amdgpu_visitor *visit, amdgpu_terminator *end_at);

void amdgpu_find_wait_states(struct amdgpu_search *search);
void amdgpu_find_forwarding_hazards(struct amdgpu_search *search);

#endif

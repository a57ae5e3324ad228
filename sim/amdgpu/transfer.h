// Moving data between registers and memory, once each lane's address is known.
#ifndef SIM_AMDGPU_TRANSFER_H
#define SIM_AMDGPU_TRANSFER_H

#include "sim/amdgpu/wave.h"

// One access by some lanes.
struct access {
  const struct operation *operation;
  const struct transfer *transfer;
  enum sim_access direction; // an atomic is a write
  bool is_atomic;
  const uint32_t *data;     // the rows to store, or an atomic's operand
  const uint32_t *expected; // by a compare-and-swap
  uint32_t *result;         // NULL if there is none
};

// A lane's address is `base` plus its offset: a device address, or an offset in local or in the
// lane's private memory. The offsets are a copy, which these may change.
void sim_amdgpu_access_global(struct wave *wave, const struct access *access, uint64_t base,
                              uint32_t *offsets, uint64_t lanes);
void sim_amdgpu_access_local(struct wave *wave, const struct access *access, uint32_t *offsets,
                             uint64_t lanes);
void sim_amdgpu_access_private(struct wave *wave, const struct access *access, uint32_t *offsets,
                               uint64_t lanes);

static inline uint64_t *remembered_store(struct wave *wave, uint64_t address) {
  return &wave->stored_dwords[address / sizeof(uint32_t) % REMEMBERED_STORES];
}

// What each of these executes is in its name. memory_select.c picks among them.
operation_function sim_amdgpu_execute_scalar_load, sim_amdgpu_execute_invalidate,
    sim_amdgpu_execute_clock, sim_amdgpu_execute_local, sim_amdgpu_execute_flat,
    sim_amdgpu_execute_global, sim_amdgpu_execute_scratch, sim_amdgpu_execute_buffer,
    sim_amdgpu_execute_image;

#endif

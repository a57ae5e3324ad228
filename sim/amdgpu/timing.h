// AMDGPU's part of the latency-aware estimate.
#ifndef SIM_AMDGPU_TIMING_H
#define SIM_AMDGPU_TIMING_H

#include "sim/amdgpu/wave.h"

// Just before the operation runs, in a wave that has a clock.
void sim_amdgpu_time(const struct wave *wave, const struct operation *operation);
struct sim_residency sim_amdgpu_residency(const struct sim_dispatch *dispatch);

#endif

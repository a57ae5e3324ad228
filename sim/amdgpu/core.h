// The AMDGPU simulator.
#ifndef SIM_AMDGPU_CORE_H
#define SIM_AMDGPU_CORE_H

#include "sim/core.h"

extern const struct sim_core sim_amdgpu_core;

#endif

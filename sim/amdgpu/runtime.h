// What ROCm's OpenCL runtime does around a launch, beyond the dispatch packet.
#ifndef SIM_AMDGPU_RUNTIME_H
#define SIM_AMDGPU_RUNTIME_H

#include "sim/amdgpu/wave.h"

// Gives each image and sampler argument its descriptor.
void sim_amdgpu_bind_images(struct context *context, struct sim_dispatch *dispatch,
                            struct launch_state *state);
void sim_amdgpu_open_printf_buffer(struct context *context, struct sim_dispatch *dispatch);
void sim_amdgpu_read_printf_buffer(struct context *context, const struct sim_dispatch *dispatch,
                                   struct text *output);

#endif

// Images and samplers. An argument of either kind points to its descriptor, which ROCm's runtime
// makes; the code follows what ROCm's own library does with it.
#ifndef BACKEND_AMDGPU_IMAGE_H
#define BACKEND_AMDGPU_IMAGE_H

#include "backend/amdgpu/selector.h"

// Bits of a sampler descriptor's first and third dwords.
enum { AMDGPU_SAMPLER_UNNORMALIZED = 1 << 15, AMDGPU_SAMPLER_MAGNIFIES_LINEARLY = 1 << 20 };

// Turns queries into loads, and gives each sample the float coordinates that the hardware needs.
void amdgpu_lower_images(struct ir_function *function);

// At the entry, after the arguments are loaded.
void amdgpu_enter_images(struct amdgpu_selector *selector);
void amdgpu_select_image(struct amdgpu_selector *selector, const struct ir_value *value);

#endif

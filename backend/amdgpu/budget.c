// Occupancy as a budget: the bounds that the user and the work-group's size put on the waves of a
// SIMD. A minimum caps the registers. A maximum is met by declaring more than the code uses.
#include "backend/amdgpu/passes.h"
#include "isa/amdgpu/occupancy.h"

static uint32_t work_group_size(const struct target *target, const struct ir_kernel *kernel) {
  const uint32_t *required = kernel->required_size;
  return required[0] ? required[0] * required[1] * required[2] : target->largest_work_group;
}

// At the work-group size that gives the most, since whole groups share a compute unit.
static uint32_t occupancy_of(const struct target *target, const struct ir_kernel *kernel,
                             struct amdgpu_resources resources) {
  uint32_t size = work_group_size(target, kernel);
  uint32_t least = kernel->required_size[0] ? size : amdgpu_work_group_for_waves(target, 1);
  uint32_t waves = 0;
  resources.local_size = kernel->local_size;
  for (resources.work_group_size = size; resources.work_group_size >= least;
       resources.work_group_size /= 2) {
    waves = MAX(waves, amdgpu_occupancy(target, resources));
  }
  return waves;
}

struct amdgpu_budget amdgpu_find_budget(const struct target *target,
                                        const struct ir_function *function,
                                        const struct backend_options *options) {
  const struct ir_kernel *kernel = function->kernel;
  uint32_t least = kernel->least_waves ? kernel->least_waves : options->least_waves;
  uint32_t most = kernel->least_waves ? kernel->most_waves : options->most_waves;
  uint32_t size = work_group_size(target, kernel);
  if (least > amdgpu_most_waves(target)) {
    context_fail(function->context, function->location,
                 "kernel '%s' cannot have %u waves per SIMD: %s holds at most %u", function->name,
                 least, target->name, amdgpu_most_waves(target));
  }
  // A kernel that takes any work-group size reports the largest that its registers allow.
  uint32_t for_group = kernel->required_size[0] ? amdgpu_waves_for_work_group(target, size) : 1;
  if (most && most < for_group) {
    context_fail(
        function->context, function->location,
        "kernel '%s' cannot have at most %u waves per SIMD: its work-group of %u puts %u on each",
        function->name, most, size, for_group);
  }
  uint32_t with_local_memory = occupancy_of(target, kernel, (struct amdgpu_resources){0});
  if (least > with_local_memory) {
    context_fail(function->context, function->location,
                 "kernel '%s' cannot have %u waves per SIMD: work-groups of %u with %u bytes of "
                 "local memory allow %u on %s",
                 function->name, least, size, kernel->local_size, with_local_memory, target->name);
  }
  least = MAX(least, MIN(for_group, amdgpu_most_waves(target)));
  return (struct amdgpu_budget){.work_group_size = size,
                                .least_waves = least,
                                .most_waves = most,
                                .useful_waves =
                                    MAX(least, MIN(most ? most : UINT32_MAX, with_local_memory)),
                                .vgprs = amdgpu_vgprs_for(target, least)};
}

void amdgpu_fail_budget(const struct amdgpu_compilation *compilation, const char *registers,
                        uint32_t needed, uint32_t allowed) {
  const struct ir_function *function = amdgpu_kernel_routine(compilation)->source;
  context_fail(compilation->context, function->location,
               "kernel '%s' needs %u %s even with spills, and %u waves per SIMD allow %u on %s",
               function->name, needed, registers, compilation->budget.least_waves, allowed,
               compilation->target->name);
}

void amdgpu_settle_occupancy(struct amdgpu_compilation *compilation) {
  const struct target *target = compilation->target;
  struct object_kernel *kernel = &compilation->kernel->description;
  struct hsa_kernel *hsa = kernel->hsa;
  const struct ir_function *source = amdgpu_kernel_routine(compilation)->source;
  struct amdgpu_resources resources = {.vgprs = hsa->vector_register_count,
                                       .sgprs = hsa->scalar_register_count};
  uint32_t most = compilation->budget.most_waves;
  if (most && occupancy_of(target, source->kernel, resources) > most) {
    resources.vgprs = MIN(amdgpu_vgprs_for(target, most + 1) + 1, amdgpu_vgprs_for(target, 1));
    uint32_t waves = occupancy_of(target, source->kernel, resources);
    if (waves > most || waves < compilation->budget.least_waves) {
      context_fail(compilation->context, source->location,
                   "kernel '%s' cannot have from %u to %u waves per SIMD: %u VGPRs give %u on %s%s",
                   kernel->name, compilation->budget.least_waves, most, resources.vgprs, waves,
                   target->name,
                   waves > most ? ", and a wave has no more" : ", and fewer give too many");
    }
    // What goes beyond the ordinary VGPRs can only be accumulation registers.
    uint32_t ordinary = MIN(resources.vgprs - hsa->accumulator_count, (uint32_t)AMDGPU_VGPR_COUNT);
    if (ordinary < resources.vgprs) {
      hsa->accumulator_count = resources.vgprs - (ordinary - ordinary % 4);
    }
    hsa->vector_register_count = resources.vgprs;
  }
  kernel->largest_work_group =
      MIN(kernel->largest_work_group,
          amdgpu_work_group_for_waves(target, amdgpu_occupancy(target, resources)));
}

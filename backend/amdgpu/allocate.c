// Chooses the occupancy from the demand for registers, and allocates within it. Nothing spills to
// gain occupancy: only what exceeds the register files, or the share that the work-group's size
// leaves each wave. SGPRs spill to lanes of VGPRs, and VGPRs to private memory.
#include "backend/amdgpu/passes.h"
#include "backend/passes.h"
#include "isa/amdgpu/occupancy.h"

enum {
  // At the top of a wave's SGPRs: VCC, below it the XNACK mask, and below that flat scratch.
  RESERVED_WITHOUT_SCRATCH = 4,
  RESERVED = 6,
  SPILL_SGPRS = 1,
  MOST_PRIVATE_BYTES = 8191 * 1024 / AMDGPU_WAVE_SIZE,
};

static void describe_registers(struct amdgpu_compilation *compilation,
                               struct machine_allocation scalars,
                               struct machine_allocation vectors) {
  struct object_kernel *kernel = &compilation->kernel->description;
  struct hsa_kernel *hsa = kernel->hsa;
  compilation->spill_offset = align_up(hsa->private_size, 4);
  compilation->spills_vgprs = vectors.slot_count > 0;
  hsa->private_size = compilation->spill_offset + 4 * vectors.slot_count;
  if (hsa->private_size > MOST_PRIVATE_BYTES) {
    context_fail(compilation->context, NO_LOCATION,
                 "kernel '%s' needs %u bytes of private memory with its spills, and %s has %d",
                 kernel->name, hsa->private_size, compilation->target->name, MOST_PRIVATE_BYTES);
  }
  bool has_scratch = hsa->private_size > 0;
  hsa->inputs[HSA_INPUT_FLAT_SCRATCH_INIT] = has_scratch;
  hsa->inputs[HSA_INPUT_SCRATCH_WAVE_OFFSET] = has_scratch;

  uint32_t input_count = hsa->user_register_count;
  for (enum hsa_input input = HSA_FIRST_SYSTEM_INPUT; input < HSA_INPUT_COUNT; input++) {
    input_count += hsa->inputs[input] ? hsa_input_size(input) : 0;
  }
  compilation->spill_sgpr = MAX(scalars.unit_count, input_count);
  compilation->spill_vgpr = MAX(vectors.unit_count, hsa->local_id_count);
  hsa->scalar_register_count = compilation->spill_sgpr +
                               (compilation->spills_vgprs ? SPILL_SGPRS : 0) +
                               (has_scratch ? RESERVED : RESERVED_WITHOUT_SCRATCH);
  hsa->vector_register_count =
      compilation->spill_vgpr + divide_rounding_up(scalars.slot_count, AMDGPU_WAVE_SIZE);
  hsa->scalar_spill_count = scalars.spill_count;
  kernel->spill_count = vectors.spill_count;

  uint32_t waves = amdgpu_occupancy(compilation->target,
                                    (struct amdgpu_resources){.vgprs = hsa->vector_register_count,
                                                              .sgprs = hsa->scalar_register_count});
  kernel->largest_work_group =
      MIN(kernel->largest_work_group, amdgpu_work_group_for_waves(compilation->target, waves));
}

void amdgpu_allocate(struct amdgpu_compilation *compilation,
                     const struct backend_options *options) {
  const struct target *target = compilation->target;
  struct machine_function *function = compilation->function;
  const struct object_kernel *kernel = &compilation->kernel->description;
  // A kernel that takes any work-group size reports the largest that its registers allow.
  uint32_t least_waves = kernel->required_size[0]
                             ? amdgpu_waves_for_work_group(target, kernel->largest_work_group)
                             : 1;
  uint32_t most_vgprs = amdgpu_vgprs_for(target, least_waves);
  uint32_t most_sgprs = amdgpu_sgprs_for(target, least_waves);

  struct machine_demand scalar_demand = machine_measure_demand(function, AMDGPU_SCALAR_FILE);
  struct machine_demand vector_demand = machine_measure_demand(function, AMDGPU_VECTOR_FILE);
  uint32_t waves = amdgpu_occupancy(
      target, (struct amdgpu_resources){
                  .vgprs = MIN(vector_demand.most, most_vgprs),
                  .sgprs = MIN(scalar_demand.most + SPILL_SGPRS + RESERVED, most_sgprs),
                  .local_size = kernel->local_size,
                  .work_group_size = kernel->largest_work_group});
  waves = MAX(waves, least_waves);
  uint32_t budgets[MACHINE_MOST_FILES] = {[AMDGPU_SCALAR_FILE] = amdgpu_sgprs_for(target, waves) -
                                                                 SPILL_SGPRS - RESERVED,
                                          [AMDGPU_VECTOR_FILE] = amdgpu_vgprs_for(target, waves)};
  machine_schedule(function, budgets);

  struct machine_allocation scalars =
      machine_allocate(function, AMDGPU_SCALAR_FILE, budgets[AMDGPU_SCALAR_FILE], options);
  uint32_t lane_vgprs = divide_rounding_up(scalars.slot_count, AMDGPU_WAVE_SIZE);
  if (lane_vgprs + vector_demand.least > most_vgprs) {
    context_fail(compilation->context, NO_LOCATION,
                 "kernel '%s' keeps %u uniform values at once, which do not fit in %u VGPRs",
                 kernel->name, scalars.slot_count, most_vgprs);
  }
  uint32_t limit = MIN(budgets[AMDGPU_VECTOR_FILE], most_vgprs - lane_vgprs);
  describe_registers(compilation, scalars,
                     machine_allocate(function, AMDGPU_VECTOR_FILE, limit, options));
}

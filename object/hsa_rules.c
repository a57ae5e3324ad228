// What a kernel descriptor may ask of the hardware.
#include "isa/amdgpu/occupancy.h"
#include "object/hsa.h"
#include "support/bits.h"

enum { MOST_USER_REGISTERS = 16, MOST_SCALAR_REGISTERS = 112 };

// A larger count than the inputs need is legal: the system registers then start further on.
static const char *check_inputs(const struct target *target, const struct object_kernel *kernel) {
  const struct hsa_kernel *hsa = kernel->hsa;
  if (hsa->user_register_count < hsa_implied_user_registers(hsa)) {
    return "counts fewer user SGPRs than it enables";
  }
  if (hsa->user_register_count > MOST_USER_REGISTERS) {
    return "counts more than 16 user SGPRs";
  }
  if (hsa->user_register_count < hsa_least_user_registers(target, kernel)) {
    return "sets up fewer than the 16 SGPRs that this processor needs in wave32";
  }
  if (hsa_has_architected_scratch(target) &&
      (hsa->inputs[HSA_INPUT_PRIVATE_SEGMENT_BUFFER] || hsa->inputs[HSA_INPUT_FLAT_SCRATCH_INIT])) {
    return "asks for scratch inputs that the processor lacks";
  }
  if (hsa->preload_count &&
      (!target->has_matrix_cores || (hsa->preload_start + hsa->preload_count) * sizeof(uint32_t) >
                                        align_up(kernel->payload_size, sizeof(uint32_t)))) {
    return "preloads arguments that the processor cannot give";
  }
  if (hsa->private_size && !hsa->inputs[HSA_INPUT_SCRATCH_WAVE_OFFSET]) {
    return "does not enable the private memory that it sizes";
  }
  return hsa_input_register(hsa, HSA_INPUT_COUNT) > hsa->allocated_scalar_registers
             ? "sets up more SGPRs than it allocates"
             : NULL;
}

static const char *check_resources(const struct target *target,
                                   const struct object_kernel *kernel) {
  const struct hsa_kernel *hsa = kernel->hsa;
  if (hsa->accumulator_offset > hsa->allocated_vector_registers) {
    return "has an accum_offset past its registers";
  }
  if (hsa->scalar_register_count > hsa->allocated_scalar_registers ||
      hsa->vector_register_count > hsa->allocated_vector_registers) {
    return "allocates fewer registers than the metadata counts";
  }
  if (hsa->allocated_vector_registers > amdgpu_vgprs_for(target, 1) ||
      (!amdgpu_is_rdna(target) && hsa->allocated_scalar_registers > MOST_SCALAR_REGISTERS)) {
    return "allocates more registers than a wave can have";
  }
  if (kernel->local_size > target->local_memory_size) {
    return "asks for more local memory (LDS) than the 65536 bytes that a work-group can have";
  }
  uint32_t waves = amdgpu_waves_for_work_group(target, kernel->largest_work_group *
                                                           (1 + hsa->stays_on_compute_unit));
  return waves && !hsa->splits_groups &&
                 hsa->allocated_vector_registers > amdgpu_vgprs_for(target, waves)
             ? "allocates so many VGPRs that its largest work-group does not fit a compute unit"
             : NULL;
}

const char *hsa_broken_rule(const struct target *target, const struct object_kernel *kernel) {
  target = target_with_wave_size(target, kernel->lane_count);
  if (!target) {
    return "asks for a wave size that the target lacks";
  }
  const char *rule = check_inputs(target, kernel);
  return rule ? rule : check_resources(target, kernel);
}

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
  LEAST_VGPRS = AMDGPU_MOST_CALL_VGPRS, // no instruction has more operands than a call
  MOST_PRIVATE_BYTES = 8191 * 1024 / AMDGPU_WAVE_SIZE,
};

static void set_clobbers(struct amdgpu_routine *routine, unsigned file) {
  VECTOR_EACH (call, &routine->calls) {
    const struct amdgpu_routine *callee = (*call)->details.pointer;
    (*call)->clobbered[file] = callee->unit_counts[file];
    routine->first_slots[file] = MAX(routine->first_slots[file], callee->slot_ends[file]);
  }
}

// Sets each routine's unit count to what it would like, up to `most`.
static void measure(struct amdgpu_compilation *compilation, unsigned file, uint32_t most) {
  for (uint32_t index = 0; index < compilation->routine_count; index++) {
    struct amdgpu_routine *routine = &compilation->routines[index];
    set_clobbers(routine, file);
    uint32_t demand = machine_measure_demand(routine->function, file).most;
    routine->unit_counts[file] = MIN(demand, most);
  }
}

static bool lower_demand(struct amdgpu_compilation *compilation, uint32_t most_vgprs) {
  const struct target *target = compilation->target;
  const struct object_kernel *kernel = &compilation->kernel->description;
  uint32_t waves = amdgpu_occupancy(
      target, (struct amdgpu_resources){.local_size = kernel->local_size,
                                        .work_group_size = kernel->largest_work_group});
  uint32_t goals[MACHINE_MOST_FILES] = {
      [AMDGPU_SCALAR_FILE] = amdgpu_sgprs_for(target, waves) - SPILL_SGPRS - RESERVED,
      [AMDGPU_VECTOR_FILE] = MIN(amdgpu_vgprs_for(target, waves), most_vgprs)};
  bool has_changed = false;
  for (uint32_t index = 0; index < compilation->routine_count; index++) {
    has_changed |= machine_lower_demand(compilation->routines[index].function, AMDGPU_VECTOR_FILE,
                                        goals, most_vgprs);
  }
  return has_changed;
}

// A callee gets no more than it needs, which leaves the rest to its callers. Returns the number of
// spilled values.
static uint32_t allocate(struct amdgpu_compilation *compilation, unsigned file, uint32_t limit,
                         const struct backend_options *options) {
  uint32_t spill_count = 0;
  for (uint32_t index = 0; index < compilation->routine_count; index++) {
    struct amdgpu_routine *routine = &compilation->routines[index];
    set_clobbers(routine, file);
    struct machine_allocation allocation = machine_allocate(
        routine->function, file,
        routine->source->kernel ? limit : MIN(routine->unit_counts[file], limit), options);
    routine->unit_counts[file] = allocation.unit_count;
    routine->slot_ends[file] = routine->first_slots[file] + allocation.slot_count;
    spill_count += allocation.spill_count;
  }
  return spill_count;
}

static void describe_registers(struct amdgpu_compilation *compilation,
                               const struct amdgpu_routine *top) {
  struct object_kernel *kernel = &compilation->kernel->description;
  struct hsa_kernel *hsa = kernel->hsa;
  compilation->spill_offset = align_up(hsa->private_size, 4);
  compilation->spills_vgprs = top->slot_ends[AMDGPU_VECTOR_FILE] > 0;
  hsa->private_size = compilation->spill_offset + 4 * top->slot_ends[AMDGPU_VECTOR_FILE];
  if (hsa->private_size > MOST_PRIVATE_BYTES) {
    context_fail(compilation->context, top->source->location,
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
  compilation->spill_sgpr = MAX(top->unit_counts[AMDGPU_SCALAR_FILE], input_count);
  compilation->spill_vgpr = MAX(top->unit_counts[AMDGPU_VECTOR_FILE], hsa->local_id_count);
  hsa->scalar_register_count = compilation->spill_sgpr +
                               (compilation->spills_vgprs ? SPILL_SGPRS : 0) +
                               (has_scratch ? RESERVED : RESERVED_WITHOUT_SCRATCH);
  hsa->vector_register_count =
      compilation->spill_vgpr +
      divide_rounding_up(top->slot_ends[AMDGPU_SCALAR_FILE], AMDGPU_WAVE_SIZE);

  uint32_t waves = amdgpu_occupancy(compilation->target,
                                    (struct amdgpu_resources){.vgprs = hsa->vector_register_count,
                                                              .sgprs = hsa->scalar_register_count});
  kernel->largest_work_group =
      MIN(kernel->largest_work_group, amdgpu_work_group_for_waves(compilation->target, waves));
}

void amdgpu_allocate(struct amdgpu_compilation *compilation,
                     const struct backend_options *options) {
  const struct target *target = compilation->target;
  struct amdgpu_routine *top = &compilation->routines[compilation->routine_count - 1];
  struct object_kernel *kernel = &compilation->kernel->description;
  // A kernel that takes any work-group size reports the largest that its registers allow.
  uint32_t least_waves = kernel->required_size[0]
                             ? amdgpu_waves_for_work_group(target, kernel->largest_work_group)
                             : 1;
  uint32_t most_vgprs = amdgpu_vgprs_for(target, least_waves);
  uint32_t most_sgprs = amdgpu_sgprs_for(target, least_waves);

  measure(compilation, AMDGPU_SCALAR_FILE, most_sgprs - SPILL_SGPRS - RESERVED);
  measure(compilation, AMDGPU_VECTOR_FILE, most_vgprs);
  if (lower_demand(compilation, most_vgprs)) {
    measure(compilation, AMDGPU_SCALAR_FILE, most_sgprs - SPILL_SGPRS - RESERVED);
    measure(compilation, AMDGPU_VECTOR_FILE, most_vgprs);
  }
  uint32_t waves = amdgpu_occupancy(
      target, (struct amdgpu_resources){.vgprs = top->unit_counts[AMDGPU_VECTOR_FILE],
                                        .sgprs = top->unit_counts[AMDGPU_SCALAR_FILE] +
                                                 SPILL_SGPRS + RESERVED,
                                        .local_size = kernel->local_size,
                                        .work_group_size = kernel->largest_work_group});
  waves = MAX(waves, least_waves);
  uint32_t budgets[MACHINE_MOST_FILES] = {[AMDGPU_SCALAR_FILE] = amdgpu_sgprs_for(target, waves) -
                                                                 SPILL_SGPRS - RESERVED,
                                          [AMDGPU_VECTOR_FILE] = amdgpu_vgprs_for(target, waves)};
  for (struct amdgpu_routine *callee = compilation->routines; callee != top; callee++) {
    machine_schedule(callee->function, (uint32_t[MACHINE_MOST_FILES]){callee->unit_counts[0],
                                                                      callee->unit_counts[1]});
  }
  machine_schedule(top->function, budgets);

  kernel->hsa->scalar_spill_count =
      allocate(compilation, AMDGPU_SCALAR_FILE, budgets[AMDGPU_SCALAR_FILE], options);
  uint32_t scalar_slots = top->slot_ends[AMDGPU_SCALAR_FILE];
  uint32_t lane_vgprs = divide_rounding_up(scalar_slots, AMDGPU_WAVE_SIZE);
  if (lane_vgprs + LEAST_VGPRS > most_vgprs) {
    context_fail(compilation->context, top->source->location,
                 "kernel '%s' keeps %u uniform values at once, which do not fit in %u VGPRs",
                 kernel->name, scalar_slots, most_vgprs);
  }
  kernel->spill_count =
      allocate(compilation, AMDGPU_VECTOR_FILE,
               MIN(budgets[AMDGPU_VECTOR_FILE], most_vgprs - lane_vgprs), options);
  describe_registers(compilation, top);
}

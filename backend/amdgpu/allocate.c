// Chooses the occupancy from the demand for registers, and allocates within it. Nothing spills to
// gain occupancy: only what exceeds the budget. SGPRs spill to lanes of VGPRs, and VGPRs to free
// accumulation registers or to private memory.
#include "backend/amdgpu/passes.h"
#include "backend/optional_passes.h"
#include "backend/passes.h"
#include "isa/amdgpu/occupancy.h"

enum {
  SPILL_SGPRS = 1,
  ACCUMULATOR_ALIGNMENT = 4, // of the first, which follows the VGPRs
  FORCED_SPILL_AGPRS = 4,    // so that --force-spill exercises private memory as well
  MOST_WAVE_SCRATCH = 8191 * 1024,
};

// At the top of a wave's SGPRs: VCC, and on GFX9 the XNACK mask and then flat scratch.
static uint32_t reserved_sgprs(const struct target *target, bool has_scratch) {
  return amdgpu_is_rdna(target) ? 2 : has_scratch ? 6 : 4;
}

static uint32_t usable_sgprs(const struct target *target, uint32_t waves) {
  return amdgpu_sgprs_for(target, waves) - SPILL_SGPRS - reserved_sgprs(target, true);
}

// What `total` leaves for ordinary VGPRs.
static uint32_t usable_vgprs(uint32_t total, uint32_t accumulators) {
  return MIN(total - align_up(accumulators, ACCUMULATOR_ALIGNMENT), (uint32_t)AMDGPU_VGPR_COUNT);
}

static uint32_t total_vgprs(uint32_t vgprs, uint32_t accumulators) {
  return accumulators ? align_up(vgprs, ACCUMULATOR_ALIGNMENT) + accumulators : vgprs;
}

static void set_clobbers(struct amdgpu_routine *routine, unsigned file) {
  VECTOR_EACH (call, &routine->calls) {
    const struct amdgpu_routine *callee = (*call)->details.pointer;
    (*call)->clobbered[file] = callee->unit_counts[file];
    routine->first_slots[file] = MAX(routine->first_slots[file], callee->slot_ends[file]);
  }
}

// Sets each routine's unit count to what it would like, up to `most`.
static void measure_file(struct amdgpu_compilation *compilation, unsigned file, uint32_t most) {
  for (uint32_t index = 0; index < compilation->routine_count; index++) {
    struct amdgpu_routine *routine = &compilation->routines[index];
    set_clobbers(routine, file);
    uint32_t demand = machine_measure_demand(routine->function, file).most;
    routine->unit_counts[file] = MIN(demand, most);
  }
}

// Each kind of vector register may take what the other leaves, or else half.
static void measure(struct amdgpu_compilation *compilation) {
  const struct amdgpu_budget *budget = &compilation->budget;
  uint32_t *counts = amdgpu_kernel_routine(compilation)->unit_counts;
  measure_file(compilation, AMDGPU_SCALAR_FILE,
               usable_sgprs(compilation->target, budget->least_waves));
  measure_file(compilation, AMDGPU_VECTOR_FILE, usable_vgprs(budget->vgprs, 0));
  if (compilation->uses_accumulators) {
    measure_file(
        compilation, AMDGPU_ACCUMULATOR_FILE,
        usable_vgprs(budget->vgprs, MIN(counts[AMDGPU_VECTOR_FILE] + 1, budget->vgprs / 2)));
  }
}

static void find_limits(const struct amdgpu_compilation *compilation, uint32_t waves,
                        uint32_t limits[MACHINE_MOST_FILES]) {
  uint32_t accumulators = amdgpu_kernel_routine(compilation)->unit_counts[AMDGPU_ACCUMULATOR_FILE];
  uint32_t total = amdgpu_vgprs_for(compilation->target, waves);
  limits[AMDGPU_SCALAR_FILE] = usable_sgprs(compilation->target, waves);
  limits[AMDGPU_VECTOR_FILE] = usable_vgprs(total, MIN(accumulators, total));
  limits[AMDGPU_ACCUMULATOR_FILE] = accumulators;
}

static void lower_demand(struct amdgpu_compilation *compilation) {
  uint32_t goals[MACHINE_MOST_FILES] = {0};
  find_limits(compilation, compilation->budget.useful_waves, goals);
  bool has_changed = false;
  for (uint32_t index = 0; index < compilation->routine_count; index++) {
    has_changed |= machine_lower_demand(compilation->routines[index].function, AMDGPU_VECTOR_FILE,
                                        goals, usable_vgprs(compilation->budget.vgprs, 0));
  }
  if (has_changed) {
    measure(compilation);
  }
}

static uint32_t choose_waves(const struct amdgpu_compilation *compilation) {
  const struct target *target = compilation->target;
  const uint32_t *counts = amdgpu_kernel_routine(compilation)->unit_counts;
  uint32_t vgprs = counts[AMDGPU_VECTOR_FILE] + compilation->uses_accumulators;
  uint32_t waves = amdgpu_occupancy(
      target,
      (struct amdgpu_resources){.vgprs = total_vgprs(vgprs, counts[AMDGPU_ACCUMULATOR_FILE]),
                                .sgprs = counts[AMDGPU_SCALAR_FILE] + SPILL_SGPRS +
                                         reserved_sgprs(target, true)});
  return MAX(MIN(waves, compilation->budget.useful_waves), compilation->budget.least_waves);
}

// A callee gets no more than it needs, which leaves the rest to its callers. Returns the number of
// spilled values.
static uint32_t allocate(struct amdgpu_compilation *compilation, unsigned file, uint32_t limit,
                         const struct backend_options *options) {
  static const char *const names[] = {"SGPRs", "VGPRs", "accumulation registers"};
  uint32_t spill_count = 0;
  for (uint32_t index = 0; index < compilation->routine_count; index++) {
    struct amdgpu_routine *routine = &compilation->routines[index];
    set_clobbers(routine, file);
    if (routine->unit_counts[file] >= limit) {
      uint32_t least = machine_measure_demand(routine->function, file).least;
      if (least > limit) {
        amdgpu_fail_budget(compilation, names[file], least, limit);
      }
    }
    struct machine_allocation allocation = machine_allocate(
        routine->function, file,
        routine->source->kernel ? limit : MIN(routine->unit_counts[file], limit), options);
    routine->unit_counts[file] = allocation.unit_count;
    routine->slot_ends[file] = routine->first_slots[file] + allocation.slot_count;
    spill_count += allocation.spill_count;
  }
  return spill_count;
}

// Those that hold SGPRs in their lanes, and one through which accumulation registers swap.
static uint32_t extra_vgprs(const struct amdgpu_compilation *compilation) {
  return compilation->uses_accumulators +
         divide_rounding_up(amdgpu_kernel_routine(compilation)->slot_ends[AMDGPU_SCALAR_FILE],
                            compilation->target->wave_size);
}

static void describe_vector_registers(struct amdgpu_compilation *compilation,
                                      const struct backend_options *options) {
  const struct amdgpu_routine *top = amdgpu_kernel_routine(compilation);
  struct hsa_kernel *hsa = compilation->kernel->description.hsa;
  uint32_t id_vgprs = hsa_packs_local_ids(compilation->target) ? 1 : hsa->local_id_count;
  compilation->spill_vgpr = MAX(top->unit_counts[AMDGPU_VECTOR_FILE], id_vgprs);
  uint32_t vgprs = compilation->spill_vgpr + extra_vgprs(compilation);
  compilation->swap_vgpr = vgprs - 1;
  compilation->spill_agpr = top->unit_counts[AMDGPU_ACCUMULATOR_FILE];
  if (compilation->target->has_matrix_cores) {
    uint32_t room =
        (usable_vgprs(compilation->budget.vgprs, vgprs) - compilation->spill_agpr) & ~1U;
    room = options->forces_spills ? MIN(room, (uint32_t)FORCED_SPILL_AGPRS) : room;
    compilation->spill_agpr_count = MIN(top->slot_ends[AMDGPU_VECTOR_FILE], room);
  }
  hsa->accumulator_count = compilation->spill_agpr + compilation->spill_agpr_count;
  hsa->vector_register_count = total_vgprs(vgprs, hsa->accumulator_count);
}

static void describe_private_memory(struct amdgpu_compilation *compilation) {
  const struct amdgpu_routine *top = amdgpu_kernel_routine(compilation);
  const struct target *target = compilation->target;
  struct object_kernel *kernel = &compilation->kernel->description;
  struct hsa_kernel *hsa = kernel->hsa;
  compilation->first_agpr_slot = top->slot_ends[AMDGPU_VECTOR_FILE] - compilation->spill_agpr_count;
  uint32_t slot_count = compilation->first_agpr_slot + top->slot_ends[AMDGPU_ACCUMULATOR_FILE];
  compilation->spill_offset = align_up(hsa->private_size, 4);
  compilation->spills_to_memory = slot_count > 0;
  hsa->private_size = compilation->spill_offset + 4 * slot_count;
  if (hsa->private_size > MOST_WAVE_SCRATCH / kernel->lane_count) {
    context_fail(compilation->context, top->source->location,
                 "kernel '%s' needs %u bytes of private memory with its spills, and %s has %u",
                 kernel->name, hsa->private_size, target->name,
                 MOST_WAVE_SCRATCH / kernel->lane_count);
  }
  hsa->inputs[HSA_INPUT_SCRATCH_WAVE_OFFSET] = hsa->private_size > 0;
  hsa->inputs[HSA_INPUT_FLAT_SCRATCH_INIT] =
      hsa->private_size > 0 && !hsa_has_architected_scratch(target);
}

static void describe_scalar_registers(struct amdgpu_compilation *compilation) {
  struct hsa_kernel *hsa = compilation->kernel->description.hsa;
  uint32_t input_count = hsa_input_register(hsa, HSA_INPUT_SCRATCH_WAVE_OFFSET) +
                         hsa->inputs[HSA_INPUT_FLAT_SCRATCH_INIT];
  compilation->spill_sgpr =
      MAX(amdgpu_kernel_routine(compilation)->unit_counts[AMDGPU_SCALAR_FILE], input_count);
  bool has_scratch = hsa->private_size > 0 || compilation->accesses_scratch;
  hsa->scalar_register_count = compilation->spill_sgpr +
                               (compilation->spills_to_memory ? SPILL_SGPRS : 0) +
                               reserved_sgprs(compilation->target, has_scratch);
}

void amdgpu_allocate(struct amdgpu_compilation *compilation,
                     const struct backend_options *options) {
  struct amdgpu_routine *top = amdgpu_kernel_routine(compilation);
  struct object_kernel *kernel = &compilation->kernel->description;
  measure(compilation);
  if (PASS_IS_ON(options->disabled_passes, lower_demand)) {
    lower_demand(compilation);
  }
  uint32_t limits[MACHINE_MOST_FILES] = {0};
  find_limits(compilation, choose_waves(compilation), limits);
  if (PASS_IS_ON(options->disabled_passes, schedule)) {
    for (struct amdgpu_routine *callee = compilation->routines; callee != top; callee++) {
      machine_schedule(callee->function, callee->unit_counts);
    }
    machine_schedule(top->function, limits);
  }
  context_end_step(compilation->context, "register demand and scheduling");

  kernel->hsa->scalar_spill_count =
      allocate(compilation, AMDGPU_SCALAR_FILE, limits[AMDGPU_SCALAR_FILE], options);
  if (compilation->uses_accumulators) {
    kernel->spill_count =
        allocate(compilation, AMDGPU_ACCUMULATOR_FILE, limits[AMDGPU_ACCUMULATOR_FILE], options);
  }
  uint32_t vgprs =
      usable_vgprs(compilation->budget.vgprs, top->unit_counts[AMDGPU_ACCUMULATOR_FILE]);
  if (extra_vgprs(compilation) >= vgprs) {
    amdgpu_fail_budget(compilation, "VGPRs for its uniform values", extra_vgprs(compilation),
                       vgprs);
  }
  kernel->spill_count +=
      allocate(compilation, AMDGPU_VECTOR_FILE,
               MIN(limits[AMDGPU_VECTOR_FILE], vgprs - extra_vgprs(compilation)), options);
  describe_vector_registers(compilation, options);
  describe_private_memory(compilation);
  describe_scalar_registers(compilation);
  amdgpu_settle_occupancy(compilation);
}

// The order of AMDGPU's passes, from a kernel's IR to its code.
#include "backend/amdgpu/image.h"
#include "backend/amdgpu/passes.h"
#include "backend/optional_passes.h"
#include "backend/passes.h"
#include "isa/amdgpu/occupancy.h"
#include "isa/amdgpu/rules.h"

static void describe_kernel(struct amdgpu_compilation *compilation,
                            const struct ir_kernel *source) {
  struct context *context = compilation->context;
  struct object_kernel *kernel = &compilation->kernel->description;
  kernel->lane_count = compilation->target->wave_size;
  kernel->largest_work_group = compilation->budget.work_group_size;
  kernel->hsa = ARENA_NEW(&context->arena, struct hsa_kernel);
  *kernel->hsa = (struct hsa_kernel){
      .private_size = source->private_size,
      .needs_uniform_groups = source->has_uniform_groups,
      .denormals_32 = source->may_flush_denormals ? HSA_DENORMALS_FLUSH : HSA_DENORMALS_KEEP,
      .denormals_16_64 = HSA_DENORMALS_KEEP,
      .dx10_clamp = true};
}

static void select_routines(struct amdgpu_compilation *compilation, struct ir_function *kernel,
                            const struct backend_options *options) {
  uint32_t callee_count = kernel->kernel->callees.count;
  compilation->routine_count = callee_count + 1;
  compilation->routines =
      ARENA_ARRAY(&compilation->context->arena, struct amdgpu_routine, callee_count + 1);
  for (uint32_t index = 0; index <= callee_count; index++) {
    struct amdgpu_routine *routine = &compilation->routines[index];
    routine->source = index < callee_count ? kernel->kernel->callees.items[index] : kernel;
    map_put(&compilation->routine_by_source, (uintptr_t)routine->source, routine);
    amdgpu_select(compilation, routine);
    if (PASS_IS_ON(options->disabled_passes, combine)) {
      amdgpu_combine(compilation->target, routine->function);
    }
    if (PASS_IS_ON(options->disabled_passes, merge_local_accesses)) {
      amdgpu_merge_local_accesses(compilation, routine->function);
    }
    machine_coalesce(routine->function);
  }
}

static void check_rules(const struct amdgpu_compilation *compilation) {
  const struct object_kernel *kernel = &compilation->kernel->description;
  struct amdgpu_code code = {
      .target = compilation->target,
      .name = kernel->name,
      .bytes = (const uint8_t *)compilation->kernel->code.bytes,
      .size = compilation->kernel->code.length,
      .sgpr_count = kernel->hsa->scalar_register_count,
      .vgpr_count = kernel->hsa->vector_register_count - kernel->hsa->accumulator_count,
      .agpr_count = kernel->hsa->accumulator_count,
      .allocated_vgprs =
          align_up(kernel->hsa->vector_register_count, amdgpu_vgpr_granule(compilation->target)),
      .checks_waits = true};
  REQUIRE(compilation->context, amdgpu_check(compilation->context, &code));
}

// The row for the kernel's wave size.
static const struct target *choose_target(const struct ir_function *function,
                                          const struct backend_options *options) {
  uint32_t required = function->kernel->required_sub_group_size;
  const struct target *target =
      target_with_wave_size(options->target, required ? required : options->wave_size);
  if (required && !target) {
    context_fail(function->context, function->location,
                 "kernel '%s' requires sub-groups of %u, and those of %s have %s work-items",
                 function->name, required, options->target->name,
                 amdgpu_is_rdna(options->target) ? "32 or 64" : "64");
  }
  return target ? target : options->target;
}

static void lower(struct ir_function *function, const struct backend_options *options) {
  const struct target *target = choose_target(function, options);
  struct ir_kernel *kernel = function->kernel;
  kernel->sub_group_width = target->wave_size;
  // A call's operands cannot spill, so they leave room in a small budget.
  uint32_t call_vgprs = MIN(amdgpu_find_budget(target, function, options).vgprs / 2,
                            (uint32_t)AMDGPU_MOST_CALL_VGPRS);
  kernel->calls =
      (struct ir_call_capability){.parameter_count = call_vgprs, .result_count = call_vgprs};
  amdgpu_lower_images(function);
}

static void compile(struct ir_function *function, const struct backend_options *options,
                    struct backend_kernel *kernel) {
  struct context *context = function->context;
  const struct target *target = choose_target(function, options);
  struct amdgpu_compilation compilation = {.context = context,
                                           .target = target,
                                           .kernel = kernel,
                                           .budget = amdgpu_find_budget(target, function, options),
                                           .routine_by_source.arena = &context->arena,
                                           .side_masks.arena = &context->arena};
  describe_kernel(&compilation, function->kernel);
  select_routines(&compilation, function, options);
  context_end_step(context, "instruction selection");
  amdgpu_allocate(&compilation, options);
  context_end_step(context, "register allocation");
  for (uint32_t index = 0; index < compilation.routine_count; index++) {
    machine_finish_layout(compilation.routines[index].function);
    if (PASS_IS_ON(options->disabled_passes, simplify_masks)) {
      amdgpu_simplify_masks(&compilation, compilation.routines[index].function);
    }
  }
  amdgpu_linearize(&compilation);
  if (PASS_IS_ON(options->disabled_passes, pair_instructions)) {
    amdgpu_pair_instructions(&compilation);
  }
  amdgpu_insert_waits(&compilation);
  context_end_step(context, "layout and waits");
  amdgpu_assemble(&compilation);
  context_end_step(context, "emission");
  if (options->validates) {
    check_rules(&compilation);
  }
}

const struct backend_family amdgpu_backend = {.code_alignment = HSA_ENTRY_ALIGNMENT,
                                              .describe = amdgpu_describe,
                                              .lower = lower,
                                              .compile = compile};

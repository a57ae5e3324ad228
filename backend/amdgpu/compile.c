#include "backend/amdgpu/image.h"
#include "backend/amdgpu/passes.h"
#include "backend/passes.h"
#include "isa/amdgpu/rules.h"

static void describe_kernel(struct context *context, const struct target *target,
                            const struct ir_kernel *source, struct object_kernel *kernel) {
  const uint32_t *required = source->required_size;
  kernel->lane_count = AMDGPU_WAVE_SIZE;
  kernel->largest_work_group =
      required[0] ? required[0] * required[1] * required[2] : target->largest_work_group;
  kernel->hsa = ARENA_NEW(&context->arena, struct hsa_kernel);
  // With XNACK, a load could not overwrite its own address, nor that of the loads next to it.
  *kernel->hsa = (struct hsa_kernel){
      .private_size = source->private_size,
      .needs_uniform_groups = source->has_uniform_groups,
      .denormals_32 = source->may_flush_denormals ? HSA_DENORMALS_FLUSH : HSA_DENORMALS_KEEP,
      .denormals_16_64 = HSA_DENORMALS_KEEP,
      .dx10_clamp = true};
}

static void select_routines(struct amdgpu_compilation *compilation, struct ir_function *kernel) {
  uint32_t callee_count = kernel->kernel->callees.count;
  compilation->routine_count = callee_count + 1;
  compilation->routines =
      ARENA_ARRAY(&compilation->context->arena, struct amdgpu_routine, callee_count + 1);
  for (uint32_t index = 0; index <= callee_count; index++) {
    struct amdgpu_routine *routine = &compilation->routines[index];
    routine->source = index < callee_count ? kernel->kernel->callees.items[index] : kernel;
    map_put(&compilation->routine_by_source, (uintptr_t)routine->source, routine);
    amdgpu_select(compilation, routine);
  }
}

static void check_rules(const struct amdgpu_compilation *compilation) {
  const struct object_kernel *kernel = &compilation->kernel->description;
  struct amdgpu_code code = {.target = compilation->target,
                             .name = kernel->name,
                             .bytes = (const uint8_t *)compilation->kernel->code.bytes,
                             .size = compilation->kernel->code.length,
                             .sgpr_count = kernel->hsa->scalar_register_count,
                             .vgpr_count = kernel->hsa->vector_register_count};
  REQUIRE(compilation->context, amdgpu_check(compilation->context, &code));
}

static void lower(struct ir_function *function, const struct backend_options *options) {
  (void)options;
  function->kernel->sub_group_width = AMDGPU_WAVE_SIZE;
  amdgpu_lower_images(function);
}

static void compile(struct ir_function *function, const struct backend_options *options,
                    struct backend_kernel *kernel) {
  struct context *context = function->context;
  uint32_t sub_group_size = function->kernel->required_sub_group_size;
  if (sub_group_size && sub_group_size != AMDGPU_WAVE_SIZE) {
    context_fail(context, function->location,
                 "kernel '%s' requires sub-groups of %u, and those of %s have %d work-items",
                 function->name, sub_group_size, options->target->name, AMDGPU_WAVE_SIZE);
  }
  struct amdgpu_compilation compilation = {.context = context,
                                           .target = options->target,
                                           .kernel = kernel,
                                           .routine_by_source.arena = &context->arena,
                                           .side_masks.arena = &context->arena};
  describe_kernel(context, options->target, function->kernel, &kernel->description);
  select_routines(&compilation, function);
  amdgpu_allocate(&compilation, options);
  for (uint32_t index = 0; index < compilation.routine_count; index++) {
    machine_finish_layout(compilation.routines[index].function);
    amdgpu_simplify_masks(&compilation, compilation.routines[index].function);
  }
  amdgpu_linearize(&compilation);
  amdgpu_insert_waits(&compilation);
  amdgpu_assemble(&compilation);
  if (options->validates) {
    check_rules(&compilation);
  }
}

const struct backend_family amdgpu_backend = {.code_alignment = HSA_ENTRY_ALIGNMENT,
                                              .describe = amdgpu_describe,
                                              .lower = lower,
                                              .compile = compile};

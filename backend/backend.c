#include "backend/backend.h"

#include "backend/debug.h"
#include "backend/instrument.h"
#include "backend/link.h"
#include "ir/lower.h"
#include "ir/lower_printf.h"
#include "ir/optimize.h"
#include "ir/pass.h"
#include "ir/print.h"
#include "ir/uniformity.h"
#include "ir/validate.h"
#include "support/parallel.h"

// Below this many values in the module, starting threads costs more than it saves.
enum { SMALLEST_PARALLEL_MODULE = 2000 };

struct build {
  struct ir_module *module;
  const struct backend_options *options;
  const struct backend_family *family;
  uint32_t thread_count;
  VECTOR(const struct ir_function *) sources;
  struct backend_kernel *kernels;
};

static const struct backend_family *family_of(const struct target *target) {
  return target->family == TARGET_GEN ? &gen_backend : &amdgpu_backend;
}

static struct build prepare_module(struct context *context, struct ir_module *module,
                                   const struct backend_options *options) {
  struct build build = {.module = module, .options = options, .family = family_of(options->target)};
  struct ir_capabilities *capabilities = ARENA_NEW(&context->arena, struct ir_capabilities);
  build.family->describe(options->target, capabilities);
  module->capabilities = capabilities;
  module->validates_passes = options->validates;
  module->awaits_checks = options->checks != 0;
  module->keeps_lines = options->keeps_lines;
  ir_prepare_printf(module);
  ir_prepare_module(module, options->disabled_passes);
  uint64_t value_count = 0;
  VECTOR_EACH (function, &module->functions) {
    value_count += (*function)->value_count;
    if ((*function)->kernel) {
      VECTOR_PUSH(&context->arena, &build.sources, *function);
    }
  }
  build.thread_count = value_count < SMALLEST_PARALLEL_MODULE ? 1 : options->thread_count;
  return build;
}

static void lower_function(struct ir_function *function, const struct backend_options *options) {
  ir_lower(function);
  ir_clean_up(function, options->disabled_passes);
  if (function->module->validates_passes) {
    ir_validate_lowered(function, "ir_clean_up");
  }
  IR_RUN_PASS(ir_shape_for_selection, function);
}

static struct ir_function *lower_kernel(struct context *context, const struct build *build,
                                        const struct ir_function *source,
                                        struct backend_debug *debug) {
  if (build->options->checks) {
    source = backend_instrument(debug, source, build->options->checks);
  }
  struct ir_function *function = ir_instantiate_kernel(context, source);
  ir_optimize(function, build->options->disabled_passes);
  ir_check_images(function);
  if (debug) {
    backend_number_accesses(debug, function);
  }
  IR_RUN_PASS(ir_lower_printf, function);
  if (build->family->lower) {
    IR_RUN_PASS(build->family->lower, function, build->options);
  }
  IR_RUN_PASS(ir_lower_calls, function);
  VECTOR_EACH (callee, &function->kernel->callees) {
    lower_function(*callee, build->options);
  }
  lower_function(function, build->options);
  ir_drop_uncalled(function);
  return function;
}

static void compile_kernel(struct context *context, uint32_t job, void *data) {
  const struct build *build = data;
  struct backend_kernel *kernel = &build->kernels[job];
  kernel->debug =
      build->options->keeps_lines || build->options->checks ? backend_create_debug(context) : NULL;
  struct ir_function *function =
      lower_kernel(context, build, build->sources.items[job], kernel->debug);
  kernel->description = backend_describe_kernel(function);
  kernel->code.arena = &context->arena;
  build->family->compile(function, build->options, kernel);
  if (kernel->debug) {
    backend_place_variables(kernel->debug, function);
  }
}

struct object_program *backend_compile(struct context *context, struct ir_module *module,
                                       const struct backend_options *options) {
  struct build build = prepare_module(context, module, options);
  build.kernels = ARENA_ARRAY(&context->arena, struct backend_kernel, build.sources.count);
  parallel_run(context, build.sources.count, build.thread_count, compile_kernel, &build);
  struct object_program *program = ARENA_NEW(&context->arena, struct object_program);
  program->target = options->target;
  backend_link(module, build.kernels, build.sources.count, build.family->code_alignment, program);
  return program;
}

const char *backend_emit_ir(struct context *context, struct ir_module *module,
                            const struct backend_options *options) {
  struct build build = prepare_module(context, module, options);
  struct ir_module lowered = *module;
  memset(&lowered.functions, 0, sizeof lowered.functions);
  VECTOR_EACH (source, &build.sources) {
    struct ir_function *function = lower_kernel(
        context, &build, *source, options->checks ? backend_create_debug(context) : NULL);
    VECTOR_EACH (callee, &function->kernel->callees) {
      (*callee)->name = arena_format(&context->arena, "%s.%s", function->name, (*callee)->name);
      ir_add_function(&lowered, *callee);
    }
    ir_add_function(&lowered, function);
  }
  struct text text = {.arena = &context->arena};
  ir_print_module(&text, &lowered, IR_WITH_LOCATIONS);
  return text_string(&text);
}

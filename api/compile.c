#include "api/compile.h"

#include "backend/backend.h"
#include "backend/gen/visa.h"
#include "object/beignet.h"

static struct text text_of(struct context *context, const char *string) {
  struct text text = {.arena = &context->arena};
  text_append_string(&text, string);
  return text;
}

// Source that came from memory may be in no file, so a binary with lines holds it.
static struct text write_binary(struct context *context, const struct api_build *build,
                                struct object_program *program) {
  const struct bridge_request *request = &build->request;
  VECTOR_EACH (file, &program->files) {
    file->text = bridge_source_text(context, request, file->name);
  }
  struct text binary = object_write(context, program);
  if (build->plain_binary && !build->settings.checks && !bridge_wants_lines(request)) {
    VECTOR_EACH (kernel, &program->kernels) {
      kernel->debug = NULL;
    }
    *build->plain_binary = object_write(context, program);
  } else if (build->plain_binary) {
    *build->plain_binary = binary;
  }
  return binary;
}

struct text api_compile(struct context *context, const struct api_build *build) {
  struct bridge_request *request = arena_copy(&context->arena, &build->request, sizeof *request);
  const struct target *row = target_with_wave_size(request->target, build->settings.wave_size);
  request->target = row ? row : request->target;
  request->awaits_checks = build->settings.checks != 0;
  bool keeps_lines =
      build->settings.keeps_lines || request->awaits_checks || bridge_wants_lines(request);
  struct backend_options options = {
      .target = request->target,
      .simd_width = build->settings.simd_width,
      .wave_size = build->settings.wave_size,
      .least_waves = build->settings.least_waves,
      .most_waves = build->settings.most_waves,
      .thread_count = build->settings.thread_count,
      .checks = build->settings.checks,
      .disabled_passes = build->settings.disabled_passes,
      .keeps_lines = keeps_lines &&
                     (build->output == API_OUTPUT_BINARY || build->output == API_OUTPUT_ASSEMBLY),
      .forces_spills = build->settings.forces_spills,
      .validates = build->settings.verifies,
  };
  if (build->output == API_OUTPUT_LLVM) {
    return text_of(context, bridge_emit_llvm(context, request));
  }
  if (build->output == API_OUTPUT_BITCODE) {
    return bridge_emit_bitcode(context, request);
  }
  struct ir_module *module = bridge_compile(context, request);
  context_end_step(context, "translation to our IR");
  if (build->output == API_OUTPUT_IR) {
    return text_of(context, backend_emit_ir(context, module, &options));
  }
  if (build->output == API_OUTPUT_VISA) {
    return gen_emit_visa(context, module, &options);
  }
  if (build->output == API_OUTPUT_BEIGNET) {
    return object_beignet_write(context, backend_compile(context, module, &options));
  }
  struct text binary = write_binary(context, build, backend_compile(context, module, &options));
  if (build->output == API_OUTPUT_ASSEMBLY) {
    return api_disassemble(context, binary.bytes, binary.length);
  }
  return binary;
}

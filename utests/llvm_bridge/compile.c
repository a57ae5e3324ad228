#include "utests/llvm_bridge/compile.h"

#include "ir/validate.h"

#include <check.h>

struct attempt {
  const struct compilation *compilation;
  struct ir_module *module;
};

static void translate_and_validate(struct context *context, void *data) {
  struct attempt *attempt = data;
  const struct compilation *compilation = attempt->compilation;
  struct bridge_request request = {
      .target = compilation->target ? compilation->target : target_find("skl"),
      .name = "test.cl",
      .source = compilation->source,
      .source_length = strlen(compilation->source),
      .options = compilation->options,
  };
  while (request.option_count < ARRAY_LENGTH(compilation->options) &&
         compilation->options[request.option_count]) {
    request.option_count++;
  }
  attempt->module = bridge_compile(context, &request);
  VECTOR_EACH (function, &attempt->module->functions) {
    ir_validate(*function, "translation");
  }
}

struct ir_module *try_compile(struct context *context, const struct compilation *compilation) {
  struct attempt attempt = {.compilation = compilation};
  context_initialize(context);
  return context_run(context, translate_and_validate, &attempt) ? NULL : attempt.module;
}

struct ir_module *compile(struct context *context, const struct compilation *compilation) {
  struct ir_module *module = try_compile(context, compilation);
  if (!module) {
    ck_abort_msg("%.1000s", context_messages(context));
  }
  return module;
}

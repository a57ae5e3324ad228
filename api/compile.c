#include "api/compile.h"

struct text api_compile(struct context *context, const struct api_build *build) {
  context_fail_internal(context, "no back end for %s", build->target->name);
}

const struct target *api_find_target(struct context *context, const char *name) {
  const struct target *target = target_find(name);
  if (!target) {
    struct text names = {.arena = &context->arena};
    for (size_t index = 0; index < target_count(); index++) {
      text_format(&names, "%s%s", index ? ", " : "", target_at(index)->name);
    }
    context_fail_usage(context, "unknown target '%s'; the targets are %s", name, names.bytes);
  }
  return target;
}

bool api_option_takes_value(const char *option) {
  return strcmp(option, "-D") == 0 || strcmp(option, "-I") == 0;
}

bool api_target_offers(const struct target *target, const char *extension) {
  return strstr(extension, "cl_khr_") && target->has_double;
}

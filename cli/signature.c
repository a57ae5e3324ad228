// A kernel's parameters as `cruller run` names and explains them.
#include "cli/argument.h"

#include "support/bits.h"
#include "support/spelling.h"

#include <stdlib.h>

bool cli_parameter_type(const struct cru_parameter *parameter, struct api_type *type) {
  const char *name = parameter->type_name ? parameter->type_name : "";
  // Clang spells the type behind a typedef, and atomic_int is _Atomic(int) there.
  static const char *const wrappers[] = {"atomic_", "_Atomic("};
  static const char vector[] = " __attribute__((ext_vector_type(";
  for (size_t index = 0; index < ARRAY_LENGTH(wrappers); index++) {
    size_t length = strlen(wrappers[index]);
    name += strncmp(name, wrappers[index], length) == 0 ? length : 0;
  }
  struct api_type found;
  const char *rest = api_read_type(name, &found);
  if (rest && strncmp(rest, vector, strlen(vector)) == 0) {
    found.length = strtoul(rest + strlen(vector), (char **)&rest, 10);
    found.stride = found.length == 3 ? 4 : found.length;
  }
  if (!rest || rest[strspn(rest, ") *")] != 0 || strchr(rest, '*') != strrchr(rest, '*')) {
    return false;
  }
  *type = found;
  return true;
}

const char *cli_parameter_name(struct arena *arena, const struct cru_kernel *kernel, size_t index) {
  const char *name = kernel->parameters[index].name;
  return name && *name ? name : arena_format(arena, "%zu", index);
}

static void append_parameter(struct text *text, const struct cru_parameter *parameter) {
  static const char *const spaces[] = {[CRU_PARAMETER_GLOBAL] = "global ",
                                       [CRU_PARAMETER_CONSTANT] = "constant ",
                                       [CRU_PARAMETER_LOCAL] = "local ",
                                       [CRU_PARAMETER_SAMPLER] = NULL};
  const char *space = spaces[parameter->kind];
  const char *qualifiers = parameter->type_qualifiers ? parameter->type_qualifiers : "";
  text_append_string(text, space ? space : "");
  if (parameter->kind == CRU_PARAMETER_GLOBAL && strstr(qualifiers, "const")) {
    text_append_string(text, "const ");
  } else if (parameter->kind == CRU_PARAMETER_IMAGE && parameter->access) {
    text_format(text, "%s ", parameter->access);
  }
  struct api_type type;
  const char *name = cli_parameter_type(parameter, &type) ? api_type_name(text->arena, type)
                     : parameter->type_name && *parameter->type_name ? parameter->type_name
                                                                     : "?";
  text_format(text, "%.*s%s%s", (int)strcspn(name, "*"), name,
              space             ? " *"
              : parameter->name ? " "
                                : "",
              parameter->name ? parameter->name : "");
}

const char *cli_signature(struct arena *arena, const struct cru_kernel *kernel) {
  struct text text = {.arena = arena};
  text_format(&text, "kernel void %s(", kernel->name);
  for (size_t index = 0; index < kernel->parameter_count; index++) {
    text_append_string(&text, index ? ", " : "");
    append_parameter(&text, &kernel->parameters[index]);
  }
  text_append_string(&text, ")");
  return text.bytes;
}

static const char *describe_forms(struct arena *arena, const struct cru_parameter *parameter) {
  struct api_type type;
  bool has_type = cli_parameter_type(parameter, &type);
  switch (parameter->kind) {
  case CRU_PARAMETER_VALUE:
    if (!has_type) {
      return arena_format(arena, "%u byte%s: members such as int:1,float:2.5, or a file",
                          parameter->size, plural(parameter->size));
    }
    if (type.length > 1) {
      return arena_format(arena, "%u numbers with commas between them, or one for all",
                          type.length);
    }
    return type.number == API_FLOAT ? "a number, such as 2.5" : "an integer, such as 3 or 0x10";
  case CRU_PARAMETER_LOCAL:
    return has_type ? "a number of elements, such as 64"
                    : "a number of bytes, such as 256, or float:64";
  case CRU_PARAMETER_IMAGE:
    return "an image: in.png, in.npy, zeros:64x48 or uchar4:random:64x48";
  case CRU_PARAMETER_SAMPLER:
    return "a sampler, such as nearest,clamp_to_edge or linear,repeat,normalized";
  default:
    return has_type ? "a buffer: 1,2,3 or 1..8, zeros, zeros:8, range:8, random:8, in.npy or in.bin"
                    : "a buffer with its type: float:1,2,3 or int:zeros:8; or in.npy or in.bin";
  }
}

void cli_explain_failure(struct context *context, const struct cru_kernel *kernel, size_t index,
                         void (*body)(struct context *, void *), void *data) {
  if (context_run(context, body, data) == STATUS_SUCCESS) {
    return;
  }
  struct arena *arena = &context->arena;
  text_format(&context->log, "  %s\n", cli_signature(arena, kernel));
  for (size_t shown = 0; shown < kernel->parameter_count; shown++) {
    if (index == SIZE_MAX || index == shown) {
      text_format(&context->log, "  %s takes %s\n", cli_parameter_name(arena, kernel, shown),
                  describe_forms(arena, &kernel->parameters[shown]));
    }
  }
  context_propagate(context);
}

size_t cli_find_parameter(struct context *context, const struct cru_kernel *kernel,
                          const char *name) {
  struct spelling spelling = {.word = name};
  for (size_t index = 0; index < kernel->parameter_count; index++) {
    const char *own = cli_parameter_name(&context->arena, kernel, index);
    if (strcmp(name, own) == 0 || strcmp(name, arena_format(&context->arena, "%zu", index)) == 0) {
      return index;
    }
    spelling_consider(&spelling, own);
  }
  context_fail_usage(context, "kernel '%s' has no parameter '%s'%s", kernel->name, name,
                     spelling_hint(&context->arena, &spelling));
}

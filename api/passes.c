// The names by which users know the optional passes.
#include "api/compile.h"

#include "backend/optional_passes.h"
#include "support/spelling.h"

#define NAME_OF(name) #name,
static const char *const names[] = {IR_OPTIONAL_PASSES(NAME_OF) BACKEND_OPTIONAL_PASSES(NAME_OF)};

static const char *join_names(struct arena *arena, uint64_t passes, const char *separator) {
  struct text text = {.arena = arena};
  for (; passes; passes &= passes - 1) {
    text_format(&text, "%s%s", text.length ? separator : "", names[__builtin_ctzll(passes)]);
  }
  return text_string(&text);
}

const char *api_name_passes(struct arena *arena, uint64_t passes) {
  return passes == ALL_OPTIONAL_PASSES ? "all" : join_names(arena, passes, ",");
}

static uint64_t find_passes(struct context *context, const char *word) {
  if (strcmp(word, "all") == 0) {
    return ALL_OPTIONAL_PASSES;
  }
  struct spelling spelling = {.word = word};
  for (unsigned pass = 0; pass < OPTIONAL_PASS_COUNT; pass++) {
    if (strcmp(word, names[pass]) == 0) {
      return UINT64_C(1) << pass;
    }
    spelling_consider(&spelling, names[pass]);
  }
  context_fail_usage(context, "unknown pass '%s'%s; the optional passes are %s", word,
                     spelling_hint(&context->arena, &spelling),
                     join_names(&context->arena, ALL_OPTIONAL_PASSES, ", "));
}

uint64_t api_parse_passes(struct context *context, const char *list) {
  uint64_t passes = 0;
  for (char *rest = arena_copy_string(&context->arena, list, strlen(list)); rest;) {
    passes |= find_passes(context, strsep(&rest, ","));
  }
  return passes;
}

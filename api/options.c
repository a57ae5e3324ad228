// Reads what users name: passes, targets, checks and build options.
#include "api/compile.h"

#include "backend/optional_passes.h"
#include "object/probe.h"
#include "support/bits.h"
#include "support/spelling.h"

#include <ctype.h>

#define NAME_OF(name) #name,
static const char *const pass_names[] = {IR_OPTIONAL_PASSES(NAME_OF)
                                             BACKEND_OPTIONAL_PASSES(NAME_OF)};

static const char *join_names(struct arena *arena, uint64_t passes, const char *separator) {
  struct text text = {.arena = arena};
  for (; passes; passes &= passes - 1) {
    text_format(&text, "%s%s", text.length ? separator : "", pass_names[__builtin_ctzll(passes)]);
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
    if (strcmp(word, pass_names[pass]) == 0) {
      return UINT64_C(1) << pass;
    }
    spelling_consider(&spelling, pass_names[pass]);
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

const struct target *api_find_target(struct context *context, const char *name) {
  const struct target *target = target_find(name);
  if (!target && target_explain_id(name)) {
    context_fail_usage(context, "invalid target ID '%s': %s", name, target_explain_id(name));
  }
  if (!target) {
    struct text names = {.arena = &context->arena};
    struct spelling spelling = {.word = name};
    for (size_t index = 0; index < target_count(); index++) {
      spelling_consider(&spelling, target_at(index)->name);
      text_format(&names, "%s%s", index ? ", " : "", target_at(index)->name);
    }
    context_fail_usage(context, "unknown target '%s'%s; the targets are %s", name,
                       spelling_hint(&context->arena, &spelling), names.bytes);
  }
  return target;
}

uint32_t api_parse_checks(struct context *context, const char *list) {
  static const struct {
    const char *name;
    uint32_t checks;
  } names[] = {{"bounds", OBJECT_CHECK_BOUNDS},
               {"races", OBJECT_CHECK_RACES},
               {"uninit", OBJECT_CHECK_UNINIT},
               {"all", OBJECT_CHECK_BOUNDS | OBJECT_CHECK_RACES | OBJECT_CHECK_UNINIT}};
  uint32_t checks = 0;
  for (char *rest = list && *list ? arena_copy_string(&context->arena, list, strlen(list)) : NULL;
       rest;) {
    const char *word = strsep(&rest, ",");
    size_t row = 0;
    while (row < ARRAY_LENGTH(names) && strcmp(word, names[row].name) != 0) {
      row++;
    }
    if (row == ARRAY_LENGTH(names)) {
      context_fail_usage(context,
                         "unknown check '%s'; the checks are bounds, races, uninit and all", word);
    }
    checks |= names[row].checks;
  }
  return checks;
}

bool api_option_takes_value(const char *option) {
  return bridge_option_takes_value(option);
}

bool api_target_offers(const struct target *target, const char *extension) {
  return bridge_offers(target, extension);
}

// Reads one word. Quotes hold white space and are dropped, and so is a backslash before a quote or
// white space. A single quote inside a word stays, as in -DLETTER='a'.
static const char *read_word(struct context *context, const char **cursor) {
  struct text word = {.arena = &context->arena};
  const char *next = *cursor;
  for (char quote = 0; *next ? quote || !isspace((unsigned char)*next) : quote; next++) {
    if (!*next) {
      context_fail_usage(context, "a quote is not closed in the options: %s", *cursor);
    }
    if (*next == '\\' && (next[1] == '"' || isspace((unsigned char)next[1]))) {
      text_append(&word, ++next, 1);
    } else if (quote ? *next == quote : *next == '"' || (*next == '\'' && next == *cursor)) {
      quote = quote ? 0 : *next;
    } else {
      text_append(&word, next, 1);
    }
  }
  *cursor = next;
  return text_string(&word);
}

api_word_vector api_split_options(struct context *context, const char *options) {
  api_word_vector words = {0};
  while (options && *options) {
    if (isspace((unsigned char)*options)) {
      options++;
    } else {
      VECTOR_PUSH(&context->arena, &words, read_word(context, &options));
    }
  }
  return words;
}

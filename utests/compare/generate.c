#include "support/bits.h"
#include "support/file.h"
#include "utests/compare/trial.h"

#include <fnmatch.h>
#include <stdlib.h>

enum {
  SIDE = 32,
  TABLE_SIDE = 256,
  OUTPUT_SIDE = 4 * SIDE, // PoCL does not check writes, so they get room
  BUFFER_SIZE = 1 << 19,
  LOCAL_SIZE = 12 << 10,
};

trial_rules trial_read_rules(struct context *context, const char *path) {
  trial_rules rules = {0};
  char *rest = file_read(context, path).bytes;
  for (char *line; (line = strsep(&rest, "\n"));) {
    if (*line && *line != '#') {
      struct trial_rule rule;
      rule.kernel = strsep(&line, "\t");
      rule.type = strsep(&line, "\t");
      rule.name = strsep(&line, "\t");
      rule.values = line;
      if (!rule.values) {
        context_fail(context, NO_LOCATION, "the rule for '%s' has too few fields", rule.kernel);
      }
      VECTOR_PUSH(&context->arena, &rules, rule);
    }
  }
  return rules;
}

static bool matches(const char *pattern, const char *text) {
  return fnmatch(pattern, text ? text : "", FNM_EXTMATCH) == 0;
}

// A type that starts with # is a setting, which only a rule that spells it out gives.
static const char *find_rule(const trial_rules *rules, const char *kernel, const char *type,
                             const char *name) {
  VECTOR_EACH (rule, rules) {
    if ((type[0] == '#' ? strcmp(rule->type, type) == 0 : matches(rule->type, type)) &&
        matches(rule->name, name) && matches(rule->kernel, kernel)) {
      return rule->values;
    }
  }
  return NULL;
}

static const char *find_values(struct context *context, const trial_rules *rules,
                               const char *kernel, const char *type, const char *name) {
  const char *values = find_rule(rules, kernel, type, name);
  if (!values) {
    context_fail(context, NO_LOCATION, "no rule gives argument '%s %s' of %s", type, name, kernel);
  }
  return values;
}

struct term {
  double low;
  double high;
  bool is_float;
  bool is_ramp;
  uint32_t count;
};

static const char *parse_term(struct context *context, const char *text, struct term *term) {
  char *end;
  *term = (struct term){.low = strtod(text, &end), .count = 1};
  if (end == text) {
    context_fail(context, NO_LOCATION, "a rule has '%s' where a number belongs", text);
  }
  term->is_float = memchr(text, '.', end - text) != NULL;
  term->is_ramp = *end == '~';
  term->high = *end == ':' || term->is_ramp ? strtod(end + 1, &end) : term->low;
  term->count = *end == '*' ? strtoul(end + 1, &end, 10) : 1;
  return end;
}

static uint32_t draw(const struct term *term, double progress, unsigned short random[3]) {
  double span = term->high - term->low + !term->is_float;
  double offset = (term->is_ramp ? progress : erand48(random)) * span;
  return term->is_float ? float_to_bits((float)(term->low + offset))
                        : (uint32_t)((int64_t)term->low + (int64_t)offset);
}

static void fill(struct context *context, struct trial_argument *argument, const char *values,
                 unsigned short random[3]) {
  VECTOR(struct term) terms = {0};
  while (*values) {
    struct term term;
    values = parse_term(context, values, &term);
    VECTOR_PUSH(&context->arena, &terms, term);
  }
  REQUIRE(context, terms.count);
  argument->is_float = terms.items[0].is_float;
  uint8_t *bytes = arena_allocate(&context->arena, argument->size);
  argument->bytes = bytes;
  for (size_t offset = 0; offset < argument->size;) {
    VECTOR_EACH (term, &terms) {
      for (uint32_t index = 0; index < term->count && offset < argument->size; index++) {
        uint32_t value = draw(term, (double)offset / (double)argument->size, random);
        memcpy(bytes + offset, &value, argument->element_size);
        offset += argument->element_size;
      }
    }
  }
}

bool trial_is_writable(const struct trial_argument *argument) {
  const struct object_argument *declared = argument->declared;
  return declared->kind == OBJECT_ARGUMENT_GLOBAL ||
         (declared->kind == OBJECT_ARGUMENT_IMAGE && !matches("read_only", declared->access));
}

static void size_argument(struct trial_argument *argument) {
  const struct object_argument *declared = argument->declared;
  argument->element_size = matches("*char*", declared->type_name) ? 1 : sizeof(uint32_t);
  if (declared->kind == OBJECT_ARGUMENT_IMAGE) {
    argument->side = trial_is_writable(argument)                 ? OUTPUT_SIDE
                     : matches("*@(lut|table)*", declared->name) ? TABLE_SIDE
                                                                 : SIDE;
    argument->size = (size_t)argument->side * argument->side * sizeof(union sim_texel);
    return;
  }
  argument->size = declared->kind == OBJECT_ARGUMENT_VALUE      ? declared->size
                   : declared->kind == OBJECT_ARGUMENT_LOCAL    ? LOCAL_SIZE
                   : declared->kind == OBJECT_ARGUMENT_CONSTANT ? LOCAL_SIZE
                                                                : BUFFER_SIZE;
}

// The rule's values are the global sizes, then as many local sizes.
static struct sim_range make_range(struct context *context, const char *values) {
  uint32_t sizes[6];
  uint32_t count = 0;
  while (*values && count < ARRAY_LENGTH(sizes)) {
    struct term term;
    values = parse_term(context, values, &term);
    sizes[count++] = (uint32_t)term.low;
  }
  struct sim_range range = {.dimension_count = count / 2};
  for (uint32_t dimension = 0; dimension < range.dimension_count; dimension++) {
    range.global_size[dimension] = sizes[dimension];
    range.local_size[dimension] = sizes[range.dimension_count + dimension];
  }
  return range;
}

struct trial trial_generate(struct context *context, const trial_rules *rules,
                            const struct object_kernel *kernel, uint32_t seed) {
  unsigned short random[3] = {0x330e, (unsigned short)(seed * 40503),
                              (unsigned short)(seed * 7919)};
  struct trial trial = {
      .kernel = kernel,
      .arguments = ARENA_ARRAY(&context->arena, struct trial_argument, kernel->arguments.count),
      .range = make_range(context, find_values(context, rules, kernel->name, "#range", "")),
      .has_one_seed = find_rule(rules, kernel->name, "#once", "") != NULL,
  };
  struct trial_argument *argument = trial.arguments;
  VECTOR_EACH (declared, &kernel->arguments) {
    argument->declared = declared;
    size_argument(argument);
    const char *size = find_rule(rules, kernel->name, "#size", declared->name);
    if (size && declared->kind != OBJECT_ARGUMENT_VALUE && !argument->side) {
      argument->size = strtoul(size, NULL, 10);
    }
    const char *channels = find_rule(rules, kernel->name, "#channels", declared->name);
    argument->set_channels = channels ? strtoul(channels, NULL, 10) : 4;
    if (declared->kind != OBJECT_ARGUMENT_LOCAL) {
      const char *place = arena_format(&context->arena, "#%td", argument - trial.arguments);
      const char *values = find_rule(rules, kernel->name, place, declared->name);
      fill(context, argument,
           values ? values
                  : find_values(context, rules, kernel->name, declared->type_name, declared->name),
           random);
    }
    argument++;
  }
  return trial;
}

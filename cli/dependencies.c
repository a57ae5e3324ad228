// The rule that -MD writes.
#include "cli/cli.h"

// As Make and Ninja read it.
static void append_escaped(struct text *text, const char *path) {
  for (const char *next = path; *next; next++) {
    if (*next == '\n') {
      context_fail(text->arena->context, NO_LOCATION,
                   "a dependency file cannot name a path with a newline");
    }
    bool is_blank = *next == ' ' || *next == '\t';
    for (const char *before = next; is_blank && before != path && before[-1] == '\\'; before--) {
      text_append_string(text, "\\");
    }
    text_append_string(text, is_blank || *next == '#' || *next == ':' ? "\\"
                             : *next == '$'                           ? "$"
                                                                      : "");
    text_append(text, next, 1);
  }
}

struct text cli_list_dependencies(struct context *context, const struct cli_options *options,
                                  const char *const *outputs,
                                  const bridge_file_vector *included_files) {
  struct text rule = {.arena = &context->arena};
  struct text empty_rules = {.arena = &context->arena};
  for (uint32_t index = 0; !options->rule_target && index < options->targets.count; index++) {
    text_append_string(&rule, index ? " " : "");
    append_escaped(&rule, outputs[index]);
  }
  text_format(&rule, "%s:", options->rule_target ? options->rule_target : "");
  VECTOR_EACH (path, &options->files) {
    if (strcmp(*path, "-") != 0) {
      text_append_string(&rule, " ");
      append_escaped(&rule, *path);
    }
  }
  const char *last = "";
  VECTOR_EACH (file, included_files) {
    if (file->bytes && strcmp(file->name, last) != 0) {
      last = file->name;
      const char *path = strncmp(last, "./", 2) == 0 ? last + 2 : last;
      text_append_string(&rule, " \\\n  ");
      append_escaped(&rule, path);
      append_escaped(&empty_rules, path);
      text_append_string(&empty_rules, ":\n");
    }
  }
  text_format(&rule, "\n%s", options->adds_empty_rules ? text_string(&empty_rules) : "");
  return rule;
}

// The lines, sections and keys of a test file.
#include "api/test_file.h"

#include "llvm_bridge/limits.h"
#include "support/bits.h"
#include "support/file.h"
#include "support/path.h"

#include <ctype.h>

static const char white_space[] = " \t\r\v\f";

struct parser {
  struct context *context;
  struct api_test_file *file;
  const char *cursor;
  const char *end;
  struct location location; // of the line last read
  struct api_test *section; // the defaults, a test, or NULL
  bool has_config;
  uint64_t data_size;
};

static char *trim(char *string) {
  string += strspn(string, white_space);
  size_t length = strlen(string);
  while (length && strchr(white_space, string[length - 1])) {
    string[--length] = 0;
  }
  return string;
}

// The next line without its comment.
static char *read_physical_line(struct parser *parser) {
  const char *start = parser->cursor;
  const char *newline = memchr(start, '\n', parser->end - start);
  const char *end = newline ? newline : parser->end;
  const char *comment = memchr(start, '#', end - start);
  parser->cursor = newline ? newline + 1 : end;
  parser->location.line++;
  return trim(arena_copy_string(&parser->context->arena, start, (comment ? comment : end) - start));
}

// A backslash at the end joins the next line on.
static char *read_line(struct parser *parser) {
  struct text line = {.arena = &parser->context->arena};
  text_append_string(&line, read_physical_line(parser));
  while (line.length && line.bytes[line.length - 1] == '\\') {
    line.bytes[line.length - 1] = ' ';
    text_append_string(&line, read_physical_line(parser));
  }
  return trim(arena_copy_string(line.arena, line.bytes, line.length));
}

// The name in a line such as [test], or NULL.
static char *section_name(char *line) {
  size_t length = strlen(line);
  if (length < 3 || line[0] != '[' || line[length - 1] != ']') {
    return NULL;
  }
  for (size_t index = 1; index < length - 1; index++) {
    if (!isalnum((unsigned char)line[index]) && !strchr("_ \t", line[index])) {
      return NULL;
    }
  }
  line[length - 1] = 0;
  return trim(line + 1);
}

static void set_program(struct parser *parser, const char *path, struct text program,
                        bool is_binary) {
  struct api_test_file *file = parser->file;
  if (file->program_path) {
    context_fail(parser->context, parser->location, "the test already has a program");
  }
  file->program_path = path;
  file->program = program;
  file->program_is_binary = is_binary;
}

static void read_program_section(struct parser *parser, bool is_binary) {
  struct text program = {.arena = &parser->context->arena};
  // Empty lines in front keep the compiler's line numbers those of the file.
  for (uint32_t line = 0; !is_binary && line < parser->location.line; line++) {
    text_append_string(&program, "\n");
  }
  const char *start = parser->cursor;
  for (struct parser ahead = *parser;
       ahead.cursor != ahead.end && !section_name(read_physical_line(&ahead));) {
    *parser = ahead;
  }
  text_append(&program, start, parser->cursor - start);
  set_program(parser, parser->file->path, program, is_binary);
  parser->section = NULL;
}

static void start_section(struct parser *parser, const char *name) {
  struct api_test_file *file = parser->file;
  if (strcmp(name, "config") == 0) {
    if (parser->has_config) {
      context_fail(parser->context, parser->location, "there is already a [config] section");
    }
    parser->has_config = true;
    parser->section = &file->defaults;
  } else if (strcmp(name, "test") == 0) {
    if (!parser->has_config || file->expects_build_failure) {
      context_fail(parser->context, parser->location,
                   parser->has_config ? "a program that must fail to build cannot have a [test]"
                                      : "[config] must come before the first [test]");
    }
    struct api_test test = file->defaults;
    test.location = parser->location;
    test.name = arena_format(&parser->context->arena, "test %u", file->tests.count + 1);
    VECTOR_PUSH(&parser->context->arena, &file->tests, test);
    parser->section = &VECTOR_LAST(&file->tests);
  } else if (strcmp(name, "program source") == 0 || strcmp(name, "program binary") == 0) {
    read_program_section(parser, strcmp(name, "program binary") == 0);
  } else {
    context_fail(parser->context, parser->location, "unknown section [%s]", name);
  }
}

// Sizes that are left out at the end stay 0.
static void read_sizes(struct api_test_words *words, uint64_t sizes[3]) {
  memset(sizes, 0, 3 * sizeof *sizes);
  if (api_test_accept(words, "NULL")) {
    return;
  }
  for (unsigned dimension = 0; dimension < 3 && words->next < words->list.count; dimension++) {
    sizes[dimension] = api_test_read_unsigned(words, "a size");
  }
}

static const char *take_text(struct api_test_words *words, const char *value) {
  words->next = words->list.count;
  return value;
}

// The keys that [config] and [test] share.
static bool read_launch_key(struct api_test *test, const char *key, const char *value,
                            struct api_test_words *words) {
  if (strcmp(key, "name") == 0) {
    test->name = take_text(words, value);
  } else if (strcmp(key, "kernel_name") == 0) {
    test->kernel_name = strcmp(value, "NULL") == 0 ? NULL : value;
    words->next++;
  } else if (strcmp(key, "expect_test_fail") == 0) {
    test->expects_failure = api_test_read_bool(words);
  } else if (strcmp(key, "dimensions") == 0) {
    uint64_t count = api_test_read_unsigned(words, "1, 2 or 3");
    if (count < 1 || count > 3) {
      context_fail(words->context, words->location, "expected 1, 2 or 3, not '%s'", value);
    }
    test->range.dimension_count = count;
  } else if (strcmp(key, "global_size") == 0) {
    read_sizes(words, test->range.global_size);
  } else if (strcmp(key, "global_offset") == 0) {
    read_sizes(words, test->range.global_offset);
  } else if (strcmp(key, "local_size") == 0) {
    uint64_t sizes[3];
    read_sizes(words, sizes);
    for (unsigned dimension = 0; dimension < 3; dimension++) {
      test->range.local_size[dimension] = MIN(sizes[dimension], UINT32_MAX);
    }
    test->has_local_size = true;
  } else {
    return false;
  }
  return true;
}

static void read_program_file(struct parser *parser, const char *name, bool is_binary) {
  const char *path = path_beside(&parser->context->arena, parser->file->path, name);
  set_program(parser, path, file_read_at_most(parser->context, path, BRIDGE_MOST_SOURCE_BYTES),
              is_binary);
}

static void take_words(struct api_test_words *words, api_word_vector *list) {
  for (; words->next < words->list.count; words->next++) {
    VECTOR_PUSH(&words->context->arena, list, words->list.items[words->next]);
  }
}

static bool read_config_key(struct parser *parser, const char *key, const char *value,
                            struct api_test_words *words) {
  struct api_test_file *file = parser->file;
  if (strcmp(key, "clc_version_min") == 0) {
    file->least_version = api_test_read_unsigned(words, "a version such as 12");
  } else if (strcmp(key, "clc_version_max") == 0) {
    file->greatest_version = api_test_read_unsigned(words, "a version such as 12");
  } else if (strcmp(key, "platform_regex") == 0) {
    file->platform_pattern = take_text(words, value);
  } else if (strcmp(key, "device_regex") == 0) {
    file->device_pattern = take_text(words, value);
  } else if (strcmp(key, "require_platform_extensions") == 0 ||
             strcmp(key, "require_device_extensions") == 0) {
    take_words(words, &file->extensions);
  } else if (strcmp(key, "build_options") == 0) {
    take_words(words, &file->build_options);
  } else if (strcmp(key, "expect_build_fail") == 0) {
    file->expects_build_failure = api_test_read_bool(words);
  } else if (strcmp(key, "need_image_support") == 0) {
    api_test_read_bool(words); // never a reason to skip: every target is to have images
  } else if (strcmp(key, "program_source_file") == 0 || strcmp(key, "program_binary_file") == 0) {
    read_program_file(parser, take_text(words, value), strcmp(key, "program_binary_file") == 0);
  } else {
    return false;
  }
  return true;
}

static bool read_test_key(struct api_test *test, const char *key, struct api_test_words *words) {
  if (strcmp(key, "arg_in") != 0 && strcmp(key, "arg_out") != 0) {
    return false;
  }
  struct api_test_argument *argument = api_test_read_argument(words, strcmp(key, "arg_out") == 0);
  VECTOR_EACH (entry, &test->arguments) {
    const struct api_test_argument *other = *entry;
    if (other->index == argument->index && other->is_output == argument->is_output) {
      context_fail(words->context, words->location, "argument %u already has an %s",
                   argument->index, key);
    }
    if (other->index == argument->index &&
        (other->kind != argument->kind || other->size != argument->size || !other->bytes ||
         !argument->bytes)) {
      context_fail(words->context, words->location,
                   "arg_in and arg_out of argument %u differ in kind or size", argument->index);
    }
  }
  VECTOR_PUSH(&words->context->arena, &test->arguments, argument);
  return true;
}

static void read_key(struct parser *parser, struct location location, char *line) {
  struct context *context = parser->context;
  char *colon = strchr(line, ':');
  if (!colon || !*trim(colon + 1)) {
    context_fail(context, location, "expected '[section]' or 'key: value', not '%s'", line);
  }
  *colon = 0;
  const char *key = trim(line);
  const char *value = trim(colon + 1);
  if (!parser->section) {
    context_fail(context, location, "'%s' is outside [config] and [test]", key);
  }
  struct api_test_words words = {
      .context = context, .location = location, .data_size = &parser->data_size};
  char *rest = arena_copy_string(&context->arena, value, strlen(value));
  for (const char *word; (word = strtok_r(rest, white_space, &rest));) {
    VECTOR_PUSH(&context->arena, &words.list, word);
  }
  bool is_config = parser->section == &parser->file->defaults;
  if (!read_launch_key(parser->section, key, value, &words) &&
      !(is_config ? read_config_key(parser, key, value, &words)
                  : read_test_key(parser->section, key, &words))) {
    context_fail(context, location, "unknown key '%s' in [%s]", key, is_config ? "config" : "test");
  }
  if (words.next < words.list.count) {
    context_fail(context, location, "unexpected '%s' in %s", words.list.items[words.next], key);
  }
}

static void read_configuration(struct parser *parser) {
  while (parser->cursor != parser->end) {
    struct location location = parser->location;
    location.line++;
    char *line = read_line(parser);
    const char *section = section_name(line);
    if (section) {
      start_section(parser, section);
    } else if (*line) {
      read_key(parser, location, line);
    }
  }
  if (!parser->has_config) {
    context_fail(parser->context, parser->location, "the test has no [config] section");
  }
}

// Fails at a line from `from` on that holds only `heading`, or that and the marks of a comment.
static void refuse_heading(const struct parser *parser, const char *from, const char *heading,
                           const char *message) {
  struct location location = parser->location;
  for (const char *line = parser->cursor; line < parser->end; line += strcspn(line, "\n") + 1) {
    location.line++;
    const char *text = line + strspn(line, " \t/*!");
    if (text >= from && strncmp(text, heading, strlen(heading)) == 0) {
      text += strlen(heading);
      if (strchr("#\n", text[strspn(text, white_space)])) {
        context_fail(parser->context, location, "%s", message);
      }
    }
  }
}

// Narrows the parser to the comment that holds the configuration, if there is one.
static bool find_comment(struct parser *parser) {
  const char *start = memmem(parser->cursor, parser->end - parser->cursor, "/*!", 3);
  const char *end = start ? memmem(start + 3, parser->end - start - 3, "!*/", 3) : NULL;
  if (!end) {
    // Without this, a test whose end mark is mistyped would pass as a program that only builds.
    if (start && memmem(start, parser->end - start, "[config]", strlen("[config]"))) {
      context_fail(parser->context, NO_LOCATION, "the test's comment does not end with !*/");
    }
    refuse_heading(parser, parser->cursor, "[config]",
                   "the test's comment does not start with /*!");
    return false;
  }
  const char *second = strstr(end + 3, "/*!");
  if (second && strstr(second, "!*/")) {
    refuse_heading(parser, second, "[test]", "all tests must be in the first /*! !*/ comment");
  }
  // Documentation comments also open this way.
  for (const char *later; (later = memmem(start + 3, end - start - 3, "/*!", 3));) {
    start = later;
  }
  for (; parser->cursor != start + 3; parser->cursor++) {
    parser->location.line += *parser->cursor == '\n';
  }
  parser->end = end;
  return true;
}

struct api_test_file *api_test_file_read(struct context *context, const char *path) {
  struct text contents = file_read_text_at_most(context, path, BRIDGE_MOST_SOURCE_BYTES);
  for (size_t index = 0; index < contents.length; index++) {
    // A carriage return alone ends a line too, as it does for the compiler.
    if (contents.bytes[index] == '\r' && contents.bytes[index + 1] != '\n') {
      contents.bytes[index] = '\n';
    }
  }
  struct api_test_file *file = ARENA_NEW(&context->arena, struct api_test_file);
  file->path = path;
  file->defaults =
      (struct api_test){.name = "build", .range = {.dimension_count = 1, .global_size = {1, 1, 1}}};
  struct parser parser = {
      .context = context,
      .file = file,
      .cursor = text_string(&contents),
      .end = text_string(&contents) + contents.length,
      .location = {.file = context_add_file(context, path)},
  };
  bool is_source = !path_has_extension(path, ".program_test");
  if (is_source) {
    set_program(&parser, path, contents, false);
  }
  if (!is_source || find_comment(&parser)) {
    read_configuration(&parser);
  }
  if (!file->program_path) {
    context_fail(context, parser.location,
                 "the test has no [program source] or program_source_file");
  }
  return file;
}

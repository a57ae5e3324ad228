#include "utests/parsers/entries.h"

#include "api/inspect.h"
#include "api/library.h"
#include "api/test_file.h"
#include "cli/array.h"
#include "driver/cache.h"
#include "ir/parse.h"
#include "isa/amdgpu/instruction.h"
#include "isa/gen/instruction.h"
#include "llvm_bridge/options.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct input {
  const uint8_t *bytes;
  size_t size;
  char folder[sizeof P_tmpdir "/cruller-XXXXXX"];
  const char *path; // of a file to remove
};

static const char *as_string(struct context *context, const struct input *input) {
  return arena_copy_string(&context->arena, (const char *)input->bytes, input->size);
}

static const char *as_file(struct context *context, struct input *input, const char *name) {
  REQUIRE(context, mkdtemp(input->folder));
  input->path = arena_format(&context->arena, "%s/%s", input->folder, name);
  FILE *file = fopen(input->path, "wb");
  REQUIRE(context, file);
  size_t written = fwrite(input->bytes, 1, input->size, file);
  REQUIRE(context, fclose(file) == 0 && written == input->size);
  return input->path;
}

// Any container, with its YAML, MessagePack and DWARF.
static void enter_loader(struct context *context, struct input *input) {
  api_describe(&context->arena, object_read(context, input->bytes, input->size),
               &(struct cru_program){0});
  api_disassemble(context, input->bytes, input->size);
}

static void enter_rules(struct context *context, struct input *input) {
  api_check(context, &(struct api_check){.bytes = input->bytes, .size = input->size});
}

// Bare machine code, after a byte that picks the target.
static void enter_code(struct context *context, struct input *input) {
  if (input->size == 0) {
    return;
  }
  struct api_check code = {.bytes = input->bytes + 1,
                           .size = input->size - 1,
                           .target = target_at(input->bytes[0] % target_count())};
  struct text listing = {.arena = &context->arena};
  if (code.target->family == TARGET_GEN) {
    gen_disassemble(context, code.target, code.bytes, code.size, &listing);
  } else {
    amdgpu_disassemble(&listing, code.target, code.bytes, code.size, 0);
  }
  api_check(context, &code);
}

static void enter_ir_text(struct context *context, struct input *input) {
  ir_parse(context, "input", as_string(context, input));
}

// `repeat` and `random` rightly fill as many gigabytes as the test asks for.
static bool asks_for_much(const struct input *input, const char *text) {
  enum { LARGEST_EXTENT = 128 };
  bool fills = false;
  bool is_large = false;
  for (const char *next = text; next != text + input->size; next++) {
    fills |= strncasecmp(next, "repeat", strlen("repeat")) == 0 ||
             strncasecmp(next, "random", strlen("random")) == 0;
    is_large |= isdigit((unsigned char)*next) && strtoull(next, NULL, 0) > LARGEST_EXTENT;
  }
  return fills && is_large;
}

// The configuration stands in a comment, or else alone.
static void enter_test_file(struct context *context, struct input *input) {
  const char *text = as_string(context, input);
  if (!asks_for_much(input, text)) {
    api_test_file_read(context, as_file(context, input, *text == '/' ? "a.cl" : "a.program_test"));
  }
}

static void enter_npy(struct context *context, struct input *input) {
  struct cli_array array = cli_read_npy(context, as_file(context, input, "a.npy"));
  REQUIRE(context, cli_element_count(&array.shape) * array.type.size == array.size);
}

static void enter_options(struct context *context, struct input *input) {
  api_word_vector words = api_split_options(context, as_string(context, input));
  bridge_clang_arguments(context, &(struct bridge_request){.target = target_at(0),
                                                           .name = "a.cl",
                                                           .source = "",
                                                           .options = words.items,
                                                           .option_count = words.count});
}

// What follows the checksum, which would turn away every mutant.
static void enter_cache_entry(struct context *context, struct input *input) {
  char *log = NULL;
  const struct cru_program *program =
      driver_load_entry((struct cru_bytes){.data = input->bytes, .size = input->size}, &log);
  bool is_hit = program != NULL;
  cru_free_program(program);
  free(log);
  if (!is_hit) {
    context_fail(context, NO_LOCATION, "the entry counts as a miss");
  }
}

#define PARSER_ROW(name) {#name, enter_##name},
static const struct {
  const char *name;
  void (*enter)(struct context *, struct input *);
} parsers[] = {PARSERS(PARSER_ROW)};

const char *parser_name(enum parser parser) {
  return parsers[parser].name;
}

struct call {
  enum parser parser;
  struct input input;
};

static void enter(struct context *context, void *data) {
  struct call *call = data;
  parsers[call->parser].enter(context, &call->input);
}

struct parser_outcome parser_feed(enum parser parser, const uint8_t *bytes, size_t size) {
  struct call call = {
      .parser = parser,
      .input = {.bytes = bytes, .size = size, .folder = P_tmpdir "/cruller-XXXXXX"}};
  struct context context;
  context_initialize(&context);
  enum status status = context_run(&context, enter, &call);
  const char *messages = context_messages(&context);
  struct parser_outcome outcome = {.is_accepted = status == STATUS_SUCCESS};
  if (context.out_of_memory || status == STATUS_INTERNAL_ERROR ||
      (!outcome.is_accepted && !strstr(messages, "error: "))) {
    snprintf(outcome.breach, sizeof outcome.breach, "status %d: %.200s", status, messages);
  }
  if (call.input.path) {
    unlink(call.input.path);
    rmdir(call.input.folder);
  }
  context_release(&context);
  return outcome;
}

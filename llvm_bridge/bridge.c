// Owns what is not in an arena during a compile: the stack and LLVM's objects. A failure unwinds
// only as far as run_job, so it crosses neither a C++ frame nor the change of stack.
#include "llvm_bridge/bridge.h"

#include "llvm_bridge/clang.h"
#include "llvm_bridge/library.h"
#include "llvm_bridge/limits.h"
#include "llvm_bridge/parses.h"
#include "llvm_bridge/translator.h"
#include "support/stack.h"

#include <llvm-c/BitWriter.h>
#include <stdlib.h>

enum product { PRODUCT_IR, PRODUCT_TEXT, PRODUCT_BITCODE };

struct job {
  struct context *context;
  const struct bridge_request *request;
  enum product product;
  struct text output; // text or bitcode
  struct bridge_translator translator;
  struct bridge_clang_file included; // the one being noted

  LLVMContextRef llvm; // NULL while the job owns neither it nor the log
  struct bridge_clang_output clang;
  char *printed;
  LLVMMemoryBufferRef bitcode;
};

static void copy_included(struct context *context, void *data) {
  struct job *job = data;
  struct arena *arena = &context->arena;
  struct bridge_clang_file file = job->included;
  VECTOR_PUSH(arena, job->request->included_files,
              (struct bridge_file){
                  .name = arena_copy_string(arena, file.name, strlen(file.name)),
                  .bytes = file.bytes ? arena_copy_string(arena, file.bytes, file.size) : NULL,
                  .size = file.size});
}

// Clang is the caller, so a failure stays in the context's status for now.
static void note_included(void *data, struct bridge_clang_file file) {
  struct job *job = data;
  job->included = file;
  context_run(job->context, copy_included, job);
}

static bool is_cancelled(void *data) {
  return context_is_cancelled(((struct job *)data)->context);
}

static int compare_files(const void *left, const void *right) {
  return strcmp(((const struct bridge_file *)left)->name,
                ((const struct bridge_file *)right)->name);
}

static struct bridge_clang_file for_clang(struct context *context, struct bridge_file file) {
  if (file.size > BRIDGE_MOST_SOURCE_BYTES) {
    context_fail(context, NO_LOCATION, "a source of %zu bytes is over the limit of %d", file.size,
                 BRIDGE_MOST_SOURCE_BYTES);
  }
  // Clang would read "-" from standard input.
  bool has_name = file.name && *file.name && strcmp(file.name, "-") != 0;
  return (struct bridge_clang_file){.name = has_name ? file.name : "<source>",
                                    .bytes = file.size ? file.bytes : "",
                                    .size = file.size};
}

static struct bridge_clang_file *list_units(struct context *context,
                                            const struct bridge_request *request) {
  struct bridge_clang_file *units =
      ARENA_ARRAY(&context->arena, struct bridge_clang_file, request->further_input_count + 1);
  struct bridge_file source = {
      .name = request->name, .bytes = request->source, .size = request->source_length};
  for (size_t index = 0; index <= request->further_input_count; index++) {
    units[index] = for_clang(context, index == 0 ? source : request->further_inputs[index - 1]);
    static const uint8_t spir_v[] = {0x03, 0x02, 0x23, 0x07};
    if (units[index].size >= sizeof spir_v && !memcmp(units[index].bytes, spir_v, sizeof spir_v)) {
      context_fail(context, NO_LOCATION, "SPIR-V input is not supported");
    }
  }
  return units;
}

const char *bridge_source_text(struct context *context, const struct bridge_request *request,
                               const char *name) {
  const struct bridge_clang_file *units = list_units(context, request);
  for (size_t index = 0; index <= request->further_input_count; index++) {
    if (strcmp(units[index].name, name) == 0) {
      const char *text = arena_copy_string(&context->arena, units[index].bytes, units[index].size);
      bool is_llvm =
          bridge_starts_with(text, "BC\xc0\xde") || bridge_starts_with(text, "; ModuleID");
      return is_llvm ? NULL : text;
    }
  }
  for (size_t index = 0; index < request->header_count; index++) {
    struct bridge_clang_file header = for_clang(context, request->headers[index]);
    if (!strcmp(name, arena_format(&context->arena, BRIDGE_HEADER_FOLDER "/%s", header.name))) {
      return arena_copy_string(&context->arena, header.bytes, header.size);
    }
  }
  return NULL;
}

static void parse(struct context *context, struct job *job, const struct bridge_clang_input *input,
                  bridge_word_vector arguments) {
  struct bridge_parses *parses = job->product == PRODUCT_IR ? job->request->parses : NULL;
  const struct bridge_parse *earlier =
      parses ? bridge_find_parse(context, parses, arguments) : NULL;
  if (earlier) {
    job->clang = earlier->output;
    return;
  }
  job->llvm = LLVMContextCreate();
  LLVMContextSetDiscardValueNames(job->llvm, true);
  job->clang = bridge_run_clang(job->llvm, input);
  if (parses) {
    struct bridge_parse kept = {
        .arguments = arguments, .llvm = job->llvm, .output = job->clang, .next = parses->first};
    parses->first = arena_copy(&context->arena, &kept, sizeof kept);
    job->llvm = NULL;
  }
}

static void run_clang(struct context *context, struct job *job) {
  const struct bridge_request *request = job->request;
  bridge_word_vector arguments = bridge_clang_arguments(context, request);
  struct bridge_clang_file *headers =
      ARENA_ARRAY(&context->arena, struct bridge_clang_file, request->header_count);
  for (size_t index = 0; index < request->header_count; index++) {
    headers[index] = for_clang(context, request->headers[index]);
  }
  struct bridge_clang_input input = {
      .arguments = arguments.items,
      .argument_count = arguments.count,
      .units = list_units(context, request),
      .unit_count = request->further_input_count + 1,
      .headers = headers,
      .header_count = request->header_count,
      .prelude = bridge_prelude,
      .awaits_checks = request->awaits_checks,
      .is_whole = job->product == PRODUCT_IR,
      .note_file = request->included_files ? note_included : NULL,
      .watched_macro = request->parses ? BRIDGE_VARYING_MACRO : NULL,
      .watched_text = BRIDGE_VARYING_BUILT_INS,
      .is_cancelled = is_cancelled,
      .data = job,
  };
  parse(context, job, &input, arguments);
  job->translator.first_file = context_add_file(context, input.units[0].name);
  context_check_cancellation(context);
  if (!job->clang.log) {
    context_fail_out_of_memory(context);
  }
  text_append_string(&context->log, job->clang.log);
  if (!job->clang.module) {
    context->status = MAX(context->status, STATUS_BAD_INPUT);
  }
  bridge_file_vector *files = request->included_files;
  if (files && files->count > 1) {
    qsort(files->items, files->count, sizeof *files->items, compare_files);
  }
  context_propagate(context);
}

static void compile(struct context *context, void *data) {
  struct job *job = data;
  run_clang(context, job);
  job->output.arena = &context->arena;
  if (job->product != PRODUCT_IR) {
    bridge_cast_mixed_pointers(job->clang.module);
  }
  if (job->product == PRODUCT_TEXT) {
    job->printed = LLVMPrintModuleToString(job->clang.module);
    text_append_string(&job->output, job->printed);
  } else if (job->product == PRODUCT_BITCODE) {
    job->bitcode = LLVMWriteBitcodeToMemoryBuffer(job->clang.module);
    text_append(&job->output, LLVMGetBufferStart(job->bitcode), LLVMGetBufferSize(job->bitcode));
  } else {
    bridge_translate_module(&job->translator, job->clang.module);
  }
}

static void run_job(void *data) {
  struct job *job = data;
  job->translator =
      (struct bridge_translator){.context = job->context,
                                 .target = job->request->target,
                                 .resolves_type_names = job->request->resolves_type_names,
                                 .awaits_checks = job->request->awaits_checks,
                                 .arena = {.context = job->context},
                                 .function_arena = {.context = job->context}};
  context_run(job->context, compile, job);
  arena_release(&job->translator.arena);
  arena_release(&job->translator.function_arena);
  LLVMDisposeMessage(job->printed);
  LLVMDisposeMemoryBuffer(job->bitcode);
  if (job->llvm) {
    free(job->clang.log);
    LLVMContextDispose(job->llvm);
  }
}

// Clang recurses once for each term of a sum and each `else if`.
static void run_on_large_stack(struct job *job) {
  if (!stack_run(BRIDGE_STACK_BYTES, run_job, job)) {
    context_fail_out_of_memory(job->context);
  }
  context_propagate(job->context);
}

struct ir_module *bridge_compile(struct context *context, const struct bridge_request *request) {
  struct job job = {.context = context, .request = request};
  run_on_large_stack(&job);
  return job.translator.module;
}

const char *bridge_emit_llvm(struct context *context, const struct bridge_request *request) {
  struct job job = {.context = context, .request = request, .product = PRODUCT_TEXT};
  run_on_large_stack(&job);
  return text_string(&job.output);
}

struct text bridge_emit_bitcode(struct context *context, const struct bridge_request *request) {
  struct job job = {.context = context, .request = request, .product = PRODUCT_BITCODE};
  run_on_large_stack(&job);
  return job.output;
}

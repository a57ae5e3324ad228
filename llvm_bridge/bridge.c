// Owns what is not in an arena during a compile: the stack and LLVM's objects. A failure unwinds
// only as far as run_job, so it crosses neither a C++ frame nor the change of stack.
#include "llvm_bridge/bridge.h"

#include "llvm_bridge/clang.h"
#include "llvm_bridge/library.h"
#include "llvm_bridge/options.h"
#include "llvm_bridge/translator.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

// Clang recurses once for each term of a sum and each `else if`. Untouched pages cost nothing.
enum { STACK_SIZE = 1 << 30, GUARD_SIZE = 1 << 20 };

struct job {
  struct context *context;
  const struct bridge_request *request;
  bool wants_text;
  LLVMContextRef llvm;
  struct bridge_clang_output clang;
  char *printed;
  struct bridge_translator translator;
  const char *text;
};

static void compile(struct context *context, void *data) {
  struct job *job = data;
  const struct bridge_request *request = job->request;
  bridge_word_vector arguments = bridge_clang_arguments(context, request);
  // Clang would read "-" from standard input.
  bool has_name = request->name && *request->name && strcmp(request->name, "-") != 0;
  job->clang = bridge_run_clang(job->llvm, &(struct bridge_clang_input){
                                               .arguments = arguments.items,
                                               .argument_count = arguments.count,
                                               .name = has_name ? request->name : "<source>",
                                               .source = request->source,
                                               .source_length = request->source_length,
                                               .prelude = bridge_prelude,
                                           });
  if (!job->clang.log) {
    context_fail_out_of_memory(context);
  }
  text_append_string(&context->log, job->clang.log);
  if (!job->clang.module) {
    context->status = MAX(context->status, STATUS_BAD_INPUT);
  } else if (job->wants_text) {
    job->printed = LLVMPrintModuleToString(job->clang.module);
    job->text = arena_copy_string(&context->arena, job->printed, strlen(job->printed));
  } else {
    bridge_translate_module(&job->translator, job->clang.module);
  }
}

// makecontext passes only ints, so the job's address comes in halves.
static void run_job(unsigned low, unsigned high) {
  uintptr_t address = (uintptr_t)((uint64_t)high << 32 | low);
  struct job *job;
  memcpy(&job, &address, sizeof job);
  job->llvm = LLVMContextCreate();
  LLVMContextSetDiscardValueNames(job->llvm, true);
  job->translator = (struct bridge_translator){.context = job->context,
                                               .target = job->request->target,
                                               .arena = {.context = job->context},
                                               .function_arena = {.context = job->context}};
  context_run(job->context, compile, job);
  arena_release(&job->translator.arena);
  arena_release(&job->translator.function_arena);
  LLVMDisposeMessage(job->printed);
  free(job->clang.log);
  LLVMContextDispose(job->llvm);
}

// A thread would do too, but glibc gives it a heap of its own that grows a system call at a time.
static void run_on_large_stack(struct job *job) {
  char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) {
    context_fail_out_of_memory(job->context);
  }
  ucontext_t caller;
  ucontext_t callee;
  bool has_run = mprotect(stack, GUARD_SIZE, PROT_NONE) == 0 && getcontext(&callee) == 0;
  if (has_run) {
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    callee.uc_link = &caller;
    uint64_t address = (uintptr_t)job;
    makecontext(&callee, (void (*)(void))run_job, 2, (unsigned)address, (unsigned)(address >> 32));
    has_run = swapcontext(&caller, &callee) == 0;
  }
  munmap(stack, STACK_SIZE);
  if (!has_run) {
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
  struct job job = {.context = context, .request = request, .wants_text = true};
  run_on_large_stack(&job);
  return job.text;
}

// A thread would do too, but glibc gives it a heap of its own that grows a system call at a time.
// The sanitizers follow longjmp by the stack pointer, so they have to be told of each change.
#include "support/stack.h"

#include <sanitizer/common_interface_defs.h>
#include <sanitizer/tsan_interface.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { GUARD_SIZE = 1 << 20 };

struct call {
  void (*body)(void *data);
  void *data;
};

// makecontext passes only ints, so the call's address comes in halves.
static void enter(unsigned low, unsigned high) {
  uintptr_t address = (uintptr_t)((uint64_t)high << 32 | low);
  const struct call *call;
  memcpy(&call, &address, sizeof address);
#ifdef __SANITIZE_ADDRESS__
  const void *old_stack;
  size_t old_size;
  __sanitizer_finish_switch_fiber(NULL, &old_stack, &old_size);
  call->body(call->data);
  __sanitizer_start_switch_fiber(NULL, old_stack, old_size);
#else
  call->body(call->data);
#endif
}

static bool switch_stacks(ucontext_t *caller, const ucontext_t *callee) {
#if defined __SANITIZE_ADDRESS__
  // Its own swapcontext prints a warning.
  void *frames;
  volatile bool has_run = false;
  getcontext(caller);
  if (!has_run) {
    has_run = true;
    __sanitizer_start_switch_fiber(&frames, callee->uc_stack.ss_sp, callee->uc_stack.ss_size);
    setcontext(callee);
  }
  __sanitizer_finish_switch_fiber(frames, NULL, NULL);
#elif defined __SANITIZE_THREAD__
  void *own = __tsan_get_current_fiber();
  void *other = __tsan_create_fiber(0);
  __tsan_switch_to_fiber(other, 0);
  bool has_run = swapcontext(caller, callee) == 0;
  __tsan_switch_to_fiber(own, 0);
  __tsan_destroy_fiber(other);
#else
  bool has_run = swapcontext(caller, callee) == 0;
#endif
  return has_run;
}

bool stack_run(size_t size, void (*body)(void *data), void *data) {
  char *stack = mmap(NULL, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) {
    return false;
  }
  struct call call = {.body = body, .data = data};
  ucontext_t caller;
  ucontext_t callee;
  bool has_run = mprotect(stack, GUARD_SIZE, PROT_NONE) == 0 && getcontext(&callee) == 0;
  if (has_run) {
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    callee.uc_link = &caller;
    uint64_t address = (uintptr_t)&call;
    makecontext(&callee, (void (*)(void))enter, 2, (unsigned)address, (unsigned)(address >> 32));
    has_run = switch_stacks(&caller, &callee);
  }
  munmap(stack, size);
  return has_run;
}

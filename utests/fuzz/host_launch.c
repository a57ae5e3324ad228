// Runs a random program's kernel on the host, with a coroutine for each work-item of a group.
// The argument is a shared object, whose `enter` calls the kernel. Standard input holds `struct
// launch` and then the buffers, which standard output gets back afterward.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum { MEMORY_SIZE = 1 << 20, LARGEST_GROUP = 128, STACK_SIZE = 1 << 20 };

static struct launch {
  uint32_t local_size[3];
  uint32_t group_counts[3];
  uint32_t offset[3];
} launch;

static _Alignas(128) uint8_t memory[MEMORY_SIZE];
static void (*enter)(uint8_t *memory);
static ucontext_t scheduler;
static ucontext_t work_items[LARGEST_GROUP];
static char stacks[LARGEST_GROUP][STACK_SIZE];
static uint32_t group;
static uint32_t local_id;
static uint32_t finished;

uint32_t host_group(void);
uint32_t host_local_id(void);
uint32_t host_group_size(void);
uint32_t host_local_size(uint32_t axis);
uint32_t host_group_count(uint32_t axis);
uint32_t host_offset(uint32_t axis);
void host_yield(void);

uint32_t host_group(void) {
  return group;
}

uint32_t host_local_id(void) {
  return local_id;
}

uint32_t host_group_size(void) {
  return launch.local_size[0] * launch.local_size[1] * launch.local_size[2];
}

uint32_t host_local_size(uint32_t axis) {
  return launch.local_size[axis];
}

uint32_t host_group_count(uint32_t axis) {
  return launch.group_counts[axis];
}

uint32_t host_offset(uint32_t axis) {
  return launch.offset[axis];
}

void host_yield(void) {
  swapcontext(&work_items[local_id], &scheduler);
}

static void run_work_item(void) {
  enter(memory);
  finished++;
}

static void prepare_work_item(ucontext_t *work_item, char *stack) {
  getcontext(work_item);
  work_item->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
  work_item->uc_link = &scheduler;
  makecontext(work_item, run_work_item, 0);
}

int main(int count, char **words) {
  if (count != 2 || fread(&launch, sizeof launch, 1, stdin) != 1) {
    return EXIT_FAILURE;
  }
  void *program = dlopen(words[1], RTLD_NOW);
  if (!program) {
    fprintf(stderr, "%s\n", dlerror());
    return EXIT_FAILURE;
  }
  *(void **)&enter = dlsym(program, "enter");
  size_t size = fread(memory, 1, sizeof memory, stdin);
  uint32_t group_count = launch.group_counts[0] * launch.group_counts[1] * launch.group_counts[2];
  for (group = 0; group < group_count; group++) {
    for (local_id = 0; local_id < host_group_size(); local_id++) {
      prepare_work_item(&work_items[local_id], stacks[local_id]);
    }
    for (finished = 0; finished == 0;) {
      for (local_id = 0; local_id < host_group_size(); local_id++) {
        swapcontext(&scheduler, &work_items[local_id]);
      }
    }
    if (finished != host_group_size()) {
      fputs("only some work-items reached a barrier\n", stderr);
      return EXIT_FAILURE;
    }
  }
  return fwrite(memory, size, 1, stdout) == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}

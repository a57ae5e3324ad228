// Runs a random program's kernel on the host, with a coroutine for each work-item of a group.
// Standard input holds `struct launch`, and standard output gets it back afterward.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum { BUFFER_COUNT = 7, BUFFER_SIZE = 8192, LARGEST_GROUP = 128, STACK_SIZE = 1 << 20 };

static struct launch {
  _Alignas(128) uint8_t buffers[BUFFER_COUNT][BUFFER_SIZE];
  uint64_t large;
  uint32_t small;
  uint32_t group_size;
  uint32_t group_count;
} launch;

static ucontext_t scheduler;
static ucontext_t work_items[LARGEST_GROUP];
static char stacks[LARGEST_GROUP][STACK_SIZE];
static uint32_t group;
static uint32_t local_id;
static uint32_t finished;

void run(void *, void *, void *, void *, void *, void *, void *, uint32_t, uint64_t);
uint32_t host_group(void);
uint32_t host_local_id(void);
uint32_t host_group_size(void);
void host_yield(void);

uint32_t host_group(void) {
  return group;
}

uint32_t host_local_id(void) {
  return local_id;
}

uint32_t host_group_size(void) {
  return launch.group_size;
}

void host_yield(void) {
  swapcontext(&work_items[local_id], &scheduler);
}

static void run_work_item(void) {
  uint8_t (*buffers)[BUFFER_SIZE] = launch.buffers;
  run(buffers[0], buffers[1], buffers[2], buffers[3], buffers[4], buffers[5], buffers[6],
      launch.small, launch.large);
  finished++;
}

static void prepare_work_item(ucontext_t *work_item, char *stack) {
  getcontext(work_item);
  work_item->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
  work_item->uc_link = &scheduler;
  makecontext(work_item, run_work_item, 0);
}

int main(void) {
  if (fread(&launch, 1, sizeof launch, stdin) <= sizeof launch.buffers) {
    return EXIT_FAILURE;
  }
  for (group = 0; group < launch.group_count; group++) {
    for (local_id = 0; local_id < launch.group_size; local_id++) {
      prepare_work_item(&work_items[local_id], stacks[local_id]);
    }
    for (finished = 0; finished == 0;) {
      for (local_id = 0; local_id < launch.group_size; local_id++) {
        swapcontext(&scheduler, &work_items[local_id]);
      }
    }
    if (finished != launch.group_size) {
      fputs("only some work-items reached a barrier\n", stderr);
      return EXIT_FAILURE;
    }
  }
  return fwrite(&launch, sizeof launch, 1, stdout) == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}

// The shared part of the simulators, on a core whose "instructions" are C functions.
#include "sim/access.h"
#include "support/bits.h"
#include "utests/suite.h"

enum { LANE_COUNT = 8, BUFFER_SIZE = 4096 };

// Called for each turn of a thread, with the number of turns that it has had.
typedef enum sim_stop (*kernel_body)(struct sim_thread *thread, uint32_t turn);

struct fixture {
  struct context context;
  struct sim_memory memory;
  struct sim_region *buffer;
  struct object_kernel kernel;
  struct sim_argument arguments[2];
  struct sim_request request;
  struct sim_statistics statistics;
  kernel_body body;
};

static void prepare(struct context *context, struct sim_dispatch *dispatch) {
  (void)context;
  (void)dispatch;
}

static void *create_thread(struct sim_thread *thread) {
  return ARENA_NEW(&thread->group->context->arena, uint32_t);
}

static void start_thread(struct sim_thread *thread) {
  *(uint32_t *)thread->state = 0;
}

static enum sim_stop run_thread(struct sim_thread *thread) {
  const kernel_body *body = thread->group->dispatch->code;
  thread->statistics.instructions++;
  thread->code_offset = 0x40;
  return (*body)(thread, (*(uint32_t *)thread->state)++);
}

static void launch(struct context *context, void *data) {
  static const struct sim_core core = {.prepare = prepare,
                                       .create_thread = create_thread,
                                       .start_thread = start_thread,
                                       .run_thread = run_thread};
  struct fixture *fixture = data;
  struct object_program object = {.target = target_find("skl"),
                                  .kernels = {.items = &fixture->kernel, .count = 1}};
  struct sim_program *program = sim_program_load(context, &fixture->memory, &object);
  program->core = &core;
  program->decoded[0] = &fixture->body;
  fixture->statistics = sim_launch(context, program, &fixture->request);
}

// The kernel is k(global *buffer, local *shared), over 100 work-items in groups of 20.
static void set_up(struct fixture *fixture, kernel_body body) {
  static struct object_argument arguments[] = {{.kind = OBJECT_ARGUMENT_GLOBAL},
                                               {.kind = OBJECT_ARGUMENT_LOCAL, .alignment = 16}};
  static struct object_field fields[] = {
      {.kind = OBJECT_FIELD_ARGUMENT, .offset = 0, .size = 8, .index = 0},
      {.kind = OBJECT_FIELD_ARGUMENT, .offset = 8, .size = 4, .index = 1},
      {.kind = OBJECT_FIELD_GROUP_COUNT, .offset = 12, .size = 4, .index = 0},
  };
  *fixture = (struct fixture){
      .kernel = {.name = "k",
                 .lane_count = LANE_COUNT,
                 .local_size = 4,
                 .payload_size = 16,
                 .arguments = {.items = arguments, .count = 2},
                 .fields = {.items = fields, .count = 3}},
      .request = {.kernel = &fixture->kernel,
                  .arguments = fixture->arguments,
                  .argument_count = 2,
                  .range = {.dimension_count = 1, .global_size = {100}, .local_size = {20}},
                  .host_thread_count = 4},
      .body = body,
  };
  context_initialize(&fixture->context);
  fixture->buffer = sim_memory_allocate(
      &fixture->context, &fixture->memory,
      (struct sim_allocation){.name = "the buffer", .size = BUFFER_SIZE, .spans_carry = true});
  fixture->arguments[0] =
      (struct sim_argument){.address = fixture->buffer->address, .size = BUFFER_SIZE};
  fixture->arguments[1] = (struct sim_argument){.size = 64};
}

static void expect(struct fixture *fixture, const char *messages) {
  ck_assert_int_eq(context_run(&fixture->context, launch, fixture),
                   *messages ? STATUS_BAD_INPUT : STATUS_SUCCESS);
  ck_assert_str_eq(context_messages(&fixture->context), messages);
}

static uint64_t buffer_address(const struct sim_thread *thread) {
  return *(const uint64_t *)thread->group->dispatch->payload->bytes;
}

static enum sim_stop count_work_items(struct sim_thread *thread, uint32_t turn) {
  (void)turn;
  for (unsigned lane = 0; lane < thread->active_lane_count; lane++) {
    sim_atomic(sim_global(thread, lane, buffer_address(thread), 4, SIM_WRITE), 4, SIM_ATOMIC_ADD, 1,
               0);
  }
  return SIM_STOP_END;
}

START_TEST(every_work_item_of_an_uneven_range_runs_once) {
  struct fixture fixture;
  set_up(&fixture, count_work_items);
  fixture.request.range = (struct sim_range){
      .dimension_count = 3, .global_size = {1001, 7, 30}, .local_size = {4 * _i, 2, 3}};
  expect(&fixture, "");
  ck_assert_uint_eq(*(uint32_t *)fixture.buffer->bytes, 1001 * 7 * 30);
}
END_TEST

static enum sim_stop sum_through_local_memory(struct sim_thread *thread, uint32_t turn) {
  const uint32_t *payload = (const uint32_t *)thread->group->dispatch->payload->bytes;
  uint8_t *shared = sim_local(thread, 0, payload[2], 64, SIM_WRITE);
  if (turn < thread->index) {
    return SIM_STOP_YIELD;
  }
  if (turn == thread->index) {
    shared[thread->index] = thread->active_lane_count;
    return SIM_STOP_BARRIER;
  }
  if (thread->index == 0) {
    uint8_t *sums = sim_global(thread, 0, buffer_address(thread), payload[3], SIM_WRITE);
    sums[thread->group->id[0]] = shared[0] + shared[1] + shared[2] + payload[2];
  }
  return SIM_STOP_END;
}

START_TEST(a_barrier_waits_for_the_slowest_thread) {
  struct fixture fixture;
  set_up(&fixture, sum_through_local_memory);
  expect(&fixture, "");
  ck_assert_mem_eq(fixture.buffer->bytes, ((uint8_t[]){36, 36, 36, 36, 36, 0}), 6);
  ck_assert_uint_eq(fixture.statistics.instructions, 5 * (2 + 3 + 4));
}
END_TEST

static enum sim_stop overrun(struct sim_thread *thread, uint32_t turn) {
  // The first group to fault is the slowest to get there.
  if (thread->group->id[0] == 2 && turn < 100000) {
    return SIM_STOP_YIELD;
  }
  sim_global(thread, 3, buffer_address(thread) + thread->group->id[0] * 2047, 4, SIM_WRITE);
  return SIM_STOP_END;
}

static enum sim_stop underrun(struct sim_thread *thread, uint32_t turn) {
  sim_global(thread, 0, buffer_address(thread) - 1 + turn, 2, SIM_READ);
  return SIM_STOP_END;
}

static enum sim_stop follow_null(struct sim_thread *thread, uint32_t turn) {
  sim_global(thread, 1, turn + 8, 4, SIM_READ);
  return SIM_STOP_END;
}

static enum sim_stop write_arguments(struct sim_thread *thread, uint32_t turn) {
  sim_global(thread, 0, thread->group->dispatch->payload->address + turn, 4, SIM_WRITE);
  return SIM_STOP_END;
}

static enum sim_stop overrun_local_memory(struct sim_thread *thread, uint32_t turn) {
  sim_local(thread, 0, turn + 78, 4, SIM_READ);
  return SIM_STOP_END;
}

static enum sim_stop miss_a_barrier(struct sim_thread *thread, uint32_t turn) {
  return thread->index == 1 && turn == 0 ? SIM_STOP_BARRIER : SIM_STOP_END;
}

static enum sim_stop run_away(struct sim_thread *thread, uint32_t turn) {
  (void)thread;
  return turn % 2 ? SIM_STOP_YIELD : SIM_STOP_BARRIER;
}

static const struct {
  kernel_body body;
  const char *what;
  const char *who;
  unsigned count; // 0 for a fault that ends the launch
} faults[] = {
    {overrun, "out-of-bounds write of 4 bytes at offset 4094 of the buffer, which has 4096 bytes",
     "work-item (43)", 9},
    {underrun, "out-of-bounds read of 2 bytes at offset -1 of the buffer, which has 4096 bytes",
     "work-item (0)", 15},
    {follow_null, "read of 4 bytes at address 0x8, through a null or truncated pointer",
     "work-item (1)", 15},
    {write_arguments, "write of 4 bytes to read-only memory, at offset 0 of the kernel's arguments",
     "work-item (0)", 15},
    {overrun_local_memory,
     "out-of-bounds read of 4 bytes at offset 78 of local memory, which has 80 bytes",
     "work-item (0)", 15},
    {miss_a_barrier, "only 8 of the work-group's 20 work-items reach this barrier",
     "the thread of work-item (8)", 0},
    {run_away,
     "runaway kernel: not finished after 200000 instructions (the instruction limit, which can be "
     "raised)",
     "the thread of work-item (0)", 0},
};

START_TEST(the_first_fault_is_reported) {
  struct fixture fixture;
  set_up(&fixture, faults[_i].body);
  fixture.request.instruction_limit = 200000;
  const char *repeats = arena_format(
      &fixture.context.arena, "note: that happens %u times in this launch\n", faults[_i].count);
  expect(&fixture, arena_format(&fixture.context.arena,
                                "error: %s, in kernel 'k' at code offset 0x40, by %s\n%s",
                                faults[_i].what, faults[_i].who, faults[_i].count ? repeats : ""));
}
END_TEST

START_TEST(a_request_that_a_driver_would_refuse_is_refused) {
  struct fixture fixture;
  set_up(&fixture, count_work_items);
  fixture.arguments[1].size = 65536;
  expect(&fixture, "error: cannot launch kernel 'k': it needs 65552 bytes of local memory, and the "
                   "device has 65536\n");
  set_up(&fixture, count_work_items);
  fixture.request.range.local_size[0] = 257;
  expect(
      &fixture,
      "error: cannot launch kernel 'k': a work-group has 1 to 256 work-items, not 257 x 1 x 1\n");
  set_up(&fixture, count_work_items);
  memcpy(fixture.kernel.required_size, (uint32_t[]){10, 1, 1}, sizeof fixture.kernel.required_size);
  expect(
      &fixture,
      "error: cannot launch kernel 'k': it requires work-groups of 10 x 1 x 1, not 20 x 1 x 1\n");
}
END_TEST

START_TEST(no_address_reaches_the_host) {
  struct fixture fixture;
  set_up(&fixture, NULL);
  uint64_t address = fixture.buffer->address;
  ck_assert_uint_ne(address >> 32, (address + BUFFER_SIZE - 1) >> 32);
  ck_assert_ptr_eq(sim_memory_find(&fixture.memory, address, BUFFER_SIZE, SIM_WRITE),
                   fixture.buffer->bytes);
  ck_assert_ptr_null(sim_memory_find(&fixture.memory, address + 1, UINT64_MAX, SIM_READ));
  ck_assert_ptr_null(sim_memory_find(&fixture.memory, (uintptr_t)&fixture, 1, SIM_READ));
  sim_memory_free(fixture.buffer);
  ck_assert_ptr_null(sim_memory_find(&fixture.memory, address, 1, SIM_READ));
}
END_TEST

START_TEST(segments_are_relocated_and_only_variables_are_writable) {
  struct fixture fixture;
  set_up(&fixture, NULL);
  struct object_relocation relocations[] = {
      {.kind = OBJECT_RELOCATION_ABSOLUTE_64, .target_segment = 1, .target_offset = 4},
      {.kind = OBJECT_RELOCATION_RELATIVE_LOW, .target_segment = 1, .offset = 8},
      {.kind = OBJECT_RELOCATION_RELATIVE_HIGH,
       .target_segment = 1,
       .offset = 12,
       .target_offset = 4},
  };
  struct object_segment segments[] = {
      {.kind = OBJECT_SEGMENT_CODE, .size = 16, .relocations = {.items = relocations, .count = 3}},
      {.kind = OBJECT_SEGMENT_GLOBAL, .size = 8, .address = _i * 0x1000},
  };
  const struct sim_segment *loaded =
      sim_program_load(&fixture.context, &fixture.memory,
                       &(struct object_program){.segments = {.items = segments, .count = 2}})
          ->segments;
  const uint64_t *words = (const uint64_t *)loaded[0].bytes;
  ck_assert_uint_eq(words[0], loaded[1].address + 4);
  ck_assert_uint_eq(loaded[0].address + 8 + words[1], loaded[1].address);
  ck_assert_ptr_null(sim_memory_find(&fixture.memory, loaded[0].address, 4, SIM_WRITE));
  ck_assert_ptr_eq(sim_memory_find(&fixture.memory, loaded[1].address, 8, SIM_WRITE),
                   loaded[1].bytes);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, every_work_item_of_an_uneven_range_runs_once, 0, 3);
  tcase_add_test(tests, a_barrier_waits_for_the_slowest_thread);
  tcase_add_loop_test(tests, the_first_fault_is_reported, 0, ARRAY_LENGTH(faults));
  tcase_add_test(tests, a_request_that_a_driver_would_refuse_is_refused);
  tcase_add_test(tests, no_address_reaches_the_host);
  tcase_add_loop_test(tests, segments_are_relocated_and_only_variables_are_writable, 0, 2);
}

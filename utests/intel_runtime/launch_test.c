// The registers that a simulated thread starts with are those that Intel's runtime has the
// hardware load. Its capture holds the cross-thread payload, then each thread's local ids.
#include "object/zebin.h"
#include "sim/gen/core.h"
#include "support/bits.h"
#include "utests/intel_runtime/runtime.h"
#include "utests/sim/ocloc.h"
#include "utests/succeed.h"
#include "utests/suite.h"

#include <stdlib.h>
#include <unistd.h>

static const char source[] =
    "typedef struct { char tag; short pair[2]; long wide; } record;\n"
    "__attribute__((intel_reqd_sub_group_size(WIDTH)))\n"
    "kernel void k(ulong2 marker, global long *out, char small, local char *first, float3 three,\n"
    "              local long4 *second, record whole, read_only image2d_t image, sampler_t how) {\n"
    "  local int own[5];\n"
    "  size_t id = get_local_id(0) + get_local_id(1) * 3 + get_local_id(2) * 7;\n"
    "  own[id] = first[id] = second[id].x = id;\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  long sum = marker.x + marker.y + small + three.z + whole.tag + whole.pair[1] + whole.wide;\n"
    "  for (int d = 0; d < 3; d++)\n"
    "    sum = sum * get_global_id(d) + get_global_size(d) * get_local_size(d) +\n"
    "          get_num_groups(d) * get_global_offset(d);\n"
    "  sum += get_image_width(image) * get_image_height(image) + get_work_dim();\n"
    "  sum += get_image_channel_order(image) * get_image_channel_data_type(image);\n"
    "  sum += read_imagei(image, how, (float2)id).x + read_imagef(image, how, (float2)sum).x;\n"
    "  out[id] = sum + own[1] + first[2] + second[3].x;\n"
    "}\n";

static const struct {
  unsigned width;
  struct runtime_launch launch;
} cases[] = {
    {8, {.dimension_count = 1, {9}, {42}, {21}}},
    {16, {.dimension_count = 2, {3, 4}, {14, 15}, {7, 5}}},
    {32, {.dimension_count = 3, {100, 200, 300}, {10, 9, 28}, {5, 3, 7}}},
};

struct comparison {
  const char *device;
  unsigned index;
  struct text capture;
  const uint8_t *payload;
  unsigned thread_count;
};

static bool holds_address(const struct object_kernel *kernel, const struct object_field *field) {
  return field->kind == OBJECT_FIELD_PRIVATE_BASE ||
         (field->kind == OBJECT_FIELD_ARGUMENT &&
          kernel->arguments.items[field->index].kind == OBJECT_ARGUMENT_GLOBAL);
}

// The comparison reaches this as the buffer argument's `bytes`, which a launch leaves alone.
static enum sim_stop compare_thread(struct sim_thread *thread) {
  const struct sim_dispatch *dispatch = thread->group->dispatch;
  const struct object_kernel *kernel = dispatch->kernel;
  struct comparison *comparison = (struct comparison *)dispatch->arguments[1].bytes;
  const uint8_t *registers = sim_gen_registers(thread);
  const uint8_t *payload = registers + object_zebin_payload_register(kernel) * ZEBIN_REGISTER_SIZE;
  uint8_t *expected =
      arena_copy(&thread->group->context->arena, comparison->payload, kernel->payload_size);
  VECTOR_EACH (field, &kernel->fields) {
    if (holds_address(kernel, field)) {
      memcpy(expected + field->offset, payload + field->offset, field->size);
    }
  }
  for (uint32_t offset = 0; offset < kernel->payload_size; offset++) {
    ck_assert_msg(payload[offset] == expected[offset], "byte %u of the payload is %u, not %u",
                  offset, payload[offset], expected[offset]);
  }
  size_t id_size = object_zebin_registers_per_local_id(kernel) * ZEBIN_REGISTER_SIZE;
  const uint8_t *ids = comparison->payload + kernel->payload_size + thread->index * 3 * id_size;
  for (unsigned dimension = 0; dimension < 3; dimension++) {
    ck_assert_mem_eq(registers + ZEBIN_REGISTER_SIZE + dimension * id_size,
                     ids + dimension * id_size, thread->active_lane_count * sizeof(uint16_t));
  }
  comparison->thread_count++;
  return SIM_STOP_END;
}

static void simulate(struct context *context, const struct object_program *object,
                     struct comparison *comparison) {
  const struct object_kernel *kernel = object->kernels.items;
  const struct runtime_launch *launch = &cases[comparison->index].launch;
  struct sim_image image = {.format = {SIM_ORDER_RGBA, SIM_TYPE_FLOAT},
                            .dimension_count = 2,
                            .size = {RUNTIME_IMAGE_WIDTH, RUNTIME_IMAGE_HEIGHT, 1}};
  struct sim_sampler sampler = {.addressing = OBJECT_ADDRESS_CLAMP, .is_normalized = true};
  struct sim_argument *arguments =
      ARENA_ARRAY(&context->arena, struct sim_argument, kernel->arguments.count);
  for (uint32_t index = 0; index < kernel->arguments.count; index++) {
    uint32_t size = kernel->arguments.items[index].size;
    arguments[index] = (struct sim_argument){.bytes = runtime_value(context, index, size),
                                             .size = size ? size : RUNTIME_LOCAL_SIZE,
                                             .image = &image,
                                             .sampler = &sampler};
  }
  arguments[1].bytes = comparison;
  struct sim_request request = {.kernel = kernel,
                                .arguments = arguments,
                                .argument_count = kernel->arguments.count,
                                .range.dimension_count = launch->dimension_count,
                                .host_thread_count = 1};
  size_t work_items = 1;
  size_t groups = 1;
  for (unsigned dimension = 0; dimension < launch->dimension_count; dimension++) {
    request.range.global_offset[dimension] = launch->global_offset[dimension];
    request.range.global_size[dimension] = launch->global_size[dimension];
    request.range.local_size[dimension] = launch->local_size[dimension];
    work_items *= launch->local_size[dimension];
    groups *= launch->global_size[dimension] / launch->local_size[dimension];
  }
  struct sim_memory memory = {0};
  struct sim_program *program = sim_program_load(context, &memory, object);
  struct sim_core core = sim_gen_core;
  core.run_thread = compare_thread;
  program->core = &core;
  sim_launch(context, program, &request);
  ck_assert_uint_eq(comparison->thread_count,
                    groups * divide_rounding_up(work_items, kernel->lane_count));
  sim_memory_release(&memory);
}

static void compare(struct context *context, void *data) {
  struct comparison *comparison = data;
  const char *options = arena_format(&context->arena, "-DWIDTH=%u", cases[comparison->index].width);
  struct text vendor = ocloc_compile(context, comparison->device, source, options);
  const struct object_program *object = object_read(context, vendor.bytes, vendor.length);
  const struct object_kernel *kernel = object->kernels.items;
  ck_assert_uint_eq(kernel->lane_count, cases[comparison->index].width);
  ck_assert_uint_eq(kernel->zebin->local_id_count, 3);

  char path[] = "/tmp/cruller-capture-XXXXXX";
  close(mkstemp(path));
  struct runtime runtime = runtime_open(context, object->target, path);
  cl_program program = runtime_load(context, &runtime, object_write(context, object));
  runtime_enqueue(context, &runtime, program, kernel, &cases[comparison->index].launch);
  clReleaseProgram(program);
  runtime_close(&runtime);
  comparison->capture = runtime_read_file(context, path);
  unlink(path);

  const uint8_t *marker = memmem(comparison->capture.bytes, comparison->capture.length,
                                 runtime_value(context, 0, 16), 16);
  ck_assert_ptr_nonnull(marker);
  VECTOR_EACH (field, &kernel->fields) {
    if (field->kind == OBJECT_FIELD_ARGUMENT && field->index == 0 && field->source_offset == 0) {
      comparison->payload = marker - field->offset;
    }
  }
  simulate(context, object, comparison);
}

START_TEST(a_thread_starts_as_on_the_hardware) {
  struct context context;
  context_initialize(&context);
  struct comparison comparison = {.device = _i % 2 ? "tgllp" : "skl", .index = _i / 2};
  succeed(&context, compare, &comparison);
  context_release(&context);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_thread_starts_as_on_the_hardware, 0, 2 * ARRAY_LENGTH(cases));
}

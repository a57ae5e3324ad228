// Beignet's container: against a file spelled out byte by byte, and damaged in every way.
#include "object/beignet.h"
#include "object/gen7.h"
#include "support/bits.h"
#include "utests/succeed.h"
#include "utests/suite.h"

// clang-format off
#define D(byte) byte "\0\0\0"
#define NONE "\xff\xff\xff\xff"
#define IMAGE D("\x03") D("\x01") D("\x03") D("\x44") NONE D("\x48") NONE NONE NONE

static const char file[] =
    "\x01" "GENCHSW" "GORP"
    D("\x01") "TSNC" D("\x04") "abcd" D("\0") "CNST" D("\x14")
    D("\x01") "CLER" D("\0") "RELC" D("\x0c")
    D("\x01")
    "NREK" D("\x01") "k" D("\x78") D("\x04")
    D("\x01") D("\x08") D("\x04") "\x02" D("\x01") D("\x04") "int*" D("\x04") "none" D("\0") D("\x01") "p"
    D("\x04") D("\x08") D("\x04") "\0" D("\x01") D("\x0f") "image2d_array_t" D("\x09") "read_only" D("\0") D("\x01") "i"
    D("\x05") D("\x08") D("\x04") "\0" D("\0") D("\x09") "sampler_t" D("\x04") "none" D("\0") D("\x01") "s"
    D("\0") D("\x06") D("\x02") "\0" D("\0") D("\x01") "S" D("\x04") "none" D("\x05") "const" D("\x01") "v"
    D("\x06")
    D("\x01") D("\0") D("\0")      // local id y
    D("\x0d") D("\0") D("\x54")    // global offset y
    D("\x14") D("\0") D("\x40")    // arguments 0 and 3
    D("\x14") D("\x03") D("\x4c")
    D("\x15") D("\0") D("\x58")    // private memory
    D("\x16") D("\0") D("\x20")    // block numbers
    D("\x60") D("\x08") D("\x80") "\0\x08\0\0" "\x01" D("\x30") D("\x08") D("\x02") D("\x01")
    D("\x01") "PMAS" D("\x02") "\0\x80\x40\0" D("\x01") D("\x27") D("\0") "SAMP" D("\x1c")
    D("\x01") "GAMI" D("\x01") IMAGE D("\x01") IMAGE "IMAG" D("\x58")
    D("\x08") "\x7e\0\0\x20\0\0\0\0" "KERN" "\xd1\x01\0\0"
    "PROG" "\x11\x02\0\0";
// clang-format on

enum { FILE_SIZE = sizeof file - 1 };

struct job {
  struct context context;
  struct text binary;
  struct object_program *program;
};

static void read_binary(struct context *context, void *data) {
  struct job *job = data;
  job->program = object_read(context, job->binary.bytes, job->binary.length);
}

static void write_container(struct context *context, void *data) {
  struct job *job = data;
  job->binary = object_beignet_write(context, job->program);
}

static void write_elf(struct context *context, void *data) {
  struct job *job = data;
  job->binary = object_write(context, job->program);
}

static void start(struct job *job, size_t size) {
  context_initialize(&job->context);
  job->binary =
      (struct text){.bytes = arena_copy(&job->context.arena, file, FILE_SIZE), .length = size};
}

static void expect_error(struct job *job, void (*step)(struct context *, void *),
                         const char *message) {
  enum status status = context_run(&job->context, step, job);
  ck_assert(status == STATUS_BAD_INPUT || status == STATUS_BAD_USAGE);
  ck_assert_msg(strstr(context_messages(&job->context), message), "got %s",
                context_messages(&job->context));
  context_release(&job->context);
}

static void check_program(const struct object_program *program) {
  const struct object_kernel *kernel = program->kernels.items;
  const struct zebin_kernel *zebin = kernel->zebin;
  ck_assert_str_eq(program->target->name, "hsw");
  ck_assert_str_eq(kernel->name, "k");
  ck_assert(kernel->lane_count == 8 && kernel->payload_size == 96 && kernel->local_size == 48);
  ck_assert(kernel->has_barrier && kernel->required_size[1] == 2 && kernel->code_size == 8);
  ck_assert(zebin->private_size == 1024 && zebin->scratch_size == 2048);
  ck_assert_uint_eq(kernel->arguments.count, 4);
  ck_assert_str_eq(kernel->arguments.items[1].access, "read_only");
  ck_assert_int_eq(kernel->arguments.items[2].kind, OBJECT_ARGUMENT_SAMPLER);
  ck_assert_uint_eq(kernel->arguments.items[3].size, 6);
  ck_assert(zebin->thread_fields.items[0].kind == ZEBIN_THREAD_LOCAL_ID_Y &&
            zebin->thread_fields.items[1].offset == 32);
  ck_assert(zebin->fields.items[1].kind == ZEBIN_FIELD_IMAGE_ARRAY_SIZE &&
            zebin->fields.items[1].offset == 0x48);
  uint32_t indices[3] = {0};
  VECTOR_EACH (binding, &zebin->bindings) {
    indices[binding->argument] = binding->index;
  }
  ck_assert_mem_eq(indices, ((uint32_t[]){2, 3, 1}), sizeof indices);
  const struct zebin_inline_sampler *sampler = zebin->inline_samplers.items;
  ck_assert(sampler->addressing == OBJECT_ADDRESS_REPEAT && sampler->is_linear &&
            sampler->is_normalized && sampler->index == 0);
}

START_TEST(a_file_is_read_and_written_again) {
  struct job job;
  start(&job, FILE_SIZE);
  succeed(&job.context, read_binary, &job);
  check_program(job.program);
  ck_assert_mem_eq(job.program->segments.items[0].bytes, "abcd", 4);
  succeed(&job.context, write_container, &job);
  ck_assert_uint_eq(job.binary.length, FILE_SIZE);
  ck_assert_mem_eq(job.binary.bytes, file, FILE_SIZE);

  // Our ELF takes no field of three dimensions that lacks the first.
  job.program->kernels.items[0].fields.items[0].index = 0;
  succeed(&job.context, write_elf, &job);
  succeed(&job.context, read_binary, &job);
  check_program(job.program);
  context_release(&job.context);
}
END_TEST

START_TEST(a_pointer_becomes_a_surface_and_an_offset) {
  struct job job;
  start(&job, FILE_SIZE);
  succeed(&job.context, read_binary, &job);
  struct object_program *program = job.program;
  VECTOR_PUSH(&job.context.arena, &program->segments,
              (struct object_segment){.kind = OBJECT_SEGMENT_GLOBAL, .size = 16, .alignment = 16});
  VECTOR_PUSH(&job.context.arena, &program->segments.items[1].relocations,
              (struct object_relocation){.target_segment = 2, .target_offset = 4});
  VECTOR_PUSH(&job.context.arena, &program->segments.items[2].relocations,
              (struct object_relocation){.kind = OBJECT_RELOCATION_ABSOLUTE_LOW, .offset = 8});
  const struct object_segment *segments =
      object_gen7_resolve(&job.context, program)->segments.items;
  ck_assert_mem_eq(segments[1].bytes, ((uint32_t[]){16 + 4, GEN7_VARIABLE_SURFACE}), 8);
  ck_assert_mem_eq(segments[2].bytes + 16 + 8, ((uint32_t[]){64}), 4);
  ck_assert_mem_eq(segments[0].bytes + 64, "abcd", 4);
  ck_assert(segments[1].relocations.count == 0 && segments[2].size == 32);
  expect_error(&job, write_container, "variable in global memory");
}
END_TEST

START_TEST(what_it_cannot_hold_is_refused) {
  static const char *const messages[] = {"kernel 'k', because it calls printf", "no kernel",
                                         "more than 124 buffers and images", "not skl",
                                         "the name of one of Beignet's own"};
  struct job job;
  start(&job, FILE_SIZE);
  succeed(&job.context, read_binary, &job);
  struct object_kernel *kernel = job.program->kernels.items;
  switch (_i) {
  case 0:
    kernel->fields.items[0].kind = OBJECT_FIELD_PRINTF_BUFFER;
    break;
  case 1:
    job.program->kernels.count = 0;
    break;
  case 2:
    kernel->zebin->bindings.items[0].index = 126;
    break;
  case 3:
    job.program->target = target_find("skl");
    break;
  default:
    kernel->name = "block_motion_estimate_intel";
  }
  expect_error(&job, write_container, messages[_i]);
}
END_TEST

#define EDIT(old, new, message) {old, new, sizeof(old) - 1, message}

static const struct {
  const char *old;
  const char *new;
  size_t size;
  const char *message;
} edits[] = {
    EDIT("\x01GENC", "\x02GENC", "has version 2"),
    EDIT("HSW", "SKL", "is for skl"),
    EDIT("NREK", "NRAK", "a KERN record is expected"),
    EDIT("SAMP\x1c", "SAMP\x1d", "a SAMP record has the wrong length"),
    EDIT("k\x78", "k\xc8", "OpenCL 2.0"),
    EDIT("\x60\0\0\0\x08", "\x60\0\0\0\x20", "SIMD width is not 8 or 16"),
    EDIT("\x60\0\0\0\x08", "\x40\0\0\0\x08", "outside the payload"),
    EDIT("\x14\0\0\0\x03", "\x14\0\0\0\x04", "names no argument"),
    EDIT("\x15\0\0\0", "\x19\0\0\0", "patch 25"),
    EDIT("\x04\0\0\0\x02\x01", "\x04\0\0\0\x01\x01", "a reserved surface"),
    EDIT("\0\x80\x40\0", "\0\x40\x40\0", "no sampler argument"),
    EDIT("\x80\0\0\0\0\x08\0\0", "\x80\0\0\0\0\x08\0\x01", "bytes of scratch space"),
};

START_TEST(damage_is_named) {
  struct job job;
  start(&job, FILE_SIZE);
  char *place = memmem(job.binary.bytes, FILE_SIZE, edits[_i].old, edits[_i].size);
  ck_assert_ptr_nonnull(place);
  memcpy(place, edits[_i].new, edits[_i].size);
  expect_error(&job, read_binary, edits[_i].message);
}
END_TEST

START_TEST(no_damage_is_our_fault) {
  struct job job;
  for (size_t size = 5; size < FILE_SIZE; size++) {
    start(&job, size);
    expect_error(&job, read_binary, "it ends too soon");
  }
  unsigned refused = 0;
  for (size_t bit = 0; bit < 8 * FILE_SIZE; bit++) {
    start(&job, FILE_SIZE);
    job.binary.bytes[bit / 8] = (char)(job.binary.bytes[bit / 8] ^ 1 << bit % 8);
    enum status status = context_run(&job.context, read_binary, &job);
    ck_assert(status == STATUS_SUCCESS || status == STATUS_BAD_INPUT);
    refused += status == STATUS_BAD_INPUT;
    context_release(&job.context);
  }
  ck_assert_uint_gt(refused, 4 * FILE_SIZE);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_file_is_read_and_written_again);
  tcase_add_test(tests, a_pointer_becomes_a_surface_and_an_offset);
  tcase_add_loop_test(tests, what_it_cannot_hold_is_refused, 0, 5);
  tcase_add_loop_test(tests, damage_is_named, 0, ARRAY_LENGTH(edits));
  tcase_add_test(tests, no_damage_is_our_fault);
}

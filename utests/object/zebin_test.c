// The zebin reader on ocloc's files, whole and damaged, and the writer against the reader.
#include "object/zebin.h"
#include "support/bits.h"
#include "utests/sim/ocloc.h"
#include "utests/succeed.h"
#include "utests/suite.h"

static const char source[] =
    "constant int table[4] = {1, 2, 3, 4};\n"
    "constant int *constant second = &table[1];\n"
    "constant sampler_t wrapping =\n"
    "    CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;\n"
    "__attribute__((reqd_work_group_size(8, 4, 1), intel_reqd_sub_group_size(16)))\n"
    "kernel void k(global float *restrict out, constant int *unused, local long *shared,\n"
    "              char small, float3 three, read_only image2d_t image) {\n"
    "  local int own[32]; int id = get_local_id(0);\n"
    "  own[id] = shared[id] = id; barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  out[id] = own[3] + shared[2] + second[id] + small + three.z +\n"
    "            read_imagef(image, wrapping, (float2)id).x;\n"
    "  printf(\"%d\", id);\n"
    "}\n"
    "__attribute__((work_group_size_hint(4, 5, 6), vec_type_hint(uint4)))\n"
    "kernel void empty(void) {}\n";

struct reading {
  struct text binary;
  struct object_program *program;
};

static void read_binary(struct context *context, void *data) {
  struct reading *reading = data;
  reading->program = object_read(context, reading->binary.bytes, reading->binary.length);
}

static void rewrite(struct context *context, void *data) {
  struct reading *reading = data;
  reading->binary = object_write(context, reading->program);
  read_binary(context, data);
}

static void check_program(const struct object_program *program) {
  static const enum object_argument_kind kinds[] = {
      OBJECT_ARGUMENT_GLOBAL, OBJECT_ARGUMENT_CONSTANT, OBJECT_ARGUMENT_LOCAL,
      OBJECT_ARGUMENT_VALUE,  OBJECT_ARGUMENT_VALUE,    OBJECT_ARGUMENT_IMAGE};
  ck_assert_str_eq(program->target->name, "skl");
  ck_assert_uint_eq(program->kernels.count, 2);
  ck_assert_uint_eq(program->kernels.items[1].arguments.count, 0);
  ck_assert_uint_eq(program->kernels.items[1].size_hint[2], 6);
  ck_assert_str_eq(program->kernels.items[1].type_hint, "uint4");
  const struct object_kernel *kernel = program->kernels.items;
  const struct object_argument *arguments = kernel->arguments.items;
  ck_assert_uint_eq(kernel->arguments.count, ARRAY_LENGTH(kinds));
  for (size_t index = 0; index < ARRAY_LENGTH(kinds); index++) {
    ck_assert_int_eq(arguments[index].kind, kinds[index]);
  }
  ck_assert_str_eq(arguments[0].type_qualifiers, "restrict");
  ck_assert_str_eq(arguments[1].name, "unused");
  ck_assert_uint_eq(arguments[2].alignment, 8);
  ck_assert_uint_eq(arguments[3].size, 1);
  ck_assert_uint_eq(arguments[4].size, 16);
  ck_assert_str_eq(arguments[4].type_name, "float3");
  ck_assert_str_eq(arguments[5].access, "read_only");
  ck_assert_mem_eq(kernel->required_size, ((uint32_t[]){8, 4, 1}), sizeof kernel->required_size);
  ck_assert(kernel->lane_count == 16 && kernel->zebin->required_sub_group_size == 16);
  ck_assert(kernel->has_barrier);
  ck_assert_uint_eq(kernel->local_size, 128);
  const struct zebin_inline_sampler *sampler = kernel->zebin->inline_samplers.items;
  ck_assert(sampler->addressing == OBJECT_ADDRESS_REPEAT && sampler->is_linear &&
            sampler->is_normalized);
  unsigned pointers = 0;
  unsigned formats = 0;
  VECTOR_EACH (segment, &program->segments) {
    formats += segment->holds_printf_strings && !strcmp((const char *)segment->bytes, "%d");
    if (segment->kind == OBJECT_SEGMENT_CONSTANT && segment->relocations.count) {
      const struct object_relocation *relocation = segment->relocations.items;
      const uint8_t *target = program->segments.items[relocation->target_segment].bytes;
      pointers += target[relocation->target_offset] == 2;
    }
  }
  ck_assert(pointers == 1 && formats == 1);
}

START_TEST(a_program_survives_writing) {
  struct context context;
  context_initialize(&context);
  struct reading reading = {.binary = ocloc_compile(&context, "skl", source, "")};
  succeed(&context, read_binary, &reading);
  check_program(reading.program);
  succeed(&context, rewrite, &reading);
  check_program(reading.program);
  struct text first = reading.binary;
  succeed(&context, rewrite, &reading);
  ck_assert_uint_eq(reading.binary.length, first.length);
  ck_assert_mem_eq(reading.binary.bytes, first.bytes, first.length);

  reading.program->kernels.items[0].arguments.items[4].type_name = "it's\n  - name: x";
  succeed(&context, rewrite, &reading);
  ck_assert_str_eq(reading.program->kernels.items[0].arguments.items[4].type_name,
                   "it?s?  - name: x");
  reading.program->kernels.items[0].name = "a'b";
  ck_assert_int_eq(context_run(&context, rewrite, &reading), STATUS_BAD_INPUT);
  context_release(&context);
}
END_TEST

// Returns whether it was refused, which must be as bad input and with `message`.
static bool is_refused(struct text binary, const char *message) {
  struct context context;
  context_initialize(&context);
  enum status status = context_run(&context, read_binary, &(struct reading){.binary = binary});
  if (status != STATUS_SUCCESS &&
      (status != STATUS_BAD_INPUT || !strstr(context_messages(&context), message))) {
    ck_abort_msg("status %d: %s", status, context_messages(&context));
  }
  context_release(&context);
  return status != STATUS_SUCCESS;
}

START_TEST(damage_is_named) {
  static const char *const edits[][3] = {
      {"simd_size:       16", "simd_size:       12", "'simd_size' is not 8, 16 or 32"},
      {"grf_count", "grf_cOunt", "'grf_count' is missing"},
      {"'1.20'", "'2.20'", "version 2.20"},
      {"printf_buffer", "assert_buffer", "needs 'assert_buffer' in its payload"},
      {"kernels:\n ", "kernels:\n\t", ".ze_info line 4"},
      {".text.empty", ".text.other", "kernel 'empty' has no code"},
      {"IntelGT", "OtherGT", "product family"},
  };
  struct context context;
  context_initialize(&context);
  struct text binary = ocloc_compile(&context, "skl", source, "");
  for (size_t index = 0; index < ARRAY_LENGTH(edits); index++) {
    size_t length = strlen(edits[index][0]);
    char *place = memmem(binary.bytes, binary.length, edits[index][0], length);
    ck_assert_ptr_nonnull(place);
    memcpy(place, edits[index][1], length);
    ck_assert(is_refused(binary, edits[index][2]));
    memcpy(place, edits[index][0], length);
  }
  for (size_t length = 0; length < binary.length; length += 61) {
    ck_assert(is_refused((struct text){.bytes = binary.bytes, .length = length}, "error"));
  }
  unsigned refused = 0;
  for (size_t offset = 0; offset < binary.length; offset += 5) {
    binary.bytes[offset] ^= 1 << offset % 8;
    refused += is_refused(binary, "error");
    binary.bytes[offset] ^= 1 << offset % 8;
  }
  ck_assert_uint_gt(refused, 100);
  context_release(&context);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_program_survives_writing);
  tcase_add_test(tests, damage_is_named);
}

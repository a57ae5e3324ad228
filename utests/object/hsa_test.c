#include "object/hsa_parts.h"
#include "support/bits.h"
#include "utests/isa/amdgpu_assembler.h"
#include "utests/isa/filter.h"
#include "utests/succeed.h"
#include "utests/suite.h"

#include <elf.h>

static const char source[] =
    "constant int table[] = {1, 2, 3, 4};\n"
    "global int zeros[100];\n"
    "global int *global pointer = zeros + 3;\n"
    "__attribute__((noinline)) int pick(int *p, int i) { return p[i]; }\n"
    "kernel void first(global int *restrict out, constant int *in, local float4 *shared,\n"
    "                  int4 value, read_only image2d_t image, sampler_t sampler) {\n"
    "  int own[40];\n"
    "  for (int i = 0; i < 40; i++) own[i] = in[i];\n"
    "  out[0] = pick(own, in[1]) + table[in[2]] + *pointer++ +\n"
    "           __builtin_amdgcn_workgroup_size_y() + __builtin_amdgcn_workitem_id_z();\n"
    "}\n"
    "__attribute__((reqd_work_group_size(8, 4, 2)))\n"
    "kernel void second(global int *out) {\n"
    "  local volatile int shared[10];\n"
    "  shared[out[0]] = __builtin_amdgcn_workgroup_id_z();\n"
    "}\n";

struct job {
  struct text file;
  struct object_program *program;
};

static void read_job(struct context *context, void *data) {
  struct job *job = data;
  job->program = object_read(context, job->file.bytes, job->file.length);
}

static void write_job(struct context *context, void *data) {
  struct job *job = data;
  job->file = object_write(context, job->program);
}

static struct job read_from_clang(struct context *context) {
  context_initialize(context);
  struct job job = {.file = compile_amdgpu(context, "-cl-kernel-arg-info", source)};
  succeed(context, read_job, &job);
  return job;
}

START_TEST(clangs_file_is_read) {
  struct context context;
  const struct object_program *program = read_from_clang(&context).program;
  ck_assert_str_eq(program->target->name, "gfx900");
  ck_assert_uint_eq(program->kernels.count, 2);
  const struct object_kernel *first = &program->kernels.items[0];
  static const enum object_argument_kind kinds[] = {
      OBJECT_ARGUMENT_GLOBAL, OBJECT_ARGUMENT_CONSTANT, OBJECT_ARGUMENT_LOCAL,
      OBJECT_ARGUMENT_VALUE,  OBJECT_ARGUMENT_IMAGE,    OBJECT_ARGUMENT_SAMPLER};
  ck_assert_uint_eq(first->arguments.count, ARRAY_LENGTH(kinds));
  for (size_t index = 0; index < ARRAY_LENGTH(kinds); index++) {
    ck_assert_int_eq(first->arguments.items[index].kind, kinds[index]);
  }
  ck_assert_str_eq(first->arguments.items[0].type_qualifiers, "restrict");
  ck_assert_uint_eq(first->arguments.items[2].alignment, 16);
  ck_assert_uint_eq(first->arguments.items[3].size, 16);
  ck_assert_uint_gt(first->fields.count, first->arguments.count);
  VECTOR_EACH (field, &first->fields) {
    if (field->kind != OBJECT_FIELD_ARGUMENT) {
      ck_assert_uint_eq(field->offset, hsa_hidden_field(field->kind, field->index, 64).offset);
    }
  }
  ck_assert_uint_ge(first->hsa->private_size, 160);
  ck_assert_uint_eq(first->hsa->local_id_count, 3);
  const struct object_kernel *second = &program->kernels.items[1];
  ck_assert_uint_eq(second->required_size[1], 4);
  ck_assert_uint_eq(second->local_size, 40);
  ck_assert(second->hsa->inputs[HSA_INPUT_GROUP_ID_Z]);
  context_release(&context);
}
END_TEST

// The register blocks are worked out anew from the counts.
START_TEST(descriptors_equal_clangs) {
  struct context context;
  const struct object_program *program = read_from_clang(&context).program;
  const struct object_segment *constants = &program->segments.items[0];
  uint64_t offset = 0;
  VECTOR_EACH (kernel, &program->kernels) {
    kernel->hsa->allocated_scalar_registers = kernel->hsa->allocated_vector_registers = 0;
    uint64_t entry = program->segments.items[kernel->code_segment].address + kernel->code_offset;
    uint8_t bytes[HSA_DESCRIPTOR_SIZE];
    hsa_encode_descriptor(program->target, kernel, (int64_t)(entry - constants->address - offset),
                          bytes);
    ck_assert_mem_eq(bytes, constants->bytes + offset, sizeof bytes);
    offset += sizeof bytes;
  }
  context_release(&context);
}
END_TEST

// Clang's kernels on code of our own, which refers to a variable that points to a constant.
static struct job write_our_own(struct context *context) {
  struct job job = read_from_clang(context);
  struct object_program *program = job.program;
  struct text code =
      assemble_amdgpu(context, "s_getpc_b64 s[0:1]\n s_add_u32 s0, s0, 0x1111\n"
                               "s_addc_u32 s1, s1, 0x1111\n s_endpgm\n .p2align 8\n s_endpgm\n");
  static struct object_relocation in_code[] = {
      {.kind = OBJECT_RELOCATION_RELATIVE_LOW, .offset = 8, .target_segment = 2},
      {.kind = OBJECT_RELOCATION_RELATIVE_HIGH, .offset = 16, .target_segment = 2}};
  static struct object_relocation in_data = {.target_segment = 1, .target_offset = 3};
  struct object_segment segments[] = {
      {.kind = OBJECT_SEGMENT_CODE,
       .bytes = (const uint8_t *)code.bytes,
       .stored_size = code.length,
       .size = code.length,
       .relocations = {.items = in_code, .count = 2}},
      {.kind = OBJECT_SEGMENT_CONSTANT,
       .bytes = (const uint8_t *)"abcdef",
       .stored_size = 6,
       .size = 6},
      {.kind = OBJECT_SEGMENT_GLOBAL, .size = 8, .relocations = {.items = &in_data, .count = 1}},
      {.kind = OBJECT_SEGMENT_GLOBAL, .size = 1 << 20, .alignment = 128},
  };
  program->segments.items = arena_copy(&context->arena, segments, sizeof segments);
  program->segments.count = ARRAY_LENGTH(segments);
  for (uint32_t index = 0; index < 2; index++) {
    struct object_kernel *kernel = &program->kernels.items[index];
    kernel->code_segment = 0;
    kernel->code_offset = index * HSA_ENTRY_ALIGNMENT;
    kernel->code_size = index ? 4 : 24;
  }
  struct object_printf_format format = {.id = 1, .format = "a: \\t%d\n"};
  VECTOR_PUSH(&context->arena, &format.argument_sizes, 4);
  VECTOR_PUSH(&context->arena, &program->printf_formats, format);
  succeed(context, write_job, &job);
  return job;
}

static const char *run_tool(struct context *context, const char *command, struct text file) {
  return run_filter(context, command, "2>&1", file.bytes, file.length).bytes;
}

START_TEST(llvm_reads_our_file) {
  struct context context;
  struct text file = write_our_own(&context).file;
  ck_assert_uint_lt(file.length, 1 << 13);
  const char *report = run_tool(&context, "llvm-readelf-22 --all --hash-symbols", file);
  ck_assert_msg(!strstr(report, "warning") && !strstr(report, "nvalid"), "%s", report);
  static const char *const expected[] = {"gfx900",
                                         "R_AMDGPU_RELATIVE64",
                                         "(HASH)",
                                         "second.kd",
                                         ".bss",
                                         "hidden_group_size_y",
                                         "amdgcn-amd-amdhsa--gfx900:xnack-",
                                         "1:1:4:a\\72 \\t%d\\n"};
  for (size_t index = 0; index < ARRAY_LENGTH(expected); index++) {
    ck_assert_msg(strstr(report, expected[index]), "no '%s'", expected[index]);
  }
  report = run_tool(&context, "llvm-objdump-22 --disassemble-all -j .text -j .rodata", file);
  ck_assert_ptr_nonnull(strstr(report, "s_getpc_b64"));
  ck_assert_ptr_nonnull(strstr(report, ".amdhsa_group_segment_fixed_size 40"));
  context_release(&context);
}
END_TEST

START_TEST(our_file_is_read_back) {
  struct context context;
  struct job job = write_our_own(&context);
  const struct object_kernel *written = &job.program->kernels.items[0];
  succeed(&context, read_job, &job);
  const struct object_kernel *kernel = &job.program->kernels.items[0];
  ck_assert_uint_eq(kernel->code_size, 24);
  ck_assert_uint_eq(kernel->fields.count, written->fields.count);
  ck_assert_mem_eq(kernel->fields.items, written->fields.items,
                   kernel->fields.count * sizeof *kernel->fields.items);
  ck_assert_str_eq(kernel->arguments.items[4].access, "read_only");
  ck_assert_str_eq(job.program->printf_formats.items[0].format, "a: \\t%d\n");

  const struct object_segment *segments = job.program->segments.items;
  ck_assert_uint_eq(job.program->segments.count, 4);
  uint32_t words[5];
  memcpy(words, segments[1].bytes, sizeof words);
  ck_assert_uint_eq(segments[1].address + 8 + words[2], segments[2].address);
  ck_assert_uint_eq(words[4], 0);
  const struct object_relocation *pointer = segments[2].relocations.items;
  ck_assert_mem_eq(segments[pointer->target_segment].bytes + pointer->target_offset, "def", 3);
  ck_assert_uint_eq((segments[3].address + segments[3].size) % 128, 0);
  context_release(&context);
}
END_TEST

static enum status try_reading(struct text file) {
  struct context context;
  context_initialize(&context);
  enum status status = context_run(&context, read_job, &(struct job){.file = file});
  if (status != STATUS_SUCCESS && (status != STATUS_BAD_INPUT || !*context_messages(&context))) {
    ck_abort_msg("no clear error: %s", context_messages(&context));
  }
  context_release(&context);
  return status;
}

START_TEST(damage_is_an_error) {
  struct context context;
  struct text file = write_our_own(&context).file;
  size_t refused = 0;
  for (size_t offset = 0; offset < file.length; offset++) {
    refused += try_reading((struct text){.bytes = file.bytes, .length = offset}) != STATUS_SUCCESS;
  }
  ck_assert_uint_eq(refused, file.length);
  refused = 0;
  for (size_t offset = 0; offset < file.length; offset++) {
    file.bytes[offset] = (char)~file.bytes[offset];
    refused += try_reading(file) != STATUS_SUCCESS;
    file.bytes[offset] = (char)~file.bytes[offset];
  }
  ck_assert_uint_gt(refused, file.length / 8);
  context_release(&context);
}
END_TEST

// A kernel, and the assembler's directives that should describe the same.
static const struct variant {
  const char *target;
  const char *id; // in full
  uint32_t lane_count;
  uint32_t padding; // bytes of code, after a kernel of 4
  struct hsa_kernel hsa;
  const char *directives;
} variants[] = {
    {"gfx900:xnack+", "gfx900:xnack+", 64, 4, {.vector_register_count = 37}, "next_free_vgpr 37"},
    {"gfx906:sramecc-",
     "gfx906:sramecc-:xnack-",
     64,
     4,
     {.vector_register_count = 256},
     "next_free_vgpr 256"},
    {"gfx90a",
     "gfx90a:xnack-",
     64,
     1088,
     {.vector_register_count = 9},
     "next_free_vgpr 9,accum_offset 12"},
    {"gfx90a:xnack-:sramecc+",
     "gfx90a:sramecc+:xnack-",
     64,
     1088,
     {.vector_register_count = 300,
      .accumulator_count = 200,
      .splits_groups = true,
      .preload_count = 3,
      .preload_start = 1},
     "next_free_vgpr 300,accum_offset 100,tg_split 1,user_sgpr_kernarg_preload_length "
     "3,user_sgpr_kernarg_preload_offset 1"},
    {"gfx1030",
     "gfx1030",
     32,
     256,
     {.vector_register_count = 41},
     "next_free_vgpr 41,wavefront_size32 1"},
    {"gfx1035",
     "gfx1035",
     64,
     256,
     {.vector_register_count = 41, .stays_on_compute_unit = true},
     "next_free_vgpr 41,wavefront_size32 0,workgroup_processor_mode 0"},
    {"gfx1100",
     "gfx1100",
     32,
     512,
     {.vector_register_count = 8, .allocated_vector_registers = 97},
     "next_free_vgpr 97,wavefront_size32 1,user_sgpr_count 15,inst_pref_size 1"},
    {"gfx1100",
     "gfx1100",
     64,
     512,
     {.vector_register_count = 5,
      .samples_out_of_order = true,
      .may_starve = true,
      .prefetched_blocks = 9},
     "next_free_vgpr 5,wavefront_size32 0,memory_ordered 0,forward_progress 0,inst_pref_size 9"},
    {"gfx1101",
     "gfx1101",
     32,
     512,
     {.vector_register_count = 1},
     "next_free_vgpr 1,wavefront_size32 1,inst_pref_size 1"},
};

static struct job write_variant(struct context *context, const struct variant *variant) {
  static const uint32_t end_program = 0xbf810000;
  struct job job = {.program = ARENA_NEW(&context->arena, struct object_program)};
  job.program->target = target_find(variant->target);
  struct object_kernel kernel = {
      .name = "k",
      .code_size = sizeof end_program,
      .payload_size = 24,
      .lane_count = variant->lane_count,
      .largest_work_group = 256,
      .local_size = 100,
      .hsa = arena_copy(&context->arena, &variant->hsa, sizeof variant->hsa)};
  struct hsa_kernel *hsa = kernel.hsa;
  hsa->inputs[HSA_INPUT_ARGUMENT_POINTER] = hsa->inputs[HSA_INPUT_GROUP_ID_X] = true;
  hsa->user_register_count = hsa_least_user_registers(job.program->target, &kernel);
  hsa->scalar_register_count = 40;
  hsa->denormals_16_64 = HSA_DENORMALS_KEEP;
  hsa->dx10_clamp = hsa->ieee_mode = true;
  VECTOR_PUSH(&context->arena, &job.program->kernels, kernel);
  VECTOR_PUSH(&context->arena, &job.program->segments,
              (struct object_segment){.kind = OBJECT_SEGMENT_CODE,
                                      .bytes = (const uint8_t *)&end_program,
                                      .stored_size = sizeof end_program,
                                      .size = sizeof end_program});
  succeed(context, write_job, &job);
  return job;
}

static struct text assemble_variant(struct context *context, const struct variant *variant,
                                    const char *after) {
  struct text text = {.arena = &context->arena};
  text_append_string(&text,
                     ".amdhsa_code_object_version 5\nk: s_endpgm\n.rodata\n.amdhsa_kernel k\n");
  // The special registers bring the scalar count of 34 to at most 40.
  const char *list = arena_format(&context->arena,
                                  "group_segment_fixed_size 100,kernarg_size 24,"
                                  "user_sgpr_kernarg_segment_ptr 1,next_free_sgpr 34,%s,",
                                  variant->directives);
  for (const char *end; (end = strchr(list, ',')); list = end + 1) {
    text_format(&text, ".amdhsa_%.*s\n", (int)(end - list), list);
  }
  text_append_string(&text, ".end_amdhsa_kernel\n");
  const char *command = arena_format(
      &context->arena,
      "llvm-mc-22 -triple=amdgcn-amd-amdhsa -filetype=obj -mcpu=%s -mattr=+wavefrontsize%u%s%s",
      target_find(variant->target)->processor, variant->lane_count,
      strstr(variant->id, "xnack+")   ? ",+xnack"
      : strstr(variant->id, "xnack-") ? ",-xnack"
                                      : "",
      strstr(variant->id, "sramecc+")   ? ",+sramecc"
      : strstr(variant->id, "sramecc-") ? ",-sramecc"
                                        : "");
  return run_filter(context, command, after, text.bytes, text.length);
}

START_TEST(each_generation_is_written_as_the_assembler_does) {
  const struct variant *variant = &variants[_i];
  struct context context;
  context_initialize(&context);
  struct job job = write_variant(&context, variant);
  struct text theirs = assemble_variant(&context, variant, "");
  ck_assert_mem_eq(job.file.bytes + offsetof(Elf64_Ehdr, e_flags),
                   theirs.bytes + offsetof(Elf64_Ehdr, e_flags), sizeof(Elf64_Word));
  theirs =
      assemble_variant(&context, variant, "| llvm-objcopy-22 -O binary --only-section=.rodata - -");
  ck_assert_ptr_nonnull(
      strstr(run_tool(&context, "llvm-readelf-22 --notes", job.file), variant->id));
  // What is read gives the same bytes again.
  for (int round = 0; round < 2; round++) {
    uint8_t bytes[HSA_DESCRIPTOR_SIZE];
    hsa_encode_descriptor(job.program->target, job.program->kernels.items, 0, bytes);
    ck_assert_mem_eq(bytes, theirs.bytes, sizeof bytes);
    succeed(&context, read_job, &job);
  }
  ck_assert_uint_eq(job.program->segments.items[1].size, variant->padding);
  context_release(&context);
}
END_TEST

START_TEST(only_valid_target_ids_are_found) {
  static const char *const invalid[] = {"gfx90a:",    "gfx90a:xnack",    "gfx90a:xnack+:xnack-",
                                        "gfx90",      "gfx900:sramecc+", "gfx1030:xnack-",
                                        "skl:xnack-", "gfx90a:xnack+x",  ""};
  for (size_t index = 0; index < ARRAY_LENGTH(invalid); index++) {
    ck_assert_msg(!target_find(invalid[index]), "%s", invalid[index]);
  }
  ck_assert_ptr_eq(target_find("gfx90a:xnack-"), target_find("gfx90a"));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, each_generation_is_written_as_the_assembler_does, 0,
                      ARRAY_LENGTH(variants));
  tcase_add_test(tests, only_valid_target_ids_are_found);
  tcase_add_test(tests, clangs_file_is_read);
  tcase_add_test(tests, descriptors_equal_clangs);
  tcase_add_test(tests, llvm_reads_our_file);
  tcase_add_test(tests, our_file_is_read_back);
  tcase_add_test(tests, damage_is_an_error);
}

#include "utests/parsers/seeds.h"

#include "api/compile.h"
#include "cli/array.h"
#include "driver/cache.h"
#include "object/gen7.h"

#include <stdlib.h>

static const char source[] =
    "constant int table[5] = {3, 1, 4, 1, 5};\n"
    "__attribute__((noinline)) int twice(int x) { return 2 * x; }\n"
    "kernel void sum(global int *out, local int *shared, int count, read_only image2d_t image) {\n"
    "  const sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;\n"
    "  int id = get_local_id(0);\n"
    "  shared[id] = read_imagei(image, nearest, (int2)(id, 0)).x;\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  while (count-- > id) atomic_add(out, twice(shared[count]) + table[count]);\n"
    "#ifdef PRINTS\n"
    "  printf(\"%d %s\\n\", id, \"done\");\n"
    "#endif\n"
    "}\n"
    "kernel void scale(global float *out, float4 by) { out[get_global_id(0)] *= by.y; }\n";

static const char *const test_files[] = {
    "[config]\nname: a # remark\nclc_version_min: 11\nbuild_options: -DA=1\nkernel_name: k\n"
    "require_device_extensions: cl_khr_fp64\ndimensions: 2\nglobal_size: 4 2 0\n"
    "[test]\nname: one\nlocal_size: 2 1 0\nglobal_offset: 1 0 0\narg_in: 0 int2 -1 0x7fff\n"
    "arg_in: 1 buffer half[2] 1.5 \\\n nan\narg_out: 1 buffer half[2] 0x1p3 -inf tolerance 2 ulp\n"
    "arg_in: 2 buffer long[4] NULL\n[program source]\nkernel void k() {}\n",
    "/*!\n[config]\nkernel_name: k\n[test]\nexpect_test_fail: true\n"
    "arg_out: 0 buffer uchar3[4] repeat 1 2 3 tolerance 1\narg_in: 1 buffer double[2] random\n"
    "!*/\nkernel void k() {}\n",
    "/*!\n[config]\n[test]\narg_in: 0 image float4 1 2 3 4 5 6 7 8 image_type 2d image_width 2 "
    "image_height 1 image_channel_order RGBA image_channel_data_type FLOAT\n"
    "arg_in: 1 sampler normalized_coords 0 addressing_mode NONE filter_mode NEAREST\n!*/\n"};

static const char *const options[] = {
    "-D A=1 -DB='b' -U C -I \"a folder\" -Ia\\ b -include a.h -cl-std=CL3.0 -w -Werror -g",
    "-cl-fast-relaxed-math -cl-mad-enable -cl-opt-disable -cl-denorms-are-zero -cl-std=CL1.2"};

static struct text text_of(struct context *context, const void *bytes, size_t size) {
  struct text text = {.arena = &context->arena};
  text_append(&text, bytes, size);
  return text;
}

static struct text compile(struct context *context, const struct target *target,
                           enum api_output output) {
  static const char *const printing[] = {"-DPRINTS"};
  bool is_beignet = output == API_OUTPUT_BEIGNET;
  return api_compile(context, &(struct api_build){.request = {.target = target,
                                                              .name = "a.cl",
                                                              .source = source,
                                                              .source_length = strlen(source),
                                                              .options = printing,
                                                              .option_count = !is_beignet},
                                                  .settings = {.keeps_lines = !is_beignet},
                                                  .output = output});
}

static struct text bare_code(struct context *context, uint8_t index) {
  struct text binary = compile(context, target_at(index), API_OUTPUT_BINARY);
  const struct object_program *program = object_read(context, binary.bytes, binary.length);
  const struct object_kernel *kernel = program->kernels.items;
  struct text code = text_of(context, &index, sizeof index);
  text_append(&code, program->segments.items[kernel->code_segment].bytes + kernel->code_offset,
              kernel->code_size);
  return code;
}

static struct text cache_entry(struct context *context, const struct target *target) {
  struct text binary = compile(context, target, API_OUTPUT_BINARY);
  struct cru_bytes entry = driver_make_entry(
      &(struct cru_program){.log = "a warning\n",
                            .binary = {.data = binary.bytes, .size = binary.length},
                            .dependencies = &(struct cru_file){.name = "absent.h"},
                            .dependency_count = 1});
  REQUIRE(context, entry.data);
  struct text text = text_of(context, (const char *)entry.data + DRIVER_CHECKSUM_SIZE,
                             entry.size - DRIVER_CHECKSUM_SIZE);
  free((void *)entry.data);
  return text;
}

static struct text npy_file(struct context *context, enum api_number number, uint32_t dimensions) {
  struct cli_array array = cli_make_array(
      context, (struct api_type){.number = number, .size = 4, .length = 1, .stride = 1},
      (struct cli_shape){.dimension_count = dimensions, .size = {2, 3, 1}});
  return cli_encode_npy(context, &array);
}

static seed_vector strings(struct context *context, const char *const *list, size_t count) {
  seed_vector seeds = {0};
  for (size_t index = 0; index < count; index++) {
    VECTOR_PUSH(&context->arena, &seeds, text_of(context, list[index], strlen(list[index])));
  }
  return seeds;
}

seed_vector parser_seeds(struct context *context, enum parser parser) {
  seed_vector seeds = {0};
  if (parser == PARSER_test_file) {
    return strings(context, test_files, ARRAY_LENGTH(test_files));
  }
  if (parser == PARSER_options) {
    return strings(context, options, ARRAY_LENGTH(options));
  }
  if (parser == PARSER_npy) {
    VECTOR_PUSH(&context->arena, &seeds, npy_file(context, API_FLOAT, 3));
    VECTOR_PUSH(&context->arena, &seeds, npy_file(context, API_SIGNED, 1));
    return seeds;
  }
  for (size_t index = 0; index < target_count(); index++) {
    const struct target *target = target_at(index);
    struct text seed = parser == PARSER_code          ? bare_code(context, index)
                       : parser == PARSER_cache_entry ? cache_entry(context, target)
                       : parser == PARSER_ir_text     ? compile(context, target, API_OUTPUT_IR)
                                                      : compile(context, target, API_OUTPUT_BINARY);
    VECTOR_PUSH(&context->arena, &seeds, seed);
    if ((parser == PARSER_loader || parser == PARSER_rules) && gen_is_gen7(target)) {
      VECTOR_PUSH(&context->arena, &seeds, compile(context, target, API_OUTPUT_BEIGNET));
    }
  }
  return seeds;
}

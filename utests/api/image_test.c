// Compiles image functions for every target and kind of image, and compares what they do with
// OpenCL's rules as sim/image.h states them on the host.
#include "api/compile.h"
#include "object/gen7.h"
#include "sim/core.h"
#include "support/bits.h"
#include "utests/sim/one_texel.h"
#include "utests/suite.h"

#include <math.h>
#include <stdlib.h>

enum { ITEM_COUNT = 96, BUFFER_SIZE = 1 << 16, SLOTS = 16, WIDTH = 7, HEIGHT = 5, DEPTH = 3 };

static const struct kind {
  const char *type;
  const char *coordinates; // a swizzle
  const char *sizes;       // after the width
  struct sim_image shape;
} kinds[] = {
    {"image1d_t", "x", "1, 1", {.dimension_count = 1, .size = {WIDTH, 1, 1}}},
    {"image1d_buffer_t",
     "x",
     "1, 1",
     {.dimension_count = 1, .is_buffer = true, .size = {WIDTH, 1, 1}}},
    {"image1d_array_t",
     "xy",
     "get_image_array_size(image), 1",
     {.dimension_count = 1, .is_array = true, .size = {WIDTH, 1, 1}, .layer_count = HEIGHT}},
    {"image2d_t",
     "xy",
     "get_image_height(image), 1",
     {.dimension_count = 2, .size = {WIDTH, HEIGHT, 1}}},
    {"image2d_array_t",
     "xyzw",
     "get_image_height(image), get_image_array_size(image)",
     {.dimension_count = 2, .is_array = true, .size = {WIDTH, HEIGHT, 1}, .layer_count = DEPTH}},
    {"image3d_t",
     "xyzw",
     "get_image_height(image), get_image_depth(image)",
     {.dimension_count = 3, .size = {WIDTH, HEIGHT, DEPTH}}},
};

// Every kernel has the same arguments. A work-item has SLOTS texels, and finds its coordinates in
// the first: the integers in that one, the floats in the next, and then the normalised ones.
static const char source[] =
    "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n"
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "#define KERNEL(name, access, ...) \\\n"
    "  kernel void name(global uint4 *all, access TYPE image, sampler_t sampler) { \\\n"
    "    global uint4 *own = all + 16 * get_global_id(0); int4 at = as_int4(own[0]); \\\n"
    "    float4 places[] = {as_float4(own[1]), as_float4(own[2])}; __VA_ARGS__; }\n"
    "#define FORMS(s, T) \\\n"
    "  KERNEL(read_##s, read_only, own[0] = as_uint4(read_image##s(image, at.XYZ))) \\\n"
    "  KERNEL(write_##s, write_only, write_image##s(image, at.XYZ, as_##T(own[3])))\n"
    "FORMS(f, float4) FORMS(i, int4) FORMS(ui, uint4)\n"
    "KERNEL(read_some, read_only, own[0].yw = as_uint2(read_imagef(image, at.XYZ).yw))\n"
    "KERNEL(read_half, read_only, own[0] = as_uint4(convert_float4(read_imageh(image, at.XYZ))))\n"
    "#if LACKS_IMAGE_FENCE\n"
    "KERNEL(update, read_write, own[0] = as_uint4(read_imagef(image, at.XYZ) * 2);\n"
    "  write_imagef(image, at.XYZ, as_float4(own[0])))\n"
    "#else\n"
    "KERNEL(update, read_write, write_imagef(image, at.XYZ, read_imagef(image, at.XYZ) * 2);\n"
    "  atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);\n"
    "  own[0] = as_uint4(read_imagef(image, at.XYZ)))\n"
    "#endif\n"
    "KERNEL(query, read_only, own[0] = (uint4)(get_image_width(image), SIZES, 0);\n"
    "  own[1].xy = (uint2)(get_image_channel_order(image), get_image_channel_data_type(image)))\n"
    "KERNEL(in_loop, read_only, float4 sum = 0;\n"
    "  for (int x = 0; x < at.x; x++) { int4 p = at; p.x = x; sum += read_imagef(image, p.XYZ); }\n"
    "  if (at.x & 1) { sum += read_imagef(image, at.XYZ); }\n"
    "  own[0] = as_uint4(sum + read_imagef(image, at.XYZ)))\n"
    "#if !IS_BUFFER\n"
    "KERNEL(by_argument, read_only, for (int n = 0; n < 2; n++) {\n"
    "  own[n] = as_uint4(read_imagef(image, sampler, places[n].XYZ)); }\n"
    "  own[2] = as_uint4(read_imagef(image, sampler, at.XYZ)))\n"
    "KERNEL(integers, read_only, own[0] = read_imageui(image, sampler, places[0].XYZ))\n"
    "#define LITERAL(slot, bits, place) \\\n"
    "  { const sampler_t s = bits; own[slot] = as_uint4(read_imagef(image, s, place.XYZ)); }\n"
    "#define MODE(name, mode) KERNEL(name, read_only, \\\n"
    "  LITERAL(0, mode | CLK_FILTER_NEAREST, places[0]) \\\n"
    "  LITERAL(1, mode | CLK_FILTER_NEAREST | CLK_NORMALIZED_COORDS_TRUE, places[1]) \\\n"
    "  LITERAL(2, mode | CLK_FILTER_NEAREST, at) \\\n"
    "  LITERAL(3, mode | CLK_FILTER_LINEAR, places[0]) \\\n"
    "  LITERAL(4, mode | CLK_FILTER_LINEAR | CLK_NORMALIZED_COORDS_TRUE, places[1]))\n"
    "#define WRAPPING(name, mode) KERNEL(name, read_only, \\\n"
    "  LITERAL(1, mode | CLK_FILTER_NEAREST | CLK_NORMALIZED_COORDS_TRUE, places[1]) \\\n"
    "  LITERAL(4, mode | CLK_FILTER_LINEAR | CLK_NORMALIZED_COORDS_TRUE, places[1]))\n"
    "MODE(literal_0, CLK_ADDRESS_NONE) MODE(literal_1, CLK_ADDRESS_CLAMP_TO_EDGE)\n"
    "MODE(literal_2, CLK_ADDRESS_CLAMP) WRAPPING(literal_3, CLK_ADDRESS_REPEAT)\n"
    "WRAPPING(literal_4, CLK_ADDRESS_MIRRORED_REPEAT)\n"
    "#endif\n";

struct item {
  int32_t at[4];
  float places[2][4];
  union sim_texel texel;
};

struct bench {
  struct context *context;
  const struct target *target;
  const struct kind *kind;
  bool forces_spills;
  struct sim_memory memory;
  struct sim_program *program;
  struct sim_region *buffer;
  struct sim_region *texels;
  struct sim_image image;
  struct sim_sampler sampler;
  struct sim_thread host; // through which the model reads the image
  uint32_t extents[3];    // layers included
  struct item items[ITEM_COUNT];
  uint32_t item_count;
  const char *kernel; // the latest
  unsigned short random[3];
};

static void build(struct bench *bench) {
  struct context *context = bench->context;
  const struct kind *kind = bench->kind;
  const char *options[] = {"-cl-std=CL2.0",
                           arena_format(&context->arena, "-DTYPE=%s", kind->type),
                           arena_format(&context->arena, "-DXYZ=%s", kind->coordinates),
                           arena_format(&context->arena, "-DSIZES=%s", kind->sizes),
                           kind->shape.is_buffer ? "-DIS_BUFFER=1" : "-DIS_BUFFER=0",
                           gen_is_gen7(bench->target) ? "-DLACKS_IMAGE_FENCE=1"
                                                      : "-DLACKS_IMAGE_FENCE=0"};
  struct text binary = api_compile(
      context, &(struct api_build){
                   .request = {.target = bench->target,
                               .name = "images.cl",
                               .source = source,
                               .source_length = strlen(source),
                               .options = options,
                               .option_count = ARRAY_LENGTH(options)},
                   .settings = {.verifies = true, .forces_spills = bench->forces_spills},
               });
  bench->program =
      sim_program_load(context, &bench->memory, object_read(context, binary.bytes, binary.length));
  struct sim_allocation allocation = {.name = "a buffer", .size = BUFFER_SIZE};
  bench->buffer = sim_memory_allocate(context, &bench->memory, allocation);
  bench->texels = sim_memory_allocate(context, &bench->memory, allocation);
  bench->host.memory = bench->memory;
}

static bool holds_integers(struct sim_image_format format) {
  enum sim_number number = sim_channel_number(format.type);
  return number == SIM_NUMBER_SIGNED || number == SIM_NUMBER_UNSIGNED;
}

// Its floats are halves, and its integers fit any format.
static union sim_texel random_texel(struct bench *bench) {
  union sim_texel texel;
  for (unsigned channel = 0; channel < 4; channel++) {
    int32_t number = (int32_t)(nrand48(bench->random) % 1024);
    texel.floats[channel] = (float)number / 1024;
    if (holds_integers(bench->image.format)) {
      bool is_signed = sim_channel_number(bench->image.format.type) == SIM_NUMBER_SIGNED;
      texel.bits[channel] = number % 256 - (is_signed ? 128 : 0);
    }
  }
  return texel;
}

static void make_image(struct bench *bench, struct sim_image_format format) {
  struct sim_image *image = &bench->image;
  *image = bench->kind->shape;
  image->format = format;
  image->address = bench->texels->address;
  image->layer_count = MAX(image->layer_count, 1);
  image->row_pitch = 256;
  image->slice_pitch = image->row_pitch * image->size[1];
  memcpy(bench->extents, image->size, sizeof bench->extents);
  if (image->is_array) {
    bench->extents[image->dimension_count] = image->layer_count;
  }
  uint32_t size = sim_texel_size(format);
  for (uint32_t offset = 0; offset < 256 * HEIGHT * DEPTH; offset += size) {
    sim_texel_pack(format, random_texel(bench), bench->texels->bytes + offset);
  }
}

// A texel each, or else anywhere, and often just short of the next texel.
static void make_items(struct bench *bench, bool are_inside) {
  const uint32_t *extents = bench->extents;
  bench->item_count =
      are_inside ? MIN(extents[0] * extents[1] * extents[2], ITEM_COUNT) : ITEM_COUNT;
  for (uint32_t index = 0; index < bench->item_count; index++) {
    struct item *item = &bench->items[index];
    *item = (struct item){.texel = random_texel(bench)};
    for (unsigned axis = 0, rest = index; axis < 3; rest /= extents[axis++]) {
      int32_t extent = (int32_t)extents[axis];
      bool is_layer = axis >= bench->image.dimension_count;
      item->at[axis] = are_inside ? (int32_t)rest % extent
                                  : (int32_t)(nrand48(bench->random) % (4 * extent)) - 2 * extent;
      float fraction = index % 2 && !is_layer ? 1 - 0x1p-10F : (float)(index % 8 * 2 + 1) / 16;
      item->places[0][axis] = (float)item->at[axis] + (are_inside ? 0.5F * !is_layer : fraction);
      item->places[1][axis] = item->places[0][axis] / (is_layer ? 1 : (float)extent);
    }
  }
}

static union sim_texel *results_of(const struct bench *bench, uint32_t item) {
  return (union sim_texel *)bench->buffer->bytes + SLOTS * item;
}

static void run(struct bench *bench, const char *name) {
  for (uint32_t index = 0; index < bench->item_count; index++) {
    memcpy(results_of(bench, index), &bench->items[index], sizeof(struct item));
  }
  struct sim_argument arguments[] = {{.address = bench->buffer->address, .size = BUFFER_SIZE},
                                     {.image = &bench->image},
                                     {.sampler = &bench->sampler}};
  struct sim_request request = {.arguments = arguments,
                                .argument_count = ARRAY_LENGTH(arguments),
                                .range = {.dimension_count = 1, .global_size = {bench->item_count}},
                                .host_thread_count = 1};
  VECTOR_EACH (kernel, &bench->program->object->kernels) {
    request.kernel = strcmp(kernel->name, name) == 0 ? kernel : request.kernel;
  }
  REQUIRE(bench->context, request.kernel);
  bench->kernel = name;
  sim_launch(bench->context, bench->program, &request);
}

static void expect(const struct bench *bench, uint32_t item, union sim_texel got,
                   union sim_texel expected, float tolerance) {
  for (unsigned channel = 0; channel < 4; channel++) {
    if (got.bits[channel] != expected.bits[channel] &&
        !(fabsf(got.floats[channel] - expected.floats[channel]) < tolerance)) {
      ck_abort_msg("%s %s %s, format %x %x, sampler %d %d %d, item %u, channel %u: %x, not %x",
                   bench->target->name, bench->kind->type, bench->kernel, bench->image.format.order,
                   bench->image.format.type, bench->sampler.addressing,
                   bench->sampler.is_normalized, bench->sampler.is_linear, item, channel,
                   got.bits[channel], expected.bits[channel]);
    }
  }
}

static union sim_texel model_read(const struct bench *bench, const int32_t *at) {
  return read_one_texel(&bench->host, &bench->image, at);
}

static void check_format(struct bench *bench, struct sim_image_format format) {
  bool is_signed = sim_channel_number(format.type) == SIM_NUMBER_SIGNED;
  make_image(bench, format);
  make_items(bench, true);
  run(bench, !holds_integers(format) ? "read_f" : is_signed ? "read_i" : "read_ui");
  for (uint32_t item = 0; item < bench->item_count; item++) {
    expect(bench, item, *results_of(bench, item), model_read(bench, bench->items[item].at), 0);
  }
  run(bench, "query");
  const uint32_t *sizes = results_of(bench, 0)->bits;
  ck_assert_mem_eq(sizes, bench->extents, sizeof bench->extents);
  ck_assert_uint_eq(results_of(bench, 0)[1].bits[0], format.order);
  ck_assert_uint_eq(results_of(bench, 0)[1].bits[1], format.type);
  if (format.order == SIM_ORDER_SRGBA) {
    return;
  }
  run(bench, !holds_integers(format) ? "write_f" : is_signed ? "write_i" : "write_ui");
  for (uint32_t item = 0; item < bench->item_count; item++) {
    uint8_t bytes[sizeof(union sim_texel)];
    sim_texel_pack(format, bench->items[item].texel, bytes);
    expect(bench, item, model_read(bench, bench->items[item].at), unpack_one_texel(format, bytes),
           0);
  }
}

static void check_formats(struct bench *bench) {
  static const enum sim_channel_order orders[] = {SIM_ORDER_R, SIM_ORDER_RG, SIM_ORDER_RGBA};
  for (size_t order = 0; order < ARRAY_LENGTH(orders); order++) {
    for (enum sim_channel_type type = SIM_TYPE_SNORM_INT8; type <= SIM_TYPE_FLOAT; type++) {
      struct sim_image_format format = {.order = orders[order], .type = type};
      if (sim_texel_size(format)) {
        check_format(bench, format);
      }
    }
  }
  check_format(bench, (struct sim_image_format){SIM_ORDER_BGRA, SIM_TYPE_UNORM_INT8});
  if (!bench->kind->shape.is_buffer) {
    check_format(bench, (struct sim_image_format){SIM_ORDER_SRGBA, SIM_TYPE_UNORM_INT8});
  }
}

static void check_uses(struct bench *bench) {
  make_image(bench, (struct sim_image_format){SIM_ORDER_RGBA, SIM_TYPE_FLOAT});
  make_items(bench, true);
  union sim_texel texels[ITEM_COUNT];
  run(bench, "read_half");
  for (uint32_t item = 0; item < bench->item_count; item++) {
    texels[item] = model_read(bench, bench->items[item].at);
    expect(bench, item, *results_of(bench, item), texels[item], 0);
  }
  run(bench, "read_some");
  for (uint32_t item = 0; item < bench->item_count; item++) {
    const int32_t *at = bench->items[item].at;
    union sim_texel expected = {.bits = {at[0], texels[item].bits[1], at[2], texels[item].bits[3]}};
    expect(bench, item, *results_of(bench, item), expected, 0);
  }
  run(bench, "in_loop");
  for (uint32_t item = 0; item < bench->item_count; item++) {
    uint32_t x = item % WIDTH;
    union sim_texel sum = {0};
    for (unsigned channel = 0; channel < 4; channel++) {
      sum.floats[channel] = x % 2 ? texels[item].floats[channel] : 0;
      for (uint32_t other = item - x; other <= item; other++) {
        sum.floats[channel] += texels[other].floats[channel];
      }
    }
    expect(bench, item, *results_of(bench, item), sum, 0);
  }
  run(bench, "update");
  for (uint32_t item = 0; item < bench->item_count; item++) {
    for (unsigned channel = 0; channel < 4; channel++) {
      texels[item].floats[channel] *= 2;
    }
    expect(bench, item, *results_of(bench, item), texels[item], 0);
  }
}

// Both vendors keep eight bits of a position's fraction.
static void expect_samples(const struct bench *bench, unsigned slot, bool uses_integers) {
  for (uint32_t index = 0; index < bench->item_count; index++) {
    const struct item *item = &bench->items[index];
    float integers[] = {(float)item->at[0], (float)item->at[1], (float)item->at[2]};
    const float *place = uses_integers ? integers : item->places[bench->sampler.is_normalized];
    expect(bench, index, results_of(bench, index)[slot],
           sample_one_texel(&bench->host, &bench->image, bench->sampler, place),
           bench->sampler.is_linear ? 0x1p-7F : 0);
  }
}

static void check_sampler(struct bench *bench) {
  struct sim_sampler sampler = bench->sampler;
  bool takes_integers = !sampler.is_normalized && !sampler.is_linear;
  make_items(bench, sampler.addressing == OBJECT_ADDRESS_NONE);
  run(bench, "by_argument");
  expect_samples(bench, sampler.is_normalized ? 1 : 0, false);
  if (takes_integers) {
    expect_samples(bench, 2, true);
  }
  run(bench, arena_format(&bench->context->arena, "literal_%d", sampler.addressing));
  expect_samples(bench, sampler.is_normalized + 3 * sampler.is_linear, false);
  if (takes_integers) {
    expect_samples(bench, 2, true);
  }
}

static void check_samplers(struct bench *bench) {
  static const enum sim_channel_order orders[] = {SIM_ORDER_RGBA, SIM_ORDER_R};
  for (size_t order = 0; order < ARRAY_LENGTH(orders); order++) {
    make_image(bench, (struct sim_image_format){orders[order], SIM_TYPE_FLOAT});
    for (unsigned bits = 0; bits < 4 * (OBJECT_ADDRESS_MIRRORED_REPEAT + 1); bits++) {
      bench->sampler = (struct sim_sampler){
          .addressing = bits / 4, .is_normalized = bits & 1, .is_linear = bits & 2};
      if (bench->sampler.is_normalized || bench->sampler.addressing < OBJECT_ADDRESS_REPEAT) {
        check_sampler(bench);
      }
    }
    make_image(bench, (struct sim_image_format){orders[order], SIM_TYPE_UNSIGNED_INT8});
    bench->sampler = (struct sim_sampler){.addressing = OBJECT_ADDRESS_CLAMP};
    run(bench, "integers");
    expect_samples(bench, 0, false);
  }
}

static void check_kind(struct context *context, void *data) {
  struct bench *bench = data;
  bench->context = context;
  build(bench);
  check_formats(bench);
  check_uses(bench);
  if (!bench->kind->shape.is_buffer) {
    check_samplers(bench);
  }
}

START_TEST(images_follow_the_specification) {
  struct bench bench = {.target = target_at(_i / 2 / ARRAY_LENGTH(kinds)),
                        .kind = &kinds[_i / 2 % ARRAY_LENGTH(kinds)],
                        .forces_spills = _i % 2};
  struct context context;
  context_initialize(&context);
  ck_assert_msg(context_run(&context, check_kind, &bench) == STATUS_SUCCESS, "%s %s: %.1000s",
                bench.target->name, bench.kind->type, context_messages(&context));
  sim_memory_release(&bench.memory);
  context_release(&context);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, images_follow_the_specification, 0,
                      (int)(2 * target_count() * ARRAY_LENGTH(kinds)));
}

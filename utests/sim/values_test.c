// Floats, atomics, texels, sampling and printf, against values worked out from the specification.
#include "sim/core.h"
#include "sim/floats.h"
#include "sim/printf.h"
#include "utests/sim/one_texel.h"
#include "utests/suite.h"

#include <math.h>

START_TEST(approximations_are_wrong_but_within_their_bound) {
  unsigned ulps = _i;
  unsigned inexact = 0;
  unsigned too_far = 0;
  for (int divisor = 1; divisor < 100000; divisor++) {
    double exact = (divisor % 2 ? 1.0 : -1.0) / divisor;
    float result = sim_approximate_float(exact, ulps);
    inexact += result != (float)exact;
    too_far += fabs(result - exact) >= ldexp(ulps, ilogb(exact) - 23);
    too_far += fabs(sim_approximate_within(exact, 1e-4) - exact) > 1e-4;
  }
  ck_assert_uint_gt(inexact, 40000);
  ck_assert_uint_eq(too_far, 0);
  ck_assert(sim_approximate_float(0.25, ulps) == 0.25F);
}
END_TEST

START_TEST(arithmetic_rounds_as_asked) {
  ck_assert(sim_rounded_float(SIM_ADD, 1, 1e-30F, 0, ROUND_UP) == 0x1.000002p0F);
  ck_assert(sim_rounded_float(SIM_DIVIDE, 1, 3, 0, ROUND_TOWARD_ZERO) == 0x1.555554p-2F);
  ck_assert(sim_rounded_double(SIM_MULTIPLY_ADD, -1e-300, 1e-10, 1, ROUND_DOWN) ==
            0x1.fffffffffffffp-1);
  ck_assert_uint_eq(float_to_bits(sim_flush_float(-0x1p-127F)), 0x80000000);
}
END_TEST

START_TEST(atomics_keep_to_their_width) {
  uint32_t words[2] = {5, 7};
  ck_assert_uint_eq(sim_atomic(words, 4, SIM_ATOMIC_SIGNED_MINIMUM, (uint32_t)-3, 0), 5);
  ck_assert_uint_eq(sim_atomic(words, 4, SIM_ATOMIC_UNSIGNED_MINIMUM, 9, 0), (uint32_t)-3);
  ck_assert_uint_eq(sim_atomic(words, 4, SIM_ATOMIC_COMPARE_EXCHANGE, 1, 8), 9);
  ck_assert_uint_eq(sim_atomic(words, 4, SIM_ATOMIC_WRAPPING_INCREMENT, 9, 0), 9);
  ck_assert_uint_eq(sim_atomic(words, 4, SIM_ATOMIC_SUBTRACT, 1, 0), 0);
  ck_assert_mem_eq(words, ((uint32_t[]){UINT32_MAX, 7}), sizeof words);
}
END_TEST

static const struct {
  struct sim_image_format format;
  union sim_texel written;
  uint8_t stored[8];
  union sim_texel read;
} texels[] = {
    {{SIM_ORDER_BGRA, SIM_TYPE_UNORM_INT8},
     {.floats = {2, 0.2F, NAN, -1}},
     {0, 51, 255, 0},
     {.floats = {1, 0.2F, 0, 0}}},
    {{SIM_ORDER_RG, SIM_TYPE_SNORM_INT16},
     {.floats = {-2, 1, 1, 0}},
     {0x01, 0x80, 0xff, 0x7f},
     {.floats = {-1, 1, 0, 1}}},
    {{SIM_ORDER_RGB, SIM_TYPE_UNORM_SHORT_565},
     {.floats = {1, 0, 1, 0}},
     {0x1f, 0xf8},
     {.floats = {1, 0, 1, 1}}},
    {{SIM_ORDER_RG, SIM_TYPE_SIGNED_INT8},
     {.bits = {-200, 200}},
     {0x80, 0x7f},
     {.bits = {-128, 127, 0, 1}}},
    {{SIM_ORDER_A, SIM_TYPE_UNSIGNED_INT16},
     {.bits = {1, 2, 3, 70000}},
     {0xff, 0xff},
     {.bits = {0, 0, 0, 65535}}},
    {{SIM_ORDER_LUMINANCE, SIM_TYPE_HALF_FLOAT},
     {.floats = {1.5F}},
     {0x00, 0x3e},
     {.floats = {1.5F, 1.5F, 1.5F, 1}}},
    {{SIM_ORDER_INTENSITY, SIM_TYPE_FLOAT},
     {.floats = {-2}},
     {0, 0, 0, 0xc0},
     {.floats = {-2, -2, -2, -2}}},
};

START_TEST(a_texel_is_stored_and_read) {
  uint8_t stored[8] = {0};
  sim_texel_pack(texels[_i].format, texels[_i].written, stored);
  ck_assert_mem_eq(stored, texels[_i].stored, sizeof stored);
  union sim_texel read = unpack_one_texel(texels[_i].format, stored);
  ck_assert_mem_eq(read.bits, texels[_i].read.bits, sizeof read);
}
END_TEST

// Of an image whose rows are 10 20 30 40 and 50 60 70 80.
static const struct {
  struct sim_sampler sampler;
  float coordinates[3];
  float expected;
} samples[] = {
    {{.addressing = OBJECT_ADDRESS_NONE}, {2.9F, 1}, 70},
    {{.addressing = OBJECT_ADDRESS_CLAMP_TO_EDGE}, {1e20F, -INFINITY}, 40},
    {{.addressing = OBJECT_ADDRESS_CLAMP}, {-0.1F, 0}, 0},
    {{.addressing = OBJECT_ADDRESS_CLAMP, .is_linear = true}, {4, 0.5F}, 20},
    {{.addressing = OBJECT_ADDRESS_CLAMP_TO_EDGE, .is_linear = true}, {1.75F, 1}, 42.5F},
    {{.addressing = OBJECT_ADDRESS_REPEAT, .is_normalized = true}, {-0.125F, 2.75F}, 80},
    {{.addressing = OBJECT_ADDRESS_REPEAT, .is_normalized = true, .is_linear = true},
     {1, 0.25F},
     25},
    {{.addressing = OBJECT_ADDRESS_MIRRORED_REPEAT, .is_normalized = true}, {1.375F, -0.25F}, 30},
    {{.addressing = OBJECT_ADDRESS_MIRRORED_REPEAT, .is_normalized = true, .is_linear = true},
     {1, 1},
     80},
};

START_TEST(a_sampler_addresses_and_filters) {
  struct context context;
  context_initialize(&context);
  struct sim_dispatch dispatch = {.kernel = &(struct object_kernel){0}};
  struct sim_thread thread = {.group = &(struct sim_group){.dispatch = &dispatch}};
  struct sim_image image = {
      .format = {SIM_ORDER_R, SIM_TYPE_FLOAT},
      .dimension_count = 2,
      .size = {4, 2, 1},
      .address = sim_memory_allocate(&context, &thread.memory, (struct sim_allocation){.size = 40})
                     ->address,
      .row_pitch = 20,
      .slice_pitch = 20,
  };
  for (int32_t index = 0; index < 12; index++) {
    write_one_texel(&thread, &image, (int32_t[]){index % 4, index / 4, 0},
                    (union sim_texel){.floats = {10.0F * (float)(index + 1)}});
  }
  union sim_texel texel =
      sample_one_texel(&thread, &image, samples[_i].sampler, samples[_i].coordinates);
  ck_assert_float_eq(texel.floats[0], samples[_i].expected);
  ck_assert_float_eq(texel.floats[3], 1);

  texel = sample_one_texel(
      &thread,
      &(struct sim_image){.format = {SIM_ORDER_A, SIM_TYPE_FLOAT},
                          .dimension_count = 1,
                          .size = {1},
                          .address = image.address},
      (struct sim_sampler){.addressing = OBJECT_ADDRESS_CLAMP, .has_opaque_border = _i % 2},
      (float[]){-1, 0, 0});
  ck_assert_float_eq(texel.floats[3], _i % 2);

  // The same memory as two layers of one row.
  image.dimension_count = 1;
  image.is_array = true;
  image.layer_count = 2;
  texel = sample_one_texel(&thread, &image, (struct sim_sampler){.is_linear = true},
                           (float[]){1, 7, 0});
  ck_assert_float_eq(texel.floats[0], 55);
}
END_TEST

START_TEST(printf_formats_scalars_vectors_and_mistakes) {
  struct context context;
  context_initialize(&context);
  const struct sim_printf_argument arguments[] = {
      {.bytes = &(int32_t){-1}, .size = 4},
      {.bytes = (float[]){1, 2.5F, 3, 0}, .size = 16},
      {.string = "text"},
      {.bytes = (uint8_t[]){0xfa, 0x0b}, .size = 2},
      {.bytes = &(int64_t){INT64_MIN}, .size = 8},
      {.bytes = &(double){0.5}, .size = 8},
      {.bytes = &(int32_t){'A'}, .size = 4},
      {.bytes = &(int32_t){1}, .size = 4},
  };
  const char *format = "%hhu%% %2.1v3hlf|%-6.3s|%#v2hhx %ld %+e %n%c %s %d%";
  struct text output = {.arena = &context.arena};
  sim_printf_format(&output, format, arguments, ARRAY_LENGTH(arguments));
  ck_assert_str_eq(
      output.bytes,
      "255% 1.0,2.5,3.0|tex   |0xfa,0xb -9223372036854775808 +5.000000e-01 %nA %s %d%");
  ck_assert_int_eq(sim_printf_conversion(format, 2), 's');
}
END_TEST

static bool is_close(double result, double exact) {
  return result == exact || (isnan(result) && isnan(exact)) ||
         fabs(result - exact) < fabs(exact) * 0x1p-48;
}

START_TEST(powers_and_logarithms_are_the_librarys) {
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 1 << 14) {
    float value = float_from_bits(bits ^ (bits >> 14 & 1) * 0x1357);
    double power = fabsf(value) < 200 ? sim_exp2(value) : (float)sim_exp2(value);
    if (!is_close(sim_log2(value), log2((double)value)) ||
        !is_close(power, fabsf(value) < 200 ? exp2((double)value) : exp2f(value))) {
      ck_abort_msg("%a", value);
    }
  }
  ck_assert(sim_exp2(-149) == 0x1p-149 && sim_log2(0x1p-149F) == -149 && sim_log2(1) == 0);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, powers_and_logarithms_are_the_librarys);
  tcase_add_loop_test(tests, approximations_are_wrong_but_within_their_bound, 1, 4);
  tcase_add_test(tests, arithmetic_rounds_as_asked);
  tcase_add_test(tests, atomics_keep_to_their_width);
  tcase_add_loop_test(tests, a_texel_is_stored_and_read, 0, ARRAY_LENGTH(texels));
  tcase_add_loop_test(tests, a_sampler_addresses_and_filters, 0, ARRAY_LENGTH(samples));
  tcase_add_test(tests, printf_formats_scalars_vectors_and_mistakes);
}

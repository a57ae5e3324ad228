// The values of a test file: numbers, and the arguments of arg_in and arg_out.
#include "api/test_file.h"

#include "support/bits.h"
#include "support/rounding.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

struct choice {
  const char *name;
  int value;
};

#define FAIL(words, ...) context_fail((words)->context, (words)->location, __VA_ARGS__)

static const char *peek(const struct api_test_words *words) {
  return words->next < words->list.count ? words->list.items[words->next] : "";
}

static noreturn void fail_expecting(const struct api_test_words *words, const char *what) {
  if (!*peek(words)) {
    FAIL(words, "expected %s at the end of the line", what);
  }
  FAIL(words, "expected %s, not '%s'", what, peek(words));
}

bool api_test_accept(struct api_test_words *words, const char *word) {
  bool matches = strcasecmp(peek(words), word) == 0;
  words->next += matches;
  return matches;
}

static void expect(struct api_test_words *words, const char *word) {
  if (!api_test_accept(words, word)) {
    fail_expecting(words, word);
  }
}

static int read_choice(struct api_test_words *words, const char *key, const struct choice *choices,
                       size_t count) {
  expect(words, key);
  for (size_t index = 0; index < count; index++) {
    if (api_test_accept(words, choices[index].name)) {
      return choices[index].value;
    }
  }
  fail_expecting(words, arena_format(&words->context->arena, "a value for %s", key));
}

// Decimal, octal or hexadecimal as in C. A negative number wraps.
static uint64_t read_integer(struct api_test_words *words, const char *what) {
  const char *word = peek(words);
  char *end;
  errno = 0;
  uint64_t value = strtoull(word, &end, 0);
  if (end == word || *end || errno) {
    fail_expecting(words, what);
  }
  words->next++;
  return value;
}

uint64_t api_test_read_unsigned(struct api_test_words *words, const char *what) {
  if (*peek(words) == '-') {
    fail_expecting(words, what);
  }
  return read_integer(words, what);
}

static double read_float(struct api_test_words *words) {
  const char *word = peek(words);
  char *end;
  double value = strtod(word, &end);
  if (end == word || *end) {
    fail_expecting(words, "a number");
  }
  words->next++;
  return value;
}

bool api_test_read_bool(struct api_test_words *words) {
  if (api_test_accept(words, "true") || api_test_accept(words, "1")) {
    return true;
  }
  if (!api_test_accept(words, "false") && !api_test_accept(words, "0")) {
    fail_expecting(words, "true or false");
  }
  return false;
}

// A buffer's type is followed by its length, as in int4[16].
static void read_type(struct api_test_words *words, struct api_test_argument *argument) {
  char *rest = (char *)api_read_type(peek(words), &argument->type);
  argument->element_count = 1;
  bool is_buffer = argument->kind == API_TEST_BUFFER;
  if (rest && is_buffer) {
    argument->element_count = *rest == '[' ? strtoull(rest + 1, &rest, 10) : 0;
  }
  if (!rest || argument->element_count == 0 || strcmp(rest, is_buffer ? "]" : "") != 0) {
    fail_expecting(words, is_buffer ? "a type and a length, such as int[4]" : "a type");
  }
  words->next++;
}

static uint64_t read_component(struct api_test_words *words, struct api_type type) {
  if (type.number != API_FLOAT) {
    return read_integer(words, "an integer");
  }
  double value = read_float(words);
  if (type.size == 2) {
    // piglit cuts off the digits that a half cannot hold, and its tests are written for that.
    return round_to_half(value, fabs(value) < 0x1p16 ? ROUND_TOWARD_ZERO : ROUND_NEAREST_EVEN);
  }
  return type.size == 4 ? float_to_bits((float)value) : double_to_bits(value);
}

static bool is_at_end_of_data(const struct api_test_words *words) {
  const char *word = peek(words);
  return !*word || strcasecmp(word, "tolerance") == 0 || strcasecmp(word, "image_type") == 0;
}

static void read_data(struct api_test_words *words, struct api_test_argument *argument) {
  struct api_type type = argument->type;
  if (argument->element_count >
      (API_MOST_ARGUMENT_BYTES - *words->data_size) / api_element_size(type)) {
    FAIL(words, "the arguments of a file hold at most %llu bytes",
         (unsigned long long)API_MOST_ARGUMENT_BYTES);
  }
  argument->size = argument->element_count * api_element_size(type);
  *words->data_size += argument->size;
  if (!argument->is_output && argument->kind != API_TEST_IMAGE && api_test_accept(words, "NULL")) {
    return;
  }
  if (!argument->is_output && api_test_accept(words, "random")) {
    argument->bytes = arena_allocate(&words->context->arena, argument->size);
    sim_fill_with_garbage(argument->bytes, argument->size);
    return;
  }
  bool repeats = api_test_accept(words, "repeat");
  VECTOR(uint64_t) values = {0};
  do {
    VECTOR_PUSH(&words->context->arena, &values, read_component(words, type));
  } while (!is_at_end_of_data(words));
  uint64_t count = argument->element_count * type.length;
  if (!repeats && values.count != count) {
    FAIL(words, "argument %u has %u value%s, but its type holds %llu", argument->index,
         values.count, plural(values.count), (unsigned long long)count);
  }
  // Only now, so that a mistyped length costs no memory.
  argument->bytes = arena_allocate(&words->context->arena, argument->size);
  for (uint64_t index = 0; index < count; index++) {
    memcpy(argument->bytes + api_component_offset(type, index), &values.items[index % values.count],
           type.size);
  }
}

static uint32_t read_extent(struct api_test_words *words, const char *key) {
  enum { LARGEST_EXTENT = 1 << 14 };
  expect(words, key);
  uint64_t extent = api_test_read_unsigned(words, "a size");
  if (extent < 1 || extent > LARGEST_EXTENT) {
    FAIL(words, "%s is 1 to %d, not %llu", key, LARGEST_EXTENT, (unsigned long long)extent);
  }
  return extent;
}

static struct sim_image read_image_description(struct api_test_words *words) {
  static const struct choice shapes[] = {{"1d", 1}, {"2d", 2}, {"3d", 3}};
#define X(name, value, ...) {#name, value},
  static const struct choice orders[] = {SIM_CHANNEL_ORDERS(X)};
  static const struct choice types[] = {SIM_CHANNEL_TYPES(X)};
#undef X
  static const char *const extents[] = {"image_width", "image_height", "image_depth"};
  struct sim_image image = {.size = {1, 1, 1}, .layer_count = 1};
  image.dimension_count = read_choice(words, "image_type", shapes, ARRAY_LENGTH(shapes));
  for (unsigned dimension = 0; dimension < image.dimension_count; dimension++) {
    image.size[dimension] = read_extent(words, extents[dimension]);
  }
  image.is_array = image.dimension_count < 3 && strcasecmp(peek(words), "image_array_size") == 0;
  if (image.is_array) {
    image.layer_count = read_extent(words, "image_array_size");
  }
  image.format.order = read_choice(words, "image_channel_order", orders, ARRAY_LENGTH(orders));
  image.format.type = read_choice(words, "image_channel_data_type", types, ARRAY_LENGTH(types));
  image.row_pitch = (uint64_t)image.size[0] * sim_texel_size(image.format);
  image.slice_pitch = image.row_pitch * image.size[1];
  if (image.row_pitch == 0) {
    FAIL(words, "this channel order and data type do not go together");
  }
  return image;
}

// The description comes after the data, but says how much of it there is.
static void read_image(struct api_test_words *words, struct api_test_argument *argument) {
  struct api_test_words data = *words;
  while (!is_at_end_of_data(words)) {
    words->next++;
  }
  struct sim_image image = read_image_description(words);
  argument->image = image;
  argument->element_count =
      (uint64_t)image.size[0] * image.size[1] * image.size[2] * image.layer_count;
  uint32_t element_size = api_element_size(argument->type);
  if (element_size != sim_texel_size(image.format)) {
    FAIL(words, "the image's texels have %u bytes, but its type has %u",
         sim_texel_size(image.format), element_size);
  }
  read_data(&data, argument);
}

static struct sim_sampler read_sampler(struct api_test_words *words) {
  static const struct choice addressings[] = {
      {"none", OBJECT_ADDRESS_NONE},
      {"clamp_to_edge", OBJECT_ADDRESS_CLAMP_TO_EDGE},
      {"clamp", OBJECT_ADDRESS_CLAMP},
      {"repeat", OBJECT_ADDRESS_REPEAT},
      {"mirrored_repeat", OBJECT_ADDRESS_MIRRORED_REPEAT},
  };
  static const struct choice filters[] = {{"nearest", false}, {"linear", true}};
  expect(words, "normalized_coords");
  struct sim_sampler sampler = {.is_normalized = api_test_read_bool(words)};
  sampler.addressing =
      read_choice(words, "addressing_mode", addressings, ARRAY_LENGTH(addressings));
  sampler.is_linear = read_choice(words, "filter_mode", filters, ARRAY_LENGTH(filters));
  return sampler;
}

static void read_tolerance(struct api_test_words *words, struct api_test_argument *argument) {
  bool is_float = argument->type.number == API_FLOAT;
  argument->tolerance =
      is_float ? (long double)read_float(words) : api_test_read_unsigned(words, "a tolerance");
  argument->tolerance_is_in_ulps = api_test_accept(words, "ulp");
  if (!argument->is_output) {
    FAIL(words, "only arg_out has a tolerance");
  }
  if (argument->tolerance_is_in_ulps && !is_float) {
    FAIL(words, "only a floating-point type has a tolerance in ulp");
  }
}

struct api_test_argument *api_test_read_argument(struct api_test_words *words, bool is_output) {
  struct api_test_argument *argument = ARENA_NEW(&words->context->arena, struct api_test_argument);
  uint64_t index = api_test_read_unsigned(words, "the argument's index");
  argument->location = words->location;
  argument->index = MIN(index, UINT32_MAX);
  argument->is_output = is_output;
  argument->kind = api_test_accept(words, "buffer")    ? API_TEST_BUFFER
                   : api_test_accept(words, "image")   ? API_TEST_IMAGE
                   : api_test_accept(words, "sampler") ? API_TEST_SAMPLER
                                                       : API_TEST_VALUE;
  if (is_output && argument->kind != API_TEST_BUFFER && argument->kind != API_TEST_IMAGE) {
    fail_expecting(words, "buffer or image after arg_out's index");
  }
  if (argument->kind == API_TEST_SAMPLER) {
    argument->sampler = read_sampler(words);
    return argument;
  }
  read_type(words, argument);
  if (argument->kind == API_TEST_IMAGE) {
    read_image(words, argument);
  } else {
    read_data(words, argument);
  }
  if (api_test_accept(words, "tolerance")) {
    read_tolerance(words, argument);
  }
  return argument;
}

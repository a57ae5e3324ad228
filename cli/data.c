// The data of a buffer or an image on the command line: lists, ranges, generators and files.
#include "cli/argument.h"

#include "support/bits.h"
#include "support/file.h"
#include "support/path.h"
#include "support/spelling.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { RANDOM_INTEGER_END = 100 };

static const struct api_type byte_type = {
    .number = API_UNSIGNED, .size = 1, .length = 1, .stride = 1};
static const char list_punctuation[] = ", \t\r\n()[]{}";

enum generator { ZEROS, ONES, RANDOM, FILL, RANGE };

static const struct {
  const char *name;
  enum generator generator;
} generators[] = {{"zeros", ZEROS}, {"zeroes", ZEROS}, {"zero", ZEROS},    {"out", ZEROS},
                  {"empty", ZEROS}, {"ones", ONES},    {"random", RANDOM}, {"rand", RANDOM},
                  {"fill", FILL},   {"full", FILL},    {"range", RANGE},   {"arange", RANGE},
                  {"iota", RANGE}};

const char *cli_read_number(const char *text, struct api_type type, long double *value) {
  static const char *const truths[] = {"false", "true"};
  for (size_t truth = 0; truth < ARRAY_LENGTH(truths); truth++) {
    if (strncmp(text, truths[truth], strlen(truths[truth])) == 0) {
      *value = truth;
      return text + strlen(truths[truth]);
    }
  }
  char *end;
  *value = strtold(text, &end);
  if (end == text) {
    return NULL;
  }
  // As in C, a hexadecimal number may spell the bits of a negative one.
  long double wrap = ldexpl(1, type.size * 8);
  if (type.number == API_SIGNED && strncasecmp(text, "0x", 2) == 0 && *value >= wrap / 2 &&
      *value < wrap) {
    *value -= wrap;
  }
  return end[-1] == '.' && *end == '.' ? end - 1 : end + strspn(end, "fFhHuUlL");
}

static struct cli_shape line_of(uint64_t count) {
  return (struct cli_shape){.dimension_count = 1, .size = {count}};
}

// The elements that so many components make, in the shape that is wished for.
static struct cli_array make_from_components(struct context *context, const struct cli_wish *wish,
                                             uint64_t count, struct cli_shape own_shape) {
  struct arena *arena = &context->arena;
  struct api_type type = wish->type;
  if (count % type.length != 0) {
    context_fail_usage(context, "%llu %s not make whole elements of %s", (unsigned long long)count,
                       count == 1 ? "number does" : "numbers do", api_type_name(arena, type));
  }
  count /= type.length;
  struct cli_shape shape = wish->shape.dimension_count ? wish->shape
                           : cli_element_count(&own_shape) == count && own_shape.dimension_count
                               ? own_shape
                           : wish->image_rank > 1 ? wish->range
                                                  : line_of(count);
  if (cli_element_count(&shape) != count) {
    context_fail_usage(context, "it has %llu element%s of %s, which %s not make %s",
                       (unsigned long long)count, plural(count), api_type_name(arena, type),
                       count == 1 ? "does" : "do", cli_shape_name(arena, &shape));
  }
  return cli_make_array(context, type, shape);
}

// Counts the numbers, and stores them if there is an array. 0 if it is not a list.
static uint64_t walk_list(struct context *context, const char *text,
                          const struct cli_array *array) {
  uint64_t count = 0;
  for (; *(text += strspn(text, list_punctuation)); count++) {
    long double value;
    text = cli_read_number(text, array ? array->type : byte_type, &value);
    if (!text || !strchr(list_punctuation, *text)) {
      return 0;
    }
    if (array) {
      cli_set_component(context, array, count, value);
    }
  }
  return count;
}

static struct cli_array read_list(struct context *context, const char *text,
                                  const struct cli_wish *wish) {
  struct cli_array array =
      make_from_components(context, wish, walk_list(context, text, NULL), (struct cli_shape){0});
  walk_list(context, text, &array);
  return array;
}

struct sequence {
  long double first;
  long double step;
  long double count;
};

static struct cli_array make_sequence(struct context *context, const struct cli_wish *wish,
                                      struct sequence sequence) {
  if (!(sequence.count >= 1 && sequence.count < 0x1p63L)) {
    context_fail_usage(context, "the range is empty, or has no end");
  }
  struct cli_array array =
      make_from_components(context, wish, (uint64_t)sequence.count, (struct cli_shape){0});
  for (uint64_t index = 0; index < cli_component_count(&array); index++) {
    cli_set_component(context, &array, index, sequence.first + index * sequence.step);
  }
  return array;
}

// Up to three numbers with one of the separators between them. Returns how many, or 0.
static size_t read_bounds(const char *text, const char *separators, long double bounds[3]) {
  for (size_t count = 1; count <= 3; count++) {
    text = cli_read_number(text, byte_type, &bounds[count - 1]);
    if (!text || !*text) {
      return text ? count : 0;
    }
    size_t length = strspn(text, separators);
    if (length == 0 || (*separators == '.' && length != 2)) {
      break;
    }
    text += length;
  }
  return 0;
}

// A step such as 0.1 is not exact, so a bound that is all but reached counts as reached.
static const long double slack = 0x1p-30L;

// FIRST..LAST[..STEP], as in the shell, or START:END[:STEP], as in Python.
static bool read_sequence(const char *text, struct sequence *sequence) {
  long double bounds[3];
  size_t count = read_bounds(text, ".", bounds);
  bool has_last = count > 1;
  count = has_last ? count : read_bounds(text, ":", bounds);
  if (count < 2) {
    return false;
  }
  long double step = count == 3 ? bounds[2] : has_last && bounds[1] < bounds[0] ? -1 : 1;
  long double steps = (bounds[1] - bounds[0]) / step;
  *sequence =
      (struct sequence){.first = bounds[0],
                        .step = step,
                        .count = has_last ? floorl(steps + slack) + 1 : ceill(steps - slack)};
  return true;
}

// range, range:END or range:START:END[:STEP]
static struct cli_array make_range(struct context *context, const struct cli_wish *wish,
                                   char *operands) {
  struct sequence sequence = {.step = 1};
  struct cli_wish shaped = *wish;
  for (char *comma = operands; (comma = strchr(comma, ','));) {
    *comma = ':';
  }
  if (!read_sequence(operands, &sequence)) {
    const char *rest = *operands ? cli_read_shape(operands, &shaped.shape) : "";
    if (!rest || *rest) {
      context_fail_usage(context, "a range is range:COUNT, range:START:END[:STEP] or FIRST..LAST");
    }
    shaped.shape = shaped.shape.dimension_count ? shaped.shape : wish->range;
    sequence.count = (long double)cli_element_count(&shaped.shape) * wish->type.length;
  }
  return make_sequence(context, &shaped, sequence);
}

// splitmix64 of the index, so that each run has the same values.
static long double random_value(const struct cli_wish *wish, uint64_t seed, uint64_t index) {
  uint64_t bits = (seed << 40 | index) * UINT64_C(0x9e3779b97f4a7c15) + 1;
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  if (wish->type.number != API_FLOAT) {
    return (bits >> 32) % (wish->white ? (uint64_t)wish->white + 1 : RANDOM_INTEGER_END);
  }
  int precision = wish->type.size == 2 ? 11 : 24;
  return ldexpl(bits >> (64 - precision), -precision);
}

static struct cli_array generate(struct context *context, const struct cli_wish *wish,
                                 enum generator generator, const char *operands) {
  long double value = generator == ONES;
  if (generator == FILL) {
    operands = cli_read_number(operands, wish->type, &value);
    if (!operands || !strchr(":,", *operands)) {
      context_fail_usage(context, "fill takes a value and a count, as in fill:2.5:8");
    }
    operands += strspn(operands, ":, ");
  }
  struct cli_shape shape = wish->shape.dimension_count ? wish->shape : wish->range;
  const char *rest = *operands ? cli_read_shape(operands, &shape) : "";
  if (!rest || *rest) {
    context_fail_usage(context, "'%s' is not a count, such as 8, or a shape, such as 4x2",
                       operands);
  }
  cli_check_size(context, wish->type, &shape, wish->earlier_size);
  struct cli_array array = cli_make_array(context, wish->type, shape);
  for (uint64_t index = 0; generator != ZEROS && index < cli_component_count(&array); index++) {
    cli_set_component(context, &array, index,
                      generator == RANDOM ? random_value(wish, wish->seed, index) : value);
  }
  return array;
}

// NAME, NAME:OPERANDS, NAME(OPERANDS) or NAME[OPERANDS]. Returns its row, or SIZE_MAX.
static size_t find_generator(const char *text) {
  size_t length = strcspn(text, ":([");
  for (size_t row = 0; row < ARRAY_LENGTH(generators); row++) {
    if (strlen(generators[row].name) == length &&
        strncasecmp(text, generators[row].name, length) == 0) {
      return row;
    }
  }
  return SIZE_MAX;
}

const char *cli_data_path(const char *text) {
  if (*text == '@') {
    return text + 1;
  }
  if (strncmp(text, "file:", strlen("file:")) == 0) {
    return text + strlen("file:");
  }
  if (walk_list(NULL, text, NULL) || read_sequence(text, &(struct sequence){0}) ||
      find_generator(text) != SIZE_MAX) {
    return NULL;
  }
  const char *dot = strrchr(text, '.');
  bool has_extension = dot && isalpha((unsigned char)dot[1]) && !strchr(dot, ',');
  return has_extension || strchr(text, '/') || access(text, F_OK) == 0 ? text : NULL;
}

// Scalars from a file become elements of the wished type, times `scale`.
static struct cli_array convert(struct context *context, const struct cli_array *scalars,
                                struct cli_wish wish, long double scale) {
  struct cli_shape shape = scalars->shape;
  bool has_channels = wish.image_rank && shape.dimension_count == wish.image_rank + 1;
  if (wish.type.length == 0) {
    wish.type = scalars->type;
    if (wish.image_rank) {
      wish.type.size = MIN(wish.type.size, 4);
      wish.type.length = wish.type.stride =
          has_channels && shape.size[0] ? MIN(shape.size[0], UINT8_MAX) : 1;
    }
  }
  struct api_type type = wish.type;
  // NumPy's users keep a vector of 3 in 4 columns.
  if (type.length == 3 && shape.dimension_count > 1 && shape.size[0] == type.stride) {
    wish.type.length = type.stride;
  }
  if (shape.size[0] == wish.type.length &&
      (wish.type.length > 1 || has_channels || scalars->shape.dimension_count == 3)) {
    memmove(shape.size, shape.size + 1, --shape.dimension_count * sizeof *shape.size);
  }
  struct cli_array array =
      make_from_components(context, &wish, cli_component_count(scalars), shape);
  if (type.number == scalars->type.number && type.size == scalars->type.size && scale == 1 &&
      array.size == scalars->size) {
    memcpy(array.bytes, scalars->bytes, array.size); // which keeps the bits of a NaN
  } else {
    for (uint64_t index = 0; index < cli_component_count(scalars); index++) {
      long double value = api_component_value(scalars->type, cli_component(scalars, index)) * scale;
      cli_set_component(context, &array, index,
                        scale == 1 || type.number == API_FLOAT ? value : rintl(value));
    }
  }
  array.type = type;
  return array;
}

static struct cli_array read_picture(struct context *context, const char *path,
                                     const struct cli_wish *wish) {
  uint32_t length = wish->type.length;
  uint32_t channel_count = wish->image_rank            ? (length ? length : 4)
                           : length > 1 && length <= 4 ? length
                                                       : 0;
  struct cli_array samples = cli_read_png(context, path, channel_count);
  long double white = length && wish->type.number == API_FLOAT ? 1 : wish->white;
  return convert(context, &samples, *wish, white ? white / low_bits(samples.type.size * 8) : 1);
}

static struct cli_array read_file(struct context *context, const char *path, struct cli_wish wish) {
  if (path_has_extension(path, ".npy")) {
    struct cli_array scalars = cli_read_npy(context, path);
    return convert(context, &scalars, wish, 1);
  }
  if (path_has_extension(path, ".npz")) {
    context_fail(context, NO_LOCATION, "'%s' is an archive; save one array with numpy.save", path);
  }
  if (path_has_extension(path, ".png")) {
    return read_picture(context, path, &wish);
  }
  if (cli_is_text_file(path)) {
    struct text file = file_read_text(context, path);
    if (wish.type.length == 0 || walk_list(context, text_string(&file), NULL) == 0) {
      context_fail_usage(context,
                         wish.type.length ? "'%s' is not a list of numbers"
                                          : "the numbers of '%s' need a type before it",
                         path);
    }
    return read_list(context, file.bytes, &wish);
  }
  struct text file = file_read(context, path);
  wish.type = wish.type.length ? wish.type : byte_type;
  uint32_t element_size = api_element_size(wish.type);
  if (file.length % element_size != 0) {
    context_fail(context, NO_LOCATION, "'%s' has %zu %s not make whole elements of %s", path,
                 file.length, file.length == 1 ? "byte, which does" : "bytes, which do",
                 api_type_name(&context->arena, wish.type));
  }
  struct cli_array array = make_from_components(
      context, &wish, file.length / element_size * wish.type.length, (struct cli_shape){0});
  memcpy(array.bytes, file.bytes, array.size);
  return array;
}

static noreturn void fail_unknown(struct context *context, const char *text) {
  struct spelling spelling = {.word =
                                  arena_copy_string(&context->arena, text, strcspn(text, ":(["))};
  for (size_t row = 0; row < ARRAY_LENGTH(generators); row++) {
    spelling_consider(&spelling, generators[row].name);
  }
  context_fail_usage(context, "'%s' is not a list, a range or a file%s", text,
                     spelling_hint(&context->arena, &spelling));
}

struct cli_array cli_read_data(struct context *context, const char *text,
                               const struct cli_wish *wish) {
  const char *path = cli_data_path(text);
  if (path) {
    return read_file(context, path, *wish);
  }
  size_t row = find_generator(text);
  struct sequence sequence;
  bool is_sequence = read_sequence(text, &sequence);
  if (row == SIZE_MAX && !is_sequence && walk_list(context, text, NULL) == 0) {
    fail_unknown(context, text);
  }
  if (wish->type.length == 0) {
    context_fail_usage(context, "its elements need a type, as in float:%s", text);
  }
  if (row == SIZE_MAX) {
    return is_sequence ? make_sequence(context, wish, sequence) : read_list(context, text, wish);
  }
  text += strlen(generators[row].name);
  text += strspn(text, ":([");
  char *operands = arena_copy_string(&context->arena, text, strcspn(text, ")]"));
  enum generator generator = generators[row].generator;
  return generator == RANGE ? make_range(context, wish, operands)
                            : generate(context, wish, generator, operands);
}

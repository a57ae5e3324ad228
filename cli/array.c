#include "cli/array.h"

#include "support/bits.h"
#include "support/path.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

uint64_t cli_element_count(const struct cli_shape *shape) {
  uint64_t count = 1;
  for (uint32_t dimension = 0; dimension < shape->dimension_count; dimension++) {
    if (__builtin_mul_overflow(count, shape->size[dimension], &count)) {
      return UINT64_MAX;
    }
  }
  return count;
}

const char *cli_read_shape(const char *text, struct cli_shape *shape) {
  *shape = (struct cli_shape){0};
  while (isdigit((unsigned char)*text) && shape->dimension_count < CLI_MOST_DIMENSIONS) {
    char *end;
    shape->size[shape->dimension_count++] = strtoull(text, &end, 10);
    if (*end != 'x' && *end != ',') {
      return end;
    }
    text = end + 1 + (end[1] == ' ');
  }
  return NULL;
}

struct cli_shape cli_read_range(struct context *context, const char *option, const char *text) {
  struct cli_shape shape = {0};
  const char *end = text ? cli_read_shape(text, &shape) : "";
  bool is_valid = end && !*end && shape.dimension_count <= 3;
  for (uint32_t dimension = 0; is_valid && dimension < shape.dimension_count; dimension++) {
    is_valid = strcmp(option, "--offset") == 0 ||
               (shape.size[dimension] != 0 && shape.size[dimension] <= UINT32_MAX);
  }
  if (!is_valid) {
    context_fail_usage(context, "%s takes 1 to 3 sizes, such as 64 or 16,16, not '%s'", option,
                       text);
  }
  return shape;
}

const char *cli_shape_name(struct arena *arena, const struct cli_shape *shape) {
  struct text name = {.arena = arena};
  for (uint32_t dimension = 0; dimension < shape->dimension_count; dimension++) {
    text_format(&name, "%s%llu", dimension ? "x" : "", (unsigned long long)shape->size[dimension]);
  }
  return text_string(&name);
}

void cli_check_size(struct context *context, struct api_type type, const struct cli_shape *shape,
                    uint64_t earlier_size) {
  uint64_t room = API_MOST_ARGUMENT_BYTES - MIN(earlier_size, API_MOST_ARGUMENT_BYTES);
  if (cli_element_count(shape) > room / api_element_size(type)) {
    context_fail_usage(context, "%s elements of %s take more than %u GiB%s",
                       cli_shape_name(&context->arena, shape), api_type_name(&context->arena, type),
                       (unsigned)(API_MOST_ARGUMENT_BYTES >> 30),
                       earlier_size ? ", with the arguments before" : "");
  }
}

struct cli_array cli_make_array(struct context *context, struct api_type type,
                                struct cli_shape shape) {
  uint64_t count = cli_element_count(&shape);
  if (count == 0) {
    context_fail_usage(context, "it has no elements");
  }
  cli_check_size(context, type, &shape, 0);
  uint64_t size = count * api_element_size(type);
  return (struct cli_array){
      .type = type, .shape = shape, .bytes = arena_allocate(&context->arena, size), .size = size};
}

void cli_set_component(struct context *context, const struct cli_array *array, uint64_t index,
                       long double value) {
  struct api_type type = array->type;
  if (type.number != API_FLOAT) {
    long double end = (long double)low_bits(type.size * 8 - (type.number == API_SIGNED)) + 1;
    if (value != floorl(value) || value >= end || value < (type.number == API_SIGNED ? -end : 0)) {
      type.length = 1;
      context_fail_usage(context, "%.*Lg is not a value of %s", value == floorl(value) ? 21 : 9,
                         value, api_type_name(&context->arena, type));
    }
  }
  api_store_component(type, value, cli_component(array, index));
}

void cli_append_element(struct text *text, const struct cli_array *array, uint64_t index) {
  uint32_t length = array->type.length;
  for (uint32_t component = 0; component < length; component++) {
    text_append_string(text, component ? ", " : length > 1 ? "(" : "");
    api_append_component(text, array->type, cli_component(array, index * length + component));
  }
  text_append_string(text, length > 1 ? ")" : "");
}

bool cli_is_text_file(const char *path) {
  return path_has_extension(path, ".txt") || path_has_extension(path, ".csv");
}

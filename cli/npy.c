// NumPy's .npy format: a signature, a version, a Python dictionary as text, and the values.
#include "cli/array.h"

#include "support/bits.h"
#include "support/file.h"

#include <ctype.h>
#include <stdlib.h>

static const char signature[6] = {'\x93', 'N', 'U', 'M', 'P', 'Y'};
static const char kind_letters[] = {[API_SIGNED] = 'i', [API_UNSIGNED] = 'u', [API_FLOAT] = 'f', 0};

enum { VERSION_END = sizeof signature + 2, DATA_ALIGNMENT = 64 };

// What follows the key's colon, or "".
static const char *value_of(const char *header, const char *key) {
  const char *place = strstr(header, key);
  place = place ? strchr(place, ':') : NULL;
  return place ? place + 1 + strspn(place + 1, " ") : "";
}

// As in '<f4'. Booleans are bytes.
static struct api_type read_type(struct context *context, const char *path, const char *text) {
  bool has_form = strlen(text) > 4 && *text == '\'' && text[4] == '\'';
  const char *kind = has_form ? strchr(kind_letters, text[2] == 'b' ? 'u' : text[2]) : NULL;
  if (!kind || !strchr(*kind == 'f' ? "248" : "1248", text[3]) || !strchr("<>|=", text[1])) {
    context_fail(
        context, NO_LOCATION, "'%s' holds %s, and only integers and floats can be read", path,
        *text == '[' ? "records" : arena_copy_string(&context->arena, text, strcspn(text, ",")));
  }
  return (struct api_type){
      .number = kind - kind_letters, .size = text[3] - '0', .length = 1, .stride = 1};
}

// Python lists the dimensions from the outermost.
static bool read_shape(const char *text, struct cli_shape *shape) {
  for (text += *text == '('; isdigit((unsigned char)*text); text += strspn(text, "L, ")) {
    if (shape->dimension_count == CLI_MOST_DIMENSIONS) {
      return false;
    }
    memmove(shape->size + 1, shape->size, shape->dimension_count++ * sizeof *shape->size);
    shape->size[0] = strtoull(text, (char **)&text, 10);
  }
  if (shape->dimension_count == 0) {
    *shape = (struct cli_shape){.dimension_count = 1, .size = {1}};
  }
  return *text == ')';
}

static void swap_bytes(const struct cli_array *array) {
  for (uint64_t offset = 0; offset < array->size; offset += array->type.size) {
    uint64_t value = 0;
    memcpy(&value, array->bytes + offset, array->type.size);
    value = __builtin_bswap64(value) >> (64 - 8 * array->type.size);
    memcpy(array->bytes + offset, &value, array->type.size);
  }
}

// In Fortran's order, which NumPy keeps for a transposed array, the outermost index runs fastest.
static uint8_t *in_row_order(struct context *context, const struct cli_array *array) {
  uint8_t *bytes = ARENA_ARRAY(&context->arena, uint8_t, array->size);
  uint32_t size = array->type.size;
  for (uint64_t index = 0; index < array->size / size; index++) {
    uint64_t rest = index;
    uint64_t source = 0;
    for (uint32_t dimension = 0; dimension < array->shape.dimension_count; dimension++) {
      source = source * array->shape.size[dimension] + rest % array->shape.size[dimension];
      rest /= array->shape.size[dimension];
    }
    memcpy(bytes + index * size, array->bytes + source * size, size);
  }
  return bytes;
}

struct cli_array cli_read_npy(struct context *context, const char *path) {
  struct text file = file_read(context, path);
  uint32_t header_size = 0;
  size_t start = VERSION_END + sizeof header_size;
  bool is_npy = file.length > start && memcmp(file.bytes, signature, sizeof signature) == 0;
  if (is_npy) {
    size_t field_size = file.bytes[sizeof signature] == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    memcpy(&header_size, file.bytes + VERSION_END, field_size);
    start = VERSION_END + field_size;
  }
  if (!is_npy || header_size > file.length - start) {
    context_fail(context, NO_LOCATION, "'%s' is not a .npy file", path);
  }
  const char *header = arena_copy_string(&context->arena, file.bytes + start, header_size);
  struct cli_array array = {.type = read_type(context, path, value_of(header, "'descr'")),
                            .bytes = (uint8_t *)file.bytes + start + header_size,
                            .size = file.length - start - header_size};
  if (!read_shape(value_of(header, "'shape'"), &array.shape) || array.size % array.type.size != 0 ||
      cli_element_count(&array.shape) != array.size / array.type.size) {
    context_fail(context, NO_LOCATION, "'%s' is damaged: its data do not have its shape", path);
  }
  if (value_of(header, "'descr'")[1] == '>') {
    swap_bytes(&array);
  }
  if (*value_of(header, "'fortran_order'") == 'T') {
    array.bytes = in_row_order(context, &array);
  }
  return array;
}

struct text cli_encode_npy(struct context *context, const struct cli_array *array) {
  struct api_type type = array->type;
  struct text header = {.arena = &context->arena};
  text_format(&header, "{'descr': '%c%c%u', 'fortran_order': False, 'shape': (",
              type.size == 1 ? '|' : '<', kind_letters[type.number], type.size);
  for (uint32_t dimension = array->shape.dimension_count; dimension-- > 0;) {
    text_format(&header, "%llu, ", (unsigned long long)array->shape.size[dimension]);
  }
  text_format(&header, "%.0u)}", type.length > 1 ? type.length : 0);
  size_t used = VERSION_END + sizeof(uint16_t) + header.length + 1;
  text_format(&header, "%*s\n", (int)(align_up(used, DATA_ALIGNMENT) - used), "");

  struct text file = {.arena = &context->arena};
  text_append(&file, signature, sizeof signature);
  text_append(&file, (uint8_t[]){1, 0}, 2);
  text_append(&file, &(uint16_t){header.length}, sizeof(uint16_t));
  text_append(&file, header.bytes, header.length);
  for (uint64_t offset = 0; offset < array->size; offset += api_element_size(type)) {
    text_append(&file, array->bytes + offset, type.size * type.length);
  }
  return file;
}

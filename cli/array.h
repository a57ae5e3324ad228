// The data of an argument of `cruller run`, and the files that hold such data.
#ifndef CLI_ARRAY_H
#define CLI_ARRAY_H

#include "api/values.h"

enum { CLI_MOST_DIMENSIONS = 8 };

// The first dimension is the one whose elements are neighbours: width, height, depth.
struct cli_shape {
  uint32_t dimension_count; // 0 where there is no shape
  uint64_t size[CLI_MOST_DIMENSIONS];
};

struct cli_array {
  struct api_type type;
  struct cli_shape shape; // in elements
  uint8_t *bytes;
  uint64_t size;
};

static inline uint64_t cli_component_count(const struct cli_array *array) {
  return array->size / api_element_size(array->type) * array->type.length;
}

static inline uint8_t *cli_component(const struct cli_array *array, uint64_t index) {
  return array->bytes + api_component_offset(array->type, index);
}

// UINT64_MAX if they are more.
uint64_t cli_element_count(const struct cli_shape *shape);
// Reads "8", "4x2" or "4,2". Returns what follows, or NULL.
const char *cli_read_shape(const char *text, struct cli_shape *shape);
// The value of --global, --local or --offset; no shape for NULL.
struct cli_shape cli_read_range(struct context *context, const char *option, const char *text);
const char *cli_shape_name(struct arena *arena, const struct cli_shape *shape);
// Fails if such an array is over the limit, with `earlier_size` bytes of other arguments.
void cli_check_size(struct context *context, struct api_type type, const struct cli_shape *shape,
                    uint64_t earlier_size);
// Filled with zeros.
struct cli_array cli_make_array(struct context *context, struct api_type type,
                                struct cli_shape shape);
// Fails if the type cannot hold the value. A float is rounded.
void cli_set_component(struct context *context, const struct cli_array *array, uint64_t index,
                       long double value);

// Appends an element as "1" or "(1, 2)".
void cli_append_element(struct text *text, const struct cli_array *array, uint64_t index);
// Whether the name is that of a file of numbers as text.
bool cli_is_text_file(const char *path);

// These give arrays of scalars. `channel_count` is 1 to 4, or 0 for the picture's own, and is the
// first dimension.
struct cli_array cli_read_npy(struct context *context, const char *path);
struct cli_array cli_read_png(struct context *context, const char *path, uint32_t channel_count);
struct text cli_encode_npy(struct context *context, const struct cli_array *array);
// The array's components must make 1 to 4 channels of that many pixels.
struct text cli_encode_png(struct context *context, const struct cli_array *array, uint64_t width,
                           uint64_t height);

#endif

// OpenCL's scalar and vector types as the host sees them: their names, and their values as text.
#ifndef API_VALUES_H
#define API_VALUES_H

#include "support/context.h"

// Of all the arguments of one `cruller run`, or of one test file.
#define API_MOST_ARGUMENT_BYTES (UINT64_C(1) << 32)

enum api_number { API_SIGNED, API_UNSIGNED, API_FLOAT };

struct api_type {
  enum api_number number;
  uint8_t size;   // of a component
  uint8_t length; // components of a vector
  uint8_t stride; // components that it takes in memory: 4 for a vector of 3
};

// Reads a name such as "uchar4" from the start of `text`. Returns what follows it, or NULL.
const char *api_read_type(const char *text, struct api_type *type);
const char *api_type_name(struct arena *arena, struct api_type type);

static inline uint32_t api_element_size(struct api_type type) {
  return type.size * type.stride;
}

// Components are counted without the padding of a vector of 3.
static inline uint64_t api_component_offset(struct api_type type, uint64_t index) {
  return (index / type.length * type.stride + index % type.length) * type.size;
}

long double api_component_value(struct api_type type, const uint8_t *bytes);
// Rounds a float to nearest. An integer must be whole and fit 64 bits, and wraps.
void api_store_component(struct api_type type, long double value, uint8_t *bytes);
// In the fewest digits that read back as the same value.
void api_append_component(struct text *text, struct api_type type, const uint8_t *bytes);
// The distance between floats around a finite value.
long double api_ulp(struct api_type type, long double value);
// "1.5 (0x3fc00000)"
const char *api_describe_component(struct arena *arena, struct api_type type, const uint8_t *bytes);
// ", 3 ULPs apart" for finite floats, in ULPs of the first; otherwise "".
const char *api_describe_distance(struct arena *arena, struct api_type type, const uint8_t *first,
                                  const uint8_t *second);

#endif

#include "api/values.h"

#include "support/bits.h"
#include "support/rounding.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct scalar {
  const char *name;
  enum api_number number;
  uint8_t size;
} scalars[] = {
    {"char", API_SIGNED, 1},     {"uchar", API_UNSIGNED, 1}, {"short", API_SIGNED, 2},
    {"ushort", API_UNSIGNED, 2}, {"int", API_SIGNED, 4},     {"uint", API_UNSIGNED, 4},
    {"long", API_SIGNED, 8},     {"ulong", API_UNSIGNED, 8}, {"half", API_FLOAT, 2},
    {"float", API_FLOAT, 4},     {"double", API_FLOAT, 8},
};

const char *api_read_type(const char *text, struct api_type *type) {
  for (const struct scalar *row = scalars; row != scalars + ARRAY_LENGTH(scalars); row++) {
    if (strncmp(text, row->name, strlen(row->name)) != 0) {
      continue;
    }
    char *rest = (char *)text + strlen(row->name);
    unsigned long length = isdigit((unsigned char)*rest) ? strtoul(rest, &rest, 10) : 1;
    if ((length != 3 && (!is_power_of_two(length) || length > 16)) ||
        isalpha((unsigned char)*rest) || *rest == '_') {
      return NULL;
    }
    *type = (struct api_type){.number = row->number,
                              .size = row->size,
                              .length = length,
                              .stride = length == 3 ? 4 : length};
    return rest;
  }
  return NULL;
}

const char *api_type_name(struct arena *arena, struct api_type type) {
  const struct scalar *row = scalars;
  while (row->number != type.number || row->size != type.size) {
    row++;
  }
  return type.length == 1 ? row->name : arena_format(arena, "%s%u", row->name, type.length);
}

static uint64_t component_bits(struct api_type type, const uint8_t *bytes) {
  uint64_t bits = 0;
  memcpy(&bits, bytes, type.size);
  return bits;
}

long double api_component_value(struct api_type type, const uint8_t *bytes) {
  uint64_t bits = component_bits(type, bytes);
  if (type.number != API_FLOAT) {
    return type.number == API_SIGNED ? (long double)sign_extend(bits, type.size * 8)
                                     : (long double)bits;
  }
  return type.size == 2   ? half_to_float(bits)
         : type.size == 4 ? float_from_bits(bits)
                          : double_from_bits(bits);
}

void api_store_component(struct api_type type, long double value, uint8_t *bytes) {
  uint64_t bits;
  if (type.number != API_FLOAT) {
    bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
  } else {
    bits = type.size == 2   ? round_to_half(value, ROUND_NEAREST_EVEN)
           : type.size == 4 ? float_to_bits((float)value)
                            : double_to_bits((double)value);
  }
  memcpy(bytes, &bits, type.size);
}

void api_append_component(struct text *text, struct api_type type, const uint8_t *bytes) {
  long double value = api_component_value(type, bytes);
  if (type.number != API_FLOAT || (fabsl(value) < 1e9 && value == floorl(value))) {
    text_format(text, "%.0Lf", value);
    return;
  }
  // %g drops trailing zeros, so the digits that the type always keeps need no search.
  char digits[32];
  int precision = type.size == 2 ? 3 : type.size == 4 ? FLT_DIG : DBL_DIG;
  for (; precision <= DBL_DECIMAL_DIG; precision++) {
    snprintf(digits, sizeof digits, "%.*g", precision, (double)value);
    uint8_t read_back[sizeof(double)];
    api_store_component(type, strtod(digits, NULL), read_back);
    if (memcmp(read_back, bytes, type.size) == 0) {
      break;
    }
  }
  text_append_string(text, isnan(value) ? "nan" : digits);
}

long double api_ulp(struct api_type type, long double value) {
  int fraction_bits = type.size == 2 ? 10 : type.size == 4 ? 23 : 52;
  int least_exponent = type.size == 2 ? -14 : type.size == 4 ? -126 : -1022;
  return ldexpl(1, MAX(ilogbl(value), least_exponent) - fraction_bits);
}

const char *api_describe_component(struct arena *arena, struct api_type type,
                                   const uint8_t *bytes) {
  struct text text = {.arena = arena};
  api_append_component(&text, type, bytes);
  text_format(&text, " (0x%llx)", (unsigned long long)component_bits(type, bytes));
  return text.bytes;
}

const char *api_describe_distance(struct arena *arena, struct api_type type, const uint8_t *first,
                                  const uint8_t *second) {
  long double reference = api_component_value(type, first);
  long double other = api_component_value(type, second);
  if (type.number != API_FLOAT || !isfinite(reference) || !isfinite(other)) {
    return "";
  }
  long double ulps = fabsl(other - reference) / api_ulp(type, reference);
  return arena_format(arena, ", %.*Lg ULP%s apart", ulps < 1e8 ? 8 : 3, ulps, ulps == 1 ? "" : "s");
}

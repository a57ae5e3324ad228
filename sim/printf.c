#include "sim/printf.h"

#include "support/bits.h"
#include "support/rounding.h"

#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_FIELD = 4096 };

// %[flags][width][.precision][vN][hh|h|hl|l]letter
struct conversion {
  const char *end;
  char flags[6];
  int width;
  int precision;          // -1 for none
  unsigned element_count; // 1 for a scalar
  unsigned integer_bits;
  char letter; // 0 if malformed
};

static int read_number(const char **cursor) {
  int number = 0;
  for (; **cursor >= '0' && **cursor <= '9'; ++*cursor) {
    number = MIN(number * 10 + (**cursor - '0'), LARGEST_FIELD);
  }
  return number;
}

static bool skip(const char **cursor, const char *prefix) {
  bool matches = strncmp(*cursor, prefix, strlen(prefix)) == 0;
  *cursor += matches ? strlen(prefix) : 0;
  return matches;
}

// `cursor` is just after the percent sign.
static struct conversion read_conversion(const char *cursor) {
  struct conversion conversion = {0};
  for (; *cursor && strchr("-+ #0", *cursor); cursor++) {
    if (!strchr(conversion.flags, *cursor)) {
      conversion.flags[strlen(conversion.flags)] = *cursor;
    }
  }
  conversion.width = read_number(&cursor);
  conversion.precision = skip(&cursor, ".") ? read_number(&cursor) : -1;
  conversion.element_count = skip(&cursor, "v") ? read_number(&cursor) : 1;
  conversion.integer_bits = skip(&cursor, "hh")                         ? 8
                            : skip(&cursor, "hl")                       ? 32
                            : skip(&cursor, "h")                        ? 16
                            : skip(&cursor, "ll") || skip(&cursor, "l") ? 64
                                                                        : 32;
  if (*cursor && strchr("diouxXfFeEgGaAcsp%", *cursor) && conversion.element_count != 0) {
    conversion.letter = *cursor++;
  }
  conversion.end = cursor;
  return conversion;
}

static bool takes_argument(const struct conversion *conversion) {
  return conversion->letter && conversion->letter != '%';
}

char sim_printf_conversion(const char *format, uint32_t argument) {
  while ((format = strchr(format, '%'))) {
    struct conversion conversion = read_conversion(format + 1);
    if (takes_argument(&conversion) && argument-- == 0) {
      return conversion.letter;
    }
    format = conversion.end;
  }
  return 0;
}

// The host's format is rebuilt from the parts that were understood, never taken from the kernel.
#define APPEND(output, conversion, length, letter, value)                                          \
  do {                                                                                             \
    char host_format[sizeof(conversion)->flags + sizeof "%*.*lld"];                                \
    snprintf(host_format, sizeof host_format, "%%%s*.*%s%c", (conversion)->flags, length, letter); \
    text_format(output, host_format, (conversion)->width, (conversion)->precision, value);         \
  } while (0)

static void append_element(struct text *output, const struct conversion *conversion, uint64_t bits,
                           unsigned size) {
  char letter = conversion->letter;
  unsigned width = MIN(conversion->integer_bits, size * 8);
  if (strchr("di", letter)) {
    APPEND(output, conversion, "ll", letter, (long long)sign_extend(bits, width));
  } else if (strchr("ouxX", letter)) {
    APPEND(output, conversion, "ll", letter, (unsigned long long)(bits & low_bits(width)));
  } else if (letter == 'c') {
    // As a string, which leaves a NUL out: it would end the output for those who take that as one.
    struct conversion whole = *conversion;
    whole.precision = -1;
    APPEND(output, &whole, "", 's', ((char[]){(char)bits, 0}));
  } else if (letter == 'p') {
    char pointer[sizeof "0x0123456789abcdef"];
    snprintf(pointer, sizeof pointer, "0x%llx", (unsigned long long)bits);
    APPEND(output, conversion, "", 's', pointer);
  } else {
    double value = size == 2   ? half_to_float(bits)
                   : size == 4 ? float_from_bits(bits)
                               : double_from_bits(bits);
    APPEND(output, conversion, "", letter, value);
  }
}

static bool append_argument(struct text *output, const struct conversion *conversion,
                            const struct sim_printf_argument *argument) {
  if (conversion->letter == 's') {
    if (argument->string) {
      APPEND(output, conversion, "", 's', argument->string);
    }
    return argument->string;
  }
  unsigned count = conversion->element_count;
  unsigned size = argument->size / (count == 3 && argument->size % 3 != 0 ? 4 : count);
  if (!argument->bytes || !is_power_of_two(size) || size > sizeof(uint64_t)) {
    return false;
  }
  for (unsigned element = 0; element < count; element++) {
    uint64_t bits = 0;
    memcpy(&bits, (const uint8_t *)argument->bytes + element * size, size);
    text_append(output, ",", element != 0);
    append_element(output, conversion, bits, size);
  }
  return true;
}

void sim_printf_format(struct text *output, const char *format,
                       const struct sim_printf_argument *arguments, uint32_t argument_count) {
  uint32_t next = 0;
  for (const char *percent; (percent = strchr(format, '%'));) {
    text_append(output, format, percent - format);
    struct conversion conversion = read_conversion(percent + 1);
    format = conversion.end;
    if (conversion.letter == '%') {
      text_append_string(output, "%");
    } else if (!conversion.letter || next == argument_count) {
      text_append(output, percent, format - percent);
    } else {
      bool suits = append_argument(output, &conversion, &arguments[next++]);
      text_append(output, percent, suits ? 0 : format - percent);
    }
  }
  text_append_string(output, format);
}

// OpenCL's printf formatting. A core finds the calls in its vendor's buffer and passes each here.
#ifndef SIM_PRINTF_H
#define SIM_PRINTF_H

#include "support/text.h"

struct sim_printf_argument {
  const char *string; // for %s
  // Otherwise a scalar, or the elements of a vector side by side, all of one size. A vector of
  // three may take the room of four. Floats have 2, 4 or 8 bytes.
  const void *bytes;
  uint32_t size;
};

// A conversion that is malformed, or that has no argument to suit it, is copied as text.
void sim_printf_format(struct text *output, const char *format,
                       const struct sim_printf_argument *arguments, uint32_t argument_count);
// The letter of the conversion that takes an argument ('s', 'f'), or 0 if there is none.
char sim_printf_conversion(const char *format, uint32_t argument);

#endif

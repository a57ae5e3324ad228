// Conversions between float formats in each rounding mode.
#ifndef SUPPORT_ROUNDING_H
#define SUPPORT_ROUNDING_H

#include <stdint.h>

enum rounding { ROUND_NEAREST_EVEN, ROUND_UP, ROUND_DOWN, ROUND_TOWARD_ZERO };

// Exact. A NaN keeps its sign and payload.
float half_to_float(uint16_t half);

// Each rounds once: a long double holds every double and every 64-bit integer exactly.
uint16_t round_to_half(long double value, enum rounding rounding);
float round_to_float(long double value, enum rounding rounding);
double round_to_double(long double value, enum rounding rounding);
double round_to_integral(double value, enum rounding rounding);

#endif

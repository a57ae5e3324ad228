// What is known of each integer value in every lane: its bounds and some of its bits.
#ifndef IR_RANGE_H
#define IR_RANGE_H

#include "ir/ir.h"

struct ir_range {
  uint64_t minimum;
  uint64_t maximum;
  int64_t signed_minimum;
  int64_t signed_maximum;
  uint64_t possible_ones; // a bit that is clear here is always zero
};

struct ir_ranges {
  struct ir_range *items; // by id
  uint32_t count;
};

// The graph must be reducible, and the control-flow analysis up to date.
struct ir_ranges ir_analyze_ranges(const struct ir_function *function, struct arena *arena);

// Takes any value, also a constant or one made after the analysis.
struct ir_range ir_range_of(const struct ir_ranges *ranges, const struct ir_value *value);

// The wrap flags that a sum, difference, product or left shift may have, given its operands'
// ranges.
unsigned ir_proven_wrap_flags(const struct ir_value *value, const struct ir_range *left,
                              const struct ir_range *right);

// Whether the value is the zero extension of its lowest `bits` bits.
static inline bool ir_fits_unsigned(const struct ir_ranges *ranges, const struct ir_value *value,
                                    unsigned bits) {
  return ir_range_of(ranges, value).maximum <= low_bits(bits);
}

// Whether the value is the sign extension of its lowest `bits` bits.
static inline bool ir_fits_signed(const struct ir_ranges *ranges, const struct ir_value *value,
                                  unsigned bits) {
  struct ir_range range = ir_range_of(ranges, value);
  int64_t limit = (int64_t)low_bits(bits - 1);
  return range.signed_minimum >= -limit - 1 && range.signed_maximum <= limit;
}

#endif

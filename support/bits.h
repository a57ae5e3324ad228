// Small integer helpers.
#ifndef SUPPORT_BITS_H
#define SUPPORT_BITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h> // MIN and MAX

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

static inline uint64_t divide_rounding_up(uint64_t value, uint64_t divisor) {
  return (value + divisor - 1) / divisor;
}

// `alignment` is a power of two.
static inline uint64_t align_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

static inline bool is_power_of_two(uint64_t value) {
  return value != 0 && (value & (value - 1)) == 0;
}

// The place of the highest set bit, which there must be.
static inline unsigned floor_log2(uint64_t value) {
  return 63 - __builtin_clzll(value);
}

// The lowest `count` bits set, for 0 to 64.
static inline uint64_t low_bits(unsigned count) {
  return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

// The lowest `count` bits as a signed number, for 1 to 64.
static inline int64_t sign_extend(uint64_t value, unsigned count) {
  return (int64_t)(value << (64 - count)) >> (64 - count);
}

static inline float float_from_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline uint32_t float_to_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline double double_from_bits(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline uint64_t double_to_bits(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

#endif

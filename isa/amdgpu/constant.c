// Inline constants and literals.
#include "isa/amdgpu/instruction.h"
#include "support/bits.h"

enum precision { HALF, SINGLE, DOUBLE };

// From AMDGPU_HALF on.
static const uint64_t floats[][3] = {
    {0x3800, 0x3f000000, 0x3fe0000000000000}, {0xb800, 0xbf000000, 0xbfe0000000000000},
    {0x3c00, 0x3f800000, 0x3ff0000000000000}, {0xbc00, 0xbf800000, 0xbff0000000000000},
    {0x4000, 0x40000000, 0x4000000000000000}, {0xc000, 0xc0000000, 0xc000000000000000},
    {0x4400, 0x40800000, 0x4010000000000000}, {0xc400, 0xc0800000, 0xc010000000000000},
    {0x3118, 0x3e22f983, 0x3fc45f306dc9c882},
};

// A 16-bit integer operand gets the low half of a single's bits, and each element of a matrix all
// of them.
static enum precision precision_of(enum amdgpu_type type) {
  if (type == AMDGPU_TYPE_F16 || type == AMDGPU_TYPE_F16X2) {
    return HALF;
  }
  return amdgpu_type_size(type) > 1 && amdgpu_type_size(type) < 4 && type != AMDGPU_TYPE_F32X2
             ? DOUBLE
             : SINGLE;
}

uint64_t amdgpu_constant_value(unsigned code, enum amdgpu_type type, uint32_t literal) {
  if (code == AMDGPU_LITERAL) {
    return type == AMDGPU_TYPE_F64 ? (uint64_t)literal << 32 : literal;
  }
  if (code >= AMDGPU_HALF) {
    return floats[code - AMDGPU_HALF][precision_of(type)];
  }
  int64_t value =
      code < AMDGPU_MINUS_ONE ? (int64_t)code - AMDGPU_ZERO : AMDGPU_MINUS_ONE - 1 - (int64_t)code;
  return precision_of(type) == DOUBLE ? (uint64_t)value : (uint32_t)value;
}

unsigned amdgpu_constant_code(uint64_t bits, enum amdgpu_type type) {
  enum precision precision = precision_of(type);
  bool is_16_bit = type == AMDGPU_TYPE_B16 || type == AMDGPU_TYPE_F16;
  unsigned width = precision == DOUBLE ? 64 : is_16_bit ? 16 : 32;
  int64_t value = sign_extend(bits, width);
  if (value >= -16 && value <= 64) {
    return value >= 0 ? AMDGPU_ZERO + value : AMDGPU_MINUS_ONE - 1 - value;
  }
  for (unsigned index = 0; index < ARRAY_LENGTH(floats); index++) {
    if (floats[index][precision] == (bits & low_bits(width))) {
      return AMDGPU_HALF + index;
    }
  }
  return AMDGPU_LITERAL;
}

#define WIDTH 32
#define BITS float_to_bits
#define REAL float_from_bits
#define NARROW_REAL _Float16
#define NARROW_BITS uint16_t
#define MATH(name) name##f
#define EXTENDED(function) BITS((float)sim_gen_math(GEN_MATH_##function, REAL(a), REAL(b), false))

#include "sim/gen/kernels.inc"

typedef uint64_t wide_vector
    __attribute__((vector_size(2 * GEN_REGISTER_SIZE), aligned(1), may_alias));
typedef int32_t signed_vector __attribute__((vector_size(GEN_REGISTER_SIZE)));
typedef int64_t signed_wide_vector __attribute__((vector_size(2 * GEN_REGISTER_SIZE)));

#define ZERO_EXTENDED(lanes) __builtin_convertvector(lanes, wide_vector)
#define SIGN_EXTENDED(lanes)                                                                       \
  ((wide_vector) __builtin_convertvector((signed_vector)(lanes), signed_wide_vector))

// Up to 8 lanes of dword arithmetic that leaves more than 32 bits in the accumulator, or takes them
// from there.
ALWAYS_INLINE const struct sim_gen_operation *accumulate(struct sim_gen_machine *machine,
                                                         const struct sim_gen_operation *operation,
                                                         enum gen_opcode opcode, bool is_signed) {
  const struct sim_gen_arithmetic *plan = &operation->arithmetic;
  uint8_t *registers = machine->registers;
  uint32_t mask = sim_gen_mask(machine, operation);
  bool keeps = opcode == GEN_MUL || operation->instruction->writes_accumulator;
  bool wants_low_half =
      opcode != GEN_MACH || sim_gen_wants_low_half(machine, operation->instruction);
  struct pair a, b;
  fetch(registers, &plan->inputs[0], &a);
  fetch(registers, &plan->inputs[1], &b);
  b.low &= opcode == GEN_MACH ? ~UINT32_C(0xffff) : UINT32_MAX;
  wide_vector left = is_signed ? SIGN_EXTENDED(a.low) : ZERO_EXTENDED(a.low);
  wide_vector right = is_signed ? SIGN_EXTENDED(b.low) : ZERO_EXTENDED(b.low);
  wide_vector *accumulator = (wide_vector *)(registers + plan->accumulator_offset);
  wide_vector value = opcode == GEN_ADDC   ? left + right
                      : opcode == GEN_SUBB ? left - right
                      : opcode == GEN_MUL  ? left * right
                                           : left * right + *accumulator;
  if (opcode != GEN_MUL) {
    vector result = __builtin_convertvector(value >> (wants_low_half ? 0 : 32), vector);
    store(registers + plan->result_offset, &result, mask);
  }
  if (opcode == GEN_ADDC || opcode == GEN_SUBB) {
    value = value >> 32 & 1;
  }
  if (keeps) {
    wide_vector written = SIGN_EXTENDED(EXPAND(mask));
    *accumulator = (value & written) | (*accumulator & ~written);
  }
  return operation + 1;
}

#define X(name, opcode, is_signed)                                                                 \
  SIM_VECTORIZED static const struct sim_gen_operation *name(                                      \
      struct sim_gen_machine *machine, const struct sim_gen_operation *operation) {                \
    return accumulate(machine, operation, opcode, is_signed);                                      \
  }
X(add_with_carry, GEN_ADDC, false)
X(subtract_with_borrow, GEN_SUBB, false)
X(multiply_signed, GEN_MUL, true)
X(multiply_unsigned, GEN_MUL, false)
X(multiply_high_signed, GEN_MACH, true)
X(multiply_high_unsigned, GEN_MACH, false)
#undef X

sim_gen_handler *sim_gen_accumulating_handler(enum gen_opcode opcode, bool is_signed) {
  switch (opcode) {
  case GEN_ADDC:
    return is_signed ? NULL : add_with_carry;
  case GEN_SUBB:
    return is_signed ? NULL : subtract_with_borrow;
  case GEN_MUL:
    return is_signed ? multiply_signed : multiply_unsigned;
  case GEN_MACH:
    return is_signed ? multiply_high_signed : multiply_high_unsigned;
  default:
    return NULL;
  }
}

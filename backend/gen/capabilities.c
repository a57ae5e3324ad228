// The operations that selection takes, on each generation.
#include "backend/gen/capabilities.h"

#include "backend/gen/code.h"

// An operation that has only 64 bits, such as a wide product, goes altogether.
static void remove_64_bits(struct ir_capabilities *capabilities, bool of_floats) {
  for (unsigned opcode = 0; opcode < IR_OPCODE_COUNT; opcode++) {
    bool lists_integer = opcode >= IR_FLOAT_TO_SIGNED && opcode <= IR_UNSIGNED_TO_FLOAT;
    if ((ir_opcodes[opcode].properties & IR_FLOAT && !lists_integer) == of_floats) {
      capabilities->widths[opcode] &= ~64;
    }
  }
}

enum { ANY = 8 | 16 | 32 | 64, WIDE = 32 | 64 };

static const struct ir_capabilities gen9 = {
    .widths =
        {
            [IR_ADD] = ANY,
            [IR_SUBTRACT] = ANY,
            [IR_MULTIPLY] = 8 | 16 | 32,
            [IR_MULTIPLY_HIGH_SIGNED] = 32,
            [IR_MULTIPLY_HIGH_UNSIGNED] = 32,
            [IR_MULTIPLY_WIDE_SIGNED] = 64,
            [IR_MULTIPLY_WIDE_UNSIGNED] = 64,
            [IR_DIVIDE_SIGNED] = 32,
            [IR_DIVIDE_UNSIGNED] = 32,
            [IR_REMAINDER_SIGNED] = 32,
            [IR_REMAINDER_UNSIGNED] = 32,
            [IR_ADD_SATURATE_SIGNED] = 32,
            [IR_ADD_SATURATE_UNSIGNED] = 32,
            [IR_MINIMUM_SIGNED] = WIDE,
            [IR_MINIMUM_UNSIGNED] = WIDE,
            [IR_MAXIMUM_SIGNED] = WIDE,
            [IR_MAXIMUM_UNSIGNED] = WIDE,
            [IR_ABSOLUTE] = WIDE,
            [IR_AND] = ANY,
            [IR_OR] = ANY,
            [IR_XOR] = ANY,
            [IR_NOT] = ANY,
            [IR_SHIFT_LEFT] = WIDE,
            [IR_SHIFT_RIGHT_SIGNED] = WIDE,
            [IR_SHIFT_RIGHT_UNSIGNED] = WIDE,
            [IR_COUNT_LEADING_ZEROS] = 32,
            [IR_COUNT_TRAILING_ZEROS] = 32,
            [IR_COUNT_ONES] = 32,
            [IR_REVERSE_BITS] = 32,
            [IR_REVERSE_BYTES] = 32,
            [IR_COMPARE_SIGNED] = ANY,
            [IR_COMPARE_UNSIGNED] = ANY,
            [IR_COMPARE_FLOAT] = 16 | WIDE,
            [IR_FLOAT_TO_SIGNED] = WIDE,
            [IR_FLOAT_TO_UNSIGNED] = WIDE,
            [IR_SIGNED_TO_FLOAT] = WIDE,
            [IR_UNSIGNED_TO_FLOAT] = WIDE,
            [IR_FLOAT_CONVERT] = 16 | WIDE,
            [IR_FLOAT_ADD] = 16 | WIDE,
            [IR_FLOAT_MULTIPLY] = 16 | WIDE,
            [IR_FUSED_MULTIPLY_ADD] = WIDE,
            [IR_FLOAT_NEGATE] = 16 | WIDE,
            [IR_FLOAT_ABSOLUTE] = 16 | WIDE,
            [IR_FLOAT_MINIMUM] = 16 | WIDE,
            [IR_FLOAT_MAXIMUM] = 16 | WIDE,
            [IR_ROUND_DOWN] = 32,
            [IR_ROUND_UP] = 32,
            [IR_ROUND_TO_ZERO] = 32,
            [IR_ROUND_TO_EVEN] = 32,
            [IR_ESTIMATE_RECIPROCAL] = 32,
            [IR_ESTIMATE_SQUARE_ROOT] = 32,
            [IR_ESTIMATE_RECIPROCAL_ROOT] = 32,
            [IR_ESTIMATE_EXP2] = 32,
            [IR_ESTIMATE_LOG2] = 32,
            [IR_ESTIMATE_SINE] = 32,
            [IR_ESTIMATE_COSINE] = 32,
        },
    // The larger sizes are one block message where the address is uniform.
    .memory =
        {
            [IR_SPACE_GLOBAL] = {0x1e | 1 << 8 | 1 << 16},
            [IR_SPACE_CONSTANT] = {0x1e | 1 << 8 | 1 << 16},
            [IR_SPACE_LOCAL] = {0x1e},
            [IR_SPACE_PRIVATE] = {0x1e},
        },
    .calls = {GEN_ARGUMENT_REGISTERS, GEN_RESULT_REGISTERS},
    .private_memory_size = (GEN_LARGEST_SCRATCH_SIZE - GEN_LARGEST_SPILL_SIZE) / 8,
};

void gen_describe(const struct target *target, struct ir_capabilities *capabilities) {
  *capabilities = gen9;
  if (!target->has_double) {
    remove_64_bits(capabilities, true);
  }
  if (target->lacks_64_bit_integers) {
    remove_64_bits(capabilities, false);
  }
  if (!gen_has_byte_second_source(target)) {
    capabilities->widths[IR_COMPARE_SIGNED] &= ~8;
    capabilities->widths[IR_COMPARE_UNSIGNED] &= ~8;
  }
  for (unsigned opcode = 0; opcode < IR_OPCODE_COUNT && gen_is_gen7(target); opcode++) {
    // It converts halves, but computes none.
    if (ir_opcodes[opcode].properties & IR_FLOAT && opcode != IR_FLOAT_CONVERT) {
      capabilities->widths[opcode] &= ~16;
    }
  }
  // As in Intel's compiler. Gen7's divider would flush the reciprocal of a large divisor.
  capabilities->has_relaxed_divide = target->generation < 120 && !gen_is_gen7(target);
  capabilities->estimates_keep_denormals = true;
  capabilities->has_rotation = target->generation >= gen_opcodes[GEN_ROR].first_generation;
  capabilities->local_memory_size = target->local_memory_size;
  capabilities->largest_work_group = target->largest_work_group;
}

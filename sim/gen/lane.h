// What one lane of an arithmetic instruction computes.
#ifndef SIM_GEN_LANE_H
#define SIM_GEN_LANE_H

#include "sim/gen/machine.h"

// The hardware computes integers with more bits than any type has.
__extension__ typedef __int128 sim_gen_integer;

struct sim_gen_lane {
  const struct gen_instruction *instruction;
  enum gen_type execution_type;
  uint32_t control;    // cr0.0
  uint64_t sources[3]; // each in its operand's type, before modifiers
  bool wants_low_half; // of mach's product, as from Gen10 without AccWrEn
  bool negation_inverts;
  bool predicate;
  uint64_t accumulator;    // in and out
  int16_t exponents[3];    // of a macro instruction's sources
  int16_t result_exponent; // of its result
  uint64_t result;         // in the destination's type
  uint64_t remainder;      // of a division that gives both
  bool flag;
};

void sim_gen_compute_integer(struct sim_gen_lane *lane);
void sim_gen_compute_float(struct sim_gen_lane *lane);

sim_gen_integer sim_gen_integer_value(uint64_t bits, enum gen_type type);
double sim_gen_float_value(uint64_t bits, enum gen_type type);
// Converts to the destination's type, saturates if asked, and sets `result`.
void sim_gen_finish_integer(struct sim_gen_lane *lane, sim_gen_integer value);

// `order` is negative, zero or positive.
bool sim_gen_holds(enum gen_condition condition, int order);

static inline enum rounding sim_gen_rounding(const struct sim_gen_lane *lane) {
  static const enum rounding modes[] = {ROUND_NEAREST_EVEN, ROUND_UP, ROUND_DOWN,
                                        ROUND_TOWARD_ZERO};
  return modes[(lane->control >> GEN_CONTROL_ROUNDING_SHIFT) & 3];
}

static inline bool sim_gen_wants_low_half(const struct sim_gen_machine *machine,
                                          const struct gen_instruction *instruction) {
  return instruction->opcode == GEN_MACH && !instruction->writes_accumulator &&
         machine->code->target->generation >= 100;
}

// The bit of cr0 that keeps a float type's denormals.
static inline uint32_t sim_gen_denormal_bit(enum gen_type type) {
  return type == GEN_TYPE_DF   ? GEN_CONTROL_DOUBLE_DENORMALS
         : type == GEN_TYPE_HF ? GEN_CONTROL_HALF_DENORMALS
                               : GEN_CONTROL_FLOAT_DENORMALS;
}

// On sources with their modifiers applied. It also sets the lane's flag and exponent.
double sim_gen_macro(struct sim_gen_lane *lane, const double sources[3]);

#endif

// Gen's machine IR, which selection makes and emission writes out.
//
// It does not depend on the SIMD width. A unit of the per-lane file is 32 bits of every lane, and
// an instruction stands for as many hardware instructions as its lanes need. A 64-bit value takes
// two units, with each lane's halves side by side; on Gen7, each half has a unit. SIMD32 is two
// banks of SIMD16 registers that share one allocation, so that each half's message payloads are
// contiguous.
//
// A boolean is a dword of the uniform file with a bit for each lane. A uniform one is 0 or all
// ones. The flag register only carries a condition to its user nearby.
#ifndef BACKEND_GEN_CODE_H
#define BACKEND_GEN_CODE_H

#include "backend/select.h"
#include "isa/gen/message.h"

// The first two are also the register files.
enum gen_operand_kind {
  GEN_UNIFORM,
  GEN_PER_LANE,
  GEN_IMMEDIATE,
  GEN_NULL,
  GEN_FLAG,      // f0, whole
  GEN_HEADER,    // r0, which no file holds
  GEN_LANE_MASK, // f1.0, where Gen7 code keeps the active lanes
  GEN_LOCAL_ID,  // the words of dimension `immediate`, where they arrived
};

// In a machine_operand's `modifiers`. Unless it is an immediate, its `immediate` is a byte offset:
// into a uniform value, or into each lane's `size` dwords.
enum {
  GEN_MODIFIER_TYPE = 15,
  GEN_MODIFIER_NEGATE = 1 << 4,
  GEN_MODIFIER_ABSOLUTE = 1 << 5,
  // The elements of each eight lanes are side by side, as a SIMD8 message wants them.
  GEN_MODIFIER_PACKED = 1 << 6,
  GEN_MODIFIER_FIRST_LANE = 1 << 7,
};

enum { GEN_FLAG_STATE = MACHINE_FIRST_PASSING_STATE };

enum {
  GEN_BANK_WIDTH = 16,
  GEN_LARGEST_PAYLOAD = 80 * GEN_REGISTER_SIZE, // leaves enough registers to spill with
  GEN_DWORDS_PER_REGISTER = GEN_REGISTER_SIZE / 4,
  // Outside the files: each of the sequences below may use it for its own length.
  GEN_TEMPORARY_REGISTER = GEN_REGISTER_COUNT - 1,
  // So may Gen7's use the two below it, to join a header and two registers of data.
  GEN7_STAGING_REGISTER = GEN_TEMPORARY_REGISTER - 2,
  GEN_LANE_MASK_FLAG = 2,
  // As a message's surface: it is the low byte of the send's last source.
  GEN_SURFACE_IN_SOURCE = GEN_SURFACE_BINDLESS,
};

// These follow the hardware's own opcodes.
enum gen_sequence {
  // Defines the payload, and for each bit of `number` that local id.
  GEN_SEQUENCE_ENTER = GEN_OPCODE_COUNT,
  GEN_SEQUENCE_ENTER_CALLEE,
  GEN_SEQUENCE_RETURN, // to the address that is the last source
  GEN_SEQUENCE_SET_FLOAT_MODE,
  GEN_SEQUENCE_END,
  GEN_SEQUENCE_CONSTANT,       // the 64 bits of `number`
  GEN_SEQUENCE_OBJECT_ADDRESS, // of `object`
  GEN_SEQUENCE_LANE_ID,        // times `number`
  GEN_SEQUENCE_PRIVATE_BASE,   // each lane's own, as an address for stateless 32-bit messages
  GEN_SEQUENCE_KEEP_ORDER,     // no code: it only stops the scheduler
  GEN_SEQUENCE_FENCE,          // `number` is a set of IR_FENCE bits
  GEN_SEQUENCE_BARRIER,
  GEN_SEQUENCE_REGION, // `region` of the source
  GEN_SEQUENCE_GATHER, // from the first source's dwords, at the second's byte offsets
  GEN_SEQUENCE_RAMP,   // four uniform dwords: the source, and the addresses of the next three
  // For a target without 64-bit integers.
  GEN_SEQUENCE_OFFSET, // a 64-bit address plus `number`
  GEN_SEQUENCE_HIGH_PRODUCT,
  GEN_SEQUENCE_LOW_PRODUCT,
};

// What differs between generations.

static inline bool gen_has_software_scoreboard(const struct target *target) {
  return target->generation >= 120;
}

// Two EUs share one stream of instructions.
static inline bool gen_has_fused_units(const struct target *target) {
  return target->generation >= 120;
}

// Before Gen11, local memory is a part of L3, and serves its messages in order.
static inline bool gen_has_local_fence(const struct target *target) {
  return target->generation >= 110;
}

static inline bool gen_has_byte_second_source(const struct target *target) {
  return target->generation < 110;
}

// The multiplier that makes 64-bit products is also the one that takes two dwords.
static inline bool gen_multiplies_dwords(const struct target *target) {
  return !target->lacks_64_bit_integers;
}

static inline uint32_t gen_widest_simd(const struct target *target) {
  return gen_is_gen7(target) ? 16 : 32;
}

struct gen_test {
  enum gen_predicate predicate;
  bool is_inverted;
};

struct gen_details {
  struct gen_test test;
  enum gen_condition condition;
  enum gen_math_function function;
  bool saturates;
  bool uses_lane_mask; // for its test and its condition, in place of f0
  bool is_uniform;     // runs once, whichever lanes are active
  uint8_t most_lanes;  // in one hardware instruction; 0 where only the operands limit that. A
                       // uniform send has this many, or one.
  union {
    uint64_t number;
    const struct ir_object *object;
    const struct gen_message *message; // without its lane count
    const struct machine_join *join;   // where a goto parks lanes
    const struct gen_function *callee;
    struct ir_region region;
  };
};

_Static_assert(sizeof(struct gen_details) == sizeof((struct machine_instruction){0}.details),
               "the details fill their place");

static inline struct gen_details gen_details_of(const struct machine_instruction *instruction) {
  struct gen_details details;
  memcpy(&details, &instruction->details, sizeof details);
  return details;
}

// A gen_opcode or a gen_sequence; above both for a shared opcode.
static inline unsigned gen_opcode_of(const struct machine_instruction *instruction) {
  return instruction->opcode - MACHINE_FIRST_TARGET_OPCODE;
}

static inline void gen_set_details(struct machine_instruction *instruction,
                                   struct gen_details details) {
  memcpy(&instruction->details, &details, sizeof details);
}

static inline enum gen_type gen_type_of(struct machine_operand operand) {
  return operand.modifiers & GEN_MODIFIER_TYPE;
}

static inline struct machine_operand gen_retype(struct machine_operand operand,
                                                enum gen_type type) {
  operand.modifiers = (operand.modifiers & ~GEN_MODIFIER_TYPE) | type;
  return operand;
}

static inline struct machine_operand gen_immediate(enum gen_type type, uint32_t bits) {
  return (struct machine_operand){.kind = GEN_IMMEDIATE, .modifiers = type, .immediate = bits};
}

static inline struct machine_operand gen_lane_mask(void) {
  return (struct machine_operand){.kind = GEN_LANE_MASK, .modifiers = GEN_TYPE_UW};
}

static inline struct machine_operand gen_dword_of(struct machine_operand operand, unsigned index) {
  operand.immediate += 4 * index;
  return gen_retype(operand, GEN_TYPE_UD);
}

// Where the compiled kernel keeps things, once its width is chosen and its registers assigned.
struct gen_frame {
  uint32_t width;
  uint32_t kept_registers; // after r0: the local ids, if they stay there
  uint32_t first_lane_register;
  uint32_t bank_units;
  // The thread's scratch space holds uniform slots, each bank's slots, then private memory.
  uint32_t lane_slots_offset;
  uint32_t bank_slots; // of all functions
  uint32_t private_offset;
  uint32_t private_stride; // from one lane to the next
  // Gen7 has private memory in a surface of its own, where each thread has `stack_size` bytes. The
  // slots are there too if the scratch space is too small for them.
  uint32_t stack_size;
  bool spills_to_stack;
  uint32_t local_ids_offset; // in Gen7's payload
};

static inline unsigned gen_bank_width(unsigned width) {
  return MIN(width, GEN_BANK_WIDTH);
}

#endif

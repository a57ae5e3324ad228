// The AMDGPU opcodes and what is known of each without looking at an instruction.
#ifndef ISA_AMDGPU_OPCODE_H
#define ISA_AMDGPU_OPCODE_H

#include "isa/target.h"

enum amdgpu_format {
  AMDGPU_SOP2,
  AMDGPU_SOPK,
  AMDGPU_SOP1,
  AMDGPU_SOPC,
  AMDGPU_SOPP,
  AMDGPU_SMEM,
  AMDGPU_VOP2,
  AMDGPU_VOP1,
  AMDGPU_VOPC,
  AMDGPU_VOP3,
  AMDGPU_VOP3P,
  AMDGPU_MAI,  // VOP3P's other layout, for matrix instructions and accumulation registers
  AMDGPU_VOPD, // two VOP1 or VOP2 opcodes that issue together
  AMDGPU_SDWA, // SDWA and DPP are other encodings of VOP1, VOP2 and VOPC opcodes
  AMDGPU_DPP,
  AMDGPU_DS,
  AMDGPU_MUBUF,
  AMDGPU_MIMG,
  AMDGPU_FLAT,
  AMDGPU_SCRATCH, // SCRATCH and GLOBAL are other encodings of FLAT opcodes
  AMDGPU_GLOBAL,
  AMDGPU_FORMAT_COUNT,
};

// X(name, registers, is float). The type decides what an inline constant or a literal stands for.
#define AMDGPU_TYPES(X)                                                                            \
  X(NONE, 0, false)                                                                                \
  X(B16, 1, false)                                                                                 \
  X(F16, 1, true)                                                                                  \
  X(B16X2, 1, false)                                                                               \
  X(F16X2, 1, true)                                                                                \
  X(B32, 1, false)                                                                                 \
  X(F32, 1, true)                                                                                  \
  X(B64, 2, false)                                                                                 \
  X(F64, 2, true)                                                                                  \
  X(F32X2, 2, true) /* a constant is one float, and the upper half 0 */                            \
  X(MASK, 2, false) /* one register in wave32 */                                                   \
  X(B96, 3, false)                                                                                 \
  X(B128, 4, false)                                                                                \
  X(B256, 8, false)                                                                                \
  X(B512, 16, false)                                                                               \
  X(B1024, 32, false)

enum amdgpu_type {
#define X(name, ...) AMDGPU_TYPE_##name,
  AMDGPU_TYPES(X)
#undef X
};

#define AMDGPU_PROPERTIES(X)                                                                       \
  X(WRITES_SCC, 0)                                                                                 \
  X(READS_SCC, 1)                                                                                  \
  X(WRITES_EXEC, 2)                                                                                \
  X(READS_M0, 3)                                                                                   \
  X(READS_DESTINATION, 4) /* accumulates, or writes only a part */                                 \
  X(CARRY_OUT, 5)         /* has a second destination, a lane mask */                              \
  X(SCALAR_RESULT, 6)     /* a vector instruction that writes one SGPR */                          \
  X(SHORT_ONLY, 7)        /* has no VOP3, SDWA or DPP encoding */                                  \
  X(SELECTS_HALVES, 8)    /* takes op_sel in VOP3 */                                               \
  X(COMMUTES, 9)          /* in its first two sources */                                           \
  X(BRANCHES, 10)         /* by `immediate` dwords from the next instruction */                    \
  X(ENDS_FLOW, 11)        /* never reaches the next instruction */                                 \
  X(NO_IMMEDIATE, 12)                                                                              \
  X(LOADS, 13)                                                                                     \
  X(STORES, 14)                                                                                    \
  X(ATOMIC, 15)                                                                                    \
  X(TWO_OFFSETS, 16) /* DS: two accesses, whose offsets are the bytes of `immediate` */            \
  X(SAMPLES, 17)                                                                                   \
  X(HALF_RATE, 18)                                                                                 \
  X(QUARTER_RATE, 19)                                                                              \
  X(DOUBLE_RATE, 20)    /* issues at the target's rate for doubles */                              \
  X(ACCUMULATES, 21)    /* its third source is its destination, and is not encoded */              \
  X(LITERAL_FACTOR, 22) /* its second source is a literal */                                       \
  X(LITERAL_ADDEND, 23) /* its third source is */                                                  \
  X(TRANSCENDENTAL, 24)                                                                            \
  X(DOT_PRODUCT, 25)                                                                               \
  X(MULTIPLIES_MATRICES, 26)                                                                       \
  X(GLOBAL_ONLY, 27) /* has no flat or scratch encoding */

enum amdgpu_property {
#define X(name, bit) AMDGPU_##name = 1 << (bit),
  AMDGPU_PROPERTIES(X)
#undef X
};

enum amdgpu_opcode {
  AMDGPU_INVALID,
#define X(name, ...) AMDGPU_##name,
#include "isa/amdgpu/opcodes.def"
#undef X
  AMDGPU_OPCODE_COUNT,
};

// An opcode is one operation on every target, under the name and with the order of operands that it
// has on the oldest. V_ADD_U32 is RDNA's v_add_nc_u32, and DS_READ_B32 is RDNA3's ds_load_b32.
struct amdgpu_opcode_info {
  char name[30]; // in capitals
  uint16_t keys[TARGET_INSTRUCTION_SET_COUNT];
  uint8_t format;      // enum amdgpu_format, on the oldest target; see amdgpu_format_of
  uint8_t destination; // enum amdgpu_type
  uint8_t sources[3];
  uint32_t properties;
};

extern const struct amdgpu_opcode_info amdgpu_opcodes[AMDGPU_OPCODE_COUNT];

static inline bool amdgpu_has(enum amdgpu_opcode opcode, uint32_t properties) {
  return (amdgpu_opcodes[opcode].properties & properties) != 0;
}

// A key holds a format and a number. Those from AMDGPU_ABSENT_KEY on stand for no encoding.
enum {
  AMDGPU_NUMBERS_PER_FORMAT = 1024,
  AMDGPU_ABSENT_KEY = AMDGPU_FORMAT_COUNT * AMDGPU_NUMBERS_PER_FORMAT,
};

static inline bool amdgpu_offers(const struct target *target, enum amdgpu_opcode opcode) {
  return amdgpu_opcodes[opcode].keys[target->instruction_set] < AMDGPU_ABSENT_KEY;
}

// The shortest format of an opcode that the target offers. RDNA has only VOP3 for v_add_co_u32 and
// for 16-bit integer arithmetic.
static inline enum amdgpu_format amdgpu_format_of(const struct target *target,
                                                  enum amdgpu_opcode opcode) {
  return amdgpu_opcodes[opcode].keys[target->instruction_set] / AMDGPU_NUMBERS_PER_FORMAT;
}

static inline unsigned amdgpu_number_of(const struct target *target, enum amdgpu_opcode opcode) {
  return amdgpu_opcodes[opcode].keys[target->instruction_set] % AMDGPU_NUMBERS_PER_FORMAT;
}

// An MFMA gives `blocks` products, each of a `size` x `depth` and a `depth` x `size` matrix.
struct amdgpu_matrix_shape {
  uint8_t size;
  uint8_t depth;
  uint8_t blocks;
  uint8_t passes; // of four cycles
};

struct amdgpu_matrix_shape amdgpu_matrix_shape(enum amdgpu_opcode opcode);

// A vector comparison is true when its operands stand in one of the relations that it names.
enum amdgpu_relation {
  AMDGPU_LESS = 1,
  AMDGPU_EQUAL = 2,
  AMDGPU_GREATER = 4,
  AMDGPU_UNORDERED = 8,
};

// For any v_cmp or v_cmpx but the class tests.
unsigned amdgpu_relations(enum amdgpu_opcode opcode);
unsigned amdgpu_type_size(enum amdgpu_type type); // in registers
// The same, but a lane mask has the target's wave size.
unsigned amdgpu_operand_size(const struct target *target, enum amdgpu_type type);
bool amdgpu_type_is_float(enum amdgpu_type type);
// AMDGPU_INVALID when there is none.
enum amdgpu_opcode amdgpu_find_opcode(const struct target *target, enum amdgpu_format format,
                                      unsigned number);

#endif

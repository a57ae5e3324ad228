// One AMDGPU instruction, apart from its bit layout, and the ways to and from bytes and text.
#ifndef ISA_AMDGPU_INSTRUCTION_H
#define ISA_AMDGPU_INSTRUCTION_H

#include "isa/amdgpu/opcode.h"
#include "isa/target.h"
#include "support/text.h"

// The hardware's own nine-bit source codes. They name destinations and memory operands too.
// M0 and NULL have these codes on RDNA3 as well, whose encodings swap them.
enum amdgpu_operand_code {
  AMDGPU_SGPR0 = 0,
  AMDGPU_SGPR_COUNT = 102, // on GFX9; see amdgpu_sgpr_count
  AMDGPU_FLAT_SCRATCH = 102,
  AMDGPU_XNACK_MASK = 104,
  AMDGPU_VCC = 106,
  AMDGPU_TTMP0 = 108,
  AMDGPU_M0 = 124,
  AMDGPU_NULL = 125, // RDNA: reads 0 at any size, and discards what is written
  AMDGPU_EXEC = 126,
  AMDGPU_ZERO = 128,      // 0 to 64
  AMDGPU_MINUS_ONE = 193, // -1 to -16
  AMDGPU_SHARED_BASE = 235,
  AMDGPU_SHARED_LIMIT = 236,
  AMDGPU_PRIVATE_BASE = 237,
  AMDGPU_PRIVATE_LIMIT = 238,
  AMDGPU_HALF = 240, // 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1 / (2 pi)
  AMDGPU_VCCZ = 251,
  AMDGPU_EXECZ = 252,
  AMDGPU_SCC = 253,
  AMDGPU_LITERAL = 255,
  AMDGPU_VGPR0 = 256,
  AMDGPU_VGPR_COUNT = 256,
  AMDGPU_AGPR0 = 512, // accumulation registers, which other bits of an encoding select
  AMDGPU_CODE_COUNT = 768,
};

enum amdgpu_modifier {
  AMDGPU_NEGATE = 1,   // after AMDGPU_ABSOLUTE; in VOP3P, of the low result's input
  AMDGPU_ABSOLUTE = 2, // VOP3P's neg_hi, which is an absolute value only for v_mad_mix*
  AMDGPU_NEGATE_HIGH = AMDGPU_ABSOLUTE,
  AMDGPU_SIGN_EXTEND = 4,  // SDWA
  AMDGPU_OP_SEL = 8,       // the high half, also of a destination; RDNA3 has it in every format
  AMDGPU_OP_SEL_HIGH = 16, // VOP3P sets it on a source that is absent
};

struct amdgpu_operand {
  uint16_t code;
  uint8_t size; // in registers; 0 where the instruction has no such operand
  uint8_t modifiers;
};

// Where a memory instruction keeps its sources.
enum amdgpu_memory_source {
  AMDGPU_ADDRESS, // VGPRs: MUBUF's index comes before its offset; on GFX9, MIMG's size is the least
                  // possible
  AMDGPU_DATA,    // VGPRs
  AMDGPU_BASE,    // SGPRs: sbase, saddr or the resource descriptor
  AMDGPU_SECOND_DATA = AMDGPU_BASE, // DS
  AMDGPU_SCALAR_OFFSET,             // SMEM and MUBUF
  AMDGPU_SAMPLER = AMDGPU_SCALAR_OFFSET,
  AMDGPU_SOURCE_COUNT,
};

enum amdgpu_flag {
  AMDGPU_CLAMP = 1 << 0,
  AMDGPU_BOUND_CONTROL = 1 << 1, // DPP: a lane with no source reads 0, and is not disabled
  AMDGPU_GLC = 1 << 2,           // on an atomic: it has a destination
  AMDGPU_SLC = 1 << 3,
  AMDGPU_OFFSET_ENABLE = 1 << 4, // MUBUF's offen; on SMEM: `immediate` is encoded
  AMDGPU_INDEX_ENABLE = 1 << 5,
  AMDGPU_UNNORMALIZED = 1 << 6, // MIMG
  AMDGPU_ARRAY = 1 << 7,
  AMDGPU_D16 = 1 << 8,
  AMDGPU_A16 = 1 << 9, // the coordinates are packed halves
  AMDGPU_DLC = 1 << 10,
  AMDGPU_FETCH_INACTIVE = 1 << 11, // DPP; v_permlane has it as the first source's op_sel, and bound
                                   // control as the second's
  AMDGPU_DPP8 = 1 << 12,           // DPP: `dpp8_lanes` is in use, and not `dpp`
  AMDGPU_LONG_DPP = 1 << 13,       // RDNA3: DPP extends VOP3 or VOP3P
  AMDGPU_SCATTERED = 1 << 14,      // MIMG's NSA form: each address is a VGPR of its own
};

// RDNA's MIMG names the image's kind, where GFX9's has AMDGPU_ARRAY.
enum amdgpu_dimension {
  AMDGPU_1D,
  AMDGPU_2D,
  AMDGPU_3D,
  AMDGPU_CUBE,
  AMDGPU_1D_ARRAY,
  AMDGPU_2D_ARRAY,
  AMDGPU_2D_MSAA,
  AMDGPU_2D_MSAA_ARRAY,
};

enum amdgpu_output_scale { AMDGPU_TIMES_1, AMDGPU_TIMES_2, AMDGPU_TIMES_4, AMDGPU_TIMES_HALF };

enum amdgpu_select {
  AMDGPU_BYTE_0,
  AMDGPU_BYTE_1,
  AMDGPU_BYTE_2,
  AMDGPU_BYTE_3,
  AMDGPU_WORD_0,
  AMDGPU_WORD_1,
  AMDGPU_DWORD,
};

enum amdgpu_unused { AMDGPU_UNUSED_PAD, AMDGPU_UNUSED_SEXT, AMDGPU_UNUSED_PRESERVE };

enum amdgpu_dpp_control {
  AMDGPU_DPP_QUAD_PERMUTE = 0x000,    // plus two bits for each of four lanes
  AMDGPU_DPP_ROW_SHIFT_LEFT = 0x100,  // plus 1 to 15: lane n reads lane n + count
  AMDGPU_DPP_ROW_SHIFT_RIGHT = 0x110, // plus 1 to 15
  AMDGPU_DPP_ROW_ROTATE_RIGHT = 0x120,
  AMDGPU_DPP_WAVE_SHIFT_LEFT = 0x130,
  AMDGPU_DPP_WAVE_ROTATE_LEFT = 0x134,
  AMDGPU_DPP_WAVE_SHIFT_RIGHT = 0x138,
  AMDGPU_DPP_WAVE_ROTATE_RIGHT = 0x13c,
  AMDGPU_DPP_ROW_MIRROR = 0x140,
  AMDGPU_DPP_ROW_HALF_MIRROR = 0x141,
  AMDGPU_DPP_ROW_BROADCAST_15 = 0x142,
  AMDGPU_DPP_ROW_BROADCAST_31 = 0x143, // RDNA has none from the wave shifts to here but the mirrors
  AMDGPU_DPP_ROW_SHARE = 0x150, // plus the lane of its row that each reads; gfx90a's row_newbcast
  AMDGPU_DPP_ROW_XOR = 0x160,   // RDNA: plus a mask of four bits
};

enum { AMDGPU_DEALLOCATE_VGPRS = 3 }; // RDNA3's s_sendmsg
enum { AMDGPU_MOST_ADDRESSES = 5 };   // of a scattered MIMG

// Operands that an encoding only implies are spelled out, so that every encoding of an opcode
// looks the same: VCC as a comparison's destination, as `carry`, as the third source of
// v_cndmask and v_addc and as the fourth of v_div_fmas; the destination as the third source of
// v_mac; the literal of v_madmk and v_madak in its place in a * b + c. s_cmpk and s_setreg have a
// source and no destination. EXEC, SCC and M0 are left to the opcode's properties, but RDNA's
// v_cmpx, which writes nothing else, has EXEC as its destination.
struct amdgpu_instruction {
  uint16_t opcode; // enum amdgpu_opcode
  uint8_t format;  // enum amdgpu_format: the encoding in use
  uint8_t size;    // in bytes; set by decoding, not read by encoding
  struct amdgpu_operand destination;
  struct amdgpu_operand carry;
  struct amdgpu_operand sources[AMDGPU_SOURCE_COUNT];
  // The literal; a memory offset in bytes; or the 16 bits of SOPK and SOPP, sign-extended.
  int32_t immediate;
  uint16_t flags;       // enum amdgpu_flag
  uint8_t output_scale; // enum amdgpu_output_scale
  uint8_t data_mask;    // MIMG
  union {
    struct {
      uint8_t destination_select; // enum amdgpu_select
      uint8_t unused;             // enum amdgpu_unused
      uint8_t source_select[2];
    } sdwa;
    struct {
      uint16_t control; // enum amdgpu_dpp_control
      uint8_t row_mask;
      uint8_t bank_mask;
    } dpp;
    uint32_t dpp8_lanes; // three bits for each of eight lanes
    struct {
      uint8_t dimension; // enum amdgpu_dimension
      uint8_t
          addresses[AMDGPU_MOST_ADDRESSES - 1]; // the numbers of scattered VGPRs after the first
    } image;
    struct {
      uint8_t broadcast_size;  // cbsz
      uint8_t broadcast_block; // abid
      uint8_t lane_pattern;    // blgp
    } matrix;
    struct { // VOPD's second half, for amdgpu_split_dual
      uint16_t opcode;
      uint16_t destination;
      uint16_t sources[2];
    } dual;
    uint32_t register_value; // the literal of s_setreg_imm32_b32
  };
};

_Static_assert(sizeof(struct amdgpu_instruction) == 44, "instructions are kept by the million");

enum { AMDGPU_LONGEST_INSTRUCTION = 3 }; // in dwords

// True of accumulation registers too.
static inline bool amdgpu_is_vgpr(unsigned code) {
  return code >= AMDGPU_VGPR0;
}

static inline bool amdgpu_is_agpr(unsigned code) {
  return code >= AMDGPU_AGPR0;
}

static inline bool amdgpu_is_rdna(const struct target *target) {
  return target->generation >= 100;
}

static inline bool amdgpu_is_rdna3(const struct target *target) {
  return target->generation >= 110;
}

// RDNA has SGPRs where GFX9 has flat scratch and the XNACK mask.
static inline unsigned amdgpu_sgpr_count(const struct target *target) {
  return amdgpu_is_rdna(target) ? AMDGPU_VCC : AMDGPU_SGPR_COUNT;
}

// An SGPR or a special register such as VCC, M0 or EXEC.
static inline bool amdgpu_is_scalar_register(unsigned code) {
  return code < AMDGPU_ZERO;
}

static inline bool amdgpu_is_inline_constant(unsigned code) {
  return (code >= AMDGPU_ZERO && code < AMDGPU_MINUS_ONE + 16) ||
         (code >= AMDGPU_HALF && code <= AMDGPU_HALF + 8);
}

static inline bool amdgpu_is_scalar_alu(enum amdgpu_format format) {
  return format <= AMDGPU_SOPP;
}

static inline bool amdgpu_is_vector_alu(enum amdgpu_format format) {
  return format >= AMDGPU_VOP2 && format <= AMDGPU_DPP;
}

static inline bool amdgpu_is_memory(enum amdgpu_format format) {
  return !amdgpu_is_scalar_alu(format) && !amdgpu_is_vector_alu(format);
}

// Not DS.
static inline bool amdgpu_is_vector_memory(enum amdgpu_format format) {
  return format >= AMDGPU_MUBUF;
}

// Its third source is its destination, and is not encoded.
static inline bool amdgpu_accumulates(enum amdgpu_opcode opcode) {
  return amdgpu_has(opcode, AMDGPU_ACCUMULATES);
}

static inline bool amdgpu_permutes_rows(enum amdgpu_opcode opcode) {
  return opcode == AMDGPU_V_PERMLANE16_B32 || opcode == AMDGPU_V_PERMLANEX16_B32;
}

// The last part of its address is a level of detail.
static inline bool amdgpu_takes_level(enum amdgpu_opcode opcode) {
  return opcode == AMDGPU_IMAGE_LOAD_MIP || opcode == AMDGPU_IMAGE_STORE_MIP ||
         opcode == AMDGPU_IMAGE_SAMPLE_L;
}

static inline bool amdgpu_shifts_64_bits(enum amdgpu_opcode opcode) {
  return opcode == AMDGPU_V_LSHLREV_B64 || opcode == AMDGPU_V_LSHRREV_B64 ||
         opcode == AMDGPU_V_ASHRREV_I64;
}

// DS's compare and swap, whose data is the value to compare with.
static inline bool amdgpu_compares_and_stores(enum amdgpu_opcode opcode) {
  return opcode == AMDGPU_DS_CMPST_B32 || opcode == AMDGPU_DS_CMPST_RTN_B32 ||
         opcode == AMDGPU_DS_CMPST_B64 || opcode == AMDGPU_DS_CMPST_RTN_B64 ||
         opcode == AMDGPU_DS_CMPST_F32 || opcode == AMDGPU_DS_CMPST_RTN_F32 ||
         opcode == AMDGPU_DS_CMPST_F64 || opcode == AMDGPU_DS_CMPST_RTN_F64;
}

// The byte offset that a branch at `offset` goes to.
static inline int64_t amdgpu_branch_target(const struct amdgpu_instruction *branch,
                                           uint64_t offset) {
  return (int64_t)offset + 4 + (int64_t)branch->immediate * 4;
}

// The bits that an inline constant, or AMDGPU_LITERAL with `literal`, gives an operand of `type`.
uint64_t amdgpu_constant_value(unsigned code, enum amdgpu_type type, uint32_t literal);
// The inline constant with these bits, or AMDGPU_LITERAL when there is none.
unsigned amdgpu_constant_code(uint64_t bits, enum amdgpu_type type);

// How many address VGPRs RDNA's MIMG reads. A scattered one has size 1 in its address operand.
unsigned amdgpu_image_address_count(const struct amdgpu_instruction *instruction);
// The code of one of those, scattered or not.
static inline unsigned amdgpu_image_address(const struct amdgpu_instruction *instruction,
                                            unsigned index) {
  return index > 0 && (instruction->flags & AMDGPU_SCATTERED)
             ? (unsigned)AMDGPU_VGPR0 + instruction->image.addresses[index - 1]
             : instruction->sources[AMDGPU_ADDRESS].code + index;
}

// The registers that an instruction names, whatever its format: those that it writes, then those
// that it reads. A destination that it also reads, or keeps a part of, is among both.
struct amdgpu_registers {
  uint8_t written_count;
  uint8_t count;
  struct amdgpu_operand items[10];
};

void amdgpu_list_registers(const struct amdgpu_instruction *instruction,
                           struct amdgpu_registers *registers);

static inline bool amdgpu_overlap(struct amdgpu_operand first, struct amdgpu_operand second) {
  return first.size && second.size && first.code < second.code + second.size &&
         second.code < first.code + first.size;
}

// VOPD as two instructions in their short formats, which both read before either writes.
void amdgpu_split_dual(const struct amdgpu_instruction *dual, struct amdgpu_instruction halves[2]);
// Returns false where the opcodes, in this order, or their registers or literals allow no VOPD.
bool amdgpu_join_dual(const struct target *target, const struct amdgpu_instruction halves[2],
                      struct amdgpu_instruction *dual);

// Lane masks have the wave size of `target`, here and wherever one is passed.
// Returns false for an unknown, malformed or truncated instruction.
bool amdgpu_decode(const struct target *target, const uint8_t *bytes, size_t size,
                   struct amdgpu_instruction *instruction);
// Returns the number of dwords, or 0 where an operand's register file, number or value does not fit
// its field, or a modifier or flag has none. The instruction must obey the rules of
// isa/amdgpu/rules.h.
unsigned amdgpu_encode(const struct target *target, const struct amdgpu_instruction *instruction,
                       uint32_t words[AMDGPU_LONGEST_INSTRUCTION]);

// In the syntax of llvm-mc, with no newline.
void amdgpu_print(struct text *text, const struct target *target,
                  const struct amdgpu_instruction *instruction);
// Prints a line for each instruction, with labels, which llvm-mc assembles to the same bytes.
// `address` is that of the first byte, and keeps the labels of several ranges apart.
void amdgpu_disassemble(struct text *text, const struct target *target, const uint8_t *bytes,
                        size_t size, uint64_t address);

// Cycles for which one wave's instruction occupies its unit.
unsigned amdgpu_issue_cycles(const struct target *target,
                             const struct amdgpu_instruction *instruction);

#endif

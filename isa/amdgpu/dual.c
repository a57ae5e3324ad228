// VOPD, RDNA3's pair of instructions in one. The first half is kept as any instruction is, and the
// second as its fields.
#include "isa/amdgpu/layout.h"
#include "isa/amdgpu/rules.h"
#include "support/bits.h"

// By their numbers in VOPD. Those from 16 on can only be the second half.
static const uint16_t opcodes[32] = {
    AMDGPU_V_FMAC_F32,      AMDGPU_V_FMAAK_F32,      AMDGPU_V_FMAMK_F32,   AMDGPU_V_MUL_F32,
    AMDGPU_V_ADD_F32,       AMDGPU_V_SUB_F32,        AMDGPU_V_SUBREV_F32,  AMDGPU_V_MUL_LEGACY_F32,
    AMDGPU_V_MOV_B32,       AMDGPU_V_CNDMASK_B32,    AMDGPU_V_MAX_F32,     AMDGPU_V_MIN_F32,
    AMDGPU_V_DOT2C_F32_F16, [16] = AMDGPU_V_ADD_U32, AMDGPU_V_LSHLREV_B32, AMDGPU_V_AND_B32};

enum { FIRST_HALF_NUMBERS = 16, SIGNATURE = 0x32 };

static unsigned number_of(enum amdgpu_opcode opcode) {
  unsigned number = 0;
  while (number < ARRAY_LENGTH(opcodes) && opcodes[number] != opcode) {
    number++;
  }
  return number;
}

static struct amdgpu_instruction make_half(enum amdgpu_opcode opcode, unsigned destination,
                                           const uint16_t fields[2], int32_t literal) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[opcode];
  bool has_second = info->sources[1] != AMDGPU_TYPE_NONE;
  struct amdgpu_instruction half = {
      .opcode = opcode,
      .format = info->format,
      .destination = {.code = destination, .size = 1},
      .sources = {{.code = fields[0], .size = 1},
                  {.code = has_second ? fields[1] : 0, .size = has_second},
                  {.size = info->sources[2] != AMDGPU_TYPE_NONE}},
      .immediate = literal};
  amdgpu_complete_third_source(&half);
  return half;
}

// The code in the field for a VGPR.
static unsigned second_field(const struct amdgpu_instruction *half) {
  return half->sources[amdgpu_has(half->opcode, AMDGPU_LITERAL_FACTOR) ? 2 : 1].code;
}

static bool has_literal(const struct amdgpu_instruction *half) {
  return half->sources[0].code == AMDGPU_LITERAL ||
         amdgpu_has(half->opcode, AMDGPU_LITERAL_FACTOR | AMDGPU_LITERAL_ADDEND);
}

static void pack(const struct amdgpu_instruction halves[2], struct amdgpu_instruction *dual) {
  struct amdgpu_instruction packed = halves[0];
  packed.format = AMDGPU_VOPD;
  packed.immediate = has_literal(&halves[0])   ? halves[0].immediate
                     : has_literal(&halves[1]) ? halves[1].immediate
                                               : 0;
  packed.dual.opcode = halves[1].opcode;
  packed.dual.destination = halves[1].destination.code;
  packed.dual.sources[0] = halves[1].sources[0].code;
  packed.dual.sources[1] = second_field(&halves[1]);
  *dual = packed;
}

void amdgpu_split_dual(const struct amdgpu_instruction *dual, struct amdgpu_instruction halves[2]) {
  uint16_t fields[2] = {dual->sources[0].code, second_field(dual)};
  halves[0] = make_half(dual->opcode, dual->destination.code, fields, dual->immediate);
  halves[1] =
      make_half(dual->dual.opcode, dual->dual.destination, dual->dual.sources, dual->immediate);
}

const char *amdgpu_broken_dual_rule(const struct target *target,
                                    const struct amdgpu_instruction halves[2]) {
  if (target->wave_size != 32) {
    return "only wave32 issues two instructions as one";
  }
  if (halves[0].destination.code % 2 == halves[1].destination.code % 2) {
    return "one destination of a dual instruction must be even and the other odd";
  }
  struct amdgpu_operand sources[6];
  for (unsigned index = 0; index < 3; index++) {
    unsigned first = (sources[index] = halves[0].sources[index]).code;
    unsigned second = (sources[3 + index] = halves[1].sources[index]).code;
    unsigned banks = index < 2 ? 4 : 2;
    if (amdgpu_is_vgpr(first) && amdgpu_is_vgpr(second) && first % banks == second % banks) {
      return "the halves of a dual instruction read the same source from one VGPR bank";
    }
  }
  return amdgpu_scalar_values(sources, ARRAY_LENGTH(sources)) > 2
             ? "a dual instruction reads at most two SGPRs or literals"
             : NULL;
}

bool amdgpu_join_dual(const struct target *target, const struct amdgpu_instruction halves[2],
                      struct amdgpu_instruction *dual) {
  if (!amdgpu_is_rdna3(target) || halves[0].format > AMDGPU_VOP1 ||
      halves[1].format > AMDGPU_VOP1 || number_of(halves[0].opcode) >= FIRST_HALF_NUMBERS ||
      number_of(halves[1].opcode) == ARRAY_LENGTH(opcodes) ||
      (has_literal(&halves[0]) && has_literal(&halves[1]) &&
       halves[0].immediate != halves[1].immediate) ||
      amdgpu_broken_dual_rule(target, halves)) {
    return false;
  }
  pack(halves, dual);
  return true;
}

static void read_sources(uint32_t word, uint16_t fields[2]) {
  fields[0] = amdgpu_swap_code(word & low_bits(9));
  fields[1] = AMDGPU_VGPR0 + (word >> 9 & low_bits(8));
}

static uint64_t write_sources(unsigned first, unsigned second) {
  return amdgpu_swap_code(first) | second % AMDGPU_VGPR_COUNT << 9;
}

// The second destination's lowest bit is left out, being the opposite of the first's.
bool amdgpu_decode_dual(uint64_t bits, uint32_t literal, struct amdgpu_instruction *dual) {
  unsigned numbers[2] = {bits >> 22 & 15, bits >> 17 & 31};
  unsigned destinations[2] = {bits >> 56, (bits >> 48 & 0xfe) | (~bits >> 56 & 1)};
  struct amdgpu_instruction halves[2];
  for (unsigned index = 0; index < 2; index++) {
    uint16_t fields[2];
    read_sources(bits >> 32 * index, fields);
    halves[index] = make_half(opcodes[numbers[index]], AMDGPU_VGPR0 + destinations[index], fields,
                              (int32_t)literal);
  }
  pack(halves, dual);
  return halves[0].opcode != AMDGPU_INVALID && halves[1].opcode != AMDGPU_INVALID;
}

static bool has_vgprs(enum amdgpu_opcode opcode, unsigned destination, unsigned second) {
  return destination / AMDGPU_VGPR_COUNT == 1 &&
         (second / AMDGPU_VGPR_COUNT == 1 || opcode == AMDGPU_V_MOV_B32);
}

uint64_t amdgpu_encode_dual(const struct amdgpu_instruction *dual, bool *fits) {
  *fits &= has_vgprs(dual->opcode, dual->destination.code, second_field(dual)) &&
           has_vgprs(dual->dual.opcode, dual->dual.destination, dual->dual.sources[1]);
  return write_sources(dual->sources[0].code, second_field(dual)) |
         number_of(dual->dual.opcode) << 17 | number_of(dual->opcode) << 22 |
         (uint32_t)SIGNATURE << 26 |
         write_sources(dual->dual.sources[0], dual->dual.sources[1]) << 32 |
         (uint64_t)(dual->dual.destination & 0xfe) << 48 |
         (uint64_t)(dual->destination.code & 0xff) << 56;
}

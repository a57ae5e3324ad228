// The bit fields of each encoding, for encoding.c and dual.c.
#ifndef ISA_AMDGPU_LAYOUT_H
#define ISA_AMDGPU_LAYOUT_H

#include "isa/amdgpu/instruction.h"

// Each format has a layout, and some opcodes have one of these in its place.
enum {
  AMDGPU_LAYOUT_VOP3B = AMDGPU_FORMAT_COUNT, // VOP3 that writes a carry
  AMDGPU_LAYOUT_SDWAB,                       // SDWA that compares
  AMDGPU_LAYOUT_DPP8,
  AMDGPU_LAYOUT_LONG_DPP, // leaves the modifiers to VOP3
  AMDGPU_LAYOUT_ACCUMULATOR_MOVE,
  AMDGPU_LAYOUT_SCATTERED, // the dword that follows MIMG
  AMDGPU_LAYOUT_COUNT,
};

struct amdgpu_field {
  uint8_t kind;
  uint8_t position;
  uint8_t width;
  uint8_t slot;
  uint16_t detail;
};

struct amdgpu_layout {
  uint32_t signature;
  uint8_t signature_width; // at the top of the first dword; 0 where the target lacks the format
  uint8_t number_position;
  uint8_t number_width;
  uint8_t dwords;
  struct amdgpu_field fields[22];
};

const struct amdgpu_layout *amdgpu_layout(const struct target *target, unsigned layout);
// The dword that extends an instruction is passed as the upper half of `bits`.
void amdgpu_read_fields(const struct target *target, const struct amdgpu_layout *layout,
                        uint64_t bits, struct amdgpu_instruction *instruction);
// Clears `fits` where a field cannot hold its operand's register file, number or value. Takes the
// modifiers and flags that it writes out of `instruction`, which leaves those that have no field.
uint64_t amdgpu_write_fields(const struct amdgpu_layout *layout,
                             struct amdgpu_instruction *instruction, bool *fits);

// Spells out the third source of a VOP2 opcode, which its encodings only imply.
void amdgpu_complete_third_source(struct amdgpu_instruction *instruction);

// RDNA3's encodings swap M0 and NULL.
static inline unsigned amdgpu_swap_code(unsigned code) {
  return code / 2 == AMDGPU_M0 / 2 ? code ^ 1 : code;
}

bool amdgpu_decode_dual(uint64_t bits, uint32_t literal, struct amdgpu_instruction *dual);
uint64_t amdgpu_encode_dual(const struct amdgpu_instruction *dual, bool *fits);
const char *amdgpu_broken_dual_rule(const struct target *target,
                                    const struct amdgpu_instruction halves[2]);

// Appends the opcode's name as the target spells it, with no suffix for the encoding.
void amdgpu_append_name(struct text *text, const struct target *target, enum amdgpu_opcode opcode,
                        enum amdgpu_format format);

// Whether RDNA3 names half of a VGPR as this operand: a source by its index, or else the
// destination.
bool amdgpu_names_half(const struct target *target, enum amdgpu_opcode opcode, unsigned source);

#endif

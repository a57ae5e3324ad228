// What the target's own parts of the machine IR mean on AMDGPU.
//
// An instruction's results are its destination and its carry, and its sources are in the places
// that struct amdgpu_instruction gives them; an image's scattered addresses follow. An operand of
// size 0 is absent.
#ifndef BACKEND_AMDGPU_MACHINE_H
#define BACKEND_AMDGPU_MACHINE_H

#include "backend/machine.h"
#include "isa/amdgpu/instruction.h"

enum { AMDGPU_LARGEST_WAVE = 64, AMDGPU_LARGEST_TUPLE = 32 };

// An operand's kind. For a value, that is its file.
enum amdgpu_kind {
  AMDGPU_SCALAR_FILE,
  AMDGPU_VECTOR_FILE,
  AMDGPU_ACCUMULATOR_FILE,
  AMDGPU_FILE_COUNT,
  AMDGPU_KIND_CODE = AMDGPU_FILE_COUNT, // `immediate` is a special register or an inline constant
  AMDGPU_KIND_LITERAL,
};

// Neither is ever live between blocks.
enum amdgpu_state {
  AMDGPU_SCC_STATE = MACHINE_FIRST_PASSING_STATE,
  AMDGPU_VCC_STATE = MACHINE_FIRST_PASSING_STATE << 1,
};

enum amdgpu_pseudo_opcode {
  AMDGPU_NOTHING = AMDGPU_OPCODE_COUNT, // the entry, or what turned out not to be needed
  AMDGPU_OBJECT_ADDRESS,                // of the ir_object at details.pointer
  AMDGPU_CALL,                          // of the amdgpu_routine at details.pointer
  AMDGPU_RETURN,
  // Updates its first result, in the lanes of the mask that is its third source, with its first
  // source from the lane that its second names. Its other results are a mask and an SGPR to use.
  AMDGPU_FETCH_LANES,
};

// A call passes its arguments and results from v0 up, and the return address here.
enum { AMDGPU_RETURN_ADDRESS = 0, AMDGPU_MOST_CALL_VGPRS = 32 };

struct amdgpu_details {
  int32_t immediate; // also the lanes of DPP8, and the three bytes that control an MFMA
  uint16_t flags;
  uint16_t dpp_control;
  uint8_t skipped_rows; // DPP
  uint8_t skipped_banks;
  uint8_t format;
  uint8_t data_mask;
  uint8_t dimension; // MIMG on RDNA
};

_Static_assert(sizeof(struct amdgpu_details) <= sizeof(((struct machine_instruction *)0)->details),
               "the details fit in an instruction");

// The part that SDWA reads is above an operand's other modifiers, where 0 stands for all of it.
static inline uint16_t amdgpu_select_modifier(enum amdgpu_select select) {
  return (select ^ AMDGPU_DWORD) << 8;
}

static inline enum amdgpu_select amdgpu_select_of(struct machine_operand operand) {
  return operand.modifiers >> 8 ^ AMDGPU_DWORD;
}

static inline unsigned amdgpu_opcode_of(const struct machine_instruction *instruction) {
  return instruction->opcode < MACHINE_FIRST_TARGET_OPCODE
             ? AMDGPU_INVALID
             : instruction->opcode - MACHINE_FIRST_TARGET_OPCODE;
}

static inline struct amdgpu_details
amdgpu_details_of(const struct machine_instruction *instruction) {
  struct amdgpu_details details;
  memcpy(&details, &instruction->details, sizeof details);
  return details;
}

static inline void amdgpu_set_details(struct machine_instruction *instruction,
                                      struct amdgpu_details details) {
  memcpy(&instruction->details, &details, sizeof details);
}

#endif

// Works out what a memory instruction moves, and which function forms its addresses.
#include "sim/amdgpu/transfer.h"

// The loads and stores of less than a dword.
//   in FLAT and MUBUF, in DS, bytes, part of the register, is signed
#define SMALL_TRANSFERS(X)                                                                         \
  X(LOAD_UBYTE, READ_U8, 1, WHOLE, false)                                                          \
  X(LOAD_SBYTE, READ_I8, 1, WHOLE, true)                                                           \
  X(LOAD_USHORT, READ_U16, 2, WHOLE, false)                                                        \
  X(LOAD_SSHORT, READ_I16, 2, WHOLE, true)                                                         \
  X(LOAD_UBYTE_D16, READ_U8_D16, 1, LOW_HALF, false)                                               \
  X(LOAD_UBYTE_D16_HI, READ_U8_D16_HI, 1, HIGH_HALF, false)                                        \
  X(LOAD_SBYTE_D16, READ_I8_D16, 1, LOW_HALF, true)                                                \
  X(LOAD_SBYTE_D16_HI, READ_I8_D16_HI, 1, HIGH_HALF, true)                                         \
  X(LOAD_SHORT_D16, READ_U16_D16, 2, LOW_HALF, false)                                              \
  X(LOAD_SHORT_D16_HI, READ_U16_D16_HI, 2, HIGH_HALF, false)                                       \
  X(STORE_BYTE, WRITE_B8, 1, WHOLE, false)                                                         \
  X(STORE_BYTE_D16_HI, WRITE_B8_D16_HI, 1, HIGH_HALF, false)                                       \
  X(STORE_SHORT, WRITE_B16, 2, WHOLE, false)                                                       \
  X(STORE_SHORT_D16_HI, WRITE_B16_D16_HI, 2, HIGH_HALF, false)

static const struct transfer small_transfers[AMDGPU_OPCODE_COUNT] = {
#define ROW(opcode, bytes, register_part, signed_)                                                 \
  [opcode] = {.size = (bytes), .part = PART_##register_part, .is_signed = (signed_)},
#define X(name, local_name, ...)                                                                   \
  ROW(AMDGPU_FLAT_##name, __VA_ARGS__)                                                             \
  ROW(AMDGPU_BUFFER_##name, __VA_ARGS__) ROW(AMDGPU_DS_##local_name, __VA_ARGS__)
    SMALL_TRANSFERS(X)
#undef X
#undef ROW
};

// Each enum sim_atomic plus one.
static const uint8_t atomics[AMDGPU_OPCODE_COUNT] = {
#define ROW(opcode, atomic) [AMDGPU_##opcode] = SIM_ATOMIC_##atomic + 1,
#define MEMORY(name, atomic)                                                                       \
  ROW(FLAT_ATOMIC_##name, atomic)                                                                  \
  ROW(FLAT_ATOMIC_##name##_X2, atomic)                                                             \
  ROW(BUFFER_ATOMIC_##name, atomic) ROW(BUFFER_ATOMIC_##name##_X2, atomic)
#define LOCAL(name, type, atomic)                                                                  \
  ROW(DS_##name##_##type##32, atomic)                                                              \
  ROW(DS_##name##_##type##64, atomic)                                                              \
  ROW(DS_##name##_RTN_##type##32, atomic) ROW(DS_##name##_RTN_##type##64, atomic)
    // clang-format off
    MEMORY(ADD, ADD) LOCAL(ADD, U, ADD)
    MEMORY(SUB, SUBTRACT) LOCAL(SUB, U, SUBTRACT)
    MEMORY(AND, AND) LOCAL(AND, B, AND)
    MEMORY(OR, OR) LOCAL(OR, B, OR)
    MEMORY(XOR, XOR) LOCAL(XOR, B, XOR)
    MEMORY(SMIN, SIGNED_MINIMUM) LOCAL(MIN, I, SIGNED_MINIMUM)
    MEMORY(SMAX, SIGNED_MAXIMUM) LOCAL(MAX, I, SIGNED_MAXIMUM)
    MEMORY(UMIN, UNSIGNED_MINIMUM) LOCAL(MIN, U, UNSIGNED_MINIMUM)
    MEMORY(UMAX, UNSIGNED_MAXIMUM) LOCAL(MAX, U, UNSIGNED_MAXIMUM)
    MEMORY(INC, WRAPPING_INCREMENT) LOCAL(INC, U, WRAPPING_INCREMENT)
    MEMORY(DEC, WRAPPING_DECREMENT) LOCAL(DEC, U, WRAPPING_DECREMENT)
    MEMORY(CMPSWAP, COMPARE_EXCHANGE) LOCAL(CMPST, B, COMPARE_EXCHANGE)
    MEMORY(SWAP, EXCHANGE) ROW(DS_WRXCHG_RTN_B32, EXCHANGE) ROW(DS_WRXCHG_RTN_B64, EXCHANGE)
    LOCAL(RSUB, U, REVERSE_SUBTRACT)
    LOCAL(MIN, F, FLOAT_MINIMUM)
    LOCAL(MAX, F, FLOAT_MAXIMUM)
    LOCAL(CMPST, F, FLOAT_COMPARE_EXCHANGE)
    LOCAL(ADD, F, FLOAT_ADD)
    ROW(FLAT_ATOMIC_ADD_F32, FLOAT_ADD) ROW(FLAT_ATOMIC_ADD_F64, FLOAT_ADD)
    ROW(FLAT_ATOMIC_FMIN, FLOAT_MINIMUM) ROW(FLAT_ATOMIC_FMIN_X2, FLOAT_MINIMUM)
    ROW(FLAT_ATOMIC_FMAX, FLOAT_MAXIMUM) ROW(FLAT_ATOMIC_FMAX_X2, FLOAT_MAXIMUM)
    ROW(FLAT_ATOMIC_MIN_F64, FLOAT_MINIMUM) ROW(FLAT_ATOMIC_MAX_F64, FLOAT_MAXIMUM)
// clang-format on
#undef ROW
#undef MEMORY
#undef LOCAL
};

// Returns false for an atomic that has no model.
static bool describe_transfer(enum amdgpu_opcode opcode, struct transfer *transfer) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[opcode];
  *transfer = small_transfers[opcode];
  bool has_two = amdgpu_has(opcode, AMDGPU_TWO_OFFSETS);
  if (!transfer->size) {
    // Where there is a result it gives the size, since a compare-and-swap's data holds two values.
    transfer->size = info->destination != AMDGPU_TYPE_NONE
                         ? amdgpu_type_size(info->destination) * sizeof(uint32_t) >> has_two
                         : amdgpu_type_size(info->sources[AMDGPU_DATA]) * sizeof(uint32_t);
  }
  if (has_two) {
    transfer->offset_scale = strstr(info->name, "ST64") ? 64 : 1;
  }
  transfer->atomic = atomics[opcode] - 1;
  return atomics[opcode] || !amdgpu_has(opcode, AMDGPU_ATOMIC);
}

// A buffer instruction's name ends in its channels.
static void describe_texel(const struct amdgpu_instruction *instruction,
                           struct transfer *transfer) {
  const char *name = amdgpu_opcodes[instruction->opcode].name;
  bool has_halves = instruction->flags & AMDGPU_D16 || strstr(name, "_D16_");
  *transfer = (struct transfer){
      .part = has_halves ? PART_LOW_HALF : PART_WHOLE,
      .channel_mask = instruction->format == AMDGPU_MIMG ? instruction->data_mask
                                                         : low_bits(strlen(strrchr(name, '_') + 1)),
  };
}

operation_function *sim_amdgpu_select_memory(const struct target *target,
                                             struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  enum amdgpu_opcode opcode = instruction->opcode;
  if (!amdgpu_has(opcode, AMDGPU_LOADS | AMDGPU_STORES | AMDGPU_ATOMIC)) {
    return instruction->destination.size ? sim_amdgpu_execute_clock : sim_amdgpu_execute_invalidate;
  }
  if (instruction->format == AMDGPU_MIMG || strstr(amdgpu_opcodes[opcode].name, "_FORMAT_")) {
    describe_texel(instruction, &operation->transfer);
    return amdgpu_has(opcode, AMDGPU_ATOMIC) ? NULL : sim_amdgpu_execute_image;
  }
  if (!describe_transfer(opcode, &operation->transfer)) {
    return NULL;
  }
  operation->transfer.correction = target->sramecc;
  switch (instruction->format) {
  case AMDGPU_SMEM:
    return sim_amdgpu_execute_scalar_load;
  case AMDGPU_DS:
    return sim_amdgpu_execute_local;
  case AMDGPU_FLAT:
    return sim_amdgpu_execute_flat;
  case AMDGPU_GLOBAL:
    return sim_amdgpu_execute_global;
  case AMDGPU_SCRATCH:
    return sim_amdgpu_execute_scratch;
  case AMDGPU_MUBUF:
    return sim_amdgpu_execute_buffer;
  default:
    return NULL;
  }
}

// The scalar ALU: a function for each row of scalar.def.
#include "sim/amdgpu/integers.h"
#include "sim/amdgpu/wave.h"

#include <stdlib.h>

#define UNUSED __attribute__((unused))

typedef uint32_t scalar_none, scalar_u32, scalar_saved_low, scalar_also_low;
typedef int32_t scalar_i32;
typedef uint64_t scalar_u64, scalar_saved_exec, scalar_also_exec;
typedef int64_t scalar_i64;

static inline uint64_t read_source(const struct wave *wave, const struct source *source,
                                   size_t size) {
  return size == sizeof(uint64_t) ? source_64(wave, source) : source_32(wave, source);
}

#define write_none(wave, code, value) (void)(value)
#define write_u32(wave, code, value) ((wave)->scalars[code] = (value))
#define write_i32 write_u32
#define write_u64 set_scalar_pair
#define write_i64 set_scalar_pair

static inline void write_saved_exec(struct wave *wave, unsigned code, uint64_t value) {
  set_scalar_pair(wave, code, scalar_pair(wave, AMDGPU_EXEC));
  set_scalar_pair(wave, AMDGPU_EXEC, value);
}

static inline void write_also_exec(struct wave *wave, unsigned code, uint64_t value) {
  set_scalar_pair(wave, code, value);
  set_scalar_pair(wave, AMDGPU_EXEC, value);
}

static inline void write_saved_low(struct wave *wave, unsigned code, uint32_t value) {
  wave->scalars[code] = wave->scalars[AMDGPU_EXEC];
  wave->scalars[AMDGPU_EXEC] = value;
}

static inline void write_also_low(struct wave *wave, unsigned code, uint32_t value) {
  wave->scalars[code] = wave->scalars[AMDGPU_EXEC] = value;
}

static int64_t signed_field(int64_t value, unsigned width) {
  return width ? sign_extend(value, MIN(width, 64)) : 0;
}

// The lowest bit of each group of four says whether any of them is set.
static uint64_t any_in_quads(uint64_t value) {
  return (value | value >> 1 | value >> 2 | value >> 3) & UINT64_C(0x1111111111111111);
}

static uint64_t gather_quads(uint64_t value) {
  uint64_t result = 0;
  EACH_LANE_OF (bit, value) {
    result |= UINT64_C(1) << bit / 4;
  }
  return result;
}

static uint64_t double_bits(uint32_t value) {
  uint64_t result = 0;
  EACH_LANE_OF (bit, value) {
    result |= UINT64_C(3) << bit * 2;
  }
  return result;
}

#define X(name, first, second, kind, value, condition)                                             \
  static void execute_##name(struct wave *wave, const struct operation *operation) {               \
    unsigned code = operation->destination;                                                        \
    UNUSED scalar_##first a = read_source(wave, &operation->sources[0], sizeof a);                 \
    UNUSED scalar_##second b = read_source(wave, &operation->sources[1], sizeof b);                \
    UNUSED scalar_##kind old = scalar_pair(wave, code);                                            \
    UNUSED uint64_t exec = scalar_pair(wave, AMDGPU_EXEC);                                         \
    UNUSED uint32_t scc = wave->scalars[AMDGPU_SCC];                                               \
    scalar_##kind result = (value);                                                                \
    wave->scalars[AMDGPU_SCC] = (condition) != 0;                                                  \
    write_##kind(wave, code, result);                                                              \
  }
#include "sim/amdgpu/scalar.def"
#undef X

// s_movrels and s_movreld, which add M0 to the number of their source or destination.
static void move_relative(struct wave *wave, const struct operation *operation) {
  struct operation moved = *operation;
  enum amdgpu_opcode opcode = moved.instruction.opcode;
  bool moves_source = opcode == AMDGPU_S_MOVRELS_B32 || opcode == AMDGPU_S_MOVRELS_B64;
  struct amdgpu_operand *operand =
      moves_source ? &moved.instruction.sources[0] : &moved.instruction.destination;
  uint64_t code = (uint64_t)operand->code + wave->scalars[AMDGPU_M0];
  uint32_t allocated = wave->thread->group->dispatch->kernel->hsa->allocated_scalar_registers;
  if (code + operand->size > MIN(allocated, amdgpu_sgpr_count(wave->kernel->target)) ||
      code % operand->size != 0) {
    sim_fault(wave->thread, SIM_NO_LANE,
              "an index reaches s%llu, which is misaligned or past the kernel's registers",
              (unsigned long long)code);
  }
  operand->code = code;
  if (moves_source) {
    moved.sources[0].code = code;
  } else {
    moved.destination = code;
  }
  sim_amdgpu_note_touched(wave->kernel->target, &moved);
  sim_amdgpu_check_operands(wave, &moved);
  (operand->size == 2 ? execute_S_MOV_B64 : execute_S_MOV_B32)(wave, &moved);
}

operation_function *sim_amdgpu_select_scalar(struct operation *operation) {
  static operation_function *const functions[AMDGPU_OPCODE_COUNT] = {
#define X(name, ...) [AMDGPU_##name] = execute_##name,
#include "sim/amdgpu/scalar.def"
#undef X
      [AMDGPU_S_MOVRELS_B32] = move_relative,
      [AMDGPU_S_MOVRELS_B64] = move_relative,
      [AMDGPU_S_MOVRELD_B32] = move_relative,
      [AMDGPU_S_MOVRELD_B64] = move_relative,
  };
  const struct amdgpu_instruction *instruction = &operation->instruction;
  if (instruction->format == AMDGPU_SOPK) {
    bool is_unsigned =
        instruction->opcode >= AMDGPU_S_CMPK_EQ_U32 && instruction->opcode <= AMDGPU_S_CMPK_LE_U32;
    operation->sources[1].constant = instruction->immediate & (is_unsigned ? 0xffff : UINT32_MAX);
  }
  return functions[instruction->opcode];
}

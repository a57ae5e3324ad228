// The state of a wave, and the decoded operations that act on it.
//
// A vector register is a row of 64 dwords, one for each lane, and a 64-bit value lies in two rows.
// A wave of 32 lanes leaves the second half of each row alone.
// Decoding picks the function that executes each instruction, so running is one indirect call
// apiece. Memory operations take effect at once; waits.c makes sure that no code can tell.
#ifndef SIM_AMDGPU_WAVE_H
#define SIM_AMDGPU_WAVE_H

#include "isa/amdgpu/counters.h"
#include "object/hsa.h"
#include "sim/core.h"
#include "sim/vectorize.h"
#include "support/bits.h"

enum {
  WAVE_LANES = 64,
  HALF_WAVE = 32,
  ROW_BYTES = WAVE_LANES * sizeof(uint32_t),
  VECTOR_SOURCES = 4,
  REMEMBERED_STORES = 256,
  SAMPLED_STORES = 8,
  RESULT_COUNTERS = AMDGPU_VS_COUNTER, // those before it
  // More than there are registers and counts: a load has its own of one or the other.
  MOST_PENDING_LOADS = AMDGPU_CODE_COUNT + 2 * 64,
};

// Places among a wave's scalars that no operand code names. Each is a pair.
enum { DISCARDED_SCALARS = AMDGPU_ZERO + 2, RDNA_FLAT_SCRATCH = AMDGPU_ZERO + 4 };

// Calls an inline function whose first argument is the wave's size, as a constant.
#define FOR_WAVE_SIZE(wave, function, ...)                                                         \
  ((wave)->lane_count == WAVE_LANES ? function(WAVE_LANES, __VA_ARGS__)                            \
                                    : function(HALF_WAVE, __VA_ARGS__))

typedef uint32_t lane_row[WAVE_LANES];

// Flat addresses with these upper halves are offsets in local and in private memory.
#define LOCAL_APERTURE (UINT64_C(1) << 48)
#define PRIVATE_APERTURE (UINT64_C(2) << 48)
// No region lies here. It is just short of a carry, which a kernel's prologue must not drop.
#define SCRATCH_BASE ((UINT64_C(1) << 47) + UINT32_MAX + 1 - ROW_BYTES)

enum mode_register {
  MODE_ROUNDING_32_SHIFT = 0,
  MODE_ROUNDING_16_64_SHIFT = 2,
  MODE_DENORMALS_32_SHIFT = 4,
  MODE_DENORMALS_16_64_SHIFT = 6,
  MODE_FLOAT_FIELDS = 0xff,
  MODE_AS_ON_HOST = 0xf0, // round to nearest, and keep denormals
  MODE_DX10_CLAMP = 1 << 8,
  MODE_IEEE = 1 << 9,
  MODE_HALF_OVERFLOW_CLAMPS = 1 << 23,
  MODE_INDEXING = 1 << 27,
};

struct wave;
struct operation;
struct lanes;

typedef void operation_function(struct wave *wave, const struct operation *operation);
typedef void lane_function(const struct lanes *lanes);

// A scalar source is its register ORed with `constant`: a constant names a register that is zero.
struct source {
  uint64_t constant;
  uint16_t code;
  uint8_t type;      // enum amdgpu_type
  uint8_t modifiers; // of vector arithmetic
  uint32_t row;      // where vector arithmetic finds it, in bytes from the start of the wave
};

// How the sources of a vector instruction make up those of its arithmetic.
enum source_form {
  FORM_WHOLE,
  FORM_PACKED_HALVES, // two computations, each on a half of every register
  FORM_PACKED_FLOATS, // two computations, each on a register of every pair
  FORM_MIXED,         // each source is a float or a half
  FORM_PAIRS,         // a dot product, whose factors are any two halves
};

// How a vector instruction is computed, whatever its encoding.
struct arithmetic {
  lane_function *compute;
  uint32_t mode_fields; // those that it depends on
  uint16_t mask_code;   // where a comparison or a carry goes
  uint8_t result_type;  // enum amdgpu_type; NONE for a comparison
  bool gives_mask;
  uint8_t staged_sources; // a bit for each that is not in a vector register
  uint8_t form;           // enum source_form
  uint8_t variant;
  uint8_t rounding_shift;
  uint8_t denormal_rule;    // enum denormal_rule
  bool is_float;            // depends on the mode register
  bool has_modifiers;       // on a source or on the result
  uint8_t source_select[3]; // enum amdgpu_select
  uint8_t result_select;
  uint8_t result_unused; // enum amdgpu_unused
};

enum denormal_rule {
  DENORMALS_BY_MODE,
  DENORMALS_FLUSHED,
  DENORMAL_SOURCES_KEPT,
};

enum register_part { PART_WHOLE, PART_LOW_HALF, PART_HIGH_HALF };

// What one lane of a memory instruction moves.
struct transfer {
  uint8_t size; // in bytes
  uint8_t part; // enum register_part
  bool is_signed;
  uint8_t correction;   // enum target_feature: with SRAM ECC, a load of a half clears the other
  uint8_t atomic;       // enum sim_atomic
  uint8_t offset_scale; // of the two offsets that some DS instructions have, in units of `size`
  uint8_t channel_mask; // of a texel
  struct amdgpu_counter_use counter_use;
  uint64_t filled; // its destination, folded like the touched registers
};

struct operation {
  operation_function *execute;
  // Bit N is set if it names a scalar (vector) register whose number is N modulo 64.
  uint64_t touched_scalars;
  uint64_t touched_vectors;
  uint32_t offset; // in the code segment
  uint16_t cycles;
  // A launch that is not timed takes the padding after an operation in the same step.
  uint16_t step_cycles;
  uint8_t padding_count;
  uint16_t destination; // the instruction's, with a place for what NULL discards
  struct source sources[VECTOR_SOURCES];
  union {
    struct arithmetic arithmetic;
    struct transfer transfer;
    struct amdgpu_wait wait;
    const struct operation *target; // of a branch
    const struct operation *halves; // of a dual instruction
    const char *complaint;          // why it faults
  };
  struct amdgpu_instruction instruction;
};

struct decoded_kernel {
  const struct target *target; // with the kernel's wave size and features
  uint64_t segment_address;
  const struct operation *operations; // by offset; each run of code ends in one that faults
  uint32_t operation_count;
  uint32_t scalar_loads_end; // the offset from which no scalar load can be reached
  const struct operation *entry;
  uint32_t vector_count;      // registers
  uint32_t accumulator_count; // 0 if the code names none
  uint16_t flat_scratch;      // its place among the scalars
  bool has_two_caches; // in a work-group, which RDNA's WGP mode spreads over two compute units
};

struct bound_image {
  const uint32_t *words; // its descriptor
  const struct sim_image *image;
};

struct launch_state {
  uint32_t private_size;
  uint32_t first_scalars[RDNA_FLAT_SCRATCH + 2]; // as far as every wave's are the same
  uint32_t first_mode;
  uint8_t input_places[HSA_INPUT_COUNT]; // among the scalars
  void *garbage;                         // enough for the vector registers and for scratch
  VECTOR(struct bound_image) images;
};

struct pending_load {
  const struct operation *operation;
  uint32_t tickets[RESULT_COUNTERS]; // `issued` just after it
  uint8_t counters;                  // those that have yet to show it done
};

// The loads whose registers memory has yet to fill, oldest first.
struct outstanding {
  uint64_t scalars; // their registers, folded like an operation's touched ones
  uint64_t vectors;
  uint32_t issued[RESULT_COUNTERS]; // operations that finish in order
  uint32_t count;
  struct pending_load loads[MOST_PENDING_LOADS];
};

// One lane's address from a store to global memory. Times count the barriers passed.
struct sampled_store {
  uint64_t address;
  uint32_t wave_index;
  uint32_t time;
  uint32_t release_time; // when its wave waited for it; UINT32_MAX until then
};

// The latest of a work-group, which its first wave holds.
struct sampled_stores {
  struct sampled_store stores[SAMPLED_STORES];
  uint32_t count;
};

struct wave {
  alignas(64) uint32_t staged[VECTOR_SOURCES][2 * WAVE_LANES]; // sources that are not VGPRs
  uint32_t modified[3][2 * WAVE_LANES];                        // sources after their modifiers
  uint32_t results[4 * WAVE_LANES];
  lane_row flags;
  lane_row enabled; // `enabled_lanes` as all-ones and zeros
  uint64_t enabled_lanes;

  uint32_t scalars[AMDGPU_VGPR0]; // by operand code, SCC among them
  uint32_t mode;
  uint32_t lane_count;
  uint64_t all_lanes;

  struct sim_thread *thread;
  const struct decoded_kernel *kernel;
  const struct operation *next; // NULL once the wave stops
  const struct operation *resume;
  enum sim_stop stop;

  uint8_t *scratch;        // in the hardware's swizzled order: a row for each dword
  uint32_t private_size;   // in bytes for each lane
  uint32_t dirty_size;     // as much of that as is no longer the first garbage
  uint64_t scratch_offset; // of this wave's share, from SCRATCH_BASE

  uint32_t time;         // barriers passed
  uint32_t acquire_time; // when it last emptied its vector cache
  struct sampled_stores *group_stores;
  struct sampled_stores own_stores;

  struct outstanding outstanding;
  bool has_stored;                           // since stored_dwords was cleared
  uint64_t stored_dwords[REMEMBERED_STORES]; // a cache of the addresses that it last stored to
  alignas(64) uint32_t vectors[];
};

#define EVERY_LANE(lane) SIM_INDEPENDENT_LANES for (size_t lane = 0; (lane) < WAVE_LANES; (lane)++)

// Declares `lane` as each lane of a mask in turn.
#define EACH_LANE_OF(lane, mask)                                                                   \
  for (uint64_t rest_ = (mask), (lane) = 0; rest_ && ((lane) = __builtin_ctzll(rest_), true);      \
       rest_ &= rest_ - 1)

static inline uint64_t scalar_pair(const struct wave *wave, unsigned code) {
  return wave->scalars[code] | (uint64_t)wave->scalars[code + 1] << 32;
}

static inline void set_scalar_pair(struct wave *wave, unsigned code, uint64_t value) {
  wave->scalars[code] = (uint32_t)value;
  wave->scalars[code + 1] = value >> 32;
}

static inline uint32_t source_32(const struct wave *wave, const struct source *source) {
  return wave->scalars[source->code] | (uint32_t)source->constant;
}

static inline uint64_t source_64(const struct wave *wave, const struct source *source) {
  return scalar_pair(wave, source->code) | source->constant;
}

static inline uint64_t active_lanes(const struct wave *wave) {
  // Reading a pair just after half of it was written would stall the host.
  return wave->lane_count == WAVE_LANES ? scalar_pair(wave, AMDGPU_EXEC)
                                        : wave->scalars[AMDGPU_EXEC];
}

static inline bool is_allocated_vector(const struct decoded_kernel *kernel, uint64_t code,
                                       uint32_t size) {
  return code + size <= AMDGPU_VGPR0 + kernel->vector_count;
}

static inline uint16_t place_of_result(struct amdgpu_operand operand) {
  return operand.code == AMDGPU_NULL ? DISCARDED_SCALARS : operand.code;
}

static inline uint32_t row_offset(unsigned code) {
  return offsetof(struct wave, vectors) + (code - AMDGPU_VGPR0) * ROW_BYTES;
}

static inline uint32_t *vector_row(const struct wave *wave, unsigned code) {
  return (uint32_t *)wave->vectors + (size_t)(code - AMDGPU_VGPR0) * WAVE_LANES;
}

static inline uint64_t lane_pair(const uint32_t *rows, size_t lane) {
  return rows[lane] | (uint64_t)rows[lane + WAVE_LANES] << 32;
}

static inline void set_lane_pair(uint32_t *rows, size_t lane, uint64_t value) {
  rows[lane] = (uint32_t)value;
  rows[lane + WAVE_LANES] = value >> 32;
}

// decode.c
const void *sim_amdgpu_decode(struct context *context, const struct sim_program *program,
                              const struct object_kernel *kernel);
// The operation at an offset in the code segment, or NULL.
const struct operation *sim_amdgpu_find_operation(const struct decoded_kernel *kernel,
                                                  uint64_t offset);
// The instruction as text, for a fault's message.
const char *sim_amdgpu_describe(const struct wave *wave, const struct operation *operation);

// Each of these returns the function that executes an operation of its kind, or NULL if it has
// none, and fills in what that function needs.
operation_function *sim_amdgpu_select_scalar(struct operation *operation);
operation_function *sim_amdgpu_select_control(const struct target *target,
                                              struct operation *operation);
operation_function *sim_amdgpu_select_vector(const struct target *target,
                                             struct operation *operation);
operation_function *sim_amdgpu_select_cross_lane(const struct operation *operation);
operation_function *sim_amdgpu_select_memory(const struct target *target,
                                             struct operation *operation);
operation_function *sim_amdgpu_select_matrix(struct operation *operation);

// cross_lane.c. Moves `source` between lanes as DPP says, and returns the lanes left enabled.
uint64_t sim_amdgpu_permute_source(const struct amdgpu_instruction *instruction, uint64_t active,
                                   const uint32_t *source, uint32_t *permuted);

// vector.c
operation_function *sim_amdgpu_vector_executor(const struct target *target,
                                               const struct operation *operation);
void sim_amdgpu_execute_dual(struct wave *wave, const struct operation *operation);
void sim_amdgpu_execute_swapping_dual(struct wave *wave, const struct operation *operation);
// Copies `count` rows into registers, in the given lanes.
void sim_amdgpu_write_rows(struct wave *wave, unsigned code, const uint32_t *rows, unsigned count,
                           uint64_t lanes);

// control.c
void sim_amdgpu_do_nothing(struct wave *wave, const struct operation *operation);
// A copy of a vector operation with the registers that M0 selects: for v_movrel, or where GFX9's
// indexing is on.
struct operation sim_amdgpu_apply_index(struct wave *wave, const struct operation *operation);

// waits.c
void sim_amdgpu_note_touched(const struct target *target, struct operation *operation);
void sim_amdgpu_check_operands(const struct wave *wave, const struct operation *operation);
void sim_amdgpu_check_read(const struct wave *wave, const struct operation *operation,
                           unsigned code);
void sim_amdgpu_issue(struct wave *wave, const struct operation *operation);
void sim_amdgpu_wait(struct wave *wave, const struct operation *operation);

// coherence.c, for a kernel that has two caches
void sim_amdgpu_sample_store(struct wave *wave, uint64_t address);
void sim_amdgpu_release_stores(struct wave *wave, const struct operation *operation);
void sim_amdgpu_publish_stores(struct wave *wave);
void sim_amdgpu_check_visible(const struct wave *wave, const struct operation *operation,
                              uint64_t base, const uint32_t *offsets, uint64_t lanes);

#endif

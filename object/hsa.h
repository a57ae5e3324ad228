// HSA code objects, version 5: the shared objects that ROCm's loader takes.
//
// To write one, give each kernel its `hsa`, and a field for each argument and for each hidden
// argument that its code reads (hsa_hidden_field places them). Entries are multiples of 256 in
// their segment. The writer lays the segments out, resolves the relative relocations, and leaves
// OBJECT_RELOCATION_ABSOLUTE_64 ones, which only data may have, to the loader. It pads the code for
// the instruction prefetcher, and takes the target ID from the program's target.
#ifndef OBJECT_HSA_H
#define OBJECT_HSA_H

#include "object/program.h"

// The scalar registers that a wave may ask to start with, in the order in which it gets them.
// The system registers start at the kernel's user_register_count, not where the user ones end.
//   name, registers
#define HSA_USER_INPUTS(X)                                                                         \
  X(PRIVATE_SEGMENT_BUFFER, 4)                                                                     \
  X(DISPATCH_POINTER, 2)                                                                           \
  X(QUEUE_POINTER, 2)                                                                              \
  X(ARGUMENT_POINTER, 2)                                                                           \
  X(DISPATCH_ID, 2)                                                                                \
  X(FLAT_SCRATCH_INIT, 2)                                                                          \
  X(PRIVATE_SEGMENT_SIZE, 1)
#define HSA_SYSTEM_INPUTS(X)                                                                       \
  X(GROUP_ID_X, 1)                                                                                 \
  X(GROUP_ID_Y, 1)                                                                                 \
  X(GROUP_ID_Z, 1)                                                                                 \
  X(GROUP_INFO, 1)                                                                                 \
  X(SCRATCH_WAVE_OFFSET, 1) /* also enables scratch memory; it takes no register on GFX11 */

enum hsa_input {
#define X(name, registers) HSA_INPUT_##name,
  HSA_USER_INPUTS(X) HSA_SYSTEM_INPUTS(X)
#undef X
      HSA_INPUT_COUNT,
  HSA_FIRST_SYSTEM_INPUT = HSA_INPUT_GROUP_ID_X,
};

// These two have the values of the MODE register.
enum hsa_rounding { HSA_ROUND_NEAREST, HSA_ROUND_UP, HSA_ROUND_DOWN, HSA_ROUND_TO_ZERO };
enum hsa_denormals {
  HSA_DENORMALS_FLUSH,
  HSA_DENORMALS_KEEP_SOURCES,
  HSA_DENORMALS_KEEP_RESULTS,
  HSA_DENORMALS_KEEP,
};

enum {
  HSA_ENTRY_ALIGNMENT = 256,
  HSA_DESCRIPTOR_SIZE = 64,
  HSA_HIDDEN_ALIGNMENT = 8, // of the hidden arguments, which follow the explicit ones
  HSA_HIDDEN_SIZE = 256,
};

struct hsa_kernel {
  bool inputs[HSA_INPUT_COUNT];
  uint8_t user_register_count; // at least hsa_least_user_registers
  uint8_t local_id_count;      // 1 to 3 dimensions of the work-item id are set up

  // The highest register used plus one. The scalar count also covers VCC, XNACK_MASK and
  // FLAT_SCRATCH, as far as the kernel needs them. The vector count also covers the accumulation
  // registers, which follow the others from a multiple of 4.
  uint16_t scalar_register_count;
  uint16_t vector_register_count;
  uint16_t accumulator_count;
  uint16_t accumulator_offset; // zero asks for the least that the counts allow
  // What the descriptor asks the hardware for. Zero asks for the counts above, rounded up.
  // RDNA always gives all the scalar registers.
  uint16_t allocated_scalar_registers;
  uint16_t allocated_vector_registers;
  uint32_t scalar_spill_count; // the kernel's spill_count is that of vector registers

  uint32_t private_size; // bytes for each work-item
  bool has_dynamic_stack;
  uint32_t argument_alignment; // of the kernel argument segment; zero asks for 16
  bool needs_uniform_groups;

  enum hsa_rounding rounding_32;
  enum hsa_rounding rounding_16_64;
  enum hsa_denormals denormals_32;
  enum hsa_denormals denormals_16_64;
  bool dx10_clamp; // clamping turns NaN into zero; clang sets it
  bool ieee_mode;  // minimum and maximum quiet signalling NaNs; clang sets it
  bool half_overflow_clamps;

  // RDNA. Clang's default is false for each.
  bool stays_on_compute_unit; // CU mode; otherwise a work-group's waves may have two L0 caches
  bool samples_out_of_order;  // vmcnt orders samples only among themselves
  bool may_starve;            // the oldest wave always goes first
  uint8_t prefetched_blocks;  // GFX11, of 128 bytes; zero asks for the whole kernel

  // CDNA. Dwords of the arguments that follow the user inputs in scalar registers.
  uint8_t preload_count;
  uint16_t preload_start;
  bool splits_groups; // over compute units, which leaves them no barrier and no local memory

  // Of a kernel that was read.
  enum target_feature xnack;
  enum target_feature sramecc;

  uint8_t language_version[2]; // of OpenCL C; zeros leave the language out
};

// Whether v0 holds all three work-item ids, in 10 bits each.
static inline bool hsa_packs_local_ids(const struct target *target) {
  return target->has_matrix_cores || target->generation >= 110;
}

// Whether the hardware sets FLAT_SCRATCH itself, and has none of the inputs to do it with.
static inline bool hsa_has_architected_scratch(const struct target *target) {
  return target->generation >= 110;
}

uint32_t hsa_input_size(enum hsa_input input);
uint32_t hsa_implied_user_registers(const struct hsa_kernel *kernel);
// Those, and the padding that some targets need. Set the inputs and the lane count first.
uint32_t hsa_least_user_registers(const struct target *target, const struct object_kernel *kernel);
// The first scalar register of an enabled input. Set user_register_count first.
uint32_t hsa_input_register(const struct hsa_kernel *kernel, enum hsa_input input);

// NULL, or what is wrong with the descriptor of a kernel that was read, to follow its name.
const char *hsa_broken_rule(const struct target *target, const struct object_kernel *kernel);

// The hidden argument of a kind and dimension, where the hidden arguments start at `base`: the
// end of the explicit ones, rounded up to HSA_HIDDEN_ALIGNMENT. The size is 0 if there is none.
// A kernel that has any gets a payload_size of `base` + HSA_HIDDEN_SIZE. The kinds are:
//   FULL_GROUP_COUNT (4 bytes), ENQUEUED_LOCAL_SIZE (2), GROUP_REMAINDER (2), GLOBAL_OFFSET (8),
//   WORK_DIMENSIONS (2), PRINTF_BUFFER (8), DYNAMIC_LOCAL_SIZE (4).
// The global size is the full group count times the enqueued size, plus the remainder.
struct object_field hsa_hidden_field(enum object_field_kind kind, uint32_t dimension,
                                     uint32_t base);

struct object_elf;

// The container's halves of object_read and object_write. A program that was read cannot be
// written, because its code has the distances between its segments built in.
struct object_program *object_hsa_read(struct context *context, const struct object_elf *elf);
struct text object_hsa_write(struct context *context, const struct object_program *program);

#endif

// HSA code objects, version 5: the shared objects that ROCm's loader takes.
//
// To write one, give each kernel its `hsa`, and a field for each argument and for each hidden
// argument that its code reads (hsa_hidden_field places them). Entries are multiples of 256 in
// their segment. The writer lays the segments out, resolves the relative relocations, and leaves
// OBJECT_RELOCATION_ABSOLUTE_64 ones, which only data may have, to the loader.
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
  X(SCRATCH_WAVE_OFFSET, 1) /* also what makes the hardware give the wave scratch memory */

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

// The state of a target feature (XNACK, SRAM ECC) that the code needs, as e_flags holds it.
enum hsa_feature { HSA_FEATURE_UNSUPPORTED, HSA_FEATURE_ANY, HSA_FEATURE_OFF, HSA_FEATURE_ON };

enum {
  HSA_ENTRY_ALIGNMENT = 256,
  HSA_DESCRIPTOR_SIZE = 64,
  HSA_HIDDEN_ALIGNMENT = 8, // of the hidden arguments, which follow the explicit ones
  HSA_HIDDEN_SIZE = 256,
};

struct hsa_kernel {
  bool inputs[HSA_INPUT_COUNT];
  uint8_t user_register_count; // at least hsa_implied_user_registers
  uint8_t local_id_count;      // 1 to 3 dimensions of the work-item id are set up

  // The highest register used plus one. The scalar count also covers VCC, XNACK_MASK and
  // FLAT_SCRATCH, as far as the kernel needs them.
  uint16_t scalar_register_count;
  uint16_t vector_register_count;
  // What the descriptor asks the hardware for. Zero asks for the counts above, rounded up.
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

  enum hsa_feature xnack;      // zero stands for "any" on a target that has the feature
  uint8_t language_version[2]; // of OpenCL C; zeros leave the language out
};

uint32_t hsa_input_size(enum hsa_input input);
uint32_t hsa_implied_user_registers(const struct hsa_kernel *kernel);
// The first scalar register of an enabled input. Set user_register_count first.
uint32_t hsa_input_register(const struct hsa_kernel *kernel, enum hsa_input input);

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
struct object_program *object_read_hsa(struct context *context, const struct object_elf *elf);
struct text object_write_hsa(struct context *context, const struct object_program *program);

#endif

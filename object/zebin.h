// Intel's container: an ELF file with a code section per kernel, described by YAML in .ze_info.
//
// A hardware thread starts with its header in r0, then the local ids, then the cross-thread
// payload that the kernel's object_fields describe.
//
// A program to be written has one code segment per kernel (the kernel starts at its offset 0), and
// at most one constant, one global and one string segment. Relocations are absolute; in code, an
// offset is that of the immediate itself. An argument with no field is declared as unused, but the
// runtime needs a field for every local pointer. Fields of a kind that has three dimensions lie
// side by side, 4 bytes each, from dimension 0 on, and no kind but an argument comes twice.
//
// A local pointer's field counts from the end of the kernel's own local memory: the code adds
// `local_size`, which it pads to suit the arguments' alignment.
#ifndef OBJECT_ZEBIN_H
#define OBJECT_ZEBIN_H

#include "object/program.h"

enum { ZEBIN_REGISTER_SIZE = 32, ZEBIN_MACHINE = 205 };

struct object_elf;

// Says that a binding table entry, or for a sampler a sampler table entry, is this argument.
struct zebin_binding {
  uint32_t argument;
  uint32_t index;
};

// X(name, arg_type)
#define ZEBIN_FIELD_KINDS(X)                                                                       \
  X(BUFFER_OFFSET, "buffer_offset")                                                                \
  X(IMAGE_WIDTH, "image_width")                                                                    \
  X(IMAGE_HEIGHT, "image_height")                                                                  \
  X(IMAGE_DEPTH, "image_depth")                                                                    \
  X(IMAGE_ARRAY_SIZE, "image_array_size")                                                          \
  X(IMAGE_CHANNEL_TYPE, "image_channel_data_type")                                                 \
  X(IMAGE_CHANNEL_ORDER, "image_channel_order")                                                    \
  X(SAMPLER_ADDRESSING, "sampler_address")                                                         \
  X(SAMPLER_NORMALIZED, "sampler_normalized")                                                      \
  X(SAMPLER_SNAP, "sampler_snap_wa")

enum zebin_field_kind {
#define X(name, text) ZEBIN_FIELD_##name,
  ZEBIN_FIELD_KINDS(X)
#undef X
};

// A piece of the cross-thread payload that describes an argument, as only Intel's runtime does.
struct zebin_field {
  enum zebin_field_kind kind;
  uint32_t offset;
  uint32_t size;
  uint32_t argument;
};

// X(name, arg_type). A lane's block number is 0, or all ones if the lane has no work-item.
#define ZEBIN_THREAD_FIELD_KINDS(X)                                                                \
  X(LOCAL_ID_X, "local_id_x") /* a dword for each lane */                                          \
  X(LOCAL_ID_Y, "local_id_y")                                                                      \
  X(LOCAL_ID_Z, "local_id_z")                                                                      \
  X(BLOCK_NUMBERS, "block_numbers")           /* a word for each lane */                           \
  X(WIDE_BLOCK_NUMBERS, "wide_block_numbers") /* a dword for each lane */                          \
  X(INDEX, "thread_index")                    /* a dword: in the work-group */                     \
  X(COUNT, "thread_count")

enum zebin_thread_field_kind {
#define X(name, text) ZEBIN_THREAD_##name,
  ZEBIN_THREAD_FIELD_KINDS(X)
#undef X
};

// A piece of a Gen7 payload that describes the thread. See object/gen7.h.
struct zebin_thread_field {
  enum zebin_thread_field_kind kind;
  uint32_t offset;
};

struct zebin_inline_sampler {
  uint32_t index;
  enum object_addressing addressing;
  bool is_linear;
  bool is_normalized;
};

struct zebin_kernel {
  uint32_t register_count; // 128
  // How many of x, y and z are delivered, 0 to 3: 16 bits a lane, each in whole registers.
  uint32_t local_id_count;
  uint32_t required_sub_group_size; // 0 for any

  // Bytes per hardware thread of the scratch space, which scratch block messages address. The
  // runtime rounds it up to a power of two of at least 1 KiB.
  uint32_t scratch_size;
  // Bytes per hardware thread of the buffer at OBJECT_FIELD_PRIVATE_BASE. A thread finds its own
  // part by the thread id in the low 9 bits of r0.5.
  uint32_t private_size;

  VECTOR(struct zebin_binding) bindings;
  VECTOR(struct zebin_field) fields;
  VECTOR(struct zebin_inline_sampler) inline_samplers;
  VECTOR(struct zebin_thread_field) thread_fields;

  bool may_read_past_buffers; // by a dword, as Beignet's code does for unaligned data
  bool has_large_buffers;     // no access depends on a buffer being smaller than 4 GiB
  bool has_global_atomics;
  bool needs_unfused_units; // the runtime must let each EU follow its own branches
  bool has_stack_calls;
  bool has_image_fence;
  bool has_no_stateless_write;
  bool needs_independent_progress; // between the sub-groups of a work-group
};

static inline uint32_t object_zebin_registers_per_local_id(const struct object_kernel *kernel) {
  return kernel->lane_count == 32 ? 2 : 1;
}

// The runtime keeps it in a byte; no type needs more.
static inline uint32_t object_zebin_local_alignment(const struct object_argument *argument) {
  return argument->alignment && argument->alignment < 128 ? argument->alignment : 128;
}

// The register where the cross-thread payload starts. The runtime delivers one register of
// per-thread data even to a kernel that asks for no local ids.
static inline uint32_t object_zebin_payload_register(const struct object_kernel *kernel) {
  uint32_t id_registers =
      kernel->zebin->local_id_count * object_zebin_registers_per_local_id(kernel);
  return 1 + (id_registers ? id_registers : 1);
}

struct object_program *object_zebin_read(struct context *context, const struct object_elf *elf);
struct text object_zebin_write(struct context *context, const struct object_program *program);

#endif

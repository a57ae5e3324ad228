// A compiled program, whichever vendor's container holds it. The back ends make one and
// object_write stores it; object_read gives one to the simulators and the disassembler.
#ifndef OBJECT_PROGRAM_H
#define OBJECT_PROGRAM_H

#include "isa/target.h"
#include "support/context.h"

enum object_argument_kind {
  OBJECT_ARGUMENT_VALUE,
  OBJECT_ARGUMENT_GLOBAL,
  OBJECT_ARGUMENT_CONSTANT,
  OBJECT_ARGUMENT_LOCAL,
  OBJECT_ARGUMENT_IMAGE,
  OBJECT_ARGUMENT_SAMPLER,
};

// An argument as the host sets it. A string is NULL where the binary does not give it.
struct object_argument {
  enum object_argument_kind kind;
  uint32_t size;      // of a value
  uint32_t alignment; // of a value, or of what a local pointer points to
  const char *name;
  const char *type_name;
  const char *type_qualifiers; // "const restrict"
  const char *access;          // "read_only"
};

// A sampler's, in the order of OpenCL C's literals.
enum object_addressing {
  OBJECT_ADDRESS_NONE, // the simulators clamp to the edge
  OBJECT_ADDRESS_CLAMP_TO_EDGE,
  OBJECT_ADDRESS_CLAMP, // to the border colour
  OBJECT_ADDRESS_REPEAT,
  OBJECT_ADDRESS_MIRRORED_REPEAT,
};

enum object_field_kind {
  OBJECT_FIELD_ARGUMENT, // a value's bytes, a buffer's address, or an offset in local memory
  OBJECT_FIELD_WORK_DIMENSIONS,
  OBJECT_FIELD_GLOBAL_OFFSET,
  OBJECT_FIELD_GLOBAL_SIZE,
  OBJECT_FIELD_LOCAL_SIZE,
  OBJECT_FIELD_ENQUEUED_LOCAL_SIZE,
  OBJECT_FIELD_GROUP_COUNT,
  OBJECT_FIELD_FULL_GROUP_COUNT,   // without a last, smaller work-group
  OBJECT_FIELD_GROUP_REMAINDER,    // the size of that work-group, or 0
  OBJECT_FIELD_DYNAMIC_LOCAL_SIZE, // bytes of local memory that the arguments take
  OBJECT_FIELD_PRINTF_BUFFER,
  OBJECT_FIELD_PRIVATE_BASE,
};

// A little-endian piece of the payload that the driver fills in for each launch: Gen's
// cross-thread data, or AMDGPU's kernel argument segment.
struct object_field {
  enum object_field_kind kind;
  uint32_t offset;
  uint32_t size;
  uint32_t index;         // the argument or the dimension
  uint32_t source_offset; // where in a value argument the piece starts
};

enum object_segment_kind { OBJECT_SEGMENT_CODE, OBJECT_SEGMENT_CONSTANT, OBJECT_SEGMENT_GLOBAL };

enum object_relocation_kind {
  OBJECT_RELOCATION_ABSOLUTE_64,
  OBJECT_RELOCATION_ABSOLUTE_LOW,
  OBJECT_RELOCATION_ABSOLUTE_HIGH,
  OBJECT_RELOCATION_RELATIVE_LOW, // from the patched bytes' own address
  OBJECT_RELOCATION_RELATIVE_HIGH,
};

// Writes the address of `target_offset` in `target_segment` at `offset`.
struct object_relocation {
  enum object_relocation_kind kind;
  uint32_t target_segment;
  uint64_t offset;
  int64_t target_offset;
};

static inline size_t object_relocation_size(enum object_relocation_kind kind) {
  return kind == OBJECT_RELOCATION_ABSOLUTE_64 ? sizeof(uint64_t) : sizeof(uint32_t);
}

struct object_segment {
  enum object_segment_kind kind;
  const uint8_t *bytes;
  uint64_t stored_size;
  uint64_t size; // zeros follow the stored bytes
  uint32_t alignment;
  uint64_t address;          // from the program's base, where the container fixes the layout
  bool holds_printf_strings; // a constant segment that Intel's runtime keeps on the host
  VECTOR(struct object_relocation) relocations;
};

struct object_kernel {
  const char *name;
  uint32_t code_segment;
  uint64_t code_offset;
  uint64_t code_size;

  VECTOR(struct object_argument) arguments;
  VECTOR(struct object_field) fields;
  uint32_t payload_size;

  uint32_t lane_count;         // SIMD width or wave size
  uint32_t required_size[3];   // zeros where the kernel takes any work-group size
  uint32_t largest_work_group; // in work-items
  uint32_t local_size;         // bytes of local memory, before that of the arguments
  uint32_t spill_count;
  bool has_barrier;
  // The attributes work_group_size_hint and vec_type_hint; zeros and NULL where there is none.
  uint32_t size_hint[3];
  const char *type_hint;

  struct object_debug *debug; // NULL if the binary has no lines; see object/debug.h

  // What only one vendor's container holds; the target's family says which is set.
  struct zebin_kernel *zebin;
  struct hsa_kernel *hsa;
};

// A printf call as an HSA code object lists it. A record in the buffer starts with its id.
struct object_printf_format {
  uint32_t id;
  const char *format;
  index_vector argument_sizes; // the bytes that each takes in the record
};

// A file of source that lines refer to.
struct object_file {
  const char *name;
  const char *text; // NULL unless the binary holds it
};

struct object_program {
  const struct target *target;
  VECTOR(struct object_segment) segments;
  VECTOR(struct object_kernel) kernels;
  VECTOR(struct object_printf_format) printf_formats;
  VECTOR(struct object_file) files;
};

// Fails with the cause if the file is damaged or holds what we cannot represent.
struct object_program *object_read(struct context *context, const void *bytes, size_t size);
struct text object_write(struct context *context, const struct object_program *program);

#endif

// The names and numbers that reading and writing a zebin share.
#ifndef OBJECT_ZEBIN_FORMAT_H
#define OBJECT_ZEBIN_FORMAT_H

#include "object/zebin.h"

#define ZEBIN_SECTION_INFO 0xff000011
#define ZEBIN_CODE_PREFIX ".text."
#define ZEBIN_NOTES ".note.intelgt.compat"
#define ZEBIN_NOTE_OWNER "IntelGT"

enum { ZEBIN_NOTE_PRODUCT_FAMILY = 1, ZEBIN_NOTE_VERSION = 4 };

enum zebin_relocation {
  ZEBIN_RELOCATION_NONE,
  ZEBIN_RELOCATION_ADDRESS,
  ZEBIN_RELOCATION_LOW,
  ZEBIN_RELOCATION_HIGH,
};

// X(object_field_kind, arg_type, whether it has a dword for each dimension)
#define ZEBIN_LAUNCH_FIELDS(X)                                                                     \
  X(WORK_DIMENSIONS, "work_dimensions", false)                                                     \
  X(GLOBAL_OFFSET, "global_id_offset", true)                                                       \
  X(GLOBAL_SIZE, "global_size", true)                                                              \
  X(LOCAL_SIZE, "local_size", true)                                                                \
  X(ENQUEUED_LOCAL_SIZE, "enqueued_local_size", true)                                              \
  X(GROUP_COUNT, "group_count", true)                                                              \
  X(PRINTF_BUFFER, "printf_buffer", false)                                                         \
  X(PRIVATE_BASE, "private_base_stateless", false)

// X(member of zebin_kernel, key in execution_env)
#define ZEBIN_FLAGS(X)                                                                             \
  X(has_large_buffers, "has_4gb_buffers")                                                          \
  X(has_image_fence, "has_fence_for_image_access")                                                 \
  X(needs_unfused_units, "require_disable_eufusion")                                               \
  X(has_global_atomics, "has_global_atomics")                                                      \
  X(has_no_stateless_write, "has_no_stateless_write")                                              \
  X(has_stack_calls, "has_stack_calls")                                                            \
  X(needs_independent_progress, "subgroup_independent_forward_progress")

struct zebin_launch_field {
  enum object_field_kind kind;
  const char *name;
  bool has_dimensions;
};

// Each table ends with a NULL name, and all but the first go by their enumeration.
extern const struct zebin_launch_field object_zebin_launch_fields[];
extern const char *const object_zebin_field_names[];
extern const char *const object_zebin_thread_field_names[];
extern const char *const object_zebin_addressing_names[];
extern const char *const object_zebin_address_spaces[]; // by object_argument_kind

// Adds the kernels that .ze_info describes, all but their code.
void object_zebin_read_info(struct context *context, const void *text, size_t size,
                            struct object_program *program);
struct text object_zebin_write_info(struct context *context, const struct object_program *program);

// The latest that Intel's runtime 22.43 reads without a warning.
#define ZEBIN_VERSION "1.15"

#endif

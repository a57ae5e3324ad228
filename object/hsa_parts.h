// What the reader and the writer of HSA code objects share.
#ifndef OBJECT_HSA_PARTS_H
#define OBJECT_HSA_PARTS_H

#include "object/elf_file.h"
#include "object/hsa.h"

#define HSA_NOTE_OWNER "AMDGPU"
#define HSA_DESCRIPTOR_SUFFIX ".kd"

enum {
  HSA_OS_ABI = 64,
  HSA_ABI_VERSION_5 = 3,
  HSA_ABI_VERSION_6 = 4,   // adds only generic processors, which have machine codes of their own
  HSA_MACHINE_MASK = 0xff, // of e_flags
  HSA_XNACK_SHIFT = 8,
  HSA_SRAMECC_SHIFT = 10,
  HSA_NOTE_METADATA = 32,
  HSA_RELOCATION_NONE = 0,
  HSA_RELOCATION_ABSOLUTE_LOW = 1,
  HSA_RELOCATION_ABSOLUTE_HIGH = 2,
  HSA_RELOCATION_ABSOLUTE_64 = 3,
  HSA_RELOCATION_FROM_BASE_64 = 13,
};

// `entry_offset` is the distance from the descriptor to the kernel's first instruction.
void hsa_encode_descriptor(const struct target *target, const struct object_kernel *kernel,
                           int64_t entry_offset, uint8_t bytes[HSA_DESCRIPTOR_SIZE]);
// Completes a kernel that came from the metadata, or one with no lane count that did not, and
// returns its entry offset.
int64_t hsa_decode_descriptor(struct context *context, const struct target *target,
                              const uint8_t bytes[HSA_DESCRIPTOR_SIZE],
                              struct object_kernel *kernel);

// The metadata's names for the kinds of argument.
const char *hsa_argument_kind_name(enum object_argument_kind kind);
const char *hsa_hidden_name(const struct object_field *field); // NULL if there is none
bool hsa_find_hidden(const char *name, struct object_field *field);

const char *hsa_encode_printf(struct context *context, const struct object_printf_format *format);
struct object_printf_format hsa_decode_printf(struct context *context, const char *entry);

const struct target *hsa_read_processor(struct context *context, const struct object_elf *elf);
// NULL if there is none.
const struct object_elf_note *hsa_find_metadata(struct context *context,
                                                const struct object_elf *elf);

typedef VECTOR(const char *) hsa_symbol_names;

// Adds the kernels, still without their code, and lists their descriptors' symbols.
hsa_symbol_names hsa_read_metadata(struct context *context, const void *bytes, size_t size,
                                   struct object_program *program);
void hsa_write_metadata(struct context *context, const struct object_program *program,
                        struct text *out);

#endif

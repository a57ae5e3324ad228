// The code in any AMDGPU ELF file: a code object of any version, or what an assembler made, linked
// or not, with or without kernel descriptors and metadata.
#ifndef OBJECT_HSA_ROUTINES_H
#define OBJECT_HSA_ROUTINES_H

#include "object/elf_file.h"
#include "object/hsa.h"

// A kernel, a function, or code that no symbol covers.
struct hsa_routine {
  const char *name;
  uint32_t section;
  uint64_t address;
  const uint8_t *bytes;
  uint64_t size;
  // NULL unless it has a descriptor. Without metadata, the counts that only that gives are 0.
  const struct object_kernel *kernel;
};

struct hsa_routines {
  const struct target *target;    // with XNACK on if the code is for that, or for either setting
  VECTOR(struct hsa_routine) all; // by section and address
};

struct hsa_routines hsa_read_routines(struct context *context, const struct object_elf *elf);

#endif

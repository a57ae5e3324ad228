// A little-endian 64-bit ELF file as plain data in an arena, read and written with libelf.
#ifndef OBJECT_ELF_FILE_H
#define OBJECT_ELF_FILE_H

#include "support/context.h"

#include <elf.h>

struct object_elf_section {
  const char *name;
  uint32_t type;
  uint64_t flags;
  uint64_t address;
  uint64_t alignment;
  uint32_t link;
  uint32_t info;
  uint64_t entry_size;
  const void *bytes; // NULL for SHT_NOBITS
  uint64_t size;
};

// A program header that spans a run of sections. Section 0 stands for the file's own headers.
struct object_elf_segment {
  uint32_t type;
  uint32_t flags;
  uint64_t alignment;
  uint32_t first_section;
  uint32_t last_section;
};

struct object_elf {
  uint16_t type;
  uint16_t machine;
  uint8_t os_abi;
  uint8_t abi_version;
  uint32_t flags;
  VECTOR(struct object_elf_section) sections; // by ELF's own index: the first is the null section
  VECTOR(struct object_elf_segment) segments; // only for writing
  // Only for writing: the last section is a string table, which also takes the sections' names.
  bool has_one_string_table;
};

struct object_elf_symbol {
  const char *name;
  uint32_t section; // a valid index, or SHN_LORESERVE or above
  uint64_t value;
  uint64_t size;
  uint8_t type;
  uint8_t binding;
  uint8_t visibility;
};

struct object_elf_relocation {
  uint64_t offset;
  uint32_t type;
  uint32_t symbol; // a valid index in the table that the section links to
  int64_t addend;  // 0 in a SHT_REL section
};

struct object_elf_note {
  const char *owner;
  uint32_t type;
  const void *bytes;
  uint32_t size;
};

typedef VECTOR(struct object_elf_symbol) object_elf_symbol_vector;
typedef VECTOR(struct object_elf_relocation) object_elf_relocation_vector;
typedef VECTOR(struct object_elf_note) object_elf_note_vector;

static inline bool object_is_elf(const void *bytes, size_t size) {
  return size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0;
}

// Reading. Every size, offset, name and index is checked; a damaged file fails with the cause.
struct object_elf *object_elf_read(struct context *context, const void *bytes, size_t size);
// These return the first such section's index, or 0.
uint32_t object_elf_find_by_name(const struct object_elf *elf, const char *name);
uint32_t object_elf_find_by_type(const struct object_elf *elf, uint32_t type);
// `size` bytes at `offset` in a section; fails, naming `what`, if they do not lie inside it.
const void *object_elf_bytes(struct context *context, const struct object_elf *elf,
                             uint32_t section, uint64_t offset, uint64_t size, const char *what);
// The entries of one section. Symbols keep ELF's own indices: the first is the null symbol.
object_elf_symbol_vector object_elf_symbols(struct context *context, const struct object_elf *elf,
                                            uint32_t section);
object_elf_relocation_vector object_elf_relocations(struct context *context,
                                                    const struct object_elf *elf, uint32_t section);
object_elf_note_vector object_elf_notes(struct context *context, const struct object_elf *elf,
                                        uint32_t section);

// Writing. Each object_elf_add_* appends sections, and returns the index of the one it is given,
// whose name, type, flags and address the caller sets. The null section comes by itself.
uint32_t object_elf_add_section(struct context *context, struct object_elf *elf,
                                struct object_elf_section section);
// `symbols` starts with the null symbol, then the local ones. The string table follows directly.
uint32_t object_elf_add_symbols(struct context *context, struct object_elf *elf,
                                struct object_elf_section section, const char *string_table_name,
                                const object_elf_symbol_vector *symbols);
// The type is SHT_REL or SHT_RELA; the caller also sets `link` and `info`.
uint32_t object_elf_add_relocations(struct context *context, struct object_elf *elf,
                                    struct object_elf_section section,
                                    const object_elf_relocation_vector *relocations);
uint32_t object_elf_add_notes(struct context *context, struct object_elf *elf,
                              struct object_elf_section section,
                              const struct object_elf_note *notes, size_t count);
// Lays the sections out in order, after the headers, and adds .shstrtab. A section that has an
// address lies at a file offset equal to it modulo OBJECT_ELF_PAGE_SIZE, and as far from the start
// of its PT_LOAD segment in the file as in memory.
struct text object_elf_write(struct context *context, const struct object_elf *elf);

enum { OBJECT_ELF_PAGE_SIZE = 0x1000 };

#endif

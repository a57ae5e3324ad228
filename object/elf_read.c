#include "object/elf_file.h"

#include "object/library_failure.h"
#include "support/bits.h"

#include <gelf.h>

struct reader {
  Elf *handle;
  const uint8_t *bytes;
  size_t size;
  struct object_elf *elf;
};

static noreturn void fail_damaged(struct context *context, const char *what) {
  context_fail(context, NO_LOCATION, "the binary is truncated or damaged: %s", what);
}

static bool lies_inside(uint64_t offset, uint64_t size, uint64_t total) {
  return offset <= total && size <= total - offset;
}

static const struct object_elf_section *section_at(struct context *context,
                                                   const struct object_elf *elf, uint32_t index) {
  if (index == 0 || index >= elf->sections.count || !elf->sections.items[index].bytes) {
    fail_damaged(context, "a section that it refers to is missing");
  }
  return &elf->sections.items[index];
}

static const char *string_at(struct context *context, const struct object_elf *elf, uint32_t table,
                             uint64_t offset) {
  const struct object_elf_section *strings = section_at(context, elf, table);
  const char *bytes = strings->bytes;
  if (offset >= strings->size || !memchr(bytes + offset, 0, strings->size - offset)) {
    fail_damaged(context, "a name lies outside its string table");
  }
  return bytes + offset;
}

// A copy, since libelf points into the file, where the table may be unaligned.
static Elf64_Shdr section_header(struct context *context, Elf *handle, size_t index) {
  Elf64_Shdr header;
  if (!gelf_getshdr(elf_getscn(handle, index), &header)) {
    object_check_memory(context);
    fail_damaged(context, "a section header cannot be read");
  }
  return header;
}

static void read_section(struct context *context, struct reader *reader, size_t index) {
  Elf64_Shdr header = section_header(context, reader->handle, index);
  bool is_stored = index != 0 && header.sh_type != SHT_NOBITS;
  if (is_stored && !lies_inside(header.sh_offset, header.sh_size, reader->size)) {
    fail_damaged(context, "a section lies past the end of the file");
  }
  VECTOR_PUSH(&context->arena, &reader->elf->sections,
              (struct object_elf_section){
                  .name = "",
                  .type = header.sh_type,
                  .flags = header.sh_flags,
                  .address = header.sh_addr,
                  .alignment = header.sh_addralign,
                  .link = header.sh_link,
                  .info = header.sh_info,
                  .entry_size = header.sh_entsize,
                  .bytes = is_stored ? reader->bytes + header.sh_offset : NULL,
                  .size = header.sh_size,
              });
}

static void read_file(struct context *context, void *data) {
  struct reader *reader = data;
  const Elf64_Ehdr *header = elf64_getehdr(reader->handle);
  if (!header || header->e_ident[EI_DATA] != ELFDATA2LSB) {
    object_check_memory(context);
    fail_damaged(context, "it has no little-endian 64-bit ELF header");
  }
  *reader->elf = (struct object_elf){
      .type = header->e_type,
      .machine = header->e_machine,
      .os_abi = header->e_ident[EI_OSABI],
      .abi_version = header->e_ident[EI_ABIVERSION],
      .flags = header->e_flags,
  };
  size_t count = 0;
  size_t names = 0;
  if (elf_getshdrnum(reader->handle, &count) != 0 || count == 0 ||
      !lies_inside(header->e_shoff, count * sizeof(Elf64_Shdr), reader->size) ||
      elf_getshdrstrndx(reader->handle, &names) != 0) {
    fail_damaged(context, "its section table is missing or lies past the end of the file");
  }
  for (size_t index = 0; index < count; index++) {
    read_section(context, reader, index);
  }
  for (size_t index = 1; index < count; index++) {
    reader->elf->sections.items[index].name = string_at(
        context, reader->elf, names, section_header(context, reader->handle, index).sh_name);
  }
}

struct object_elf *object_elf_read(struct context *context, const void *bytes, size_t size) {
  if (!object_is_elf(bytes, size)) {
    context_fail(context, NO_LOCATION, "not a compiled program: the file is not ELF");
  }
  char *copy = arena_copy(&context->arena, bytes, size);
  struct reader reader = {
      .bytes = (const uint8_t *)copy,
      .size = size,
      .elf = ARENA_NEW(&context->arena, struct object_elf),
  };
  errno = 0;
  elf_version(EV_CURRENT);
  reader.handle = elf_memory(copy, size);
  context_run(context, read_file, &reader);
  elf_end(reader.handle);
  context_propagate(context);
  return reader.elf;
}

uint32_t object_elf_find_by_name(const struct object_elf *elf, const char *name) {
  for (uint32_t index = 1; index < elf->sections.count; index++) {
    if (strcmp(elf->sections.items[index].name, name) == 0) {
      return index;
    }
  }
  return 0;
}

uint32_t object_elf_find_by_type(const struct object_elf *elf, uint32_t type) {
  for (uint32_t index = 1; index < elf->sections.count; index++) {
    if (elf->sections.items[index].type == type) {
      return index;
    }
  }
  return 0;
}

const void *object_elf_bytes(struct context *context, const struct object_elf *elf,
                             uint32_t section, uint64_t offset, uint64_t size, const char *what) {
  const struct object_elf_section *source = section_at(context, elf, section);
  if (!lies_inside(offset, size, source->size)) {
    fail_damaged(context,
                 arena_format(&context->arena, "%s lies outside section %s", what, source->name));
  }
  return (const uint8_t *)source->bytes + offset;
}

// Entries are copied out because a container may store its tables unaligned.
static void copy_entry(struct context *context, const struct object_elf *elf, uint32_t section,
                       uint64_t offset, void *entry, size_t size) {
  memcpy(entry, object_elf_bytes(context, elf, section, offset, size, "an entry"), size);
}

object_elf_symbol_vector object_elf_symbols(struct context *context, const struct object_elf *elf,
                                            uint32_t section) {
  const struct object_elf_section *table = section_at(context, elf, section);
  object_elf_symbol_vector symbols = {0};
  for (uint64_t offset = 0; offset < table->size; offset += sizeof(Elf64_Sym)) {
    Elf64_Sym entry;
    copy_entry(context, elf, section, offset, &entry, sizeof entry);
    if (entry.st_shndx >= elf->sections.count && entry.st_shndx < SHN_LORESERVE) {
      fail_damaged(context, "a symbol's section is missing");
    }
    VECTOR_PUSH(&context->arena, &symbols,
                (struct object_elf_symbol){
                    .name = string_at(context, elf, table->link, entry.st_name),
                    .section = entry.st_shndx,
                    .value = entry.st_value,
                    .size = entry.st_size,
                    .type = ELF64_ST_TYPE(entry.st_info),
                    .binding = ELF64_ST_BIND(entry.st_info),
                    .visibility = ELF64_ST_VISIBILITY(entry.st_other),
                });
  }
  return symbols;
}

object_elf_relocation_vector
object_elf_relocations(struct context *context, const struct object_elf *elf, uint32_t section) {
  const struct object_elf_section *table = section_at(context, elf, section);
  size_t entry_size = table->type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
  uint64_t symbol_count = section_at(context, elf, table->link)->size / sizeof(Elf64_Sym);
  object_elf_relocation_vector relocations = {0};
  for (uint64_t offset = 0; offset < table->size; offset += entry_size) {
    Elf64_Rela entry = {0};
    copy_entry(context, elf, section, offset, &entry, entry_size);
    if (ELF64_R_SYM(entry.r_info) >= symbol_count) {
      fail_damaged(context, "a relocation's symbol is missing");
    }
    VECTOR_PUSH(&context->arena, &relocations,
                (struct object_elf_relocation){
                    .offset = entry.r_offset,
                    .type = ELF64_R_TYPE(entry.r_info),
                    .symbol = ELF64_R_SYM(entry.r_info),
                    .addend = entry.r_addend,
                });
  }
  return relocations;
}

object_elf_note_vector object_elf_notes(struct context *context, const struct object_elf *elf,
                                        uint32_t section) {
  uint64_t size = section_at(context, elf, section)->size;
  object_elf_note_vector notes = {0};
  for (uint64_t offset = 0; offset < size;) {
    Elf64_Nhdr header;
    copy_entry(context, elf, section, offset, &header, sizeof header);
    offset += sizeof header;
    const char *owner = object_elf_bytes(context, elf, section, offset, header.n_namesz, "a note");
    offset += align_up(header.n_namesz, sizeof(Elf64_Word));
    VECTOR_PUSH(
        &context->arena, &notes,
        (struct object_elf_note){
            .owner = arena_copy_string(&context->arena, owner, header.n_namesz),
            .type = header.n_type,
            .bytes = object_elf_bytes(context, elf, section, offset, header.n_descsz, "a note"),
            .size = header.n_descsz,
        });
    offset += align_up(header.n_descsz, sizeof(Elf64_Word));
  }
  return notes;
}

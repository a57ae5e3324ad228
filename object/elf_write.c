#include "object/elf_file.h"

#include "object/library_failure.h"
#include "support/bits.h"

#include <errno.h>
#include <libelf.h>
#include <sys/mman.h>
#include <unistd.h>

uint32_t object_elf_add_section(struct context *context, struct object_elf *elf,
                                struct object_elf_section section) {
  if (elf->sections.count == 0) {
    VECTOR_PUSH(&context->arena, &elf->sections, (struct object_elf_section){.name = ""});
  }
  VECTOR_PUSH(&context->arena, &elf->sections, section);
  return elf->sections.count - 1;
}

static uint32_t add_table(struct context *context, struct object_elf *elf,
                          struct object_elf_section section, const struct text *table) {
  section.bytes = text_string(table);
  section.size = table->length;
  return object_elf_add_section(context, elf, section);
}

static uint32_t add_string(struct text *table, const char *string) {
  if (table->length == 0) {
    text_append_zeros(table, 1);
  }
  if (!string || !*string) {
    return 0;
  }
  uint32_t offset = table->length;
  text_append(table, string, strlen(string) + 1);
  return offset;
}

uint32_t object_elf_add_symbols(struct context *context, struct object_elf *elf,
                                struct object_elf_section section, const char *string_table_name,
                                const object_elf_symbol_vector *symbols) {
  struct text table = {.arena = &context->arena};
  struct text names = {.arena = &context->arena};
  VECTOR_EACH (symbol, symbols) {
    Elf64_Sym entry = {
        .st_name = add_string(&names, symbol->name),
        .st_info = ELF64_ST_INFO(symbol->binding, symbol->type),
        .st_other = symbol->visibility,
        .st_shndx = symbol->section,
        .st_value = symbol->value,
        .st_size = symbol->size,
    };
    text_append(&table, &entry, sizeof entry);
    section.info += symbol->binding == STB_LOCAL;
  }
  section.alignment = alignof(Elf64_Sym);
  section.entry_size = sizeof(Elf64_Sym);
  uint32_t index = add_table(context, elf, section, &table);
  struct object_elf_section strings = {
      .name = string_table_name,
      .type = SHT_STRTAB,
      .flags = section.flags,
      .address = section.address ? section.address + table.length : 0,
  };
  uint32_t link = add_table(context, elf, strings, &names);
  elf->sections.items[index].link = link;
  return index;
}

uint32_t object_elf_add_relocations(struct context *context, struct object_elf *elf,
                                    struct object_elf_section section,
                                    const object_elf_relocation_vector *relocations) {
  struct text table = {.arena = &context->arena};
  section.alignment = alignof(Elf64_Rela);
  section.entry_size = section.type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
  VECTOR_EACH (relocation, relocations) {
    REQUIRE(context, section.type == SHT_RELA || relocation->addend == 0);
    Elf64_Rela entry = {
        .r_offset = relocation->offset,
        .r_info = ELF64_R_INFO(relocation->symbol, relocation->type),
        .r_addend = relocation->addend,
    };
    text_append(&table, &entry, section.entry_size);
  }
  return add_table(context, elf, section, &table);
}

static void append_padded(struct text *table, const void *bytes, size_t size) {
  text_append(table, bytes, size);
  text_append_zeros(table, align_up(size, sizeof(Elf64_Word)) - size);
}

uint32_t object_elf_add_notes(struct context *context, struct object_elf *elf,
                              struct object_elf_section section,
                              const struct object_elf_note *notes, size_t count) {
  struct text table = {.arena = &context->arena};
  for (const struct object_elf_note *note = notes; note != notes + count; note++) {
    Elf64_Nhdr header = {
        .n_namesz = strlen(note->owner) + 1, .n_descsz = note->size, .n_type = note->type};
    text_append(&table, &header, sizeof header);
    append_padded(&table, note->owner, header.n_namesz);
    append_padded(&table, note->bytes, note->size);
  }
  section.alignment = sizeof(Elf64_Word);
  return add_table(context, elf, section, &table);
}

struct writer {
  const struct object_elf *elf;
  int descriptor;
  Elf *handle;
  Elf64_Shdr *headers; // by section; the first spans the file's own headers
  struct text file;
};

static void *checked(struct context *context, void *result) {
  if (!result) {
    object_check_memory(context);
    context_fail_internal(context, "libelf: %s", elf_errmsg(-1));
  }
  return result;
}

static uint64_t stored_end(const Elf64_Shdr *header) {
  return header->sh_offset + (header->sh_type == SHT_NOBITS ? 0 : header->sh_size);
}

static uint64_t place_section(const struct writer *writer, uint32_t index,
                              const struct object_elf_section *section) {
  VECTOR_EACH (segment, &writer->elf->segments) {
    if (segment->type == PT_LOAD && segment->first_section < index &&
        index <= segment->last_section && section->type != SHT_NOBITS) {
      const Elf64_Shdr *first = &writer->headers[segment->first_section];
      return first->sh_offset + (section->address - first->sh_addr);
    }
  }
  uint64_t offset = stored_end(&writer->headers[index - 1]);
  if (section->address) {
    offset += (section->address - offset) % OBJECT_ELF_PAGE_SIZE;
  }
  return align_up(offset, MAX(section->alignment, 1));
}

static void write_section(struct context *context, struct writer *writer, uint32_t index,
                          const struct object_elf_section *section, uint32_t name) {
  Elf64_Shdr *header = &writer->headers[index];
  *header = (Elf64_Shdr){
      .sh_name = name,
      .sh_type = section->type,
      .sh_flags = section->flags,
      .sh_addr = section->address,
      .sh_offset = place_section(writer, index, section),
      .sh_size = section->size,
      .sh_link = section->link,
      .sh_info = section->info,
      .sh_addralign = MAX(section->alignment, 1),
      .sh_entsize = section->entry_size,
  };
  REQUIRE(context, header->sh_offset >= stored_end(header - 1));
  Elf_Scn *handle = checked(context, elf_newscn(writer->handle));
  // libelf returns half a section if it has no memory for the header.
  if (errno == ENOMEM && elf_errno() != 0) {
    context_fail_out_of_memory(context);
  }
  Elf_Data *data = checked(context, elf_newdata(handle));
  data->d_buf = (void *)section->bytes;
  data->d_size = section->size;
  data->d_align = 1;
  *(Elf64_Shdr *)checked(context, elf64_getshdr(handle)) = *header;
}

static void write_segments(struct context *context, const struct writer *writer) {
  Elf64_Phdr *header = checked(context, elf64_newphdr(writer->handle, writer->elf->segments.count));
  VECTOR_EACH (segment, &writer->elf->segments) {
    const Elf64_Shdr *first = &writer->headers[segment->first_section];
    const Elf64_Shdr *last = &writer->headers[segment->last_section];
    const Elf64_Shdr *last_stored = last;
    while (last_stored != first && last_stored->sh_type == SHT_NOBITS) {
      last_stored--;
    }
    uint64_t skipped = segment->type == PT_PHDR ? sizeof(Elf64_Ehdr) : 0;
    *header++ = (Elf64_Phdr){
        .p_type = segment->type,
        .p_flags = segment->flags,
        .p_offset = first->sh_offset + skipped,
        .p_vaddr = first->sh_addr + skipped,
        .p_paddr = first->sh_addr + skipped,
        .p_filesz = stored_end(last_stored) - first->sh_offset - skipped,
        .p_memsz = last->sh_addr + last->sh_size - first->sh_addr - skipped,
        .p_align = segment->alignment,
    };
  }
}

static void write_file(struct context *context, void *data) {
  struct writer *writer = data;
  const struct object_elf *elf = writer->elf;
  uint32_t count = MAX(elf->sections.count, 1) - elf->has_one_string_table;
  if (count + 1 >= SHN_LORESERVE) {
    context_fail(context, NO_LOCATION, "the program needs more sections than a binary can hold");
  }
  Elf64_Ehdr *header = checked(context, elf64_newehdr(writer->handle));
  writer->headers = ARENA_ARRAY(&context->arena, Elf64_Shdr, count + 1);
  writer->headers[0].sh_size = sizeof *header + elf->segments.count * sizeof(Elf64_Phdr);

  struct text names = {.arena = &context->arena};
  if (elf->has_one_string_table) {
    text_append(&names, elf->sections.items[count].bytes, elf->sections.items[count].size);
  }
  for (uint32_t index = 1; index < count; index++) {
    const struct object_elf_section *section = &elf->sections.items[index];
    write_section(context, writer, index, section, add_string(&names, section->name));
  }
  uint32_t name = add_string(&names, ".shstrtab");
  struct object_elf_section strings = {
      .type = SHT_STRTAB, .bytes = names.bytes, .size = names.length};
  write_section(context, writer, count, &strings, name);
  if (elf->segments.count) {
    write_segments(context, writer);
    header->e_phoff = sizeof *header;
  }
  header->e_ident[EI_DATA] = ELFDATA2LSB;
  header->e_ident[EI_OSABI] = elf->os_abi;
  header->e_ident[EI_ABIVERSION] = elf->abi_version;
  header->e_type = elf->type;
  header->e_machine = elf->machine;
  header->e_version = EV_CURRENT;
  header->e_flags = elf->flags;
  header->e_shoff = align_up(stored_end(&writer->headers[count]), alignof(Elf64_Shdr));
  header->e_shstrndx = count;

  // Permissive, because the vendors' files have types that libelf does not know.
  elf_flagelf(writer->handle, ELF_C_SET, ELF_F_LAYOUT | ELF_F_PERMISSIVE);
  int64_t size = elf_update(writer->handle, ELF_C_WRITE);
  if (size < 0) {
    object_check_memory(context);
    context_fail(context, NO_LOCATION, "cannot write the binary: %s", elf_errmsg(-1));
  }
  text_append_zeros(&writer->file, size);
  REQUIRE(context, pread(writer->descriptor, writer->file.bytes, size, 0) == size);
}

struct text object_elf_write(struct context *context, const struct object_elf *elf) {
  // libelf writes only to a descriptor.
  struct writer writer = {
      .elf = elf,
      .descriptor = memfd_create("elf", MFD_CLOEXEC),
      .file = {.arena = &context->arena},
  };
  if (writer.descriptor < 0) {
    object_check_memory(context);
    context_fail(context, NO_LOCATION, "cannot write the binary: %s", strerror(errno));
  }
  errno = 0;
  elf_version(EV_CURRENT);
  writer.handle = elf_begin(writer.descriptor, ELF_C_WRITE, NULL);
  context_run(context, write_file, &writer);
  elf_end(writer.handle);
  close(writer.descriptor);
  context_propagate(context);
  return writer.file;
}

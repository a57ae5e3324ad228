// Reads line tables with libdw. It applies no relocations, so it is given a file that holds only
// the DWARF sections, with theirs applied. Lines are a convenience: what libdw cannot read is left
// out, and the program still runs.
#include "object/debug.h"

#include "support/bits.h"
#include "support/map.h"

#include <elfutils/libdw.h>
#include <stdlib.h>

struct row {
  uint64_t address;
  uint32_t order;
  struct location location;
};

struct reader {
  const struct object_elf *elf;
  struct object_program *program;
  Dwarf *dwarf;
  struct map files; // by the address of libdw's string
  VECTOR(struct row) rows;
};

// Where relocations place the lines, each section of code gets an address space of its own.
static uint64_t address_of(const struct object_elf *elf, uint32_t index) {
  if (index >= elf->sections.count) {
    return 0;
  }
  const struct object_elf_section *section = &elf->sections.items[index];
  bool is_code = strncmp(section->name, ".text", strlen(".text")) == 0;
  bool is_relocated = object_elf_find_by_name(elf, ".rela.debug_line") ||
                      object_elf_find_by_name(elf, ".rel.debug_line");
  return is_relocated && is_code ? (uint64_t)index << 32 : section->address;
}

// Gen's types 1 and 2 are the only ones in DWARF: an address, and an offset in another section.
static const void *relocated(struct context *context, const struct object_elf *elf,
                             uint32_t index) {
  const struct object_elf_section *section = &elf->sections.items[index];
  uint8_t *bytes = arena_copy(&context->arena, section->bytes, section->size);
  VECTOR_EACH (table, &elf->sections) {
    if ((table->type != SHT_REL && table->type != SHT_RELA) || table->info != index) {
      continue;
    }
    object_elf_relocation_vector entries =
        object_elf_relocations(context, elf, table - elf->sections.items);
    object_elf_symbol_vector symbols = object_elf_symbols(context, elf, table->link);
    VECTOR_EACH (entry, &entries) {
      const struct object_elf_symbol *symbol = &symbols.items[entry->symbol];
      size_t size = entry->type == 1 ? sizeof(uint64_t) : sizeof(uint32_t);
      uint64_t value = address_of(elf, symbol->section) + symbol->value + entry->addend;
      object_elf_bytes(context, elf, index, entry->offset, size, "a relocation");
      memcpy(bytes + entry->offset, &value, size);
    }
  }
  return bytes;
}

static struct text extract_dwarf(struct context *context, const struct object_elf *elf) {
  struct object_elf copy = {.type = ET_EXEC, .machine = elf->machine};
  VECTOR_EACH (section, &elf->sections) {
    if (section->bytes && strncmp(section->name, ".debug_", strlen(".debug_")) == 0) {
      object_elf_add_section(context, &copy,
                             (struct object_elf_section){
                                 .name = section->name,
                                 .type = SHT_PROGBITS,
                                 .bytes = relocated(context, elf, section - elf->sections.items),
                                 .size = section->size});
    }
  }
  return object_elf_write(context, &copy);
}

static uint16_t file_of(struct context *context, struct reader *reader, const char *name) {
  uint16_t *index = map_get(&reader->files, (uintptr_t)name);
  if (!index) {
    index = ARENA_NEW(&context->arena, uint16_t);
    map_put(&reader->files, (uintptr_t)name, index);
    while (*index < MIN(reader->program->files.count, UINT16_MAX) &&
           strcmp(reader->program->files.items[*index].name, name) != 0) {
      ++*index;
    }
    if (*index == reader->program->files.count) {
      VECTOR_PUSH(
          &context->arena, &reader->program->files,
          (struct object_file){arena_copy_string(&context->arena, name, strlen(name)), NULL});
    }
  }
  return *index;
}

static void read_rows(struct context *context, void *data) {
  struct reader *reader = data;
  Dwarf_Off offset = 0;
  Dwarf_CU *unit = NULL;
  Dwarf_Lines *lines;
  size_t count;
  while (dwarf_next_lines(reader->dwarf, offset, &offset, &unit, NULL, NULL, &lines, &count) == 0) {
    for (size_t index = 0; index < count; index++) {
      Dwarf_Line *line = dwarf_onesrcline(lines, index);
      const char *name = dwarf_linesrc(line, NULL, NULL);
      struct row row = {.order = reader->rows.count + 1};
      int number = 0;
      int column = 0;
      bool is_end = false;
      dwarf_lineaddr(line, &row.address);
      dwarf_lineno(line, &number);
      dwarf_linecol(line, &column);
      dwarf_lineendsequence(line, &is_end);
      if (name && !is_end) {
        row.location = (struct location){number, column, file_of(context, reader, name)};
      }
      row.order = is_end ? 0 : row.order;
      VECTOR_PUSH(&context->arena, &reader->rows, row);
    }
  }
}

static int compare_rows(const void *left, const void *right) {
  const struct row *first = left;
  const struct row *second = right;
  return first->address != second->address
             ? (first->address > second->address ? 1 : -1)
             : (first->order > second->order) - (first->order < second->order);
}

// A kernel may call any function in its segment, so all that share one share its lines.
static struct object_debug *lines_of(struct context *context, const struct reader *reader,
                                     const struct object_segment *segment) {
  struct object_debug *debug = ARENA_NEW(&context->arena, struct object_debug);
  const struct object_elf *elf = reader->elf;
  uint32_t section = 0;
  while (section < elf->sections.count && elf->sections.items[section].bytes != segment->bytes) {
    section++;
  }
  uint64_t address = address_of(elf, section);
  VECTOR_EACH (row, &reader->rows) {
    uint64_t offset = row->address - address;
    if (offset < segment->stored_size) {
      VECTOR_PUSH(&context->arena, &debug->lines,
                  (struct object_line){.offset = offset, .location = row->location});
    }
  }
  return debug;
}

void object_read_dwarf(struct context *context, const struct object_elf *elf,
                       struct object_program *program) {
  if (!object_elf_find_by_name(elf, ".debug_line")) {
    return;
  }
  struct text file = extract_dwarf(context, elf);
  Elf *handle = elf_memory(file.bytes, file.length);
  struct reader reader = {elf, program, dwarf_begin_elf(handle, DWARF_C_READ, NULL),
                          .files.arena = &context->arena};
  if (reader.dwarf) {
    context_run(context, read_rows, &reader);
  }
  dwarf_end(reader.dwarf);
  elf_end(handle);
  context_propagate(context);
  if (reader.rows.count == 0) {
    return;
  }
  qsort(reader.rows.items, reader.rows.count, sizeof *reader.rows.items, compare_rows);
  struct object_debug **by_segment =
      ARENA_ARRAY(&context->arena, struct object_debug *, program->segments.count);
  VECTOR_EACH (kernel, &program->kernels) {
    struct object_debug **debug = &by_segment[kernel->code_segment];
    kernel->debug = *debug =
        *debug ? *debug
               : lines_of(context, &reader, &program->segments.items[kernel->code_segment]);
  }
}

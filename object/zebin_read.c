// Reads a zebin's sections and relocations.
#include "object/elf_file.h"
#include "object/zebin_format.h"
#include "support/bits.h"

enum { NO_SEGMENT = -1, SEGMENT_ALIGNMENT = 64 };

struct reader {
  struct context *context;
  const struct object_elf *elf;
  struct object_program *program;
  int32_t *segments; // by section
};

static bool starts_with(const char *string, const char *prefix) {
  return strncmp(string, prefix, strlen(prefix)) == 0;
}

static const struct target *read_target(struct context *context, const struct object_elf *elf) {
  uint32_t section = object_elf_find_by_name(elf, ZEBIN_NOTES);
  object_elf_note_vector notes = {0};
  if (section) {
    notes = object_elf_notes(context, elf, section);
  }
  VECTOR_EACH (note, &notes) {
    uint32_t family;
    if (strcmp(note->owner, ZEBIN_NOTE_OWNER) == 0 && note->type == ZEBIN_NOTE_PRODUCT_FAMILY &&
        note->size == sizeof family) {
      memcpy(&family, note->bytes, sizeof family);
      const struct target *target = target_find_by_code(TARGET_GEN, family);
      if (!target) {
        context_fail(context, NO_LOCATION,
                     "the zebin is for Intel product family %u, which is not a target", family);
      }
      return target;
    }
  }
  context_fail(context, NO_LOCATION, "the zebin is damaged: no note names its product family");
}

static void read_segment(struct reader *reader, uint32_t index) {
  const struct object_elf_section *section = &reader->elf->sections.items[index];
  struct object_segment segment = {
      .bytes = section->bytes,
      .stored_size = section->bytes ? section->size : 0,
      .size = section->size,
      .alignment = SEGMENT_ALIGNMENT,
      .holds_printf_strings = strcmp(section->name, ".data.const.string") == 0,
  };
  reader->segments[index] = NO_SEGMENT;
  if (starts_with(section->name, ZEBIN_CODE_PREFIX) && section->bytes) {
    segment.kind = OBJECT_SEGMENT_CODE;
  } else if (starts_with(section->name, ".data.const") || !strcmp(section->name, ".bss.const")) {
    segment.kind = OBJECT_SEGMENT_CONSTANT;
  } else if (!strcmp(section->name, ".data.global") || !strcmp(section->name, ".bss.global")) {
    segment.kind = OBJECT_SEGMENT_GLOBAL;
  } else {
    return;
  }
  reader->segments[index] = reader->program->segments.count;
  VECTOR_PUSH(&reader->context->arena, &reader->program->segments, segment);
}

static void read_relocation(struct reader *reader, uint32_t section,
                            const struct object_elf_relocation *entry,
                            const struct object_elf_symbol *symbol) {
  static const enum object_relocation_kind kinds[] = {
      [ZEBIN_RELOCATION_ADDRESS] = OBJECT_RELOCATION_ABSOLUTE_64,
      [ZEBIN_RELOCATION_LOW] = OBJECT_RELOCATION_ABSOLUTE_LOW,
      [ZEBIN_RELOCATION_HIGH] = OBJECT_RELOCATION_ABSOLUTE_HIGH,
  };
  struct context *context = reader->context;
  if (entry->type >= ARRAY_LENGTH(kinds)) {
    context_fail(context, NO_LOCATION, "the zebin has a relocation of unknown type %u",
                 entry->type);
  }
  if (symbol->section >= reader->elf->sections.count ||
      reader->segments[symbol->section] == NO_SEGMENT) {
    context_fail(context, NO_LOCATION, "the zebin refers to '%s', which it does not define",
                 symbol->name);
  }
  struct object_segment *segment = &reader->program->segments.items[reader->segments[section]];
  size_t size = object_relocation_size(kinds[entry->type]);
  const void *bytes =
      object_elf_bytes(context, reader->elf, section, entry->offset, size, "a relocation");
  // The runtime adds to what data holds, but overwrites what code does.
  uint64_t stored = 0;
  if (segment->kind != OBJECT_SEGMENT_CODE) {
    memcpy(&stored, bytes, size);
    stored <<= entry->type == ZEBIN_RELOCATION_HIGH ? 32 : 0;
  }
  VECTOR_PUSH(&context->arena, &segment->relocations,
              (struct object_relocation){
                  .kind = kinds[entry->type],
                  .offset = entry->offset,
                  .target_segment = reader->segments[symbol->section],
                  .target_offset = symbol->value + entry->addend + stored,
              });
}

static void read_relocations(struct reader *reader) {
  const struct object_elf *elf = reader->elf;
  object_elf_symbol_vector symbols = {0};
  uint32_t symbol_table = 0;
  for (uint32_t index = 1; index < elf->sections.count; index++) {
    const struct object_elf_section *table = &elf->sections.items[index];
    if (table->type != SHT_REL && table->type != SHT_RELA) {
      continue;
    }
    if (table->info >= elf->sections.count) {
      context_fail(reader->context, NO_LOCATION,
                   "the zebin is damaged: %s applies to a missing section", table->name);
    }
    if (reader->segments[table->info] == NO_SEGMENT) {
      continue;
    }
    object_elf_relocation_vector entries = object_elf_relocations(reader->context, elf, index);
    if (symbol_table != table->link) {
      symbol_table = table->link;
      symbols = object_elf_symbols(reader->context, elf, symbol_table);
    }
    VECTOR_EACH (entry, &entries) {
      if (entry->type != ZEBIN_RELOCATION_NONE) {
        read_relocation(reader, table->info, entry, &symbols.items[entry->symbol]);
      }
    }
  }
}

// The search goes on from the last kernel's section, since both usually come in the same order.
static void find_code(struct reader *reader, struct object_kernel *kernel, uint32_t *cursor) {
  uint32_t count = reader->elf->sections.count;
  for (uint32_t tries = 0; tries < count; tries++) {
    *cursor = (*cursor + 1) % count;
    const struct object_elf_section *section = &reader->elf->sections.items[*cursor];
    if (reader->segments[*cursor] != NO_SEGMENT && starts_with(section->name, ZEBIN_CODE_PREFIX) &&
        strcmp(section->name + strlen(ZEBIN_CODE_PREFIX), kernel->name) == 0) {
      kernel->code_segment = reader->segments[*cursor];
      kernel->code_size = section->size;
      return;
    }
  }
  context_fail(reader->context, NO_LOCATION, "the zebin is damaged: kernel '%s' has no code",
               kernel->name);
}

struct object_program *object_zebin_read(struct context *context, const struct object_elf *elf) {
  struct reader reader = {
      .context = context,
      .elf = elf,
      .program = ARENA_NEW(&context->arena, struct object_program),
      .segments = ARENA_ARRAY(&context->arena, int32_t, elf->sections.count),
  };
  reader.program->target = read_target(context, elf);
  uint32_t info = object_elf_find_by_type(elf, ZEBIN_SECTION_INFO);
  if (!info) {
    context_fail(context, NO_LOCATION, "the zebin is damaged: it has no .ze_info section");
  }
  for (uint32_t index = 0; index < elf->sections.count; index++) {
    read_segment(&reader, index);
  }
  read_relocations(&reader);
  object_zebin_read_info(context, elf->sections.items[info].bytes, elf->sections.items[info].size,
                         reader.program);
  uint32_t cursor = 0;
  VECTOR_EACH (kernel, &reader.program->kernels) {
    find_code(&reader, kernel, &cursor);
  }
  return reader.program;
}

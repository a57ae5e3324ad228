// Writes a zebin's sections, symbols and relocations. The runtime resolves a relocation by its
// symbol's name, so each segment gets one symbol at its start, and addends do the rest.
#include "object/debug.h"
#include "object/zebin_format.h"
#include "support/bits.h"

struct placement {
  uint32_t section; // 0 for code that is no kernel's
  uint32_t symbol;
};

struct writer {
  struct context *context;
  const struct object_program *program;
  struct object_elf elf;
  object_elf_symbol_vector symbols;
  struct placement *placements; // by segment
};

// The runtime takes no section without stored bytes, and adds to what a relocation finds in data.
static const uint8_t *stored_bytes(struct context *context, const struct object_segment *segment) {
  if (segment->stored_size == segment->size &&
      (segment->kind == OBJECT_SEGMENT_CODE || segment->relocations.count == 0)) {
    return segment->bytes;
  }
  uint8_t *bytes = arena_allocate(&context->arena, segment->size);
  if (segment->stored_size) {
    memcpy(bytes, segment->bytes, segment->stored_size);
  }
  VECTOR_EACH (relocation, &segment->relocations) {
    size_t size = object_relocation_size(relocation->kind);
    REQUIRE(context, relocation->offset + size <= segment->size);
    memset(bytes + relocation->offset, 0, size);
  }
  return bytes;
}

static void add_segment(struct writer *writer, uint32_t index, const char *section_name,
                        const char *symbol_name) {
  struct context *context = writer->context;
  const struct object_segment *segment = &writer->program->segments.items[index];
  bool is_code = segment->kind == OBJECT_SEGMENT_CODE;
  struct placement *placement = &writer->placements[index];
  REQUIRE(context, placement->section == 0);
  placement->section =
      object_elf_add_section(context, &writer->elf,
                             (struct object_elf_section){
                                 .name = section_name,
                                 .type = SHT_PROGBITS,
                                 .flags = SHF_ALLOC | (is_code ? SHF_EXECINSTR : 0) |
                                          (segment->kind == OBJECT_SEGMENT_GLOBAL ? SHF_WRITE : 0),
                                 .alignment = segment->alignment,
                                 .bytes = stored_bytes(context, segment),
                                 .size = segment->size,
                             });
  placement->symbol = writer->symbols.count;
  VECTOR_PUSH(&context->arena, &writer->symbols,
              (struct object_elf_symbol){
                  .name = symbol_name,
                  .section = placement->section,
                  .size = segment->size,
                  .type = is_code ? STT_FUNC : STT_OBJECT,
                  .binding = is_code ? STB_LOCAL : STB_GLOBAL,
              });
}

static void add_segments(struct writer *writer) {
  struct context *context = writer->context;
  const struct object_program *program = writer->program;
  VECTOR_PUSH(&context->arena, &writer->symbols, (struct object_elf_symbol){0});
  VECTOR_EACH (kernel, &program->kernels) {
    REQUIRE(context, kernel->zebin && kernel->code_offset == 0);
    add_segment(writer, kernel->code_segment,
                arena_format(&context->arena, ZEBIN_CODE_PREFIX "%s", kernel->name), kernel->name);
  }
  for (uint32_t index = 0; index < program->segments.count; index++) {
    const struct object_segment *segment = &program->segments.items[index];
    if (segment->kind == OBJECT_SEGMENT_CODE) {
      continue;
    }
    const char *name = segment->kind == OBJECT_SEGMENT_GLOBAL ? ".data.global"
                       : segment->holds_printf_strings        ? ".data.const.string"
                                                              : ".data.const";
    if (object_elf_find_by_name(&writer->elf, name)) {
      context_fail(context, NO_LOCATION, "a zebin holds only one %s section", name);
    }
    add_segment(writer, index, name, name);
  }
}

static void add_relocations(struct writer *writer, uint32_t index) {
  static const enum zebin_relocation types[] = {
      [OBJECT_RELOCATION_ABSOLUTE_64] = ZEBIN_RELOCATION_ADDRESS,
      [OBJECT_RELOCATION_ABSOLUTE_LOW] = ZEBIN_RELOCATION_LOW,
      [OBJECT_RELOCATION_ABSOLUTE_HIGH] = ZEBIN_RELOCATION_HIGH,
  };
  struct context *context = writer->context;
  const struct object_segment *segments = writer->program->segments.items;
  uint32_t section = writer->placements[index].section;
  if (section == 0 || segments[index].relocations.count == 0) {
    return;
  }
  object_elf_relocation_vector entries = {0};
  VECTOR_EACH (relocation, &segments[index].relocations) {
    uint32_t target = relocation->target_segment;
    REQUIRE(context, relocation->kind < ARRAY_LENGTH(types));
    if (segments[target].kind == OBJECT_SEGMENT_CODE && target != index) {
      context_fail(context, NO_LOCATION,
                   "a reference to code outside its own kernel cannot be written to a zebin");
    }
    VECTOR_PUSH(&context->arena, &entries,
                (struct object_elf_relocation){
                    .offset = relocation->offset,
                    .type = types[relocation->kind],
                    .symbol = writer->placements[target].symbol,
                    .addend = relocation->target_offset,
                });
  }
  struct object_elf_section table = {
      .name = arena_format(&context->arena, ".rela%s", writer->elf.sections.items[section].name),
      .type = SHT_RELA,
      .info = section,
  };
  object_elf_add_relocations(context, &writer->elf, table, &entries);
}

static void add_description(struct writer *writer) {
  struct text info = object_zebin_write_info(writer->context, writer->program);
  object_elf_add_section(writer->context, &writer->elf,
                         (struct object_elf_section){.name = ".ze_info",
                                                     .type = ZEBIN_SECTION_INFO,
                                                     .bytes = info.bytes,
                                                     .size = info.length});
  const struct object_elf_note notes[] = {
      {.owner = ZEBIN_NOTE_OWNER,
       .type = ZEBIN_NOTE_PRODUCT_FAMILY,
       .bytes = &writer->program->target->machine_code,
       .size = sizeof(uint32_t)},
      {.owner = ZEBIN_NOTE_OWNER,
       .type = ZEBIN_NOTE_VERSION,
       .bytes = ZEBIN_VERSION,
       .size = sizeof ZEBIN_VERSION},
  };
  object_elf_add_notes(writer->context, &writer->elf,
                       (struct object_elf_section){.name = ZEBIN_NOTES, .type = SHT_NOTE}, notes,
                       ARRAY_LENGTH(notes));
}

struct text object_zebin_write(struct context *context, const struct object_program *program) {
  struct writer writer = {
      .context = context,
      .program = program,
      .elf = {.type = ET_REL, .machine = ZEBIN_MACHINE, .abi_version = 1},
      .placements = ARENA_ARRAY(&context->arena, struct placement, program->segments.count),
  };
  add_segments(&writer);
  add_description(&writer);
  for (uint32_t index = 0; index < program->segments.count; index++) {
    add_relocations(&writer, index);
  }
  object_add_debug(context, &writer.elf, program, &writer.symbols);
  // The runtime looks for symbols' names among the sections' names.
  writer.elf.has_one_string_table = true;
  uint32_t symbol_table = object_elf_add_symbols(
      context, &writer.elf, (struct object_elf_section){.name = ".symtab", .type = SHT_SYMTAB},
      ".shstrtab", &writer.symbols);
  VECTOR_EACH (section, &writer.elf.sections) {
    if (section->type == SHT_RELA) {
      section->link = symbol_table;
    }
  }
  return object_elf_write(context, &writer.elf);
}

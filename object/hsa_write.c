// Links a program into an HSA code object.
//
// The file has up to four loaded segments, each from a page of its own: the note and the constants,
// the code, the variables, and the dynamic tables. The tables come last, so that every address is
// known when they are made. ROCm's loader takes its symbols from .symtab, and others from .dynsym.
#include "object/debug.h"
#include "object/hsa_parts.h"
#include "support/bits.h"

#include <libelf.h>

// The program's segments of one sort, merged into a section.
enum image_kind { IMAGE_CONSTANTS, IMAGE_CODE, IMAGE_POINTERS, IMAGE_VARIABLES, IMAGE_COUNT };

struct image {
  struct text stored;
  uint64_t size; // zeros follow the stored bytes
  uint64_t alignment;
  uint64_t address;
  uint32_t section;
};

struct writer {
  struct context *context;
  const struct object_program *program;
  struct object_elf elf;
  struct image images[IMAGE_COUNT];
  uint64_t *offsets;           // of each segment in its image
  uint64_t descriptors_offset; // in the constants
  uint64_t end;                // of the addresses given out so far
};

enum { MOST_PROGRAM_HEADERS = 7 };

static enum image_kind image_of(const struct object_segment *segment) {
  if (segment->kind == OBJECT_SEGMENT_CONSTANT) {
    return segment->relocations.count ? IMAGE_POINTERS : IMAGE_CONSTANTS;
  }
  return segment->kind == OBJECT_SEGMENT_CODE ? IMAGE_CODE : IMAGE_VARIABLES;
}

static void store_up_to(struct image *image, uint64_t size) {
  text_append_zeros(&image->stored, size - image->stored.length);
}

static const uint32_t s_nop = 0xbf800000;
static const uint32_t s_code_end = 0xbf9f0000;

static void fill_up_to(struct image *image, uint64_t size, uint32_t instruction) {
  while (image->stored.length + sizeof instruction <= size) {
    text_append(&image->stored, &instruction, sizeof instruction);
  }
}

// The prefetcher reads up to 3 cache lines past the last instruction on RDNA, and 16 on CDNA2.
static void pad_code(struct image *code, const struct target *target) {
  uint64_t line = target->generation >= 110 ? 128 : 64;
  uint64_t line_count = target->has_matrix_cores ? 16 : target->generation >= 100 ? 3 : 0;
  if (code->size && line_count) {
    code->size = align_up(code->size, line) + line_count * line;
    fill_up_to(code, code->size, target->has_matrix_cores ? s_nop : s_code_end);
  }
}

static void merge_segment(struct writer *writer, uint32_t index) {
  const struct object_segment *segment = &writer->program->segments.items[index];
  REQUIRE(writer->context, segment->address == 0);
  enum image_kind kind = image_of(segment);
  struct image *image = &writer->images[kind];
  uint64_t alignment = MAX(segment->alignment, kind == IMAGE_CODE ? HSA_ENTRY_ALIGNMENT : 8);
  uint64_t offset = align_up(image->size, alignment);
  if (kind == IMAGE_CODE) {
    fill_up_to(image, offset, s_nop);
  }
  writer->offsets[index] = offset;
  image->alignment = MAX(image->alignment, alignment);
  image->size = offset + MAX(segment->size, segment->stored_size);
  if (segment->stored_size) {
    store_up_to(image, offset);
    text_append(&image->stored, segment->bytes, segment->stored_size);
  }
  if (kind != IMAGE_VARIABLES || segment->relocations.count) {
    store_up_to(image, image->size);
  }
}

static void merge_segments(struct writer *writer) {
  const struct object_program *program = writer->program;
  struct arena *arena = &writer->context->arena;
  for (enum image_kind kind = 0; kind < IMAGE_COUNT; kind++) {
    writer->images[kind] = (struct image){.stored = {.arena = arena}, .alignment = 1};
  }
  writer->offsets = ARENA_ARRAY(arena, uint64_t, program->segments.count);
  for (uint32_t index = 0; index < program->segments.count; index++) {
    merge_segment(writer, index);
  }
  pad_code(&writer->images[IMAGE_CODE], program->target);
  // The descriptors come last: llvm-objdump takes one to reach as far as the next symbol.
  struct image *constants = &writer->images[IMAGE_CONSTANTS];
  constants->alignment = MAX(constants->alignment, HSA_DESCRIPTOR_SIZE);
  writer->descriptors_offset = align_up(constants->size, HSA_DESCRIPTOR_SIZE);
  constants->size = writer->descriptors_offset + program->kernels.count * HSA_DESCRIPTOR_SIZE;
  store_up_to(constants, constants->size);
}

// The next section of the image, still without its contents.
static struct object_elf_section next_section(const struct writer *writer, const char *name,
                                              uint32_t type, uint64_t alignment) {
  return (struct object_elf_section){.name = name,
                                     .type = type,
                                     .flags = SHF_ALLOC,
                                     .address = align_up(writer->end, alignment),
                                     .alignment = alignment};
}

// Gives out the addresses of the sections that were just added.
static uint32_t advance(struct writer *writer, uint32_t section) {
  writer->end =
      VECTOR_LAST(&writer->elf.sections).address + VECTOR_LAST(&writer->elf.sections).size;
  return section;
}

static uint32_t add_section(struct writer *writer, struct object_elf_section section,
                            const void *bytes, uint64_t size) {
  section.bytes = bytes;
  section.size = size;
  return advance(writer, object_elf_add_section(writer->context, &writer->elf, section));
}

static void add_program_header(struct writer *writer, struct object_elf_segment segment) {
  VECTOR_PUSH(&writer->context->arena, &writer->elf.segments, segment);
}

// Loads the sections from `first` on, if there are any, and moves on to a new page.
static uint32_t end_load(struct writer *writer, uint32_t first, uint32_t flags) {
  uint32_t count = writer->elf.sections.count;
  if (first < count) {
    add_program_header(writer, (struct object_elf_segment){.type = PT_LOAD,
                                                           .flags = flags,
                                                           .alignment = OBJECT_ELF_PAGE_SIZE,
                                                           .first_section = first,
                                                           .last_section = count - 1});
    // The same place in the next page needs no padding in the file.
    writer->end += OBJECT_ELF_PAGE_SIZE;
  }
  return count;
}

static void add_image(struct writer *writer, enum image_kind kind, const char *name,
                      uint64_t flags) {
  struct image *image = &writer->images[kind];
  struct object_elf_section section = next_section(writer, name, SHT_PROGBITS, image->alignment);
  section.flags |= flags;
  image->address = section.address;
  if (image->stored.length) {
    image->section = add_section(writer, section, image->stored.bytes, image->stored.length);
    section.address = writer->end;
    section.alignment = 1;
  }
  if (image->size > image->stored.length) {
    section.name = ".bss";
    section.type = SHT_NOBITS;
    add_section(writer, section, NULL, image->size - image->stored.length);
  }
}

static uint64_t address_of(const struct writer *writer, uint32_t segment, uint64_t offset) {
  REQUIRE(writer->context, segment < writer->program->segments.count);
  enum image_kind kind = image_of(&writer->program->segments.items[segment]);
  return writer->images[kind].address + writer->offsets[segment] + offset;
}

static void relocate(struct writer *writer, uint32_t index,
                     const struct object_relocation *relocation,
                     object_elf_relocation_vector *for_loader) {
  const struct object_segment *segment = &writer->program->segments.items[index];
  struct image *image = &writer->images[image_of(segment)];
  uint64_t place = address_of(writer, index, relocation->offset);
  uint64_t target = address_of(writer, relocation->target_segment, relocation->target_offset);
  if (relocation->kind == OBJECT_RELOCATION_ABSOLUTE_64) {
    REQUIRE(writer->context, segment->kind != OBJECT_SEGMENT_CODE);
    VECTOR_PUSH(&writer->context->arena, for_loader,
                (struct object_elf_relocation){.offset = place,
                                               .type = HSA_RELOCATION_FROM_BASE_64,
                                               .addend = (int64_t)target});
    return;
  }
  bool is_high = relocation->kind == OBJECT_RELOCATION_RELATIVE_HIGH;
  REQUIRE(writer->context, is_high || relocation->kind == OBJECT_RELOCATION_RELATIVE_LOW);
  uint32_t word = (target - place) >> (is_high ? 32 : 0);
  REQUIRE(writer->context, place - image->address + sizeof word <= image->stored.length);
  memcpy(image->stored.bytes + (place - image->address), &word, sizeof word);
}

static object_elf_symbol_vector describe_kernels(struct writer *writer) {
  struct arena *arena = &writer->context->arena;
  const struct image *constants = &writer->images[IMAGE_CONSTANTS];
  object_elf_symbol_vector symbols = {0};
  VECTOR_PUSH(arena, &symbols, (struct object_elf_symbol){.name = ""});
  uint64_t offset = writer->descriptors_offset;
  VECTOR_EACH (kernel, &writer->program->kernels) {
    struct object_elf_symbol symbol = {
        .name = kernel->name,
        .section = writer->images[IMAGE_CODE].section,
        .value = address_of(writer, kernel->code_segment, kernel->code_offset),
        .size = kernel->code_size,
        .type = STT_FUNC,
        .binding = STB_GLOBAL,
        .visibility = STV_PROTECTED,
    };
    REQUIRE(writer->context, symbol.value % HSA_ENTRY_ALIGNMENT == 0);
    VECTOR_PUSH(arena, &symbols, symbol);
    hsa_encode_descriptor(writer->program->target, kernel,
                          (int64_t)(symbol.value - (constants->address + offset)),
                          (uint8_t *)constants->stored.bytes + offset);
    symbol.name = arena_format(arena, "%s" HSA_DESCRIPTOR_SUFFIX, kernel->name);
    symbol.section = constants->section;
    symbol.value = constants->address + offset;
    symbol.size = HSA_DESCRIPTOR_SIZE;
    symbol.type = STT_OBJECT;
    VECTOR_PUSH(arena, &symbols, symbol);
    offset += HSA_DESCRIPTOR_SIZE;
  }
  return symbols;
}

static uint32_t add_hash_table(struct writer *writer, const object_elf_symbol_vector *symbols,
                               uint32_t symbol_section) {
  uint32_t count = symbols->count;
  uint32_t *words = ARENA_ARRAY(&writer->context->arena, uint32_t, 2 + 2 * count);
  uint32_t *buckets = words + 2;
  uint32_t *chains = buckets + count;
  words[0] = words[1] = count;
  for (uint32_t index = 1; index < count; index++) {
    uint32_t *bucket = &buckets[elf_hash(symbols->items[index].name) % count];
    chains[index] = *bucket;
    *bucket = index;
  }
  struct object_elf_section section = next_section(writer, ".hash", SHT_HASH, sizeof *words);
  section.link = symbol_section;
  section.entry_size = sizeof *words;
  return add_section(writer, section, words, (2 + 2 * count) * sizeof *words);
}

static uint32_t add_dynamic_tables(struct writer *writer, const object_elf_symbol_vector *symbols,
                                   const object_elf_relocation_vector *relocations) {
  struct context *context = writer->context;
  struct object_elf *elf = &writer->elf;
  uint32_t symbol_table = advance(
      writer, object_elf_add_symbols(context, elf, next_section(writer, ".dynsym", SHT_DYNSYM, 8),
                                     ".dynstr", symbols));
  uint32_t strings = elf->sections.items[symbol_table].link;
  uint32_t hash = add_hash_table(writer, symbols, symbol_table);
  struct text table = {.arena = &context->arena};
  if (relocations->count) {
    struct object_elf_section section = next_section(writer, ".rela.dyn", SHT_RELA, 8);
    section.link = symbol_table;
    advance(writer, object_elf_add_relocations(context, elf, section, relocations));
    Elf64_Dyn entries[] = {
        {DT_RELA, {section.address}},
        {DT_RELASZ, {relocations->count * sizeof(Elf64_Rela)}},
        {DT_RELAENT, {sizeof(Elf64_Rela)}},
    };
    text_append(&table, entries, sizeof entries);
  }
  Elf64_Dyn entries[] = {
      {DT_SYMTAB, {elf->sections.items[symbol_table].address}},
      {DT_SYMENT, {sizeof(Elf64_Sym)}},
      {DT_STRTAB, {elf->sections.items[strings].address}},
      {DT_STRSZ, {elf->sections.items[strings].size}},
      {DT_HASH, {elf->sections.items[hash].address}},
      {DT_NULL, {0}},
  };
  text_append(&table, entries, sizeof entries);
  struct object_elf_section section = next_section(writer, ".dynamic", SHT_DYNAMIC, 8);
  section.link = strings;
  section.entry_size = sizeof(Elf64_Dyn);
  return add_section(writer, section, table.bytes, table.length);
}

static uint32_t add_note(struct writer *writer) {
  struct text metadata = {.arena = &writer->context->arena};
  hsa_write_metadata(writer->context, writer->program, &metadata);
  struct object_elf_note note = {.owner = HSA_NOTE_OWNER,
                                 .type = HSA_NOTE_METADATA,
                                 .bytes = metadata.bytes,
                                 .size = metadata.length};
  return advance(writer,
                 object_elf_add_notes(writer->context, &writer->elf,
                                      next_section(writer, ".note", SHT_NOTE, 4), &note, 1));
}

static void point_to_section(struct writer *writer, uint32_t type, uint32_t section) {
  add_program_header(writer, (struct object_elf_segment){
                                 .type = type,
                                 .flags = PF_R,
                                 .alignment = writer->elf.sections.items[section].alignment,
                                 .first_section = section,
                                 .last_section = section});
}

struct text object_hsa_write(struct context *context, const struct object_program *program) {
  struct writer writer = {
      .context = context,
      .program = program,
      .elf = {.type = ET_DYN,
              .machine = EM_AMDGPU,
              .os_abi = HSA_OS_ABI,
              .abi_version = HSA_ABI_VERSION_5,
              .flags = program->target->machine_code | program->target->xnack << HSA_XNACK_SHIFT |
                       program->target->sramecc << HSA_SRAMECC_SHIFT},
      .end = sizeof(Elf64_Ehdr) + MOST_PROGRAM_HEADERS * sizeof(Elf64_Phdr),
  };
  merge_segments(&writer);
  add_program_header(&writer,
                     (struct object_elf_segment){.type = PT_PHDR, .flags = PF_R, .alignment = 8});
  uint32_t note = add_note(&writer);
  add_image(&writer, IMAGE_CONSTANTS, ".rodata", 0);
  uint32_t first = end_load(&writer, 0, PF_R);
  add_image(&writer, IMAGE_CODE, ".text", SHF_EXECINSTR);
  first = end_load(&writer, first, PF_R | PF_X);
  add_image(&writer, IMAGE_POINTERS, ".data.rel.ro", SHF_WRITE);
  add_image(&writer, IMAGE_VARIABLES, ".data", SHF_WRITE);
  first = end_load(&writer, first, PF_R | PF_W);

  object_elf_relocation_vector for_loader = {0};
  for (uint32_t index = 0; index < program->segments.count; index++) {
    VECTOR_EACH (relocation, &program->segments.items[index].relocations) {
      relocate(&writer, index, relocation, &for_loader);
    }
  }
  object_elf_symbol_vector symbols = describe_kernels(&writer);
  uint32_t dynamic = add_dynamic_tables(&writer, &symbols, &for_loader);
  end_load(&writer, first, PF_R);
  point_to_section(&writer, PT_DYNAMIC, dynamic);
  point_to_section(&writer, PT_NOTE, note);
  object_add_debug(context, &writer.elf, program, &symbols);
  object_elf_add_symbols(context, &writer.elf,
                         (struct object_elf_section){.name = ".symtab", .type = SHT_SYMTAB},
                         ".strtab", &symbols);
  return object_elf_write(context, &writer.elf);
}

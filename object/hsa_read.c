// Reads an HSA code object. Each loaded section of code or data becomes a segment at its own
// address, and the loader's relocations become relocations between segments.
#include "object/elf_file.h"
#include "object/hsa_parts.h"
#include "support/bits.h"

#include <stdlib.h>

enum { LARGEST_IMAGE_BITS = 32 };

struct reader {
  struct context *context;
  const struct object_elf *elf;
  struct object_program *program;
  object_elf_symbol_vector symbols;
};

static noreturn void fail_damaged(const struct reader *reader, const char *what) {
  context_fail(reader->context, NO_LOCATION, "the code object is damaged: %s", what);
}

static const struct target *read_target(struct context *context, const struct object_elf *elf) {
  if (elf->os_abi != HSA_OS_ABI) {
    context_fail(context, NO_LOCATION, "the binary is AMDGPU code, but not for the HSA runtime");
  }
  if (elf->abi_version != HSA_ABI_VERSION_5 && elf->abi_version != HSA_ABI_VERSION_6) {
    context_fail(context, NO_LOCATION, "the code object has version %u; only 5 and 6 are supported",
                 elf->abi_version + 2);
  }
  if (elf->type != ET_DYN) {
    context_fail(context, NO_LOCATION, "the code object is not linked into a shared object");
  }
  return hsa_read_processor(context, elf);
}

const struct target *hsa_read_processor(struct context *context, const struct object_elf *elf) {
  const struct target *target = target_find_by_code(TARGET_AMDGPU, elf->flags & HSA_MACHINE_MASK);
  if (!target) {
    context_fail(context, NO_LOCATION, "the code object is for an unknown processor (0x%x)",
                 elf->flags & HSA_MACHINE_MASK);
  }
  return target;
}

static enum object_segment_kind segment_kind(const struct object_elf_section *section) {
  if (section->flags & SHF_EXECINSTR) {
    return OBJECT_SEGMENT_CODE;
  }
  bool only_loader_writes =
      strcmp(section->name, ".data.rel.ro") == 0 || strcmp(section->name, ".got") == 0;
  return section->flags & SHF_WRITE && !only_loader_writes ? OBJECT_SEGMENT_GLOBAL
                                                           : OBJECT_SEGMENT_CONSTANT;
}

static void read_segments(struct reader *reader) {
  uint64_t end = 1;
  VECTOR_EACH (section, &reader->elf->sections) {
    if (!(section->flags & SHF_ALLOC) || section->size == 0 ||
        (section->type != SHT_PROGBITS && section->type != SHT_NOBITS) ||
        strcmp(section->name, ".relro_padding") == 0) {
      continue;
    }
    if (section->address < end || (section->address | section->size) >> LARGEST_IMAGE_BITS) {
      fail_damaged(reader, "its sections overlap or are too large");
    }
    end = section->address + section->size;
    VECTOR_PUSH(&reader->context->arena, &reader->program->segments,
                (struct object_segment){
                    .kind = segment_kind(section),
                    .bytes = section->bytes,
                    .stored_size = section->bytes ? section->size : 0,
                    .size = section->size,
                    .alignment = MAX((uint32_t)section->alignment, 1),
                    .address = section->address,
                });
  }
}

// The last segment that starts at or before an address, or the first. Their number is not zero.
static uint32_t nearest_segment(const struct object_program *program, uint64_t address) {
  uint32_t low = 0;
  uint32_t high = program->segments.count;
  while (high - low > 1) {
    uint32_t middle = low + (high - low) / 2;
    *(program->segments.items[middle].address <= address ? &low : &high) = middle;
  }
  return low;
}

static struct object_segment *segment_holding(const struct reader *reader, uint64_t address,
                                              uint64_t size, const char *complaint) {
  const struct object_program *program = reader->program;
  if (program->segments.count) {
    struct object_segment *segment = &program->segments.items[nearest_segment(program, address)];
    uint64_t offset = address - segment->address;
    if (offset < segment->stored_size && size <= segment->stored_size - offset) {
      return segment;
    }
  }
  fail_damaged(reader, complaint);
}

static void read_relocation(const struct reader *reader,
                            const struct object_elf_relocation *relocation,
                            const object_elf_symbol_vector *symbols) {
  enum object_relocation_kind kind = OBJECT_RELOCATION_ABSOLUTE_64;
  switch (relocation->type) {
  case HSA_RELOCATION_NONE:
    return;
  case HSA_RELOCATION_ABSOLUTE_LOW:
    kind = OBJECT_RELOCATION_ABSOLUTE_LOW;
    break;
  case HSA_RELOCATION_ABSOLUTE_HIGH:
    kind = OBJECT_RELOCATION_ABSOLUTE_HIGH;
    break;
  case HSA_RELOCATION_ABSOLUTE_64:
  case HSA_RELOCATION_FROM_BASE_64:
    break;
  default:
    context_fail(reader->context, NO_LOCATION,
                 "the code object has a relocation of type %u, which no loader applies",
                 relocation->type);
  }
  uint64_t target = relocation->addend;
  if (relocation->type != HSA_RELOCATION_FROM_BASE_64) {
    const struct object_elf_symbol *symbol = &symbols->items[relocation->symbol];
    if (symbol->section == SHN_UNDEF) {
      context_fail(reader->context, NO_LOCATION, "the code object needs '%s', which is undefined",
                   symbol->name);
    }
    target += symbol->value;
  }
  struct object_segment *segment =
      segment_holding(reader, relocation->offset, object_relocation_size(kind),
                      "a relocation lies outside its code and data");
  uint32_t target_segment = nearest_segment(reader->program, target);
  target -= reader->program->segments.items[target_segment].address;
  VECTOR_PUSH(&reader->context->arena, &segment->relocations,
              (struct object_relocation){.kind = kind,
                                         .offset = relocation->offset - segment->address,
                                         .target_segment = target_segment,
                                         .target_offset = (int64_t)target});
}

static void read_relocations(const struct reader *reader) {
  const struct object_elf *elf = reader->elf;
  for (uint32_t index = 1; index < elf->sections.count; index++) {
    const struct object_elf_section *section = &elf->sections.items[index];
    if (section->type == SHT_RELA && section->flags & SHF_ALLOC) {
      object_elf_relocation_vector relocations =
          object_elf_relocations(reader->context, elf, index);
      object_elf_symbol_vector symbols = object_elf_symbols(reader->context, elf, section->link);
      VECTOR_EACH (relocation, &relocations) {
        read_relocation(reader, relocation, &symbols);
      }
    }
  }
}

const struct object_elf_note *hsa_find_metadata(struct context *context,
                                                const struct object_elf *elf) {
  for (uint32_t index = 1; index < elf->sections.count; index++) {
    if (elf->sections.items[index].type != SHT_NOTE) {
      continue;
    }
    object_elf_note_vector notes = object_elf_notes(context, elf, index);
    VECTOR_EACH (note, &notes) {
      if (note->type == HSA_NOTE_METADATA && strcmp(note->owner, HSA_NOTE_OWNER) == 0) {
        return note;
      }
    }
  }
  return NULL;
}

static hsa_symbol_names read_metadata(const struct reader *reader) {
  const struct object_elf_note *note = hsa_find_metadata(reader->context, reader->elf);
  if (!note) {
    fail_damaged(reader, "it has no metadata note");
  }
  return hsa_read_metadata(reader->context, note->bytes, note->size, reader->program);
}

static int compare_symbols(const void *left, const void *right) {
  return strcmp(((const struct object_elf_symbol *)left)->name,
                ((const struct object_elf_symbol *)right)->name);
}

static const struct object_elf_symbol *find_symbol(const struct reader *reader, const char *name) {
  return bsearch(&(struct object_elf_symbol){.name = name}, reader->symbols.items,
                 reader->symbols.count, sizeof *reader->symbols.items, compare_symbols);
}

static void locate_kernel(const struct reader *reader, struct object_kernel *kernel,
                          const char *descriptor_name) {
  const struct object_elf_symbol *symbol = find_symbol(reader, descriptor_name);
  if (!symbol) {
    context_fail(reader->context, NO_LOCATION, "the code object lacks the descriptor '%s'",
                 descriptor_name);
  }
  const struct object_segment *data = segment_holding(reader, symbol->value, HSA_DESCRIPTOR_SIZE,
                                                      "a kernel descriptor lies outside its data");
  uint64_t entry =
      symbol->value + hsa_decode_descriptor(reader->context, reader->program->target,
                                            data->bytes + symbol->value - data->address, kernel);
  if (!target_with_wave_size(reader->program->target, kernel->lane_count)) {
    context_fail(reader->context, NO_LOCATION,
                 "the descriptor of kernel '%s' asks for a wave size that the target lacks",
                 kernel->name);
  }
  const struct object_segment *code =
      segment_holding(reader, entry, 4, "a kernel's entry lies outside its code");
  if (code->kind != OBJECT_SEGMENT_CODE || entry % HSA_ENTRY_ALIGNMENT != 0 ||
      symbol->value % HSA_DESCRIPTOR_SIZE != 0) {
    fail_damaged(reader, "a kernel's entry or descriptor is misplaced or misaligned");
  }
  kernel->code_segment = code - reader->program->segments.items;
  kernel->code_offset = entry - code->address;
  kernel->code_size = code->stored_size - kernel->code_offset;
  const struct object_elf_symbol *function = find_symbol(reader, kernel->name);
  if (function && function->value == entry && function->size) {
    if (function->size > kernel->code_size) {
      fail_damaged(reader, "a kernel runs past the end of its code");
    }
    kernel->code_size = function->size;
  }
  kernel->hsa->xnack = reader->elf->flags >> HSA_XNACK_SHIFT & 3;
  kernel->hsa->sramecc = reader->elf->flags >> HSA_SRAMECC_SHIFT & 3;
}

struct object_program *object_hsa_read(struct context *context, const struct object_elf *elf) {
  struct reader reader = {
      .context = context,
      .elf = elf,
      .program = ARENA_NEW(&context->arena, struct object_program),
  };
  reader.program->target = read_target(context, elf);
  read_segments(&reader);
  read_relocations(&reader);
  hsa_symbol_names descriptors = read_metadata(&reader);
  reader.symbols = object_elf_symbols(context, elf, object_elf_find_by_type(elf, SHT_DYNSYM));
  if (reader.symbols.count == 0) {
    fail_damaged(&reader, "its symbol table is empty");
  }
  qsort(reader.symbols.items, reader.symbols.count, sizeof *reader.symbols.items, compare_symbols);
  for (uint32_t index = 0; index < descriptors.count; index++) {
    locate_kernel(&reader, &reader.program->kernels.items[index], descriptors.items[index]);
  }
  return reader.program;
}

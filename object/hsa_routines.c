#include "object/hsa_routines.h"

#include "object/hsa_parts.h"
#include "support/bits.h"

#include <stdlib.h>

typedef VECTOR(struct hsa_routine) routine_vector;

static int compare_names(const void *left, const void *right) {
  return strcmp(((const struct hsa_routine *)left)->name,
                ((const struct hsa_routine *)right)->name);
}

// Of several names for one place, a kernel's comes last.
static int compare_places(const void *left, const void *right) {
  const struct hsa_routine *first = left;
  const struct hsa_routine *second = right;
  return first->section != second->section   ? (first->section < second->section ? -1 : 1)
         : first->address != second->address ? (first->address < second->address ? -1 : 1)
         : !first->kernel != !second->kernel ? (first->kernel ? 1 : -1)
                                             : compare_names(left, right);
}

static bool is_code(const struct object_elf *elf, uint32_t section) {
  return section < elf->sections.count && (elf->sections.items[section].flags & SHF_EXECINSTR) &&
         elf->sections.items[section].bytes;
}

struct reader {
  struct context *context;
  const struct object_elf *elf;
  const struct target *target;
  routine_vector labels;    // the symbols in code, by name
  routine_vector described; // the kernels of the metadata, by their descriptors' names
  routine_vector starts;
};

static void read_metadata(struct reader *reader) {
  struct object_program *program = ARENA_NEW(&reader->context->arena, struct object_program);
  program->target = reader->target;
  const struct object_elf_note *note = hsa_find_metadata(reader->context, reader->elf);
  if (!note) {
    return;
  }
  hsa_symbol_names names = hsa_read_metadata(reader->context, note->bytes, note->size, program);
  for (uint32_t index = 0; index < names.count; index++) {
    VECTOR_PUSH(
        &reader->context->arena, &reader->described,
        (struct hsa_routine){.name = names.items[index], .kernel = &program->kernels.items[index]});
  }
}

static void sort(routine_vector *routines, int (*compare)(const void *, const void *)) {
  if (routines->count) {
    qsort(routines->items, routines->count, sizeof *routines->items, compare);
  }
}

static const struct hsa_routine *find(const routine_vector *routines, const char *name) {
  return routines->count ? bsearch(&(struct hsa_routine){.name = name}, routines->items,
                                   routines->count, sizeof *routines->items, compare_names)
                         : NULL;
}

static void read_descriptor(struct reader *reader, const struct object_elf_symbol *symbol,
                            size_t stem) {
  struct context *context = reader->context;
  const char *name = arena_copy_string(&context->arena, symbol->name, stem);
  const struct hsa_routine *label = find(&reader->labels, name);
  if (!label) {
    context_fail(context, NO_LOCATION, "the descriptor '%s' has no code of that name",
                 symbol->name);
  }
  const struct hsa_routine *described = find(&reader->described, symbol->name);
  struct object_kernel *kernel = ARENA_NEW(&context->arena, struct object_kernel);
  *kernel = described ? *described->kernel
                      : (struct object_kernel){
                            .name = name, .hsa = ARENA_NEW(&context->arena, struct hsa_kernel)};
  uint64_t offset = symbol->value - reader->elf->sections.items[symbol->section].address;
  uint64_t entry =
      symbol->value +
      hsa_decode_descriptor(context, reader->target,
                            object_elf_bytes(context, reader->elf, symbol->section, offset,
                                             HSA_DESCRIPTOR_SIZE, "a kernel descriptor"),
                            kernel);
  // Until the file is linked, a relocation stands for the entry.
  if (reader->elf->type != ET_REL && entry != label->address) {
    context_error(
        context, NO_LOCATION,
        "the descriptor of kernel '%s' gives its entry as 0x%llx, but its code is at 0x%llx", name,
        (unsigned long long)entry, (unsigned long long)label->address);
  }
  if (label->address % HSA_ENTRY_ALIGNMENT || symbol->value % HSA_DESCRIPTOR_SIZE) {
    context_error(context, NO_LOCATION,
                  "kernel '%s' is misaligned: its entry must be at a multiple of 256 bytes, and "
                  "its descriptor of 64",
                  name);
  }
  VECTOR_PUSH(&context->arena, &reader->starts, *label);
  VECTOR_LAST(&reader->starts).kernel = kernel;
}

static void read_symbols(struct reader *reader) {
  const struct object_elf *elf = reader->elf;
  struct arena *arena = &reader->context->arena;
  uint32_t table = object_elf_find_by_type(elf, SHT_SYMTAB);
  table = table ? table : object_elf_find_by_type(elf, SHT_DYNSYM);
  object_elf_symbol_vector symbols =
      table ? object_elf_symbols(reader->context, elf, table) : (object_elf_symbol_vector){0};
  VECTOR_EACH (symbol, &symbols) {
    struct hsa_routine routine = {.name = symbol->name,
                                  .section = symbol->section,
                                  .address = symbol->value,
                                  .size = symbol->size};
    if (is_code(elf, symbol->section)) {
      VECTOR_PUSH(arena, &reader->labels, routine);
      if (symbol->type == STT_FUNC) {
        VECTOR_PUSH(arena, &reader->starts, routine);
      }
    }
  }
  sort(&reader->labels, compare_names);
  sort(&reader->described, compare_names);
  VECTOR_EACH (symbol, &symbols) {
    const char *suffix = strrchr(symbol->name, '.');
    if (suffix && strcmp(suffix, HSA_DESCRIPTOR_SUFFIX) == 0 && symbol->section != SHN_UNDEF &&
        symbol->section < elf->sections.count) {
      read_descriptor(reader, symbol, suffix - symbol->name);
    }
  }
  sort(&reader->starts, compare_places);
}

// Linkers fill gaps with zeros, which are left out.
static void add(struct reader *reader, struct hsa_routines *routines, struct hsa_routine routine,
                bool is_gap) {
  const struct object_elf_section *section = &reader->elf->sections.items[routine.section];
  routine.bytes = object_elf_bytes(reader->context, reader->elf, routine.section,
                                   routine.address - section->address, routine.size, "a function");
  uint64_t zeros = 0;
  while (is_gap && zeros < routine.size && routine.bytes[zeros] == 0) {
    zeros++;
  }
  if (zeros < routine.size || routine.kernel) {
    VECTOR_PUSH(&reader->context->arena, &routines->all, routine);
  }
}

// A symbol with no size reaches to the next.
static void divide(struct reader *reader, struct hsa_routines *routines) {
  const struct hsa_routine *start = reader->starts.items;
  uint32_t left = reader->starts.count;
  for (uint32_t index = 1; index < reader->elf->sections.count; index++) {
    const struct object_elf_section *section = &reader->elf->sections.items[index];
    for (uint64_t address = section->address; is_code(reader->elf, index); start++, left--) {
      bool is_last = !left || start->section != index;
      uint64_t end = section->address + section->size;
      uint64_t next = is_last ? end : start->address;
      if (address < next) {
        const char *name = arena_format(&reader->context->arena, "%s@0x%llx", section->name,
                                        (unsigned long long)address);
        add(reader, routines,
            (struct hsa_routine){.name = address == section->address ? section->name : name,
                                 .section = index,
                                 .address = address,
                                 .size = next - address},
            true);
      }
      if (is_last) {
        break;
      }
      struct hsa_routine routine = *start;
      end = left > 1 && start[1].section == index ? start[1].address : end;
      routine.size = routine.size && (routine.kernel || routine.address < end)
                         ? routine.size
                         : end - routine.address;
      add(reader, routines, routine, false);
      address = MAX(address, routine.address + routine.size);
    }
  }
}

struct hsa_routines hsa_read_routines(struct context *context, const struct object_elf *elf) {
  struct reader reader = {
      .context = context, .elf = elf, .target = hsa_read_processor(context, elf)};
  enum target_feature xnack = elf->flags >> HSA_XNACK_SHIFT & 3;
  struct hsa_routines routines = {.target = reader.target};
  if (reader.target->xnack && (xnack == TARGET_FEATURE_ON || xnack == TARGET_FEATURE_ANY)) {
    routines.target =
        target_with_features(reader.target, TARGET_FEATURE_ON, reader.target->sramecc);
  }
  read_metadata(&reader);
  read_symbols(&reader);
  divide(&reader, &routines);
  return routines;
}

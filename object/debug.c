// Our own section is a run of tables, each a 32-bit size in bytes and then the items as they lie in
// memory: the version, the number of files, each file's name and text, then each kernel's tables.
#include "object/debug.h"

#include "object/probe.h"
#include "support/bits.h"
#include "support/file.h"

#include <sys/stat.h>
#include <unistd.h>

static const char section_name[] = ".debug_cruller";
enum { VERSION = 1, CODE_ALIGNMENT = 256 };

const struct object_line *object_line_at(const struct object_kernel *kernel, uint64_t offset) {
  uint32_t low = 0;
  uint32_t high = kernel->debug ? kernel->debug->lines.count : 0;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (kernel->debug->lines.items[middle].offset <= offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low ? &kernel->debug->lines.items[low - 1] : NULL;
}

const char *object_source_text(struct context *context, const struct object_file *file) {
  const char *text = file->text;
  struct stat status;
  if (!text && stat(file->name, &status) == 0 && S_ISREG(status.st_mode) &&
      access(file->name, R_OK) == 0) {
    text = file_read(context, file->name).bytes;
  }
  return text;
}

const char *object_source_line(struct context *context, const struct object_program *program,
                               struct location location) {
  if (location.line == 0 || location.file >= program->files.count) {
    return NULL;
  }
  const char *text = object_source_text(context, &program->files.items[location.file]);
  for (uint32_t line = 1; text && line < location.line; line++) {
    text = strchr(text, '\n');
    text = text ? text + 1 : NULL;
  }
  return text ? arena_copy_string(&context->arena, text, strcspn(text, "\r\n")) : NULL;
}

#define COPY_ITEMS(arena, vector)                                                                  \
  ((vector).items =                                                                                \
       (vector).count ? arena_copy(arena, (vector).items, (vector).count * sizeof *(vector).items) \
                      : NULL,                                                                      \
   (vector).capacity = (vector).count)

void object_move_variables(struct context *context, struct object_program *program,
                           enum object_segment_kind segment, uint32_t distance) {
  COPY_ITEMS(&context->arena, program->kernels);
  VECTOR_EACH (kernel, &program->kernels) {
    if (!kernel->debug) {
      continue;
    }
    kernel->debug = arena_copy(&context->arena, kernel->debug, sizeof *kernel->debug);
    COPY_ITEMS(&context->arena, kernel->debug->variables);
    VECTOR_EACH (variable, &kernel->debug->variables) {
      if (variable->space == OBJECT_SPACE_GLOBAL && variable->offset != OBJECT_NOWHERE &&
          variable->is_read_only == (segment == OBJECT_SEGMENT_CONSTANT)) {
        variable->offset += distance;
      }
    }
  }
}

// Applies TABLE to each of a kernel's.
#define EACH_TABLE(TABLE, debug)                                                                   \
  TABLE((debug)->lines);                                                                           \
  TABLE((debug)->accesses);                                                                        \
  TABLE((debug)->variables);                                                                       \
  TABLE((debug)->probes);                                                                          \
  TABLE((debug)->names)

static void put(struct text *text, const void *items, uint32_t size) {
  text_append(text, &size, sizeof size);
  text_append(text, items, size);
}

static void put_string(struct text *text, const char *string) {
  put(text, string, string ? strlen(string) + 1 : 0);
}

static struct text write_tables(struct context *context, const struct object_program *program) {
  struct text text = {.arena = &context->arena};
  put(&text, (uint32_t[]){VERSION, program->files.count}, 2 * sizeof(uint32_t));
  VECTOR_EACH (file, &program->files) {
    put_string(&text, file->name);
    put_string(&text, file->text);
  }
  VECTOR_EACH (kernel, &program->kernels) {
    put(&text, &kernel->debug->frame, sizeof kernel->debug->frame);
#define PUT(table) put(&text, (table).items, (table).count * sizeof *(table).items)
    EACH_TABLE(PUT, kernel->debug);
#undef PUT
  }
  return text;
}

void object_add_debug(struct context *context, struct object_elf *elf,
                      const struct object_program *program,
                      const object_elf_symbol_vector *symbols) {
  if (program->kernels.count == 0 || !program->kernels.items[0].debug ||
      !program->kernels.items[0].debug->is_ours) {
    return;
  }
  uint64_t *addresses = ARENA_ARRAY(&context->arena, uint64_t, program->kernels.count);
  uint32_t count = 0;
  uint64_t end = 0;
  VECTOR_EACH (symbol, symbols) {
    if (symbol->type != STT_FUNC || count == program->kernels.count ||
        strcmp(symbol->name, program->kernels.items[count].name) != 0) {
      continue;
    }
    addresses[count] = symbol->value;
    // Other tools do not know Gen's relocations, so each section gets an address of its own.
    if (elf->type == ET_REL) {
      struct object_elf_section *section = &elf->sections.items[symbol->section];
      section->address = align_up(end, CODE_ALIGNMENT);
      end = section->address + section->size;
      addresses[count] += section->address;
    }
    count++;
  }
  REQUIRE(context, count == program->kernels.count);
  object_write_dwarf(context, elf, program, addresses);
  struct text tables = write_tables(context, program);
  object_elf_add_section(context, elf,
                         (struct object_elf_section){.name = section_name,
                                                     .type = SHT_PROGBITS,
                                                     .bytes = tables.bytes,
                                                     .size = tables.length});
}

struct reader {
  struct context *context;
  const struct object_elf *elf;
  uint32_t section;
  uint64_t offset;
};

static void require(const struct reader *reader, bool condition) {
  if (!condition) {
    context_fail(reader->context, NO_LOCATION, "the binary is damaged: %s makes no sense",
                 section_name);
  }
}

static const void *take(struct reader *reader, uint32_t size) {
  reader->offset += size;
  return object_elf_bytes(reader->context, reader->elf, reader->section, reader->offset - size,
                          size, "a table");
}

static void *get(struct reader *reader, size_t item_size, uint32_t *count) {
  uint32_t size;
  memcpy(&size, take(reader, sizeof size), sizeof size);
  *count = size / item_size;
  return arena_copy_string(&reader->context->arena, take(reader, size), size);
}

static void get_one(struct reader *reader, void *item, size_t size) {
  uint32_t count;
  const void *items = get(reader, size, &count);
  require(reader, count == 1);
  memcpy(item, items, size);
}

static const char *get_string(struct reader *reader) {
  uint32_t length;
  const char *string = get(reader, 1, &length);
  return length ? string : NULL;
}

// Afterwards, every index in the tables can be trusted, bar those of files.
static void validate(const struct reader *reader, const struct object_kernel *kernel) {
  const struct object_debug *debug = kernel->debug;
  VECTOR_EACH (line, &debug->lines) {
    require(reader, line->access <= debug->accesses.count && line->offset <= kernel->code_size &&
                        (line == debug->lines.items || line[-1].offset <= line->offset));
  }
  VECTOR_EACH (access, &debug->accesses) {
    require(reader, access->variable <= debug->variables.count &&
                        is_power_of_two(access->alignment) &&
                        MAX(access->next_part, access->partner) <= access - debug->accesses.items);
  }
  VECTOR_EACH (variable, &debug->variables) {
    require(reader, variable->name < debug->names.count && variable->space < OBJECT_SPACE_COUNT &&
                        variable->argument <= kernel->arguments.count);
  }
  VECTOR_EACH (probe, &debug->probes) {
    bool is_access = probe->kind <= OBJECT_PROBE_ATOMIC_WRITE;
    require(reader, probe->kind < OBJECT_PROBE_KIND_COUNT && probe->space < OBJECT_USE_COUNT &&
                        (!is_access || (probe->space <= OBJECT_SPACE_COUNT &&
                                        is_power_of_two(probe->alignment))));
  }
  require(reader, debug->frame.private_size <= 1 << OBJECT_PORT_OFFSET_BITS);
}

void object_read_debug(struct context *context, const struct object_elf *elf,
                       struct object_program *program) {
  struct reader reader = {context, elf, .section = object_elf_find_by_name(elf, section_name)};
  uint32_t header[2] = {0};
  if (reader.section) {
    get_one(&reader, header, sizeof header);
  }
  if (header[0] != VERSION) {
    object_read_dwarf(context, elf, program);
    return;
  }
  for (uint32_t index = 0; index < header[1]; index++) {
    struct object_file file = {.name = get_string(&reader)};
    file.text = get_string(&reader);
    require(&reader, file.name != NULL);
    VECTOR_PUSH(&context->arena, &program->files, file);
  }
  VECTOR_EACH (kernel, &program->kernels) {
    struct object_debug *debug = kernel->debug = ARENA_NEW(&context->arena, struct object_debug);
    debug->is_ours = true;
    get_one(&reader, &debug->frame, sizeof debug->frame);
#define GET(table) (table).items = get(&reader, sizeof *(table).items, &(table).count)
    EACH_TABLE(GET, debug);
#undef GET
    validate(&reader, kernel);
    VECTOR_EACH (line, &debug->lines) {
      line->offset += kernel->code_offset;
    }
  }
}

// DWARF 4, which both vendors' debuggers read: a unit for each kernel, with its function and its
// line table. libdw only reads.
#include "object/debug.h"

#include "support/bits.h"

#include <dwarf.h>

enum { VERSION = 4, LINE_BASE = -5, LINE_RANGE = 14, OPCODE_BASE = 13, UNIT = 1, FUNCTION = 2 };

// clang-format off
static const uint8_t abbreviations[] = {
    UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes,
    DW_AT_producer, DW_FORM_string, DW_AT_language, DW_FORM_data2, DW_AT_name, DW_FORM_string,
    DW_AT_stmt_list, DW_FORM_sec_offset, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4,
    0, 0,
    FUNCTION, DW_TAG_subprogram, DW_CHILDREN_no,
    DW_AT_name, DW_FORM_string, DW_AT_external, DW_FORM_flag_present,
    DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4,
    0, 0,
    0,
};
// clang-format on

static void put(struct text *text, uint64_t value, size_t size) {
  text_append(text, &value, size);
}

static void put_string(struct text *text, const char *string) {
  text_append(text, string, strlen(string) + 1);
}

// An opcode with an operand in LEB128. The signed form of a positive number is also an unsigned
// one.
static void put_operation(struct text *text, unsigned opcode, int64_t operand) {
  put(text, opcode, 1);
  for (; operand < -64 || operand >= 64; operand >>= 7) {
    put(text, (operand & 0x7f) | 0x80, 1);
  }
  put(text, operand & 0x7f, 1);
}

static size_t begin_length(struct text *text) {
  put(text, 0, sizeof(uint32_t));
  return text->length;
}

static void end_length(struct text *text, size_t start) {
  uint32_t length = text->length - start;
  memcpy(text->bytes + start - sizeof length, &length, sizeof length);
}

static void put_header(struct text *text, const struct object_program *program) {
  // The instruction length, operations in one, is_stmt, the special opcodes, and operand counts.
  static const int8_t fixed[] = {1, 1, 1, LINE_BASE, LINE_RANGE, OPCODE_BASE, 0, 1, 1,
                                 1, 1, 0, 0,         0,          1,           0, 0, 1};
  put(text, VERSION, sizeof(uint16_t));
  size_t start = begin_length(text);
  text_append(text, fixed, sizeof fixed);
  put(text, 0, 1); // no folders
  VECTOR_EACH (file, &program->files) {
    put_string(text, *file->name ? file->name : "?");
    put(text, 0, 3); // no folder, time or size
  }
  put(text, 0, 1);
  end_length(text, start);
}

static void put_row(struct text *text, const struct object_line *from,
                    const struct object_line *to) {
  if (to->location.file != from->location.file) {
    put_operation(text, DW_LNS_set_file, to->location.file + 1);
  }
  if (to->location.column != from->location.column) {
    put_operation(text, DW_LNS_set_column, to->location.column);
  }
  int64_t lines = (int64_t)to->location.line - from->location.line;
  int64_t bytes = to->offset - from->offset;
  if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE) {
    put_operation(text, DW_LNS_advance_line, lines);
    lines = 0;
  }
  int64_t special = lines - LINE_BASE + OPCODE_BASE;
  if (special + bytes * LINE_RANGE > UINT8_MAX) {
    put_operation(text, DW_LNS_advance_pc, bytes);
    bytes = 0;
  }
  put(text, special + bytes * LINE_RANGE, 1);
}

static void put_lines(struct text *text, const struct object_program *program,
                      const struct object_kernel *kernel, uint64_t address) {
  size_t start = begin_length(text);
  put_header(text, program);
  text_append(text, (uint8_t[]){0, 1 + sizeof address, DW_LNE_set_address}, 3);
  put(text, address, sizeof address);
  struct object_line state = {.location.line = 1};
  VECTOR_EACH (line, &kernel->debug->lines) {
    if (line->offset == 0 || memcmp(&line->location, &state.location, sizeof state.location) != 0) {
      put_row(text, &state, line);
      state = *line;
    }
  }
  put_operation(text, DW_LNS_advance_pc, (int64_t)kernel->code_size - state.offset);
  text_append(text, (uint8_t[]){0, 1, DW_LNE_end_sequence}, 3);
  end_length(text, start);
}

static void put_unit(struct text *text, const struct object_program *program,
                     const struct object_kernel *kernel, uint64_t address, uint32_t lines_offset) {
  size_t start = begin_length(text);
  put(text, VERSION, sizeof(uint16_t));
  put(text, 0, sizeof(uint32_t)); // where its abbreviations are
  put(text, sizeof address, 1);
  put(text, UNIT, 1);
  put_string(text, "Cruller");
  put(text, DW_LANG_OpenCL, sizeof(uint16_t));
  put_string(text, program->files.items[0].name);
  put(text, lines_offset, sizeof lines_offset);
  put(text, address, sizeof address);
  put(text, kernel->code_size, sizeof(uint32_t));
  put(text, FUNCTION, 1);
  put_string(text, kernel->name);
  put(text, address, sizeof address);
  put(text, kernel->code_size, sizeof(uint32_t));
  put(text, 0, 1);
  end_length(text, start);
}

void object_write_dwarf(struct context *context, struct object_elf *elf,
                        const struct object_program *program, const uint64_t *addresses) {
  struct text units = {.arena = &context->arena};
  struct text lines = {.arena = &context->arena};
  VECTOR_EACH (kernel, &program->kernels) {
    put_unit(&units, program, kernel, *addresses, lines.length);
    put_lines(&lines, program, kernel, *addresses++);
  }
  struct object_elf_section sections[] = {
      {.name = ".debug_abbrev", .bytes = abbreviations, .size = sizeof abbreviations},
      {.name = ".debug_info", .bytes = units.bytes, .size = units.length},
      {.name = ".debug_line", .bytes = lines.bytes, .size = lines.length},
  };
  for (size_t index = 0; index < ARRAY_LENGTH(sections); index++) {
    sections[index].type = SHT_PROGBITS;
    object_elf_add_section(context, elf, sections[index]);
  }
}

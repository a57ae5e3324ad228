#include "api/compile.h"

#include "api/lines.h"
#include "isa/amdgpu/instruction.h"
#include "isa/gen/instruction.h"
#include "object/debug.h"

#include <stdlib.h>

// A name from a binary must not end the comment that it is in.
static void append_name(struct text *text, const char *name) {
  for (; *name; name++) {
    if ((unsigned char)*name < ' ' && *name != '\t') {
      text_format(text, "\\x%02x", *name);
    } else {
      text_append(text, name, 1);
    }
  }
}

static struct text list_code(struct context *context, const struct target *target,
                             const struct object_segment *segment, uint64_t start, uint64_t end) {
  struct text text = {.arena = &context->arena};
  if (target->family == TARGET_GEN) {
    gen_disassemble(context, target, segment->bytes + start, end - start, &text);
  } else {
    amdgpu_disassemble(&text, target, segment->bytes + start, end - start,
                       segment->address + start);
  }
  return text;
}

static size_t instruction_size(const struct target *target, const uint8_t *bytes, size_t size) {
  if (target->family == TARGET_GEN) {
    struct gen_instruction instruction;
    gen_decode(target, bytes, size, &instruction);
    return gen_instruction_size(&instruction);
  }
  struct amdgpu_instruction instruction;
  return amdgpu_decode(target, bytes, size, &instruction) ? instruction.size : sizeof(uint32_t);
}

static void append_source_line(struct text *text, struct api_lines *lines,
                               struct location location) {
  const char *source = api_source_line(lines, location);
  text_append_string(text, "// ");
  append_name(text, lines->program->files.items[location.file].name);
  text_format(text, ":%u%s", location.line, source ? ": " : "");
  append_name(text, source ? source + strspn(source, " \t") : "");
  text_append_string(text, "\n");
}

// AMDGPU code is padded with up to hundreds of one instruction. The assembler's .rept is shorter.
static void fold_padding(struct text *text) {
  enum { LONGEST_UNFOLDED = 8 };
  size_t start = text->length - 1;
  while (start > 0 && text->bytes[start - 1] != '\n') {
    start--;
  }
  const char *line = text->bytes + start;
  size_t length = text->length - start;
  size_t count = 1;
  for (; start > length && memcmp(text->bytes + start - length - 1, line - 1, length + 1) == 0;
       count++) {
    start -= length;
  }
  if (count > LONGEST_UNFOLDED) {
    line = arena_copy_string(text->arena, line, length);
    text->length = start;
    text_format(text, ".rept %zu\n%s.endr\n", count, line);
  }
}

// In a listing, each indented line is one instruction. `kernel` may be NULL.
static void append_code(struct text *text, struct api_lines *lines,
                        const struct object_kernel *kernel, const struct object_segment *segment,
                        uint64_t start, uint64_t end) {
  const struct target *target = lines->program->target;
  // Functions that stand apart are taken to have the first kernel's wave size.
  if (target->family == TARGET_AMDGPU && lines->program->kernels.count) {
    target = target_with_wave_size(target,
                                   (kernel ? kernel : lines->program->kernels.items)->lane_count);
  }
  struct text listing = list_code(lines->context, target, segment, start, end);
  const char *next = text_string(&listing);
  struct location shown = NO_LOCATION;
  for (uint64_t offset = start; kernel && kernel->debug && offset < end && *next;) {
    if (*next == ' ') {
      const struct object_line *line = object_line_at(kernel, offset);
      struct location location = line ? line->location : NO_LOCATION;
      if (location.line != 0 && location.file < lines->program->files.count &&
          (location.line != shown.line || location.file != shown.file)) {
        append_source_line(text, lines, location);
        shown = location;
      }
      offset += instruction_size(target, segment->bytes + offset, end - offset);
    }
    size_t length = strcspn(next, "\n") + 1;
    text_append(text, next, length);
    next += length;
  }
  text_append_string(text, next);
}

static int compare_places(const void *left, const void *right) {
  const struct object_kernel *first = left;
  const struct object_kernel *second = right;
  if (first->code_segment != second->code_segment) {
    return first->code_segment < second->code_segment ? -1 : 1;
  }
  return (first->code_offset > second->code_offset) - (first->code_offset < second->code_offset);
}

struct text api_disassemble(struct context *context, const void *binary, size_t size) {
  struct object_program *program = object_read(context, binary, size);
  struct text text = {.arena = &context->arena};
  text_format(&text, "// target %s\n", program->target->name);
  if (program->kernels.count) {
    qsort(program->kernels.items, program->kernels.count, sizeof *program->kernels.items,
          compare_places);
  }
  // Code runs from one kernel's start to the next, so that called functions are shown too.
  struct api_lines lines = {.context = context, .program = program};
  uint32_t next = 0;
  for (uint32_t index = 0; index < program->segments.count; index++) {
    const struct object_segment *segment = &program->segments.items[index];
    for (uint64_t start = 0;
         segment->kind == OBJECT_SEGMENT_CODE && start < segment->stored_size;) {
      uint64_t end = segment->stored_size;
      const struct object_kernel *titled = NULL;
      for (; next < program->kernels.count && program->kernels.items[next].code_segment <= index;
           next++) {
        const struct object_kernel *kernel = &program->kernels.items[next];
        if (kernel->code_offset > start) {
          end = kernel->code_offset < end ? kernel->code_offset : end;
          break;
        }
        text_append_string(&text, "\n// kernel ");
        append_name(&text, kernel->name);
        text_format(&text, ": %u lanes, %u bytes of local memory\n", kernel->lane_count,
                    kernel->local_size);
        titled = kernel;
      }
      text_append_string(&text, titled ? "" : "\n// functions\n");
      append_code(&text, &lines, titled, segment, start, end);
      if (program->target->family == TARGET_AMDGPU) {
        fold_padding(&text);
      }
      start = end;
    }
  }
  return text;
}

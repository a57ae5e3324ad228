#include "api/compile.h"

#include "isa/amdgpu/instruction.h"
#include "isa/gen/instruction.h"
#include "object/program.h"

#include <stdlib.h>

// A name from a binary must not end the comment that it is in.
static void append_name(struct text *text, const char *name) {
  for (; *name; name++) {
    if ((unsigned char)*name < ' ') {
      text_format(text, "\\x%02x", *name);
    } else {
      text_append(text, name, 1);
    }
  }
}

static void append_code(struct context *context, struct text *text, const struct target *target,
                        const struct object_segment *segment, uint64_t start, uint64_t end) {
  if (target->family == TARGET_GEN) {
    gen_disassemble(context, target, segment->bytes + start, end - start, text);
  } else {
    amdgpu_disassemble(text, target, segment->bytes + start, end - start, segment->address + start);
  }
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
  uint32_t next = 0;
  for (uint32_t index = 0; index < program->segments.count; index++) {
    const struct object_segment *segment = &program->segments.items[index];
    for (uint64_t start = 0;
         segment->kind == OBJECT_SEGMENT_CODE && start < segment->stored_size;) {
      uint64_t end = segment->stored_size;
      bool has_title = false;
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
        has_title = true;
      }
      text_append_string(&text, has_title ? "" : "\n// functions\n");
      append_code(context, &text, program->target, segment, start, end);
      start = end;
    }
  }
  return text;
}

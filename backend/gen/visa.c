// Writes a kernel as vISA. Each machine value becomes a variable, and each instruction keeps its
// meaning, so selection is shared with the native code and the payload is the same. Branches name
// only where their lanes go: the finalizer works out the joins, and allocates and schedules.
#include "backend/gen/visa_writer.h"

enum {
  DEFAULT_WIDTH = 16,
  LONGEST_NAME = 255,
  // The finalizer's spills follow private memory, and a scratch message reaches twice as far.
  LARGEST_PRIVATE_SIZE = 64 << 10,
  // SIMD32 code that the finalizer spills has given wrong results, so it is left room to spare.
  MOST_SIMD32_REGISTERS = 80,
};

// The finalizer takes a variable that is written in parts to be live from the kernel's start,
// unless it is told that the old contents are dead.
static void start_lifetimes(struct gen_visa_writer *writer,
                            const struct machine_instruction *instruction) {
  for (unsigned index = 0; index < instruction->result_count; index++) {
    struct machine_operand result = instruction->results[index];
    bool is_new =
        result.value != MACHINE_NO_VALUE && !(result.flags & (MACHINE_UPDATES | MACHINE_FIXED));
    for (unsigned source = 0; source < instruction->source_count; source++) {
      is_new &= instruction->sources[source].value != result.value;
    }
    bool is_written_whole =
        instruction->opcode >= MACHINE_FIRST_TARGET_OPCODE && result.size == 1 &&
        gen_opcode_of(instruction) < GEN_OPCODE_COUNT && gen_types[gen_type_of(result)].size == 4 &&
        (result.kind == GEN_UNIFORM ||
         (writer->width <= GEN_BANK_WIDTH && !gen_details_of(instruction).most_lanes));
    if (is_new && !is_written_whole) {
      text_append_string(&writer->body, "\n    lifetime.start ");
      gen_visa_name(writer, &writer->body, result.value, GEN_TYPE_UD);
    }
  }
}

// Before allocation, the block of an edge holds no code but a goto.
static const struct machine_block *past_edge(const struct machine_block *block) {
  if (!block->is_edge) {
    return block;
  }
  return block->last && gen_opcode_of(block->last) == GEN_GOTO
             ? gen_details_of(block->last).join->head
             : block->edges[MACHINE_LINEAR].successors[0];
}

// A goto of one channel takes all active lanes the same way.
static void write_goto(struct gen_visa_writer *writer, struct gen_test test, unsigned lane_count,
                       const struct machine_block *target) {
  gen_visa_start(writer, gen_visa_predicate(writer, test), "goto",
                 (struct gen_visa_lanes){.count = lane_count});
  text_format(&writer->body, " block_%u", target->index);
}

static void write_block(struct gen_visa_writer *writer, const struct machine_block *block) {
  const struct machine_block *next = block->edges[MACHINE_LINEAR].successors[0];
  text_format(&writer->body, "\nblock_%u:", block->index);
  MACHINE_EACH_INSTRUCTION (instruction, block) {
    struct gen_details details = gen_details_of(instruction);
    unsigned opcode = gen_opcode_of(instruction);
    start_lifetimes(writer, instruction);
    if (instruction->opcode < MACHINE_FIRST_TARGET_OPCODE) {
      gen_visa_write_transfer(writer, instruction);
    } else if (opcode >= GEN_OPCODE_COUNT) {
      gen_visa_write_sequence(writer, instruction);
    } else if (opcode == GEN_SEND) {
      gen_visa_write_send(writer, instruction);
    } else if (opcode == GEN_JMPI) {
      write_goto(writer, details.test, 1, past_edge(block->edges[MACHINE_LINEAR].successors[1]));
    } else if (opcode == GEN_GOTO && details.test.predicate) {
      write_goto(writer, details.test, writer->width, details.join->head);
    } else if (opcode == GEN_GOTO) {
      next = details.join->head;
    } else if (opcode != GEN_JOIN) {
      gen_visa_operate(writer, opcode, details, *instruction);
    }
  }
  const struct machine_block *below = machine_block_at(writer->code, block->index + 1);
  while (below && below->is_edge) {
    below = machine_block_at(writer->code, below->index + 1);
  }
  if (next && next != below) {
    write_goto(writer, (struct gen_test){0}, 1, next);
  }
}

static void write_heading(struct gen_visa_writer *writer, struct text *text) {
  const char *name = writer->source->name;
  gen_visa_check_limit(writer, strlen(name), LONGEST_NAME, "bytes for its name");
  text_append_string(text, "\n.kernel \"");
  for (; *name; name++) {
    unsigned char byte = *name;
    text_format(text, byte < ' ' || byte > '~' || byte == '"' || byte == '\\' ? "\\x%02x" : "%c",
                byte);
  }
  text_append_string(text, "\"\n");
  gen_visa_declare(writer, text);
  text_format(text, ".kernel_attr Target=\"3d\"\n.kernel_attr SimdSize=%u\n", writer->width);
  if (writer->private_stride) {
    text_format(text, ".kernel_attr SpillMemOffset=%u\n", writer->private_stride * writer->width);
  }
}

// Halves the width while the kernel does not fit, unless its results depend on the width.
static void fit_width(struct gen_visa_writer *writer, bool is_fixed) {
  if (writer->width == 32) {
    uint32_t dwords = (machine_measure_demand(writer->code, GEN_PER_LANE).most * writer->width) +
                      machine_measure_demand(writer->code, GEN_UNIFORM).most;
    uint32_t registers = divide_rounding_up(dwords, GEN_DWORDS_PER_REGISTER);
    if (is_fixed) {
      gen_visa_check_limit(writer, registers, MOST_SIMD32_REGISTERS, "registers at SIMD32");
    }
    writer->width = registers > MOST_SIMD32_REGISTERS ? GEN_BANK_WIDTH : writer->width;
  }
  while (!is_fixed && writer->width > 8 &&
         writer->private_stride * writer->width > LARGEST_PRIVATE_SIZE) {
    writer->width /= 2;
  }
  gen_visa_check_limit(writer, (uint64_t)writer->private_stride * writer->width,
                       LARGEST_PRIVATE_SIZE, "bytes of private memory for each thread");
}

void gen_write_visa(struct gen_functions functions, const struct backend_options *options,
                    struct backend_kernel *kernel) {
  const struct gen_function *function = &VECTOR_LAST(&functions);
  struct context *context = function->source->context;
  if (functions.count > 1) {
    context_fail(context, function->source->location,
                 "kernel '%s' calls '%s', which is not inlined, but vISA output has no calls",
                 function->source->name, functions.items[0].source->name);
  }
  uint32_t fixed_width = kernel->description.lane_count;
  struct gen_visa_writer writer = {
      .context = context,
      .target = options->target,
      .source = function->source,
      .code = function->code,
      .width = fixed_width           ? fixed_width
               : options->simd_width ? options->simd_width
                                     : DEFAULT_WIDTH,
      .private_stride = align_up(function->source->kernel->private_size, 8),
      .inputs = {.arena = &context->arena},
      .body = {.arena = &context->arena},
  };
  fit_width(&writer, fixed_width != 0);
  MACHINE_EACH_BLOCK (block, writer.code) {
    if (!block->is_edge) {
      write_block(&writer, block);
    }
  }
  write_heading(&writer, &kernel->code);
  text_format(&kernel->code, ".function \"main\"\nmain:%s\n", text_string(&writer.body));
}

// The finalizer would otherwise write each kernel's files over those of the one before.
static void name_outputs(struct text *text, const char *name) {
  static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  text_append_string(text, ".kernel_attr OutputAsmPath=\"");
  for (; *name; name++) {
    text_format(text, strchr(plain, *name) ? "%c" : "-%02x", (unsigned char)*name);
  }
  text_append_string(text, ".asm\"\n");
}

struct text gen_emit_visa(struct context *context, struct ir_module *module,
                          const struct backend_options *options) {
  if (options->target->family != TARGET_GEN || options->target->generation != 90) {
    context_fail_usage(context, "--emit visa is for Gen9 targets such as skl, not %s",
                       options->target->name);
  }
  struct backend_options as_text = *options;
  as_text.emits_visa = true;
  const struct object_program *program = backend_compile(context, module, &as_text);
  if (!program->kernels.count) {
    context_fail(context, NO_LOCATION, "the program has no kernel to write as vISA");
  }
  struct text text = {.arena = &context->arena};
  text_append_string(&text, ".version 4.1\n");
  VECTOR_EACH (kernel, &program->kernels) {
    const struct object_segment *segment = &program->segments.items[kernel->code_segment];
    text_append(&text, segment->bytes, segment->stored_size);
    if (program->kernels.count > 1) {
      name_outputs(&text, kernel->name);
    }
  }
  return text;
}

#include "backend/link.h"

#include "backend/debug.h"
#include "ir/capabilities.h"
#include "ir/lower_printf.h"

// Relocations in code hold 32-bit distances.
#define LARGEST_DATA_SEGMENT (UINT64_C(1) << 30)

struct placement {
  uint32_t segment; // never 0 once placed, as a kernel's code comes first
  uint64_t offset;
};

struct linker {
  struct context *context;
  struct object_program *program;
  struct placement *placements; // by object
  VECTOR(const struct ir_object *) placed;
  uint32_t constant_segment;
  uint32_t global_segment;
  uint32_t string_segment;
};

static enum object_argument_kind kind_of(const struct ir_argument *argument) {
  switch (argument->kind) {
  case IR_ARGUMENT_POINTER:
    return argument->space == IR_SPACE_LOCAL      ? OBJECT_ARGUMENT_LOCAL
           : argument->space == IR_SPACE_CONSTANT ? OBJECT_ARGUMENT_CONSTANT
                                                  : OBJECT_ARGUMENT_GLOBAL;
  case IR_ARGUMENT_IMAGE:
    return OBJECT_ARGUMENT_IMAGE;
  case IR_ARGUMENT_SAMPLER:
    return OBJECT_ARGUMENT_SAMPLER;
  default:
    return OBJECT_ARGUMENT_VALUE;
  }
}

struct object_kernel backend_describe_kernel(const struct ir_function *function) {
  struct object_kernel kernel = {.name = function->name,
                                 .local_size = function->kernel->local_size};
  kernel.type_hint = function->kernel->type_hint;
  memcpy(kernel.size_hint, function->kernel->size_hint, sizeof kernel.size_hint);
  memcpy(kernel.required_size, function->kernel->required_size, sizeof kernel.required_size);
  VECTOR_EACH (argument, &function->kernel->arguments) {
    bool is_pointer = argument->kind == IR_ARGUMENT_POINTER;
    VECTOR_PUSH(&function->context->arena, &kernel.arguments,
                (struct object_argument){
                    .kind = kind_of(argument),
                    .size = argument->size,
                    .alignment = is_pointer ? argument->pointee_alignment : argument->alignment,
                    .name = argument->name,
                    .type_name = argument->type_name,
                    .type_qualifiers = argument->type_qualifiers,
                    .access = argument->access,
                });
  }
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      kernel.has_barrier |= value->opcode == IR_BARRIER;
    }
  }
  return kernel;
}

static struct placement place(struct linker *linker, const struct ir_object *object) {
  struct placement *placement = &linker->placements[object->index];
  if (placement->segment) {
    return *placement;
  }
  bool is_constant = object->space == IR_SPACE_CONSTANT;
  uint32_t *index = object->is_printf_string ? &linker->string_segment
                    : is_constant            ? &linker->constant_segment
                                             : &linker->global_segment;
  if (!*index) {
    *index = linker->program->segments.count;
    VECTOR_PUSH(&linker->context->arena, &linker->program->segments,
                (struct object_segment){.kind = is_constant ? OBJECT_SEGMENT_CONSTANT
                                                            : OBJECT_SEGMENT_GLOBAL,
                                        .alignment = sizeof(uint32_t),
                                        .holds_printf_strings = object->is_printf_string});
  }
  struct object_segment *segment = &linker->program->segments.items[*index];
  *placement = (struct placement){*index, align_up(segment->size, MAX(object->alignment, 4))};
  if (object->size > LARGEST_DATA_SEGMENT ||
      placement->offset + object->size > LARGEST_DATA_SEGMENT) {
    context_fail(linker->context, object->location,
                 "'%s' takes the program's %s data past the limit of 1 GiB", object->name,
                 is_constant ? "constant" : "global");
  }
  // Whole dwords, since a narrow value may be loaded as the dword that holds it.
  segment->size = align_up(placement->offset + MAX(object->size, 1), sizeof(uint32_t));
  segment->alignment = MAX(segment->alignment, object->alignment);
  if (object->bytes || object->relocations.count) {
    segment->stored_size = segment->size;
  }
  VECTOR_PUSH(&linker->context->arena, &linker->placed, object);
  return *placement;
}

static void relocate(struct linker *linker, uint32_t segment,
                     const struct backend_relocation *relocation) {
  struct placement target = place(linker, relocation->object);
  VECTOR_PUSH(&linker->context->arena, &linker->program->segments.items[segment].relocations,
              (struct object_relocation){.kind = relocation->kind,
                                         .offset = relocation->offset,
                                         .target_segment = target.segment,
                                         .target_offset = target.offset + relocation->addend});
}

static void fill_segment(struct linker *linker, uint32_t index) {
  struct object_segment *segment = &linker->program->segments.items[index];
  uint8_t *bytes = arena_allocate(&linker->context->arena, segment->stored_size);
  VECTOR_EACH (object, &linker->placed) {
    const struct placement *placement = &linker->placements[(*object)->index];
    if (placement->segment == index && (*object)->bytes) {
      memcpy(bytes + placement->offset, (*object)->bytes, (*object)->size);
    }
  }
  segment->bytes = bytes;
}

static void list_printf_formats(const struct ir_module *module, struct object_program *program) {
  struct arena *arena = &module->context->arena;
  VECTOR_EACH (format, &module->printf_formats) {
    struct object_printf_format entry = {.id = ir_printf_number(program->printf_formats.count),
                                         .format = format->format};
    VECTOR_EACH (argument, &format->arguments) {
      VECTOR_PUSH(arena, &entry.argument_sizes, ir_printf_argument_size(argument));
    }
    VECTOR_PUSH(arena, &program->printf_formats, entry);
  }
}

static void link_debug(const struct linker *linker, const struct backend_kernel *kernels) {
  struct object_program *program = linker->program;
  VECTOR_EACH (name, &linker->context->files) {
    VECTOR_PUSH(&linker->context->arena, &program->files, (struct object_file){.name = *name});
  }
  VECTOR_EACH (kernel, &program->kernels) {
    struct backend_debug *debug = kernels++->debug;
    kernel->debug = &debug->tables;
    for (uint32_t index = 0; index < debug->objects.count; index++) {
      const struct ir_object *object = debug->objects.items[index];
      struct object_variable *variable = &debug->tables.variables.items[index];
      if (object && variable->space == OBJECT_SPACE_GLOBAL && !object->is_printf_string &&
          linker->placements[object->index].segment) {
        variable->offset = linker->placements[object->index].offset;
      }
    }
  }
}

static void add_kernel(struct arena *arena, struct object_program *program,
                       const struct backend_kernel *compiled, uint32_t code_alignment) {
  const struct text *code = &compiled->code;
  VECTOR_PUSH(arena, &program->segments,
              (struct object_segment){.kind = OBJECT_SEGMENT_CODE,
                                      .bytes = (const uint8_t *)code->bytes,
                                      .stored_size = code->length,
                                      .size = code->length,
                                      .alignment = code_alignment});
  struct object_kernel kernel = compiled->description;
  kernel.code_segment = program->segments.count - 1;
  kernel.code_size = kernel.code_size ? kernel.code_size : code->length;
  VECTOR_PUSH(arena, &program->kernels, kernel);
}

// Those in the placed objects. Their targets are placed in turn, so the list grows meanwhile.
static void relocate_pointers(struct linker *linker) {
  for (uint32_t index = 0; index < linker->placed.count; index++) {
    const struct ir_object *object = linker->placed.items[index];
    struct placement placement = linker->placements[object->index];
    VECTOR_EACH (pointer, &object->relocations) {
      relocate(linker, placement.segment,
               &(struct backend_relocation){.kind = OBJECT_RELOCATION_ABSOLUTE_64,
                                            .offset = placement.offset + pointer->offset,
                                            .object = pointer->target,
                                            .addend = pointer->addend});
    }
  }
}

void backend_link(const struct ir_module *module, const struct backend_kernel *kernels,
                  uint32_t kernel_count, uint32_t code_alignment, struct object_program *program) {
  struct arena *arena = &module->context->arena;
  struct linker linker = {
      .context = module->context,
      .program = program,
      .placements = ARENA_ARRAY(arena, struct placement, module->objects.count),
  };
  for (uint32_t index = 0; index < kernel_count; index++) {
    add_kernel(arena, program, &kernels[index], code_alignment);
  }
  for (uint32_t index = 0; index < kernel_count; index++) {
    VECTOR_EACH (relocation, &kernels[index].relocations) {
      relocate(&linker, index, relocation);
    }
  }
  relocate_pointers(&linker);
  for (uint32_t index = kernel_count; index < program->segments.count; index++) {
    fill_segment(&linker, index);
  }
  if (module->keeps_lines) {
    link_debug(&linker, kernels);
  }
  if (module->capabilities->printf_layout == IR_PRINTF_BY_NUMBER) {
    list_printf_formats(module, program);
  }
}

#include "sim/program.h"

#include "sim/access.h"
#include "sim/amdgpu/core.h"
#include "sim/core.h"
#include "sim/gen/core.h"
#include "support/bits.h"

static const char *const segment_names[] = {
    [OBJECT_SEGMENT_CODE] = "the program's code",
    [OBJECT_SEGMENT_CONSTANT] = "the program's constants",
    [OBJECT_SEGMENT_GLOBAL] = "the program's variables",
};

static const struct sim_core *core_for(const struct target *target) {
  return target->family == TARGET_GEN ? &sim_gen_core : &sim_amdgpu_core;
}

static void place_apart(struct context *context, struct sim_program *program) {
  struct sim_segment *placed = program->segments;
  VECTOR_EACH (segment, &program->object->segments) {
    const struct sim_region *region =
        sim_memory_allocate(context, program->memory,
                            (struct sim_allocation){
                                .name = segment_names[segment->kind],
                                .size = segment->size,
                                .is_read_only = segment->kind != OBJECT_SEGMENT_GLOBAL,
                            });
    *placed++ = (struct sim_segment){.address = region->address, .bytes = region->bytes};
  }
}

static void place_together(struct context *context, struct sim_program *program) {
  uint64_t size = 0;
  uint64_t writable_start = UINT64_MAX;
  uint64_t writable_end = 0;
  VECTOR_EACH (segment, &program->object->segments) {
    uint64_t end;
    if (__builtin_add_overflow(segment->address, segment->size, &end)) {
      context_fail(context, NO_LOCATION, "the binary is damaged: a segment's address is too high");
    }
    size = MAX(size, end);
    if (segment->kind == OBJECT_SEGMENT_GLOBAL) {
      writable_start = MIN(writable_start, segment->address);
      writable_end = MAX(writable_end, end);
    }
  }
  struct sim_region *region = sim_memory_allocate(
      context, program->memory, (struct sim_allocation){.name = "the program", .size = size});
  region->writable_start = writable_start;
  region->writable_end = writable_end;
  struct sim_segment *placed = program->segments;
  VECTOR_EACH (segment, &program->object->segments) {
    *placed++ = (struct sim_segment){.address = region->address + segment->address,
                                     .bytes = region->bytes + segment->address};
  }
}

static void relocate(struct context *context, const struct sim_program *program, uint32_t index,
                     const struct object_relocation *relocation) {
  enum object_relocation_kind kind = relocation->kind;
  uint64_t size = object_relocation_size(kind);
  uint64_t segment_size = program->object->segments.items[index].size;
  if (relocation->target_segment >= program->object->segments.count || size > segment_size ||
      relocation->offset > segment_size - size) {
    context_fail(context, NO_LOCATION, "the binary is damaged: a relocation is out of range");
  }
  const struct sim_segment *segment = &program->segments[index];
  uint64_t value =
      program->segments[relocation->target_segment].address + relocation->target_offset;
  if (kind == OBJECT_RELOCATION_RELATIVE_LOW || kind == OBJECT_RELOCATION_RELATIVE_HIGH) {
    value -= segment->address + relocation->offset;
  }
  if (kind == OBJECT_RELOCATION_ABSOLUTE_HIGH || kind == OBJECT_RELOCATION_RELATIVE_HIGH) {
    value >>= 32;
  }
  memcpy(segment->bytes + relocation->offset, &value, size);
}

struct sim_program *sim_program_load(struct context *context, struct sim_memory *memory,
                                     const struct object_program *object) {
  struct sim_program *program = ARENA_NEW(&context->arena, struct sim_program);
  *program = (struct sim_program){
      .context = context,
      .object = object,
      .memory = memory,
      .segments = ARENA_ARRAY(&context->arena, struct sim_segment, object->segments.count),
      .decoded = ARENA_ARRAY(&context->arena, const void *, object->kernels.count),
      .accesses =
          ARENA_ARRAY(&context->arena, const struct object_access **, object->kernels.count),
  };
  bool has_addresses = false;
  VECTOR_EACH (segment, &object->segments) {
    has_addresses |= segment->address != 0;
  }
  if (has_addresses) {
    place_together(context, program);
  } else {
    place_apart(context, program);
  }
  for (uint32_t index = 0; index < object->segments.count; index++) {
    const struct object_segment *segment = &object->segments.items[index];
    REQUIRE(context, segment->stored_size <= segment->size);
    if (segment->stored_size) {
      memcpy(program->segments[index].bytes, segment->bytes, segment->stored_size);
    }
    VECTOR_EACH (relocation, &segment->relocations) {
      relocate(context, program, index, relocation);
    }
  }
  return program;
}

struct decoding {
  struct sim_program *program;
  uint32_t kernel;
};

static void decode(struct context *context, void *data) {
  const struct decoding *decoding = data;
  struct sim_program *program = decoding->program;
  if (!program->core) {
    program->core = core_for(program->object->target);
  }
  const struct object_kernel *kernel = &program->object->kernels.items[decoding->kernel];
  program->accesses[decoding->kernel] = sim_index_accesses(context, kernel);
  program->decoded[decoding->kernel] = program->core->decode(context, program, kernel);
}

const void *sim_program_decode(struct context *context, struct sim_program *program,
                               const struct object_kernel *kernel) {
  struct decoding decoding = {.program = program,
                              .kernel = kernel - program->object->kernels.items};
  if (!program->decoded[decoding.kernel]) {
    context_run_within(context, program->context, decode, &decoding);
  }
  return program->decoded[decoding.kernel];
}

#include "object/gen7.h"

#include "object/debug.h"
#include "support/bits.h"

enum { SAMPLER_NORMALIZED = 1, SAMPLER_NEAREST = 0x10, SAMPLER_LINEAR = 0x20 };
enum { SMALLEST_PADDING = 8 };

uint32_t object_gen7_round_scratch(const struct target *target, uint32_t size) {
  if (target->generation == 70 || size == 0) {
    return align_up(size, 1024);
  }
  uint32_t rounded = 2048;
  while (rounded < size) {
    rounded *= 2;
  }
  return rounded;
}

static uint32_t surface_of(const struct object_segment *segment) {
  return segment->kind == OBJECT_SEGMENT_GLOBAL ? GEN7_VARIABLE_SURFACE
         : segment->holds_printf_strings        ? GEN7_STRING_SURFACE
                                                : GEN7_CONSTANT_SURFACE;
}

uint32_t object_gen7_thread_field_size(const struct object_kernel *kernel,
                                       enum zebin_thread_field_kind kind) {
  switch (kind) {
  case ZEBIN_THREAD_INDEX:
  case ZEBIN_THREAD_COUNT:
    return sizeof(uint32_t);
  case ZEBIN_THREAD_BLOCK_NUMBERS:
    return kernel->lane_count * sizeof(uint16_t);
  default:
    return kernel->lane_count * sizeof(uint32_t);
  }
}

// The addressing modes are in the literal's order.
uint32_t object_gen7_sampler_bits(struct zebin_inline_sampler sampler) {
  return (sampler.is_normalized ? SAMPLER_NORMALIZED : 0) | sampler.addressing << 1 |
         (sampler.is_linear ? SAMPLER_LINEAR : SAMPLER_NEAREST);
}

struct zebin_inline_sampler object_gen7_sampler(uint32_t bits) {
  uint32_t addressing = bits >> 1 & 7;
  return (struct zebin_inline_sampler){
      .addressing = addressing <= OBJECT_ADDRESS_MIRRORED_REPEAT ? addressing : OBJECT_ADDRESS_NONE,
      .is_linear = bits & SAMPLER_LINEAR,
      .is_normalized = bits & SAMPLER_NORMALIZED};
}

// What is pointed to moves up, so that no address in it is null.
static uint32_t *choose_paddings(struct context *context, const struct object_program *program) {
  uint32_t *paddings = ARENA_ARRAY(&context->arena, uint32_t, program->segments.count);
  VECTOR_EACH (segment, &program->segments) {
    VECTOR_EACH (relocation, &segment->relocations) {
      const struct object_segment *target = &program->segments.items[relocation->target_segment];
      REQUIRE(context, target->kind != OBJECT_SEGMENT_CODE);
      paddings[relocation->target_segment] = MAX(target->alignment, SMALLEST_PADDING);
    }
  }
  return paddings;
}

static struct object_segment resolve(struct context *context, const struct object_program *program,
                                     uint32_t index, const uint32_t *paddings) {
  struct object_segment segment = program->segments.items[index];
  if (!paddings[index] && segment.relocations.count == 0) {
    return segment;
  }
  if (segment.size > INT32_MAX - paddings[index]) {
    context_fail(context, NO_LOCATION, "the program has %llu bytes of data, but %s addresses 2 GiB",
                 (unsigned long long)segment.size, program->target->name);
  }
  uint8_t *padded = arena_allocate(&context->arena, paddings[index] + segment.size);
  uint8_t *bytes = padded + paddings[index];
  if (segment.stored_size) {
    memcpy(bytes, segment.bytes, segment.stored_size);
  }
  VECTOR_EACH (relocation, &segment.relocations) {
    uint32_t target = relocation->target_segment;
    uint32_t halves[2] = {paddings[target] + relocation->target_offset,
                          surface_of(&program->segments.items[target])};
    size_t size = object_relocation_size(relocation->kind);
    REQUIRE(context, relocation->kind <= OBJECT_RELOCATION_ABSOLUTE_HIGH &&
                         relocation->offset + size <= segment.size);
    memcpy(bytes + relocation->offset, &halves[relocation->kind == OBJECT_RELOCATION_ABSOLUTE_HIGH],
           size);
  }
  segment.bytes = padded;
  segment.stored_size = segment.size += paddings[index];
  segment.relocations.count = 0;
  return segment;
}

struct object_program *object_gen7_resolve(struct context *context,
                                           const struct object_program *program) {
  const uint32_t *paddings = choose_paddings(context, program);
  struct object_program *resolved = arena_copy(&context->arena, program, sizeof *program);
  memset(&resolved->segments, 0, sizeof resolved->segments);
  for (uint32_t index = 0; index < program->segments.count; index++) {
    VECTOR_PUSH(&context->arena, &resolved->segments, resolve(context, program, index, paddings));
    if (paddings[index] && !program->segments.items[index].holds_printf_strings) {
      object_move_variables(context, resolved, program->segments.items[index].kind,
                            paddings[index]);
    }
  }
  return resolved;
}

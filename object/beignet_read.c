// Reads Beignet's container. Every count and offset is checked before it is used.
#include "object/beignet_format.h"
#include "support/bits.h"

#include <ctype.h>

enum { LARGEST_PAYLOAD = 127 * ZEBIN_REGISTER_SIZE, SEGMENT_ALIGNMENT = 64 };

struct reader {
  struct context *context;
  struct object_program *program;
  const uint8_t *start;
  const uint8_t *next;
  const uint8_t *end;
};

static noreturn void fail(const struct reader *reader, const char *problem) {
  context_fail(reader->context, NO_LOCATION, "the Beignet binary is damaged: %s, near byte %td",
               problem, reader->next - reader->start);
}

static void require(const struct reader *reader, bool holds, const char *problem) {
  if (!holds) {
    fail(reader, problem);
  }
}

static const uint8_t *take(struct reader *reader, size_t size) {
  require(reader, size <= (size_t)(reader->end - reader->next), "it ends too soon");
  reader->next += size;
  return reader->next - size;
}

static void take_into(struct reader *reader, void *destination, size_t size) {
  memcpy(destination, take(reader, size), size);
}

static uint32_t take_dword(struct reader *reader) {
  uint32_t value;
  take_into(reader, &value, sizeof value);
  return value;
}

static const char *take_string(struct reader *reader) {
  uint32_t length = take_dword(reader);
  return arena_copy_string(&reader->context->arena, (const char *)take(reader, length), length);
}

// Returns the segment's index.
static uint32_t take_segment(struct reader *reader, enum object_segment_kind kind) {
  struct arena *arena = &reader->context->arena;
  uint32_t size = take_dword(reader);
  struct object_segment segment = {.kind = kind,
                                   .bytes = arena_copy(arena, take(reader, size), size),
                                   .stored_size = size,
                                   .size = size,
                                   .alignment = SEGMENT_ALIGNMENT};
  VECTOR_PUSH(arena, &reader->program->segments, segment);
  return reader->program->segments.count - 1;
}

// A tag is a dword with its first letter on top.
static const uint8_t *open_record(struct reader *reader, const char *tag) {
  const uint8_t *start = reader->next;
  uint32_t found = __builtin_bswap32(take_dword(reader));
  if (memcmp(&found, tag, sizeof found) != 0) {
    fail(reader, arena_format(&reader->context->arena, "a %s record is expected", tag));
  }
  return start;
}

static void close_record(struct reader *reader, const char *tag, const uint8_t *start) {
  bool is_closed = memcmp(take(reader, sizeof(uint32_t)), tag, sizeof(uint32_t)) == 0;
  size_t size = reader->next - start;
  if (!is_closed || take_dword(reader) != size) {
    fail(reader, arena_format(&reader->context->arena, "a %s record has the wrong length", tag));
  }
}

typedef void record_reader(struct reader *reader, struct object_kernel *kernel);

static void read_optional(struct reader *reader, const char *tag, record_reader *read,
                          struct object_kernel *kernel) {
  if (take_dword(reader)) {
    const uint8_t *start = open_record(reader, tag);
    read(reader, kernel);
    close_record(reader, tag, start);
  }
}

static void read_constants(struct reader *reader, struct object_kernel *kernel) {
  (void)kernel;
  uint32_t index = take_segment(reader, OBJECT_SEGMENT_CONSTANT);
  reader->program->segments.count -= reader->program->segments.items[index].size == 0;
  for (uint32_t count = take_dword(reader); count; count--) {
    take(reader, take_dword(reader));
  }
}

static void skip_relocations(struct reader *reader, struct object_kernel *kernel) {
  (void)kernel;
  take(reader, (size_t)take_dword(reader) * 2 * sizeof(uint32_t));
}

// Returns its surface, which counts only for a global buffer that has a patch.
static uint8_t read_argument(struct reader *reader, struct object_kernel *kernel) {
  uint32_t kind = take_dword(reader);
  require(reader, kind <= OBJECT_ARGUMENT_SAMPLER, "an argument is of no known kind");
  struct object_argument argument = {.kind = kind};
  uint32_t size = take_dword(reader);
  argument.size = kind == OBJECT_ARGUMENT_VALUE ? size : 0;
  argument.alignment = take_dword(reader);
  uint8_t surface = *take(reader, 1);
  take_dword(reader); // its address space, which the kind gives
  argument.type_name = take_string(reader);
  const char *access = take_string(reader);
  argument.access = kind == OBJECT_ARGUMENT_IMAGE && *access ? access : NULL;
  argument.type_qualifiers = take_string(reader);
  const char *name = take_string(reader);
  argument.name = *name ? name : NULL;
  VECTOR_PUSH(&reader->context->arena, &kernel->arguments, argument);
  return surface;
}

static void require_room(const struct reader *reader, const struct object_kernel *kernel,
                         uint32_t offset, uint32_t size) {
  require(reader, (uint64_t)offset + size <= kernel->payload_size,
          "a patch lies outside the payload");
}

static void bind(struct reader *reader, struct object_kernel *kernel, uint32_t argument,
                 uint32_t surface) {
  require(reader, surface >= GEN7_FIRST_ARGUMENT_SURFACE && surface < GEN7_VARIABLE_SURFACE,
          "an argument has a reserved surface");
  VECTOR_PUSH(&reader->context->arena, &kernel->zebin->bindings,
              (struct zebin_binding){.argument = argument, .index = surface});
}

static bool find_launch_field(uint32_t patch, struct object_field *field) {
#define X(name, dimensions)                                                                        \
  if (patch - BEIGNET_PATCH_##name < (dimensions)) {                                               \
    field->kind = OBJECT_FIELD_##name;                                                             \
    field->index = patch - BEIGNET_PATCH_##name;                                                   \
    return true;                                                                                   \
  }
  BEIGNET_LAUNCH_PATCHES(X)
#undef X
  return false;
}

static void add_patch(struct reader *reader, struct object_kernel *kernel,
                      struct beignet_patch patch, const uint32_t *surfaces) {
  struct arena *arena = &reader->context->arena;
  for (unsigned kind = 0; kind < ARRAY_LENGTH(beignet_thread_patches); kind++) {
    if (beignet_thread_patches[kind] == patch.kind) {
      require_room(reader, kernel, patch.offset, object_gen7_thread_field_size(kernel, kind));
      VECTOR_PUSH(arena, &kernel->zebin->thread_fields,
                  (struct zebin_thread_field){.kind = kind, .offset = patch.offset});
      return;
    }
  }
  struct object_field field = {.kind = OBJECT_FIELD_ARGUMENT,
                               .offset = patch.offset,
                               .size = sizeof(uint32_t),
                               .index = patch.argument};
  if (patch.kind == BEIGNET_PATCH_ARGUMENT) {
    require(reader, patch.argument < kernel->arguments.count, "a patch names no argument");
    const struct object_argument *argument = &kernel->arguments.items[patch.argument];
    if (argument->kind == OBJECT_ARGUMENT_IMAGE) {
      return;
    }
    field.size = argument->kind == OBJECT_ARGUMENT_VALUE ? argument->size : field.size;
    if (argument->kind == OBJECT_ARGUMENT_GLOBAL) {
      bind(reader, kernel, patch.argument, surfaces[patch.argument]);
    }
  } else if (patch.kind == BEIGNET_PATCH_IMAGE) {
    return;
  } else if (!find_launch_field(patch.kind, &field)) {
    context_fail(reader->context, NO_LOCATION,
                 "kernel '%s' needs Beignet's patch %u in its payload, which is not supported",
                 kernel->name, patch.kind);
  }
  require_room(reader, kernel, field.offset, field.size);
  VECTOR_PUSH(arena, &kernel->fields, field);
}

static void read_sizes(struct reader *reader, struct object_kernel *kernel) {
  const struct target *target = reader->program->target;
  struct beignet_sizes sizes;
  take_into(reader, &sizes, sizeof sizes);
  require(reader, sizes.lane_count == 8 || sizes.lane_count == 16, "a SIMD width is not 8 or 16");
  require(reader, sizes.payload <= LARGEST_PAYLOAD && sizes.payload % ZEBIN_REGISTER_SIZE == 0,
          "a payload does not fit in whole registers");
  require(reader, sizes.private_per_lane <= INT32_MAX / sizes.lane_count,
          "private memory is too large");
  if (sizes.scratch > object_gen7_largest_scratch(target)) {
    context_fail(reader->context, NO_LOCATION,
                 "kernel '%s' needs %u bytes of scratch space for each thread, and %s has %u",
                 kernel->name, sizes.scratch, target->name, object_gen7_largest_scratch(target));
  }
  kernel->payload_size = sizes.payload;
  kernel->lane_count = sizes.lane_count;
  kernel->largest_work_group = target->largest_work_group;
  kernel->zebin->private_size = sizes.private_per_lane * sizes.lane_count;
  kernel->zebin->scratch_size = sizes.scratch;
  // One byte turns on both local memory and the barrier.
  kernel->has_barrier = *take(reader, 1);
  kernel->local_size = take_dword(reader);
  take_into(reader, kernel->required_size, sizeof kernel->required_size);
}

static void read_samplers(struct reader *reader, struct object_kernel *kernel) {
  struct arena *arena = &reader->context->arena;
  for (uint32_t count = take_dword(reader); count; count--) {
    uint32_t key = take_dword(reader);
    uint32_t index = take_dword(reader);
    require(reader, index < BEIGNET_SAMPLER_COUNT, "a sampler's index is too high");
    if (key & BEIGNET_SAMPLER_IS_ARGUMENT) {
      uint32_t argument = key >> BEIGNET_SAMPLER_ARGUMENT_SHIFT & BEIGNET_SAMPLER_ARGUMENT_MASK;
      require(reader,
              argument < kernel->arguments.count &&
                  kernel->arguments.items[argument].kind == OBJECT_ARGUMENT_SAMPLER,
              "a sampler names no sampler argument");
      VECTOR_PUSH(arena, &kernel->zebin->bindings,
                  (struct zebin_binding){.argument = argument, .index = index});
    } else {
      struct zebin_inline_sampler sampler = object_gen7_sampler(key);
      sampler.index = index;
      VECTOR_PUSH(arena, &kernel->zebin->inline_samplers, sampler);
    }
  }
}

static void read_image(struct reader *reader, struct object_kernel *kernel) {
  struct beignet_image image;
  take_dword(reader);
  take_into(reader, &image, sizeof image);
  require(reader,
          image.argument < kernel->arguments.count &&
              kernel->arguments.items[image.argument].kind == OBJECT_ARGUMENT_IMAGE,
          "an image names no image argument");
  bind(reader, kernel, image.argument, image.surface);
  bool is_array = strstr(kernel->arguments.items[image.argument].type_name, "array");
  for (unsigned slot = 0; slot < ARRAY_LENGTH(beignet_image_slots); slot++) {
    if (image.offsets[slot] >= 0) {
      struct zebin_field field = {.kind = beignet_image_slots[slot],
                                  .offset = image.offsets[slot],
                                  .size = sizeof(uint32_t),
                                  .argument = image.argument};
      if (is_array && field.kind == ZEBIN_FIELD_IMAGE_DEPTH) {
        field.kind = ZEBIN_FIELD_IMAGE_ARRAY_SIZE;
      }
      require_room(reader, kernel, field.offset, field.size);
      VECTOR_PUSH(&reader->context->arena, &kernel->zebin->fields, field);
    }
  }
}

// The runtime goes by the first list.
static void read_images(struct reader *reader, struct object_kernel *kernel) {
  for (uint32_t count = take_dword(reader); count; count--) {
    read_image(reader, kernel);
  }
  take(reader, take_dword(reader) * (sizeof(uint32_t) + sizeof(struct beignet_image)));
}

static void read_kernel(struct reader *reader) {
  struct arena *arena = &reader->context->arena;
  const uint8_t *start = open_record(reader, "KERN");
  struct object_kernel kernel = {.name = take_string(reader),
                                 .zebin = ARENA_NEW(arena, struct zebin_kernel)};
  kernel.zebin->register_count = 128;
  kernel.zebin->may_read_past_buffers = true;
  if (take_dword(reader) >= 200) {
    context_fail(reader->context, NO_LOCATION,
                 "kernel '%s' needs Beignet's runtime for OpenCL 2.0, which %s does not have",
                 kernel.name, reader->program->target->name);
  }
  index_vector surfaces = {0};
  for (uint32_t count = take_dword(reader); count; count--) {
    uint32_t surface = read_argument(reader, &kernel);
    VECTOR_PUSH(arena, &surfaces, surface);
  }
  uint32_t patch_count = take_dword(reader);
  const uint8_t *patches = take(reader, patch_count * sizeof(struct beignet_patch));
  read_sizes(reader, &kernel);
  for (uint32_t index = 0; index < patch_count; index++) {
    struct beignet_patch patch;
    memcpy(&patch, patches + index * sizeof patch, sizeof patch);
    add_patch(reader, &kernel, patch, surfaces.items);
  }
  read_optional(reader, "SAMP", read_samplers, &kernel);
  read_optional(reader, "IMAG", read_images, &kernel);
  kernel.code_segment = take_segment(reader, OBJECT_SEGMENT_CODE);
  kernel.code_size = reader->program->segments.items[kernel.code_segment].size;
  close_record(reader, "KERN", start);
  VECTOR_PUSH(arena, &reader->program->kernels, kernel);
}

static const struct target *read_target(struct reader *reader) {
  const uint8_t *header = take(reader, BEIGNET_HEADER_SIZE);
  if (header[0] != BEIGNET_HEADER[0]) {
    context_fail(reader->context, NO_LOCATION,
                 "the Beignet binary has version %u, and only 1 is supported", header[0]);
  }
  char name[BEIGNET_HEADER_SIZE - BEIGNET_PART_OFFSET + 1] = {0};
  for (size_t index = 0; index + 1 < sizeof name; index++) {
    uint8_t letter = header[BEIGNET_PART_OFFSET + index];
    name[index] = (char)(isalpha(letter) ? tolower(letter) : '?');
  }
  const struct target *target = target_find(name);
  if (!target || !gen_is_gen7(target)) {
    context_fail(reader->context, NO_LOCATION,
                 "the Beignet binary is for %s, and only those for ivb and hsw are supported",
                 name);
  }
  return target;
}

bool object_is_beignet(const void *bytes, size_t size) {
  return size >= BEIGNET_PART_OFFSET &&
         memcmp((const char *)bytes + 1, &BEIGNET_HEADER[1], BEIGNET_PART_OFFSET - 1) == 0;
}

struct object_program *object_beignet_read(struct context *context, const void *bytes,
                                           size_t size) {
  struct reader reader = {.context = context,
                          .program = ARENA_NEW(&context->arena, struct object_program),
                          .start = bytes,
                          .next = bytes,
                          .end = (const uint8_t *)bytes + size};
  reader.program->target = read_target(&reader);
  const uint8_t *start = open_record(&reader, "PROG");
  read_optional(&reader, "CNST", read_constants, NULL);
  read_optional(&reader, "RELC", skip_relocations, NULL);
  for (uint32_t count = take_dword(&reader); count; count--) {
    read_kernel(&reader);
  }
  close_record(&reader, "PROG", start);
  return reader.program;
}

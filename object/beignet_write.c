// Writes Beignet's container, and refuses what its runtime could not launch.
#include "object/beignet_format.h"
#include "support/bits.h"

#include <ctype.h>
#include <stdlib.h>

enum {
  // The runtime binds some images a second time, and that must not hit a special entry.
  LAST_SURFACE = 253 - GEN7_ARRAY_ALIAS_DISTANCE,
  HANDLE_SIZE = 8, // of a cl_mem or a cl_sampler, in a 64-bit process
  LARGEST_ALIGNMENT = 128,
};

struct writer {
  struct context *context;
  const struct object_program *program;
  struct text text;
};

typedef VECTOR(struct beignet_patch) patch_vector;

static void put(struct writer *writer, const void *bytes, size_t size) {
  text_append(&writer->text, bytes, size);
}

static void put_dword(struct writer *writer, uint32_t value) {
  put(writer, &value, sizeof value);
}

static void put_byte(struct writer *writer, uint8_t value) {
  put(writer, &value, sizeof value);
}

static void put_string(struct writer *writer, const char *string) {
  size_t length = string ? strlen(string) : 0;
  put_dword(writer, length);
  put(writer, string, length);
}

static void put_segment(struct writer *writer, const struct object_segment *segment) {
  put_dword(writer, segment->size);
  put(writer, segment->bytes, segment->stored_size);
  text_append_zeros(&writer->text, segment->size - segment->stored_size);
}

static size_t open_record(struct writer *writer, const char *tag) {
  size_t start = writer->text.length;
  for (int index = 3; index >= 0; index--) {
    put_byte(writer, tag[index]);
  }
  return start;
}

static size_t open_optional(struct writer *writer, const char *tag) {
  put_dword(writer, true);
  return open_record(writer, tag);
}

static void close_record(struct writer *writer, const char *tag, size_t start) {
  put(writer, tag, sizeof(uint32_t));
  put_dword(writer, writer->text.length - start);
}

static noreturn void refuse(const struct writer *writer, const struct object_kernel *kernel,
                            const char *what) {
  context_fail(writer->context, NO_LOCATION,
               "Beignet's container cannot hold kernel '%s', because it %s", kernel->name, what);
}

static uint32_t binding_of(const struct object_kernel *kernel, uint32_t argument) {
  VECTOR_EACH (binding, &kernel->zebin->bindings) {
    if (binding->argument == argument) {
      return binding->index;
    }
  }
  return 0;
}

static void write_argument(struct writer *writer, const struct object_kernel *kernel,
                           uint32_t index) {
  const struct object_argument *argument = &kernel->arguments.items[index];
  enum object_argument_kind kind = argument->kind;
  uint32_t binding = binding_of(kernel, index);
  if (binding > LAST_SURFACE) {
    refuse(writer, kernel,
           arena_format(&writer->context->arena, "has more than %u buffers and images",
                        LAST_SURFACE + 1 - GEN7_FIRST_ARGUMENT_SURFACE));
  }
  put_dword(writer, kind);
  put_dword(writer, kind == OBJECT_ARGUMENT_VALUE   ? argument->size
                    : kind == OBJECT_ARGUMENT_LOCAL ? 0
                                                    : HANDLE_SIZE);
  // The runtime aligns constant and local buffers by it.
  put_dword(writer, argument->alignment ? argument->alignment : LARGEST_ALIGNMENT);
  put_byte(writer, kind == OBJECT_ARGUMENT_GLOBAL ? binding : 0);
  // Address spaces have the numbers of their pointers' kinds.
  put_dword(writer, kind == OBJECT_ARGUMENT_IMAGE     ? OBJECT_ARGUMENT_GLOBAL
                    : kind == OBJECT_ARGUMENT_SAMPLER ? OBJECT_ARGUMENT_VALUE
                                                      : kind);
  put_string(writer, argument->type_name);
  put_string(writer, kind == OBJECT_ARGUMENT_IMAGE ? argument->access : "none");
  put_string(writer, argument->type_qualifiers);
  put_string(writer, argument->name);
}

static struct beignet_patch patch_for(struct writer *writer, const struct object_kernel *kernel,
                                      const struct object_field *field) {
  struct beignet_patch patch = {.offset = field->offset};
  uint32_t size = sizeof(uint32_t);
  switch (field->kind) {
#define X(name, dimensions)                                                                        \
  case OBJECT_FIELD_##name:                                                                        \
    patch.kind = BEIGNET_PATCH_##name + field->index;                                              \
    break;
    BEIGNET_LAUNCH_PATCHES(X)
#undef X
  case OBJECT_FIELD_ARGUMENT:
    patch.kind = BEIGNET_PATCH_ARGUMENT;
    patch.argument = field->index;
    if (kernel->arguments.items[field->index].kind == OBJECT_ARGUMENT_VALUE) {
      size = kernel->arguments.items[field->index].size;
    }
    break;
  default:
    REQUIRE(writer->context, field->kind == OBJECT_FIELD_PRINTF_BUFFER);
    refuse(writer, kernel, "calls printf, whose formats the container does not store");
  }
  REQUIRE(writer->context, field->size == size && field->source_offset == 0);
  return patch;
}

static int compare_patches(const void *first, const void *second) {
  const struct beignet_patch *left = first;
  const struct beignet_patch *right = second;
  return left->kind != right->kind ? (int)(left->kind - right->kind)
                                   : (int)(left->argument - right->argument);
}

// Returns the payload's size. The runtime searches the patches by halves. It also insists on a
// place for block numbers: where the code has none, they go after its payload, into a register that
// it takes for unset.
static uint32_t write_patches(struct writer *writer, const struct object_kernel *kernel) {
  struct arena *arena = &writer->context->arena;
  patch_vector patches = {0};
  bool has_private_base = false;
  VECTOR_EACH (field, &kernel->fields) {
    has_private_base |= field->kind == OBJECT_FIELD_PRIVATE_BASE;
    VECTOR_PUSH(arena, &patches, patch_for(writer, kernel, field));
  }
  REQUIRE(writer->context, has_private_base || kernel->zebin->private_size == 0);
  bool has_block_numbers = false;
  VECTOR_EACH (field, &kernel->zebin->thread_fields) {
    has_block_numbers |=
        field->kind == ZEBIN_THREAD_BLOCK_NUMBERS || field->kind == ZEBIN_THREAD_WIDE_BLOCK_NUMBERS;
    VECTOR_PUSH(arena, &patches,
                (struct beignet_patch){.kind = beignet_thread_patches[field->kind],
                                       .offset = field->offset});
  }
  uint32_t size = align_up(kernel->payload_size, ZEBIN_REGISTER_SIZE);
  if (!has_block_numbers) {
    VECTOR_PUSH(arena, &patches,
                (struct beignet_patch){.kind = BEIGNET_PATCH_BLOCK_NUMBERS, .offset = size});
    size += ZEBIN_REGISTER_SIZE;
  }
  qsort(patches.items, patches.count, sizeof *patches.items, compare_patches);
  put_dword(writer, patches.count);
  put(writer, patches.items, patches.count * sizeof *patches.items);
  return size;
}

static void write_sizes(struct writer *writer, const struct object_kernel *kernel,
                        uint32_t payload_size) {
  const struct zebin_kernel *zebin = kernel->zebin;
  if (kernel->lane_count > 16) {
    refuse(writer, kernel, "is SIMD32, which Beignet's runtime does not dispatch");
  }
  REQUIRE(writer->context,
          zebin->private_size % kernel->lane_count == 0 &&
              zebin->scratch_size <= object_gen7_largest_scratch(writer->program->target));
  struct beignet_sizes sizes = {
      .payload = payload_size,
      .lane_count = kernel->lane_count,
      .private_per_lane = zebin->private_size / kernel->lane_count,
      .scratch = object_gen7_round_scratch(writer->program->target, zebin->scratch_size)};
  put(writer, &sizes, sizeof sizes);
  bool shares = kernel->has_barrier || kernel->local_size;
  VECTOR_EACH (argument, &kernel->arguments) {
    shares |= argument->kind == OBJECT_ARGUMENT_LOCAL;
  }
  put_byte(writer, shares);
  put_dword(writer, kernel->local_size);
  put(writer, kernel->required_size, sizeof kernel->required_size);
}

// The runtime makes a table of as many samplers as there are keys, and sorts out equal keys.
static void write_samplers(struct writer *writer, const struct object_kernel *kernel) {
  index_vector pairs = {0};
  struct arena *arena = &writer->context->arena;
  VECTOR_EACH (binding, &kernel->zebin->bindings) {
    if (kernel->arguments.items[binding->argument].kind == OBJECT_ARGUMENT_SAMPLER) {
      if (binding->argument > BEIGNET_SAMPLER_ARGUMENT_MASK) {
        refuse(writer, kernel, "has a sampler after its 256th argument");
      }
      VECTOR_PUSH(arena, &pairs,
                  BEIGNET_SAMPLER_IS_ARGUMENT | binding->argument
                                                    << BEIGNET_SAMPLER_ARGUMENT_SHIFT);
      VECTOR_PUSH(arena, &pairs, binding->index);
    }
  }
  VECTOR_EACH (sampler, &kernel->zebin->inline_samplers) {
    VECTOR_PUSH(arena, &pairs, object_gen7_sampler_bits(*sampler));
    VECTOR_PUSH(arena, &pairs, sampler->index);
  }
  if (pairs.count == 0) {
    put_dword(writer, false);
    return;
  }
  size_t start = open_optional(writer, "SAMP");
  put_dword(writer, pairs.count / 2);
  for (uint32_t index = 0; index < pairs.count; index++) {
    REQUIRE(writer->context, index % 2 == 0 || pairs.items[index] < pairs.count / 2);
    put_dword(writer, pairs.items[index]);
  }
  close_record(writer, "SAMP", start);
}

static struct beignet_image describe_image(const struct object_kernel *kernel,
                                           const struct zebin_binding *binding) {
  struct beignet_image image = {.argument = binding->argument, .surface = binding->index};
  memset(image.offsets, -1, sizeof image.offsets);
  VECTOR_EACH (field, &kernel->zebin->fields) {
    enum zebin_field_kind kind =
        field->kind == ZEBIN_FIELD_IMAGE_ARRAY_SIZE ? ZEBIN_FIELD_IMAGE_DEPTH : field->kind;
    for (unsigned slot = 0; slot < ARRAY_LENGTH(beignet_image_slots); slot++) {
      if (field->argument == image.argument && kind == beignet_image_slots[slot]) {
        image.offsets[slot] = (int32_t)field->offset;
      }
    }
  }
  return image;
}

static void write_images(struct writer *writer, const struct object_kernel *kernel) {
  VECTOR(struct beignet_image) images = {0};
  VECTOR_EACH (field, &kernel->zebin->fields) {
    REQUIRE(writer->context,
            kernel->arguments.items[field->argument].kind == OBJECT_ARGUMENT_IMAGE);
  }
  VECTOR_EACH (binding, &kernel->zebin->bindings) {
    if (kernel->arguments.items[binding->argument].kind == OBJECT_ARGUMENT_IMAGE) {
      VECTOR_PUSH(&writer->context->arena, &images, describe_image(kernel, binding));
    }
  }
  if (images.count == 0) {
    put_dword(writer, false);
    return;
  }
  size_t start = open_optional(writer, "IMAG");
  for (unsigned list = 0; list < 2; list++) {
    put_dword(writer, images.count);
    VECTOR_EACH (image, &images) {
      put_dword(writer, image->surface);
      put(writer, image, sizeof *image);
    }
  }
  close_record(writer, "IMAG", start);
}

static void write_kernel(struct writer *writer, const struct object_kernel *kernel) {
  if (strcmp(kernel->name, "block_motion_estimate_intel") == 0) {
    refuse(writer, kernel, "has the name of one of Beignet's own");
  }
  size_t start = open_record(writer, "KERN");
  put_string(writer, kernel->name);
  put_dword(writer, BEIGNET_OPENCL_VERSION);
  put_dword(writer, kernel->arguments.count);
  for (uint32_t index = 0; index < kernel->arguments.count; index++) {
    write_argument(writer, kernel, index);
  }
  write_sizes(writer, kernel, write_patches(writer, kernel));
  write_samplers(writer, kernel);
  write_images(writer, kernel);
  put_segment(writer, &writer->program->segments.items[kernel->code_segment]);
  close_record(writer, "KERN", start);
}

// The runtime asks for the constants' size without looking whether there are any.
static void write_constants(struct writer *writer) {
  struct object_segment constants = {0};
  VECTOR_EACH (segment, &writer->program->segments) {
    if (segment->kind == OBJECT_SEGMENT_GLOBAL && segment->size) {
      context_fail(writer->context, NO_LOCATION,
                   "Beignet's container cannot hold a program-scope or static variable in global "
                   "memory, which its runtime for %s does not keep",
                   writer->program->target->name);
    }
    if (segment->kind == OBJECT_SEGMENT_CONSTANT && !segment->holds_printf_strings) {
      constants = *segment;
    }
  }
  size_t start = open_optional(writer, "CNST");
  put_segment(writer, &constants);
  put_dword(writer, 0);
  close_record(writer, "CNST", start);
  start = open_optional(writer, "RELC");
  put_dword(writer, 0);
  close_record(writer, "RELC", start);
}

struct text object_beignet_write(struct context *context, const struct object_program *program) {
  if (!gen_is_gen7(program->target)) {
    context_fail_usage(context, "Beignet's container is for ivb and hsw, not %s",
                       program->target->name);
  }
  // Its clBuildProgram reads the first kernel without looking.
  if (program->kernels.count == 0) {
    context_fail(context, NO_LOCATION, "Beignet's container cannot hold a program with no kernel");
  }
  struct writer writer = {.context = context,
                          .program = object_gen7_resolve(context, program),
                          .text = {.arena = &context->arena}};
  put(&writer, BEIGNET_HEADER, BEIGNET_PART_OFFSET);
  for (const char *letter = program->target->name; *letter; letter++) {
    put_byte(&writer, toupper(*letter));
  }
  REQUIRE(context, writer.text.length == BEIGNET_HEADER_SIZE);
  size_t start = open_record(&writer, "PROG");
  write_constants(&writer);
  put_dword(&writer, program->kernels.count);
  VECTOR_EACH (kernel, &writer.program->kernels) {
    write_kernel(&writer, kernel);
  }
  close_record(&writer, "PROG", start);
  return writer.text;
}

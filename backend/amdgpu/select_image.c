// Image reads, samples and writes.
//
// A descriptor takes up to eight SGPRs, so only a few are kept: those that loops use are loaded at
// the entry, and any other is loaded where it is needed and shared with the next accesses.
#include "backend/amdgpu/image.h"
#include "ir/control_flow.h"

enum { IMAGE_LATENCY = 400, MOST_KEPT_DWORDS = 40, RECENT_COUNT = 4, CHANNEL_COUNT = 4 };

struct held_descriptor {
  const struct ir_value *handle;
  const struct ir_block *block; // that loads it; NULL for the entry
  struct amdgpu_source source;
};

struct amdgpu_images {
  uint8_t *used_channels; // by IR id
  VECTOR(struct held_descriptor) kept;
  unsigned kept_dwords;
  struct held_descriptor recent[RECENT_COUNT];
  unsigned next_recent;
};

static unsigned descriptor_size(const struct ir_value *access, unsigned operand) {
  return operand == 1 || access->attributes.image.kind == IR_IMAGE_1D_BUFFER ? 4 : 8;
}

static struct amdgpu_source load_descriptor(struct amdgpu_selector *selector,
                                            struct amdgpu_source pointer, unsigned dwords) {
  return amdgpu_scalar_load(
      selector, (struct amdgpu_address){.space = IR_SPACE_CONSTANT, .scalar = pointer}, dwords, 0);
}

// The words are those of ROCm's inline samplers, but the border is transparent on RDNA too.
static struct amdgpu_source make_sampler(struct amdgpu_selector *selector, uint64_t literal) {
  enum { WRAP, MIRROR, EDGE, BORDER = 6, EVERY_AXIS = 0x49, FILTERS_LINEARLY = 0x500000 };
  static const uint8_t clamps[8] = {BORDER, EDGE, BORDER, WRAP, MIRROR};
  bool is_rdna = amdgpu_is_rdna(selector->target);
  struct amdgpu_source words[] = {
      amdgpu_constant(0x10003000 | clamps[(literal & IR_SAMPLER_ADDRESSING) >> 1] * EVERY_AXIS |
                      (literal & IR_SAMPLER_NORMALIZED ? 0 : AMDGPU_SAMPLER_UNNORMALIZED)),
      amdgpu_constant(0xfff000),
      amdgpu_constant(1U << (is_rdna ? 29 : 31) |
                      (literal & IR_SAMPLER_LINEAR ? FILTERS_LINEARLY : 0)),
      amdgpu_constant(0)};
  return amdgpu_collect(selector, AMDGPU_SCALAR_FILE, words, ARRAY_LENGTH(words));
}

static bool is_same_handle(const struct ir_value *first, const struct ir_value *second) {
  return first == second ||
         (first && first->opcode == IR_PARAMETER && second->opcode == IR_PARAMETER &&
          first->attributes.index == second->attributes.index);
}

static const struct held_descriptor *find_kept(const struct amdgpu_images *images,
                                               const struct ir_value *handle) {
  VECTOR_EACH (held, &images->kept) {
    if (is_same_handle(held->handle, handle)) {
      return held;
    }
  }
  return NULL;
}

static void keep_descriptor(struct amdgpu_selector *selector, const struct ir_value *access,
                            unsigned operand) {
  struct amdgpu_images *images = selector->images;
  const struct ir_value *handle = ir_operand(access, operand);
  unsigned dwords = descriptor_size(access, operand);
  if (images->kept_dwords + dwords > MOST_KEPT_DWORDS || find_kept(images, handle)) {
    return;
  }
  struct held_descriptor held = {.handle = handle};
  if (ir_is_constant(handle)) {
    held.source = make_sampler(selector, handle->attributes.constant);
  } else {
    struct amdgpu_source pointer =
        selector->payload[selector->argument_offsets[handle->attributes.index] / 4];
    if (!pointer.value) {
      return;
    }
    held.source = load_descriptor(selector, pointer, dwords);
  }
  images->kept_dwords += dwords;
  VECTOR_PUSH(&selector->context->arena, &images->kept, held);
}

static bool accesses_image(const struct ir_value *value) {
  return value->opcode >= IR_IMAGE_SAMPLE && value->opcode <= IR_IMAGE_WRITE;
}

void amdgpu_enter_images(struct amdgpu_selector *selector) {
  const struct ir_function *source = selector->base.source;
  struct arena *arena = &selector->context->arena;
  bool has_image = false;
  VECTOR_EACH (argument, &source->kernel->arguments) {
    has_image |= argument->kind == IR_ARGUMENT_IMAGE;
  }
  if (!has_image) {
    return;
  }
  selector->images = ARENA_NEW(arena, struct amdgpu_images);
  selector->images->used_channels = ARENA_ARRAY(arena, uint8_t, source->value_count);
  IR_EACH_BLOCK (block, source) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_EXTRACT && accesses_image(ir_operand(value, 0))) {
        selector->images->used_channels[ir_operand(value, 0)->id] |= 1U << value->attributes.index;
      } else if (block->loop && accesses_image(value)) {
        keep_descriptor(selector, value, 0);
        if (value->opcode == IR_IMAGE_SAMPLE) {
          keep_descriptor(selector, value, 1);
        }
      }
    }
  }
}

static struct amdgpu_source descriptor_of(struct amdgpu_selector *selector,
                                          const struct ir_value *access, unsigned operand) {
  struct amdgpu_images *images = selector->images;
  const struct ir_value *handle = ir_operand(access, operand);
  const struct held_descriptor *kept = find_kept(images, handle);
  if (kept) {
    return kept->source;
  }
  for (unsigned index = 0; index < RECENT_COUNT; index++) {
    const struct held_descriptor *held = &images->recent[index];
    if (is_same_handle(held->handle, handle) && held->block->loop == access->block->loop &&
        ir_dominates(held->block, access->block)) {
      return held->source;
    }
  }
  struct amdgpu_source source = ir_is_constant(handle)
                                    ? make_sampler(selector, handle->attributes.constant)
                                    : load_descriptor(selector, amdgpu_source_of(selector, handle),
                                                      descriptor_size(access, operand));
  images->recent[images->next_recent++ % RECENT_COUNT] =
      (struct held_descriptor){.handle = handle, .block = access->block, .source = source};
  return source;
}

static struct amdgpu_source gather_operands(struct amdgpu_selector *selector,
                                            const struct ir_value *access, unsigned first,
                                            unsigned count) {
  struct amdgpu_source sources[CHANNEL_COUNT];
  for (unsigned index = 0; index < count; index++) {
    sources[index] = amdgpu_operand_of(selector, access, first + index);
  }
  // Where tuples are aligned, so is an image's address of one register.
  if (count == 1 && selector->target->has_matrix_cores &&
      access->attributes.image.kind != IR_IMAGE_1D_BUFFER) {
    return amdgpu_in_even_vgpr(selector, sources[0]);
  }
  return count == 1              ? amdgpu_in_file(selector, AMDGPU_VECTOR_FILE, sources[0])
         : count < CHANNEL_COUNT ? amdgpu_shared_tuple(selector, sources, count)
                                 : amdgpu_collect(selector, AMDGPU_VECTOR_FILE, sources, count);
}

static const uint8_t dimensions[] = {[IR_IMAGE_1D] = AMDGPU_1D,
                                     [IR_IMAGE_2D] = AMDGPU_2D,
                                     [IR_IMAGE_3D] = AMDGPU_3D,
                                     [IR_IMAGE_1D_ARRAY] = AMDGPU_1D_ARRAY,
                                     [IR_IMAGE_2D_ARRAY] = AMDGPU_2D_ARRAY};

// CDNA2 has no levels of detail, and only the plain instruction.
static enum amdgpu_opcode sample_opcode(const struct target *target) {
  return amdgpu_offers(target, AMDGPU_IMAGE_SAMPLE_LZ) ? AMDGPU_IMAGE_SAMPLE_LZ
                                                       : AMDGPU_IMAGE_SAMPLE;
}

// A buffer image goes through the buffer instructions, which move the channels up to a last one.
static struct amdgpu_operation begin_access(struct amdgpu_selector *selector,
                                            const struct ir_value *access, unsigned *channels) {
  enum ir_image_kind kind = access->attributes.image.kind;
  bool samples = access->opcode == IR_IMAGE_SAMPLE;
  bool writes = access->opcode == IR_IMAGE_WRITE;
  struct amdgpu_operation operation = {.sources[AMDGPU_BASE] = descriptor_of(selector, access, 0)};
  if (kind == IR_IMAGE_1D_BUFFER) {
    REQUIRE(selector->context, !samples);
    unsigned last = floor_log2(*channels);
    *channels = low_bits(last + 1);
    operation.opcode = (writes ? AMDGPU_BUFFER_STORE_FORMAT_X : AMDGPU_BUFFER_LOAD_FORMAT_X) + last;
    operation.details.flags = AMDGPU_INDEX_ENABLE;
    operation.sources[AMDGPU_SCALAR_OFFSET] = amdgpu_constant(0);
  } else {
    operation.opcode = samples  ? sample_opcode(selector->target)
                       : writes ? AMDGPU_IMAGE_STORE
                                : AMDGPU_IMAGE_LOAD;
    operation.details.data_mask = *channels;
    operation.details.flags = samples ? 0 : AMDGPU_UNNORMALIZED;
    if (amdgpu_is_rdna(selector->target)) {
      operation.details.dimension = dimensions[kind];
    } else if (ir_is_image_array(kind)) {
      operation.details.flags |= AMDGPU_ARRAY;
    }
  }
  if (samples) {
    operation.sources[AMDGPU_SAMPLER] = descriptor_of(selector, access, 1);
  }
  // RDNA reads each coordinate from any register.
  unsigned count = ir_coordinate_count(kind);
  bool scatters = amdgpu_is_rdna(selector->target);
  operation.sources[AMDGPU_ADDRESS] =
      gather_operands(selector, access, 1 + samples, scatters ? 1 : count);
  for (unsigned axis = 1; axis < count && scatters; axis++) {
    operation.further_addresses[axis - 1] =
        gather_operands(selector, access, 1 + samples + axis, 1);
  }
  return operation;
}

static void select_read(struct amdgpu_selector *selector, const struct ir_value *read) {
  unsigned channels = MAX(selector->images->used_channels[read->id], 1);
  struct amdgpu_operation operation = begin_access(selector, read, &channels);
  const struct ir_argument *argument =
      &selector->base.source->kernel->arguments.items[ir_operand(read, 0)->attributes.index];
  operation.reads = argument->image_use == IR_IMAGE_READ_ONLY ? 0 : MACHINE_GLOBAL_MEMORY;
  operation.latency = IMAGE_LATENCY;
  unsigned count = __builtin_popcount(channels);
  operation.destination = amdgpu_new_value(selector, AMDGPU_VECTOR_FILE, count);
  struct amdgpu_source packed[CHANNEL_COUNT] = {{.size = 1}, {.size = 1}, {.size = 1}, {.size = 1}};
  amdgpu_split(selector, amdgpu_emit(selector, &operation), packed, count);
  struct amdgpu_source *parts =
      ARENA_ARRAY(&selector->context->arena, struct amdgpu_source, CHANNEL_COUNT);
  for (unsigned channel = 0, next = 0; channel < CHANNEL_COUNT; channel++) {
    if (channels >> channel & 1) {
      parts[channel] = packed[next++];
    }
  }
  selector->places[read->id].parts = parts;
}

void amdgpu_select_image(struct amdgpu_selector *selector, const struct ir_value *value) {
  if (value->opcode != IR_IMAGE_WRITE) {
    select_read(selector, value);
    return;
  }
  // An image instruction writes zeros to the channels that it is not given.
  unsigned first = value->operand_count - CHANNEL_COUNT;
  unsigned count = CHANNEL_COUNT;
  while (count > 1 && value->attributes.image.kind != IR_IMAGE_1D_BUFFER &&
         amdgpu_is_zero(amdgpu_operand_of(selector, value, first + count - 1))) {
    count--;
  }
  unsigned channels = low_bits(count);
  struct amdgpu_operation operation = begin_access(selector, value, &channels);
  operation.sources[AMDGPU_DATA] =
      count == 1
          ? amdgpu_in_file(selector, AMDGPU_VECTOR_FILE, amdgpu_operand_of(selector, value, first))
          : gather_operands(selector, value, first, count);
  operation.writes = MACHINE_GLOBAL_MEMORY;
  operation.machine_flags = MACHINE_EFFECT;
  amdgpu_emit(selector, &operation);
}

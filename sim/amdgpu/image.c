// Image instructions, and the buffer instructions that convert formats.
//
// A kernel has no business making an image descriptor, so one must be word for word that of an
// argument, whose image it then stands for. Samplers, which can be constants, are decoded.
#include "sim/amdgpu/descriptors.h"
#include "sim/amdgpu/transfer.h"
#include "support/rounding.h"

#include <math.h>

// The channels that an instruction moves, which lie packed in its data registers.
struct channels {
  unsigned mask;
  bool are_halves;
  bool are_integers;
};

static const struct sim_image *find_image(const struct wave *wave,
                                          const struct operation *operation) {
  struct amdgpu_operand resource = operation->instruction.sources[AMDGPU_BASE];
  bool is_buffer = operation->instruction.format == AMDGPU_MUBUF;
  const struct launch_state *state = wave->thread->group->dispatch->core_state;
  VECTOR_EACH (bound, &state->images) {
    if (bound->image->is_buffer == is_buffer && memcmp(bound->words, &wave->scalars[resource.code],
                                                       resource.size * sizeof(uint32_t)) == 0) {
      return bound->image;
    }
  }
  sim_fault(wave->thread, SIM_NO_LANE, "the descriptor of '%s' is not that of %s argument",
            sim_amdgpu_describe(wave, operation), is_buffer ? "a buffer image" : "an image");
}

static struct channels channels_of(const struct operation *operation,
                                   const struct sim_image *image) {
  enum sim_number number = sim_channel_number(image->format.type);
  return (struct channels){
      .mask = operation->transfer.channel_mask,
      .are_halves = operation->transfer.part != PART_WHOLE,
      .are_integers = number == SIM_NUMBER_SIGNED || number == SIM_NUMBER_UNSIGNED,
  };
}

static void put_texel(struct channels channels, union sim_texel texel, uint32_t *rows) {
  unsigned place = 0;
  EACH_LANE_OF (channel, channels.mask) {
    uint32_t value = texel.bits[channel];
    if (!channels.are_halves) {
      rows[place++ * WAVE_LANES] = value;
      continue;
    }
    uint32_t half = channels.are_integers
                        ? value & UINT16_MAX
                        : round_to_half(texel.floats[channel], ROUND_NEAREST_EVEN);
    uint32_t *word = &rows[place / 2 * WAVE_LANES];
    *word = place++ % 2 ? *word | half << 16 : half;
  }
}

static union sim_texel get_texel(struct channels channels, bool is_signed, const uint32_t *rows) {
  union sim_texel texel = {0};
  unsigned place = 0;
  EACH_LANE_OF (channel, channels.mask) {
    if (channels.are_halves) {
      uint16_t half = rows[place / 2 * WAVE_LANES] >> place % 2 * 16;
      texel.bits[channel] = !channels.are_integers ? float_to_bits(half_to_float(half))
                            : is_signed            ? (uint32_t)(int16_t)half
                                                   : half;
    } else {
      texel.bits[channel] = rows[place * WAVE_LANES];
    }
    place++;
  }
  return texel;
}

static bool has_kind_of(const struct target *target, const struct amdgpu_instruction *instruction,
                        const struct sim_image *image) {
  if (amdgpu_is_rdna(target)) {
    return instruction->image.dimension ==
           (image->is_array ? AMDGPU_1D_ARRAY : AMDGPU_1D) + image->dimension_count - 1;
  }
  return image->is_array == ((instruction->flags & AMDGPU_ARRAY) != 0);
}

// On GFX9, only the descriptor says how many coordinates there are.
static unsigned count_coordinates(const struct wave *wave, const struct operation *operation,
                                  const struct sim_image *image) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  const char *problem = NULL;
  unsigned count = 1;
  if (instruction->format == AMDGPU_MUBUF) {
    if ((instruction->flags & (AMDGPU_INDEX_ENABLE | AMDGPU_OFFSET_ENABLE)) !=
            AMDGPU_INDEX_ENABLE ||
        instruction->immediate || source_32(wave, &operation->sources[AMDGPU_SCALAR_OFFSET])) {
      problem = "addresses a buffer image by more than an index";
    }
  } else if (instruction->opcode != AMDGPU_IMAGE_GET_RESINFO) {
    count = image->dimension_count + image->is_array +
            (instruction->opcode == AMDGPU_IMAGE_LOAD_MIP ||
             instruction->opcode == AMDGPU_IMAGE_STORE_MIP ||
             instruction->opcode == AMDGPU_IMAGE_SAMPLE_L);
    if (!has_kind_of(wave->kernel->target, instruction, image)) {
      problem =
          "and its descriptor disagree on the image's dimensions or on whether it is an array";
    }
  }
  if (problem) {
    sim_fault(wave->thread, SIM_NO_LANE, "'%s' %s", sim_amdgpu_describe(wave, operation), problem);
  }
  return count;
}

// Gives each coordinate a row, whether the registers are consecutive, scattered or packed.
static void gather_coordinates(struct wave *wave, const struct operation *operation,
                               const struct sim_image *image, uint32_t *rows) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  bool is_packed = instruction->flags & AMDGPU_A16;
  bool are_floats = amdgpu_has(instruction->opcode, AMDGPU_SAMPLES);
  unsigned count = count_coordinates(wave, operation, image);
  for (unsigned axis = 0; axis < count; axis++, rows += WAVE_LANES) {
    unsigned code = amdgpu_image_address(instruction, is_packed ? axis / 2 : axis);
    if (!is_allocated_vector(wave->kernel, code, 1)) {
      sim_fault(wave->thread, SIM_NO_LANE,
                "'%s' takes coordinates from past the kernel's registers",
                sim_amdgpu_describe(wave, operation));
    }
    sim_amdgpu_check_read(wave, operation, code);
    memcpy(rows, vector_row(wave, code), ROW_BYTES);
    EACH_LANE_OF (lane, is_packed ? active_lanes(wave) : 0) {
      uint16_t half = rows[lane] >> axis % 2 * 16;
      rows[lane] = are_floats ? float_to_bits(half_to_float(half)) : half;
    }
  }
}

// The texture unit holds a position with eight bits of fraction. It rounds to that even for the
// nearest texel, which is why ROCm's library floors such coordinates itself. It picks that texel
// before it mirrors, so the position moves to the texel's centre, where the order does not matter.
static float hold_position(struct sampler_descriptor descriptor, float position) {
  float rounded = (float)(rint(position * 256.0) / 256);
  if (descriptor.sampler.is_linear) {
    return rounded;
  }
  return floorf(descriptor.truncates ? position : rounded) + 0.5F;
}

static void sample(struct wave *wave, const struct operation *operation,
                   const struct sim_image *image, const uint32_t *rows) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  struct sampler_descriptor descriptor;
  if (!sim_amdgpu_unpack_sampler(&wave->scalars[instruction->sources[AMDGPU_SAMPLER].code],
                                 &descriptor)) {
    sim_fault(wave->thread, SIM_NO_LANE, "the sampler of '%s' is not one that OpenCL has",
              sim_amdgpu_describe(wave, operation));
  }
  bool is_normalized =
      descriptor.sampler.is_normalized && !(instruction->flags & AMDGPU_UNNORMALIZED);
  descriptor.sampler.is_normalized = false;
  struct channels channels = channels_of(operation, image);
  EACH_LANE_OF (lane, active_lanes(wave)) {
    float position[3] = {0};
    for (unsigned axis = 0; axis < (unsigned)image->dimension_count + image->is_array; axis++) {
      position[axis] = float_from_bits(rows[axis * WAVE_LANES + lane]);
      if (axis < image->dimension_count) {
        float scale = is_normalized ? (float)image->size[axis] : 1;
        position[axis] = hold_position(descriptor, position[axis] * scale);
      }
    }
    put_texel(channels,
              sim_image_sample(wave->thread, (int)lane, image, descriptor.sampler, position),
              wave->results + lane);
  }
}

static void access_texels(struct wave *wave, const struct operation *operation,
                          const struct sim_image *image, const uint32_t *rows) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  struct channels channels = channels_of(operation, image);
  bool is_signed = sim_channel_number(image->format.type) == SIM_NUMBER_SIGNED;
  bool has_level =
      instruction->opcode == AMDGPU_IMAGE_LOAD_MIP || instruction->opcode == AMDGPU_IMAGE_STORE_MIP;
  unsigned count = image->dimension_count + image->is_array;
  EACH_LANE_OF (lane, active_lanes(wave)) {
    if (has_level && rows[count * WAVE_LANES + lane] != 0) {
      sim_fault(wave->thread, (int)lane, "the image has no mip level %u",
                rows[count * WAVE_LANES + lane]);
    }
    int32_t place[3] = {0};
    for (unsigned axis = 0; axis < count; axis++) {
      place[axis] = (int32_t)rows[axis * WAVE_LANES + lane];
    }
    if (instruction->destination.size) {
      put_texel(channels, sim_image_read(wave->thread, (int)lane, image, place),
                wave->results + lane);
    } else {
      const uint32_t *data = vector_row(wave, instruction->sources[AMDGPU_DATA].code) + lane;
      sim_image_write(wave->thread, (int)lane, image, place, get_texel(channels, is_signed, data));
    }
  }
}

static void measure(struct wave *wave, const struct operation *operation,
                    const struct sim_image *image) {
  union sim_texel sizes = {.bits = {image->size[0], image->size[1], image->size[2], 1}};
  if (image->is_array) {
    // GFX9 takes an array of rows for an array of images that are one texel high.
    sizes.bits[amdgpu_is_rdna(wave->kernel->target) ? image->dimension_count : 2] =
        image->layer_count;
  }
  struct channels channels = channels_of(operation, image);
  channels.are_integers = true;
  EACH_LANE_OF (lane, active_lanes(wave)) {
    put_texel(channels, sizes, wave->results + lane);
  }
}

void sim_amdgpu_execute_image(struct wave *wave, const struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  if (active_lanes(wave)) {
    const struct sim_image *image = find_image(wave, operation);
    uint32_t rows[4 * WAVE_LANES];
    gather_coordinates(wave, operation, image, rows);
    if (amdgpu_has(instruction->opcode, AMDGPU_SAMPLES)) {
      sample(wave, operation, image, rows);
    } else if (instruction->opcode == AMDGPU_IMAGE_GET_RESINFO) {
      measure(wave, operation, image);
    } else {
      access_texels(wave, operation, image, rows);
    }
    sim_amdgpu_write_rows(wave, instruction->destination.code, wave->results,
                          instruction->destination.size, active_lanes(wave));
  }
  wave->thread->statistics.memory_requests++;
  sim_amdgpu_issue(wave, operation);
}

// Image instructions, and the buffer instructions that convert formats.
//
// A kernel has no business making an image descriptor, so one must be word for word that of an
// argument, whose image it then stands for. Samplers, which can be constants, are decoded.
#include "sim/amdgpu/descriptors.h"
#include "sim/amdgpu/transfer.h"
#include "support/rounding.h"

#include <math.h>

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

// The channels that an instruction moves lie packed in its data registers.
static void put_texels(struct wave *wave, const struct operation *operation, bool are_integers,
                       const struct sim_image_lanes *lanes) {
  unsigned place = 0;
  for (unsigned left = operation->transfer.channel_mask; left; left &= left - 1) {
    const uint32_t *values = lanes->texels[__builtin_ctz(left)];
    if (operation->transfer.part == PART_WHOLE) {
      sim_amdgpu_write_rows(wave, operation->destination + place++, values, 1, lanes->active);
      continue;
    }
    uint32_t *row = vector_row(wave, operation->destination + place / 2);
    EACH_LANE_OF (lane, lanes->active) {
      uint32_t half = are_integers
                          ? values[lane] & UINT16_MAX
                          : round_to_half(float_from_bits(values[lane]), ROUND_NEAREST_EVEN);
      row[lane] = place % 2 ? row[lane] | half << 16 : half;
    }
    place++;
  }
}

static void get_texels(const struct wave *wave, const struct operation *operation,
                       enum sim_channel_type type, struct sim_image_lanes *lanes) {
  const uint32_t *rows = vector_row(wave, operation->instruction.sources[AMDGPU_DATA].code);
  for (unsigned channel = 0, place = 0; channel < 4; channel++) {
    uint32_t *values = lanes->texels[channel];
    bool is_given = operation->transfer.channel_mask >> channel & 1;
    if (is_given && operation->transfer.part == PART_WHOLE) {
      memcpy(values, rows + place++ * WAVE_LANES, ROW_BYTES);
      continue;
    }
    memset(values, 0, ROW_BYTES);
    EACH_LANE_OF (lane, is_given ? lanes->active : 0) {
      uint16_t half = rows[place / 2 * WAVE_LANES + lane] >> place % 2 * 16;
      values[lane] = !sim_holds_integers(type) ? float_to_bits(half_to_float(half))
                     : sim_channel_number(type) == SIM_NUMBER_SIGNED ? (uint32_t)(int16_t)half
                                                                     : half;
    }
    place += is_given;
  }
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
    count = image->dimension_count + image->is_array + amdgpu_takes_level(instruction->opcode);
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

// Takes the coordinates from registers that are consecutive, scattered or packed. A sample ignores
// its level of detail, since an image has only one.
static void gather_coordinates(struct wave *wave, const struct operation *operation,
                               const struct sim_image *image, struct sim_image_lanes *lanes) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  bool is_packed = instruction->flags & AMDGPU_A16;
  bool are_floats = amdgpu_has(instruction->opcode, AMDGPU_SAMPLES);
  unsigned count = count_coordinates(wave, operation, image);
  for (unsigned axis = 0; axis < count; axis++) {
    unsigned code = amdgpu_image_address(instruction, is_packed ? axis / 2 : axis);
    if (!is_allocated_vector(wave->kernel, code, 1)) {
      sim_fault(wave->thread, SIM_NO_LANE,
                "'%s' takes coordinates from past the kernel's registers",
                sim_amdgpu_describe(wave, operation));
    }
    sim_amdgpu_check_read(wave, operation, code);
    bool is_level = axis == (unsigned)image->dimension_count + image->is_array;
    uint32_t *row = is_level ? wave->results : lanes->coordinates[axis];
    memcpy(row, vector_row(wave, code), ROW_BYTES);
    EACH_LANE_OF (lane, is_packed ? lanes->active : 0) {
      uint16_t half = row[lane] >> axis % 2 * 16;
      row[lane] = are_floats ? float_to_bits(half_to_float(half)) : half;
    }
    EACH_LANE_OF (lane, is_level && !are_floats ? lanes->active : 0) {
      if (row[lane] != 0) {
        sim_fault(wave->thread, (int)lane, "the image has no mip level %u", row[lane]);
      }
    }
  }
}

// The texture unit holds a position with eight bits of fraction. It rounds to that even for the
// nearest texel, which is why ROCm's library floors such coordinates itself. It picks that texel
// before it mirrors, so the position moves to the texel's centre, where the order does not matter.
SIM_VECTORIZED static void hold_positions(struct sampler_descriptor descriptor, float scale,
                                          size_t count, uint32_t *row) {
  bool is_linear = descriptor.sampler.is_linear;
  // From 2^23 on there is no fraction to round, and scaling might overflow.
  float limit = descriptor.truncates && !is_linear ? 0 : 0x1p23F;
  FIRST_LANES (lane, count) {
    float position = float_from_bits(row[lane]) * scale;
    row[lane] = float_to_bits(fabsf(position) < limit ? rintf(position * 256) * 0x1p-8F : position);
  }
  count = is_linear ? 0 : count;
  FIRST_LANES (lane, count) {
    row[lane] = float_to_bits(floorf(float_from_bits(row[lane])) + 0.5F);
  }
}

static void sample(struct wave *wave, const struct operation *operation,
                   const struct sim_image *image, struct sim_image_lanes *lanes) {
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
  for (unsigned axis = 0; axis < image->dimension_count; axis++) {
    hold_positions(descriptor, is_normalized ? (float)image->size[axis] : 1, lanes->count,
                   lanes->coordinates[axis]);
  }
  sim_image_sample_lanes(wave->thread, image, descriptor.sampler, lanes);
}

static void measure(const struct wave *wave, const struct sim_image *image,
                    struct sim_image_lanes *lanes) {
  union sim_texel sizes = {.bits = {image->size[0], image->size[1], image->size[2], 1}};
  if (image->is_array) {
    // GFX9 takes an array of rows for an array of images that are one texel high.
    sizes.bits[amdgpu_is_rdna(wave->kernel->target) ? image->dimension_count : 2] =
        image->layer_count;
  }
  for (unsigned lane = 0; lane < WAVE_LANES; lane++) {
    sim_set_texel_of_lane(lanes->texels, lane, sizes);
  }
}

void sim_amdgpu_execute_image(struct wave *wave, const struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  struct sim_image_lanes lanes;
  lanes.active = active_lanes(wave);
  lanes.count = wave->lane_count;
  lanes.first_lane = 0;
  if (lanes.active) {
    const struct sim_image *image = find_image(wave, operation);
    bool measures = instruction->opcode == AMDGPU_IMAGE_GET_RESINFO;
    gather_coordinates(wave, operation, image, &lanes);
    if (amdgpu_has(instruction->opcode, AMDGPU_SAMPLES)) {
      sample(wave, operation, image, &lanes);
    } else if (measures) {
      measure(wave, image, &lanes);
    } else if (instruction->destination.size) {
      sim_image_read_lanes(wave->thread, image, &lanes);
    } else {
      get_texels(wave, operation, image->format.type, &lanes);
      sim_image_write_lanes(wave->thread, image, &lanes);
    }
    if (instruction->destination.size) {
      put_texels(wave, operation, measures || sim_holds_integers(image->format.type), &lanes);
    }
  }
  wave->thread->statistics.memory_requests++;
  sim_amdgpu_issue(wave, operation);
}

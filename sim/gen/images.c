// The sampler, and the data port's messages on images.
#include "sim/access.h"
#include "sim/gen/send.h"

enum {
  // Dwords of a header.
  HEADER_SAMPLER_CONTROL = 2,
  HEADER_BLOCK_SIZE = 2,
  HEADER_LANE_MASK = 7,
  DISABLED_COMPONENTS_SHIFT = 12,
};

static const struct sim_image *bound_image(const struct sim_gen_request *request) {
  struct sim_thread *thread = request->machine->thread;
  const struct sim_image *image = request->machine->launch->images[request->message->surface];
  if (!image) {
    sim_fault(thread, SIM_NO_LANE, "binding table entry %u holds no image",
              request->message->surface);
  }
  thread->statistics.memory_requests++;
  return image;
}

static const uint8_t *row_of(const struct sim_gen_request *request, const uint8_t *rows,
                             unsigned row) {
  return rows + row * request->message->lane_count * sizeof(uint32_t);
}

// The rows are u, v, r and the level, or u, the level, v and r.
static void take_coordinates(const struct sim_gen_request *request, uint32_t mask,
                             struct sim_image_lanes *lanes) {
  static const uint8_t rows[2][4] = {{0, 1, 2, 3}, {0, 2, 3, 1}};
  const struct gen_message *message = request->message;
  lanes->active = mask;
  lanes->count = message->lane_count;
  lanes->first_lane = request->operation->first_channel;
  for (unsigned axis = 0; axis < 3; axis++) {
    unsigned row = rows[message->has_level][axis];
    if (row < message->coordinate_count) {
      memcpy(lanes->coordinates[axis], row_of(request, request->addresses, row),
             lanes->count * sizeof(uint32_t));
    } else {
      memset(lanes->coordinates[axis], 0, lanes->count * sizeof(uint32_t));
    }
  }
  unsigned row = rows[message->has_level][3];
  SIM_GEN_EACH_LANE (
      lane, message->kind != GEN_MESSAGE_SAMPLE && row < message->coordinate_count ? mask : 0) {
    int32_t level = (int32_t)sim_gen_dword(row_of(request, request->addresses, row), lane);
    if (level != 0) {
      sim_fault(request->machine->thread, sim_gen_channel(request->operation, lane),
                "an image has no level %d", level);
    }
  }
}

static void respond(const struct sim_gen_request *request, const struct sim_image *image,
                    unsigned components, const struct sim_image_lanes *lanes) {
  const struct gen_message *message = request->message;
  unsigned row_count = __builtin_popcount(message->component_mask);
  bool is_whole = !message->returns_halves && lanes->active == low_bits(lanes->count);
  for (unsigned row = 0; components && row < row_count; components &= components - 1, row++) {
    const uint32_t *values = lanes->texels[__builtin_ctz(components)];
    if (is_whole) {
      memcpy(request->response + row * lanes->count * sizeof *values, values,
             lanes->count * sizeof *values);
      continue;
    }
    SIM_GEN_EACH_LANE (lane, lanes->active) {
      if (!message->returns_halves) {
        sim_gen_set_dword(request->response, row * message->lane_count + lane, values[lane]);
        continue;
      }
      uint16_t half = sim_holds_integers(image->format.type)
                          ? values[lane]
                          : round_to_half(float_from_bits(values[lane]), ROUND_NEAREST_EVEN);
      sim_gen_store(request->response + row * GEN_REGISTER_SIZE + lane * sizeof half, sizeof half,
                    half);
    }
  }
}

void sim_gen_sample(const struct sim_gen_request *request) {
  const struct gen_message *message = request->message;
  const struct sim_thread *thread = request->machine->thread;
  const struct sim_image *image = bound_image(request);
  const struct sim_sampler *sampler = request->machine->launch->samplers[message->sampler];
  bool filters = message->kind == GEN_MESSAGE_SAMPLE;
  if (filters && !sampler) {
    sim_fault(thread, SIM_NO_LANE, "sampler table entry %u holds no sampler", message->sampler);
  }
  if (filters && image->is_buffer) {
    sim_fault(thread, SIM_NO_LANE, "an image buffer can be loaded from, but not sampled");
  }
  uint32_t control = request->header ? sim_gen_dword(request->header, HEADER_SAMPLER_CONTROL) : 0;
  if (control & ~(15 << DISABLED_COMPONENTS_SHIFT)) {
    sim_fault(thread, SIM_NO_LANE,
              "the sampler's header has 0x%08x in dword 2, of which only the component mask is "
              "simulated",
              control);
  }
  unsigned components = (~control >> DISABLED_COMPONENTS_SHIFT) & 15;
  struct sim_image_lanes lanes;
  take_coordinates(request, request->mask, &lanes);
  if (filters) {
    sim_image_sample_lanes(thread, image, *sampler, &lanes);
  } else {
    sim_image_read_lanes(thread, image, &lanes);
  }
  respond(request, image, components, &lanes);
}

void sim_gen_access_typed(const struct sim_gen_request *request) {
  const struct gen_message *message = request->message;
  const struct sim_thread *thread = request->machine->thread;
  const struct sim_image *image = bound_image(request);
  uint32_t mask = request->mask;
  if (request->header) {
    mask &= sim_gen_dword(request->header, HEADER_LANE_MASK) >> (message->is_high_half ? 8 : 0);
  }
  struct sim_image_lanes lanes;
  take_coordinates(request, mask & low_bits(message->lane_count), &lanes);
  if (!message->is_write) {
    sim_image_read_lanes(thread, image, &lanes);
    respond(request, image, message->component_mask, &lanes);
    return;
  }
  for (unsigned component = 0, row = 0; component < 4; component++) {
    if ((message->component_mask >> component) & 1) {
      memcpy(lanes.texels[component], row_of(request, request->data, row++),
             lanes.count * sizeof(uint32_t));
    } else {
      // A component that the message leaves out is undefined.
      sim_fill_with_garbage(lanes.texels[component], lanes.count * sizeof(uint32_t));
    }
  }
  sim_image_write_lanes(thread, image, &lanes);
}

// Outside the image, a read repeats the texels at its edge and a write does nothing.
void sim_gen_access_image_block(const struct sim_gen_request *request) {
  const struct gen_message *message = request->message;
  const struct sim_thread *thread = request->machine->thread;
  const struct sim_image *image = bound_image(request);
  int64_t texel_size = sim_texel_size(image->format);
  if (!request->header || image->dimension_count != 2 || texel_size == 0) {
    sim_fault(thread, SIM_NO_LANE, "an image block message needs a header and a 2D image");
  }
  uint32_t size = sim_gen_dword(request->header, HEADER_BLOCK_SIZE);
  unsigned width = (size & 0x3f) + 1;
  unsigned height = (size >> 16 & 0x3f) + 1;
  // In the registers, a row takes a power of two of bytes.
  unsigned pitch = width <= 4 ? 4 : 2U << (31 - __builtin_clz(width - 1));
  if (pitch * height > message->block_size) {
    sim_fault(thread, SIM_NO_LANE, "a block of %u x %u bytes does not fit its message", width,
              height);
  }
  int64_t row_size = image->size[0] * texel_size;
  for (unsigned row = 0; row < height; row++) {
    for (unsigned column = 0; column < width; column++) {
      int64_t x = (int32_t)sim_gen_dword(request->header, 0) + (int64_t)column;
      int64_t y = (int32_t)sim_gen_dword(request->header, 1) + (int64_t)row;
      int64_t in_texel = (x % texel_size + texel_size) % texel_size;
      int64_t inside_x = x < 0 ? in_texel : x >= row_size ? row_size - texel_size + in_texel : x;
      int64_t inside_y = MAX(MIN(y, (int64_t)image->size[1] - 1), 0);
      uint64_t address = image->address + inside_y * image->row_pitch + inside_x;
      if (!message->is_write) {
        request->response[row * pitch + column] =
            *sim_global(thread, SIM_NO_LANE, address, 1, SIM_READ);
      } else if (x == inside_x && y == inside_y) {
        *sim_global(thread, SIM_NO_LANE, address, 1, SIM_WRITE) =
            request->data[row * pitch + column];
      }
    }
  }
}

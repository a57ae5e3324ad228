// Addressing and filtering, for a whole thread at once: each step is a loop over lanes that the
// host's compiler vectorises, and only the texels' bytes move one lane at a time.
#include "sim/image.h"

#include "sim/access.h"
#include "sim/findings.h"
#include "sim/vectorize.h"
#include "support/bits.h"

#include <math.h>

enum { ALPHA = 3 };

typedef uint32_t image_row[SIM_IMAGE_LANES];

// Where the lanes' texels lie in the image.
struct places {
  uint64_t offsets[SIM_IMAGE_LANES]; // of some texel, even for a lane that is outside
  image_row inside;                  // all ones or zeros
};

// One instruction's view of its image.
struct view {
  const struct sim_thread *thread;
  const struct sim_image *image;
  const struct sim_image_lanes *lanes;
  enum sim_access access;
  uint32_t texel_size;
  uint8_t *bytes; // NULL unless the kernel may access all of the image
  bool has_opaque_border;
};

static unsigned axis_count(const struct sim_image *image) {
  return MIN(image->dimension_count + image->is_array, 3);
}

static uint32_t axis_size(const struct sim_image *image, unsigned axis) {
  return axis < image->dimension_count ? image->size[axis] : image->layer_count;
}

static uint64_t axis_pitch(const struct view *view, unsigned axis) {
  return axis == 0                                       ? view->texel_size
         : axis == 1 && view->image->dimension_count > 1 ? view->image->row_pitch
                                                         : view->image->slice_pitch;
}

static struct view open_view(const struct sim_thread *thread, const struct sim_image *image,
                             const struct sim_image_lanes *lanes, enum sim_access access) {
  struct view view = {.thread = thread,
                      .image = image,
                      .lanes = lanes,
                      .access = access,
                      .texel_size = sim_texel_size(image->format)};
  if (view.texel_size == 0) {
    sim_fault(thread, SIM_NO_LANE, "an image has a format that does not exist");
  }
  uint64_t size = view.texel_size;
  bool overflows = false;
  for (unsigned axis = 0; axis < axis_count(image); axis++) {
    uint64_t span;
    overflows |=
        __builtin_mul_overflow(MAX(axis_size(image, axis), 1) - 1, axis_pitch(&view, axis), &span);
    overflows |= __builtin_add_overflow(size, span, &size);
  }
  view.bytes = overflows ? NULL : sim_memory_find(&thread->memory, image->address, size, access);
  return view;
}

ALWAYS_INLINE void locate(const struct view *view, const uint32_t *const indices[3],
                          struct places *places) {
  size_t count = view->lanes->count;
  FIRST_LANES (lane, count) {
    places->offsets[lane] = 0;
    places->inside[lane] = UINT32_MAX;
  }
  for (unsigned axis = 0; axis < axis_count(view->image); axis++) {
    const uint32_t *row = indices[axis];
    uint32_t size = axis_size(view->image, axis);
    uint64_t pitch = axis_pitch(view, axis);
    FIRST_LANES (lane, count) {
      uint32_t inside = row[lane] < size ? UINT32_MAX : 0;
      places->inside[lane] &= inside;
      places->offsets[lane] += (row[lane] & inside) * pitch;
    }
  }
}

// For an image that its buffer does not hold, where each access is judged.
static uint8_t *reach(const struct view *view, const struct places *places, size_t lane) {
  uint64_t address = view->image->address + places->offsets[lane];
  uint8_t *bytes = sim_memory_find(&view->thread->memory, address, view->texel_size, view->access);
  return bytes ? bytes
               : sim_global(view->thread, view->lanes->first_lane + (int)lane, address,
                            view->texel_size, view->access);
}

ALWAYS_INLINE void load_texel(const uint8_t *bytes, size_t size, size_t lane,
                              sim_texel_rows words) {
#pragma GCC unroll 4
  for (size_t start = 0; start < size; start += sizeof(uint32_t)) {
    uint32_t word = 0;
    memcpy(&word, bytes + start, MIN(size, sizeof word));
    words[start / sizeof word][lane] = word;
  }
}

ALWAYS_INLINE void store_texel(uint8_t *bytes, size_t size, size_t lane, sim_texel_rows words) {
#pragma GCC unroll 4
  for (size_t start = 0; start < size; start += sizeof(uint32_t)) {
    memcpy(bytes + start, &words[start / sizeof(uint32_t)][lane], MIN(size, sizeof(uint32_t)));
  }
}

// The hardware drops such a write, but OpenCL leaves it undefined.
static void report_stray_write(const struct view *view, size_t lane) {
  const struct sim_thread *thread = view->thread;
  const struct sim_dispatch *dispatch = thread->group->dispatch;
  const struct object_debug *debug = dispatch->kernel->debug;
  if (!debug || !(debug->frame.checks & OBJECT_CHECK_BOUNDS) ||
      !sim_is_new(thread, (struct sim_place){.location = sim_location(thread)})) {
    return;
  }
  struct context *context = thread->group->context;
  const char *name = "an image";
  for (uint32_t index = 0; index < dispatch->kernel->arguments.count; index++) {
    const struct sim_image *image = dispatch->arguments[index].image;
    if (image && image->address == view->image->address) {
      name = sim_argument_name(context, dispatch->kernel, index);
    }
  }
  struct text place = {.arena = &context->arena};
  struct text size = {.arena = &context->arena};
  for (unsigned axis = 0; axis < axis_count(view->image); axis++) {
    text_format(&place, "%s%d", axis ? ", " : "", (int32_t)view->lanes->coordinates[axis][lane]);
    text_format(&size, "%s%u", axis ? " x " : "", axis_size(view->image, axis));
  }
  sim_report(thread, view->lanes->first_lane + (int)lane,
             "out-of-bounds write at (%s) of %s, which has %s texels", text_string(&place), name,
             text_string(&size));
}

ALWAYS_INLINE void move_sized(const struct view *view, const struct places *places, size_t size,
                              sim_texel_rows words) {
  uint8_t *image = view->bytes;
  size_t count = view->lanes->count;
  if (image && view->access == SIM_READ) {
    for (size_t lane = 0; lane < count; lane++) {
      load_texel(image + places->offsets[lane], size, lane, words);
    }
    return;
  }
  for (uint64_t rest = view->lanes->active; rest; rest &= rest - 1) {
    size_t lane = __builtin_ctzll(rest);
    if (places->inside[lane]) {
      uint8_t *bytes = image ? image + places->offsets[lane] : reach(view, places, lane);
      if (view->access == SIM_READ) {
        load_texel(bytes, size, lane, words);
      } else {
        store_texel(bytes, size, lane, words);
      }
    } else if (view->access == SIM_WRITE) {
      report_stray_write(view, lane);
    }
  }
}

static void move_texels(const struct view *view, const struct places *places,
                        sim_texel_rows words) {
  switch (view->texel_size) {
#define CASE(size)                                                                                 \
  case size:                                                                                       \
    move_sized(view, places, size, words);                                                         \
    break;
    CASE(1)
    CASE(2)
    CASE(4)
    CASE(8)
#undef CASE
  default:
    move_sized(view, places, sizeof(union sim_texel), words);
  }
}

SIM_VECTORIZED static void read_texels(const struct view *view, const uint32_t *const indices[3],
                                       sim_texel_rows texels) {
  size_t count = view->lanes->count;
  struct places places;
  locate(view, indices, &places);
  sim_texel_rows words;
  if (!view->bytes) {
    memset(words, 0, sizeof words);
  }
  move_texels(view, &places, words);
  // The border is a texel of zeros; the orders that end in x make it transparent.
  for (unsigned word = 0; word * sizeof(uint32_t) < view->texel_size; word++) {
    FIRST_LANES (lane, count) {
      words[word][lane] &= places.inside[lane];
    }
  }
  struct sim_image_format format = view->image->format;
  sim_texels_unpack(format, count, words, texels);
  if (view->has_opaque_border || format.order == SIM_ORDER_RX || format.order == SIM_ORDER_RGX ||
      format.order == SIM_ORDER_RGBX) {
    uint32_t alpha = !view->has_opaque_border          ? 0
                     : sim_holds_integers(format.type) ? 1
                                                       : float_to_bits(1);
    FIRST_LANES (lane, count) {
      texels[ALPHA][lane] = places.inside[lane] ? texels[ALPHA][lane] : alpha;
    }
  }
}

#define ROWS_OF(rows) ((const uint32_t *[]){(rows)[0], (rows)[1], (rows)[2]})

void sim_image_read_lanes(const struct sim_thread *thread, const struct sim_image *image,
                          struct sim_image_lanes *lanes) {
  struct view view = open_view(thread, image, lanes, SIM_READ);
  read_texels(&view, ROWS_OF(lanes->coordinates), lanes->texels);
}

SIM_VECTORIZED static void write_texels(const struct view *view, struct sim_image_lanes *lanes) {
  struct places places;
  locate(view, ROWS_OF(lanes->coordinates), &places);
  sim_texel_rows words;
  sim_texels_pack(view->image->format, lanes->count, lanes->texels, words);
  move_texels(view, &places, words);
}

void sim_image_write_lanes(const struct sim_thread *thread, const struct sim_image *image,
                           struct sim_image_lanes *lanes) {
  struct view view = open_view(thread, image, lanes, SIM_WRITE);
  write_texels(&view, lanes);
}

// A NaN becomes `low`.
ALWAYS_INLINE float clamp(float value, float low, float high) {
  value = value > low ? value : low;
  return value < high ? value : high;
}

// The two texels around each lane's position on one axis, and the weight of the second.
struct neighbours {
  image_row indices[2];
  float fractions[SIM_IMAGE_LANES];
};

ALWAYS_INLINE int32_t wrap(enum object_addressing addressing, int32_t index, int32_t size) {
  if (addressing == OBJECT_ADDRESS_REPEAT) {
    index += index < 0 ? size : index >= size ? -size : 0;
  }
  return addressing == OBJECT_ADDRESS_CLAMP ? index : MIN(MAX(index, 0), size - 1);
}

ALWAYS_INLINE void find_neighbours(struct sim_sampler sampler, enum object_addressing addressing,
                                   size_t count, const uint32_t *coordinates, int32_t size,
                                   struct neighbours *neighbours) {
  float period = sampler.is_normalized ? 1 : (float)size;
  float scale = sampler.is_normalized ? (float)size : 1;
  float centre = sampler.is_linear ? 0.5F : 0;
  FIRST_LANES (lane, count) {
    float coordinate = float_from_bits(coordinates[lane]);
    if (addressing == OBJECT_ADDRESS_REPEAT) {
      coordinate -= floorf(coordinate / period) * period;
    } else if (addressing == OBJECT_ADDRESS_MIRRORED_REPEAT) {
      coordinate = fabsf(coordinate - 2 * period * rintf(0.5F * coordinate / period));
    }
    // No further outside the image than makes a difference.
    float position = clamp(coordinate * scale, -2, (float)size + 2) - centre;
    int32_t index = (int32_t)floorf(position);
    neighbours->fractions[lane] = position - (float)index;
    neighbours->indices[0][lane] = wrap(addressing, index, size);
    neighbours->indices[1][lane] = wrap(addressing, index + 1, size);
  }
}

// A texel with no weight plays no part, even if it is infinite.
ALWAYS_INLINE void filter(const struct view *view, const struct neighbours axes[3],
                          sim_texel_rows texels) {
  size_t count = view->lanes->count;
  unsigned dimension_count = MIN(view->image->dimension_count, 3);
  double sums[4][SIM_IMAGE_LANES];
  for (unsigned component = 0; component < 4; component++) {
    memset(sums[component], 0, count * sizeof(double));
  }
  for (unsigned corner = 0; corner < 1U << dimension_count; corner++) {
    read_texels(view,
                (const uint32_t *[]){axes[0].indices[corner & 1], axes[1].indices[corner >> 1 & 1],
                                     axes[2].indices[corner >> 2]},
                texels);
    double weights[SIM_IMAGE_LANES];
    FIRST_LANES (lane, count) {
      weights[lane] = 1;
    }
    for (unsigned axis = 0; axis < dimension_count; axis++) {
      double lower = corner >> axis & 1 ? 0 : 1;
      FIRST_LANES (lane, count) {
        weights[lane] *= fabs(lower - axes[axis].fractions[lane]);
      }
    }
    for (unsigned component = 0; component < 4; component++) {
      FIRST_LANES (lane, count) {
        double part = weights[lane] * float_from_bits(texels[component][lane]);
        sums[component][lane] += weights[lane] != 0 ? part : 0;
      }
    }
  }
  for (unsigned component = 0; component < 4; component++) {
    FIRST_LANES (lane, count) {
      texels[component][lane] = float_to_bits((float)sums[component][lane]);
    }
  }
}

SIM_VECTORIZED static void sample(const struct view *view, struct sim_sampler sampler,
                                  struct sim_image_lanes *lanes) {
  const struct sim_image *image = view->image;
  size_t count = lanes->count;
  struct neighbours axes[3];
  for (unsigned axis = 0; axis < axis_count(image); axis++) {
    const uint32_t *row = lanes->coordinates[axis];
    int32_t size = MAX(axis_size(image, axis), 1);
    if (axis == image->dimension_count) {
      FIRST_LANES (lane, count) {
        axes[axis].indices[0][lane] =
            (int32_t)clamp(rintf(float_from_bits(row[lane])), 0, (float)size - 1);
      }
      continue;
    }
    switch (sampler.addressing) {
#define CASE(name)                                                                                 \
  case OBJECT_ADDRESS_##name:                                                                      \
    find_neighbours(sampler, OBJECT_ADDRESS_##name, count, row, size, &axes[axis]);                \
    break;
      CASE(CLAMP)
      CASE(REPEAT)
      CASE(MIRRORED_REPEAT)
#undef CASE
    default:
      find_neighbours(sampler, OBJECT_ADDRESS_CLAMP_TO_EDGE, count, row, size, &axes[axis]);
    }
  }
  if (sampler.is_linear) {
    filter(view, axes, lanes->texels);
  } else {
    read_texels(view,
                (const uint32_t *[]){axes[0].indices[0], axes[1].indices[0], axes[2].indices[0]},
                lanes->texels);
  }
}

void sim_image_sample_lanes(const struct sim_thread *thread, const struct sim_image *image,
                            struct sim_sampler sampler, struct sim_image_lanes *lanes) {
  struct view view = open_view(thread, image, lanes, SIM_READ);
  view.has_opaque_border = sampler.has_opaque_border;
  sampler.is_linear &= !sim_holds_integers(image->format.type);
  sample(&view, sampler, lanes);
}

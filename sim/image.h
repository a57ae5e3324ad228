// Images and samplers, for every core: a core decodes its vendor's messages and descriptors into
// these. Conversions, addressing and filtering are those of the OpenCL specification.
#ifndef SIM_IMAGE_H
#define SIM_IMAGE_H

#include "object/program.h"

struct sim_thread;

// X(name, OpenCL's value, what each stored channel holds: I is all four, L all but alpha, x
// nothing)
#define SIM_CHANNEL_ORDERS(X)                                                                      \
  X(R, 0x10b0, "r")                                                                                \
  X(A, 0x10b1, "a")                                                                                \
  X(RG, 0x10b2, "rg")                                                                              \
  X(RA, 0x10b3, "ra")                                                                              \
  X(RGB, 0x10b4, "rgb")                                                                            \
  X(RGBA, 0x10b5, "rgba")                                                                          \
  X(BGRA, 0x10b6, "bgra")                                                                          \
  X(ARGB, 0x10b7, "argb")                                                                          \
  X(INTENSITY, 0x10b8, "I")                                                                        \
  X(LUMINANCE, 0x10b9, "L")                                                                        \
  X(RX, 0x10ba, "rx")                                                                              \
  X(RGX, 0x10bb, "rgx")                                                                            \
  X(RGBX, 0x10bc, "rgbx")                                                                          \
  X(DEPTH, 0x10bd, "r")                                                                            \
  X(SRGBA, 0x10c1, "rgba")                                                                         \
  X(SBGRA, 0x10c2, "bgra")                                                                         \
  X(ABGR, 0x10c3, "abgr")

// X(name, OpenCL's value, number format, bits of a channel, bytes of a packed texel or 0)
#define SIM_CHANNEL_TYPES(X)                                                                       \
  X(SNORM_INT8, 0x10d0, SNORM, 8, 0)                                                               \
  X(SNORM_INT16, 0x10d1, SNORM, 16, 0)                                                             \
  X(UNORM_INT8, 0x10d2, UNORM, 8, 0)                                                               \
  X(UNORM_INT16, 0x10d3, UNORM, 16, 0)                                                             \
  X(UNORM_SHORT_565, 0x10d4, UNORM, 5, 2)                                                          \
  X(UNORM_SHORT_555, 0x10d5, UNORM, 5, 2)                                                          \
  X(UNORM_INT_101010, 0x10d6, UNORM, 10, 4)                                                        \
  X(SIGNED_INT8, 0x10d7, SIGNED, 8, 0)                                                             \
  X(SIGNED_INT16, 0x10d8, SIGNED, 16, 0)                                                           \
  X(SIGNED_INT32, 0x10d9, SIGNED, 32, 0)                                                           \
  X(UNSIGNED_INT8, 0x10da, UNSIGNED, 8, 0)                                                         \
  X(UNSIGNED_INT16, 0x10db, UNSIGNED, 16, 0)                                                       \
  X(UNSIGNED_INT32, 0x10dc, UNSIGNED, 32, 0)                                                       \
  X(HALF_FLOAT, 0x10dd, FLOAT, 16, 0)                                                              \
  X(FLOAT, 0x10de, FLOAT, 32, 0)

enum sim_channel_order {
#define X(name, value, channels) SIM_ORDER_##name = (value),
  SIM_CHANNEL_ORDERS(X)
#undef X
};

enum sim_channel_type {
#define X(name, value, number, bits, packed_size) SIM_TYPE_##name = (value),
  SIM_CHANNEL_TYPES(X)
#undef X
};

enum sim_number {
  SIM_NUMBER_UNORM,
  SIM_NUMBER_SNORM,
  SIM_NUMBER_UNSIGNED,
  SIM_NUMBER_SIGNED,
  SIM_NUMBER_FLOAT
};

struct sim_image_format {
  enum sim_channel_order order;
  enum sim_channel_type type;
};

struct sim_image {
  struct sim_image_format format;
  uint8_t dimension_count; // 1 to 3, without the layers
  bool is_array;           // the coordinate after the last dimension picks the layer
  bool is_buffer;          // image1d_buffer_t
  uint32_t size[3];        // 1 in the dimensions that it lacks
  uint32_t layer_count;
  uint64_t address;     // in device memory, where texels lie row by row
  uint64_t row_pitch;   // in bytes
  uint64_t slice_pitch; // from one slice or layer to the next
};

struct sim_sampler {
  enum object_addressing addressing;
  bool is_normalized;
  bool is_linear;
  bool has_opaque_border; // whatever the format; OpenCL has no such sampler
};

// Red, green, blue and alpha: integers for the SIGNED and UNSIGNED formats, otherwise floats.
union sim_texel {
  float floats[4];
  uint32_t bits[4];
};

// In bytes; 0 for an order and a type that do not go together.
uint32_t sim_texel_size(struct sim_image_format format);
enum sim_number sim_channel_number(enum sim_channel_type type);
bool sim_holds_integers(enum sim_channel_type type);
void sim_texel_pack(struct sim_image_format format, union sim_texel texel, uint8_t *bytes);

enum { SIM_IMAGE_LANES = 64 };

// A row of dwords for each component of a thread's texels.
typedef uint32_t sim_texel_rows[4][SIM_IMAGE_LANES];

static inline union sim_texel sim_texel_of_lane(sim_texel_rows rows, unsigned lane) {
  return (union sim_texel){.bits = {rows[0][lane], rows[1][lane], rows[2][lane], rows[3][lane]}};
}

static inline void sim_set_texel_of_lane(sim_texel_rows rows, unsigned lane,
                                         union sim_texel texel) {
  for (unsigned component = 0; component < 4; component++) {
    rows[component][lane] = texel.bits[component];
  }
}

// Conversions of `count` texels at once. `words` has a row for each stored dword, and packing
// may change `texels`.
void sim_texels_unpack(struct sim_image_format format, unsigned count, sim_texel_rows words,
                       sim_texel_rows texels);
void sim_texels_pack(struct sim_image_format format, unsigned count, sim_texel_rows texels,
                     sim_texel_rows words);

// One access by the lanes of a hardware thread. The other lanes of the first `count` may hold any
// coordinates, and get texels that mean nothing.
struct sim_image_lanes {
  _Alignas(32) uint32_t coordinates[3][SIM_IMAGE_LANES]; // floats for a sample, or integers
  sim_texel_rows texels;
  uint64_t active;
  unsigned count;
  int first_lane; // in the thread, for faults
};

// Outside the image, a read gives the border colour and a write does nothing, as on both vendors.
void sim_image_read_lanes(const struct sim_thread *thread, const struct sim_image *image,
                          struct sim_image_lanes *lanes);
void sim_image_write_lanes(const struct sim_thread *thread, const struct sim_image *image,
                           struct sim_image_lanes *lanes);
void sim_image_sample_lanes(const struct sim_thread *thread, const struct sim_image *image,
                            struct sim_sampler sampler, struct sim_image_lanes *lanes);

#endif

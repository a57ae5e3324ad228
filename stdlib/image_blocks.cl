// cl_intel_subgroups' block reads and writes of an image, a dword at a time. They move the bytes as
// they lie in memory, so these undo the conversion that an ordinary read or write makes. The
// extension leaves texels of more than 4 bytes undefined.
#include "stdlib/library.clh"

// Where red, green, blue and alpha lie in a texel. One that is not stored has an empty mask.
typedef struct {
  uint4 masks;
  uint4 shifts;
  int size_log2; // of the texel, in bytes
} layout;

static bool is_signed_integer(int type) {
  return type >= CLK_SIGNED_INT8 && type <= CLK_SIGNED_INT32;
}

static bool is_unsigned_integer(int type) {
  return type >= CLK_UNSIGNED_INT8 && type <= CLK_UNSIGNED_INT32;
}

static bool is_signed_fraction(int type) {
  return type == CLK_SNORM_INT8 || type == CLK_SNORM_INT16;
}

// A hexadecimal digit for each channel, red first: its place in the texel from 1, or 0.
static uint places_of(int order) {
  return order == CLK_A      ? 0x0001
         : order == CLK_RG   ? 0x1200
         : order == CLK_RA   ? 0x1002
         : order == CLK_RGBA ? 0x1234
         : order == CLK_BGRA ? 0x3214
         : order == CLK_ARGB ? 0x2341
                             : 0x1000;
}

static layout layout_of(int order, int type) {
  if (type == CLK_UNORM_SHORT_565) {
    return (layout){.masks = {31, 63, 31, 0}, .shifts = {11, 5, 0, 0}, .size_log2 = 1};
  }
  if (type == CLK_UNORM_SHORT_555) {
    return (layout){.masks = {31, 31, 31, 0}, .shifts = {10, 5, 0, 0}, .size_log2 = 1};
  }
  if (type == CLK_UNORM_INT_101010) {
    return (layout){.masks = {1023, 1023, 1023, 0}, .shifts = {20, 10, 0, 0}, .size_log2 = 2};
  }
  bool has_bytes = type == CLK_SNORM_INT8 || type == CLK_UNORM_INT8 || type == CLK_SIGNED_INT8 ||
                   type == CLK_UNSIGNED_INT8;
  bool has_dwords = type == CLK_SIGNED_INT32 || type == CLK_UNSIGNED_INT32 || type == CLK_FLOAT;
  int channel_log2 = has_bytes ? 0 : has_dwords ? 2 : 1;
  uint bits = 8 << channel_log2;
  uint4 places = (uint4)places_of(order) >> (uint4)(12, 8, 4, 0) & 15;
  int count_log2 = places.z ? 2 : places.y == 2 || places.w == 2;
  return (layout){.masks = as_uint4(places != 0) >> (32 - bits),
                  .shifts = (places - 1) * bits & 31,
                  .size_log2 = channel_log2 + count_log2 < 2 ? channel_log2 + count_log2 : 2};
}

// The stored number that stands for 1.
static float4 unit_of(layout texel, int type) {
  return __builtin_convertvector(texel.masks >> (uint)is_signed_fraction(type), float4);
}

static uint read_texel(read_only image2d_t image, int2 place, layout texel, int type) {
  uint4 channels;
  if (is_unsigned_integer(type)) {
    channels = read_imageui(image, place);
  } else if (is_signed_integer(type)) {
    channels = as_uint4(read_imagei(image, place));
  } else {
    float4 colour = read_imagef(image, place);
    if (type == CLK_FLOAT) {
      channels = as_uint4(colour);
    } else if (type == CLK_HALF_FLOAT) {
      channels = __builtin_convertvector(as_ushort4(__builtin_convertvector(colour, half4)), uint4);
    } else {
      float4 steps = round_to_even(colour * unit_of(texel, type));
      channels = as_uint4(__builtin_convertvector(steps, int4));
    }
  }
  channels = (channels & texel.masks) << texel.shifts;
  return channels.x | channels.y | channels.z | channels.w;
}

static void write_texel(write_only image2d_t image, int2 place, layout texel, int type, uint bits) {
  uint4 channels = (uint4)bits >> texel.shifts & texel.masks;
  uint4 signs = texel.masks ^ texel.masks >> 1;
  int4 extended = as_int4((channels ^ signs) - signs);
  if (is_unsigned_integer(type)) {
    write_imageui(image, place, channels);
  } else if (is_signed_integer(type)) {
    write_imagei(image, place, extended);
  } else {
    float4 colour = as_float4(channels);
    if (type == CLK_HALF_FLOAT) {
      colour =
          __builtin_convertvector(as_half4(__builtin_convertvector(channels, ushort4)), float4);
    } else if (type != CLK_FLOAT) {
      int4 steps = is_signed_fraction(type) ? extended : as_int4(channels);
      colour = __builtin_convertvector(steps, float4) / larger(unit_of(texel, type), (float4)1);
    }
    write_imagef(image, place, colour);
  }
}

static int within(int coordinate, int size) {
  return coordinate < 0 ? 0 : coordinate < size ? coordinate : size - 1;
}

// `x` is in bytes. The image's edge goes on for ever.
uint EXPORT(read_image_dword)(read_only image2d_t image, int x, int y) {
  int type = get_image_channel_data_type(image);
  layout texel = layout_of(get_image_channel_order(image), type);
  int size = 1 << texel.size_log2;
  uint dword = 0;
  for (int byte = -(x & (size - 1)); byte < 4; byte += size) {
    int2 place = {within((x + byte) >> texel.size_log2, get_image_width(image)),
                  within(y, get_image_height(image))};
    uint bits = read_texel(image, place, texel, type);
    dword |= byte < 0 ? bits >> -8 * byte : bits << 8 * byte;
  }
  return dword;
}

// `x` is in bytes, and a multiple of 4. What falls outside the image is dropped.
void EXPORT(write_image_dword)(write_only image2d_t image, int x, int y, uint dword) {
  int type = get_image_channel_data_type(image);
  layout texel = layout_of(get_image_channel_order(image), type);
  for (int byte = 0; byte < 4; byte += 1 << texel.size_log2) {
    int2 place = {(x + byte) >> texel.size_log2, y};
    if ((uint)place.x < (uint)get_image_width(image) && (uint)y < (uint)get_image_height(image)) {
      write_texel(image, place, texel, type, dword >> 8 * byte);
    }
  }
}

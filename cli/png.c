// PNG pictures, through libpng. Samples are taken as they are stored, with no gamma or colour
// profile applied. libpng allocates in the arena, so a failure may unwind through it.
#include "cli/array.h"

#include "support/file.h"

#include <math.h>
#include <png.h>

struct stream {
  struct context *context;
  const char *path;
  struct text contents;
  size_t offset;
};

static png_voidp allocate(png_structp png, png_alloc_size_t size) {
  struct stream *stream = png_get_mem_ptr(png);
  return arena_allocate_aligned(&stream->context->arena, size, alignof(max_align_t));
}

static void release(png_structp png, png_voidp memory) {
  (void)png;
  (void)memory;
}

static void fail(png_structp png, png_const_charp message) {
  struct stream *stream = png_get_error_ptr(png);
  if (stream->path) {
    context_fail(stream->context, NO_LOCATION, "cannot read '%s': %s", stream->path, message);
  }
  context_fail(stream->context, NO_LOCATION, "cannot make a PNG: %s", message);
}

static void ignore_warning(png_structp png, png_const_charp message) {
  (void)png;
  (void)message;
}

static void read_bytes(png_structp png, png_bytep bytes, size_t size) {
  struct stream *stream = png_get_io_ptr(png);
  if (size > stream->contents.length - stream->offset) {
    png_error(png, "it is not a whole PNG file");
  }
  memcpy(bytes, stream->contents.bytes + stream->offset, size);
  stream->offset += size;
}

static void write_bytes(png_structp png, png_bytep bytes, size_t size) {
  text_append(&((struct stream *)png_get_io_ptr(png))->contents, bytes, size);
}

static void flush(png_structp png) {
  (void)png;
}

static struct cli_array make_picture(struct context *context, int depth, uint64_t channel_count,
                                     uint64_t width, uint64_t height) {
  return cli_make_array(
      context,
      (struct api_type){.number = API_UNSIGNED, .size = depth / 8, .length = 1, .stride = 1},
      (struct cli_shape){.dimension_count = 3, .size = {channel_count, width, height}});
}

static png_bytep *list_rows(struct context *context, const struct cli_array *picture) {
  uint64_t height = picture->shape.size[2];
  png_bytep *rows = ARENA_ARRAY(&context->arena, png_bytep, height);
  for (uint64_t row = 0; row < height; row++) {
    rows[row] = picture->bytes + picture->size / height * row;
  }
  return rows;
}

struct cli_array cli_read_png(struct context *context, const char *path, uint32_t channel_count) {
  struct stream stream = {.context = context, .path = path, .contents = file_read(context, path)};
  png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &stream, fail, ignore_warning,
                                             &stream, allocate, release);
  png_infop info = png_create_info_struct(png);
  png_set_read_fn(png, &stream, read_bytes);
  png_read_info(png, info);
  png_set_expand(png);
  png_set_swap(png);
  png_set_interlace_handling(png);
  // Two channels are grey and alpha. One is grey, by libpng's weights.
  if (channel_count >= 3) {
    png_set_gray_to_rgb(png);
  } else if (channel_count != 0) {
    png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, PNG_RGB_TO_GRAY_DEFAULT,
                        PNG_RGB_TO_GRAY_DEFAULT);
  }
  if (channel_count % 2 == 1) {
    png_set_strip_alpha(png);
  } else if (channel_count != 0) {
    png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
  }
  png_read_update_info(png, info);
  struct cli_array picture =
      make_picture(context, png_get_bit_depth(png, info), png_get_channels(png, info),
                   png_get_image_width(png, info), png_get_image_height(png, info));
  png_read_image(png, list_rows(context, &picture));
  return picture;
}

struct text cli_encode_png(struct context *context, const struct cli_array *array, uint64_t width,
                           uint64_t height) {
  static const int colour_types[] = {[1] = PNG_COLOR_TYPE_GRAY,
                                     [2] = PNG_COLOR_TYPE_GRAY_ALPHA,
                                     [3] = PNG_COLOR_TYPE_RGB,
                                     [4] = PNG_COLOR_TYPE_RGB_ALPHA};
  struct api_type type = array->type;
  uint64_t count = cli_component_count(array);
  int depth = type.number == API_UNSIGNED && type.size == 2 ? 16 : 8;
  double white = (1 << depth) - 1;
  struct cli_array picture = make_picture(context, depth, count / width / height, width, height);
  for (uint64_t index = 0; index < count; index++) {
    double value = (double)api_component_value(type, cli_component(array, index));
    value = rint(type.number == API_FLOAT ? value * white : value);
    api_store_component(picture.type, fmin(fmax(value, 0), white), cli_component(&picture, index));
  }
  struct stream stream = {.context = context, .contents = {.arena = &context->arena}};
  png_structp png = png_create_write_struct_2(PNG_LIBPNG_VER_STRING, &stream, fail, ignore_warning,
                                              &stream, allocate, release);
  png_infop info = png_create_info_struct(png);
  png_set_write_fn(png, &stream, write_bytes, flush);
  png_set_IHDR(png, info, width, height, depth, colour_types[picture.shape.size[0]],
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_rows(png, info, list_rows(context, &picture));
  png_write_png(png, info, PNG_TRANSFORM_SWAP_ENDIAN, NULL);
  return stream.contents;
}

// The numbers that reading and writing Beignet's container share.
//
// After an 8-byte header come nested records of little-endian dwords, with no padding. A record is
// its tag, its contents, the tag reversed, and the number of bytes up to there. A string is its
// length and its bytes. An optional record follows a dword that says whether it is there.
//
//     PROG  optional CNST, optional RELC, a count, and that many KERN
//     CNST  the constants as a string, a count, and that many descriptions as strings
//     RELC  a count, and that many pairs of offsets, which only OpenCL 2.0 applies
//     KERN  name, OpenCL version, arguments, patches, sizes, optional SAMP and IMAG, code
//     SAMP  a count, and that many pairs of a key and an index
//     IMAG  twice over: a count, and that many keys, each with a beignet_image
#ifndef OBJECT_BEIGNET_FORMAT_H
#define OBJECT_BEIGNET_FORMAT_H

#include "object/beignet.h"
#include "object/gen7.h"

// The format's version and "GENC". The part follows in capitals.
#define BEIGNET_HEADER "\x01GENC"

enum {
  BEIGNET_PART_OFFSET = sizeof BEIGNET_HEADER - 1,
  BEIGNET_HEADER_SIZE = 8,
  BEIGNET_OPENCL_VERSION = 120,
  BEIGNET_SAMPLER_COUNT = 16,
  // A sampler's key is a literal's bits, or this flag and an argument's index.
  BEIGNET_SAMPLER_IS_ARGUMENT = 1 << 22,
  BEIGNET_SAMPLER_ARGUMENT_SHIFT = 14,
  BEIGNET_SAMPLER_ARGUMENT_MASK = 0xff,
};

// A patch says where in the payload something goes. Those of three dimensions are numbered in a
// row.
enum beignet_patch_kind {
  BEIGNET_PATCH_LOCAL_ID = 0,
  BEIGNET_PATCH_LOCAL_SIZE = 3,
  BEIGNET_PATCH_ENQUEUED_LOCAL_SIZE = 6,
  BEIGNET_PATCH_GLOBAL_SIZE = 9,
  BEIGNET_PATCH_GLOBAL_OFFSET = 12,
  BEIGNET_PATCH_GROUP_COUNT = 15,
  BEIGNET_PATCH_WORK_DIMENSIONS = 18,
  BEIGNET_PATCH_IMAGE = 19, // repeats the IMAG record, and the runtime ignores it
  BEIGNET_PATCH_ARGUMENT = 20,
  BEIGNET_PATCH_PRIVATE_BASE = 21,
  BEIGNET_PATCH_BLOCK_NUMBERS = 22,
  BEIGNET_PATCH_WIDE_BLOCK_NUMBERS = 23,
  BEIGNET_PATCH_THREAD_COUNT = 24,
  BEIGNET_PATCH_THREAD_INDEX = 31,
};

struct beignet_patch {
  uint32_t kind;
  uint32_t argument;
  uint32_t offset;
};

// X(the name of both an object_field_kind and a patch, how many dimensions it has)
#define BEIGNET_LAUNCH_PATCHES(X)                                                                  \
  X(LOCAL_SIZE, 3)                                                                                 \
  X(ENQUEUED_LOCAL_SIZE, 3)                                                                        \
  X(GLOBAL_SIZE, 3)                                                                                \
  X(GLOBAL_OFFSET, 3)                                                                              \
  X(GROUP_COUNT, 3)                                                                                \
  X(WORK_DIMENSIONS, 1)                                                                            \
  X(PRIVATE_BASE, 1)

static const uint8_t beignet_thread_patches[] = {
    [ZEBIN_THREAD_LOCAL_ID_X] = BEIGNET_PATCH_LOCAL_ID,
    [ZEBIN_THREAD_LOCAL_ID_Y] = BEIGNET_PATCH_LOCAL_ID + 1,
    [ZEBIN_THREAD_LOCAL_ID_Z] = BEIGNET_PATCH_LOCAL_ID + 2,
    [ZEBIN_THREAD_BLOCK_NUMBERS] = BEIGNET_PATCH_BLOCK_NUMBERS,
    [ZEBIN_THREAD_WIDE_BLOCK_NUMBERS] = BEIGNET_PATCH_WIDE_BLOCK_NUMBERS,
    [ZEBIN_THREAD_INDEX] = BEIGNET_PATCH_THREAD_INDEX,
    [ZEBIN_THREAD_COUNT] = BEIGNET_PATCH_THREAD_COUNT,
};

// Arguments are numbered as object_argument_kind is.
_Static_assert(OBJECT_ARGUMENT_GLOBAL == 1 && OBJECT_ARGUMENT_CONSTANT == 2 &&
                   OBJECT_ARGUMENT_LOCAL == 3 && OBJECT_ARGUMENT_IMAGE == 4 &&
                   OBJECT_ARGUMENT_SAMPLER == 5,
               "Beignet's numbers");

// The third also takes an array's size. The runtime never fills in a sixth.
static const enum zebin_field_kind beignet_image_slots[] = {
    ZEBIN_FIELD_IMAGE_WIDTH, ZEBIN_FIELD_IMAGE_HEIGHT, ZEBIN_FIELD_IMAGE_DEPTH,
    ZEBIN_FIELD_IMAGE_CHANNEL_TYPE, ZEBIN_FIELD_IMAGE_CHANNEL_ORDER};

struct beignet_image {
  uint32_t argument;
  uint32_t surface;
  int32_t offsets[6]; // in the payload, or negative
};

struct beignet_sizes {
  uint32_t payload;
  uint32_t lane_count;
  uint32_t private_per_lane;
  uint32_t scratch;
};

#endif

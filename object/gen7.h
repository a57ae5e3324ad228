// What a kernel for Ivy Bridge or Haswell may expect of its runtime. It is what Beignet's runtime
// supplies, whether the kernel is stored in Beignet's container or in our ELF, which is laid out as
// a zebin. A zebin_kernel describes it too, with these differences from object/zebin.h:
//
// - A thread starts with its header in r0 and its own copy of the payload from r1 on. The local ids
//   are `thread_fields` within the payload, and `local_id_count` is 0.
// - Every field has 4 bytes, but for a value argument, which is one field of its whole size. Fields
//   of three dimensions still lie side by side from dimension 0 on.
// - Memory is reached by surface and offset. A global buffer or an image has a binding of its own,
//   from GEN7_FIRST_ARGUMENT_SURFACE on. The buffer's surface starts at the buffer. It is bound
//   only if it also has a field, which holds a non-zero address, or 0 for a null pointer.
// - A constant buffer has no binding. Its field is its offset in GEN7_CONSTANT_SURFACE, after the
//   program's constants, or 0 for a null pointer.
// - A local pointer's field is its offset in local memory, the kernel's own included.
// - A sampler's field holds the bits of the equal literal; the ZEBIN_FIELD_SAMPLER_* do not exist.
// - An image has either a depth or an array size.
// - Private memory is GEN7_PRIVATE_SURFACE, which needs an OBJECT_FIELD_PRIVATE_BASE, and where
//   thread n has the `private_size` bytes from n * `private_size` on. On Ivy Bridge, n is bits 8:0
//   of r0.5. On Haswell it is bits 6:0 times 4, plus bits 8:7.
// - Nothing is relocated at run time. Writing a program resolves each relocation to a surface in
//   the high half and a non-zero offset in the low half.
#ifndef OBJECT_GEN7_H
#define OBJECT_GEN7_H

#include "isa/gen/instruction.h"
#include "object/zebin.h"

enum {
  GEN7_CONSTANT_SURFACE = 0,
  GEN7_PRIVATE_SURFACE = 1,
  GEN7_FIRST_ARGUMENT_SURFACE = 2,
  // Beignet's container has no place for these three.
  GEN7_VARIABLE_SURFACE = 240,
  GEN7_PRINTF_SURFACE = 241, // needs an OBJECT_FIELD_PRINTF_BUFFER
  GEN7_STRING_SURFACE = 242, // never bound: it only names printf's strings in its records

  // An array of 1D images is bound again, this many entries later, as an array of 2D images.
  GEN7_ARRAY_ALIAS_DISTANCE = 128,
  // An image1d_buffer_t is bound as a 2D image with rows of this many texels.
  GEN7_IMAGE_BUFFER_WIDTH = 8192,
};

static inline uint32_t object_gen7_largest_scratch(const struct target *target) {
  return target->generation == 70 ? 12 << 10 : 2 << 20;
}

// Ivy Bridge gives a thread a multiple of 1 KiB, and Haswell a power of two from 2 KiB on.
uint32_t object_gen7_round_scratch(const struct target *target, uint32_t size);

uint32_t object_gen7_thread_field_size(const struct object_kernel *kernel,
                                       enum zebin_thread_field_kind kind);

// A sampler as the bits of an OpenCL C literal, and back.
uint32_t object_gen7_sampler_bits(struct zebin_inline_sampler sampler);
struct zebin_inline_sampler object_gen7_sampler(uint32_t bits);

// A copy that has no relocations.
struct object_program *object_gen7_resolve(struct context *context,
                                           const struct object_program *program);

#endif

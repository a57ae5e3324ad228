// The 64-byte kernel descriptor, which the command processor reads to start a kernel.
#include "object/hsa_parts.h"

#include "support/bits.h"

#include <assert.h>

struct descriptor {
  uint32_t local_size;
  uint32_t private_size;
  uint32_t payload_size;
  uint32_t reserved_0;
  int64_t entry_offset;
  uint32_t reserved_1[5];
  uint32_t resources_3;
  uint32_t resources_1;
  uint32_t resources_2;
  uint32_t properties; // bit N enables user input N
  uint32_t reserved_2;
};
static_assert(sizeof(struct descriptor) == HSA_DESCRIPTOR_SIZE, "the hardware fixes the layout");

// The members of hsa_kernel that are stored as they are.
//   member, word, lowest bit, bits
#define PLAIN_FIELDS(X)                                                                            \
  X(rounding_32, resources_1, 12, 2)                                                               \
  X(rounding_16_64, resources_1, 14, 2)                                                            \
  X(denormals_32, resources_1, 16, 2)                                                              \
  X(denormals_16_64, resources_1, 18, 2)                                                           \
  X(dx10_clamp, resources_1, 21, 1)                                                                \
  X(ieee_mode, resources_1, 23, 1)                                                                 \
  X(half_overflow_clamps, resources_1, 26, 1)                                                      \
  X(inputs[HSA_INPUT_SCRATCH_WAVE_OFFSET], resources_2, 0, 1)                                      \
  X(user_register_count, resources_2, 1, 5)                                                        \
  X(inputs[HSA_INPUT_GROUP_ID_X], resources_2, 7, 1)                                               \
  X(inputs[HSA_INPUT_GROUP_ID_Y], resources_2, 8, 1)                                               \
  X(inputs[HSA_INPUT_GROUP_ID_Z], resources_2, 9, 1)                                               \
  X(inputs[HSA_INPUT_GROUP_INFO], resources_2, 10, 1)                                              \
  X(has_dynamic_stack, properties, 11, 1)

enum {
  VECTOR_BLOCK = 4, // registers
  VECTOR_BLOCKS_MASK = 0x3f,
  SCALAR_BLOCK = 8,
  SCALAR_BLOCKS_SHIFT = 6,
  SCALAR_BLOCKS_MASK = 0xf,
  LOCAL_IDS_SHIFT = 11,
  WAVE_32_SHIFT = 10,
};

static uint32_t encode_blocks(uint32_t used, uint32_t allocated, uint32_t block) {
  return divide_rounding_up(MAX(MAX(used, allocated), 1), block) - 1;
}

void hsa_encode_descriptor(const struct object_kernel *kernel, int64_t entry_offset,
                           uint8_t bytes[HSA_DESCRIPTOR_SIZE]) {
  const struct hsa_kernel *hsa = kernel->hsa;
  uint32_t vector_blocks =
      encode_blocks(hsa->vector_register_count, hsa->allocated_vector_registers, VECTOR_BLOCK);
  uint32_t scalar_blocks =
      encode_blocks(hsa->scalar_register_count, hsa->allocated_scalar_registers, SCALAR_BLOCK);
  struct descriptor descriptor = {
      .local_size = kernel->local_size,
      .private_size = hsa->private_size,
      .payload_size = kernel->payload_size,
      .entry_offset = entry_offset,
      .resources_1 = vector_blocks | scalar_blocks << SCALAR_BLOCKS_SHIFT,
      .resources_2 = (MAX(hsa->local_id_count, 1U) - 1) << LOCAL_IDS_SHIFT,
      .properties = (uint32_t)(kernel->lane_count == 32) << WAVE_32_SHIFT,
  };
#define X(member, word, shift, bits) descriptor.word |= (uint32_t)hsa->member << (shift);
  PLAIN_FIELDS(X)
#undef X
  for (enum hsa_input input = 0; input < HSA_FIRST_SYSTEM_INPUT; input++) {
    descriptor.properties |= (uint32_t)hsa->inputs[input] << input;
  }
  memcpy(bytes, &descriptor, sizeof descriptor);
}

int64_t hsa_decode_descriptor(struct context *context, const uint8_t bytes[HSA_DESCRIPTOR_SIZE],
                              struct object_kernel *kernel) {
  struct descriptor descriptor;
  memcpy(&descriptor, bytes, sizeof descriptor);
  struct hsa_kernel *hsa = kernel->hsa;
#define X(member, word, shift, bits) hsa->member = (descriptor.word >> (shift)) & low_bits(bits);
  PLAIN_FIELDS(X)
#undef X
  for (enum hsa_input input = 0; input < HSA_FIRST_SYSTEM_INPUT; input++) {
    hsa->inputs[input] = descriptor.properties >> input & 1;
  }
  hsa->allocated_vector_registers =
      ((descriptor.resources_1 & VECTOR_BLOCKS_MASK) + 1) * VECTOR_BLOCK;
  hsa->allocated_scalar_registers =
      ((descriptor.resources_1 >> SCALAR_BLOCKS_SHIFT & SCALAR_BLOCKS_MASK) + 1) * SCALAR_BLOCK;
  hsa->local_id_count = (descriptor.resources_2 >> LOCAL_IDS_SHIFT & 3) + 1;
  if (hsa->local_id_count > 3) {
    context_fail(context, NO_LOCATION, "the descriptor of kernel '%s' asks for four work-item ids",
                 kernel->name);
  }
  uint32_t lane_count = descriptor.properties >> WAVE_32_SHIFT & 1 ? 32 : 64;
  if (descriptor.local_size != kernel->local_size || descriptor.private_size != hsa->private_size ||
      lane_count != kernel->lane_count) {
    context_fail(context, NO_LOCATION,
                 "the descriptor and the metadata of kernel '%s' disagree on its local memory, "
                 "private memory or wave size",
                 kernel->name);
  }
  return descriptor.entry_offset;
}

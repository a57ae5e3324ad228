// The 64-byte kernel descriptor, which the command processor reads to start a kernel.
#include "object/hsa_parts.h"

#include "isa/amdgpu/instruction.h"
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
  X(has_dynamic_stack, properties, 11, 1)                                                          \
  X(preload_count, properties, 16, 7)                                                              \
  X(preload_start, properties, 23, 9)

// RDNA's, which are stored inverted.
//   member, bit of resources_1
#define RDNA_MODES(X)                                                                              \
  X(stays_on_compute_unit, 29)                                                                     \
  X(samples_out_of_order, 30)                                                                      \
  X(may_starve, 31)

enum {
  VECTOR_BLOCKS_MASK = 0x3f,
  SCALAR_BLOCK = 8, // registers
  RDNA_SCALAR_REGISTERS = 128,
  SCALAR_BLOCKS_SHIFT = 6,
  SCALAR_BLOCKS_MASK = 0xf,
  LOCAL_IDS_SHIFT = 11,
  WAVE_32_SHIFT = 10,
  ACCUMULATOR_BLOCK = 4,
  ACCUMULATOR_BLOCKS_MASK = 0x3f,
  SPLIT_SHIFT = 16,
  PREFETCH_BLOCK = 128, // bytes
  PREFETCH_SHIFT = 4,
  PREFETCH_MASK = 0x3f,
};

static uint32_t vector_block(const struct target *target, const struct object_kernel *kernel) {
  return target->has_matrix_cores || kernel->lane_count == 32 ? 8 : 4;
}

static uint32_t encode_blocks(uint32_t used, uint32_t allocated, uint32_t block) {
  return divide_rounding_up(MAX(MAX(used, allocated), 1), block) - 1;
}

static uint32_t encode_resources_3(const struct target *target,
                                   const struct object_kernel *kernel) {
  const struct hsa_kernel *hsa = kernel->hsa;
  if (target->has_matrix_cores) {
    return encode_blocks(hsa->vector_register_count - hsa->accumulator_count,
                         hsa->accumulator_offset, ACCUMULATOR_BLOCK) |
           (uint32_t)hsa->splits_groups << SPLIT_SHIFT;
  }
  uint64_t blocks = hsa->prefetched_blocks ? hsa->prefetched_blocks
                                           : divide_rounding_up(kernel->code_size, PREFETCH_BLOCK);
  return target->generation >= 110 ? MIN(blocks, PREFETCH_MASK) << PREFETCH_SHIFT : 0;
}

void hsa_encode_descriptor(const struct target *target, const struct object_kernel *kernel,
                           int64_t entry_offset, uint8_t bytes[HSA_DESCRIPTOR_SIZE]) {
  const struct hsa_kernel *hsa = kernel->hsa;
  uint32_t vector_blocks = encode_blocks(
      hsa->vector_register_count, hsa->allocated_vector_registers, vector_block(target, kernel));
  uint32_t scalar_blocks = amdgpu_is_rdna(target)
                               ? 0
                               : encode_blocks(hsa->scalar_register_count,
                                               hsa->allocated_scalar_registers, SCALAR_BLOCK);
  struct descriptor descriptor = {
      .local_size = kernel->local_size,
      .private_size = hsa->private_size,
      .payload_size = kernel->payload_size,
      .entry_offset = entry_offset,
      .resources_3 = encode_resources_3(target, kernel),
      .resources_1 = vector_blocks | scalar_blocks << SCALAR_BLOCKS_SHIFT,
      .resources_2 = (MAX(hsa->local_id_count, 1U) - 1) << LOCAL_IDS_SHIFT,
      .properties = (uint32_t)(kernel->lane_count == 32) << WAVE_32_SHIFT,
  };
#define X(member, word, shift, bits) descriptor.word |= (uint32_t)hsa->member << (shift);
  PLAIN_FIELDS(X)
#undef X
#define X(member, shift)                                                                           \
  descriptor.resources_1 |= (uint32_t)(amdgpu_is_rdna(target) && !hsa->member) << (shift);
  RDNA_MODES(X)
#undef X
  for (enum hsa_input input = 0; input < HSA_FIRST_SYSTEM_INPUT; input++) {
    descriptor.properties |= (uint32_t)hsa->inputs[input] << input;
  }
  memcpy(bytes, &descriptor, sizeof descriptor);
}

int64_t hsa_decode_descriptor(struct context *context, const struct target *target,
                              const uint8_t bytes[HSA_DESCRIPTOR_SIZE],
                              struct object_kernel *kernel) {
  struct descriptor descriptor;
  memcpy(&descriptor, bytes, sizeof descriptor);
  struct hsa_kernel *hsa = kernel->hsa;
  uint32_t lane_count = descriptor.properties >> WAVE_32_SHIFT & 1 ? 32 : 64;
  if (!kernel->lane_count) {
    kernel->lane_count = lane_count;
    kernel->local_size = descriptor.local_size;
    kernel->payload_size = descriptor.payload_size;
    hsa->private_size = descriptor.private_size;
  }
#define X(member, word, shift, bits) hsa->member = (descriptor.word >> (shift)) & low_bits(bits);
  PLAIN_FIELDS(X)
#undef X
#define X(member, shift)                                                                           \
  hsa->member = amdgpu_is_rdna(target) && !(descriptor.resources_1 >> (shift) & 1);
  RDNA_MODES(X)
#undef X
  for (enum hsa_input input = 0; input < HSA_FIRST_SYSTEM_INPUT; input++) {
    hsa->inputs[input] = descriptor.properties >> input & 1;
  }
  hsa->allocated_vector_registers =
      ((descriptor.resources_1 & VECTOR_BLOCKS_MASK) + 1) * vector_block(target, kernel);
  hsa->allocated_scalar_registers =
      amdgpu_is_rdna(target)
          ? RDNA_SCALAR_REGISTERS
          : ((descriptor.resources_1 >> SCALAR_BLOCKS_SHIFT & SCALAR_BLOCKS_MASK) + 1) *
                SCALAR_BLOCK;
  if (target->has_matrix_cores) {
    hsa->accumulator_offset =
        ((descriptor.resources_3 & ACCUMULATOR_BLOCKS_MASK) + 1) * ACCUMULATOR_BLOCK;
    hsa->splits_groups = descriptor.resources_3 >> SPLIT_SHIFT & 1;
  } else if (target->generation >= 110) {
    hsa->prefetched_blocks = descriptor.resources_3 >> PREFETCH_SHIFT & PREFETCH_MASK;
  }
  hsa->local_id_count = (descriptor.resources_2 >> LOCAL_IDS_SHIFT & 3) + 1;
  if (hsa->local_id_count > 3) {
    context_fail(context, NO_LOCATION, "the descriptor of kernel '%s' asks for four work-item ids",
                 kernel->name);
  }
  if (descriptor.local_size != kernel->local_size || descriptor.private_size != hsa->private_size ||
      lane_count != kernel->lane_count) {
    context_fail(context, NO_LOCATION,
                 "the descriptor and the metadata of kernel '%s' disagree on its local memory, "
                 "private memory or wave size",
                 kernel->name);
  }
  return descriptor.entry_offset;
}

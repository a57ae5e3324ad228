// What a send asks of a shared function, and the descriptors that say so.
#ifndef ISA_GEN_MESSAGE_H
#define ISA_GEN_MESSAGE_H

#include "isa/gen/instruction.h"

enum gen_shared_function {
  GEN_SHARED_NULL = 0,
  GEN_SHARED_SAMPLER = 2,
  GEN_SHARED_GATEWAY = 3,
  GEN_SHARED_RENDER_CACHE = 5,
  GEN_SHARED_THREAD_SPAWNER = 7,
  GEN_SHARED_CONSTANT_CACHE = 9,
  GEN_SHARED_DATA_CACHE_0 = 10,
  GEN_SHARED_DATA_CACHE_1 = 12,
};

// Binding table indices that name no surface.
enum {
  GEN_SURFACE_BINDLESS = 252,
  GEN_SURFACE_STATELESS_NON_COHERENT = 253,
  GEN_SURFACE_LOCAL = 254,
  GEN_SURFACE_STATELESS = 255,
};

// A payload is the header if there is one, then the addresses, then the data. A split send may
// cut it between any two registers.
enum __attribute__((packed)) gen_message_kind {
  // A dword for each lane and enabled component, one component after the other.
  GEN_MESSAGE_UNTYPED,
  // Each lane moves `element_count` (1, 2 or 4) bytes at any alignment, in the low end of a dword.
  GEN_MESSAGE_BYTE_SCATTERED,
  // Each lane moves `element_count` elements of `element_size` (4 or 8) bytes, one element for all
  // lanes after the other.
  GEN_MESSAGE_SCATTERED,
  // `block_size` bytes whatever the execution mask. The address is in the header: its first qword
  // if `is_a64`, else dword 2, counting OWords unless `is_unaligned`.
  GEN_MESSAGE_BLOCK,
  // `block_size` bytes at `scratch_offset` in the thread's scratch space. The header is r0's.
  GEN_MESSAGE_SCRATCH,
  GEN_MESSAGE_ATOMIC,
  GEN_MESSAGE_FENCE,
  GEN_MESSAGE_BARRIER,
  GEN_MESSAGE_END_OF_THREAD,
  // The addresses of the next three are `coordinate_count` dwords for each lane, one coordinate
  // after the other; those left out are 0. The sampler filters at float coordinates, or loads at
  // integer ones, from level 0. It returns as many components as `component_mask` has bits: the
  // first of those that bits 12 to 15 of the header's dword 2 do not disable.
  GEN_MESSAGE_SAMPLE,
  GEN_MESSAGE_TEXEL,
  // Eight lanes of an image, converted from or to its format.
  GEN_MESSAGE_TYPED,
  // A rectangle of an image's bytes, in `block_size` bytes of registers. The header holds x in
  // bytes, y, and the width less 1 with the height less 1 from bit 16.
  GEN_MESSAGE_IMAGE_BLOCK,
  GEN_MESSAGE_SAMPLER_FLUSH, // of its cache; like a fence, it responds when it is done
};

enum __attribute__((packed)) gen_atomic {
  GEN_ATOMIC_NONE,
  GEN_ATOMIC_AND,
  GEN_ATOMIC_OR,
  GEN_ATOMIC_XOR,
  GEN_ATOMIC_MOVE,
  GEN_ATOMIC_INCREMENT,
  GEN_ATOMIC_DECREMENT,
  GEN_ATOMIC_ADD,
  GEN_ATOMIC_SUBTRACT,
  GEN_ATOMIC_REVERSE_SUBTRACT,
  GEN_ATOMIC_SIGNED_MAX,
  GEN_ATOMIC_SIGNED_MIN,
  GEN_ATOMIC_UNSIGNED_MAX,
  GEN_ATOMIC_UNSIGNED_MIN,
  GEN_ATOMIC_COMPARE_WRITE, // the value to compare with, then the new one
  GEN_ATOMIC_PREDECREMENT,
  GEN_ATOMIC_FLOAT_MAX = 17,
  GEN_ATOMIC_FLOAT_MIN,
  GEN_ATOMIC_FLOAT_COMPARE_WRITE,
};

enum { GEN_FLUSH_DATA = 16 }; // in `fence_flushes`: what L3 holds of writable data

struct gen_message {
  enum gen_message_kind kind;
  enum gen_atomic atomic;
  uint8_t surface;        // a binding table index
  uint8_t lane_count;     // 8 or 16
  uint8_t component_mask; // bit 0 set if the first dword is moved
  uint8_t element_size;   // also of an atomic
  uint8_t element_count;
  uint8_t coordinate_count;
  uint8_t sampler;       // an index in the sampler table
  uint8_t fence_flushes; // the descriptor's bits 12 to 8
  bool is_write;
  bool is_a64; // addresses are 64 bits, and `surface` says only whether access is coherent
  bool has_header;
  bool has_result;      // of an atomic, or of a fence that reports when it is done
  bool is_unaligned;    // a block's address counts bytes and is a multiple of 4
  bool is_high_half;    // of the register, for a block of one OWord; of 16 lanes, if typed
  bool is_dword_masked; // a scratch block obeys the execution mask, a dword for each channel
  bool is_constant_cache;
  bool is_render_cache; // where Ivy Bridge has its typed messages, and a fence for them
  bool is_simd4x2;      // Gen7 loads one texel: coordinates and components lie side by side
  bool has_level;       // Gen7 loads a texel at u, level, v and r, which all count as coordinates
  bool returns_halves;  // from the sampler; each component still starts a register
  uint16_t block_size;
  uint32_t scratch_offset; // in bytes
};

// In registers.
struct gen_message_lengths {
  uint8_t header;
  uint8_t addresses;
  uint8_t data;
  uint8_t response;
};

static inline unsigned gen_payload_length(uint32_t descriptor) {
  return (descriptor >> 25) & 15;
}

static inline unsigned gen_response_length(uint32_t descriptor) {
  return (descriptor >> 20) & 31;
}

static inline unsigned gen_second_payload_length(uint32_t extended_descriptor) {
  return (extended_descriptor >> 6) & 15;
}

unsigned gen_atomic_source_count(enum gen_atomic atomic);
// `addresses` is the content of a0.
static inline void gen_read_descriptors(const struct gen_instruction *send,
                                        const uint8_t *addresses, uint32_t *descriptor,
                                        uint32_t *extended) {
  *descriptor = send->descriptor;
  *extended = send->extended_descriptor;
  if (send->descriptor_in_register) {
    memcpy(descriptor, addresses, sizeof *descriptor);
  }
  if (send->extended_descriptor_in_register) {
    memcpy(extended, addresses + send->extended_descriptor % 8 * sizeof *extended,
           sizeof *extended);
  }
}

struct gen_message_lengths gen_message_lengths(const struct gen_message *message);

// Returns NULL, or why the descriptor is no message that we know.
const char *gen_decode_message(const struct target *target, unsigned shared_function,
                               uint32_t descriptor, struct gen_message *message);
// Completes a decoded image message with what only the length of its whole payload says.
void gen_fit_message(struct gen_message *message, unsigned payload_length);
// Sets the send's opcode, shared function, descriptors and end-of-thread bit. A message with data
// becomes a split send whose second payload is the data. A sampler message or a typed write is cut
// after its header or else its first coordinate. Gen7 takes all in one payload.
void gen_encode_message(const struct target *target, const struct gen_message *message,
                        struct gen_instruction *send);

#endif

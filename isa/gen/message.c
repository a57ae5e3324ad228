#include "isa/gen/message.h"

#include "support/bits.h"

enum {
  HEADER_BIT = 1 << 19,
  SCRATCH_BIT = 1 << 18,
  END_OF_THREAD_DESCRIPTOR = 0x10,
  GATEWAY_BARRIER = 4,
  GATEWAY_NOTIFY_BIT = 1 << 15,
  SAMPLER_SAMPLE = 0,
  SAMPLER_LOAD = 7,
  SAMPLER_SAMPLE_LEVEL_0 = 24,
  SAMPLER_LOAD_LEVEL_0 = 26,
  SAMPLER_FLUSH = 0x7f << 12, // the last type, in the last SIMD mode
  SAMPLER_HALF_INPUT_BIT = 1 << 29,
  SAMPLER_HALF_RESULT_BIT = 1 << 30,
};

static const unsigned first_float_atomic = 16;

// How the six bits of message control are laid out.
enum control {
  CONTROL_UNTYPED,
  CONTROL_BYTES,
  CONTROL_DWORDS,
  CONTROL_A64_SCATTERED,
  CONTROL_BLOCK,
  CONTROL_UNALIGNED_BLOCK,
  CONTROL_A64_BLOCK,
  CONTROL_ATOMIC,
  CONTROL_FLOAT_ATOMIC,
  CONTROL_FENCE,
  CONTROL_TYPED,
  CONTROL_IMAGE_BLOCK,
};

struct message_type {
  uint8_t first_generation;
  uint8_t shared_function;
  uint8_t code;
  enum control control;
  bool is_write;
  bool is_a64;
  bool is_ivy_bridge_only;
};

#define PORT_0 GEN_SHARED_DATA_CACHE_0
#define PORT_1 GEN_SHARED_DATA_CACHE_1
#define RENDER GEN_SHARED_RENDER_CACHE

static const struct message_type message_types[] = {
    {70, PORT_0, 0x00, .control = CONTROL_BLOCK},
    {70, PORT_0, 0x01, .control = CONTROL_UNALIGNED_BLOCK},
    {70, PORT_0, 0x03, .control = CONTROL_DWORDS},
    {70, PORT_0, 0x04, .control = CONTROL_BYTES},
    {70, PORT_0, 0x07, .control = CONTROL_FENCE},
    {70, PORT_0, 0x08, .control = CONTROL_BLOCK, .is_write = true},
    {70, PORT_0, 0x0b, .control = CONTROL_DWORDS, .is_write = true},
    {70, PORT_0, 0x0c, .control = CONTROL_BYTES, .is_write = true},
    {70, PORT_0, 0x05, .control = CONTROL_UNTYPED, .is_ivy_bridge_only = true},
    {70, PORT_0, 0x06, .control = CONTROL_ATOMIC, .is_ivy_bridge_only = true},
    {70, PORT_0, 0x0d, .control = CONTROL_UNTYPED, .is_write = true, .is_ivy_bridge_only = true},
    {70, RENDER, 0x04, .control = CONTROL_IMAGE_BLOCK, .is_ivy_bridge_only = true},
    {70, RENDER, 0x05, .control = CONTROL_TYPED, .is_ivy_bridge_only = true},
    {70, RENDER, 0x07, .control = CONTROL_FENCE, .is_ivy_bridge_only = true},
    {70, RENDER, 0x0a, .control = CONTROL_IMAGE_BLOCK, .is_write = true,
     .is_ivy_bridge_only = true},
    {70, RENDER, 0x0d, .control = CONTROL_TYPED, .is_write = true, .is_ivy_bridge_only = true},
    {75, PORT_1, 0x01, .control = CONTROL_UNTYPED},
    {75, PORT_1, 0x02, .control = CONTROL_ATOMIC},
    {75, PORT_1, 0x04, .control = CONTROL_IMAGE_BLOCK},
    {75, PORT_1, 0x05, .control = CONTROL_TYPED},
    {75, PORT_1, 0x09, .control = CONTROL_UNTYPED, .is_write = true},
    {75, PORT_1, 0x0a, .control = CONTROL_IMAGE_BLOCK, .is_write = true},
    {75, PORT_1, 0x0d, .control = CONTROL_TYPED, .is_write = true},
    {90, PORT_1, 0x10, .control = CONTROL_A64_SCATTERED, .is_a64 = true},
    {80, PORT_1, 0x11, .control = CONTROL_UNTYPED, .is_a64 = true},
    {80, PORT_1, 0x12, .control = CONTROL_ATOMIC, .is_a64 = true},
    {90, PORT_1, 0x14, .control = CONTROL_A64_BLOCK, .is_a64 = true},
    {90, PORT_1, 0x15, .control = CONTROL_A64_BLOCK, .is_write = true, .is_a64 = true},
    {80, PORT_1, 0x19, .control = CONTROL_UNTYPED, .is_write = true, .is_a64 = true},
    {80, PORT_1, 0x1a, .control = CONTROL_A64_SCATTERED, .is_write = true, .is_a64 = true},
    {90, PORT_1, 0x1b, .control = CONTROL_FLOAT_ATOMIC},
    {90, PORT_1, 0x1d, .control = CONTROL_FLOAT_ATOMIC, .is_a64 = true},
};

static bool has_type(const struct target *target, const struct message_type *type) {
  return type->is_ivy_bridge_only ? target->generation == 70
                                  : target->generation >= type->first_generation;
}

static unsigned sampler_type(const struct target *target, enum gen_message_kind kind) {
  if (gen_is_gen7(target)) {
    return kind == GEN_MESSAGE_TEXEL ? SAMPLER_LOAD : SAMPLER_SAMPLE;
  }
  return kind == GEN_MESSAGE_TEXEL ? SAMPLER_LOAD_LEVEL_0 : SAMPLER_SAMPLE_LEVEL_0;
}

unsigned gen_atomic_source_count(enum gen_atomic atomic) {
  switch (atomic) {
  case GEN_ATOMIC_INCREMENT:
  case GEN_ATOMIC_DECREMENT:
  case GEN_ATOMIC_PREDECREMENT:
    return 0;
  case GEN_ATOMIC_COMPARE_WRITE:
  case GEN_ATOMIC_FLOAT_COMPARE_WRITE:
    return 2;
  default:
    return 1;
  }
}

struct gen_message_lengths gen_message_lengths(const struct gen_message *message) {
  struct gen_message_lengths lengths = {.header = message->has_header};
  unsigned dword_registers = message->lane_count / 8;
  unsigned element_registers = dword_registers * message->element_size / 4;
  unsigned moved = 0;
  lengths.addresses = dword_registers * (message->is_a64 ? 2 : 1);
  switch (message->kind) {
  case GEN_MESSAGE_UNTYPED:
    moved = dword_registers * __builtin_popcount(message->component_mask);
    break;
  case GEN_MESSAGE_BYTE_SCATTERED:
    moved = dword_registers;
    break;
  case GEN_MESSAGE_SCATTERED:
    moved = element_registers * message->element_count;
    break;
  case GEN_MESSAGE_BLOCK:
  case GEN_MESSAGE_SCRATCH:
  case GEN_MESSAGE_IMAGE_BLOCK:
    moved = divide_rounding_up(message->block_size, GEN_REGISTER_SIZE);
    break;
  case GEN_MESSAGE_ATOMIC:
    lengths.data = element_registers * gen_atomic_source_count(message->atomic);
    moved = message->has_result ? element_registers : 0;
    break;
  case GEN_MESSAGE_FENCE:
  case GEN_MESSAGE_SAMPLER_FLUSH:
    moved = message->has_result;
    break;
  case GEN_MESSAGE_SAMPLE:
  case GEN_MESSAGE_TEXEL:
  case GEN_MESSAGE_TYPED:
    if (message->is_simd4x2) {
      lengths.addresses = moved = 1;
      break;
    }
    lengths.addresses *= message->coordinate_count;
    moved = (message->returns_halves ? 1 : dword_registers) *
            __builtin_popcount(message->component_mask);
    break;
  case GEN_MESSAGE_BARRIER:
  case GEN_MESSAGE_END_OF_THREAD:
    // Their one register is not marked as a header.
    lengths.header = 1;
    break;
  }
  if (message->is_write) {
    lengths.data = moved;
  } else {
    lengths.response = moved;
  }
  return lengths;
}

static const char *decode_block(unsigned code, struct gen_message *message) {
  message->kind = GEN_MESSAGE_BLOCK;
  message->is_high_half = code == 1;
  message->block_size = code ? 8U << code : 16;
  return code > 4 ? "the block size is reserved" : NULL;
}

static const char *decode_scattered(unsigned size, unsigned count, bool is_simd16,
                                    struct gen_message *message) {
  message->kind = size == 1 ? GEN_MESSAGE_BYTE_SCATTERED : GEN_MESSAGE_SCATTERED;
  message->element_size = size;
  message->element_count = count;
  message->lane_count = is_simd16 ? 16 : 8;
  return size > 8 || (size == 1 && count > 4) ? "the element size is not supported" : NULL;
}

static const char *decode_control(enum control layout, unsigned control,
                                  struct gen_message *message) {
  unsigned count = 1U << ((control >> 2) & 3);
  switch (layout) {
  case CONTROL_UNTYPED:
    message->kind = GEN_MESSAGE_UNTYPED;
    message->component_mask = ~control & 15;
    message->element_size = 4;
    message->lane_count = control >> 4 == 1 ? 16 : 8;
    if (!message->component_mask) {
      return "an untyped message has no component enabled";
    }
    return control >> 4 == 1 || control >> 4 == 2 ? NULL : "SIMD4x2 messages are not supported";
  case CONTROL_BYTES:
    return decode_scattered(1, count, control & 1, message);
  case CONTROL_DWORDS:
    return decode_scattered(4, 1, control & 1, message);
  case CONTROL_A64_SCATTERED:
    return decode_scattered(control & 3 ? 2U << (control & 3) : 1, count, control & 16, message);
  case CONTROL_A64_BLOCK:
    message->is_unaligned = (control >> 3 & 3) == 1;
    return (control >> 3 & 3) > 1 ? "only OWord blocks are supported"
                                  : decode_block(control & 7, message);
  case CONTROL_BLOCK:
  case CONTROL_UNALIGNED_BLOCK:
    message->is_unaligned = layout == CONTROL_UNALIGNED_BLOCK;
    return decode_block(control & 7, message);
  case CONTROL_ATOMIC:
  case CONTROL_FLOAT_ATOMIC:
    message->kind = GEN_MESSAGE_ATOMIC;
    message->atomic = layout == CONTROL_ATOMIC ? control & 15 : first_float_atomic + (control & 3);
    message->has_result = control & 32;
    // One bit says "qwords" with 64-bit addresses, and "eight lanes" without.
    message->element_size = message->is_a64 && control & 16 ? 8 : 4;
    message->lane_count = message->is_a64 || control & 16 ? 8 : 16;
    return message->atomic % first_float_atomic ? NULL : "the atomic operation is not supported";
  case CONTROL_FENCE:
    message->kind = GEN_MESSAGE_FENCE;
    message->fence_flushes = control & 31;
    message->has_result = control & 32;
    break;
  case CONTROL_TYPED:
    message->kind = GEN_MESSAGE_TYPED;
    message->component_mask = ~control & 15;
    message->lane_count = 8;
    message->is_high_half = control >> 4 == 2;
    if (message->is_render_cache) {
      break; // it has no SIMD4x2, and one bit for the half
    }
    return control >> 4 == 1 || control >> 4 == 2 ? NULL : "SIMD4x2 messages are not supported";
  case CONTROL_IMAGE_BLOCK:
    message->kind = GEN_MESSAGE_IMAGE_BLOCK;
    return control ? "interlaced image blocks are not supported" : NULL;
  }
  return NULL;
}

static const char *decode_sampler(const struct target *target, uint32_t descriptor,
                                  struct gen_message *message) {
  unsigned type = descriptor >> 12 & 31;
  unsigned mode = descriptor >> 17 & 3;
  if ((descriptor & SAMPLER_FLUSH) == SAMPLER_FLUSH && !gen_is_gen7(target)) {
    message->kind = GEN_MESSAGE_SAMPLER_FLUSH;
    message->has_result = true;
    return NULL;
  }
  message->kind =
      type == sampler_type(target, GEN_MESSAGE_TEXEL) ? GEN_MESSAGE_TEXEL : GEN_MESSAGE_SAMPLE;
  message->is_simd4x2 = mode == 0 && type == SAMPLER_LOAD;
  mode += message->is_simd4x2;
  unsigned unsupported =
      SAMPLER_HALF_INPUT_BIT | (gen_is_gen7(target) ? SAMPLER_HALF_RESULT_BIT : 0);
  if (type != sampler_type(target, message->kind) || (mode != 1 && mode != 2) ||
      descriptor & unsupported) {
    return "the sampler message is not supported";
  }
  message->has_level = type == SAMPLER_LOAD;
  message->surface = descriptor & 0xff;
  message->sampler = descriptor >> 8 & 15;
  message->lane_count = mode * 8;
  message->returns_halves = descriptor & SAMPLER_HALF_RESULT_BIT;
  unsigned components = gen_response_length(descriptor) / (message->returns_halves ? 1 : mode);
  message->component_mask = low_bits(message->is_simd4x2 ? 4 : MIN(components, 4));
  return NULL;
}

void gen_fit_message(struct gen_message *message, unsigned payload_length) {
  struct gen_message_lengths known = gen_message_lengths(message);
  unsigned rest = payload_length - MIN(payload_length, (unsigned)known.header + known.data);
  if (message->kind == GEN_MESSAGE_IMAGE_BLOCK && message->is_write) {
    message->block_size = rest * GEN_REGISTER_SIZE;
  } else if (message->kind >= GEN_MESSAGE_SAMPLE && message->kind <= GEN_MESSAGE_TYPED) {
    message->coordinate_count = message->is_simd4x2 ? 4 : MIN(rest / (message->lane_count / 8), 4);
  }
}

const char *gen_decode_message(const struct target *target, unsigned shared_function,
                               uint32_t descriptor, struct gen_message *message) {
  *message = (struct gen_message){.has_header = descriptor & HEADER_BIT};
  if (shared_function == GEN_SHARED_GATEWAY) {
    message->kind = GEN_MESSAGE_BARRIER;
    return (descriptor & 7) == GATEWAY_BARRIER ? NULL : "the gateway message is not supported";
  }
  if (shared_function == GEN_SHARED_THREAD_SPAWNER) {
    message->kind = GEN_MESSAGE_END_OF_THREAD;
    return descriptor & 1 ? "spawning threads is not supported" : NULL;
  }
  if (shared_function == GEN_SHARED_SAMPLER) {
    return decode_sampler(target, descriptor, message);
  }
  if (shared_function == PORT_0 && descriptor & SCRATCH_BIT) {
    message->kind = GEN_MESSAGE_SCRATCH;
    message->is_write = descriptor >> 17 & 1;
    message->is_dword_masked = descriptor >> 16 & 1;
    // Gen7 counts the registers less one, and later generations their logarithm.
    unsigned size = descriptor >> 12 & 3;
    message->block_size = GEN_REGISTER_SIZE * (gen_is_gen7(target) ? size + 1 : 1U << size);
    message->scratch_offset = (descriptor & 0xfff) * GEN_REGISTER_SIZE;
    return is_power_of_two(message->block_size) ? NULL : "the block size is reserved";
  }
  unsigned code = descriptor >> 14 & 31;
  // The constant cache has the first four reads of port 0.
  message->is_constant_cache = shared_function == GEN_SHARED_CONSTANT_CACHE && code < 4;
  unsigned port = message->is_constant_cache ? PORT_0 : shared_function;
  for (size_t index = 0; index < ARRAY_LENGTH(message_types); index++) {
    const struct message_type *type = &message_types[index];
    if (type->shared_function == port && type->code == code && has_type(target, type)) {
      message->surface = descriptor & 0xff;
      message->is_write = type->is_write;
      message->is_a64 = type->is_a64;
      message->is_render_cache = port == RENDER;
      if (type->control == CONTROL_IMAGE_BLOCK && !type->is_write) {
        message->block_size = gen_response_length(descriptor) * GEN_REGISTER_SIZE;
      }
      return decode_control(type->control, descriptor >> 8 & 63, message);
    }
  }
  return "the message type is not supported";
}

static unsigned encode_control(const struct target *target, const struct gen_message *message,
                               enum control *layout) {
  unsigned is_simd16 = message->lane_count == 16;
  switch (message->kind) {
  case GEN_MESSAGE_UNTYPED:
    *layout = CONTROL_UNTYPED;
    return (~message->component_mask & 15) | (is_simd16 ? 1 : 2) << 4;
  case GEN_MESSAGE_BYTE_SCATTERED:
  case GEN_MESSAGE_SCATTERED: {
    bool is_bytes = message->kind == GEN_MESSAGE_BYTE_SCATTERED;
    unsigned count = __builtin_ctz(message->element_count) << 2;
    if (message->is_a64) {
      *layout = CONTROL_A64_SCATTERED;
      return (is_bytes ? 0 : message->element_size / 4) | count | is_simd16 << 4;
    }
    *layout = is_bytes ? CONTROL_BYTES : CONTROL_DWORDS;
    return (is_bytes ? count : 2) | is_simd16;
  }
  case GEN_MESSAGE_BLOCK: {
    unsigned size =
        message->block_size == 16 ? message->is_high_half : __builtin_ctz(message->block_size / 8);
    if (message->is_a64) {
      *layout = CONTROL_A64_BLOCK;
      return size | message->is_unaligned << 3;
    }
    *layout = message->is_unaligned ? CONTROL_UNALIGNED_BLOCK : CONTROL_BLOCK;
    return size;
  }
  case GEN_MESSAGE_ATOMIC:
    *layout = message->atomic > first_float_atomic ? CONTROL_FLOAT_ATOMIC : CONTROL_ATOMIC;
    return message->atomic % first_float_atomic |
           (message->is_a64 ? message->element_size == 8 : !is_simd16) << 4 |
           message->has_result << 5;
  case GEN_MESSAGE_TYPED:
    *layout = CONTROL_TYPED;
    return (~message->component_mask & 15) | (message->is_high_half ? 2 : target->generation > 70)
                                                 << 4;
  case GEN_MESSAGE_IMAGE_BLOCK:
    *layout = CONTROL_IMAGE_BLOCK;
    return 0;
  default:
    *layout = CONTROL_FENCE;
    return message->fence_flushes | message->has_result << 5;
  }
}

// Returns the descriptor's function control. A message that the target lacks goes to the null
// function, which the rules reject.
static uint32_t encode_function(const struct target *target, const struct gen_message *message,
                                uint8_t *shared_function) {
  switch (message->kind) {
  case GEN_MESSAGE_BARRIER:
    *shared_function = GEN_SHARED_GATEWAY;
    return GATEWAY_BARRIER | (gen_is_gen7(target) ? GATEWAY_NOTIFY_BIT : 0);
  case GEN_MESSAGE_END_OF_THREAD:
    *shared_function = GEN_SHARED_THREAD_SPAWNER;
    return END_OF_THREAD_DESCRIPTOR;
  case GEN_MESSAGE_SCRATCH: {
    unsigned registers = message->block_size / GEN_REGISTER_SIZE;
    *shared_function = PORT_0;
    return SCRATCH_BIT | message->is_write << 17 | message->is_dword_masked << 16 |
           (gen_is_gen7(target) ? registers - 1 : (unsigned)__builtin_ctz(registers)) << 12 |
           message->scratch_offset / GEN_REGISTER_SIZE;
  }
  case GEN_MESSAGE_SAMPLER_FLUSH:
    *shared_function = gen_is_gen7(target) ? GEN_SHARED_NULL : GEN_SHARED_SAMPLER;
    return SAMPLER_FLUSH;
  case GEN_MESSAGE_SAMPLE:
  case GEN_MESSAGE_TEXEL:
    *shared_function = GEN_SHARED_SAMPLER;
    return (message->returns_halves ? SAMPLER_HALF_RESULT_BIT : 0) | message->lane_count / 8 << 17 |
           sampler_type(target, message->kind) << 12 | message->sampler << 8 | message->surface;
  default:
    break;
  }
  enum control layout;
  unsigned control = encode_control(target, message, &layout);
  for (size_t index = 0; index < ARRAY_LENGTH(message_types); index++) {
    const struct message_type *type = &message_types[index];
    bool is_other_fence =
        layout == CONTROL_FENCE && (type->shared_function == RENDER) != message->is_render_cache;
    if (type->control == layout && !is_other_fence && type->is_write == message->is_write &&
        type->is_a64 == message->is_a64 && has_type(target, type)) {
      *shared_function =
          message->is_constant_cache ? GEN_SHARED_CONSTANT_CACHE : type->shared_function;
      return type->code << 14 | control << 8 | message->surface;
    }
  }
  *shared_function = GEN_SHARED_NULL;
  return 0;
}

void gen_encode_message(const struct target *target, const struct gen_message *message,
                        struct gen_instruction *send) {
  struct gen_message_lengths lengths = gen_message_lengths(message);
  if (gen_is_gen7(target)) {
    lengths.addresses += lengths.data;
    lengths.data = 0;
  } else if (message->coordinate_count && !message->has_header &&
             (message->is_write || message->kind != GEN_MESSAGE_TYPED)) {
    lengths.data += lengths.addresses - (message->lane_count / 8);
    lengths.addresses = message->lane_count / 8;
  } else if (message->has_header &&
             (message->kind == GEN_MESSAGE_SAMPLE || message->kind == GEN_MESSAGE_TEXEL)) {
    lengths.data = lengths.addresses;
    lengths.addresses = 0;
  }
  send->opcode = lengths.data ? GEN_SENDS : GEN_SEND;
  send->descriptor = encode_function(target, message, &send->shared_function) |
                     (message->has_header ? HEADER_BIT : 0) | lengths.response << 20 |
                     (lengths.header + lengths.addresses) << 25;
  send->extended_descriptor = lengths.data << 6;
  send->end_of_thread = message->kind == GEN_MESSAGE_END_OF_THREAD;
}

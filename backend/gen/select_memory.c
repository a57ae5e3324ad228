// Loads, stores, atomics, fences and barriers, as data-port messages.
//
// Global and constant memory are reached by a surface and an offset, or by a 64-bit address.
// Private memory is the end of the thread's scratch space, which stateless 32-bit messages reach,
// or on Gen7 a surface. An access that is the same in all lanes is a message of one channel, or a
// block message where it fills one exactly: a larger block could run past the end of a buffer.
#include "backend/gen/select.h"

#include "backend/gen/surfaces.h"
#include "object/gen7.h"

enum {
  MOST_DWORDS_PER_MESSAGE = 4,
  GLOBAL_LATENCY = 200,
  LOCAL_LATENCY = 40,
  BLOCK_OFFSET_DWORD = 2
};

struct access {
  struct gen_selector *selector;
  const struct ir_value *value;
  struct machine_operand base;     // an offset, or a 64-bit address
  struct machine_operand surfaces; // for GEN_SURFACE_IN_SOURCE
  uint8_t surface;
  bool is_a64;
  bool is_uniform;
  unsigned element_size;  // what a lane moves at a time: 1, 2, 4 or 8 bytes
  unsigned element_count; // a 64-bit value is two dwords where there is no message for qwords
};

static struct machine_operand add_to_surfaces(struct gen_selector *selector,
                                              const struct ir_value *address,
                                              struct machine_operand surfaces,
                                              struct machine_operand addend) {
  struct machine_operand sum = gen_temporary(selector, address->is_divergent, GEN_TYPE_UD);
  gen_emit(selector,
           &(struct gen_operation){GEN_ADD, .result = sum, .sources = {surfaces, addend}});
  return sum;
}

// The high half of the address plus the access's offset. No buffer has more than 2 GiB, so the low
// halves carry exactly if either has its top bit set.
static struct machine_operand surfaces_of(struct gen_selector *selector,
                                          const struct ir_value *value) {
  const struct ir_value *address = ir_operand(value, 0);
  uint64_t offset = value->attributes.offset;
  bool offset_carries = offset >> 31 & 1;
  uint32_t known = (offset >> 32) + offset_carries;
  struct machine_operand high = gen_in_register(selector, gen_half_of(selector, address, 1));
  if (known) {
    high = add_to_surfaces(selector, address, high, gen_immediate(GEN_TYPE_UD, known));
  }
  if (!(uint32_t)offset || offset_carries || !address->block) {
    return high;
  }
  struct machine_operand carry = gen_temporary(selector, address->is_divergent, GEN_TYPE_UD);
  gen_emit(selector,
           &(struct gen_operation){
               GEN_SHR, .result = carry,
               .sources = {gen_in_register(selector, gen_retype(gen_half_of(selector, address, 0),
                                                                GEN_TYPE_UD)),
                           gen_immediate(GEN_TYPE_UD, 31)}});
  return add_to_surfaces(selector, address, high, carry);
}

static struct access describe_place(struct gen_selector *selector, const struct ir_value *value) {
  const struct ir_value *address = ir_operand(value, 0);
  bool is_gen7 = gen_is_gen7(selector->target);
  struct access access = {selector, value, .surface = GEN_SURFACE_STATELESS};
  if (address->bits == 32) {
    access.surface = value->attributes.space == IR_SPACE_LOCAL ? GEN_SURFACE_LOCAL
                     : is_gen7                                 ? GEN7_PRIVATE_SURFACE
                                                               : GEN_SURFACE_STATELESS;
  } else if (gen_known_surface(address) >= 0) {
    access.surface = gen_known_surface(address);
  } else if (is_gen7) {
    access.surface = GEN_SURFACE_IN_SOURCE;
    access.surfaces = surfaces_of(selector, value);
  } else {
    access.is_a64 = true;
  }
  access.base = access.is_a64 ? gen_source(selector, address, GEN_TYPE_Q)
                              : gen_retype(gen_half_of(selector, address, 0), GEN_TYPE_D);
  return access;
}

static enum gen_type address_type(const struct access *access) {
  return access->is_a64 ? GEN_TYPE_Q : GEN_TYPE_D;
}

static struct access describe_access(struct gen_selector *selector, const struct ir_value *value) {
  struct access access = describe_place(selector, value);
  access.is_uniform = value->attributes.space != IR_SPACE_PRIVATE &&
                      (value->opcode == IR_STORE || !value->is_divergent);
  for (uint32_t index = 0; index < value->operand_count; index++) {
    access.is_uniform &= !ir_operand(value, index)->is_divergent;
  }
  bool is_store = value->opcode == IR_STORE;
  unsigned size = (is_store ? ir_operand(value, 1) : value)->bits / 8;
  bool is_split = size == 8 && (!access.is_a64 || value->attributes.alignment < 8);
  access.element_size = is_split ? 4 : size;
  access.element_count = (is_store ? value->operand_count - 1 : value->components) << is_split;
  return access;
}

// Whole registers of the uniform file, for a message.
static struct machine_operand new_registers(struct gen_selector *selector, unsigned count,
                                            enum gen_type type) {
  return gen_new_value(
      selector,
      (struct machine_shape){GEN_UNIFORM, count * GEN_DWORDS_PER_REGISTER, GEN_DWORDS_PER_REGISTER},
      type);
}

// Emits result = base + offset, where `base` may be an immediate.
static void emit_sum(struct gen_selector *selector, struct machine_operand result,
                     struct machine_operand base, int64_t offset) {
  struct gen_operation operation = {GEN_MOV, .result = result, .sources = {base}};
  if (base.kind == GEN_IMMEDIATE && gen_type_of(result) == GEN_TYPE_D) {
    operation.sources[0].immediate += offset;
  } else if (offset) {
    operation.sources[0] =
        base.kind == GEN_IMMEDIATE ? gen_whole(selector, base, gen_type_of(result), false) : base;
    if (gen_type_of(result) == GEN_TYPE_Q && selector->target->lacks_64_bit_integers) {
      operation.opcode = GEN_SEQUENCE_OFFSET;
      operation.details.number = offset;
    } else {
      operation.opcode = GEN_ADD;
      operation.sources[1] = gen_constant(selector, gen_type_of(result), offset);
    }
  }
  gen_emit(selector, &operation);
}

static struct machine_operand lane_addresses(const struct access *access, int64_t offset) {
  struct gen_selector *selector = access->selector;
  const struct ir_value *value = access->value;
  enum gen_type type = address_type(access);
  struct machine_operand base = access->base;
  bool is_private = value->attributes.space == IR_SPACE_PRIVATE;
  offset += value->attributes.offset;
  if (is_private && base.kind == GEN_IMMEDIATE) {
    offset += base.immediate;
    base = selector->private_base;
    is_private = false;
  }
  if (offset) {
    struct machine_operand sum =
        gen_temporary(selector, !is_private || base.kind == GEN_PER_LANE, type);
    emit_sum(selector, sum, base, offset);
    base = sum;
  }
  if (!is_private) {
    return gen_whole(selector, base, type, true);
  }
  struct machine_operand addresses = gen_temporary(selector, true, type);
  gen_emit(selector, &(struct gen_operation){GEN_ADD, .result = addresses,
                                             .sources = {selector->private_base, base}});
  return addresses;
}

// The sum that only this access uses as its address, or NULL.
static const struct machine_instruction *own_sum(const struct access *access) {
  const struct ir_value *user = access->value;
  const struct ir_value *address = ir_operand(user, 0);
  if (address->opcode == IR_PACK && !access->is_a64 &&
      gen_selected(access->selector, address)->user) {
    user = address;
    address = ir_operand(address, 0);
  }
  return address->opcode == IR_ADD ? gen_own_producer(access->selector, address, user) : NULL;
}

// The first lane's address, in dword `place` of `count` registers.
static struct machine_operand uniform_address(const struct access *access, int64_t offset,
                                              unsigned count, unsigned place) {
  struct gen_selector *selector = access->selector;
  struct machine_operand base = access->base;
  struct machine_operand payload = new_registers(selector, count, address_type(access));
  struct machine_operand address = gen_retype(gen_dword_of(payload, place), address_type(access));
  const struct machine_instruction *sum = own_sum(access);
  offset += access->value->attributes.offset;
  if (sum && base.kind == GEN_UNIFORM && offset == 0) {
    // The sum is made again in place, which leaves the first one unused.
    struct machine_instruction model = *sum;
    model.results = &address;
    machine_emit(&selector->shared.cursor, &model);
  } else {
    emit_sum(selector, address,
             gen_modified(base, base.kind == GEN_PER_LANE ? GEN_MODIFIER_FIRST_LANE : 0), offset);
  }
  return payload;
}

// Without 64-bit addresses, the offset counts bytes only for an unaligned read.
static struct machine_operand block_header(const struct access *access,
                                           struct gen_message *message) {
  if (access->is_a64) {
    return uniform_address(access, 0, 1, 0);
  }
  struct machine_operand header = uniform_address(access, 0, 1, BLOCK_OFFSET_DWORD);
  message->is_unaligned = !message->is_write;
  if (message->is_unaligned) {
    return header;
  }
  struct machine_operand scaled = new_registers(access->selector, 1, GEN_TYPE_UD);
  gen_emit(access->selector,
           &(struct gen_operation){GEN_SHR, .result = gen_dword_of(scaled, BLOCK_OFFSET_DWORD),
                                   .sources = {gen_dword_of(header, BLOCK_OFFSET_DWORD),
                                               gen_immediate(GEN_TYPE_UD, 4)}});
  return scaled;
}

static unsigned memory_state(enum ir_space space) {
  return space == IR_SPACE_LOCAL     ? MACHINE_LOCAL_MEMORY
         : space == IR_SPACE_PRIVATE ? MACHINE_PRIVATE_MEMORY
                                     : MACHINE_GLOBAL_MEMORY;
}

static void emit_send(const struct access *access, struct gen_message message,
                      struct gen_operation send) {
  struct gen_selector *selector = access->selector;
  const struct ir_value *value = access->value;
  enum ir_space space = value->attributes.space;
  message.is_a64 = access->is_a64;
  message.surface = access->surface;
  if (message.surface == GEN_SURFACE_IN_SOURCE) {
    // A message for each surface: one must not overwrite what the next reads.
    send.sources[message.kind == GEN_MESSAGE_BLOCK && message.is_write ? 2 : 1] = access->surfaces;
    send.result.flags |= MACHINE_EARLY_CLOBBER;
    selector->function->uses_lane_mask = true;
  }
  bool is_volatile = value->flags & IR_VOLATILE;
  // IR_INVARIANT is not enough: it speaks only of earlier writes, and a load may also move down.
  bool is_constant = space == IR_SPACE_CONSTANT && !is_volatile;
  send.opcode = GEN_SEND;
  send.details.message = arena_copy(&selector->context->arena, &message, sizeof message);
  send.reads = message.is_write || is_constant ? 0 : memory_state(space);
  send.writes = is_volatile || ir_has_property(value, IR_EFFECT) ? memory_state(space) : 0;
  if (!send.writes) {
    send.latency = space == IR_SPACE_LOCAL ? LOCAL_LATENCY : GLOBAL_LATENCY;
  }
  gen_emit(selector, &send);
}

// Sends the message for `count` elements from `first` on. Those of a store follow `parts[0]`.
static void send_elements(const struct access *access, unsigned first, unsigned count,
                          struct machine_operand *parts, struct gen_operation send) {
  struct gen_message message = {.element_size = access->element_size,
                                .element_count = count,
                                .is_write = access->value->opcode == IR_STORE};
  if (access->element_size < 4) {
    message.kind = GEN_MESSAGE_BYTE_SCATTERED;
    message.element_count = access->element_size;
  } else if (access->element_size == 8) {
    message.kind = GEN_MESSAGE_SCATTERED;
  } else {
    message.component_mask = low_bits(count);
  }
  int64_t offset = first * access->element_size;
  // A message of one channel ignores the second register of 64-bit addresses, so any will do for a
  // load. A store's data must not be in it.
  parts[0] = access->is_uniform
                 ? uniform_address(access, offset, access->is_a64 && message.is_write ? 2 : 1, 0)
                 : lane_addresses(access, offset);
  gen_set_payloads(access->selector, &send, parts, 1 + (message.is_write ? count : 0));
  send.details.is_uniform = access->is_uniform;
  emit_send(access, message, send);
}

static unsigned dwords_per_element(const struct access *access) {
  return access->element_size == 8 ? 2 : 1;
}

static enum gen_type element_type(const struct access *access) {
  return access->element_size == 8 ? GEN_TYPE_Q : GEN_TYPE_D;
}

// Cuts a response into `count` elements that are `pitch` units apart.
static void split_response(const struct access *access, struct machine_operand response,
                           unsigned pitch, struct machine_operand *elements, unsigned count) {
  struct gen_selector *selector = access->selector;
  struct machine_operand parts[2 * IR_MOST_COMPONENTS];
  unsigned part_count = 0;
  for (unsigned index = 0; index < count; index++) {
    parts[part_count++] = elements[index] =
        gen_temporary(selector, !access->is_uniform, element_type(access));
    unsigned gap =
        (index + 1 == count ? response.size - (index * pitch) : pitch) - elements[index].size;
    if (gap) {
      parts[part_count++] =
          gen_new_value(selector, (struct machine_shape){GEN_UNIFORM, gap, 1}, GEN_TYPE_D);
    }
  }
  machine_emit(&selector->shared.cursor, &(struct machine_instruction){.opcode = MACHINE_SPLIT,
                                                                       .results = parts,
                                                                       .result_count = part_count,
                                                                       MACHINE_SOURCES(response)});
}

static void load_block(const struct access *access, struct machine_operand *elements) {
  struct gen_selector *selector = access->selector;
  unsigned size = access->element_count * access->element_size;
  struct gen_message message = {GEN_MESSAGE_BLOCK, .has_header = true,
                                .is_unaligned = access->value->attributes.alignment < 16,
                                .block_size = size};
  struct machine_operand header = block_header(access, &message);
  struct machine_operand response =
      new_registers(selector, divide_rounding_up(size, GEN_REGISTER_SIZE), GEN_TYPE_UD);
  emit_send(access, message, (struct gen_operation){.result = response, .sources = {header}});
  split_response(access, response, dwords_per_element(access), elements, access->element_count);
}

// A channel for each dword leaves them side by side in one register.
static void load_by_channels(const struct access *access, struct machine_operand *elements) {
  struct gen_selector *selector = access->selector;
  struct machine_operand first = access->base;
  if (first.kind == GEN_IMMEDIATE || access->value->attributes.offset) {
    first = gen_temporary(selector, false, GEN_TYPE_D);
    emit_sum(selector, first, access->base, access->value->attributes.offset);
  }
  struct machine_operand addresses = new_registers(selector, 1, GEN_TYPE_D);
  struct machine_operand response = new_registers(selector, 1, GEN_TYPE_UD);
  gen_emit(selector,
           &(struct gen_operation){GEN_SEQUENCE_RAMP, .result = addresses, .sources = {first}});
  emit_send(access, (struct gen_message){GEN_MESSAGE_UNTYPED, .component_mask = 1},
            (struct gen_operation){.result = response,
                                   .sources = {addresses},
                                   .details = {.most_lanes = access->element_count}});
  split_response(access, response, 1, elements, access->element_count);
}

static void load_elements(const struct access *access, struct machine_operand *elements) {
  unsigned dwords = dwords_per_element(access);
  unsigned pitch = access->is_uniform ? dwords * GEN_DWORDS_PER_REGISTER : dwords;
  for (unsigned first = 0; first < access->element_count;
       first += MOST_DWORDS_PER_MESSAGE / dwords) {
    unsigned count = MIN(access->element_count - first, MOST_DWORDS_PER_MESSAGE / dwords);
    struct machine_operand response =
        access->is_uniform
            ? new_registers(access->selector, count * dwords, GEN_TYPE_UD)
            : gen_new_value(access->selector,
                            (struct machine_shape){GEN_PER_LANE, count * dwords, dwords},
                            GEN_TYPE_UD);
    send_elements(access, first, count, &(struct machine_operand){0},
                  (struct gen_operation){.result = response});
    if (count == 1 && !access->is_uniform) {
      elements[first] = response;
    } else {
      split_response(access, response, pitch, elements + first, count);
    }
  }
}

static void select_load(struct gen_selector *selector, const struct ir_value *value) {
  struct access access = describe_access(selector, value);
  struct machine_operand *elements =
      ARENA_ARRAY(&selector->context->arena, struct machine_operand, access.element_count);
  unsigned size = access.element_count * access.element_size;
  selector->function->uniform_load_count += access.is_uniform;
  if (access.is_uniform && value->attributes.space != IR_SPACE_LOCAL && size >= 16 &&
      is_power_of_two(size)) {
    load_block(&access, elements);
  } else if (access.is_uniform && !access.is_a64 &&
             (access.element_count == 2 || access.element_count == 4) && !selector->emits_visa &&
             !gen_is_gen7(selector->target)) {
    load_by_channels(&access, elements);
  } else {
    load_elements(&access, elements);
  }
  if (access.element_count > value->components) {
    gen_selected(selector, value)->halves =
        arena_copy(&selector->context->arena, elements, access.element_count * sizeof *elements);
  }
  for (unsigned index = 0; index < value->components && access.element_count > value->components;
       index++) {
    elements[index] =
        gen_pack(selector, !access.is_uniform, elements[2 * index], elements[(2 * index) + 1]);
  }
  gen_selected(selector, value)->components = elements;
  gen_selected(selector, value)->place = elements[0];
}

static struct machine_operand stored_element(const struct access *access, unsigned index) {
  struct gen_selector *selector = access->selector;
  bool is_split = access->element_count > access->value->operand_count - 1;
  const struct ir_value *stored = ir_operand(access->value, 1 + (index >> is_split));
  enum gen_type type = element_type(access);
  struct machine_operand source =
      is_split ? gen_half_of(selector, stored, index % 2) : gen_source(selector, stored, type);
  if (!access->is_uniform) {
    return gen_whole(selector, source, type, true);
  }
  struct machine_operand payload = new_registers(selector, dwords_per_element(access), type);
  gen_emit_move(selector, payload, source);
  return payload;
}

static void select_store(struct gen_selector *selector, const struct ir_value *value) {
  struct access access = describe_access(selector, value);
  unsigned most = MOST_DWORDS_PER_MESSAGE / dwords_per_element(&access);
  for (unsigned first = 0; first < access.element_count; first += most) {
    unsigned count = MIN(access.element_count - first, most);
    struct machine_operand parts[1 + MOST_DWORDS_PER_MESSAGE];
    for (unsigned index = 0; index < count; index++) {
      parts[1 + index] = stored_element(&access, first + index);
    }
    send_elements(&access, first, count, parts, (struct gen_operation){0});
  }
}

// Returns how many parts they are. With 64-bit addresses a message has only eight lanes, and wants
// both their operands together.
static unsigned atomic_operands(const struct access *access, unsigned count,
                                struct machine_operand *parts) {
  struct gen_selector *selector = access->selector;
  enum gen_type type = gen_container_type(access->value);
  for (unsigned index = 0; index < count; index++) {
    parts[index] = gen_source(selector, ir_operand(access->value, count - index), type);
    parts[index] = access->is_a64 ? parts[index] : gen_whole(selector, parts[index], type, true);
  }
  if (access->is_a64 && count) {
    parts[0] = gen_collect_by_eights(selector, parts, NULL, count, type);
    return 1;
  }
  return count;
}

static void select_atomic(struct gen_selector *selector, const struct ir_value *value) {
  static const enum gen_atomic operations[IR_ATOMIC_COUNT] = {
      [IR_ATOMIC_ADD] = GEN_ATOMIC_ADD,
      [IR_ATOMIC_SUBTRACT] = GEN_ATOMIC_SUBTRACT,
      [IR_ATOMIC_AND] = GEN_ATOMIC_AND,
      [IR_ATOMIC_OR] = GEN_ATOMIC_OR,
      [IR_ATOMIC_XOR] = GEN_ATOMIC_XOR,
      [IR_ATOMIC_MINIMUM_SIGNED] = GEN_ATOMIC_SIGNED_MIN,
      [IR_ATOMIC_MINIMUM_UNSIGNED] = GEN_ATOMIC_UNSIGNED_MIN,
      [IR_ATOMIC_MAXIMUM_SIGNED] = GEN_ATOMIC_SIGNED_MAX,
      [IR_ATOMIC_MAXIMUM_UNSIGNED] = GEN_ATOMIC_UNSIGNED_MAX,
      [IR_ATOMIC_EXCHANGE] = GEN_ATOMIC_MOVE,
      [IR_ATOMIC_COMPARE_EXCHANGE] = GEN_ATOMIC_COMPARE_WRITE,
  };
  struct access access = describe_place(selector, value);
  REQUIRE(selector->context, access.is_a64 || value->bits == 32);
  selector->description->zebin->has_global_atomics |=
      ir_address_bits(value->attributes.space) == 64;
  struct gen_message message = {GEN_MESSAGE_ATOMIC, operations[value->attributes.index],
                                .element_size = value->bits / 8,
                                .has_result = selector->shared.use_counts[value->id] > 0};
  struct gen_operation send = {.details = {.most_lanes = access.is_a64 ? 8 : 0}};
  struct machine_operand parts[3] = {lane_addresses(&access, 0)};
  const struct ir_value *operand = ir_operand(value, 1);
  bool adds = message.atomic == GEN_ATOMIC_ADD;
  if ((adds || message.atomic == GEN_ATOMIC_SUBTRACT) &&
      (ir_equals_constant(operand, 1) || ir_equals_constant(operand, -1))) {
    message.atomic =
        adds == ir_equals_constant(operand, 1) ? GEN_ATOMIC_INCREMENT : GEN_ATOMIC_DECREMENT;
  }
  gen_set_payloads(
      selector, &send, parts,
      1 + atomic_operands(&access, gen_atomic_source_count(message.atomic), parts + 1));
  if (message.has_result) {
    send.result = gen_result(selector, value, gen_container_type(value));
  }
  emit_send(&access, message, send);
}

// A barrier does not wait for earlier writes, so it needs a fence before it.
static void select_synchronization(struct gen_selector *selector, const struct ir_value *value) {
  struct gen_operation operation = {GEN_SEQUENCE_FENCE, .flags = MACHINE_EFFECT,
                                    .writes = MACHINE_GLOBAL_MEMORY | MACHINE_LOCAL_MEMORY};
  unsigned fenced =
      value->attributes.index & (IR_FENCE_GLOBAL | IR_FENCE_IMAGE |
                                 (gen_has_local_fence(selector->target) ? IR_FENCE_LOCAL : 0));
  if (fenced) {
    operation.details.number = fenced;
    gen_emit(selector, &operation);
  } else if (value->opcode == IR_FENCE) {
    operation.opcode = GEN_SEQUENCE_KEEP_ORDER;
    gen_emit(selector, &operation);
  }
  if (value->opcode == IR_BARRIER) {
    operation.opcode = GEN_SEQUENCE_BARRIER;
    gen_emit(selector, &operation);
  }
}

// Local memory has no block message before Gen11, so there each lane moves its own dword.
static void select_block_access(struct gen_selector *selector, const struct ir_value *value) {
  struct gen_message message = {.is_write = value->opcode == IR_BLOCK_WRITE};
  struct gen_operation send = {0};
  REQUIRE(selector->context, value->attributes.cluster == selector->description->lane_count &&
                                 value->attributes.cluster <= GEN_BANK_WIDTH);
  struct access access = describe_place(selector, value);
  struct machine_operand parts[2] = {0};
  if (message.is_write) {
    parts[1] = gen_whole(selector, gen_source(selector, ir_operand(value, 1), GEN_TYPE_D),
                         GEN_TYPE_D, true);
  } else {
    send.result = gen_result(selector, value, GEN_TYPE_D);
  }
  if (value->attributes.space == IR_SPACE_LOCAL) {
    struct machine_operand first = uniform_address(&access, 0, 1, 0);
    struct machine_operand offsets = gen_temporary(selector, true, GEN_TYPE_D);
    parts[0] = gen_temporary(selector, true, GEN_TYPE_D);
    gen_emit(selector,
             &(struct gen_operation){GEN_SEQUENCE_LANE_ID, .result = offsets,
                                     .details = {.number = 4}, .flags = MACHINE_REMATERIALIZABLE});
    gen_emit(selector,
             &(struct gen_operation){GEN_ADD, .result = parts[0], .sources = {offsets, first}});
    gen_set_payloads(selector, &send, parts, 1 + message.is_write);
    message.component_mask = 1;
  } else {
    message.kind = GEN_MESSAGE_BLOCK;
    message.has_header = true;
    message.block_size = 4 * value->attributes.cluster;
    send.details.is_uniform = true;
    send.sources[0] = block_header(&access, &message);
    send.sources[1] = parts[1];
  }
  emit_send(&access, message, send);
}

bool gen_select_memory(struct gen_selector *selector, const struct ir_value *value) {
  switch (value->opcode) {
  case IR_OBJECT_ADDRESS:
    gen_emit(selector, &(struct gen_operation){GEN_SEQUENCE_OBJECT_ADDRESS,
                                               .result = gen_result(selector, value, GEN_TYPE_UQ),
                                               .details = {.object = value->attributes.object},
                                               .flags = MACHINE_REMATERIALIZABLE});
    break;
  case IR_LOAD:
    select_load(selector, value);
    break;
  case IR_STORE:
    select_store(selector, value);
    break;
  case IR_ATOMIC:
    select_atomic(selector, value);
    break;
  case IR_FENCE:
  case IR_BARRIER:
    select_synchronization(selector, value);
    break;
  case IR_BLOCK_READ:
  case IR_BLOCK_WRITE:
    select_block_access(selector, value);
    break;
  default:
    return false;
  }
  return true;
}

// Loads, stores, atomics, fences and barriers.
#include "backend/amdgpu/selector.h"

#include "ir/control_flow.h"
#include "isa/amdgpu/counters.h"

enum { GLOBAL_LATENCY = 320, LOCAL_LATENCY = 64, SCALAR_LATENCY = 48 };

// The widths of the instructions' offset fields, without any sign bit.
enum { LOCAL_OFFSET_BITS = 16, SCALAR_OFFSET_BITS = 20 };

enum { SUM_LIFETIME = 64 }; // in IR instructions

static unsigned state_of(enum ir_space space) {
  return space == IR_SPACE_LOCAL     ? MACHINE_LOCAL_MEMORY
         : space == IR_SPACE_PRIVATE ? MACHINE_PRIVATE_MEMORY
         : space == IR_SPACE_GLOBAL  ? MACHINE_GLOBAL_MEMORY
                                     : 0;
}

static struct amdgpu_source add_wide(struct amdgpu_selector *selector, struct amdgpu_source base,
                                     int64_t addend) {
  struct amdgpu_source constant = amdgpu_wide_constant(addend);
  struct amdgpu_pair sum = amdgpu_carry_chain(
      selector, IR_ADD, (struct amdgpu_pair){amdgpu_part(base, 0, 1), amdgpu_part(base, 1, 1)},
      (struct amdgpu_pair){amdgpu_part(constant, 0, 1), amdgpu_part(constant, 1, 1)});
  return amdgpu_collect(selector,
                        amdgpu_in_vgprs(selector, base) ? AMDGPU_VECTOR_FILE : AMDGPU_SCALAR_FILE,
                        (struct amdgpu_source[]){sum.low, sum.high}, 2);
}

static struct amdgpu_source shared_sum(struct amdgpu_selector *selector, struct amdgpu_source base,
                                       int64_t amount) {
  struct amdgpu_recent_sum *recent = &selector->sums[base.value % ARRAY_LENGTH(selector->sums)];
  if (recent->block != selector->base.cursor.block ||
      selector->position - recent->position > SUM_LIFETIME || recent->amount != amount ||
      !amdgpu_is_same(recent->base, base)) {
    *recent = (struct amdgpu_recent_sum){
        .base = base,
        .amount = amount,
        .block = selector->base.cursor.block,
        .sum = base.size == 2 ? add_wide(selector, base, amount)
                              : amdgpu_integer(selector, IR_ADD, base, amdgpu_constant(amount))};
  }
  recent->position = selector->position;
  return recent->sum;
}

// Adds part of the offset to the registers.
static void absorb(struct amdgpu_selector *selector, struct amdgpu_address *address,
                   int64_t amount) {
  struct amdgpu_source *base = address->scalar.size ? &address->scalar : &address->vector;
  if (amount == 0) {
    return;
  }
  address->offset -= amount;
  if (amdgpu_is_constant(*base)) {
    base->constant = (base->constant + amount) & low_bits(32 * base->size);
  } else {
    *base = shared_sum(selector, *base, amount);
  }
}

// Leaves an offset from 0 to below 2^bits.
static void limit_offset(struct amdgpu_selector *selector, struct amdgpu_address *address,
                         unsigned bits) {
  bool is_wide = ir_address_bits(address->space) == 64;
  // A local address may wrap, so neighbours below it can share the lowest inline constant.
  enum { LOWEST_INLINE = -16 };
  bool is_just_below = address->space == IR_SPACE_LOCAL && address->offset >= LOWEST_INLINE;
  absorb(selector, address,
         address->offset >= 0 || is_wide ? (int64_t)(address->offset & ~low_bits(bits))
         : is_just_below                 ? LOWEST_INLINE
                                         : address->offset);
}

// A scratch address is unsigned and its sum with the offset does not wrap, so a pointer that may be
// negative takes in the offset. Later accesses at higher offsets start from that sum.
static void rebase_on_anchor(struct amdgpu_selector *selector, const struct ir_value *access,
                             struct amdgpu_address *address) {
  const struct ir_value *pointer = ir_operand(access, 0);
  struct amdgpu_anchor *anchor = pointer->block ? selector->places[pointer->id].anchor : NULL;
  struct amdgpu_source *base = address->scalar.size ? &address->scalar : &address->vector;
  bool is_near =
      anchor && (anchor->offset == 0 ? ir_dominates(anchor->block, access->block)
                                     : anchor->block == access->block &&
                                           selector->position - anchor->position <= SUM_LIFETIME);
  if (is_near && address->offset >= anchor->offset) {
    *base = anchor->sum;
    address->offset -= anchor->offset;
    anchor->position = selector->position;
    return;
  }
  int64_t offset = address->offset;
  absorb(selector, address, offset);
  if (pointer->block && !(is_near && anchor->offset == 0)) {
    struct amdgpu_anchor made = {
        .block = access->block, .sum = *base, .offset = offset, .position = selector->position};
    selector->places[pointer->id].anchor =
        arena_copy(&selector->context->arena, &made, sizeof made);
  }
}

static struct amdgpu_address address_of(struct amdgpu_selector *selector,
                                        const struct ir_value *access) {
  const struct ir_value *pointer = ir_operand(access, 0);
  struct amdgpu_address address = {.space = access->attributes.space,
                                   .offset = sign_extend(access->attributes.offset, pointer->bits),
                                   .alignment = access->attributes.alignment,
                                   .is_volatile = access->flags & IR_VOLATILE};
  for (unsigned side = 0; side < 2 && pointer->bits == 64 && pointer->opcode == IR_ADD; side++) {
    const struct ir_value *index = ir_operand(pointer, 1 - side);
    if (amdgpu_is_scalar(selector, ir_operand(pointer, side)) && !ir_is_constant(index) &&
        ir_fits_unsigned(&selector->ranges, index, 32)) {
      address.scalar = amdgpu_operand_of(selector, pointer, side);
      address.vector = amdgpu_half_of(selector, index, 0);
      address.has_aligned_parts = ir_range_of(&selector->ranges, index).possible_ones % 4 == 0;
      return address;
    }
  }
  *(amdgpu_is_scalar(selector, pointer) ? &address.scalar : &address.vector) =
      amdgpu_source_of(selector, pointer);
  if (pointer->bits == 32 && amdgpu_is_constant(address.scalar)) {
    address.offset = (uint32_t)(address.offset + address.scalar.constant);
    address.scalar.constant = 0;
  } else if (address.space == IR_SPACE_PRIVATE &&
             ir_range_of(&selector->ranges, pointer).signed_minimum < 0) {
    rebase_on_anchor(selector, access, &address);
  }
  return address;
}

// Fills in all but the data. `offset_bits` is for local memory.
static struct amdgpu_operation access_at(struct amdgpu_selector *selector,
                                         struct amdgpu_address address, unsigned offset_bits) {
  struct amdgpu_operation operation = {0};
  unsigned flat_bits = amdgpu_flat_offset_bits(selector->target);
  if (address.space == IR_SPACE_LOCAL) {
    limit_offset(selector, &address, offset_bits);
    address.vector = address.scalar.size ? address.scalar : address.vector;
    address.scalar.size = 0;
  } else if (address.space == IR_SPACE_PRIVATE) {
    limit_offset(selector, &address, flat_bits);
    operation.details.format = AMDGPU_SCRATCH;
    selector->compilation->accesses_scratch = true;
    if (amdgpu_is_rdna(selector->target) && amdgpu_is_zero(address.scalar)) {
      address.scalar.size = 0; // the offset alone will do
    }
  } else {
    if (address.offset != sign_extend(address.offset, flat_bits + 1)) {
      limit_offset(selector, &address, flat_bits);
    }
    address.vector = address.vector.size ? address.vector : amdgpu_constant(0);
    operation.details.format = AMDGPU_GLOBAL;
  }
  if (address.vector.size) {
    operation.sources[AMDGPU_ADDRESS] =
        amdgpu_in_file(selector, AMDGPU_VECTOR_FILE, address.vector);
  }
  if (address.scalar.size) {
    operation.sources[AMDGPU_BASE] = amdgpu_in_file(selector, AMDGPU_SCALAR_FILE, address.scalar);
  }
  operation.details.immediate = (int32_t)address.offset;
  return operation;
}

// LDS moves 8 bytes only from a multiple of 8, and more only from a multiple of 16. Otherwise an
// instruction with two addresses moves the halves.
static bool needs_two_offsets(struct amdgpu_address address, unsigned bytes) {
  return address.space == IR_SPACE_LOCAL && bytes > 4 && address.alignment < bytes;
}

static struct amdgpu_operation access_halves(struct amdgpu_selector *selector,
                                             struct amdgpu_address address, unsigned bytes) {
  int64_t unit = bytes / 2;
  if (address.offset % unit != 0 || address.offset % (256 * unit) == 255 * unit) {
    absorb(selector, &address, address.offset);
  }
  struct amdgpu_operation operation = access_at(selector, address, 8 + __builtin_ctzll(unit));
  int32_t first = operation.details.immediate / (int32_t)unit;
  operation.details.immediate = first | (first + 1) << 8;
  return operation;
}

struct amdgpu_source amdgpu_load(struct amdgpu_selector *selector, struct amdgpu_address address,
                                 unsigned bytes, bool is_signed) {
  // By bytes: flat and LDS, then their sign-extending forms.
  static const uint16_t opcodes[17][4] = {
      [1] = {AMDGPU_FLAT_LOAD_UBYTE, AMDGPU_DS_READ_U8, AMDGPU_FLAT_LOAD_SBYTE, AMDGPU_DS_READ_I8},
      [2] = {AMDGPU_FLAT_LOAD_USHORT, AMDGPU_DS_READ_U16, AMDGPU_FLAT_LOAD_SSHORT,
             AMDGPU_DS_READ_I16},
      [4] = {AMDGPU_FLAT_LOAD_DWORD, AMDGPU_DS_READ_B32},
      [8] = {AMDGPU_FLAT_LOAD_DWORDX2, AMDGPU_DS_READ_B64},
      [12] = {AMDGPU_FLAT_LOAD_DWORDX3, AMDGPU_DS_READ_B96},
      [16] = {AMDGPU_FLAT_LOAD_DWORDX4, AMDGPU_DS_READ_B128},
  };
  bool is_local = address.space == IR_SPACE_LOCAL;
  struct amdgpu_operation load;
  if (needs_two_offsets(address, bytes)) {
    load = access_halves(selector, address, bytes);
    load.opcode = bytes == 8 ? AMDGPU_DS_READ2_B32 : AMDGPU_DS_READ2_B64;
  } else {
    load = access_at(selector, address, LOCAL_OFFSET_BITS);
    load.opcode = opcodes[bytes][is_local + (is_signed && bytes < 4 ? 2 : 0)];
  }
  load.reads = state_of(address.space);
  load.latency = is_local ? LOCAL_LATENCY : GLOBAL_LATENCY;
  if (address.is_volatile) {
    load.writes = load.reads;
    // Past the caches that only some of the device shares. RDNA2 has a bit for each of its two.
    bool has_two_bits = amdgpu_is_rdna(selector->target) && !amdgpu_is_rdna3(selector->target);
    load.details.flags = is_local ? 0 : AMDGPU_GLC | (has_two_bits ? AMDGPU_DLC : 0);
  }
  return amdgpu_emit(selector, &load);
}

void amdgpu_store(struct amdgpu_selector *selector, struct amdgpu_address address, unsigned bytes,
                  struct amdgpu_source data) {
  static const uint16_t opcodes[17][2] = {
      [1] = {AMDGPU_FLAT_STORE_BYTE, AMDGPU_DS_WRITE_B8},
      [2] = {AMDGPU_FLAT_STORE_SHORT, AMDGPU_DS_WRITE_B16},
      [4] = {AMDGPU_FLAT_STORE_DWORD, AMDGPU_DS_WRITE_B32},
      [8] = {AMDGPU_FLAT_STORE_DWORDX2, AMDGPU_DS_WRITE_B64},
      [12] = {AMDGPU_FLAT_STORE_DWORDX3, AMDGPU_DS_WRITE_B96},
      [16] = {AMDGPU_FLAT_STORE_DWORDX4, AMDGPU_DS_WRITE_B128},
  };
  data = amdgpu_in_file(selector, AMDGPU_VECTOR_FILE, data);
  struct amdgpu_operation store;
  if (needs_two_offsets(address, bytes)) {
    store = access_halves(selector, address, bytes);
    store.opcode = bytes == 8 ? AMDGPU_DS_WRITE2_B32 : AMDGPU_DS_WRITE2_B64;
    store.sources[AMDGPU_SECOND_DATA] = amdgpu_part(data, data.size / 2, data.size / 2);
    data.size /= 2;
  } else {
    store = access_at(selector, address, LOCAL_OFFSET_BITS);
    store.opcode = opcodes[bytes][address.space == IR_SPACE_LOCAL];
  }
  store.sources[AMDGPU_DATA] = data;
  store.writes = state_of(address.space);
  store.reads = address.is_volatile ? store.writes : 0;
  store.machine_flags = MACHINE_EFFECT;
  amdgpu_emit(selector, &store);
}

struct amdgpu_source amdgpu_scalar_load(struct amdgpu_selector *selector,
                                        struct amdgpu_address address, unsigned dwords,
                                        unsigned reads) {
  // The scalar unit drops the low two bits of the base and of the offset separately.
  if (address.offset < 0 || address.offset % 4 != 0) {
    absorb(selector, &address, address.offset);
  }
  limit_offset(selector, &address, SCALAR_OFFSET_BITS);
  struct amdgpu_source index = address.vector.size
                                   ? amdgpu_in_file(selector, AMDGPU_SCALAR_FILE, address.vector)
                                   : address.vector;
  return amdgpu_emit(
      selector,
      &(struct amdgpu_operation){
          .opcode = AMDGPU_S_LOAD_DWORD + __builtin_ctz(dwords),
          .sources[AMDGPU_BASE] = amdgpu_in_file(selector, AMDGPU_SCALAR_FILE, address.scalar),
          .sources[AMDGPU_SCALAR_OFFSET] = index,
          .details = {.immediate = (int32_t)address.offset, .flags = AMDGPU_OFFSET_ENABLE},
          .reads = reads,
          .latency = SCALAR_LATENCY});
}

// How many of the remaining dwords one vector instruction moves.
static unsigned vector_piece(struct amdgpu_address address, unsigned dwords) {
  if (address.space != IR_SPACE_LOCAL || address.alignment >= 16) {
    return MIN(dwords, 4);
  }
  return dwords >= 4 && address.alignment == 8 ? 4 : MIN(dwords, 2);
}

static void advance(struct amdgpu_address *address, unsigned dwords) {
  address->offset += 4 * dwords;
  address->alignment = MIN(address->alignment, 4U << __builtin_ctz(dwords));
}

// The scalar cache never sees vector stores, so it serves only what the launch has not written.
static bool can_load_scalar(const struct ir_value *load) {
  enum ir_space space = load->attributes.space;
  return !load->is_divergent && load->bits >= 32 && !(load->flags & IR_VOLATILE) &&
         (space == IR_SPACE_CONSTANT || (space == IR_SPACE_GLOBAL && (load->flags & IR_INVARIANT)));
}

static void select_load(struct amdgpu_selector *selector, const struct ir_value *load) {
  struct amdgpu_address address = address_of(selector, load);
  if (load->bits < 32) {
    amdgpu_define(
        selector, load,
        amdgpu_load(selector, address, load->bits / 8, amdgpu_loads_signed(selector, load)));
    return;
  }
  bool is_scalar = can_load_scalar(load);
  if (is_scalar && address.vector.size && !address.has_aligned_parts) {
    address.vector.size = 0;
    address.scalar =
        amdgpu_in_file(selector, AMDGPU_SCALAR_FILE, amdgpu_operand_of(selector, load, 0));
  }
  unsigned size = amdgpu_size_of(selector, load);
  struct amdgpu_source *parts =
      ARENA_ARRAY(&selector->context->arena, struct amdgpu_source, load->components);
  for (unsigned index = 0; index < load->components; index++) {
    parts[index].size = size;
  }
  for (unsigned done = 0; done < load->components;) {
    unsigned dwords = (load->components - done) * size;
    dwords = is_scalar ? 1U << floor_log2(MIN(dwords, 16)) : vector_piece(address, dwords);
    struct amdgpu_source tuple =
        is_scalar ? amdgpu_scalar_load(selector, address, dwords, state_of(address.space))
                  : amdgpu_load(selector, address, 4 * dwords, false);
    amdgpu_split(selector, tuple, parts + done, dwords / size);
    advance(&address, dwords);
    done += dwords / size;
  }
  if (load->components == 1) {
    amdgpu_define(selector, load, parts[0]);
  } else {
    selector->places[load->id].parts = parts;
  }
}

static void select_store(struct amdgpu_selector *selector, const struct ir_value *store) {
  struct amdgpu_address address = address_of(selector, store);
  const struct ir_value *first = ir_operand(store, 1);
  if (first->bits < 32) {
    amdgpu_store(selector, address, first->bits / 8, amdgpu_source_of(selector, first));
    return;
  }
  unsigned size = amdgpu_size_of(selector, first);
  for (unsigned next = 1; next < store->operand_count;) {
    unsigned dwords = vector_piece(address, (store->operand_count - next) * size);
    struct amdgpu_source parts[4] = {0};
    unsigned count = dwords / size;
    for (unsigned index = 0; index < count; index++) {
      parts[index] = amdgpu_operand_of(selector, store, next++);
    }
    amdgpu_store(selector, address, 4 * dwords,
                 count == 1 ? parts[0]
                            : amdgpu_collect(selector, AMDGPU_VECTOR_FILE, parts, count));
    advance(&address, dwords);
  }
}

#define ATOMIC_ROW(flat, local, type)                                                              \
  {{AMDGPU_FLAT_ATOMIC_##flat, AMDGPU_FLAT_ATOMIC_##flat##_X2},                                    \
   {AMDGPU_DS_##local##_RTN_##type##32, AMDGPU_DS_##local##_RTN_##type##64},                       \
   {AMDGPU_DS_##local##_##type##32, AMDGPU_DS_##local##_##type##64}}

// By whether it is 64 bits wide.
static const struct atomic_row {
  uint16_t global[2];
  uint16_t local[2];
  uint16_t local_without_result[2];
} atomics[IR_ATOMIC_COUNT] = {
    [IR_ATOMIC_ADD] = ATOMIC_ROW(ADD, ADD, U),
    [IR_ATOMIC_SUBTRACT] = ATOMIC_ROW(SUB, SUB, U),
    [IR_ATOMIC_AND] = ATOMIC_ROW(AND, AND, B),
    [IR_ATOMIC_OR] = ATOMIC_ROW(OR, OR, B),
    [IR_ATOMIC_XOR] = ATOMIC_ROW(XOR, XOR, B),
    [IR_ATOMIC_MINIMUM_SIGNED] = ATOMIC_ROW(SMIN, MIN, I),
    [IR_ATOMIC_MINIMUM_UNSIGNED] = ATOMIC_ROW(UMIN, MIN, U),
    [IR_ATOMIC_MAXIMUM_SIGNED] = ATOMIC_ROW(SMAX, MAX, I),
    [IR_ATOMIC_MAXIMUM_UNSIGNED] = ATOMIC_ROW(UMAX, MAX, U),
    [IR_ATOMIC_COMPARE_EXCHANGE] = ATOMIC_ROW(CMPSWAP, CMPST, B),
    [IR_ATOMIC_EXCHANGE] = {{AMDGPU_FLAT_ATOMIC_SWAP, AMDGPU_FLAT_ATOMIC_SWAP_X2},
                            {AMDGPU_DS_WRXCHG_RTN_B32, AMDGPU_DS_WRXCHG_RTN_B64},
                            {AMDGPU_DS_WRXCHG_RTN_B32, AMDGPU_DS_WRXCHG_RTN_B64}},
};

static void select_atomic(struct amdgpu_selector *selector, const struct ir_value *value) {
  const struct atomic_row *row = &atomics[value->attributes.index];
  bool is_used = selector->base.use_counts[value->id] > 0;
  bool compares = value->attributes.index == IR_ATOMIC_COMPARE_EXCHANGE;
  struct amdgpu_source data[] = {amdgpu_operand_of(selector, value, 1),
                                 compares ? amdgpu_operand_of(selector, value, 2)
                                          : (struct amdgpu_source){0}};
  struct amdgpu_operation atomic =
      access_at(selector, address_of(selector, value), LOCAL_OFFSET_BITS);
  if (value->attributes.space == IR_SPACE_LOCAL) {
    atomic.opcode = (is_used ? row->local : row->local_without_result)[value->bits == 64];
    // ds_cmpst takes the expected value first, where the global instruction takes it second.
    if (compares) {
      atomic.sources[AMDGPU_SECOND_DATA] = amdgpu_in_file(selector, AMDGPU_VECTOR_FILE, data[0]);
      data[0] = data[1];
    }
  } else {
    atomic.opcode = row->global[value->bits == 64];
    atomic.details.flags = is_used ? AMDGPU_GLC : 0;
    data[0] = compares ? amdgpu_collect(selector, AMDGPU_VECTOR_FILE, data, 2) : data[0];
  }
  atomic.sources[AMDGPU_DATA] = amdgpu_in_file(selector, AMDGPU_VECTOR_FILE, data[0]);
  atomic.reads = atomic.writes = state_of(value->attributes.space);
  atomic.machine_flags = MACHINE_EFFECT;
  amdgpu_define(selector, value, amdgpu_emit(selector, &atomic));
}

static void emit_ordering(struct amdgpu_selector *selector, enum amdgpu_opcode opcode,
                          int32_t immediate) {
  enum { SHARED = MACHINE_GLOBAL_MEMORY | MACHINE_LOCAL_MEMORY };
  amdgpu_emit(selector, &(struct amdgpu_operation){.opcode = opcode,
                                                   .details.immediate = immediate,
                                                   .machine_flags = MACHINE_EFFECT,
                                                   .reads = SHARED,
                                                   .writes = SHARED});
}

// AMDGPUUsage's memory model. On GFX9 a work-group shares one vector cache that works in order, so
// only LDS needs a wait; other work-groups need a wait for memory, and this cache emptied. RDNA
// spreads a work-group over two compute units with a level-0 cache each, and the rest of the device
// is beyond a level-1 cache. s_barrier waits for nothing by itself, and is needless in a work-group
// of one wave.
static void select_fence(struct amdgpu_selector *selector, const struct ir_value *value) {
  const struct target *target = selector->target;
  unsigned fence = value->attributes.index;
  bool orders_memory = fence & (IR_FENCE_GLOBAL | IR_FENCE_IMAGE);
  bool has_other_waves = selector->kernel->largest_work_group > selector->wave_size;
  // One that some lanes may miss stays, so that the simulator can report it if they do.
  bool may_lack_lanes = selector->lanes[value->block->index].waiting != NULL;
  bool has_barrier = value->opcode == IR_BARRIER && (has_other_waves || may_lack_lanes);
  bool reaches_device = (fence & IR_FENCE_DEVICE) && orders_memory;
  bool leaves_unit = reaches_device || (amdgpu_is_rdna(target) && orders_memory && has_other_waves);
  // The texture unit may let a read pass an earlier write. A barrier before CDNA2 cannot back off
  // for a wave whose memory access is still to be retried.
  bool waits_for_memory = leaves_unit || (fence & IR_FENCE_IMAGE) ||
                          (has_barrier && target->instruction_set < TARGET_GFX90A);
  struct amdgpu_wait wait = {0};
  wait.counts[AMDGPU_VM_COUNTER] =
      waits_for_memory ? 0 : amdgpu_no_wait(target).counts[AMDGPU_VM_COUNTER];
  emit_ordering(selector, AMDGPU_S_WAITCNT, amdgpu_pack_wait(target, wait));
  if (waits_for_memory && amdgpu_is_rdna(target)) {
    emit_ordering(selector, AMDGPU_S_WAITCNT_VSCNT, 0);
  }
  if (has_barrier) {
    emit_ordering(selector, AMDGPU_S_BARRIER, 0);
  }
  if (reaches_device) {
    emit_ordering(selector,
                  amdgpu_is_rdna(target) ? AMDGPU_BUFFER_GL1_INV : AMDGPU_BUFFER_WBINVL1_VOL, 0);
  }
  if (leaves_unit && amdgpu_is_rdna(target)) {
    emit_ordering(selector, AMDGPU_BUFFER_GL0_INV, 0);
  }
}

void amdgpu_select_memory(struct amdgpu_selector *selector, const struct ir_value *value) {
  switch (value->opcode) {
  case IR_LOAD:
    select_load(selector, value);
    break;
  case IR_STORE:
    select_store(selector, value);
    break;
  case IR_ATOMIC:
    select_atomic(selector, value);
    break;
  default:
    select_fence(selector, value);
    break;
  }
}

// How each format of vector memory instruction forms its addresses.
#include "sim/amdgpu/descriptors.h"
#include "sim/amdgpu/masks.h"
#include "sim/amdgpu/transfer.h"

static uint32_t *rows_or_null(const struct wave *wave, struct amdgpu_operand operand) {
  return operand.size ? vector_row(wave, operand.code) : NULL;
}

ALWAYS_INLINE struct access begin_access(struct wave *wave, const struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  const struct transfer *transfer = &operation->transfer;
  struct access access = {
      .operation = operation,
      .transfer = transfer,
      .direction = amdgpu_has(instruction->opcode, AMDGPU_LOADS) ? SIM_READ : SIM_WRITE,
      .is_atomic = amdgpu_has(instruction->opcode, AMDGPU_ATOMIC),
      .data = rows_or_null(wave, instruction->sources[AMDGPU_DATA]),
      .result = rows_or_null(wave, instruction->destination),
  };
  if (access.is_atomic && (transfer->atomic == SIM_ATOMIC_COMPARE_EXCHANGE ||
                           transfer->atomic == SIM_ATOMIC_FLOAT_COMPARE_EXCHANGE)) {
    // DS takes the expected value first, and the others take it second.
    if (instruction->format == AMDGPU_DS) {
      access.expected = access.data;
      access.data = vector_row(wave, instruction->sources[AMDGPU_SECOND_DATA].code);
    } else {
      access.expected = access.data + transfer->size / sizeof(uint32_t) * WAVE_LANES;
    }
  }
  wave->thread->statistics.memory_requests++;
  sim_amdgpu_issue(wave, operation);
  return access;
}

// The sum wraps at 32 bits. Without a row, it is the offset alone.
ALWAYS_INLINE void add_offset(const struct wave *wave, const uint32_t *row, uint32_t offset,
                              uint32_t *offsets) {
  static const lane_row zeros;
  row = row ? row : zeros;
  for (size_t first = 0; first < wave->lane_count; first += HALF_WAVE) {
    FIRST_LANES (lane, HALF_WAVE) {
      offsets[first + lane] = row[first + lane] + offset;
    }
  }
}

// Takes 64-bit addresses in batches, of those that lie within 2 GiB of one of them.
ALWAYS_INLINE void access_by_pairs(size_t count, struct wave *wave, const struct access *access,
                                   const uint32_t *rows, int64_t offset, uint64_t lanes) {
  while (lanes) {
    uint64_t base = lane_pair(rows, __builtin_ctzll(lanes)) - (UINT64_C(1) << 31);
    lane_row offsets;
    lane_row are_near;
    FIRST_LANES (lane, count) {
      offsets[lane] = rows[lane] - (uint32_t)base;
      are_near[lane] =
          rows[lane + WAVE_LANES] - (rows[lane] < (uint32_t)base) == (uint32_t)(base >> 32);
    }
    uint64_t near = gather_mask(count, are_near) & lanes;
    sim_amdgpu_access_global(wave, access, base + offset, offsets, near);
    lanes &= ~near;
  }
}

SIM_VECTORIZED static void access_anywhere(struct wave *wave, const struct access *access,
                                           const uint32_t *rows, int64_t offset, uint64_t lanes) {
  FOR_WAVE_SIZE(wave, access_by_pairs, wave, access, rows, offset, lanes);
}

static const uint32_t *address_rows(const struct wave *wave, const struct operation *operation) {
  return rows_or_null(wave, operation->instruction.sources[AMDGPU_ADDRESS]);
}

SIM_VECTORIZED static void execute_local(struct wave *wave, const struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  struct access access = begin_access(wave, operation);
  const uint32_t *row = address_rows(wave, operation);
  uint32_t scale = operation->transfer.offset_scale * operation->transfer.size;
  uint32_t offsets = instruction->immediate & 0xffff;
  uint64_t lanes = active_lanes(wave);
  lane_row first;
  if (!scale) {
    add_offset(wave, row, offsets, first);
    sim_amdgpu_access_local(wave, &access, first, lanes);
    return;
  }
  lane_row second;
  add_offset(wave, row, (offsets & 0xff) * scale, first);
  add_offset(wave, row, (offsets >> 8) * scale, second);
  sim_amdgpu_access_local(wave, &access, first, lanes);
  access.data = rows_or_null(wave, instruction->sources[AMDGPU_SECOND_DATA]);
  if (access.result) {
    access.result += operation->transfer.size / sizeof(uint32_t) * WAVE_LANES;
  }
  wave->thread->is_at_second_address = true;
  sim_amdgpu_access_local(wave, &access, second, lanes);
  wave->thread->is_at_second_address = false;
}

void sim_amdgpu_execute_local(struct wave *wave, const struct operation *operation) {
  execute_local(wave, operation);
}

void sim_amdgpu_execute_global(struct wave *wave, const struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  struct access access = begin_access(wave, operation);
  if (!instruction->sources[AMDGPU_BASE].size) {
    access_anywhere(wave, &access, address_rows(wave, operation), instruction->immediate,
                    active_lanes(wave));
    return;
  }
  lane_row offsets;
  add_offset(wave, address_rows(wave, operation), 0, offsets);
  sim_amdgpu_access_global(
      wave, &access, source_64(wave, &operation->sources[AMDGPU_BASE]) + instruction->immediate,
      offsets, active_lanes(wave));
}

// Turns offsets from `base`, a swizzled address, into offsets in a lane's private memory.
static void access_scratch(struct wave *wave, const struct access *access, uint64_t base,
                           uint32_t *offsets, uint64_t lanes, const char *base_name) {
  uint64_t distance = base - SCRATCH_BASE - wave->scratch_offset;
  if (lanes && (distance & (wave->lane_count * sizeof(uint32_t) - 1) ||
                distance > (uint64_t)wave->private_size * wave->lane_count)) {
    sim_fault(wave->thread, SIM_NO_LANE, "%s 0x%llx does not point into this wave's private memory",
              base_name, (unsigned long long)base);
  }
  if (distance) {
    add_offset(wave, offsets, distance / wave->lane_count, offsets);
  }
  sim_amdgpu_access_private(wave, access, offsets, lanes);
}

static void access_flat_scratch(struct wave *wave, const struct access *access, uint32_t *offsets,
                                uint64_t lanes) {
  access_scratch(wave, access, scalar_pair(wave, wave->kernel->flat_scratch), offsets, lanes,
                 "FLAT_SCRATCH");
}

// RDNA3's registers are unsigned, so a negative one does not cancel an offset. It also swizzles
// wrongly when the two kinds of register carry out of their lowest two bits.
static void check_scratch_sum(const struct wave *wave, const struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  const uint32_t *row = address_rows(wave, operation);
  int64_t uniform =
      (int64_t)source_32(wave, &operation->sources[AMDGPU_BASE]) + instruction->immediate;
  bool has_both = row && instruction->sources[AMDGPU_BASE].size;
  EACH_LANE_OF (lane, row ? active_lanes(wave) : active_lanes(wave) & -active_lanes(wave)) {
    uint32_t own = row ? row[lane] : 0;
    bool wraps = uniform + own > UINT32_MAX;
    if (wraps || (has_both && (uniform & 3) + (own & 3) > 3)) {
      sim_fault(wave->thread, (int)lane, "'%s' %s", sim_amdgpu_describe(wave, operation),
                wraps ? "has an offset that wraps past 32 bits"
                      : "adds offsets that carry out of their lowest two bits");
    }
  }
}

void sim_amdgpu_execute_scratch(struct wave *wave, const struct operation *operation) {
  struct access access = begin_access(wave, operation);
  if (amdgpu_is_rdna3(wave->kernel->target)) {
    check_scratch_sum(wave, operation);
  }
  lane_row offsets;
  add_offset(wave, address_rows(wave, operation),
             source_32(wave, &operation->sources[AMDGPU_BASE]) + operation->instruction.immediate,
             offsets);
  access_flat_scratch(wave, &access, offsets, active_lanes(wave));
}

// The registers alone choose the aperture, before the instruction's offset is added.
void sim_amdgpu_execute_flat(struct wave *wave, const struct operation *operation) {
  struct access access = begin_access(wave, operation);
  const uint32_t *rows = address_rows(wave, operation);
  uint64_t lanes = active_lanes(wave);
  lane_row offsets;
  add_offset(wave, rows, operation->instruction.immediate, offsets);
  uint64_t local = 0;
  uint64_t private = 0;
  EACH_LANE_OF (lane, lanes) {
    uint32_t aperture = rows[WAVE_LANES + lane];
    local |= (uint64_t)(aperture == LOCAL_APERTURE >> 32) << lane;
    private |= (uint64_t)(aperture == PRIVATE_APERTURE >> 32) << lane;
  }
  access_anywhere(wave, &access, rows, operation->instruction.immediate, lanes & ~local & ~private);
  sim_amdgpu_access_local(wave, &access, offsets, local);
  access_flat_scratch(wave, &access, offsets, private);
}

static bool is_inside(struct buffer_descriptor buffer, uint32_t index, uint64_t end) {
  if (buffer.bounds == BOUNDS_BYTES) {
    return end <= buffer.record_count;
  }
  return (buffer.bounds == BOUNDS_NONE ? 0 : index) < buffer.record_count &&
         (buffer.bounds != BOUNDS_FIELDS || end <= buffer.stride);
}

// The hardware answers an access past a buffer's records with zeros; here it is a fault.
void sim_amdgpu_execute_buffer(struct wave *wave, const struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  struct access access = begin_access(wave, operation);
  struct buffer_descriptor buffer = unpack_buffer_descriptor(
      wave->kernel->target, &wave->scalars[instruction->sources[AMDGPU_BASE].code]);
  uint64_t base = buffer.base + source_32(wave, &operation->sources[AMDGPU_SCALAR_OFFSET]);
  const uint32_t *rows = address_rows(wave, operation);
  bool has_index = instruction->flags & AMDGPU_INDEX_ENABLE;
  bool has_offset = instruction->flags & AMDGPU_OFFSET_ENABLE;
  uint64_t lanes = active_lanes(wave);
  uint32_t addresses[2 * WAVE_LANES];
  add_offset(wave, has_offset ? rows + has_index * WAVE_LANES : NULL, instruction->immediate,
             addresses);
  if (lanes && (buffer.is_swizzled || buffer.adds_lane)) {
    if (!buffer.is_swizzled || !buffer.adds_lane || buffer.index_stride != wave->lane_count ||
        has_index) {
      sim_fault(wave->thread, SIM_NO_LANE,
                "'%s' has a swizzled descriptor that is not the one for private memory",
                sim_amdgpu_describe(wave, operation));
    }
    if (operation->transfer.size > sizeof(uint32_t)) {
      sim_fault(wave->thread, SIM_NO_LANE, "'%s' is wider than a swizzled buffer's elements",
                sim_amdgpu_describe(wave, operation));
    }
    access_scratch(wave, &access, base, addresses, lanes, "the scratch descriptor's address");
    return;
  }
  if (buffer.bounds == BOUNDS_BY_INSTRUCTION) {
    buffer.bounds = has_index && buffer.stride ? BOUNDS_RECORDS : BOUNDS_BYTES;
  } else if (buffer.bounds == BOUNDS_BYTES) {
    buffer.record_count -= MIN(base - buffer.base, buffer.record_count);
  }
  EACH_LANE_OF (lane, lanes) {
    if (!is_inside(buffer, has_index ? rows[lane] : 0,
                   (uint64_t)addresses[lane] + operation->transfer.size)) {
      sim_fault(wave->thread, (int)lane, "'%s' reaches past the %u records of its descriptor",
                sim_amdgpu_describe(wave, operation), buffer.record_count);
    }
    set_lane_pair(addresses, lane,
                  base + addresses[lane] + (has_index ? (uint64_t)rows[lane] * buffer.stride : 0));
  }
  access_anywhere(wave, &access, addresses, 0, lanes);
}

// Each kind of memory checks its addresses, and then one routine moves the data. The lanes are
// checked together, by their lowest and highest address; only where that fails is each judged and
// moved alone. ROCm runs with unaligned access enabled, so only an atomic must be aligned.
#include "sim/amdgpu/transfer.h"

#include "sim/access.h"
#include "sim/amdgpu/masks.h"

// A lane's bytes are at `origin` plus its offset, in the host's memory.
struct places {
  uintptr_t origin;
  const uint32_t *offsets;
  size_t stride;  // between the dwords of one lane
  bool is_shared; // with other host threads
  bool is_run;    // every lane of the wave takes part, each a dword after the last
};

ALWAYS_INLINE uint8_t *place_of(const struct places *places, size_t lane) {
  uintptr_t address = places->origin + places->offsets[lane];
  uint8_t *bytes;
  memcpy(&bytes, &address, sizeof bytes);
  return bytes;
}

static void load_small(const struct access *access, struct places places, uint64_t lanes) {
  const struct transfer *transfer = access->transfer;
  uint32_t sign = transfer->is_signed ? 1U << (transfer->size * 8 - 1) : 0;
  unsigned shift = transfer->part == PART_HIGH_HALF ? 16 : 0;
  uint32_t written = transfer->part == PART_WHOLE ? UINT32_MAX : 0xffffU << shift;
  bool is_short = transfer->size == 2;
  // Code for either state of SRAM ECC can count on neither.
  uint32_t kept = transfer->correction == TARGET_FEATURE_ON ? 0 : ~written;
  uint32_t spoilt = transfer->correction == TARGET_FEATURE_ANY ? 0xbaadbaad & ~written : 0;
  uint32_t *result = access->result;
  EACH_LANE_OF (lane, lanes) {
    const uint8_t *bytes = place_of(&places, lane);
    uint32_t value = ((bytes[0] | (is_short ? bytes[1] << 8 : 0)) ^ sign) - sign;
    result[lane] = ((result[lane] & kept) ^ spoilt) | (value << shift & written);
  }
}

static void store_small(const struct access *access, struct places places, uint64_t lanes) {
  unsigned shift = access->transfer->part == PART_HIGH_HALF ? 16 : 0;
  bool is_short = access->transfer->size == 2;
  const uint32_t *data = access->data;
  EACH_LANE_OF (lane, lanes) {
    uint16_t value = data[lane] >> shift;
    if (is_short) {
      memcpy(place_of(&places, lane), &value, sizeof value);
    } else {
      *place_of(&places, lane) = (uint8_t)value;
    }
  }
}

static void update(const struct access *access, struct places places, uint64_t lanes) {
  const struct transfer *transfer = access->transfer;
  bool is_wide = transfer->size == sizeof(uint64_t);
  // Counting in local memory is by far the commonest.
  if (!places.is_shared && !is_wide && !access->result && transfer->atomic == SIM_ATOMIC_ADD) {
    const uint32_t *data = access->data;
    EACH_LANE_OF (lane, lanes) {
      *(uint32_t *)place_of(&places, lane) += data[lane];
    }
    return;
  }
  EACH_LANE_OF (lane, lanes) {
    uint64_t operand = is_wide ? lane_pair(access->data, lane) : access->data[lane];
    uint64_t expected = !access->expected ? 0
                        : is_wide         ? lane_pair(access->expected, lane)
                                          : access->expected[lane];
    uint64_t old = (places.is_shared ? sim_atomic : sim_unshared_atomic)(
        place_of(&places, lane), transfer->size, transfer->atomic, operand, expected);
    if (access->result && is_wide) {
      set_lane_pair(access->result, lane, old);
    } else if (access->result) {
      access->result[lane] = (uint32_t)old;
    }
  }
}

ALWAYS_INLINE void move_dwords(const struct access *access, struct places places, uint64_t lanes,
                               size_t count) {
  if (access->direction == SIM_READ) {
    uint32_t *result = access->result;
    EACH_LANE_OF (lane, lanes) {
      const uint8_t *bytes = place_of(&places, lane);
#pragma GCC unroll 4
      for (size_t index = 0; index < count; index++) {
        memcpy(&result[index * WAVE_LANES + lane], bytes + index * places.stride, sizeof *result);
      }
    }
    return;
  }
  const uint32_t *data = access->data;
  EACH_LANE_OF (lane, lanes) {
    uint8_t *bytes = place_of(&places, lane);
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index++) {
      memcpy(bytes + index * places.stride, &data[index * WAVE_LANES + lane], sizeof *data);
    }
  }
}

SIM_VECTORIZED static void move_lanes(const struct access *access, const struct places *places,
                                      uint64_t lanes) {
  unsigned size = access->transfer->size;
  if (access->is_atomic) {
    update(access, *places, lanes);
  } else if (size == sizeof(uint32_t)) {
    move_dwords(access, *places, lanes, 1);
  } else if (size < sizeof(uint32_t)) {
    (access->direction == SIM_READ ? load_small : store_small)(access, *places, lanes);
  } else if (size == 2 * sizeof(uint32_t)) {
    move_dwords(access, *places, lanes, 2);
  } else if (size == 3 * sizeof(uint32_t)) {
    move_dwords(access, *places, lanes, 3);
  } else {
    move_dwords(access, *places, lanes, 4);
  }
}

ALWAYS_INLINE void move(size_t count, const struct access *access, const struct places *places,
                        uint64_t lanes) {
  unsigned size = access->transfer->size;
  if (!places->is_run || access->is_atomic ||
      (places->stride == ROW_BYTES ? size < sizeof(uint32_t) : size != sizeof(uint32_t))) {
    move_lanes(access, places, lanes);
    return;
  }
  for (size_t row = 0; row < size / sizeof(uint32_t); row++) {
    uint8_t *bytes = place_of(places, 0) + row * ROW_BYTES;
    if (access->direction == SIM_READ) {
      FIRST_LANES (lane, count) {
        memcpy(&access->result[row * WAVE_LANES + lane], bytes + lane * sizeof(uint32_t),
               sizeof(uint32_t));
      }
    } else {
      memcpy(bytes, access->data + row * WAVE_LANES, count * sizeof(uint32_t));
    }
  }
}

static void move_one(const struct access *access, struct places places, uint8_t *bytes,
                     size_t lane) {
  places.origin = (uintptr_t)bytes - places.offsets[lane];
  move_lanes(access, &places, UINT64_C(1) << lane);
}

// Of the offsets of the lanes that take part.
struct survey {
  uint32_t lowest;
  uint32_t highest;
  uint32_t differences; // the bits in which any differs from the first
  bool is_run;
};

ALWAYS_INLINE struct survey take_survey(size_t count, struct wave *wave, const uint32_t *offsets,
                                        uint64_t lanes) {
  uint32_t first = offsets[__builtin_ctzll(lanes)];
  bool is_whole = lanes == low_bits(count);
  uint32_t steps = !is_whole;
  for (uint32_t lane = 0; lane < count; lane++) {
    steps |= offsets[lane] - (first + lane * (uint32_t)sizeof(uint32_t));
  }
  if (!steps && offsets[count - 1] > first) {
    return (struct survey){.lowest = first,
                           .highest = offsets[count - 1],
                           .differences = -(uint32_t)sizeof(uint32_t),
                           .is_run = true};
  }
  const uint32_t *enabled = enabled_row(count, wave, lanes);
  struct survey survey = {.lowest = first, .highest = first};
  for (size_t lane = 0; lane < count; lane++) {
    uint32_t difference = (offsets[lane] ^ first) & enabled[lane];
    survey.lowest = MIN(survey.lowest, difference ^ first);
    survey.highest = MAX(survey.highest, difference ^ first);
    survey.differences |= difference;
  }
  return survey;
}

ALWAYS_INLINE bool are_allowed(struct sim_window window, uint64_t base, struct survey survey,
                               uint32_t size) {
  return sim_window_holds(window, base + survey.lowest, size) &&
         sim_window_holds(window, base + survey.highest, size) &&
         !(survey.differences & (window.alignment - 1));
}

static void access_one_by_one(const struct sim_thread *thread, const struct access *access,
                              uint64_t base, struct places places, uint64_t lanes) {
  unsigned size = access->transfer->size;
  EACH_LANE_OF (lane, lanes) {
    uint64_t address = base + places.offsets[lane];
    if (access->is_atomic) {
      sim_require_aligned(thread, (int)lane, address, size);
    }
    move_one(access, places,
             places.is_shared ? sim_global(thread, (int)lane, address, size, access->direction)
                              : sim_local(thread, (int)lane, address, size, access->direction),
             lane);
  }
}

ALWAYS_INLINE void access_extent(size_t count, struct wave *wave, const struct access *access,
                                 const struct sim_extent *extent, uint64_t base,
                                 const uint32_t *offsets, uint64_t lanes) {
  unsigned size = access->transfer->size;
  struct sim_window window = sim_allowed(wave->thread, extent, size, access->direction);
  window.alignment = MAX(window.alignment, access->is_atomic ? size : 1);
  if (access->is_atomic && wave->kernel->has_two_caches) {
    sim_amdgpu_publish_stores(wave);
  }
  struct survey survey = take_survey(count, wave, offsets, lanes);
  struct places places = {.origin = (uintptr_t)extent->bytes - extent->start + base,
                          .offsets = offsets,
                          .stride = sizeof(uint32_t),
                          .is_shared = extent->space == OBJECT_SPACE_GLOBAL,
                          .is_run = survey.is_run};
  if (are_allowed(window, base, survey, size)) {
    move(count, access, &places, lanes);
  } else {
    access_one_by_one(wave->thread, access, base, places, lanes);
  }
}

// The lanes nearly always share the first one's buffer.
SIM_VECTORIZED static void access_buffer(struct wave *wave, const struct access *access,
                                         uint64_t base, const uint32_t *offsets, uint64_t lanes) {
  struct sim_extent extent =
      sim_global_extent(wave->thread, base + offsets[__builtin_ctzll(lanes)], access->direction);
  FOR_WAVE_SIZE(wave, access_extent, wave, access, &extent, base, offsets, lanes);
}

static void remember_stores(struct wave *wave, uint64_t base, const uint32_t *offsets,
                            uint64_t lanes) {
  if (!wave->has_stored) {
    memset(wave->stored_dwords, 0, sizeof wave->stored_dwords);
    wave->has_stored = true;
  }
  EACH_LANE_OF (lane, lanes) {
    *remembered_store(wave, base + offsets[lane]) = (base + offsets[lane]) & ~UINT64_C(3);
  }
}

void sim_amdgpu_access_global(struct wave *wave, const struct access *access, uint64_t base,
                              uint32_t *offsets, uint64_t lanes) {
  if (!lanes) {
    return;
  }
  access_buffer(wave, access, base, offsets, lanes);
  bool writes = access->direction == SIM_WRITE;
  if (wave->kernel->has_two_caches && !access->is_atomic) {
    if (writes) {
      sim_amdgpu_sample_store(wave, base + offsets[__builtin_ctzll(lanes)]);
    } else if (wave->time) {
      sim_amdgpu_check_visible(wave, access->operation, base, offsets, lanes);
    }
  }
  if (writes && access->operation->offset < wave->kernel->scalar_loads_end) {
    remember_stores(wave, base, offsets, lanes);
  }
}

SIM_VECTORIZED static void access_local(struct wave *wave, const struct access *access,
                                        const uint32_t *offsets, uint64_t lanes) {
  struct sim_extent extent = sim_local_extent(wave->thread);
  FOR_WAVE_SIZE(wave, access_extent, wave, access, &extent, 0, offsets, lanes);
}

void sim_amdgpu_access_local(struct wave *wave, const struct access *access, uint32_t *offsets,
                             uint64_t lanes) {
  if (lanes) {
    access_local(wave, access, offsets, lanes);
  }
}

ALWAYS_INLINE uint32_t swizzled(uint32_t lane, uint32_t offset) {
  return offset / 4 * ROW_BYTES + lane * 4 + offset % 4;
}

// The bytes may straddle rows, so they go through a copy.
static void access_one_private(struct wave *wave, const struct access *access,
                               const uint32_t *offsets, size_t lane) {
  unsigned size = access->transfer->size;
  bool writes = access->direction == SIM_WRITE;
  uint8_t copy[4 * sizeof(uint32_t)];
  for (unsigned byte = 0; !writes && byte < size; byte++) {
    copy[byte] = wave->scratch[swizzled(lane, offsets[lane] + byte)];
  }
  move_one(access, (struct places){.offsets = offsets, .stride = sizeof(uint32_t)}, copy, lane);
  for (unsigned byte = 0; writes && byte < size; byte++) {
    wave->scratch[swizzled(lane, offsets[lane] + byte)] = copy[byte];
  }
  wave->dirty_size = MAX(wave->dirty_size, writes ? offsets[lane] + size : 0);
}

ALWAYS_INLINE void access_private_rows(size_t count, struct wave *wave, const struct access *access,
                                       uint32_t *offsets, uint64_t lanes) {
  unsigned size = access->transfer->size;
  struct sim_extent extent = {OBJECT_SPACE_PRIVATE, .size = wave->private_size,
                              .name = "private memory"};
  struct sim_window window = sim_allowed(wave->thread, &extent, size, access->direction);
  struct survey survey = take_survey(count, wave, offsets, lanes);
  if (are_allowed(window, 0, survey, size) &&
      !((survey.lowest | survey.differences) & (MIN(size, 4) - 1))) {
    FIRST_LANES (lane, count) {
      offsets[lane] = swizzled(lane, offsets[lane]);
    }
    move(count, access,
         &(struct places){.origin = (uintptr_t)wave->scratch,
                          .offsets = offsets,
                          .stride = ROW_BYTES,
                          .is_run = !survey.differences && lanes == low_bits(count)},
         lanes);
    wave->dirty_size =
        MAX(wave->dirty_size, access->direction == SIM_WRITE ? survey.highest + size : 0);
    return;
  }
  EACH_LANE_OF (lane, lanes) {
    if (sim_window_holds(window, offsets[lane], size) ||
        sim_vet(wave->thread, &extent,
                (struct sim_touch){(int)lane, offsets[lane], size, .access = access->direction})) {
      access_one_private(wave, access, offsets, lane);
    } else {
      move_one(access, (struct places){.offsets = offsets, .stride = sizeof(uint32_t)},
               sim_nowhere(wave->thread, size), lane);
    }
  }
}

SIM_VECTORIZED static void access_private(struct wave *wave, const struct access *access,
                                          uint32_t *offsets, uint64_t lanes) {
  FOR_WAVE_SIZE(wave, access_private_rows, wave, access, offsets, lanes);
  wave->thread->statistics.scratch_bytes +=
      (uint64_t)access->transfer->size * __builtin_popcountll(lanes);
}

void sim_amdgpu_access_private(struct wave *wave, const struct access *access, uint32_t *offsets,
                               uint64_t lanes) {
  if (access->is_atomic && lanes) {
    sim_fault(wave->thread, __builtin_ctzll(lanes), "private memory has no atomic operations");
  }
  if (lanes) {
    access_private(wave, access, offsets, lanes);
  }
}

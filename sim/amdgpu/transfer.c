// Each kind of memory turns addresses into host pointers, with its checks; then one routine moves
// the data. ROCm runs with unaligned access enabled, so only an atomic must be aligned.
#include "sim/amdgpu/transfer.h"

#include "sim/access.h"

// `stride` is the distance between the dwords of one lane.
struct places {
  uint8_t *pointers[WAVE_LANES];
  size_t stride;
};

static void load_small(const struct access *access, const struct places *places, uint64_t lanes) {
  const struct transfer *transfer = access->transfer;
  uint32_t sign = transfer->is_signed ? 1U << (transfer->size * 8 - 1) : 0;
  unsigned shift = transfer->part == PART_HIGH_HALF ? 16 : 0;
  uint32_t written = transfer->part == PART_WHOLE ? UINT32_MAX : 0xffffU << shift;
  bool is_short = transfer->size == 2;
  // Code for either state of SRAM ECC can count on neither.
  uint32_t kept = transfer->correction == TARGET_FEATURE_ON ? 0 : ~written;
  uint32_t spoilt = transfer->correction == TARGET_FEATURE_ANY ? 0xbaadbaad & ~written : 0;
  EACH_LANE_OF (lane, lanes) {
    const uint8_t *bytes = places->pointers[lane];
    uint32_t value = ((bytes[0] | (is_short ? bytes[1] << 8 : 0)) ^ sign) - sign;
    access->result[lane] = ((access->result[lane] & kept) ^ spoilt) | (value << shift & written);
  }
}

static void store_small(const struct access *access, const struct places *places, uint64_t lanes) {
  unsigned shift = access->transfer->part == PART_HIGH_HALF ? 16 : 0;
  bool is_short = access->transfer->size == 2;
  EACH_LANE_OF (lane, lanes) {
    uint16_t value = access->data[lane] >> shift;
    if (is_short) {
      memcpy(places->pointers[lane], &value, sizeof value);
    } else {
      *places->pointers[lane] = (uint8_t)value;
    }
  }
}

static void update(const struct access *access, const struct places *places, uint64_t lanes) {
  const struct transfer *transfer = access->transfer;
  bool is_wide = transfer->size == sizeof(uint64_t);
  EACH_LANE_OF (lane, lanes) {
    uint64_t operand = is_wide ? lane_pair(access->data, lane) : access->data[lane];
    uint64_t expected = !access->expected ? 0
                        : is_wide         ? lane_pair(access->expected, lane)
                                          : access->expected[lane];
    uint64_t old =
        sim_atomic(places->pointers[lane], transfer->size, transfer->atomic, operand, expected);
    if (access->result && is_wide) {
      set_lane_pair(access->result, lane, old);
    } else if (access->result) {
      access->result[lane] = (uint32_t)old;
    }
  }
}

static inline void move_dwords(const struct access *access, const struct places *places,
                               uint64_t lanes, size_t count) {
  size_t stride = places->stride;
  if (access->direction == SIM_READ) {
    uint32_t *result = access->result;
    EACH_LANE_OF (lane, lanes) {
      const uint8_t *bytes = places->pointers[lane];
      for (size_t index = 0; index < count; index++) {
        memcpy(&result[index * WAVE_LANES + lane], bytes + index * stride, sizeof *result);
      }
    }
    return;
  }
  const uint32_t *data = access->data;
  EACH_LANE_OF (lane, lanes) {
    uint8_t *bytes = places->pointers[lane];
    for (size_t index = 0; index < count; index++) {
      memcpy(bytes + index * stride, &data[index * WAVE_LANES + lane], sizeof *data);
    }
  }
}

static void move(const struct access *access, const struct places *places, uint64_t lanes) {
  unsigned size = access->transfer->size;
  if (access->is_atomic) {
    update(access, places, lanes);
  } else if (size < sizeof(uint32_t)) {
    (access->direction == SIM_READ ? load_small : store_small)(access, places, lanes);
  } else if (size == sizeof(uint32_t)) {
    move_dwords(access, places, lanes, 1);
  } else {
    move_dwords(access, places, lanes, size / sizeof(uint32_t));
  }
}

static void check_atomic(const struct wave *wave, const struct access *access,
                         const uint64_t *addresses, uint64_t lanes) {
  EACH_LANE_OF (lane, access->is_atomic ? lanes : 0) {
    sim_require_aligned(wave->thread, (int)lane, addresses[lane], access->transfer->size);
  }
}

// Points every lane into one extent, and returns those that need no other check.
SIM_VECTORIZED static uint64_t point_into(const struct sim_extent *extent, struct sim_window window,
                                          unsigned size, const uint64_t *restrict addresses,
                                          uint8_t **restrict pointers) {
  uint64_t limit = window.size < size ? 0 : window.size - size + 1;
  uint64_t misaligned = window.alignment - 1;
  uintptr_t base = (uintptr_t)extent->bytes - extent->start;
  uint64_t inside = 0;
  for (uint64_t lane = 0; lane < WAVE_LANES; lane++) {
    uint64_t is_inside = (addresses[lane] - window.start < limit) & !(addresses[lane] & misaligned);
    inside |= is_inside << lane;
    uintptr_t pointer = base + addresses[lane];
    memcpy(&pointers[lane], &pointer, sizeof pointer);
  }
  return inside;
}

void sim_amdgpu_access_global(struct wave *wave, const struct access *access,
                              const uint64_t *addresses, uint64_t lanes) {
  if (!lanes) {
    return;
  }
  const struct sim_thread *thread = wave->thread;
  unsigned size = access->transfer->size;
  bool writes = access->direction == SIM_WRITE;
  check_atomic(wave, access, addresses, lanes);
  // The lanes nearly always share the first one's region.
  int first = __builtin_ctzll(lanes);
  struct sim_extent extent = sim_global_extent(thread, addresses[first], access->direction);
  struct places places;
  places.stride = sizeof(uint32_t);
  uint64_t inside = point_into(&extent, sim_allowed(thread, &extent, size, access->direction), size,
                               addresses, places.pointers);
  EACH_LANE_OF (lane, lanes & ~inside) {
    places.pointers[lane] = sim_global(thread, (int)lane, addresses[lane], size, access->direction);
  }
  move(access, &places, lanes);
  if (wave->kernel->has_two_caches && !access->is_atomic) {
    if (writes) {
      sim_amdgpu_sample_store(wave, addresses[first]);
    } else if (wave->time) {
      sim_amdgpu_check_visible(wave, access->operation, addresses, lanes);
    }
  }
  if (writes && !wave->has_stored) {
    memset(wave->stored_dwords, 0, sizeof wave->stored_dwords);
    wave->has_stored = true;
  }
  EACH_LANE_OF (lane, writes ? lanes : 0) {
    *remembered_store(wave, addresses[lane]) = addresses[lane] & ~UINT64_C(3);
  }
}

void sim_amdgpu_access_local(struct wave *wave, const struct access *access,
                             const uint64_t *addresses, uint64_t lanes) {
  struct sim_extent extent = sim_local_extent(wave->thread);
  unsigned size = access->transfer->size;
  check_atomic(wave, access, addresses, lanes);
  struct places places;
  places.stride = sizeof(uint32_t);
  uint64_t inside = point_into(&extent, sim_allowed(wave->thread, &extent, size, access->direction),
                               size, addresses, places.pointers);
  EACH_LANE_OF (lane, lanes & ~inside) {
    places.pointers[lane] =
        sim_local(wave->thread, (int)lane, addresses[lane], size, access->direction);
  }
  move(access, &places, lanes);
}

static uint8_t *swizzled(uint8_t *rows, size_t lane, size_t offset) {
  return rows + offset / 4 * ROW_BYTES + lane * 4 + offset % 4;
}

void sim_amdgpu_access_private(struct wave *wave, const struct access *access,
                               const uint64_t *addresses, uint64_t lanes) {
  unsigned size = access->transfer->size;
  bool writes = access->direction == SIM_WRITE;
  if (access->is_atomic && lanes) {
    sim_fault(wave->thread, __builtin_ctzll(lanes), "private memory has no atomic operations");
  }
  // A lane whose bytes straddle rows goes through an aligned copy.
  uint8_t *copies = (uint8_t *)wave->results;
  uint64_t straddling = 0;
  uint64_t end = 0;
  struct places places;
  places.stride = ROW_BYTES;
  struct sim_extent extent = {OBJECT_SPACE_PRIVATE, .size = wave->private_size,
                              .name = "private memory"};
  struct sim_window allowed = sim_allowed(wave->thread, &extent, size, access->direction);
  EACH_LANE_OF (lane, lanes) {
    uint64_t offset = addresses[lane];
    if (!sim_window_holds(allowed, offset, size) &&
        !sim_vet(wave->thread, &extent,
                 (struct sim_touch){(int)lane, offset, size, .access = access->direction})) {
      places.pointers[lane] = sim_nowhere(wave->thread, 3 * ROW_BYTES + 4);
      continue;
    }
    end = MAX(end, offset + size);
    bool straddles = offset % 4 + MIN(size, 4) > 4;
    straddling |= (uint64_t)straddles << lane;
    places.pointers[lane] =
        straddles ? swizzled(copies, lane, 0) : swizzled(wave->scratch, lane, offset);
  }
  EACH_LANE_OF (lane, writes ? 0 : straddling) {
    for (unsigned byte = 0; byte < size; byte++) {
      *swizzled(copies, lane, byte) = *swizzled(wave->scratch, lane, addresses[lane] + byte);
    }
  }
  move(access, &places, lanes);
  EACH_LANE_OF (lane, writes ? straddling : 0) {
    for (unsigned byte = 0; byte < size; byte++) {
      *swizzled(wave->scratch, lane, addresses[lane] + byte) = *swizzled(copies, lane, byte);
    }
  }
  if (writes) {
    wave->dirty_size = MAX(wave->dirty_size, end);
  }
  wave->thread->statistics.scratch_bytes += (uint64_t)size * __builtin_popcountll(lanes);
}

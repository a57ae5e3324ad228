// Moving values between lanes, and between a lane and a scalar register.
#include "sim/amdgpu/integers.h"
#include "sim/amdgpu/wave.h"

enum { NO_SOURCE = -1, DPP_ROW = 16 };

static int quad_source(unsigned pattern, int lane) {
  return (lane & ~3) | (int)(pattern >> (lane & 3) * 2 & 3);
}

static int dpp_source(unsigned control, int lane) {
  int row = lane & -DPP_ROW;
  int place = lane % DPP_ROW;
  int count = (int)control % DPP_ROW;
  if (control < AMDGPU_DPP_ROW_SHIFT_LEFT) {
    return quad_source(control, lane);
  }
  bool has_count = control < AMDGPU_DPP_WAVE_SHIFT_LEFT || control >= AMDGPU_DPP_ROW_SHARE;
  switch (has_count ? control - count : control) {
  case AMDGPU_DPP_ROW_SHARE:
    return row + count;
  case AMDGPU_DPP_ROW_XOR:
    return lane ^ count;
  case AMDGPU_DPP_ROW_SHIFT_LEFT:
    return place + count < DPP_ROW ? lane + count : NO_SOURCE;
  case AMDGPU_DPP_ROW_SHIFT_RIGHT:
    return place >= count ? lane - count : NO_SOURCE;
  case AMDGPU_DPP_ROW_ROTATE_RIGHT:
    return row + (place + DPP_ROW - count) % DPP_ROW;
  case AMDGPU_DPP_WAVE_SHIFT_LEFT:
    return lane + 1 < WAVE_LANES ? lane + 1 : NO_SOURCE;
  case AMDGPU_DPP_WAVE_ROTATE_LEFT:
    return (lane + 1) % WAVE_LANES;
  case AMDGPU_DPP_WAVE_SHIFT_RIGHT:
    return lane - 1;
  case AMDGPU_DPP_WAVE_ROTATE_RIGHT:
    return (lane + WAVE_LANES - 1) % WAVE_LANES;
  case AMDGPU_DPP_ROW_MIRROR:
    return lane ^ 15;
  case AMDGPU_DPP_ROW_HALF_MIRROR:
    return lane ^ 7;
  case AMDGPU_DPP_ROW_BROADCAST_15:
    return row - 1;
  case AMDGPU_DPP_ROW_BROADCAST_31:
    return (lane & HALF_WAVE) - 1;
  default:
    return NO_SOURCE;
  }
}

static bool is_enabled_by_masks(const struct amdgpu_instruction *instruction, unsigned lane) {
  return instruction->dpp.row_mask >> lane / DPP_ROW & instruction->dpp.bank_mask >> lane / 4 % 4 &
         1;
}

uint64_t sim_amdgpu_permute_source(const struct amdgpu_instruction *instruction, uint64_t active,
                                   const uint32_t *source, uint32_t *permuted) {
  bool is_free = instruction->flags & AMDGPU_DPP8;
  uint64_t readable = instruction->flags & AMDGPU_FETCH_INACTIVE ? UINT64_MAX : active;
  uint64_t enabled = 0;
  EACH_LANE_OF (lane, active) {
    int from = is_free ? (int)((lane & ~7) | (instruction->dpp8_lanes >> lane % 8 * 3 & 7))
                       : dpp_source(instruction->dpp.control, (int)lane);
    bool has_source = from != NO_SOURCE && readable >> from & 1;
    for (size_t row = 0; row < instruction->sources[0].size; row++) {
      permuted[row * WAVE_LANES + lane] = has_source ? source[row * WAVE_LANES + from] : 0;
    }
    if (is_free || ((has_source || instruction->flags & AMDGPU_BOUND_CONTROL) &&
                    is_enabled_by_masks(instruction, lane))) {
      enabled |= UINT64_C(1) << lane;
    }
  }
  return enabled;
}

// v_permlane16 and v_permlanex16, which treat a lane that is off as DPP does.
static void permute_rows(struct wave *wave, const struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  const uint32_t *source = vector_row(wave, operation->sources[0].code);
  uint64_t selects = source_32(wave, &operation->sources[1]) |
                     (uint64_t)source_32(wave, &operation->sources[2]) << 32;
  unsigned other_row = instruction->opcode == AMDGPU_V_PERMLANEX16_B32 ? DPP_ROW : 0;
  uint64_t enabled = active_lanes(wave);
  uint64_t readable = instruction->sources[0].modifiers & AMDGPU_OP_SEL ? UINT64_MAX : enabled;
  EACH_LANE_OF (lane, enabled) {
    unsigned from = ((lane & -DPP_ROW) ^ other_row) | (selects >> lane % DPP_ROW * 4 & 15);
    wave->results[lane] = readable >> from & 1 ? source[from] : 0;
    if (!(readable >> from & 1) && !(instruction->sources[1].modifiers & AMDGPU_OP_SEL)) {
      enabled &= ~(UINT64_C(1) << lane);
    }
  }
  sim_amdgpu_write_rows(wave, operation->destination, wave->results, 1, enabled);
}

// v_permlane64, which does nothing in wave32.
static void exchange_halves(struct wave *wave, const struct operation *operation) {
  const uint32_t *source = vector_row(wave, operation->sources[0].code);
  EVERY_LANE (lane) {
    wave->results[lane] = source[lane ^ HALF_WAVE];
  }
  sim_amdgpu_write_rows(wave, operation->destination, wave->results, 1,
                        wave->lane_count == WAVE_LANES ? active_lanes(wave) : 0);
}

static unsigned swizzle_source(unsigned pattern, unsigned lane) {
  enum { QUADS = 0x8000, ROTATION = 0xc000, FFT = 0xe000 };
  unsigned mask = pattern & 31;
  unsigned middle = pattern >> 5 & 31;
  unsigned from = (((lane & mask) | middle) ^ pattern >> 10);
  if (pattern >= FFT) {
    from = sim_reverse_bits(lane) >> 27 >> __builtin_popcount(mask) | (lane & mask);
  } else if (pattern >= ROTATION) {
    from = (lane & mask) | ((pattern >> 10 & 1 ? lane - middle : lane + middle) & ~mask);
  } else if (pattern >= QUADS) {
    from = quad_source(pattern, (int)lane);
  }
  return (from & 31) | (lane & HALF_WAVE);
}

// ds_swizzle, ds_permute and ds_bpermute. An inactive lane gives zero. On RDNA, each half of a
// wave64 keeps to itself.
static void permute(struct wave *wave, const struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  const uint32_t *first = vector_row(wave, instruction->sources[AMDGPU_ADDRESS].code);
  bool swizzles = instruction->opcode == AMDGPU_DS_SWIZZLE_B32;
  const uint32_t *data =
      swizzles ? first : vector_row(wave, instruction->sources[AMDGPU_DATA].code);
  uint64_t active = active_lanes(wave);
  unsigned reach = amdgpu_is_rdna(wave->kernel->target) ? HALF_WAVE : WAVE_LANES;
  EVERY_LANE (lane) {
    wave->results[lane] = 0;
  }
  EACH_LANE_OF (lane, active) {
    unsigned other = swizzles
                         ? swizzle_source(instruction->immediate & 0xffff, lane)
                         : (first[lane] + instruction->immediate) / 4 % reach + (lane & -reach);
    if (instruction->opcode == AMDGPU_DS_PERMUTE_B32) {
      wave->results[other] = data[lane];
    } else if (active >> other & 1) {
      wave->results[lane] = data[other];
    }
  }
  sim_amdgpu_write_rows(wave, instruction->destination.code, wave->results, 1, active);
  sim_amdgpu_issue(wave, operation);
}

// The lane instructions ignore EXEC, but for v_readfirstlane's choice of lane.
static void access_lane(struct wave *wave, const struct operation *operation) {
  struct operation indexed;
  if (wave->mode & MODE_INDEXING) {
    indexed = sim_amdgpu_apply_index(wave, operation);
    operation = &indexed;
  }
  const struct source *source = &operation->sources[0];
  unsigned destination = operation->destination;
  uint64_t active = active_lanes(wave);
  unsigned lane = source_32(wave, &operation->sources[1]) & (wave->lane_count - 1);
  if (operation->instruction.opcode == AMDGPU_V_READFIRSTLANE_B32) {
    lane = active ? __builtin_ctzll(active) : 0;
  }
  if (operation->instruction.opcode == AMDGPU_V_WRITELANE_B32) {
    vector_row(wave, destination)[lane] = source_32(wave, source);
  } else {
    wave->scalars[destination] = vector_row(wave, source->code)[lane];
  }
}

static void swap(struct wave *wave, const struct operation *operation) {
  unsigned first = operation->instruction.destination.code;
  unsigned second = operation->sources[0].code;
  memcpy(wave->results, vector_row(wave, first), ROW_BYTES);
  sim_amdgpu_write_rows(wave, first, vector_row(wave, second), 1, active_lanes(wave));
  sim_amdgpu_write_rows(wave, second, wave->results, 1, active_lanes(wave));
}

static void swap_halves(struct wave *wave, const struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  uint32_t *first = vector_row(wave, instruction->destination.code);
  uint32_t *second = vector_row(wave, instruction->sources[0].code);
  unsigned first_shift = instruction->destination.modifiers & AMDGPU_OP_SEL ? 16 : 0;
  unsigned second_shift = instruction->sources[0].modifiers & AMDGPU_OP_SEL ? 16 : 0;
  EACH_LANE_OF (lane, active_lanes(wave)) {
    uint32_t difference = (first[lane] >> first_shift ^ second[lane] >> second_shift) & UINT16_MAX;
    first[lane] ^= difference << first_shift;
    second[lane] ^= difference << second_shift;
  }
}

operation_function *sim_amdgpu_select_cross_lane(const struct operation *operation) {
  bool reads_vector = amdgpu_is_vgpr(operation->sources[0].code);
  bool has_scalar_lane = !amdgpu_is_vgpr(operation->sources[1].code);
  switch (operation->instruction.opcode) {
  case AMDGPU_V_READFIRSTLANE_B32:
  case AMDGPU_V_READLANE_B32:
    return reads_vector && has_scalar_lane ? access_lane : NULL;
  case AMDGPU_V_WRITELANE_B32:
    return !reads_vector && has_scalar_lane ? access_lane : NULL;
  case AMDGPU_V_SWAP_B32:
    return reads_vector ? swap : NULL;
  case AMDGPU_V_SWAP_B16:
    return reads_vector ? swap_halves : NULL;
  case AMDGPU_V_PERMLANE16_B32:
  case AMDGPU_V_PERMLANEX16_B32:
    return reads_vector && has_scalar_lane && !amdgpu_is_vgpr(operation->sources[2].code)
               ? permute_rows
               : NULL;
  case AMDGPU_V_PERMLANE64_B32:
    return reads_vector ? exchange_halves : NULL;
  case AMDGPU_V_NOP:
    return sim_amdgpu_do_nothing;
  case AMDGPU_DS_SWIZZLE_B32:
  case AMDGPU_DS_PERMUTE_B32:
  case AMDGPU_DS_BPERMUTE_B32:
    return permute;
  default:
    return NULL;
  }
}

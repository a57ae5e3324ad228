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
  switch (control < AMDGPU_DPP_WAVE_SHIFT_LEFT ? control - count : control) {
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

uint64_t sim_amdgpu_permute_source(const struct amdgpu_instruction *instruction, uint64_t active,
                                   const uint32_t *source, uint32_t *permuted) {
  uint64_t enabled = 0;
  EACH_LANE_OF (lane, active) {
    int from = dpp_source(instruction->dpp.control, (int)lane);
    bool has_source = from != NO_SOURCE && active >> from & 1;
    permuted[lane] = has_source ? source[from] : 0;
    if ((has_source || instruction->flags & AMDGPU_BOUND_CONTROL) &&
        instruction->dpp.row_mask >> lane / DPP_ROW & instruction->dpp.bank_mask >> lane / 4 % 4 &
            1) {
      enabled |= UINT64_C(1) << lane;
    }
  }
  return enabled;
}

static unsigned swizzle_source(unsigned pattern, unsigned lane) {
  enum { QUADS = 0x8000, ROTATION = 0xc000, FFT = 0xe000 };
  unsigned mask = pattern & 31;
  unsigned middle = pattern >> 5 & 31;
  unsigned from = (((lane & mask) | middle) ^ pattern >> 10);
  if (pattern >= FFT) {
    from = reverse_32(lane) >> 27 >> __builtin_popcount(mask) | (lane & mask);
  } else if (pattern >= ROTATION) {
    from = (lane & mask) | ((pattern >> 10 & 1 ? lane - middle : lane + middle) & ~mask);
  } else if (pattern >= QUADS) {
    from = quad_source(pattern, (int)lane);
  }
  return (from & 31) | (lane & HALF_WAVE);
}

// ds_swizzle, ds_permute and ds_bpermute. An inactive lane gives zero.
static void permute(struct wave *wave, const struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  const uint32_t *first = vector_row(wave, instruction->sources[AMDGPU_ADDRESS].code);
  bool swizzles = instruction->opcode == AMDGPU_DS_SWIZZLE_B32;
  const uint32_t *data =
      swizzles ? first : vector_row(wave, instruction->sources[AMDGPU_DATA].code);
  uint64_t active = active_lanes(wave);
  EVERY_LANE (lane) {
    wave->results[lane] = 0;
  }
  EACH_LANE_OF (lane, active) {
    unsigned other = swizzles ? swizzle_source(instruction->immediate & 0xffff, lane)
                              : (first[lane] + instruction->immediate) / 4 % WAVE_LANES;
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
  unsigned destination = operation->instruction.destination.code;
  uint64_t active = active_lanes(wave);
  unsigned lane = source_32(wave, &operation->sources[1]) % WAVE_LANES;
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

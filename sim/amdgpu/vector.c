// Runs a vector instruction in three steps, each over whole rows: stage the sources, compute, and
// write the results. Most instructions have no modifiers and run with every lane on, and then the
// computation reads and writes the registers themselves. `count` is the wave's size throughout, and
// a constant in each function that these are inlined into.
#include "sim/amdgpu/integers.h"
#include "sim/amdgpu/lanes.h"
#include "sim/amdgpu/masks.h"
#include "sim/floats.h"

#include <fenv.h>

// A float format, as seen in its last row.
struct format {
  uint32_t sign;
  uint32_t infinity;
  uint32_t one;
  bool is_wide;
  uint8_t denormals_shift; // in the mode register
};

static const struct format half_format = {.sign = 0x8000,
                                          .infinity = 0x7c00,
                                          .one = 0x3c00,
                                          .denormals_shift = MODE_DENORMALS_16_64_SHIFT};
static const struct format single_format = {.sign = 1U << 31,
                                            .infinity = 0x7f800000,
                                            .one = 0x3f800000,
                                            .denormals_shift = MODE_DENORMALS_32_SHIFT};
static const struct format double_format = {.sign = 1U << 31,
                                            .infinity = 0x7ff00000,
                                            .one = 0x3ff00000,
                                            .is_wide = true,
                                            .denormals_shift = MODE_DENORMALS_16_64_SHIFT};

// NULL for an integer.
ALWAYS_INLINE const struct format *format_of(enum amdgpu_type type) {
  return type == AMDGPU_TYPE_F32   ? &single_format
         : type == AMDGPU_TYPE_F64 ? &double_format
         : type == AMDGPU_TYPE_F16 ? &half_format
                                   : NULL;
}

ALWAYS_INLINE unsigned rows_of(enum amdgpu_type type) {
  return type == AMDGPU_TYPE_B64 || type == AMDGPU_TYPE_F64 || type == AMDGPU_TYPE_F32X2 ? 2 : 1;
}

ALWAYS_INLINE void broadcast(size_t count, uint32_t value, uint32_t *row) {
  FIRST_LANES (lane, count) {
    row[lane] = value;
  }
}

ALWAYS_INLINE void write_rows(size_t count, struct wave *wave, unsigned code, const uint32_t *rows,
                              unsigned row_count, uint64_t lanes) {
  const uint32_t *enabled = enabled_row(count, wave, lanes);
  for (unsigned index = 0; index < row_count; index++, rows += WAVE_LANES) {
    uint32_t *row = vector_row(wave, code + index);
    FIRST_LANES (lane, count) {
      row[lane] ^= (row[lane] ^ rows[lane]) & enabled[lane];
    }
  }
}

SIM_VECTORIZED static void write_rows_of_lanes(struct wave *wave, unsigned code,
                                               const uint32_t *rows, unsigned count,
                                               uint64_t lanes) {
  FOR_WAVE_SIZE(wave, write_rows, wave, code, rows, count, lanes);
}

void sim_amdgpu_write_rows(struct wave *wave, unsigned code, const uint32_t *rows, unsigned count,
                           uint64_t lanes) {
  write_rows_of_lanes(wave, code, rows, count, lanes);
}

ALWAYS_INLINE void stage(size_t count, const struct wave *wave, const struct source *source,
                         uint32_t *staged) {
  if (source->type == AMDGPU_TYPE_MASK) {
    expand_mask(count, count == WAVE_LANES ? source_64(wave, source) : source_32(wave, source), 1,
                staged);
    return;
  }
  broadcast(count, source_32(wave, source), staged);
  if (rows_of(source->type) == 2) {
    broadcast(count, wave->scalars[source->code + 1] | source->constant >> 32, staged + WAVE_LANES);
  }
}

ALWAYS_INLINE const uint32_t *fetch(const struct wave *wave, const struct operation *operation,
                                    unsigned index) {
  return (const uint32_t *)((const uint8_t *)wave + operation->sources[index].row);
}

// Inactive lanes give zeros.
ALWAYS_INLINE void write_flags(size_t count, struct wave *wave, const struct operation *operation,
                               uint64_t active) {
  if (operation->arithmetic.gives_mask) {
    uint64_t mask = gather_mask(count, wave->flags) & active;
    memcpy(&wave->scalars[operation->arithmetic.mask_code], &mask, count / 8);
    if (amdgpu_has(operation->instruction.opcode, AMDGPU_WRITES_EXEC)) {
      memcpy(&wave->scalars[AMDGPU_EXEC], &mask, count / 8);
    }
  }
}

ALWAYS_INLINE struct lanes begin_lanes(size_t count, struct wave *wave,
                                       const struct operation *operation) {
  uint64_t active =
      count == WAVE_LANES ? scalar_pair(wave, AMDGPU_EXEC) : wave->scalars[AMDGPU_EXEC];
  for (unsigned left = operation->arithmetic.staged_sources; left; left &= left - 1) {
    stage(count, wave, &operation->sources[__builtin_ctz(left)], wave->staged[__builtin_ctz(left)]);
  }
  return (struct lanes){
      .sources = {fetch(wave, operation, 0), fetch(wave, operation, 1), fetch(wave, operation, 2),
                  fetch(wave, operation, 3)},
      .result = wave->results,
      .flags = wave->flags,
      .active = active,
      .half_count = active >> HALF_WAVE ? 2 : 1,
      .variant = operation->arithmetic.variant,
      .mode = wave->mode,
  };
}

struct field {
  uint32_t shift;
  uint32_t width;
};

static struct field field_of(enum amdgpu_select select) {
  if (select <= AMDGPU_BYTE_3) {
    return (struct field){.shift = select * 8, .width = 8};
  }
  return (struct field){.shift = select == AMDGPU_WORD_1 ? 16 : 0,
                        .width = select == AMDGPU_DWORD ? 32 : 16};
}

ALWAYS_INLINE void extract(size_t count, const uint32_t *row, enum amdgpu_select select,
                           bool is_signed, uint32_t *out) {
  struct field field = field_of(select);
  uint32_t above = 32 - field.shift - field.width;
  uint32_t spare = 32 - field.width;
  uint32_t kept = is_signed ? UINT32_MAX : UINT32_MAX >> spare;
  FIRST_LANES (lane, count) {
    out[lane] = (uint32_t)((int32_t)(row[lane] << above) >> spare) & kept;
  }
}

ALWAYS_INLINE void insert(size_t count, uint32_t *row, enum amdgpu_select select,
                          enum amdgpu_unused unused, const uint32_t *old) {
  struct field field = field_of(select);
  uint32_t kept = unused == AMDGPU_UNUSED_PRESERVE ? ~(low_bits(field.width) << field.shift) : 0;
  extract(count, row, field.width == 8 ? AMDGPU_BYTE_0 : AMDGPU_WORD_0,
          unused == AMDGPU_UNUSED_SEXT, row);
  FIRST_LANES (lane, count) {
    row[lane] = row[lane] << field.shift | (old[lane] & kept);
  }
}

ALWAYS_INLINE void flush(size_t count, const struct format *format, const uint32_t *rows,
                         uint32_t *out) {
  uint32_t infinity = format->infinity;
  uint32_t sign = format->sign;
  if (format->is_wide) {
    FIRST_LANES (lane, count) {
      out[lane] = rows[lane + WAVE_LANES] & infinity ? rows[lane] : 0;
    }
    rows += WAVE_LANES;
    out += WAVE_LANES;
  }
  FIRST_LANES (lane, count) {
    out[lane] = rows[lane] & infinity ? rows[lane] : rows[lane] & sign;
  }
}

static bool flushes(const struct wave *wave, const struct format *format, enum denormal_rule rule,
                    enum hsa_denormals side) {
  if (!format || (rule == DENORMAL_SOURCES_KEPT && side == HSA_DENORMALS_KEEP_SOURCES)) {
    return false;
  }
  return rule == DENORMALS_FLUSHED || !(wave->mode >> format->denormals_shift & side);
}

// Takes a source as `type`: its part, then its sign, then its denormals.
ALWAYS_INLINE void modify_source(size_t count, struct wave *wave, const struct operation *operation,
                                 struct lanes *lanes, unsigned index, enum amdgpu_type type,
                                 enum amdgpu_select select, unsigned modifiers) {
  const uint32_t *rows = lanes->sources[index];
  uint32_t *out = wave->modified[index];
  const struct format *format = format_of(type);
  if (select != AMDGPU_DWORD) {
    extract(count, rows, select, modifiers & AMDGPU_SIGN_EXTEND, out);
    rows = out;
  }
  if (modifiers & (AMDGPU_NEGATE | AMDGPU_ABSOLUTE)) {
    uint32_t sign = format                    ? format->sign
                    : type == AMDGPU_TYPE_B16 ? half_format.sign
                                              : single_format.sign;
    uint32_t kept = modifiers & AMDGPU_ABSOLUTE ? ~sign : UINT32_MAX;
    uint32_t flipped = modifiers & AMDGPU_NEGATE ? sign : 0;
    size_t last = (rows_of(type) - 1) * WAVE_LANES;
    if (last) {
      memmove(out, rows, ROW_BYTES);
    }
    FIRST_LANES (lane, count) {
      out[last + lane] = (rows[last + lane] & kept) ^ flipped;
    }
    rows = out;
  }
  if (flushes(wave, format, operation->arithmetic.denormal_rule, HSA_DENORMALS_KEEP_SOURCES)) {
    flush(count, format, rows, out);
    rows = out;
  }
  lanes->sources[index] = rows;
}

static void scale_result(const struct lanes *lanes, enum amdgpu_type type,
                         enum amdgpu_output_scale scale) {
  double factor = scale == AMDGPU_TIMES_HALF ? 0.5 : 2.0 * scale;
  uint32_t *result = lanes->result;
  uint32_t mode = lanes->mode;
  // Adding zero drops the sign of a zero, as the hardware does.
  EACH_LANE_OF (lane, lanes->active) {
    if (type == AMDGPU_TYPE_F16) {
      WRITE_f16(READ_f16(result) * factor + 0.0);
    } else if (type == AMDGPU_TYPE_F32) {
      WRITE_f32((float)(READ_f32(result) * factor + 0.0));
    } else {
      WRITE_f64(READ_f64(result) * factor + 0.0);
    }
  }
}

static void clamp_result(const struct lanes *lanes, const struct format *format) {
  unsigned shift = format->is_wide ? 32 : 0;
  uint64_t sign = (uint64_t)format->sign << shift;
  EACH_LANE_OF (lane, lanes->active) {
    uint64_t bits = format->is_wide ? lane_pair(lanes->result, lane) : lanes->result[lane];
    if ((bits & ~sign) > (uint64_t)format->infinity << shift) {
      bits = lanes->mode & MODE_DX10_CLAMP ? 0 : bits;
    } else {
      bits = bits & sign ? 0 : MIN(bits, (uint64_t)format->one << shift);
    }
    lanes->result[lane] = (uint32_t)bits;
    if (format->is_wide) {
      set_lane_pair(lanes->result, lane, bits);
    }
  }
}

static void run_rounded(lane_function *function, const struct lanes *lanes, unsigned shift) {
  static const int host_modes[] = {[HSA_ROUND_NEAREST] = FE_TONEAREST,
                                   [HSA_ROUND_UP] = FE_UPWARD,
                                   [HSA_ROUND_DOWN] = FE_DOWNWARD,
                                   [HSA_ROUND_TO_ZERO] = FE_TOWARDZERO};
  enum hsa_rounding rounding = lanes->mode >> shift & 3;
  if (rounding == HSA_ROUND_NEAREST) {
    function(lanes);
  } else {
    fesetround(host_modes[rounding]);
    function(lanes);
    fesetround(FE_TONEAREST);
  }
}

ALWAYS_INLINE void compute(size_t count, struct wave *wave, const struct operation *operation,
                           const struct lanes *lanes) {
  const struct arithmetic *arithmetic = &operation->arithmetic;
  run_rounded(arithmetic->compute, lanes, arithmetic->rounding_shift);
  const struct format *format = format_of(arithmetic->result_type);
  if (!format) {
    return;
  }
  // The scale is ignored in IEEE mode, and where denormal results are kept.
  if (operation->instruction.output_scale != AMDGPU_TIMES_1 && !(wave->mode & MODE_IEEE) &&
      flushes(wave, format, DENORMALS_BY_MODE, HSA_DENORMALS_KEEP_RESULTS)) {
    scale_result(lanes, arithmetic->result_type, operation->instruction.output_scale);
  }
  if (flushes(wave, format, arithmetic->denormal_rule, HSA_DENORMALS_KEEP_RESULTS)) {
    flush(count, format, lanes->result, lanes->result);
  }
  if (operation->instruction.flags & AMDGPU_CLAMP) {
    clamp_result(lanes, format);
  }
}

// Each half of the result takes its own half of each source, and its own negation.
SIM_VECTORIZED static void compute_packed(struct wave *wave, const struct operation *operation,
                                          const struct lanes *whole) {
  size_t count = (size_t)whole->half_count * HALF_WAVE;
  bool has_floats = operation->arithmetic.form == FORM_PACKED_FLOATS;
  bool is_float = operation->arithmetic.is_float;
  enum amdgpu_type type = !is_float    ? AMDGPU_TYPE_B32
                          : has_floats ? AMDGPU_TYPE_F32
                                       : AMDGPU_TYPE_F16;
  for (unsigned half = 0; half < 2; half++) {
    struct lanes lanes = *whole;
    lanes.result += half * WAVE_LANES;
    for (unsigned index = 0; index < 3 && operation->sources[index].type != AMDGPU_TYPE_NONE;
         index++) {
      unsigned modifiers = operation->sources[index].modifiers;
      bool negates = modifiers & (half ? AMDGPU_NEGATE_HIGH : AMDGPU_NEGATE);
      bool takes_high = modifiers & (half ? AMDGPU_OP_SEL_HIGH : AMDGPU_OP_SEL);
      lanes.sources[index] += has_floats && takes_high ? WAVE_LANES : 0;
      modify_source(count, wave, operation, &lanes, index, type,
                    takes_high && !has_floats ? AMDGPU_WORD_1 : AMDGPU_DWORD,
                    negates && is_float ? AMDGPU_NEGATE : 0);
    }
    if (operation->instruction.opcode == AMDGPU_V_PK_MOV_B32) {
      // Each half is the whole of one source's choice.
      lanes.sources[0] = whole->sources[half] +
                         (operation->sources[half].modifiers & AMDGPU_OP_SEL ? WAVE_LANES : 0);
    }
    compute(count, wave, operation, &lanes);
  }
  uint32_t *result = whole->result;
  count = has_floats ? 0 : count;
  FIRST_LANES (lane, count) {
    result[lane] |= result[lane + WAVE_LANES] << 16;
  }
}

SIM_VECTORIZED static void compute_on_pairs(struct wave *wave, const struct operation *operation,
                                            struct lanes *lanes) {
  size_t count = (size_t)lanes->half_count * HALF_WAVE;
  for (unsigned index = 0; index < 2; index++) {
    unsigned modifiers = operation->sources[index].modifiers;
    unsigned low_shift = modifiers & AMDGPU_OP_SEL ? 16 : 0;
    unsigned high_shift = modifiers & AMDGPU_OP_SEL_HIGH ? 16 : 0;
    uint32_t signs = pack_halves(modifiers & AMDGPU_NEGATE ? half_format.sign : 0,
                                 modifiers & AMDGPU_NEGATE_HIGH ? half_format.sign : 0);
    const uint32_t *row = lanes->sources[index];
    FIRST_LANES (lane, count) {
      wave->modified[index][lane] =
          pack_halves(row[lane] >> low_shift, row[lane] >> high_shift) ^ signs;
    }
    lanes->sources[index] = wave->modified[index];
  }
  modify_source(count, wave, operation, lanes, 2, operation->sources[2].type, AMDGPU_DWORD,
                operation->sources[2].modifiers);
  compute(count, wave, operation, lanes);
}

// Each source is a float or a half, and so is the result.
SIM_VECTORIZED static void compute_mixed(struct wave *wave, const struct operation *operation,
                                         struct lanes *lanes) {
  size_t count = (size_t)lanes->half_count * HALF_WAVE;
  for (unsigned index = 0; index < 3; index++) {
    unsigned modifiers = operation->sources[index].modifiers;
    if (operation->sources[index].type == AMDGPU_TYPE_F16) {
      unsigned shift = modifiers & AMDGPU_OP_SEL ? 16 : 0;
      const uint32_t *row = lanes->sources[index];
      FIRST_LANES (lane, count) {
        wave->modified[index][lane] = float_to_bits(widen_half(row[lane] >> shift));
      }
      lanes->sources[index] = wave->modified[index];
    }
    modify_source(count, wave, operation, lanes, index, AMDGPU_TYPE_F32, AMDGPU_DWORD, modifiers);
  }
  compute(count, wave, operation, lanes);
  if (amdgpu_opcodes[operation->instruction.opcode].destination == AMDGPU_TYPE_F16) {
    lanes->sources[0] = lanes->result;
    run_rounded(sim_amdgpu_float_function(AMDGPU_V_CVT_F16_F32), lanes, MODE_ROUNDING_16_64_SHIFT);
    if (flushes(wave, &half_format, DENORMALS_BY_MODE, HSA_DENORMALS_KEEP_RESULTS)) {
      flush(count, &half_format, lanes->result, lanes->result);
    }
  }
}

ALWAYS_INLINE void execute_modified(size_t count, struct wave *wave,
                                    const struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  const struct arithmetic *arithmetic = &operation->arithmetic;
  struct lanes lanes = begin_lanes(count, wave, operation);
  if (instruction->format == AMDGPU_DPP) {
    lanes.active =
        sim_amdgpu_permute_source(instruction, lanes.active, lanes.sources[0], wave->staged[0]);
    lanes.sources[0] = wave->staged[0];
  }
  if (arithmetic->form == FORM_WHOLE) {
    for (unsigned index = 0; index < 3; index++) {
      modify_source(count, wave, operation, &lanes, index, operation->sources[index].type,
                    arithmetic->source_select[index], operation->sources[index].modifiers);
    }
    compute(count, wave, operation, &lanes);
  } else if (arithmetic->form == FORM_MIXED) {
    compute_mixed(wave, operation, &lanes);
  } else if (arithmetic->form == FORM_PAIRS) {
    compute_on_pairs(wave, operation, &lanes);
  } else {
    compute_packed(wave, operation, &lanes);
  }
  if (arithmetic->result_type != AMDGPU_TYPE_NONE) {
    unsigned code = operation->destination;
    if (arithmetic->result_select != AMDGPU_DWORD) {
      insert(count, lanes.result, arithmetic->result_select, arithmetic->result_unused,
             vector_row(wave, code));
    }
    write_rows(count, wave, code, lanes.result, instruction->destination.size, lanes.active);
  }
  write_flags(count, wave, operation, lanes.active);
}

SIM_VECTORIZED static void execute_in_full(struct wave *wave, const struct operation *operation) {
  struct operation indexed;
  if (wave->mode & MODE_INDEXING || amdgpu_has(operation->instruction.opcode, AMDGPU_READS_M0)) {
    indexed = sim_amdgpu_apply_index(wave, operation);
    operation = &indexed;
  }
  FOR_WAVE_SIZE(wave, execute_modified, wave, operation);
}

ALWAYS_INLINE void execute_plain(size_t count, struct wave *wave,
                                 const struct operation *operation) {
  const struct arithmetic *arithmetic = &operation->arithmetic;
  if ((wave->mode ^ MODE_AS_ON_HOST) & arithmetic->mode_fields) {
    execute_in_full(wave, operation);
    return;
  }
  struct lanes lanes = begin_lanes(count, wave, operation);
  bool has_result = arithmetic->result_type != AMDGPU_TYPE_NONE;
  bool is_direct = has_result && (lanes.active == UINT64_MAX || lanes.active == UINT32_MAX);
  if (is_direct) {
    lanes.result = vector_row(wave, operation->destination);
  }
  arithmetic->compute(&lanes);
  if (has_result && !is_direct) {
    write_rows(count, wave, operation->destination, lanes.result,
               operation->instruction.destination.size, lanes.active);
  }
  write_flags(count, wave, operation, lanes.active);
}

SIM_VECTORIZED static void execute_plain_32(struct wave *wave, const struct operation *operation) {
  execute_plain(HALF_WAVE, wave, operation);
}

SIM_VECTORIZED static void execute_plain_64(struct wave *wave, const struct operation *operation) {
  execute_plain(WAVE_LANES, wave, operation);
}

operation_function *sim_amdgpu_vector_executor(const struct target *target,
                                               const struct operation *operation) {
  if (operation->arithmetic.has_modifiers ||
      amdgpu_has(operation->instruction.opcode, AMDGPU_READS_M0)) {
    return execute_in_full;
  }
  return target->wave_size == WAVE_LANES ? execute_plain_64 : execute_plain_32;
}

void sim_amdgpu_execute_dual(struct wave *wave, const struct operation *operation) {
  operation->halves[0].execute(wave, &operation->halves[0]);
  operation->halves[1].execute(wave, &operation->halves[1]);
}

// Each half reads the register that the other writes.
void sim_amdgpu_execute_swapping_dual(struct wave *wave, const struct operation *operation) {
  uint32_t *row = vector_row(wave, operation->halves[0].destination);
  uint32_t before[HALF_WAVE];
  uint32_t after[HALF_WAVE];
  memcpy(before, row, sizeof before);
  operation->halves[0].execute(wave, &operation->halves[0]);
  memcpy(after, row, sizeof after);
  memcpy(row, before, sizeof before);
  operation->halves[1].execute(wave, &operation->halves[1]);
  memcpy(row, after, sizeof after);
}

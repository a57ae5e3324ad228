// Matrix multiplication: D = A x B + C for each of several blocks, whatever EXEC holds.
//
// Each lane holds a few *items* of each matrix. The layouts are those of the CDNA3 manual's section
// on them, which the CDNA2 manual lacks.
#include "sim/amdgpu/lanes.h"
#include "sim/floats.h"

enum element { ELEMENT_F32, ELEMENT_F16, ELEMENT_BF16, ELEMENT_I8, ELEMENT_F64 };
enum { MOST_FACTOR_ITEMS = 4, MOST_DEPTH = 16 };

struct product {
  struct amdgpu_matrix_shape shape;
  enum element element;
  bool keeps_source_denormals;
  bool keeps_result_denormals;
  // Every factor and every product of narrow ones is exact as a double. A row of A and a column of
  // B are found by their block and their number.
  double left[WAVE_LANES][MOST_DEPTH];
  double right[WAVE_LANES][MOST_DEPTH];
};

static enum element element_of(enum amdgpu_opcode opcode) {
  const char *name = amdgpu_opcodes[opcode].name;
  return strstr(name, "BF16")  ? ELEMENT_BF16
         : strstr(name, "F16") ? ELEMENT_F16
         : strstr(name, "I8")  ? ELEMENT_I8
         : strstr(name, "F64") ? ELEMENT_F64
                               : ELEMENT_F32;
}

static float flush_unless(bool keeps_denormals, float value) {
  return keeps_denormals ? value : sim_flush_float(value);
}

static double read_item(const struct product *product, const uint32_t *rows, size_t lane,
                        size_t item) {
  switch (product->element) {
  case ELEMENT_F32:
    return flush_unless(product->keeps_source_denormals, READ_f32(rows));
  case ELEMENT_F64:
    return READ_f64(rows);
  case ELEMENT_I8:
    return (int8_t)(rows[lane] >> item * 8);
  default: {
    uint16_t half = rows[item / 2 * WAVE_LANES + lane] >> item % 2 * 16;
    return product->element == ELEMENT_F16 ? widen_half(sim_flush_half(half))
                                           : sim_flush_float(float_from_bits((uint32_t)half << 16));
  }
  }
}

static unsigned pattern_source(unsigned pattern, unsigned lane) {
  enum { UNCHANGED, LOW_HALF, HIGH_HALF, ROTATED, FIRST_QUARTER, QUARTER = WAVE_LANES / 4 };
  if (pattern >= FIRST_QUARTER) {
    return lane % QUARTER + (pattern - FIRST_QUARTER) * QUARTER;
  }
  if (pattern == LOW_HALF || pattern == HIGH_HALF) {
    return lane % HALF_WAVE + (pattern - LOW_HALF) * HALF_WAVE;
  }
  return (lane + (pattern == ROTATED ? QUARTER : 0)) % WAVE_LANES;
}

static void read_factors(const struct wave *wave, const struct operation *operation,
                         struct product *product) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  const uint32_t *left = vector_row(wave, operation->sources[0].code);
  const uint32_t *right = vector_row(wave, operation->sources[1].code);
  unsigned line_count = product->shape.size * product->shape.blocks;
  unsigned item_count = product->shape.depth * line_count / WAVE_LANES;
  // Each group of blocks takes A from one of them. The CDNA3 manual's formula says otherwise where
  // there are several groups; this follows the CDNA2 manual and AMD's matrix calculator.
  unsigned size = product->shape.size;
  unsigned span = size << instruction->matrix.broadcast_size;
  for (unsigned lane = 0; lane < WAVE_LANES; lane++) {
    unsigned left_lane =
        lane / span * span + instruction->matrix.broadcast_block * size + lane % size;
    unsigned right_lane = pattern_source(instruction->matrix.lane_pattern, lane);
    for (unsigned item = 0; item < item_count; item++) {
      unsigned step = lane / line_count * item_count + item;
      product->left[lane % line_count][step] = read_item(product, left, left_lane, item);
      product->right[lane % line_count][step] = read_item(product, right, right_lane, item);
    }
  }
}

// Floats are fused one by one. Narrower ones are added four at a time, with one rounding.
static inline uint64_t accumulate(const struct product *product, const double *row,
                                  const double *column, uint64_t bits) {
  unsigned depth = product->shape.depth;
  if (product->element == ELEMENT_F64) {
    for (unsigned step = 0; step < depth; step++) {
      bits = double_to_bits(fma(row[step], column[step], double_from_bits(bits)));
    }
    return bits;
  }
  float sum = flush_unless(product->keeps_source_denormals, float_from_bits(bits));
  if (product->element == ELEMENT_F32) {
    for (unsigned step = 0; step < depth; step++) {
      sum = flush_unless(product->keeps_result_denormals,
                         fmaf((float)row[step], (float)column[step], sum));
    }
    return float_to_bits(sum);
  }
  for (unsigned first = 0; first < depth; first += MOST_FACTOR_ITEMS) {
    double part = -0.0;
    for (unsigned step = first; step < MIN(first + MOST_FACTOR_ITEMS, depth); step++) {
      part += row[step] * column[step];
    }
    bits += product->element == ELEMENT_I8 ? (int32_t)part : 0;
    sum = sim_flush_float((float)(sum + part));
  }
  return product->element == ELEMENT_I8 ? bits : float_to_bits(sum);
}

SIM_VECTORIZED static void multiply(struct wave *wave, const struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  struct product product;
  product.shape = amdgpu_matrix_shape(instruction->opcode);
  product.element = operation->arithmetic.variant;
  uint32_t denormals = product.element == ELEMENT_F32 ? wave->mode >> MODE_DENORMALS_32_SHIFT : 0;
  product.keeps_source_denormals = denormals & HSA_DENORMALS_KEEP_SOURCES;
  product.keeps_result_denormals = denormals & HSA_DENORMALS_KEEP_RESULTS;
  read_factors(wave, operation, &product);

  unsigned size = product.shape.size;
  unsigned width = product.element == ELEMENT_F64 ? 2 : 1;  // of an item, in registers
  unsigned height = product.element == ELEMENT_F64 ? 1 : 4; // of the rows that a lane has in a run
  unsigned blocks_across = divide_rounding_up(WAVE_LANES, size * size / height);
  unsigned runs_across = WAVE_LANES / blocks_across / size;
  unsigned run_count = size / (height * runs_across);
  const struct source *addend = &operation->sources[2];
  uint32_t results[32][WAVE_LANES];
  for (unsigned item = 0; item < instruction->destination.size / width; item++) {
    const uint32_t *rows =
        amdgpu_is_vgpr(addend->code) ? vector_row(wave, addend->code + item * width) : NULL;
    for (unsigned lane = 0; lane < WAVE_LANES; lane++) {
      unsigned block = item / height / run_count * blocks_across + lane / size / runs_across;
      unsigned row = item % height +
                     height * (lane / size % runs_across + item / height % run_count * runs_across);
      uint64_t bits = !rows ? addend->constant : width == 2 ? lane_pair(rows, lane) : rows[lane];
      bits = accumulate(&product, product.left[block * size + row],
                        product.right[block * size + lane % size], bits);
      results[item * width + width - 1][lane] = bits >> 32;
      results[item * width][lane] = (uint32_t)bits;
    }
  }
  memcpy(vector_row(wave, instruction->destination.code), results,
         instruction->destination.size * sizeof *results);
}

operation_function *sim_amdgpu_select_matrix(struct operation *operation) {
  const struct amdgpu_instruction *instruction = &operation->instruction;
  enum element element = element_of(instruction->opcode);
  unsigned addend = instruction->sources[2].code;
  operation->arithmetic = (struct arithmetic){.variant = element};
  if (amdgpu_is_inline_constant(addend)) {
    operation->sources[2].constant = amdgpu_constant_value(
        addend, element == ELEMENT_F64 ? AMDGPU_TYPE_F64 : AMDGPU_TYPE_F32, 0);
  }
  unsigned group_size = 1U << instruction->matrix.broadcast_size;
  bool is_defined =
      group_size <= amdgpu_matrix_shape(instruction->opcode).blocks &&
      instruction->matrix.broadcast_block < group_size &&
      (element != ELEMENT_F64 || (group_size == 1 && !instruction->matrix.lane_pattern));
  return is_defined && amdgpu_is_vgpr(instruction->sources[0].code) &&
                 amdgpu_is_vgpr(instruction->sources[1].code) &&
                 (amdgpu_is_vgpr(addend) || amdgpu_is_inline_constant(addend))
             ? multiply
             : NULL;
}

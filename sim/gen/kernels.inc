// The fast handlers for lanes of WIDTH bits. A handler gathers the sources that are not packed or
// scalar, computes one host vector after another, and scatters a result that is not packed.
// Vectors may reach past an operand's end; lanes outside the mask are never changed.
#include "sim/gen/kernels.h"
#include "sim/gen/lane.h"
#include "sim/gen/math.h"
#include "sim/vectorize.h"

#define JOIN(first, second, third) first##second##third
#define WITH_WIDTH(prefix, width, suffix) JOIN(prefix, width, suffix)
#define INLINE static inline __attribute__((always_inline))

typedef WITH_WIDTH(uint, WIDTH, _t) lane_bits;
typedef WITH_WIDTH(int, WIDTH, _t) lane_signed;
typedef lane_bits vector __attribute__((vector_size(GEN_REGISTER_SIZE)));
typedef vector unaligned_vector __attribute__((aligned(1), may_alias));

enum { VECTOR_LANES = sizeof(vector) / sizeof(lane_bits) };

union lanes {
  vector all;
  lane_bits each[VECTOR_LANES];
};

static const union {
  lane_bits each[8];
  vector all;
} lane_weights = {{1, 2, 4, 8, 16, 32, 64, 128}};

#define SIGN ((lane_bits)1 << (WIDTH - 1))
#define SIGNED(value) ((lane_signed)(value))
#define ALL(condition) ((condition) ? ~(lane_bits)0 : 0)
#define IS_NAN(value) (SIGNED((value) & ~SIGN) > SIGNED(BITS(INFINITY)))
// All ones in each lane whose bit is set.
#define EXPAND(bits) ((vector)((lane_weights.all & (lane_bits)(bits)) != 0))

union narrow {
  NARROW_REAL real;
  NARROW_BITS bits;
};

#define WIDEN(value) ((__typeof__(REAL(0)))((union narrow){.bits = (value)}).real)
#define NARROW(value) (((union narrow){.real = (NARROW_REAL)(value)}).bits)

INLINE lane_bits TO_SIGNED(lane_bits bits) {
  bool is_in_range = SIGNED(bits & ~SIGN) < SIGNED(BITS(SIGN));
  lane_bits limit = IS_NAN(bits) ? 0 : (SIGN - 1) + (bits >> (WIDTH - 1));
  return (lane_signed)REAL(bits & ALL(is_in_range)) | (limit & ALL(!is_in_range));
}

INLINE lane_bits TO_UNSIGNED(lane_bits bits) {
  bool is_in_range = bits < BITS(2.0 * SIGN);
  return (lane_bits)REAL(bits & ALL(is_in_range)) | ALL(!is_in_range & (bits <= BITS(INFINITY)));
}

INLINE void modify(uint8_t *row, const struct sim_gen_input *input) {
  lane_bits kept = input->clears_sign ? ~SIGN : ~(lane_bits)0;
  lane_bits flipped = input->flips_sign ? SIGN : ALL(input->inverts || input->negates);
  for (unsigned lane = 0; lane < input->lane_count; lane += VECTOR_LANES) {
    unaligned_vector *lanes = (unaligned_vector *)(row + lane * sizeof(lane_bits));
    if (input->takes_magnitude) {
      vector negative = -(*lanes >> (WIDTH - 1));
      *lanes = (*lanes ^ negative) - negative;
    }
    *lanes = ((*lanes & kept) ^ flipped) + (lane_bits)input->negates;
  }
}

// Elements that are `pitch` apart, a whole vector at a time.
#define GATHER_EVENLY(type, pitch)                                                                 \
  for (unsigned lane = 0; lane < input->lane_count; lane += VECTOR_LANES) {                        \
    typedef __typeof__(type) __attribute__((aligned(1), may_alias)) element;                                   \
    const element *elements = (const element *)(registers + region->offset) + lane * (pitch);      \
    union lanes result;                                                                            \
    for (unsigned index = 0; index < VECTOR_LANES; index++) {                                      \
      result.each[index] = (lane_signed)elements[index * (pitch)];                                 \
    }                                                                                              \
    *(unaligned_vector *)(row + lane * sizeof(lane_bits)) = result.all;                            \
  }

#define DEFINE_GATHERER(type)                                                                      \
  SIM_VECTORIZED static void gather_##type(                                                        \
      uint8_t *registers, const struct sim_gen_region *region,                                     \
      const struct sim_gen_input *input) {                                                         \
    uint8_t *row = registers + input->offset;                                                      \
    unsigned step = region->row_step == 0 && input->lane_count > 1 ? region->step : 0;             \
    if (region->width_shift == 5 && step == sizeof(type)) {                                        \
      GATHER_EVENLY(type, 1)                                                                       \
    } else if (region->width_shift == 5 && step == 2 * sizeof(type)) {                             \
      GATHER_EVENLY(type, 2)                                                                       \
    } else {                                                                                       \
      for (unsigned lane = 0; lane < input->lane_count; lane++) {                                  \
        type value = sim_gen_load(registers + sim_gen_lane_offset(region, lane), sizeof value);    \
        sim_gen_store(row + lane * sizeof(lane_bits), sizeof(lane_bits), (lane_signed)value);      \
      }                                                                                            \
    }                                                                                              \
    if (input->takes_magnitude || input->clears_sign || input->flips_sign || input->inverts ||     \
        input->negates) {                                                                          \
      modify(row, input);                                                                          \
    }                                                                                              \
  }

// NOLINTBEGIN(bugprone-signed-char-misuse): bytes are extended by their sign on purpose.
DEFINE_GATHERER(uint8_t)
DEFINE_GATHERER(int8_t)
DEFINE_GATHERER(uint16_t)
DEFINE_GATHERER(int16_t)
DEFINE_GATHERER(uint32_t)
DEFINE_GATHERER(int32_t)
DEFINE_GATHERER(uint64_t)
// NOLINTEND(bugprone-signed-char-misuse)

sim_gen_gatherer *const WITH_WIDTH(sim_gen_gatherers_, WIDTH, )[GEN_TYPE_COUNT] = {
    [GEN_TYPE_UB] = gather_uint8_t,  [GEN_TYPE_B] = gather_int8_t,
    [GEN_TYPE_UW] = gather_uint16_t, [GEN_TYPE_W] = gather_int16_t,
    [GEN_TYPE_UD] = gather_uint32_t, [GEN_TYPE_D] = gather_int32_t,
    [GEN_TYPE_UQ] = gather_uint64_t, [GEN_TYPE_Q] = gather_uint64_t,
    [GEN_TYPE_HF] = gather_uint16_t, [GEN_TYPE_F] = gather_uint32_t,
    [GEN_TYPE_DF] = gather_uint64_t,
};

INLINE void scatter_elements(uint8_t *registers, const struct sim_gen_region *region, uint32_t mask,
                             unsigned size) {
  uint8_t *start = registers + region->offset;
  unsigned step = region->step;
  SIM_GEN_EACH_LANE (lane, mask) {
    memcpy(start + lane * step, registers + SIM_GEN_RESULT + lane * sizeof(lane_bits), size);
  }
}

static void scatter(uint8_t *registers, const struct sim_gen_arithmetic *plan, uint32_t mask) {
  switch (plan->scatter_size) {
  case 1:
    scatter_elements(registers, &plan->destination, mask, 1);
    break;
  case 2:
    scatter_elements(registers, &plan->destination, mask, 2);
    break;
  case 4:
    scatter_elements(registers, &plan->destination, mask, 4);
    break;
  default:
    scatter_elements(registers, &plan->destination, mask, sizeof(lane_bits));
  }
}

INLINE lane_bits fetch_scalar(const uint8_t *registers, const struct sim_gen_input *input) {
  const uint8_t *bytes =
      input->is_constant ? (const uint8_t *)&input->constant : registers + input->offset;
  return sim_gen_load(bytes, sizeof(lane_bits));
}

INLINE void fetch(const uint8_t *registers, const struct sim_gen_input *input, unsigned lane,
                  union lanes *result) {
  if (input->is_scalar) {
    result->all = (vector){0} + fetch_scalar(registers, input);
  } else {
    result->all =
        *(const unaligned_vector *)(registers + input->offset + lane * sizeof(lane_bits));
  }
}

INLINE void gather_all(uint8_t *registers, const struct sim_gen_arithmetic *plan,
                       unsigned source_count) {
  for (unsigned index = 0; plan->has_gathers && index < source_count; index++) {
    if (plan->inputs[index].gather) {
      plan->inputs[index].gather(registers, &plan->sources[index], &plan->inputs[index]);
    }
  }
}

INLINE void finish(struct sim_gen_machine *machine, const struct sim_gen_operation *operation,
                   uint32_t mask, uint32_t nonzero) {
  const struct sim_gen_arithmetic *plan = &operation->arithmetic;
  if (plan->scatter_size) {
    scatter(machine->registers, plan, mask);
  }
  if (plan->sets_flag) {
    sim_gen_set_flags(machine, operation, mask, plan->inverts_flag ? ~nonzero : nonzero);
  }
}

enum mode { MODE_HOST, MODE_FLUSHING, MODE_OTHER };

INLINE enum mode mode_of(const struct sim_gen_machine *machine,
                         const struct sim_gen_arithmetic *plan, enum sim_gen_kernel kernel) {
  uint32_t mode = sim_gen_dword(machine->registers + SIM_GEN_CONTROL, 0) & plan->mode_mask;
  return kernel < SIM_GEN_KERNEL_EQUAL_REAL || mode == plan->mode ? MODE_HOST
         : kernel < SIM_GEN_KERNEL_ADD_NARROW && mode == 0        ? MODE_FLUSHING
                                                                  : MODE_OTHER;
}

// Of a lane or a vector.
#define FLUSHED(bits) ((bits) & (SIGN | ~IS_ZERO((bits) & BITS(INFINITY))))
#define IS_ZERO(bits) _Generic(bits, vector: (bits) == 0, default: -((bits) == 0))

typedef lane_bits expression(lane_bits a, lane_bits b, lane_bits c, lane_bits chosen);

INLINE const struct sim_gen_operation *run_vector(struct sim_gen_machine *machine,
                                                  const struct sim_gen_operation *operation,
                                                  expression *compute, unsigned source_count,
                                                  enum sim_gen_kernel kernel) {
  const struct sim_gen_arithmetic *plan = &operation->arithmetic;
  enum mode mode = mode_of(machine, plan, kernel);
  if (mode == MODE_OTHER) {
    return sim_gen_run_lanes(machine, operation);
  }
  uint8_t *registers = machine->registers;
  uint32_t mask = sim_gen_mask(machine, operation);
  uint32_t predicate = kernel == SIM_GEN_KERNEL_SELECT ? sim_gen_predicate(machine, operation) : 0;
  uint32_t nonzero = 0;
  gather_all(registers, plan, source_count);
  for (unsigned lane = 0; lane < operation->lane_count; lane += VECTOR_LANES) {
    union lanes a, b, c, result;
    union lanes chosen = {.all = EXPAND(predicate >> lane)};
    fetch(registers, &plan->inputs[0], lane, &a);
    fetch(registers, &plan->inputs[source_count > 1], lane, &b);
    fetch(registers, &plan->inputs[source_count - 1], lane, &c);
    if (mode == MODE_FLUSHING) {
      a.all = FLUSHED(a.all), b.all = FLUSHED(b.all), c.all = FLUSHED(c.all);
    }
    for (unsigned index = 0; index < VECTOR_LANES; index++) {
      result.each[index] = compute(a.each[index], b.each[index], c.each[index], chosen.each[index]);
    }
    if (mode == MODE_FLUSHING) {
      result.all = FLUSHED(result.all);
    }
    unaligned_vector *place =
        (unaligned_vector *)(registers + plan->result_offset + lane * sizeof(lane_bits));
    if ((~mask >> lane) & low_bits(VECTOR_LANES)) {
      vector written = EXPAND(mask >> lane);
      *place = (result.all & written) | (*place & ~written);
    } else {
      *place = result.all;
    }
    if (plan->sets_flag) {
      union lanes weighted = {.all = lane_weights.all & (vector)(result.all != 0)};
      lane_bits bits = 0;
      for (unsigned index = 0; index < VECTOR_LANES; index++) {
        bits |= weighted.each[index];
      }
      nonzero |= bits << lane;
    }
  }
  finish(machine, operation, mask, nonzero);
  return operation + 1;
}

INLINE const struct sim_gen_operation *run_scalar(struct sim_gen_machine *machine,
                                                  const struct sim_gen_operation *operation,
                                                  expression *compute, unsigned source_count,
                                                  enum sim_gen_kernel kernel) {
  const struct sim_gen_arithmetic *plan = &operation->arithmetic;
  enum mode mode = mode_of(machine, plan, kernel);
  if (mode == MODE_OTHER) {
    return sim_gen_run_lanes(machine, operation);
  }
  uint8_t *registers = machine->registers;
  if (sim_gen_mask(machine, operation)) {
    gather_all(registers, plan, source_count);
    lane_bits a = fetch_scalar(registers, &plan->inputs[0]);
    lane_bits b = fetch_scalar(registers, &plan->inputs[source_count > 1]);
    lane_bits c = fetch_scalar(registers, &plan->inputs[source_count - 1]);
    bool is_chosen = kernel == SIM_GEN_KERNEL_SELECT && sim_gen_predicate(machine, operation) & 1;
    if (mode == MODE_FLUSHING) {
      a = FLUSHED(a), b = FLUSHED(b), c = FLUSHED(c);
    }
    lane_bits result = compute(a, b, c, ALL(is_chosen));
    result = mode == MODE_FLUSHING ? FLUSHED(result) : result;
    sim_gen_store(registers + plan->result_offset, sizeof result, result);
    finish(machine, operation, 1, result != 0);
  }
  return operation + 1;
}

#define X(name, sources, value)                                                                    \
  INLINE lane_bits compute_##name(lane_bits a, lane_bits b, lane_bits c, lane_bits chosen) {       \
    (void)b, (void)c, (void)chosen;                                                                \
    return (value);                                                                                \
  }                                                                                                \
  SIM_VECTORIZED static const struct sim_gen_operation *vector_##name(                             \
      struct sim_gen_machine *machine, const struct sim_gen_operation *operation) {                \
    return run_vector(machine, operation, compute_##name, sources, SIM_GEN_KERNEL_##name);         \
  }                                                                                                \
  static const struct sim_gen_operation *scalar_##name(                                            \
      struct sim_gen_machine *machine, const struct sim_gen_operation *operation) {                \
    return run_scalar(machine, operation, compute_##name, sources, SIM_GEN_KERNEL_##name);         \
  }
SIM_GEN_KERNELS(X)
#undef X

const struct sim_gen_kernel_handlers WITH_WIDTH(sim_gen_kernels_, WIDTH, )[] = {
#define X(name, ...) {.vector = vector_##name, .scalar = scalar_##name},
    SIM_GEN_KERNELS(X)
#undef X
};

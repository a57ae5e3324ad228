// The fast handlers for lanes of WIDTH bits. One takes sources that are packed or scalar, and
// writes a packed result, two host vectors at a time; moves.c sees to operands of other shapes.
// Vectors may reach past an operand's end; lanes outside the mask are never changed.
#include "sim/gen/kernels.h"
#include "sim/gen/lane.h"
#include "sim/gen/math.h"
#include "sim/vectorize.h"

#define JOIN(first, second, third) first##second##third
#define WITH_WIDTH(prefix, width, suffix) JOIN(prefix, width, suffix)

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

ALWAYS_INLINE lane_bits TO_SIGNED(lane_bits bits) {
  bool is_in_range = SIGNED(bits & ~SIGN) < SIGNED(BITS(SIGN));
  lane_bits limit = IS_NAN(bits) ? 0 : (SIGN - 1) + (bits >> (WIDTH - 1));
  return (lane_signed)REAL(bits & ALL(is_in_range)) | (limit & ALL(!is_in_range));
}

ALWAYS_INLINE lane_bits TO_UNSIGNED(lane_bits bits) {
  bool is_in_range = bits < BITS(2.0 * SIGN);
  return (lane_bits)REAL(bits & ALL(is_in_range)) | ALL(!is_in_range & (bits <= BITS(INFINITY)));
}

ALWAYS_INLINE lane_bits fetch_scalar(const uint8_t *registers, const struct sim_gen_input *input) {
  lane_bits bits = sim_gen_load(registers + input->offset, sizeof(lane_bits));
  return ((bits & input->kept) ^ input->flipped) + input->added;
}

struct pair {
  vector low;
  vector high;
};

ALWAYS_INLINE void fetch(const uint8_t *registers, const struct sim_gen_input *input,
                  struct pair *result) {
  if (input->is_scalar) {
    result->low = result->high = (vector){0} + fetch_scalar(registers, input);
    return;
  }
  const unaligned_vector *lanes = (const unaligned_vector *)(registers + input->offset);
  result->low = lanes[0];
  result->high = lanes[1];
  if (input->is_modified) {
    lane_bits kept = input->kept, flipped = input->flipped, added = input->added;
    result->low = ((result->low & kept) ^ flipped) + added;
    result->high = ((result->high & kept) ^ flipped) + added;
  }
}

ALWAYS_INLINE void store(uint8_t *bytes, const vector *lanes, uint32_t mask) {
  unaligned_vector *place = (unaligned_vector *)bytes;
  if (~mask & low_bits(VECTOR_LANES)) {
    vector written = EXPAND(mask);
    *place = (*lanes & written) | (*place & ~written);
  } else {
    *place = *lanes;
  }
}

ALWAYS_INLINE uint32_t nonzero_lanes(const struct pair *pair) {
  union lanes weighted = {.all = (lane_weights.all & (vector)(pair->low != 0)) |
                                 (lane_weights.all << VECTOR_LANES & (vector)(pair->high != 0))};
  lane_bits bits = 0;
  for (unsigned index = 0; index < VECTOR_LANES; index++) {
    bits |= weighted.each[index];
  }
  return bits;
}

ALWAYS_INLINE void set_flags(struct sim_gen_machine *machine, const struct sim_gen_operation *operation,
                      uint32_t mask, uint32_t nonzero) {
  sim_gen_set_flags(machine, operation, mask, operation->arithmetic.inverts_flag ? ~nonzero : nonzero);
}

enum mode { MODE_HOST, MODE_FLUSHING, MODE_OTHER };

ALWAYS_INLINE enum mode mode_of(const struct sim_gen_machine *machine,
                         const struct sim_gen_arithmetic *plan, enum sim_gen_kernel kernel) {
  uint32_t mode = sim_gen_dword(machine->registers + SIM_GEN_CONTROL, 0) & plan->mode_mask;
  return kernel < SIM_GEN_KERNEL_EQUAL_REAL || mode == plan->mode ? MODE_HOST
         : kernel < SIM_GEN_KERNEL_ADD_NARROW && mode == 0        ? MODE_FLUSHING
                                                                  : MODE_OTHER;
}

// Of a lane or a vector.
#define FLUSHED(bits) ((bits) & (SIGN | ~IS_ZERO((bits) & BITS(INFINITY))))
#define IS_ZERO(bits) _Generic(bits, vector: (bits) == 0, default: -((bits) == 0))

ALWAYS_INLINE bool saturates(const struct sim_gen_arithmetic *plan, enum sim_gen_kernel kernel) {
  return kernel >= SIM_GEN_KERNEL_ADD_REAL && kernel <= SIM_GEN_KERNEL_SATURATE && plan->saturates;
}

// A NaN gives 0. Positive floats are ordered as their bits are.
ALWAYS_INLINE lane_bits saturated(lane_bits bits) {
  return MIN(bits, BITS(1)) & ALL(bits <= BITS(INFINITY));
}

typedef lane_bits expression(lane_bits a, lane_bits b, lane_bits c, lane_bits chosen);

ALWAYS_INLINE void compute_vector(expression *compute, const vector *first, const vector *second,
                           const vector *third, uint32_t predicate, bool flushes, bool clamps,
                           vector *out) {
  union lanes a = {*first}, b = {*second}, c = {*third}, chosen = {EXPAND(predicate)}, result;
  if (flushes) {
    a.all = FLUSHED(a.all), b.all = FLUSHED(b.all), c.all = FLUSHED(c.all);
  }
  for (unsigned index = 0; index < VECTOR_LANES; index++) {
    result.each[index] = compute(a.each[index], b.each[index], c.each[index], chosen.each[index]);
  }
  if (clamps) {
    for (unsigned index = 0; index < VECTOR_LANES; index++) {
      result.each[index] = saturated(result.each[index]);
    }
  }
  *out = flushes ? FLUSHED(result.all) : result.all;
}

ALWAYS_INLINE const struct sim_gen_operation *run_vector(struct sim_gen_machine *machine,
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
  struct pair a, b, c, result;
  fetch(registers, &plan->inputs[0], &a);
  fetch(registers, &plan->inputs[source_count > 1], &b);
  fetch(registers, &plan->inputs[source_count - 1], &c);
  uint8_t *place = registers + plan->result_offset;
  compute_vector(compute, &a.low, &b.low, &c.low, predicate, mode == MODE_FLUSHING,
                 saturates(plan, kernel), &result.low);
  store(place, &result.low, mask);
  result.high = result.low;
  if (operation->lane_count > VECTOR_LANES) {
    compute_vector(compute, &a.high, &b.high, &c.high, predicate >> VECTOR_LANES,
                   mode == MODE_FLUSHING, saturates(plan, kernel), &result.high);
    store(place + sizeof(vector), &result.high, mask >> VECTOR_LANES);
  }
  if (plan->sets_flag) {
    set_flags(machine, operation, mask, nonzero_lanes(&result));
  }
  return operation + 1;
}

ALWAYS_INLINE const struct sim_gen_operation *run_scalar(struct sim_gen_machine *machine,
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
    lane_bits a = fetch_scalar(registers, &plan->inputs[0]);
    lane_bits b = fetch_scalar(registers, &plan->inputs[source_count > 1]);
    lane_bits c = fetch_scalar(registers, &plan->inputs[source_count - 1]);
    bool is_chosen = kernel == SIM_GEN_KERNEL_SELECT && sim_gen_predicate(machine, operation) & 1;
    if (mode == MODE_FLUSHING) {
      a = FLUSHED(a), b = FLUSHED(b), c = FLUSHED(c);
    }
    lane_bits result = compute(a, b, c, ALL(is_chosen));
    result = saturates(plan, kernel) ? saturated(result) : result;
    result = mode == MODE_FLUSHING ? FLUSHED(result) : result;
    sim_gen_store(registers + plan->result_offset, sizeof result, result);
    if (plan->sets_flag) {
      set_flags(machine, operation, 1, result != 0);
    }
  }
  return operation + 1;
}

#define X(name, sources, value)                                                                    \
  ALWAYS_INLINE lane_bits compute_##name(lane_bits a, lane_bits b, lane_bits c, lane_bits chosen) {       \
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

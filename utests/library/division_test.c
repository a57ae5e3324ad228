// Integer division and remainder against the host's, on every target and in each wave size: all
// pairs of edge values, and as many seeded pairs as DIVISION_PAIRS says.
#include "support/bits.h"
#include "utests/random_numbers.h"
#include "utests/suite.h"

#include <cruller.h>
#include <stdio.h>
#include <stdlib.h>

static const struct type {
  const char *name;
  unsigned bits;
  bool is_signed;
} types[] = {{"char", 8, true}, {"uchar", 8, false}, {"short", 16, true}, {"ushort", 16, false},
             {"int", 32, true}, {"uint", 32, false}, {"long", 64, true},  {"ulong", 64, false}};

// Who may differ between lanes decides which unit divides. The divisor of `mixed` is that of the
// work-group's first pair.
enum mode { PER_LANE, MIXED, UNIFORM };
static const char *const modes[] = {"per_lane", "mixed", "uniform"};

enum { GROUP = 64, MOST_EDGES = 48 };

static const char source[] =
    "#define DIVIDE(T, m, n) { T a = p[m].x, b = p[n].y; r[m] = (long2)((T)(a / b), (T)(a % b)); "
    "}\n"
    "#define KERNEL(T, MODE) kernel void MODE##_##T(global long2 *restrict r, constant long2 "
    "*restrict p)\n"
    "#define KERNELS(T) \\\n"
    "  KERNEL(T, per_lane) { DIVIDE(T, get_global_id(0), get_global_id(0)) } \\\n"
    "  KERNEL(T, mixed) { DIVIDE(T, get_global_id(0), get_group_id(0) * 64) } \\\n"
    "  KERNEL(T, uniform) { for (uint i = 0; i < 64; i++) DIVIDE(T, get_group_id(0) * 64 + i, "
    "get_group_id(0) * 64 + i) }\n"
    "KERNELS(char) KERNELS(uchar) KERNELS(short) KERNELS(ushort)\n"
    "KERNELS(int) KERNELS(uint) KERNELS(long) KERNELS(ulong)\n";

struct pair {
  uint64_t first;
  uint64_t second;
};

static uint64_t as_type(const struct type *type, uint64_t value) {
  return type->is_signed ? (uint64_t)sign_extend(value, type->bits) : value & low_bits(type->bits);
}

// Small numbers, and those around the powers of two where a float, a half or the type runs out.
static size_t list_edges(const struct type *type, uint64_t edges[MOST_EDGES]) {
  const unsigned powers[] = {
      1, 3, type->bits / 2, 24 % type->bits, 53 % type->bits, type->bits - 2, type->bits - 1};
  size_t count = 0;
  edges[count++] = 0;
  edges[count++] = UINT64_MAX / 3;
  edges[count++] = UINT64_MAX / 3 * 2;
  for (size_t index = 0; index < ARRAY_LENGTH(powers); index++) {
    for (uint64_t step = 0; step < 3; step++) {
      uint64_t edge = (UINT64_C(1) << powers[index]) + step - 1;
      edges[count++] = edge;
      edges[count++] = -edge;
    }
  }
  return count;
}

// Of any length, and a quarter of the dividends beside a multiple, where an estimate is one off.
static struct pair random_pair(const struct type *type, uint64_t *state) {
  uint64_t choice = next_random(state);
  uint64_t dividend =
      (next_random(state) & low_bits(type->bits)) >> (choice & 1 ? 0 : (choice >> 8) % type->bits);
  uint64_t divisor = (next_random(state) & low_bits(type->bits)) >> (choice >> 16) % type->bits;
  if (divisor && (choice & 6) == 0) {
    dividend -= dividend % divisor + (choice >> 3 & 1);
  }
  return (struct pair){choice >> 4 & 1 ? -dividend : dividend,
                       (choice >> 5 & 3) == 0 ? -divisor : divisor};
}

// Returns false where C leaves the result open.
static bool divide(const struct type *type, struct pair pair, struct pair *result) {
  uint64_t a = as_type(type, pair.first);
  uint64_t b = as_type(type, pair.second);
  bool overflows =
      type->is_signed && type->bits >= 32 && b == UINT64_MAX && a == ~low_bits(type->bits - 1);
  if (b == 0 || overflows) {
    return false;
  }
  uint64_t quotient = type->is_signed ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
  *result = (struct pair){as_type(type, quotient), as_type(type, a - quotient * b)};
  return true;
}

static void check(const struct cru_program *program, const struct type *type, enum mode mode,
                  struct pair *pairs, size_t count) {
  char kernel[32];
  snprintf(kernel, sizeof kernel, "%s_%s", modes[mode], type->name);
  struct pair *results = calloc(count, sizeof *results);
  struct cru_argument arguments[] = {{.data = results, .size = count * sizeof *results},
                                     {.data = pairs, .size = count * sizeof *pairs}};
  size_t group = mode == UNIFORM ? 1 : GROUP;
  const struct cru_result *launch =
      cru_launch(program, &(struct cru_request){.kernel = kernel,
                                                .arguments = arguments,
                                                .argument_count = ARRAY_LENGTH(arguments),
                                                .global_size = {count / GROUP * group},
                                                .local_size = {group},
                                                .thread_count = 1});
  ck_assert_msg(launch->status == CRU_SUCCESS, "%s: %s", kernel, launch->log);
  cru_free_result(launch);
  for (size_t index = 0; index < count; index++) {
    struct pair pair = {pairs[index].first,
                        pairs[mode == MIXED ? index / GROUP * GROUP : index].second};
    struct pair wanted;
    if (divide(type, pair, &wanted) &&
        (wanted.first != results[index].first || wanted.second != results[index].second)) {
      ck_abort_msg("%s on %s: 0x%lx by 0x%lx gives 0x%lx and 0x%lx", kernel, program->target,
                   pair.first, pair.second, results[index].first, results[index].second);
    }
  }
  free(results);
}

static void check_type(const struct cru_program *program, const struct type *type, size_t seeded) {
  uint64_t edges[MOST_EDGES];
  size_t edge_count = list_edges(type, edges);
  size_t count = edge_count * GROUP + align_up(seeded, GROUP);
  struct pair *pairs = calloc(count, sizeof *pairs);
  uint64_t state = type - types;
  for (size_t index = 0; index < count; index++) {
    pairs[index] = index / GROUP < edge_count && index % GROUP < edge_count
                       ? (struct pair){edges[index % GROUP], edges[index / GROUP]}
                       : random_pair(type, &state);
  }
  check(program, type, PER_LANE, pairs, count);
  // A uniform division takes a whole thread's time.
  size_t fewer = (edge_count + seeded / GROUP / GROUP) * GROUP;
  check(program, type, MIXED, pairs, fewer);
  check(program, type, UNIFORM, pairs, fewer);
  free(pairs);
}

static const struct {
  const char *name;
  uint32_t wave_size;
} targets[] = {{"ivb", 0},    {"hsw", 0},      {"skl", 0},      {"tgllp", 0},    {"gfx900", 0},
               {"gfx90a", 0}, {"gfx1030", 32}, {"gfx1030", 64}, {"gfx1100", 32}, {"gfx1100", 64}};

START_TEST(quotients_and_remainders_are_the_hosts) {
  const char *wanted = getenv("DIVISION_PAIRS");
  size_t seeded = wanted ? strtoul(wanted, NULL, 10) : 10000;
  const struct cru_program *program = cru_compile(&(struct cru_build){
      .target = targets[_i].name,
      .wave_size = targets[_i].wave_size,
      .inputs = &(struct cru_file){.name = "divide.cl", .contents = {source, sizeof source - 1}},
      .input_count = 1});
  ck_assert_msg(program->status == CRU_SUCCESS, "%s", program->log);
  for (const struct type *type = types; type < types + ARRAY_LENGTH(types); type++) {
    check_type(program, type, seeded / ARRAY_LENGTH(types));
  }
  cru_free_program(program);
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, quotients_and_remainders_are_the_hosts, 0, ARRAY_LENGTH(targets));
}

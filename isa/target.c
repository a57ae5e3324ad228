#include "isa/target.h"

#include "support/bits.h"

#define GEN_PART(part, title, code)                                                                \
  .name = (part), .description = (title), .family = TARGET_GEN, .machine_code = (code),            \
  .local_memory_size = 64 << 10, .largest_work_group = 256, .has_64_bit_atomics = true
#define GEN9(part, title, code)                                                                    \
  {GEN_PART(part, "Intel Gen9 (" title ")", code), .generation = 90, .has_double = true}
#define GEN12LP(part, title, code)                                                                 \
  {GEN_PART(part, "Intel Gen12LP (" title ")", code), .generation = 120,                           \
   .lacks_64_bit_integers = true}

static const struct target targets[] = {
    GEN9("skl", "Skylake", 18),
    GEN12LP("tgllp", "Tiger Lake", 29),
    {
        .name = "gfx900",
        .description = "AMD GCN5 (Vega 10)",
        .family = TARGET_AMDGPU,
        .generation = 90,
        .machine_code = 0x2c,
        .local_memory_size = 64 << 10,
        .largest_work_group = 1024,
        .has_double = true,
        .has_accurate_estimates = true,
        .has_64_bit_atomics = true,
    },
};

// Names and product codes are ocloc's. Gen9's low-power parts, apl and glk, are not among them,
// because they have stricter rules for 64-bit regions.
static const struct target other_parts[] = {
    GEN9("kbl", "Kaby Lake", 19),         GEN9("aml", "Amber Lake", 19),
    GEN9("cfl", "Coffee Lake", 20),       GEN9("whl", "Whiskey Lake", 20),
    GEN9("cml", "Comet Lake", 20),        GEN12LP("rkl", "Rocket Lake", 30),
    GEN12LP("adl-s", "Alder Lake S", 31), GEN12LP("adl-p", "Alder Lake P", 32),
    GEN12LP("adl-n", "Alder Lake N", 33), GEN12LP("dg1", "DG1", 1210),
};

enum { PART_COUNT = ARRAY_LENGTH(targets) + ARRAY_LENGTH(other_parts) };

static const struct target *part_at(size_t index) {
  return index < ARRAY_LENGTH(targets) ? &targets[index]
                                       : &other_parts[index - ARRAY_LENGTH(targets)];
}

size_t target_count(void) {
  return ARRAY_LENGTH(targets);
}

const struct target *target_at(size_t index) {
  return &targets[index];
}

const struct target *target_find(const char *name) {
  for (size_t index = 0; index < PART_COUNT; index++) {
    if (strcmp(part_at(index)->name, name) == 0) {
      return part_at(index);
    }
  }
  return NULL;
}

const struct target *target_find_by_code(enum target_family family, uint32_t machine_code) {
  for (size_t index = 0; index < PART_COUNT; index++) {
    if (part_at(index)->family == family && part_at(index)->machine_code == machine_code) {
      return part_at(index);
    }
  }
  return NULL;
}

bool target_shares_binaries(const struct target *first, const struct target *second) {
  return first->family == second->family && first->machine_code == second->machine_code;
}

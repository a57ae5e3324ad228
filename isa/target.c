#include "isa/target.h"

#include "support/bits.h"

#define GEN_PART(part, title, code)                                                                \
  .name = (part), .description = (title), .family = TARGET_GEN, .machine_code = (code),            \
  .local_memory_size = 64 << 10, .largest_work_group = 256
#define GEN7(part, title, code, number)                                                            \
  {GEN_PART(part, title, code), .generation = (number), .lacks_64_bit_integers = true}
#define GEN9(part, title, code)                                                                    \
  {GEN_PART(part, "Intel Gen9 (" title ")", code), .generation = 90, .has_double = true,           \
   .has_64_bit_atomics = true}
#define GEN12LP(part, title, code)                                                                 \
  {GEN_PART(part, "Intel Gen12LP (" title ")", code), .generation = 120,                           \
   .lacks_64_bit_integers = true, .has_64_bit_atomics = true}

#define AMD_PART(part, features, title, number, code)                                              \
  .name = part features, .processor = (part), .description = (title), .family = TARGET_AMDGPU,     \
  .generation = (number), .machine_code = (code), .local_memory_size = 64 << 10,                   \
  .largest_work_group = 1024, .has_double = true, .has_accurate_estimates = true,                  \
  .has_64_bit_atomics = true
#define GFX900(features, replay)                                                                   \
  {AMD_PART("gfx900", features, "AMD GCN5 (Vega 10)", 90, 0x2c), .xnack = TARGET_FEATURE_##replay}
#define GFX906(features, replay, correction)                                                       \
  {AMD_PART("gfx906", features, "AMD GCN5 (Vega 20)", 90, 0x2f), .xnack = TARGET_FEATURE_##replay, \
   .sramecc = TARGET_FEATURE_##correction, .has_dot_products = true}
#define GFX90A(features, replay, correction)                                                       \
  {AMD_PART("gfx90a", features, "AMD CDNA2 (Aldebaran)", 90, 0x3f),                                \
   .xnack = TARGET_FEATURE_##replay, .sramecc = TARGET_FEATURE_##correction,                       \
   .has_dot_products = true, .has_matrix_cores = true}
// A processor's own name stands for xnack- and either state of sramecc.
#define OTHER_IDS(ROW)                                                                             \
  ROW(":xnack+", ON, ANY), ROW(":sramecc-:xnack-", OFF, OFF), ROW(":sramecc-:xnack+", ON, OFF),    \
      ROW(":sramecc+:xnack-", OFF, ON), ROW(":sramecc+:xnack+", ON, ON)
#define RDNA2(part, title, code)                                                                   \
  {AMD_PART(part, "", "AMD RDNA2 (" title ")", 103, code), .has_dot_products = true}
#define RDNA3(part, title, code, ...)                                                              \
  {AMD_PART(part, "", "AMD RDNA3 (" title ")", 110, code), .has_dot_products = true, __VA_ARGS__}

static const struct target targets[] = {
    GEN9("skl", "Skylake", 18),
    GEN12LP("tgllp", "Tiger Lake", 29),
    GFX900("", OFF),
};

// Names and product codes are ocloc's. Gen9's low-power parts, apl and glk, are not among them,
// because they have stricter rules for 64-bit regions.
static const struct target other_parts[] = {
    GEN7("ivb", "Intel Gen7 (Ivy Bridge)", 13, 70),
    GEN7("hsw", "Intel Gen7.5 (Haswell)", 14, 75),
    GEN9("kbl", "Kaby Lake", 19),
    GEN9("aml", "Amber Lake", 19),
    GEN9("cfl", "Coffee Lake", 20),
    GEN9("whl", "Whiskey Lake", 20),
    GEN9("cml", "Comet Lake", 20),
    GEN12LP("rkl", "Rocket Lake", 30),
    GEN12LP("adl-s", "Alder Lake S", 31),
    GEN12LP("adl-p", "Alder Lake P", 32),
    GEN12LP("adl-n", "Alder Lake N", 33),
    GEN12LP("dg1", "DG1", 1210),
    GFX90A("", OFF, ANY),
    RDNA2("gfx1030", "Navi 21", 0x36),
    RDNA3("gfx1100", "Navi 31", 0x41, .pads_user_registers = true),
    GFX906("", OFF, ANY),
    RDNA2("gfx1031", "Navi 22", 0x37),
    RDNA2("gfx1032", "Navi 23", 0x38),
    RDNA2("gfx1033", "Van Gogh", 0x39),
    RDNA2("gfx1034", "Navi 24", 0x3e),
    RDNA2("gfx1035", "Rembrandt", 0x3d),
    RDNA2("gfx1036", "Raphael", 0x45),
    RDNA3("gfx1101", "Navi 32", 0x46, .pads_user_registers = false),
    RDNA3("gfx1102", "Navi 33", 0x47, .pads_user_registers = true),
    RDNA3("gfx1103", "Phoenix", 0x44, .pads_user_registers = false),
    GFX900(":xnack+", ON),
    OTHER_IDS(GFX906),
    OTHER_IDS(GFX90A),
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

// Moves past ":NAME+" or ":NAME-", unless the feature has been given already.
static bool read_feature(const char **rest, const char *name, enum target_feature *state) {
  size_t length = strlen(name);
  if (*state != TARGET_FEATURE_ANY || strncmp(*rest, name, length) != 0 ||
      ((*rest)[length] != '+' && (*rest)[length] != '-')) {
    return false;
  }
  *state = (*rest)[length] == '+' ? TARGET_FEATURE_ON : TARGET_FEATURE_OFF;
  *rest += length + 1;
  return true;
}

static bool has_state(enum target_feature own, enum target_feature asked,
                      enum target_feature usual) {
  return asked == TARGET_FEATURE_ANY ? own == usual || own == TARGET_FEATURE_ABSENT : own == asked;
}

const struct target *target_find(const char *name) {
  size_t length = strcspn(name, ":");
  const char *rest = name + length;
  enum target_feature xnack = TARGET_FEATURE_ANY;
  enum target_feature sramecc = TARGET_FEATURE_ANY;
  while (*rest) {
    if (!read_feature(&rest, ":xnack", &xnack) && !read_feature(&rest, ":sramecc", &sramecc)) {
      return NULL;
    }
  }
  for (size_t index = 0; index < PART_COUNT; index++) {
    const struct target *part = part_at(index);
    if (strcspn(part->name, ":") == length && strncmp(part->name, name, length) == 0 &&
        has_state(part->xnack, xnack, TARGET_FEATURE_OFF) &&
        has_state(part->sramecc, sramecc, TARGET_FEATURE_ANY)) {
      return part;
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

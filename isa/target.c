#include "isa/target.h"

#include "support/bits.h"

#define GEN_PART(part, title, code)                                                                \
  .name = (part), .description = (title), .family = TARGET_GEN, .machine_code = (code),            \
  .local_memory_size = 64 << 10, .largest_work_group = 256
#define GEN7(part, title, code, number)                                                            \
  {GEN_PART(part, title, code), .generation = (number), .lacks_64_bit_integers = true,             \
   .flushes_float_denormals = true}
#define GEN9(part, title, code)                                                                    \
  {GEN_PART(part, "Intel Gen9 (" title ")", code), .generation = 90, .has_double = true,           \
   .has_64_bit_atomics = true}
// These have 64-bit types and products of dwords only in a few regions. Our code does without them.
#define GEN9LP(part, title, code)                                                                  \
  {GEN_PART(part, "Intel Gen9LP (" title ")", code), .generation = 90,                             \
   .lacks_64_bit_integers = true, .has_64_bit_atomics = true}
#define GEN12LP(part, title, code)                                                                 \
  {GEN_PART(part, "Intel Gen12LP (" title ")", code), .generation = 120,                           \
   .lacks_64_bit_integers = true, .has_64_bit_atomics = true}

#define AMD_PART(part, suffix, title, code, ...)                                                   \
  {.name = part suffix,                                                                            \
   .processor = (part),                                                                            \
   .description = (title),                                                                         \
   .family = TARGET_AMDGPU,                                                                        \
   .machine_code = (code),                                                                         \
   .local_memory_size = 64 << 10,                                                                  \
   .largest_work_group = 1024,                                                                     \
   .has_double = true,                                                                             \
   .has_accurate_estimates = true,                                                                 \
   .has_64_bit_atomics = true,                                                                     \
   __VA_ARGS__}
#define GFX9(part, suffix, title, code, xnack_, sramecc_, ...)                                     \
  AMD_PART(part, suffix, title, code, .generation = 90, .wave_size = 64,                           \
           .xnack = TARGET_FEATURE_##xnack_, .sramecc = TARGET_FEATURE_##sramecc_, __VA_ARGS__)
#define GFX900(suffix, xnack)                                                                      \
  GFX9("gfx900", suffix, "AMD GCN5 (Vega 10)", 0x2c, xnack, ABSENT,                                \
       .instruction_set = TARGET_GFX900)
#define GFX906(suffix, xnack, sramecc)                                                             \
  GFX9("gfx906", suffix, "AMD GCN5 (Vega 20)", 0x2f, xnack, sramecc,                               \
       .instruction_set = TARGET_GFX906, .has_dot_products = true)
#define GFX90A(suffix, xnack, sramecc)                                                             \
  GFX9("gfx90a", suffix, "AMD CDNA2 (Instinct MI200)", 0x3f, xnack, sramecc,                       \
       .instruction_set = TARGET_GFX90A, .has_dot_products = true, .has_matrix_cores = true)
#define OTHER_FEATURES(PART)                                                                       \
  PART(":xnack+", ON, ANY), PART(":sramecc+:xnack-", OFF, ON), PART(":sramecc-:xnack-", OFF, OFF), \
      PART(":sramecc+:xnack+", ON, ON), PART(":sramecc-:xnack+", ON, OFF)
#define RDNA2(part, title, code, wave)                                                             \
  AMD_PART(part, "", "AMD RDNA2 (" title ")", code, .generation = 103, .wave_size = (wave),        \
           .instruction_set = TARGET_GFX1030, .has_dot_products = true)
#define RDNA3(part, title, code, wave, ...)                                                        \
  AMD_PART(part, "", "AMD RDNA3 (" title ")", code, .generation = 110, .wave_size = (wave),        \
           .instruction_set = TARGET_GFX1100, .has_dot_products = true, __VA_ARGS__)
#define GFX1030(wave) RDNA2("gfx1030", "Navi 21", 0x36, wave)
#define GFX1100(wave)                                                                              \
  RDNA3("gfx1100", "Navi 31", 0x41, wave, .has_large_register_file = true,                         \
        .pads_user_registers = true)
#define OTHER_RDNA_PARTS(wave)                                                                     \
  RDNA2("gfx1031", "Navi 22", 0x37, wave), RDNA2("gfx1032", "Navi 23", 0x38, wave),                \
      RDNA2("gfx1033", "Van Gogh", 0x39, wave), RDNA2("gfx1034", "Navi 24", 0x3e, wave),           \
      RDNA2("gfx1035", "Rembrandt", 0x3d, wave), RDNA2("gfx1036", "Raphael", 0x45, wave),          \
      RDNA3("gfx1101", "Navi 32", 0x46, wave, .has_large_register_file = true),                    \
      RDNA3("gfx1102", "Navi 33", 0x47, wave, .pads_user_registers = true),                        \
      RDNA3("gfx1103", "Phoenix", 0x44, wave, .pads_user_registers = false)

static const struct target targets[] = {
    GEN9("skl", "Skylake", 18),
    GEN12LP("tgllp", "Tiger Lake", 29),
    GEN7("ivb", "Intel Gen7 (Ivy Bridge)", 13, 70),
    GEN7("hsw", "Intel Gen7.5 (Haswell)", 14, 75),
    GFX900("", OFF),
    GFX90A("", OFF, ANY),
    GFX1030(32),
    GFX1100(32),
};

// Names and product codes are ocloc's.
static const struct target other_parts[] = {
    GEN9("kbl", "Kaby Lake", 19),
    GEN9("aml", "Amber Lake", 19),
    GEN9("cfl", "Coffee Lake", 20),
    GEN9("whl", "Whiskey Lake", 20),
    GEN9("cml", "Comet Lake", 20),
    GEN9LP("apl", "Apollo Lake", 22),
    GEN9LP("bxt", "Broxton", 22),
    GEN9LP("glk", "Gemini Lake", 23),
    GEN12LP("rkl", "Rocket Lake", 30),
    GEN12LP("adl-s", "Alder Lake S", 31),
    GEN12LP("adl-p", "Alder Lake P", 32),
    GEN12LP("adl-n", "Alder Lake N", 33),
    GEN12LP("dg1", "DG1", 1210),
    GFX906("", OFF, ANY),
    OTHER_RDNA_PARTS(32),
    // A search by name or code finds a processor's default row, which comes before these.
    GFX900(":xnack+", ON),
    OTHER_FEATURES(GFX906),
    OTHER_FEATURES(GFX90A),
    GFX1030(64),
    GFX1100(64),
    OTHER_RDNA_PARTS(64),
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

static bool spells(const char *text, size_t length, const char *word) {
  return strlen(word) == length && memcmp(text, word, length) == 0;
}

static const struct target *find_row(const struct target *wanted) {
  for (size_t index = 0; wanted->processor && index < PART_COUNT; index++) {
    const struct target *row = part_at(index);
    if (target_shares_binaries(row, wanted) && row->wave_size == wanted->wave_size &&
        row->xnack == wanted->xnack && row->sramecc == wanted->sramecc) {
      return row;
    }
  }
  return NULL;
}

const struct target *target_with_wave_size(const struct target *target, unsigned wave_size) {
  struct target wanted = *target;
  wanted.wave_size = MIN(wave_size, UINT8_MAX);
  return find_row(&wanted);
}

const struct target *target_with_features(const struct target *target, enum target_feature xnack,
                                          enum target_feature sramecc) {
  struct target wanted = *target;
  wanted.xnack = xnack;
  wanted.sramecc = sramecc;
  return find_row(&wanted);
}

// Applies a list such as ":xnack+:sramecc-", or returns what is wrong with it.
static const char *apply_features(struct target *target, const char *list) {
  if (target->xnack == TARGET_FEATURE_ABSENT) {
    return "this processor has no features to set";
  }
  bool is_set[2] = {false, false};
  for (size_t length; *list; list += length) {
    length = strcspn(++list, ":");
    if (length == 0 || (list[length - 1] != '+' && list[length - 1] != '-')) {
      return "a feature is a name followed by + or -";
    }
    bool is_xnack = spells(list, length - 1, "xnack");
    enum target_feature *feature = is_xnack ? &target->xnack : &target->sramecc;
    if (!is_xnack && !(spells(list, length - 1, "sramecc") && target->sramecc)) {
      return target->sramecc ? "this processor's features are xnack and sramecc"
                             : "this processor's only feature is xnack";
    }
    if (is_set[is_xnack]) {
      return "a feature is named twice";
    }
    is_set[is_xnack] = true;
    *feature = list[length - 1] == '+' ? TARGET_FEATURE_ON : TARGET_FEATURE_OFF;
  }
  return NULL;
}

static const struct target *parse_id(const char *name, const char **mistake) {
  size_t length = strcspn(name, ":");
  *mistake = NULL;
  for (size_t index = 0; index < PART_COUNT; index++) {
    if (!spells(name, length, part_at(index)->name)) {
      continue;
    }
    if (!name[length]) {
      return part_at(index);
    }
    struct target wanted = *part_at(index);
    *mistake = apply_features(&wanted, name + length);
    return *mistake ? NULL : find_row(&wanted);
  }
  return NULL;
}

const struct target *target_find(const char *name) {
  const char *mistake;
  return parse_id(name, &mistake);
}

const char *target_explain_id(const char *name) {
  const char *mistake;
  parse_id(name, &mistake);
  return mistake;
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

#include "isa/target.h"

#include "support/bits.h"

static const struct target targets[] = {
    {
        .name = "skl",
        .description = "Intel Gen9 (Skylake)",
        .family = TARGET_GEN,
        .generation = 90,
        .machine_code = 18,
        .local_memory_size = 64 << 10,
        .largest_work_group = 256,
        .has_double = true,
        .has_64_bit_atomics = true,
    },
    {
        .name = "tgllp",
        .description = "Intel Gen12LP (Tiger Lake)",
        .family = TARGET_GEN,
        .generation = 120,
        .machine_code = 29,
        .local_memory_size = 64 << 10,
        .largest_work_group = 256,
        .lacks_64_bit_integers = true,
        .has_64_bit_atomics = true,
    },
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

size_t target_count(void) {
  return ARRAY_LENGTH(targets);
}

const struct target *target_at(size_t index) {
  return &targets[index];
}

const struct target *target_find(const char *name) {
  for (size_t index = 0; index < target_count(); index++) {
    if (strcmp(targets[index].name, name) == 0) {
      return &targets[index];
    }
  }
  return NULL;
}

const struct target *target_find_by_code(enum target_family family, uint32_t machine_code) {
  for (size_t index = 0; index < target_count(); index++) {
    if (targets[index].family == family && targets[index].machine_code == machine_code) {
      return &targets[index];
    }
  }
  return NULL;
}

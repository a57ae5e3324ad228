// The targets. Each is a row of data that the compiler, the file formats and the simulators share.
#ifndef ISA_TARGET_H
#define ISA_TARGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum target_family { TARGET_GEN, TARGET_AMDGPU };

// The state of an AMDGPU feature that the code needs, as e_flags holds it.
enum target_feature {
  TARGET_FEATURE_ABSENT,
  TARGET_FEATURE_ANY,
  TARGET_FEATURE_OFF,
  TARGET_FEATURE_ON
};

struct target {
  const char *name;
  const char *description;
  enum target_family family;
  // Ten times the vendor's number, so that rules compare it: Gen7.5 is 75, GFX9 is 90.
  uint16_t generation;
  // How a binary names the target: a zebin's product family, or EF_AMDGPU_MACH.
  uint32_t machine_code;
  uint32_t local_memory_size;
  uint32_t largest_work_group;
  bool has_double;
  bool lacks_64_bit_integers; // in the ALU: `long` is computed in halves
  bool has_64_bit_atomics;
  bool has_accurate_estimates; // of exp2, log2 and the reciprocal root: within 1 ULP

  // AMDGPU only. A target ID that differs from the default, "gfx90a:xnack+", has a row of its own.
  const char *processor; // the name without its features
  enum target_feature xnack;
  enum target_feature sramecc;
  bool has_dot_products;    // also v_fmac_f32, v_xnor_b32 and v_fma_mix*: gfx906 and later
  bool has_matrix_cores;    // and all else of CDNA2: accumulation registers, aligned tuples
  bool pads_user_registers; // a wave32 kernel must start with at least 16 SGPRs set up
};

// These list the targets, but not the other parts that take the same code.
size_t target_count(void);
const struct target *target_at(size_t index);
// These know those parts and target IDs too, and return NULL for an unknown one.
const struct target *target_find(const char *name);
const struct target *target_find_by_code(enum target_family family, uint32_t machine_code);
// Several parts may have one code, and a binary names only that.
bool target_shares_binaries(const struct target *first, const struct target *second);

#endif

// The targets. Each is a row of data that the compiler, the file formats and the simulators share.
#ifndef ISA_TARGET_H
#define ISA_TARGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum target_family { TARGET_GEN, TARGET_AMDGPU };

// AMD's instruction sets, which are the columns of the tables in isa/amdgpu/.
enum target_instruction_set {
  TARGET_GFX900,
  TARGET_GFX906,
  TARGET_GFX90A,
  TARGET_GFX1030,
  TARGET_GFX1100,
  TARGET_INSTRUCTION_SET_COUNT,
};

// What code needs of a feature that an AMD target ID names, as e_flags holds it.
enum target_feature {
  TARGET_FEATURE_ABSENT,
  TARGET_FEATURE_ANY,
  TARGET_FEATURE_OFF,
  TARGET_FEATURE_ON,
};

struct target {
  const char *name; // with the features of a target ID that differ from the default
  const char *description;
  enum target_family family;
  // Ten times the vendor's number, so that rules compare it: Gen7.5 is 75, GFX9 is 90.
  uint16_t generation;
  // How a binary names the target: a zebin's product family, or EF_AMDGPU_MACH.
  uint32_t machine_code;
  uint32_t local_memory_size;
  uint32_t largest_work_group;
  bool has_double;
  bool lacks_64_bit_integers;   // in the ALU: `long` is computed in halves
  bool flushes_float_denormals; // always, in 32-bit arithmetic
  bool has_64_bit_atomics;
  bool has_accurate_estimates; // of exp2, log2 and the reciprocal root: within 1 ULP

  // AMDGPU only. A processor has a row for each wave size and each setting of its features.
  const char *processor;
  enum target_instruction_set instruction_set;
  uint8_t wave_size;
  enum target_feature xnack;   // off by default; when on, memory instructions may be replayed
  enum target_feature sramecc; // "any" by default; unless off, a D16 load may clear the other half
  bool has_dot_products;
  bool has_matrix_cores; // and with them accumulation registers, and VGPR tuples that are aligned
  bool has_large_register_file; // half as large again
  bool pads_user_registers;     // in wave32, the user and system SGPRs must come to at least 16
};

// These list the targets, but not the other parts that take the same code.
size_t target_count(void);
const struct target *target_at(size_t index);
// These know those parts and target IDs too, and return NULL for an unknown one.
const struct target *target_find(const char *name);
const struct target *target_find_by_code(enum target_family family, uint32_t machine_code);
// Why target_find refuses a target ID of a known processor; NULL for any other name.
const char *target_explain_id(const char *name);
// The row that differs in this alone, or NULL if there is none.
const struct target *target_with_wave_size(const struct target *target, unsigned wave_size);
const struct target *target_with_features(const struct target *target, enum target_feature xnack,
                                          enum target_feature sramecc);
// Several parts may have one code, and a binary names only that.
bool target_shares_binaries(const struct target *first, const struct target *second);

#endif

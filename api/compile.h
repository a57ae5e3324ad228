// The compiler, from source to any of its outputs, and the disassembler.
#ifndef API_COMPILE_H
#define API_COMPILE_H

#include "llvm_bridge/bridge.h"

typedef VECTOR(const char *) api_word_vector;

enum api_output {
  API_OUTPUT_BINARY,
  API_OUTPUT_ASSEMBLY,
  API_OUTPUT_IR,
  API_OUTPUT_LLVM,
  API_OUTPUT_VISA,
  API_OUTPUT_BEIGNET,
  API_OUTPUT_BITCODE,
};

// How code is generated and run, apart from OpenCL's build options. Zeros are the defaults.
struct api_settings {
  uint32_t simd_width;  // on Gen
  uint32_t wave_size;   // on RDNA
  uint32_t least_waves; // for each SIMD, on AMDGPU
  uint32_t most_waves;
  uint32_t thread_count;    // 0 for one per processor
  uint32_t checks;          // a set of object_check, which implies lines
  uint64_t disabled_passes; // a set of those in backend/optional_passes.h
  bool keeps_lines;         // as -g does
  bool forces_spills;
  bool verifies; // validates the IR after each pass, and proves the register allocation

  // For launches, as in sim_request.
  uint64_t instruction_limit;
  uint64_t seed;
  const char *suppressions;
};

struct api_build {
  struct bridge_request request;
  struct api_settings settings;
  enum api_output output;
  // Unless NULL, gets the binary as it would be without `keeps_lines`.
  struct text *plain_binary;
};

// Results are in the context's arena, and diagnostics in its log.
struct text api_compile(struct context *context, const struct api_build *build);
struct text api_disassemble(struct context *context, const void *binary, size_t size);

// Fails, as wrong usage, with the names that there are.
const struct target *api_find_target(struct context *context, const char *name);
// The words of build options as clBuildProgram takes them; none for NULL.
api_word_vector api_split_options(struct context *context, const char *options);
// From a list such as "bounds,races", or NULL, to a set of object_check. Fails as wrong usage.
uint32_t api_parse_checks(struct context *context, const char *list);
// From a list such as "schedule,unroll_loops", or "all", to a set. Fails as wrong usage.
uint64_t api_parse_passes(struct context *context, const char *list);
// The reverse, for a set that is not empty.
const char *api_name_passes(struct arena *arena, uint64_t passes);
// Whether a build option takes the next word as its value.
bool api_option_takes_value(const char *option);
bool api_target_offers(const struct target *target, const char *extension);

#endif

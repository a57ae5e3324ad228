// Only listed options reach Clang, since others could load plug-ins, write files or set LLVM's
// global state.
#include "llvm_bridge/options.h"

#include "support/spelling.h"

enum option_form {
  FORM_FLAG,
  FORM_PREFIX, // the rest of the word is its value
  FORM_VALUE,  // the same, or else the next word is
};

struct option {
  const char *name;
  enum option_form form;
  bool is_ignored;       // a permission that we do not use, or a request that always holds
  const char *spelling;  // Clang's, where it differs
  const char *attribute; // that it gives every function instead
};

static const struct option options[] = {
    {.name = "-D", .form = FORM_VALUE},
    {.name = "-U", .form = FORM_VALUE},
    {.name = "-I", .form = FORM_VALUE},
    {.name = "-include", .form = FORM_VALUE},
    {.name = "-imacros", .form = FORM_VALUE},
    {.name = "-isystem", .form = FORM_VALUE},
    {.name = "-iquote", .form = FORM_VALUE},
    {.name = "-idirafter", .form = FORM_VALUE},
    {.name = "-w"},
    {.name = "-W", .form = FORM_PREFIX},
    {.name = "-pedantic"},
    {.name = "-pedantic-errors"},
    {.name = "-fno-caret-diagnostics"},
    {.name = "-cl-single-precision-constant"},
    {.name = "-cl-fp32-correctly-rounded-divide-sqrt"},
    {.name = "-cl-mad-enable"},
    {.name = "-cl-no-signed-zeros"},
    {.name = "-cl-unsafe-math-optimizations"},
    {.name = "-cl-finite-math-only"},
    {.name = "-cl-fast-relaxed-math"},
    {.name = "-cl-uniform-work-group-size"},
    {.name = "-ffast-math", .spelling = "-cl-fast-relaxed-math"},
    {.name = "-ffinite-math-only", .spelling = "-cl-finite-math-only"},
    {.name = "-funsafe-math-optimizations", .spelling = "-cl-unsafe-math-optimizations"},
    {.name = "-fno-signed-zeros", .spelling = "-cl-no-signed-zeros"},
    {.name = "-ffp-contract=off"},
    {.name = "-ffp-contract=on"},
    {.name = "-ffp-contract=fast"},
    {.name = "-fwrapv"},
    {.name = "-cl-no-signed-zeroes", .spelling = "-cl-no-signed-zeros"},
    {.name = "-cl-denorms-are-zero", .spelling = "-fdenormal-fp-math-f32=preserve-sign"},
    {.name = "-cl-kernel-arg-info", .is_ignored = true},
    {.name = "-cl-no-subgroup-ifp", .is_ignored = true},
    {.name = "-cl-opt-disable", .is_ignored = true},
    {.name = "-cl-strict-aliasing", .is_ignored = true},
    {.name = "-cl-intel-greater-than-4GB-buffer-required", .attribute = "large-buffers=true"},
    {.name = "-fstrict-aliasing", .is_ignored = true},
    {.name = "-fno-strict-aliasing", .is_ignored = true},
    {.name = "-funroll-loops", .is_ignored = true},
    {.name = "-fno-unroll-loops", .is_ignored = true},
    {.name = "-fno-inline", .is_ignored = true},
    {.name = "-fno-builtin", .is_ignored = true},
    {.name = "-fno-math-errno", .is_ignored = true},
    {.name = "-fsigned-char", .is_ignored = true},
    {.name = "-finclude-default-header", .is_ignored = true},
    {.name = "-g", .is_ignored = true},
    {.name = "-g0", .is_ignored = true},
    {.name = "-g1", .is_ignored = true},
    {.name = "-g2", .is_ignored = true},
    {.name = "-g3", .is_ignored = true},
    {.name = "-ggdb", .is_ignored = true},
    {.name = "-gline-tables-only", .is_ignored = true},
    {.name = "-gdwarf", .form = FORM_PREFIX, .is_ignored = true},
    {.name = "-O", .is_ignored = true},
    {.name = "-O0", .is_ignored = true},
    {.name = "-O1", .is_ignored = true},
    {.name = "-O2", .is_ignored = true},
    {.name = "-O3", .is_ignored = true},
    {.name = "-Og", .is_ignored = true},
    {.name = "-Os", .is_ignored = true},
    {.name = "-Oz", .is_ignored = true},
    {.name = "-Ofast", .spelling = "-cl-fast-relaxed-math"},
};

static const char *const fixed_arguments[] = {
    // One triple serves every target. Its own macros would lead programs to AMD's assembly.
    "-triple", "amdgcn-amd-amdhsa", "-U__AMD__", "-U__AMDGCN__", "-U__AMDGPU__", "-D__CRULLER__=1",
    "-D__OPENCL_VERSION__=300", "-D__IMAGE_SUPPORT__=1", "-x", "cl", "-fdeclare-opencl-builtins",
    "-nostdsysteminc", "-nobuiltininc", "-fno-builtin", "-ferror-limit", "20",
    // At -O0 Clang makes no lifetime markers or alias metadata, which nothing here would read.
    "-O0", "-disable-O0-optnone", "-discard-value-names", "-cl-kernel-arg-info",
    // Keeps each file's name whole, as the source spells it.
    "-fdebug-compilation-dir=."};

// Clang makes errors of these, where drivers only warn.
static const char *const leniencies[] = {
    "-Wno-error=parentheses",     "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",  "-Wno-error=implicit-int",
    "-Wno-error=return-mismatch",
};

enum requirement { NEEDS_NOTHING, NEEDS_DOUBLE, NEEDS_64_BIT_ATOMICS, NEEDS_CHOICE_OF_WIDTH };

static const struct feature {
  const char *name;
  enum requirement requirement;
} features[] = {
    {"cl_khr_byte_addressable_store", NEEDS_NOTHING},
    {"cl_khr_global_int32_base_atomics", NEEDS_NOTHING},
    {"cl_khr_global_int32_extended_atomics", NEEDS_NOTHING},
    {"cl_khr_local_int32_base_atomics", NEEDS_NOTHING},
    {"cl_khr_local_int32_extended_atomics", NEEDS_NOTHING},
    {"cl_khr_int64_base_atomics", NEEDS_64_BIT_ATOMICS},
    {"cl_khr_int64_extended_atomics", NEEDS_64_BIT_ATOMICS},
    {"cl_khr_fp16", NEEDS_NOTHING},
    {"cl_khr_fp64", NEEDS_DOUBLE},
    {"cl_khr_3d_image_writes", NEEDS_NOTHING},
    {"cl_khr_depth_images", NEEDS_NOTHING},
    {"cl_khr_image2d_from_buffer", NEEDS_NOTHING},
    {"cl_khr_subgroups", NEEDS_NOTHING},
    {"cl_khr_subgroup_ballot", NEEDS_NOTHING},
    {"cl_khr_subgroup_clustered_reduce", NEEDS_NOTHING},
    {"cl_khr_subgroup_extended_types", NEEDS_NOTHING},
    {"cl_khr_subgroup_non_uniform_arithmetic", NEEDS_NOTHING},
    {"cl_khr_subgroup_non_uniform_vote", NEEDS_NOTHING},
    {"cl_khr_subgroup_shuffle", NEEDS_NOTHING},
    {"cl_khr_subgroup_shuffle_relative", NEEDS_NOTHING},
    {"cl_intel_subgroups", NEEDS_NOTHING},
    {"cl_intel_required_subgroup_size", NEEDS_CHOICE_OF_WIDTH},
    {"cl_clang_storage_class_specifiers", NEEDS_NOTHING},
    {"__opencl_c_fp64", NEEDS_DOUBLE},
    {"__opencl_c_images", NEEDS_NOTHING},
    {"__opencl_c_3d_image_writes", NEEDS_NOTHING},
    {"__opencl_c_read_write_images", NEEDS_NOTHING},
    {"__opencl_c_subgroups", NEEDS_NOTHING},
    {"__opencl_c_work_group_collective_functions", NEEDS_NOTHING},
    {"__opencl_c_int64", NEEDS_NOTHING},
    {"__opencl_c_generic_address_space", NEEDS_NOTHING},
    {"__opencl_c_program_scope_global_variables", NEEDS_NOTHING},
    {"__opencl_c_atomic_order_acq_rel", NEEDS_NOTHING},
    {"__opencl_c_atomic_order_seq_cst", NEEDS_NOTHING},
    {"__opencl_c_atomic_scope_device", NEEDS_NOTHING},
    {"__opencl_c_atomic_scope_all_devices", NEEDS_NOTHING},
};

static bool has_feature(const struct target *target, const struct feature *feature) {
  return (feature->requirement != NEEDS_DOUBLE || target->has_double) &&
         (feature->requirement != NEEDS_64_BIT_ATOMICS || target->has_64_bit_atomics) &&
         (feature->requirement != NEEDS_CHOICE_OF_WIDTH || target->family == TARGET_GEN);
}

bool bridge_offers(const struct target *target, const char *extension) {
  for (size_t index = 0; index < ARRAY_LENGTH(features); index++) {
    if (strcmp(features[index].name, extension) == 0) {
      return has_feature(target, &features[index]);
    }
  }
  return false;
}

const char *bridge_offered(const struct target *target, size_t index) {
  for (size_t row = 0; row < ARRAY_LENGTH(features); row++) {
    if (has_feature(target, &features[row]) && index-- == 0) {
      return features[row].name;
    }
  }
  return NULL;
}

static void add_features(struct arena *arena, bridge_word_vector *arguments,
                         const struct target *target) {
  struct text list = {.arena = arena};
  text_append_string(&list, "-cl-ext=-all");
  const char *name = NULL;
  for (size_t index = 0; (name = bridge_offered(target, index)); index++) {
    text_append_string(&list, ",+");
    text_append_string(&list, name);
    // Drivers define these in every version. Clang has the first from 2.0 on, and not the second.
    if (strncmp(name, "cl_", strlen("cl_")) == 0 &&
        (strstr(name, "subgroup") || strstr(name, "from_buffer"))) {
      VECTOR_PUSH(arena, arguments, "-D");
      VECTOR_PUSH(arena, arguments, name);
    }
  }
  VECTOR_PUSH(arena, arguments, text_string(&list));
}

// Clang declares a __builtin_amdgcn_* function for __has_builtin, and compiles it, only with these.
static void add_instruction_sets(struct arena *arena, bridge_word_vector *arguments,
                                 const struct target *target) {
  const char *const sets[] = {
      "+dpp",
      target->wave_size == 32 ? "+wavefrontsize32" : "+wavefrontsize64",
      target->has_matrix_cores ? "+mai-insts" : NULL,
      target->has_matrix_cores ? "+gfx90a-insts" : NULL,
      target->generation >= 100 ? "+gfx10-insts" : NULL,
      target->generation >= 110 ? "+gfx11-insts" : NULL,
  };
  for (size_t index = 0; target->family == TARGET_AMDGPU && index < ARRAY_LENGTH(sets); index++) {
    if (sets[index]) {
      VECTOR_PUSH(arena, arguments, "-target-feature");
      VECTOR_PUSH(arena, arguments, sets[index]);
    }
  }
}

// What follows `prefix` in `word`, or NULL if it does not start so.
static const char *after(const char *word, const char *prefix) {
  size_t length = strlen(prefix);
  return strncmp(word, prefix, length) == 0 ? word + length : NULL;
}

static const struct option *find_option(const char *word) {
  for (size_t index = 0; index < ARRAY_LENGTH(options); index++) {
    const char *rest = after(word, options[index].name);
    if (rest && (*rest == '\0' || options[index].form != FORM_FLAG)) {
      return &options[index];
    }
  }
  return NULL;
}

static noreturn void fail_unknown(struct context *context, const char *word) {
  struct spelling spelling = {.word = word};
  for (size_t index = 0; index < ARRAY_LENGTH(options); index++) {
    spelling_consider(&spelling, options[index].name);
  }
  context_fail_usage(context, "unknown build option '%s'%s", word,
                     spelling_hint(&context->arena, &spelling));
}

bool bridge_option_takes_value(const char *option) {
  const struct option *found = find_option(option);
  return found && found->form == FORM_VALUE && strcmp(option, found->name) == 0;
}

bool bridge_wants_lines(const struct bridge_request *request) {
  bool wants_lines = false;
  for (size_t index = 0; index < request->option_count; index++) {
    const char *word = request->options[index];
    wants_lines = after(word, "-g") ? strcmp(word, "-g0") != 0 : wants_lines;
    index += bridge_option_takes_value(word);
  }
  return wants_lines;
}

static const char *language_argument(struct context *context, const char *version) {
  static const char *const versions[] = {"CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"};
  for (size_t index = 0; index < ARRAY_LENGTH(versions); index++) {
    if (strcasecmp(version, versions[index]) == 0) {
      return arena_format(&context->arena, "-cl-std=%s", versions[index]);
    }
  }
  context_fail_usage(context,
                     "unknown language version '%s' in -cl-std; the versions are CL1.0, CL1.1, "
                     "CL1.2, CL2.0 and CL3.0",
                     version);
}

static void add_words(struct context *context, bridge_word_vector *arguments,
                      const char *const *words, size_t count) {
  for (size_t index = 0; index < count; index++) {
    VECTOR_PUSH(&context->arena, arguments, words[index]);
  }
}

bridge_word_vector bridge_clang_arguments(struct context *context,
                                          const struct bridge_request *request) {
  struct arena *arena = &context->arena;
  bridge_word_vector given = {0};
  bool is_strict = false;
  for (size_t index = 0; index < request->option_count; index++) {
    const char *word = request->options[index];
    const char *version = after(word, after(word, "-std=") ? "-std=" : "-cl-std=");
    const struct option *option = find_option(word);
    if (version) {
      VECTOR_PUSH(arena, &given, language_argument(context, version));
    } else if (!option) {
      fail_unknown(context, word);
    } else if (option->form == FORM_VALUE) {
      const char *value = after(word, option->name);
      if (*value == '\0' && ++index == request->option_count) {
        context_fail_usage(context, "build option '%s' needs a value", word);
      }
      // As two words, or else -include-pch would pass for -include.
      VECTOR_PUSH(arena, &given, option->name);
      VECTOR_PUSH(arena, &given, *value ? value : request->options[index]);
    } else if (option->attribute) {
      VECTOR_PUSH(arena, &given, "-default-function-attr");
      VECTOR_PUSH(arena, &given, option->attribute);
    } else if (!option->is_ignored) {
      VECTOR_PUSH(arena, &given, option->spelling ? option->spelling : word);
      is_strict |= strcmp(word, "-Werror") == 0;
    }
  }
  bridge_word_vector arguments = {0};
  add_words(context, &arguments, fixed_arguments, ARRAY_LENGTH(fixed_arguments));
  add_features(arena, &arguments, request->target);
  add_instruction_sets(arena, &arguments, request->target);
  add_words(context, &arguments, leniencies, is_strict ? 0 : ARRAY_LENGTH(leniencies));
  add_words(context, &arguments, given.items, given.count);
  return arguments;
}

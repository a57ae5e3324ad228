// The search behind `cruller diagnose`. The kernel's own faults come first, since any pass may
// change what a faulty kernel gives. Wrong code can fault too, so a fault counts against the kernel
// only if it stays with the optimisations off, and shows on the other instruction set as well.
#include "api/diagnose.h"

#include "backend/optional_passes.h"

enum { SHUFFLED_RUNS = 3 };

struct search {
  const struct api_failure *failure;
  const struct api_test_result *first;
  struct text text;
};

static const struct api_test_result *rerun(const struct search *search, struct api_trial trial) {
  trial.target = trial.target ? trial.target : search->first->target;
  return search->failure->rerun(trial, search->failure->data);
}

static bool passes(const struct api_test_result *result) {
  return result->verdict == API_PASSED;
}

static bool fails_at(const struct api_test_result *result, enum api_stage stage) {
  return result->verdict == API_FAILED && result->status != STATUS_INTERNAL_ERROR &&
         result->stage == stage;
}

static bool has_same_values(const struct api_test_result *first,
                            const struct api_test_result *second) {
  return fails_at(first, API_STAGE_COMPARISON) && fails_at(second, API_STAGE_COMPARISON) &&
         first->values.length == second->values.length &&
         memcmp(text_string(&first->values), text_string(&second->values), first->values.length) ==
             0;
}

static const char *outcome_of(const struct search *search, const struct api_test_result *result) {
  static const char *const failures[] = {[API_STAGE_BUILD] = "fails in the build",
                                         [API_STAGE_ARGUMENTS] = "does not suit the kernel",
                                         [API_STAGE_LAUNCH] = "faults",
                                         [API_STAGE_COMPARISON] = "fails with other values"};
  if (result->verdict != API_FAILED) {
    return passes(result) ? "passes" : "is skipped";
  }
  if (result->status == STATUS_INTERNAL_ERROR) {
    return "meets an internal error";
  }
  return has_same_values(search->first, result) ? "fails with the same values"
                                                : failures[result->stage];
}

static const struct api_test_result *show(struct search *search, const char *label,
                                          struct api_trial trial) {
  const struct api_test_result *result = rerun(search, trial);
  text_format(&search->text, "  %s: %s\n", label, outcome_of(search, result));
  return result;
}

static void quote(struct search *search, const char *messages) {
  while (*messages) {
    size_t length = strcspn(messages, "\n");
    text_format(&search->text, "    %.*s\n", (int)length, messages);
    messages += length + (messages[length] == '\n');
  }
}

// Each of these gives a verdict, or NULL to go on.

static const char *look_for_faults(struct search *search) {
  const struct api_test_result *checked =
      show(search, "with all checks", (struct api_trial){.checks_all = true});
  if (!fails_at(checked, API_STAGE_LAUNCH)) {
    return NULL;
  }
  quote(search, checked->messages);
  struct api_trial plain = {.checks_all = true, .disabled_passes = ALL_OPTIONAL_PASSES};
  const struct api_test_result *result = show(search, "with all checks, unoptimised", plain);
  if (result->stage == API_STAGE_COMPARISON) {
    return NULL;
  }
  const struct target *clean = NULL;
  for (size_t index = 0; index < target_count(); index++) {
    plain.target = target_at(index);
    if (plain.target->family == search->first->target->family) {
      continue;
    }
    result = rerun(search, plain);
    if (fails_at(result, API_STAGE_LAUNCH)) {
      text_format(&search->text, "  the same on %s: faults\n", plain.target->name);
      return "the kernel. It, or the way that the test launches it, has the fault above.";
    }
    clean = !clean && result->stage == API_STAGE_COMPARISON ? plain.target : clean;
  }
  if (!clean) {
    return "probably the kernel, for the fault above. No target of the other family can run it.";
  }
  text_format(&search->text, "  the same on %s: no fault\n", clean->name);
  return "undecided. The other family of targets has no such fault: the kernel counts on something "
         "that differs, such as the sub-group size, or this back end is wrong.";
}

static const char *look_at_order(struct search *search) {
  for (uint64_t seed = 1; seed <= SHUFFLED_RUNS; seed++) {
    struct api_trial trial = {.disabled_passes = ALL_OPTIONAL_PASSES};
    const struct api_test_result *ordered = rerun(search, trial);
    trial.seed = seed;
    const struct api_test_result *shuffled = rerun(search, trial);
    if (fails_at(ordered, API_STAGE_COMPARISON) && shuffled->stage == API_STAGE_COMPARISON &&
        !has_same_values(ordered, shuffled)) {
      text_format(&search->text, "  unoptimised, with threads in another order: %s\n",
                  passes(shuffled) ? "passes" : "gives other values");
      return "probably the kernel. Its results depend on the order in which work-items run.";
    }
  }
  return NULL;
}

static bool passes_without(const struct search *search, uint64_t disabled) {
  return passes(rerun(search, (struct api_trial){.disabled_passes = disabled}));
}

// Where no pass is enough alone: a set from which none can be spared.
static uint64_t narrow_down(const struct search *search) {
  uint64_t disabled = ALL_OPTIONAL_PASSES;
  for (uint64_t pass = 1; pass & ALL_OPTIONAL_PASSES; pass <<= 1) {
    disabled &= disabled != pass && passes_without(search, disabled & ~pass) ? ~pass : UINT64_MAX;
  }
  return disabled;
}

static const char *look_at_passes(struct search *search) {
  struct arena *arena = search->text.arena;
  bool passes_unoptimised = passes(
      show(search, "unoptimised", (struct api_trial){.disabled_passes = ALL_OPTIONAL_PASSES}));
  uint64_t cures = 0;
  for (uint64_t pass = 1; pass & ALL_OPTIONAL_PASSES; pass <<= 1) {
    if (passes_without(search, pass)) {
      text_format(&search->text, "  with --disable-pass %s: passes\n",
                  api_name_passes(arena, pass));
      cures |= pass;
    }
  }
  const char *blame = cures & (cures - 1) ? "one of the passes" : "pass";
  if (!cures) {
    text_append_string(&search->text, "  without each pass in turn: fails\n");
    if (!passes_unoptimised) {
      return NULL;
    }
    cures = narrow_down(search);
    text_format(&search->text, "  with --disable-pass %s: passes\n", api_name_passes(arena, cures));
    blame = "each of the passes";
  }
  return arena_format(arena, "the compiler, in %s %s.%s", blame, api_name_passes(arena, cures),
                      fails_at(search->first, API_STAGE_COMPARISON)
                          ? " That is a bug, unless OpenCL allows both results, as it may for "
                            "contracted or relaxed float arithmetic."
                          : "");
}

static const char *compare_targets(struct search *search) {
  unsigned passed = 0;
  unsigned same = 0;
  unsigned different = 0;
  bool has_other_family = false;
  for (size_t index = 0; index < target_count(); index++) {
    const struct target *target = target_at(index);
    if (target != search->first->target) {
      const struct api_test_result *result =
          show(search, arena_format(search->text.arena, "on %s", target->name),
               (struct api_trial){.target = target});
      bool is_same = has_same_values(search->first, result);
      passed += passes(result);
      same += is_same;
      different += !is_same && fails_at(result, API_STAGE_COMPARISON);
      has_other_family |= is_same && target->family != search->first->target->family;
    }
  }
  if (search->first->status == STATUS_INTERNAL_ERROR) {
    return "the compiler, though in no optional pass. An internal error is always a bug.";
  }
  if (search->first->stage == API_STAGE_BUILD) {
    return passed ? "the source asks for more than this target has; see the build's messages."
                  : "the source or its build options; see the build's messages.";
  }
  if (passed) {
    return "undecided. Other targets pass: either the test counts on something that differs, such "
           "as the sub-group size or a function's last bits, or this target's code is wrong.";
  }
  if (has_other_family && !different) {
    return "probably the expected values, or the kernel's logic. Gen and AMDGPU agree on the "
           "results, which leaves only the parts of the compiler that they share.";
  }
  return same || different ? "undecided. No target gives the expected values, so check those and "
                             "their tolerance first."
                           : "undecided. No other target gives results to compare.";
}

static const char *find_verdict(struct search *search) {
  const char *verdict = NULL;
  if (search->failure->ran_given_binary) {
    search->first = show(search, "compiled from the source", (struct api_trial){0});
  }
  if (search->first->verdict == API_SKIPPED) {
    return "undecided. The source does not run on this target.";
  }
  if (fails_at(search->first, API_STAGE_ARGUMENTS)) {
    return "the test. It does not suit the kernel; see its message.";
  }
  if (search->first->stage != API_STAGE_BUILD) {
    verdict = look_for_faults(search);
  }
  if (!verdict && passes(search->first)) {
    return "probably the given binary, or the compiler that made it. Cruller's own code passes.";
  }
  if (!verdict && search->first->stage == API_STAGE_COMPARISON) {
    verdict = look_at_order(search);
  }
  verdict = verdict ? verdict : look_at_passes(search);
  return verdict ? verdict : compare_targets(search);
}

const char *api_diagnose(struct arena *arena, const struct api_failure *failure) {
  struct search search = {.failure = failure, .first = failure->result, .text = {.arena = arena}};
  const char *verdict = find_verdict(&search);
  text_format(&search.text, "  verdict: %s\n", verdict);
  return text_string(&search.text);
}

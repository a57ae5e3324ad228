// Runs a diagnosis's trials. Each runs the whole file, since a test may need what an earlier one
// left in the program's variables; so one run serves all of the file's failures.
#include "api/diagnose.h"

#include "api/test_launch.h"

struct api_rerun {
  struct api_rerun *previous;
  struct api_trial trial;
  struct context *context;
  const struct api_test_result *reported;
  VECTOR(struct api_test_result) results;
};

struct subject {
  struct api_reruns *reruns;
  uint32_t index;
};

static void keep(struct context *context, void *data) {
  struct api_rerun *rerun = data;
  VECTOR_PUSH(&context->arena, &rerun->results,
              api_test_copy_result(&context->arena, rerun->reported));
}

static void collect(const struct api_test_result *result, void *data) {
  struct api_rerun *rerun = data;
  rerun->reported = result;
  context_run(rerun->context, keep, rerun);
}

static struct api_rerun *run_file(struct api_reruns *reruns, struct api_trial trial) {
  struct context *context = reruns->context;
  struct api_rerun *rerun = ARENA_NEW(&context->arena, struct api_rerun);
  *rerun = (struct api_rerun){.previous = reruns->latest, .trial = trial, .context = context};
  struct api_test_session session = {.settings = reruns->session->settings,
                                     .options = reruns->session->options,
                                     .option_count = reruns->session->option_count,
                                     .keeps_values = true,
                                     .report = collect,
                                     .data = rerun};
  session.settings.checks |= trial.checks_all ? api_parse_checks(context, "all") : 0;
  session.settings.disabled_passes |= trial.disabled_passes;
  session.settings.seed += trial.seed;
  api_test_run_file(&session, reruns->file, trial.target);
  context_propagate(context);
  reruns->latest = rerun;
  return rerun;
}

static bool is_same(struct api_trial first, struct api_trial second) {
  return first.target == second.target && first.checks_all == second.checks_all &&
         first.disabled_passes == second.disabled_passes && first.seed == second.seed;
}

static const struct api_test_result *rerun_test(struct api_trial trial, void *data) {
  const struct subject *subject = data;
  struct api_reruns *reruns = subject->reruns;
  const struct api_rerun *rerun = reruns->latest;
  while (rerun && !is_same(rerun->trial, trial)) {
    rerun = rerun->previous;
  }
  rerun = rerun ? rerun : run_file(reruns, trial);
  REQUIRE(reruns->context, subject->index < rerun->results.count);
  return &rerun->results.items[subject->index];
}

const char *api_diagnose_result(struct api_reruns *reruns, const struct api_test_result *result) {
  if (reruns->file != result->file) {
    reruns->file = result->file;
    reruns->latest = NULL;
  }
  if (reruns->file->program_is_binary) {
    return "  verdict: undecided. The test has no source to compile in other ways.\n";
  }
  struct subject subject = {.reruns = reruns, .index = result->index};
  return api_diagnose(&reruns->context->arena,
                      &(struct api_failure){.result = result,
                                            .ran_given_binary = reruns->session->binary != NULL,
                                            .rerun = rerun_test,
                                            .data = &subject});
}

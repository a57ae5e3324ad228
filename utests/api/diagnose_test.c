// The search of `cruller diagnose`, against a stand-in for a faulty compiler.
#include "api/diagnose.h"
#include "backend/optional_passes.h"
#include "support/bits.h"
#include "utests/suite.h"

static const struct api_test_result passed = {.verdict = API_PASSED, .stage = API_STAGE_COMPARISON};

static const struct stand_in {
  uint64_t all_of; // it fails unless all of these are off,
  uint64_t any_of; // or one of these,
  bool is_local;   // or it runs on another target
  enum api_stage stage;
  enum status status;
  const char *verdict;
} stand_ins[] = {
    {.any_of = PASS_BIT(schedule),
     .stage = API_STAGE_COMPARISON,
     .verdict = "the compiler, in pass schedule. That is a bug, unless"},
    {.any_of = PASS_BIT(unroll_loops) | PASS_BIT(combine),
     .stage = API_STAGE_COMPARISON,
     .verdict = "the compiler, in one of the passes unroll_loops,combine."},
    {.all_of = PASS_BIT(inline_small_calls) | PASS_BIT(pair_instructions),
     .stage = API_STAGE_COMPARISON,
     .verdict = "the compiler, in each of the passes inline_small_calls,pair_instructions."},
    {.any_of = PASS_BIT(merge_accesses),
     .stage = API_STAGE_LAUNCH,
     .verdict = "the compiler, in pass merge_accesses.\n"},
    {.any_of = PASS_BIT(rotate_loops),
     .status = STATUS_INTERNAL_ERROR,
     .verdict = "the compiler, in pass rotate_loops.\n"},
    {.status = STATUS_INTERNAL_ERROR, .verdict = "the compiler, though in no optional pass"},
    {.is_local = true, .stage = API_STAGE_COMPARISON, .verdict = "undecided. Other targets pass"},
    {.is_local = true, .stage = API_STAGE_LAUNCH, .verdict = "undecided. The other family"},
    {.is_local = true, .verdict = "the source asks for more than this target has"},
};

struct world {
  const struct stand_in *stand_in;
  struct api_test_result failed;
};

static const struct api_test_result *rerun(struct api_trial trial, void *data) {
  const struct world *world = data;
  const struct stand_in *stand_in = world->stand_in;
  bool is_cured = trial.disabled_passes & stand_in->any_of ||
                  (stand_in->all_of && !(stand_in->all_of & ~trial.disabled_passes)) ||
                  (stand_in->is_local && trial.target != world->failed.target);
  return is_cured ? &passed : &world->failed;
}

START_TEST(the_search_finds_the_cause) {
  const struct stand_in *stand_in = &stand_ins[_i];
  struct world world = {.stand_in = stand_in,
                        .failed = {.target = target_at(0),
                                   .verdict = API_FAILED,
                                   .stage = stand_in->stage,
                                   .status = stand_in->status ? stand_in->status : STATUS_BAD_INPUT,
                                   .messages = "error: wrong\n"}};
  struct context context;
  context_initialize(&context);
  const char *report =
      api_diagnose(&context.arena,
                   &(struct api_failure){.result = &world.failed, .rerun = rerun, .data = &world});
  ck_assert_msg(strstr(report, arena_format(&context.arena, "  verdict: %s", stand_in->verdict)),
                "%s", report);
  context_release(&context);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, the_search_finds_the_cause, 0, ARRAY_LENGTH(stand_ins));
}

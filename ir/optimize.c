#include "ir/optimize.h"

#include "ir/opt_alias.h"
#include "ir/opt_inline.h"
#include "ir/opt_passes.h"
#include "ir/optional_passes.h"
#include "ir/pass.h"

// Each round goes through one more pointer held in memory, or one more level of loops.
enum { MOST_PROMOTION_ROUNDS = 6, MOST_UNROLLING_ROUNDS = 5 };

static bool run(struct ir_function *function, bool (*pass)(struct ir_function *),
                const char *name) {
  if (!pass) {
    return false;
  }
  struct arena_mark mark = arena_mark(&function->context->scratch);
  bool has_changed = pass(function);
  ir_finish_pass(function, name, mark);
  return has_changed;
}

#define RUN(pass) run(function, pass, #pass)
// For an optional pass.
#define TRY(name) run(function, PASS_IS_ON(disabled, name) ? ir_##name : NULL, "ir_" #name)

static void tidy(struct ir_function *function, uint64_t disabled) {
  TRY(number_values);
  RUN(ir_remove_dead_code);
  RUN(ir_clean_control_flow);
}

// Tidies up after each round, and says whether there was any.
static bool promote(struct ir_function *function, uint64_t disabled) {
  unsigned round = 0;
  for (; round < MOST_PROMOTION_ROUNDS; round++) {
    bool has_inferred = RUN(ir_infer_spaces);
    if (has_inferred) {
      RUN(ir_remove_dead_code);
    }
    if (!RUN(ir_promote_objects) && !has_inferred) {
      break;
    }
    tidy(function, disabled);
  }
  return round != 0;
}

static void promote_and_thread(struct ir_function *function, uint64_t disabled) {
  if (!promote(function, disabled)) {
    tidy(function, disabled);
  }
  if (TRY(thread_jumps)) {
    RUN(ir_clean_control_flow);
  }
}

static void prepare(struct ir_module *module, struct ir_function *function, uint64_t disabled) {
  function->awaits_lowering = true;
  IR_RUN_PASS(ir_make_reducible, function);
  // The checks must see the user's code as it was written. They inline all of it.
  if (module->awaits_checks && !function->is_builtin) {
    function->awaits_lowering = false;
    return;
  }
  TRY(inline_small_calls);
  promote_and_thread(function, disabled);
  if (TRY(convert_branches)) {
    tidy(function, disabled);
  }
  if (PASS_IS_ON(disabled, extract_tables)) {
    IR_RUN_PASS(ir_extract_tables, function, module);
  }
  ir_summarize_function(function);
  function->awaits_lowering = false;
}

// Wide accesses to local memory need their alignment. This adds no padding.
static void align_local_arrays(const struct ir_module *module) {
  enum { WIDEST_ACCESS = 16 };
  VECTOR_EACH (object, &module->objects) {
    if ((*object)->space == IR_SPACE_LOCAL && (*object)->size % WIDEST_ACCESS == 0) {
      (*object)->alignment = MAX((*object)->alignment, WIDEST_ACCESS);
    }
  }
}

void ir_prepare_module(struct ir_module *module, uint64_t disabled) {
  align_local_arrays(module);
  VECTOR_EACH (function, &module->functions) {
    prepare(module, *function, disabled);
  }
}

static void unroll(struct ir_function *function, uint64_t disabled) {
  for (unsigned round = 0; round < MOST_UNROLLING_ROUNDS && TRY(unroll_loops); round++) {
    RUN(ir_remove_dead_code);
    if (!promote(function, disabled)) {
      tidy(function, disabled);
    }
  }
}

static void optimize(struct ir_function *function, uint64_t disabled) {
  function->awaits_lowering = true;
  RUN(ir_remove_dead_code);
  promote_and_thread(function, disabled);
  unroll(function, disabled);
  bool has_changed = TRY(promote_indexed_objects);
  if (TRY(remove_dead_loops)) {
    tidy(function, disabled);
  }
  if (TRY(unroll_partly)) {
    has_changed = true;
    RUN(ir_clean_control_flow);
    unroll(function, disabled);
  }
  has_changed |= TRY(share_objects);
  has_changed |= TRY(convert_branches);
  has_changed |= TRY(rotate_loops);
  if (has_changed) {
    tidy(function, disabled);
  }
  has_changed = TRY(share_addresses);
  bool has_narrowed = TRY(apply_ranges);
  if (has_narrowed || has_changed) {
    tidy(function, disabled);
  }
  // An index that was computed in 64 bits and cut short shows its terms only now.
  if (has_narrowed && TRY(share_addresses)) {
    RUN(ir_remove_dead_code);
  }
  TRY(mark_invariant_loads);
  TRY(reassociate_for_hoisting);
  TRY(hoist_invariants);
  // It needs the canonical loops that hoisting leaves.
  if (PASS_IS_ON(disabled, hoist_invariants) && TRY(reduce_strength)) {
    RUN(ir_remove_dead_code);
  }
  TRY(reassociate);
  TRY(flatten_joins);
  TRY(trim_loads);
  TRY(merge_accesses);
  TRY(sink_instructions);
  function->awaits_lowering = false;
}

// Drops the callees that nothing calls. Callers come first, so `improve` is spent on none of those.
static void keep_called(struct ir_function *kernel,
                        void (*improve)(struct ir_function *callee, uint64_t disabled),
                        uint64_t disabled) {
  struct arena_mark mark = arena_mark(&kernel->context->scratch);
  uint64_t *calls = ARENA_ARRAY(&kernel->context->scratch, uint64_t, kernel->index);
  ir_count_calls(kernel, 1, calls);
  struct ir_function **callees = kernel->kernel->callees.items;
  uint32_t first = kernel->kernel->callees.count;
  for (uint32_t index = first; index-- > 0;) {
    if (calls[callees[index]->index]) {
      if (improve) {
        improve(callees[index], disabled);
      }
      ir_count_calls(callees[index], 1, calls);
      callees[--first] = callees[index];
    }
  }
  kernel->kernel->callees.count -= first;
  memmove(callees, callees + first, kernel->kernel->callees.count * sizeof(struct ir_function *));
  arena_rewind(&kernel->context->scratch, mark);
}

static void optimize_callee(struct ir_function *callee, uint64_t disabled) {
  optimize(callee, disabled);
  ir_narrow_separate_parameters(callee);
  callee->separate_parameters = 0;
}

void ir_optimize(struct ir_function *kernel, uint64_t disabled) {
  optimize(kernel, disabled);
  if (!kernel->kernel || !kernel->kernel->callees.count) {
    return;
  }
  VECTOR_EACH (callee, &kernel->kernel->callees) {
    (*callee)->separate_parameters = UINT64_MAX;
  }
  ir_narrow_separate_parameters(kernel);
  keep_called(kernel, optimize_callee, disabled);
}

void ir_drop_uncalled(struct ir_function *kernel) {
  if (kernel->kernel->callees.count) {
    keep_called(kernel, NULL, 0);
  }
}

void ir_clean_up(struct ir_function *function, uint64_t disabled) {
  tidy(function, disabled);
  if (TRY(split_into_halves)) {
    tidy(function, disabled);
  }
  // An expansion often has a part that depends on one operand alone, such as a divisor's
  // reciprocal.
  TRY(hoist_invariants);
}

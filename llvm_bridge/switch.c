// The IR has no switch, so one becomes a binary search over the intervals of its values.
#include "llvm_bridge/translator.h"

#include <stdlib.h>

// The values of a switch from `start` up to the next interval's.
struct interval {
  uint64_t start;
  LLVMBasicBlockRef target;
};

struct decision {
  LLVMBasicBlockRef from;
  struct ir_value *value;
  VECTOR(struct interval) intervals; // neighbours have different targets
};

static int compare_intervals(const void *left, const void *right) {
  uint64_t first = ((const struct interval *)left)->start;
  uint64_t second = ((const struct interval *)right)->start;
  return (first > second) - (first < second);
}

static void add_interval(struct bridge_translator *translator, struct decision *decision,
                         struct interval interval) {
  if (decision->intervals.count != 0 && VECTOR_LAST(&decision->intervals).start == interval.start) {
    decision->intervals.count--;
  }
  if (decision->intervals.count == 0 ||
      VECTOR_LAST(&decision->intervals).target != interval.target) {
    VECTOR_PUSH(&translator->function_arena, &decision->intervals, interval);
  }
}

// Halves two or more intervals, so it recurses to their logarithm.
static void decide(struct bridge_translator *translator, const struct decision *decision,
                   const struct interval *intervals, uint32_t count) {
  struct ir_builder *builder = &translator->builder;
  if (count == 3 && intervals[0].target == intervals[2].target &&
      intervals[1].start + 1 == intervals[2].start) {
    struct ir_block *if_equal =
        bridge_prepare_edge(translator, decision->from, intervals[1].target);
    struct ir_block *otherwise =
        bridge_prepare_edge(translator, decision->from, intervals[0].target);
    ir_branch(builder, bridge_is_equal(builder, decision->value, intervals[1].start), if_equal,
              otherwise);
    return;
  }
  const struct interval *starts[2] = {intervals, intervals + count / 2};
  uint32_t counts[2] = {count / 2, count - count / 2};
  struct ir_block *sides[2];
  for (unsigned side = 0; side < 2; side++) {
    sides[side] = counts[side] == 1
                      ? bridge_prepare_edge(translator, decision->from, starts[side]->target)
                      : ir_add_block(builder->function);
  }
  struct ir_value *pivot = ir_integer(builder, decision->value->bits, starts[1]->start);
  ir_branch(builder, ir_compare(builder, IR_COMPARE_UNSIGNED, IR_LESS, decision->value, pivot),
            sides[0], sides[1]);
  for (unsigned side = 0; side < 2; side++) {
    if (counts[side] > 1) {
      builder->block = sides[side];
      decide(translator, decision, starts[side], counts[side]);
    }
  }
}

void bridge_translate_switch(struct bridge_translator *translator, LLVMValueRef instruction) {
  if (bridge_is_wide(LLVMTypeOf(LLVMGetOperand(instruction, 0)))) {
    BRIDGE_FAIL(translator, "a switch on a 128-bit integer, such as `long long`, is not supported");
  }
  unsigned width = bridge_width(translator, LLVMGetOperand(instruction, 0));
  struct decision decision = {
      .from = LLVMGetInstructionParent(instruction),
      .value = bridge_widen(&translator->builder,
                            bridge_operand(translator, instruction, 0)->parts[0], width, false)};
  uint32_t count = LLVMGetNumSuccessors(instruction) - 1;
  struct interval *cases = ARENA_ARRAY(&translator->function_arena, struct interval, count + 1);
  for (uint32_t index = 0; index < count; index++) {
    cases[index] = (struct interval){
        .start = LLVMConstIntGetZExtValue(LLVMGetSwitchCaseValue(instruction, index + 1)),
        .target = LLVMGetSuccessor(instruction, index + 1)};
  }
  qsort(cases, count, sizeof *cases, compare_intervals);
  struct interval gap = {.target = LLVMGetSwitchDefaultDest(instruction)};
  add_interval(translator, &decision, gap);
  for (uint32_t index = 0; index < count; index++) {
    add_interval(translator, &decision, cases[index]);
    if (cases[index].start != low_bits(decision.value->bits)) {
      gap.start = cases[index].start + 1;
      add_interval(translator, &decision, gap);
    }
  }
  if (decision.intervals.count == 1) {
    ir_jump(&translator->builder,
            bridge_prepare_edge(translator, decision.from, decision.intervals.items[0].target));
  } else {
    decide(translator, &decision, decision.intervals.items, decision.intervals.count);
  }
}

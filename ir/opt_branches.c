// Trades branches for selects and logic where the work that they skip is small.
#include "ir/graph.h"
#include "ir/opt_passes.h"

// A branch that lanes may take differently costs about BRANCH_COST in masks and jumps. If it picks
// between two values, it mostly runs both sides anyway. One that all lanes take alike is cheap.
enum { BRANCH_COST = 10, CHOICE_COST = 18, UNIFORM_COST = 4 };
enum { MOST_SELECTS = 8, LONGEST_SIDE = 32, TOO_COSTLY = 1000 };

struct conversion {
  struct ir_function *function;
  const uint8_t *ranks; // from before the first change
  uint32_t ranked_count;
};

// Of running `side` whichever way its one predecessor branches.
static unsigned speculation_cost(const struct ir_block *side) {
  if (side->predecessors.count != 1) {
    return TOO_COSTLY;
  }
  unsigned cost = 0;
  unsigned length = 0;
  for (const struct ir_value *value = side->first; value != side->last; value = value->next) {
    if (!ir_has_property(value, IR_PURE) || ++length > LONGEST_SIDE) {
      return TOO_COSTLY;
    }
    cost += ir_cost(value);
  }
  return cost;
}

static void speculate(struct ir_block *head, struct ir_block *side) {
  while (side != head && side->first != side->last) {
    ir_move(side->first, head, head->last);
  }
}

// `ends` are the predecessors of `join` on the true and the false side of the branch in `head`.
static bool is_worth_converting(const struct ir_block *head, struct ir_block *const *ends,
                                const struct ir_block *join, unsigned limit) {
  unsigned cost = 0;
  for (unsigned side = 0; side < 2; side++) {
    cost += ends[side] == head ? 0 : speculation_cost(ends[side]);
  }
  if (cost > limit || ir_is_loop_header(join)) {
    return false;
  }
  uint32_t places[] = {ir_predecessor_index(join, ends[0]), ir_predecessor_index(join, ends[1])};
  unsigned selects = 0;
  IR_EACH_PHI (phi, join) {
    selects += ir_operand(phi, places[0]) != ir_operand(phi, places[1]);
  }
  return selects <= MOST_SELECTS;
}

// The count by which `value` shifts what `shift` shifts, or NULL.
static struct ir_value *count_of_same_shift(struct ir_builder *builder, struct ir_value *value,
                                            const struct ir_value *shift) {
  uint32_t last = shift->operand_count - 1;
  if (value == ir_operand(shift, last - 1)) {
    return ir_integer(builder, 32, 0);
  }
  bool is_same = value->opcode == shift->opcode && ir_operand(value, 0) == ir_operand(shift, 0) &&
                 ir_operand(value, last - 1) == ir_operand(shift, last - 1);
  return is_same ? ir_operand(value, last) : NULL;
}

// A choice between shifts of one value is a choice of counts, which other shifts tend to share.
static struct ir_value *choose(struct ir_builder *builder, struct ir_value *condition,
                               struct ir_value *if_true, struct ir_value *if_false) {
  for (unsigned side = 0; side < 2; side++) {
    struct ir_value shift = *(side ? if_false : if_true);
    if (shift.opcode < IR_SHIFT_LEFT || shift.opcode > IR_FUNNEL_SHIFT_RIGHT) {
      continue;
    }
    struct ir_value *true_count = count_of_same_shift(builder, if_true, &shift);
    struct ir_value *false_count = count_of_same_shift(builder, if_false, &shift);
    if (true_count && false_count) {
      struct ir_value *operands[] = {shift.operands[0], shift.operands[1], NULL};
      operands[shift.operand_count - 1] = ir_select(builder, condition, true_count, false_count);
      shift.operands = operands;
      shift.flags = 0;
      return ir_build(builder, &shift);
    }
  }
  return ir_select(builder, condition, if_true, if_false);
}

// Makes both sides' work and choices in `head`, so that either edge to `join` would do.
static void select_in_head(struct ir_function *function, struct ir_block *head,
                           struct ir_block *const *ends, const struct ir_block *join) {
  speculate(head, ends[0]);
  speculate(head, ends[1]);
  struct ir_builder builder = ir_builder_before(function, head->last);
  uint32_t places[] = {ir_predecessor_index(join, ends[0]), ir_predecessor_index(join, ends[1])};
  IR_EACH_PHI (phi, join) {
    phi->operands[places[0]] = phi->operands[places[1]] =
        choose(&builder, ir_operand(head->last, 0), ir_operand(phi, places[0]),
               ir_operand(phi, places[1]));
  }
}

// Absorbing only short blocks keeps a backward walk from moving the same instructions over and
// over.
static void absorb_short_successors(struct ir_block *block) {
  while (ir_successor_count(block) == 1 && block->successors[0]->predecessors.count == 1) {
    unsigned length = 0;
    for (const struct ir_value *value = block->successors[0]->first; value; value = value->next) {
      if (++length > LONGEST_SIDE) {
        return;
      }
    }
    ir_absorb_successor(block);
  }
}

static struct ir_block *jump_target(const struct ir_block *block) {
  return block->successors[1] ? NULL : block->successors[0];
}

static bool is_uniform(const struct conversion *conversion, const struct ir_block *head) {
  uint32_t id = ir_operand(head->last, 0)->id;
  return id < conversion->ranked_count && !(conversion->ranks[id] & IR_RANK_VARIES);
}

// A diamond or a triangle.
static bool convert_choice(const struct conversion *conversion, struct ir_block *head) {
  struct ir_block *ends[] = {head->successors[0], head->successors[1]};
  struct ir_block *join = jump_target(ends[0]);
  if (jump_target(ends[1]) == ends[0]) {
    join = ends[0];
    ends[0] = head;
  } else if (join == ends[1]) {
    ends[1] = head;
  } else if (!join || join != jump_target(ends[1])) {
    return false;
  }
  if (!is_worth_converting(head, ends, join,
                           is_uniform(conversion, head) ? UNIFORM_COST : CHOICE_COST)) {
    return false;
  }
  select_in_head(conversion->function, head, ends, join);
  struct ir_block *dropped = ends[ends[0] == head];
  ir_remove_edge(head, dropped);
  ir_remove_edge(dropped, join);
  absorb_short_successors(head);
  return true;
}

// Two branches with a target in common, as `&&` and `||` make.
static bool combine_tests(struct ir_function *function, struct ir_block *head, unsigned side) {
  struct ir_block *second = head->successors[side];
  struct ir_block *shared = head->successors[!side];
  struct ir_block *ends[] = {side ? head : second, side ? second : head};
  if (second == head || !second->successors[1] || second->loop != head->loop ||
      (second->successors[0] != shared && second->successors[1] != shared) ||
      !is_worth_converting(head, ends, shared, BRANCH_COST)) {
    return false;
  }
  select_in_head(function, head, ends, shared);
  struct ir_builder builder = ir_builder_before(function, head->last);
  struct ir_value *outcomes[2];
  outcomes[side] = ir_operand(second->last, 0);
  outcomes[!side] = ir_integer(&builder, 1, second->successors[0] == shared);
  second->last->operands[0] =
      ir_select(&builder, ir_operand(head->last, 0), outcomes[0], outcomes[1]);
  ir_remove_edge(head, shared);
  ir_absorb_successor(head);
  return true;
}

bool ir_convert_branches(struct ir_function *function) {
  if (function->blocks.count == 1) {
    return false;
  }
  struct conversion conversion = {function, ir_rank_values(function), function->value_count};
  bool has_changed = false;
  for (uint32_t index = function->blocks.count; index-- > 0;) {
    struct ir_block *head = function->blocks.items[index];
    while (head->successors[1] &&
           (convert_choice(&conversion, head) || combine_tests(function, head, 0) ||
            combine_tests(function, head, 1))) {
      has_changed = true;
    }
  }
  if (has_changed) {
    ir_analyze_control_flow(function);
  }
  return has_changed;
}

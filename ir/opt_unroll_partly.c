// Puts before a counted loop one that makes several trips at a time, with one test, for as long as
// that many remain. The old loop makes the rest. Lanes may then be in either loop for the same
// trip, so the body must hold nothing convergent, nor a fence, which a sub-group's barrier is.
#include "ir/opt_clone.h"
#include "ir/opt_passes.h"

// Unasked, a loop qualifies if it is this short and loads something, so that the loads overlap.
enum { DEFAULT_FACTOR = 4, SHORT_BODY = 32, LONGEST_RESULT = 8192, LARGEST_STEP = 1 << 16 };

bool ir_find_counter(struct ir_counted_loop *counted) {
  const struct ir_loop *loop = counted->loop;
  int exit_side = ir_exit_side(loop, loop->header);
  const struct ir_value *test = exit_side < 0 ? NULL : ir_operand(loop->header->last, 0);
  if (!test || (test->opcode != IR_COMPARE_SIGNED && test->opcode != IR_COMPARE_UNSIGNED)) {
    return false;
  }
  unsigned stays =
      exit_side ? test->attributes.index : ir_invert_relation(test->opcode, test->attributes.index);
  const struct ir_value *counter = ir_operand(test, 0);
  if ((stays & ~IR_EQUAL) != IR_LESS || counter->opcode != IR_PHI || counter->bits < 32 ||
      counter->block != loop->header || !ir_is_invariant(loop, ir_operand(test, 1))) {
    return false;
  }
  const struct ir_value *next = ir_operand(counter, 1);
  if (next->opcode != IR_ADD || ir_operand(next, 0) != counter ||
      !ir_is_constant(ir_operand(next, 1))) {
    return false;
  }
  counted->test = test;
  counted->counter = counter;
  counted->step = ir_operand(next, 1)->attributes.constant;
  counted->includes_bound = stays & IR_EQUAL;
  return counted->step && counted->step <= LARGEST_STEP;
}

// Of an innermost loop; below 2 to leave it.
static unsigned choose_factor(const struct ir_function *function, const struct ir_loop *loop) {
  uint64_t cost = 1;
  bool loads = false;
  for (uint32_t index = loop->header->index; index < loop->end; index++) {
    IR_EACH_INSTRUCTION (value, function->blocks.items[index]) {
      if (ir_has_property(value, IR_CONVERGENT) || value->opcode == IR_FENCE) {
        return 0;
      }
      cost += ir_cost(value);
      loads |= ir_has_property(value, IR_READS) && !ir_has_property(value, IR_EFFECT) &&
               value->attributes.space != IR_SPACE_PRIVATE;
    }
  }
  uint16_t request = loop->header->unroll;
  if (request != IR_UNROLL_DEFAULT && request != IR_UNROLL_FULLY) {
    return MIN(request, LONGEST_RESULT / cost);
  }
  bool is_straight = loop->end - loop->header->index == 2;
  return loads && is_straight && cost <= SHORT_BODY ? DEFAULT_FACTOR : 0;
}

// While the counter is below this, a whole round of trips remains. It stops at the order's least.
static struct ir_value *round_limit(struct ir_builder *builder,
                                    const struct ir_counted_loop *counted) {
  bool is_signed = counted->test->opcode == IR_COMPARE_SIGNED;
  uint64_t least = (uint64_t)is_signed << (counted->counter->bits - 1);
  uint64_t margin = (counted->factor - 1) * counted->step - counted->includes_bound;
  struct ir_value *bound =
      ir_binary_constant(builder, is_signed ? IR_MAXIMUM_SIGNED : IR_MAXIMUM_UNSIGNED,
                         ir_operand(counted->test, 1), least + margin);
  return ir_binary_constant(builder, IR_SUBTRACT, bound, margin);
}

// The counter as the rounds leave it, if that is a constant: the rest can then unroll fully.
static struct ir_value *counter_after(struct ir_builder *builder,
                                      const struct ir_counted_loop *counted, struct ir_value *start,
                                      struct ir_value *limit) {
  if (!ir_is_constant(start) || !ir_is_constant(limit) ||
      ir_equals_constant(ir_compare(builder, counted->test->opcode, IR_LESS, start, limit), 0)) {
    return NULL;
  }
  uint64_t stride = counted->factor * counted->step;
  uint64_t span = (limit->attributes.constant - start->attributes.constant) & low_bits(start->bits);
  struct ir_value *last =
      ir_binary_constant(builder, IR_ADD, start, ((span - 1) / stride + 1) * stride);
  bool wraps =
      ir_equals_constant(ir_compare(builder, counted->test->opcode, IR_LESS, last, limit), 1);
  return wraps ? NULL : last;
}

static void add_rounds(struct ir_cloner *cloner, const struct ir_counted_loop *counted) {
  struct ir_builder *builder = &cloner->builder;
  struct ir_function *function = builder->function;
  struct ir_block *header = counted->loop->header;
  builder->location = counted->test->location;
  struct ir_value *start = ir_operand(counted->counter, 0);
  ir_value_vector carried = ir_open_edge(cloner, header, ir_preheader(counted->loop));
  struct ir_value *limit = round_limit(builder, counted);
  struct ir_value *last = counter_after(builder, counted, start, limit);
  struct ir_block *top = ir_add_block(function);
  top->unroll = IR_UNROLL_NEVER;
  ir_jump(builder, top);
  builder->block = top;
  struct ir_value **phis =
      ARENA_ARRAY(&function->context->scratch, struct ir_value *, carried.count);
  struct ir_value *counter = NULL;
  uint32_t count = 0;
  IR_EACH_PHI (old, header) {
    struct ir_value *phi = phis[count] = ir_phi(builder, top, old->bits);
    ir_add_phi_operand(function, phi, carried.items[count]);
    ir_add_phi_operand(function, old, old == counted->counter && last ? last : phi);
    counter = old == counted->counter ? phi : counter;
    carried.items[count++] = phi;
  }
  struct ir_block *body = ir_add_block(function);
  ir_branch(builder, ir_compare(builder, counted->test->opcode, IR_LESS, counter, limit), body,
            header);
  builder->block = body;
  cloner->always_stays = header;
  for (unsigned trip = 0; trip < counted->factor; trip++) {
    if (!ir_clone_next_trip(cloner, counted->loop, &carried)) {
      return;
    }
  }
  for (uint32_t index = 0; index < count; index++) {
    ir_add_phi_operand(function, phis[index], carried.items[index]);
  }
  ir_jump(builder, top);
}

bool ir_unroll_partly(struct ir_function *function) {
  if (!function->loops.count) {
    return false;
  }
  ir_canonicalize_analyzed_loops(function);
  VECTOR(struct ir_counted_loop) chosen = {0};
  for (uint32_t index = 0; index < function->loops.count; index++) {
    struct ir_counted_loop counted = {.loop = function->loops.items[index]};
    counted.factor = ir_is_innermost(function, index) && ir_find_counter(&counted)
                         ? choose_factor(function, counted.loop)
                         : 0;
    if (counted.factor > 1) {
      VECTOR_PUSH(&function->context->scratch, &chosen, counted);
    }
  }
  if (!chosen.count) {
    return false;
  }
  ir_close_loops(function);
  struct ir_cloner cloner = ir_loop_cloner(function);
  VECTOR_EACH (counted, &chosen) {
    add_rounds(&cloner, counted);
  }
  ir_analyze_control_flow(function);
  return true;
}

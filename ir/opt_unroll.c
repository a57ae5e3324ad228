// Unrolls loops fully. The trip count is found by running the few instructions that decide an exit.
// It is only a forecast: trips are peeled off until a branch folds, and if none does, the loop
// stays behind them. A round takes the innermost loops that qualify, since unrolling an outer loop
// may make an inner one's count constant, or the reverse.
#include "ir/fold.h"
#include "ir/opt_clone.h"
#include "ir/opt_passes.h"

enum {
  LARGEST_SLICE = 24,
  MOST_TRIED_EXITS = 4,
  // Limits on the cost of an unrolled loop. Indexing a private array costs a trip to memory, and
  // constant indices into local or constant memory become offsets or literals.
  PLAIN_BUDGET = 300,
  STRAIGHT_BUDGET = 600, // with no branch inside, the trips have more in common
  TABLE_BUDGET = 1000,
  PRIVATE_BUDGET = 4000,
  REQUESTED_BUDGET = 65536,
  MOST_PLAIN_TRIPS = 256,
  // No round takes a function past this many values.
  LARGEST_FUNCTION = 2000000,
  SOME_ADDRESS = 0x10000,
};

// The instructions that an exit's condition depends on, each after its operands, bar the phis'.
struct slice {
  const struct ir_loop *loop;
  const struct ir_value *values[LARGEST_SLICE];
  uint64_t numbers[LARGEST_SLICE];
  unsigned count;
};

// Sums over the blocks before an index.
struct tally {
  uint64_t size;
  uint64_t cost;
  uint64_t
      shared_cost; // of what the innermost loop does not change, which all its trips will share
  uint32_t private_accesses;
  uint32_t table_accesses;
};

struct plan {
  const struct ir_loop *loop;
  uint32_t trips; // times that the header runs
};

static unsigned find(const struct slice *slice, const struct ir_value *value) {
  unsigned index = 0;
  while (index < slice->count && slice->values[index] != value) {
    index++;
  }
  return index;
}

static bool add_to_slice(struct slice *slice, const struct ir_value *value, unsigned depth) {
  if (ir_is_constant(value) || value->opcode == IR_OBJECT_ADDRESS ||
      find(slice, value) < slice->count) {
    return true;
  }
  bool is_carried = value->opcode == IR_PHI && value->block == slice->loop->header;
  if (depth == LARGEST_SLICE ||
      (!is_carried && (!ir_has_property(value, IR_PURE) || !value->operand_count))) {
    return false;
  }
  for (uint32_t index = 0; index < (is_carried ? 1 : value->operand_count); index++) {
    if (!add_to_slice(slice, ir_operand(value, index), depth + 1)) {
      return false;
    }
  }
  if (slice->count == LARGEST_SLICE) {
    return false;
  }
  slice->values[slice->count++] = value;
  return true;
}

static uint64_t number_of(const struct slice *slice, const struct ir_value *value) {
  if (value->opcode == IR_OBJECT_ADDRESS) {
    return SOME_ADDRESS;
  }
  return ir_is_constant(value) ? value->attributes.constant : slice->numbers[find(slice, value)];
}

static bool run_trip(struct slice *slice, bool is_first) {
  uint64_t carried[LARGEST_SLICE] = {0};
  for (unsigned index = 0; !is_first && index < slice->count; index++) {
    if (slice->values[index]->opcode == IR_PHI) {
      carried[index] = number_of(slice, ir_operand(slice->values[index], 1));
    }
  }
  for (unsigned index = 0; index < slice->count; index++) {
    const struct ir_value *value = slice->values[index];
    uint64_t operands[IR_MOST_FOLDED_OPERANDS] = {0};
    for (uint32_t operand = 0; operand < value->operand_count; operand++) {
      operands[operand] = number_of(slice, ir_operand(value, operand));
    }
    if (value->opcode == IR_PHI) {
      slice->numbers[index] = is_first ? operands[0] : carried[index];
    } else if (!ir_fold(value, operands, &slice->numbers[index])) {
      return false;
    }
  }
  return true;
}

// The first trip on which `condition` is `outcome`, or 0 if that is unknown or above `limit`.
static uint32_t count_trips(const struct ir_loop *loop, const struct ir_value *condition,
                            bool outcome, uint64_t limit) {
  struct slice slice = {.loop = loop};
  if (!add_to_slice(&slice, condition, 0)) {
    return 0;
  }
  for (unsigned index = 0; index < slice.count; index++) {
    const struct ir_value *value = slice.values[index];
    if (value->opcode == IR_PHI && !add_to_slice(&slice, ir_operand(value, 1), 0)) {
      return 0;
    }
  }
  for (uint32_t trip = 1; trip <= limit && run_trip(&slice, trip == 1); trip++) {
    if (number_of(&slice, condition) == outcome) {
      return trip;
    }
  }
  return 0;
}

static uint32_t earlier_trip(uint32_t first, uint32_t second) {
  return first && second ? MIN(first, second) : first | second;
}

// One term of a compound test is enough to end the loop.
static uint32_t find_exit_trip(const struct ir_loop *loop, const struct ir_block *block,
                               uint64_t limit) {
  const struct ir_value *condition = ir_operand(block->last, 0);
  bool outcome = ir_exit_side(loop, block) == 0;
  uint32_t trip = 0;
  for (unsigned depth = 0;
       depth < MOST_TRIED_EXITS && condition->opcode == (outcome ? IR_OR : IR_AND); depth++) {
    trip = earlier_trip(trip, count_trips(loop, ir_operand(condition, 1), outcome, limit));
    condition = ir_operand(condition, 0);
  }
  return earlier_trip(trip, count_trips(loop, condition, outcome, limit));
}

// Whether the value is likely to be a constant, or a constant address, once its loop is unrolled.
static bool will_fold(const struct ir_value *value, const bool *folds) {
  if (value->opcode == IR_PHI) {
    const struct ir_value *next = ir_is_loop_header(value->block) ? ir_operand(value, 1) : value;
    return next->operand_count == 2 && next != value && ir_operand(next, 0) == value &&
           ir_is_constant(ir_operand(next, 1));
  }
  bool has_folding_operand = false;
  unsigned others = 0;
  for (uint32_t index = 0; index < value->operand_count; index++) {
    const struct ir_value *operand = ir_operand(value, index);
    has_folding_operand |= folds[operand->id];
    others += !folds[operand->id] && !ir_is_constant(operand);
  }
  // A sum with one other term mostly ends up as an access's offset.
  return has_folding_operand && (ir_has_property(value, IR_PURE) || value->opcode == IR_BRANCH) &&
         others <= (value->opcode == IR_ADD && value->bits == 64);
}

static void add_to_tally(struct tally *tally, const struct ir_value *value, bool *folds,
                         bool *varies, bool *is_shared) {
  is_shared[value->id] = ir_has_property(value, IR_PURE);
  folds[value->id] = will_fold(value, folds);
  varies[value->id] = folds[value->id];
  for (uint32_t index = 0; ir_has_property(value, IR_PURE) && index < value->operand_count;
       index++) {
    const struct ir_value *operand = ir_operand(value, index);
    varies[value->id] |= varies[operand->id];
    is_shared[value->id] &= is_shared[operand->id] || ir_is_invariant(value->block->loop, operand);
  }
  tally->size++;
  tally->cost += folds[value->id] ? 0 : ir_cost(value);
  tally->shared_cost += is_shared[value->id] && !folds[value->id] ? ir_cost(value) : 0;
  if (ir_is_access(value) && varies[ir_operand(value, 0)->id]) {
    tally->private_accesses += value->attributes.space == IR_SPACE_PRIVATE;
    tally->table_accesses +=
        value->attributes.space == IR_SPACE_LOCAL || value->attributes.space == IR_SPACE_CONSTANT;
  }
}

static struct tally *tally_blocks(const struct ir_function *function) {
  struct arena *scratch = &function->context->scratch;
  struct tally *tallies = ARENA_ARRAY(scratch, struct tally, function->blocks.count + 1);
  bool *folds = ARENA_ARRAY(scratch, bool, function->value_count);
  bool *varies = ARENA_ARRAY(scratch, bool, function->value_count); // with some counter
  bool *is_shared = ARENA_ARRAY(scratch, bool, function->value_count);
  IR_EACH_BLOCK (block, function) {
    tallies[block->index + 1] = tallies[block->index];
    for (const struct ir_value *value = block->first; block->loop && value; value = value->next) {
      add_to_tally(&tallies[block->index + 1], value, folds, varies, is_shared);
    }
  }
  return tallies;
}

static uint64_t trip_limit(const struct ir_loop *loop, const struct tally *tallies,
                           bool is_innermost) {
  const struct tally *before = &tallies[loop->header->index];
  const struct tally *after = &tallies[loop->end];
  uint64_t shared = is_innermost ? after->shared_cost - before->shared_cost : 0;
  uint64_t cost = MAX(after->cost - before->cost - shared, 1);
  uint64_t budget = after->private_accesses != before->private_accesses ? PRIVATE_BUDGET
                    : after->table_accesses != before->table_accesses   ? TABLE_BUDGET
                    : loop->end - loop->header->index <= 2              ? STRAIGHT_BUDGET
                                                                        : PLAIN_BUDGET;
  uint16_t request = loop->header->unroll;
  uint64_t trips = MIN(budget / cost, MOST_PLAIN_TRIPS);
  if (request != IR_UNROLL_DEFAULT) {
    trips = request == IR_UNROLL_NEVER ? 0 : MAX(trips, MIN(REQUESTED_BUDGET / cost, request));
  }
  // The header runs once more than the body, and one trip is no larger than the loop.
  return MAX(trips, 1) + 1;
}

static uint32_t forecast_trips(const struct ir_loop *loop, uint64_t limit) {
  uint32_t least = 0;
  const struct ir_block *block = ir_latch(loop);
  for (unsigned tried = 0; tried <= MOST_TRIED_EXITS; tried++, block = block->dominator) {
    block = tried == MOST_TRIED_EXITS ? loop->header : block;
    if (block->loop == loop && ir_exit_side(loop, block) >= 0) {
      least = earlier_trip(least, find_exit_trip(loop, block, limit - (block != loop->header)));
    }
    if (block == loop->header) {
      break;
    }
  }
  return least;
}

static void unroll(struct ir_cloner *cloner, const struct plan *plan) {
  struct ir_function *function = cloner->builder.function;
  struct ir_block *header = plan->loop->header;
  ir_value_vector inputs = ir_open_edge(cloner, header, ir_preheader(plan->loop));
  for (uint32_t trip = 0; trip < plan->trips; trip++) {
    if (!ir_clone_next_trip(cloner, plan->loop, &inputs)) {
      return;
    }
  }
  uint32_t count = 0;
  IR_EACH_PHI (phi, header) {
    ir_add_phi_operand(function, phi, inputs.items[count++]);
  }
  ir_jump(&cloner->builder, header);
  header->unroll = IR_UNROLL_NEVER;
}

bool ir_unroll_loops(struct ir_function *function) {
  if (!function->loops.count) {
    return false;
  }
  ir_canonicalize_analyzed_loops(function);
  const struct tally *tallies = tally_blocks(function);
  VECTOR(struct plan) plans = {0};
  uint64_t size = function->value_count;
  uint32_t last_taken = UINT32_MAX;
  for (uint32_t index = function->loops.count; index-- > 0;) {
    const struct ir_loop *loop = function->loops.items[index];
    uint32_t trips =
        last_taken < loop->end
            ? 0
            : forecast_trips(loop, trip_limit(loop, tallies, ir_is_innermost(function, index)));
    uint64_t growth = trips * (tallies[loop->end].size - tallies[loop->header->index].size);
    if (trips && size + growth <= LARGEST_FUNCTION) {
      VECTOR_PUSH(&function->context->scratch, &plans, (struct plan){loop, trips});
      size += growth;
      last_taken = loop->header->index;
    }
  }
  if (!plans.count) {
    return false;
  }
  ir_close_loops(function);
  struct ir_cloner cloner = ir_loop_cloner(function);
  while (plans.count) {
    unroll(&cloner, &VECTOR_POP(&plans));
  }
  ir_analyze_control_flow(function);
  return true;
}

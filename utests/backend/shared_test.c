// Seeded programs with any control flow go through the shared back end to the toy target, and must
// give what the IR gives for each lane alone.
#include "backend/allocate.h"
#include "ir/control_flow.h"
#include "ir/ssa.h"
#include "utests/backend/toy.h"
#include "utests/ir/interpret.h"
#include "utests/ir/pass.h"
#include "utests/suite.h"

#include <stdlib.h>

enum { MOST_BLOCKS = 24, MOST_VARIABLES = 12, FUEL = 9, BATCHES = 4, SEEDS_PER_BATCH = 1500 };

// Variables below `uniform_count` read only their like, so they differ only by control flow.
// The one after the last counts the backward jumps that are left.
struct generator {
  struct ir_builder builder;
  unsigned short random[3];
  uint32_t variable_count;
  uint32_t uniform_count;
  uint32_t divergent_percent;
  uint32_t block_count;
  struct ir_block *blocks[MOST_BLOCKS + 1];
};

static uint32_t below(struct generator *generator, uint32_t limit) {
  return nrand48(generator->random) % limit;
}

static struct ir_value *read_any(struct generator *generator, uint32_t limit) {
  return ir_read_variable(&generator->builder, below(generator, limit), 32);
}

static void add_statement(struct generator *generator) {
  static const enum ir_opcode opcodes[] = {IR_ADD, IR_XOR, IR_MULTIPLY, IR_SUBTRACT};
  struct ir_builder *builder = &generator->builder;
  uint32_t target = below(generator, generator->variable_count);
  uint32_t limit =
      target < generator->uniform_count ? generator->uniform_count : generator->variable_count;
  struct ir_value *value = read_any(generator, limit);
  if (below(generator, 8) == 0) {
    value = ir_integer(builder, 32, below(generator, 100));
  } else if (below(generator, 4)) {
    value = ir_binary_constant(builder, IR_ADD, value, below(generator, 1000));
    value = ir_binary(builder, opcodes[below(generator, 4)], value, read_any(generator, limit));
  }
  ir_write_variable(builder, target, value);
}

static struct ir_block *pick_target(struct generator *generator, uint32_t from) {
  struct ir_builder builder = generator->builder;
  struct ir_block *edge = builder.block = ir_add_block(builder.function);
  uint32_t ahead = from + 1 + below(generator, below(generator, 3) ? 2 : MOST_BLOCKS);
  struct ir_block *forward = generator->blocks[MIN(ahead, generator->block_count)];
  if (below(generator, 4)) {
    ir_jump(&builder, forward);
    return edge;
  }
  struct ir_value *fuel = ir_binary_constant(
      &builder, IR_ADD, ir_read_variable(&builder, generator->variable_count, 32), -1);
  ir_write_variable(&builder, generator->variable_count, fuel);
  ir_branch(&builder,
            ir_compare(&builder, IR_COMPARE_SIGNED, IR_GREATER, fuel, ir_integer(&builder, 32, 0)),
            generator->blocks[below(generator, from + 1)], forward);
  return edge;
}

static void add_block(struct generator *generator, uint32_t index) {
  struct ir_builder *builder = &generator->builder;
  builder->block = generator->blocks[index];
  for (uint32_t count = below(generator, 5); count; count--) {
    add_statement(generator);
  }
  struct ir_block *first = pick_target(generator, index);
  if (below(generator, 4) == 0) {
    ir_jump(builder, first);
    return;
  }
  bool is_divergent = below(generator, 100) < generator->divergent_percent;
  struct ir_value *tested =
      read_any(generator, is_divergent ? generator->variable_count : generator->uniform_count);
  struct ir_value *bit = ir_binary_constant(builder, IR_AND, tested, 1U << below(generator, 4));
  ir_branch(builder,
            ir_compare(builder, IR_COMPARE_UNSIGNED, IR_EQUAL, bit, ir_integer(builder, 32, 0)),
            first, pick_target(generator, index));
}

static struct ir_function *generate(struct context *context, uint32_t seed) {
  struct ir_function *function =
      parse_last_function(context, "kernel @random {\nreturn\n}", full_capabilities());
  struct generator generator = {.builder =
                                    ir_builder_before(function, function->blocks.items[0]->last),
                                .random = {1, seed, seed >> 16}};
  struct ir_builder *builder = &generator.builder;
  ir_remove(builder->next);
  builder->next = NULL;
  generator.variable_count = 3 + below(&generator, MOST_VARIABLES - 2);
  generator.uniform_count = 1 + below(&generator, generator.variable_count - 1);
  generator.divergent_percent = below(&generator, 100);
  generator.block_count = 1 + below(&generator, MOST_BLOCKS);
  function->variable_count = generator.variable_count + 1;
  for (uint32_t index = 0; index <= generator.block_count; index++) {
    generator.blocks[index] = ir_add_block(function);
  }
  struct ir_value *lane = ir_insert(builder, &(struct ir_value){.opcode = IR_LOCAL_ID, .bits = 32});
  struct ir_value *group =
      ir_insert(builder, &(struct ir_value){.opcode = IR_GROUP_ID, .bits = 32});
  for (uint32_t variable = 0; variable < generator.variable_count; variable++) {
    struct ir_value *start = variable < generator.uniform_count ? group : lane;
    ir_write_variable(builder, variable,
                      ir_binary_constant(builder, IR_XOR, start, below(&generator, 64)));
  }
  ir_write_variable(builder, generator.variable_count, ir_integer(builder, 32, FUEL));
  ir_jump(builder, generator.blocks[0]);
  for (uint32_t index = 0; index < generator.block_count; index++) {
    add_block(&generator, index);
  }
  builder->block = generator.blocks[generator.block_count];
  struct ir_value *row = ir_binary_constant(builder, IR_SHIFT_LEFT, lane, 6);
  for (uint32_t variable = 0; variable < generator.variable_count; variable++) {
    ir_insert(builder,
              &(struct ir_value){
                  .opcode = IR_STORE,
                  .attributes = {.offset = variable * 4, .alignment = 4, .space = IR_SPACE_LOCAL},
                  IR_OPERANDS(row, ir_read_variable(builder, variable, 32))});
  }
  ir_insert(builder, &(struct ir_value){.opcode = IR_RETURN});
  ir_analyze_control_flow(function);
  ir_build_ssa(function);
  return function;
}

enum room { ROOM_PLENTY, ROOM_EXACT, ROOM_SHORT, ROOM_LEAST, ROOM_COUNT };

// Whatever the new order is, it must need no more than the old one.
static void lower_demand(struct machine_function *function) {
  uint32_t before[MACHINE_MOST_FILES] = {0};
  for (unsigned file = 0; file < TOY_FILE_COUNT; file++) {
    before[file] = machine_measure_demand(function, file).most;
  }
  machine_lower_demand(function, TOY_PER_LANE, (uint32_t[MACHINE_MOST_FILES]){0}, 0);
  REQUIRE(function->context,
          machine_measure_demand(function, TOY_PER_LANE).most <= before[TOY_PER_LANE]);
}

static void allocate(struct machine_function *function, enum room room) {
  lower_demand(function);
  uint32_t limits[MACHINE_MOST_FILES] = {0};
  for (unsigned file = 0; file < TOY_FILE_COUNT; file++) {
    struct machine_demand demand = machine_measure_demand(function, file);
    const uint32_t choices[ROOM_COUNT] = {MACHINE_MOST_UNITS, demand.most,
                                          (demand.most + demand.least) / 2, demand.most};
    limits[file] = MIN(choices[room], MACHINE_MOST_UNITS);
  }
  function->pace = (struct machine_pace){.issue = 2, .latency = 8};
  machine_schedule(function, limits);
  for (unsigned file = 0; file < TOY_FILE_COUNT; file++) {
    struct backend_options options = {.validates = true, .forces_spills = room == ROOM_LEAST};
    struct machine_demand demand = machine_measure_demand(function, file);
    uint32_t limit = MAX(limits[file], demand.least);
    REQUIRE(function->context, room != ROOM_EXACT || demand.most <= limit);
    struct machine_allocation allocation = machine_allocate(function, file, limit, &options);
    REQUIRE(function->context,
            options.forces_spills || demand.most > limit || allocation.spill_count == 0);
  }
  machine_finish_layout(function);
}

static void compare_with_interpreter(struct context *context, void *data) {
  uint32_t seed = *(const uint32_t *)data;
  struct ir_function *source = generate(context, seed);
  struct interpreter *interpreter = ARENA_NEW(&context->arena, struct interpreter);
  for (uint32_t lane = 0; lane < TOY_LANES; lane++) {
    interpreter->work_item[IR_LOCAL_ID][0] = lane;
    interpret(interpreter, source);
  }
  run_pass(source, ir_shape_for_selection);
  struct machine_function *function = toy_select(source, seed % MACHINE_GRAPH_COUNT);
  allocate(function, seed / MACHINE_GRAPH_COUNT % ROOM_COUNT);
  uint32_t memory[TOY_MEMORY_WORDS] = {0};
  toy_run(function, memory);
  REQUIRE(context, memcmp(memory, interpreter->memory[IR_SPACE_LOCAL], sizeof memory) == 0);
}

START_TEST(lanes_compute_together_what_they_compute_alone) {
  for (uint32_t seed = _i * SEEDS_PER_BATCH; seed < (_i + 1U) * SEEDS_PER_BATCH; seed++) {
    struct context context;
    context_initialize(&context);
    ck_assert_msg(context_run(&context, compare_with_interpreter, &seed) == STATUS_SUCCESS,
                  "seed %u: %s", seed, context_messages(&context));
    context_release(&context);
  }
}
END_TEST

struct sabotage {
  uint32_t seed;
  unsigned opcode;
  bool is_done;
};

// Allocates in the fewest registers, drops one instruction or misleads it, and checks.
static void check_sabotaged(struct context *context, void *data) {
  struct sabotage *sabotage = data;
  struct ir_function *source = generate(context, sabotage->seed);
  ir_shape_for_selection(source);
  struct machine_function *function = toy_select(source, MACHINE_LINEAR);
  struct machine_liveness liveness = machine_compute_liveness(function, TOY_PER_LANE, true);
  uint32_t limit = liveness.demand.least;
  struct machine_allocation allocation =
      machine_insert_spills(&liveness, machine_insert_reloads(&liveness, limit));
  liveness = machine_compute_liveness(function, TOY_PER_LANE, false);
  allocation.unit_count = machine_assign(&liveness, limit);
  machine_check_allocation(function, TOY_PER_LANE, allocation);
  MACHINE_EACH_BLOCK (block, function) {
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      if (instruction->opcode != sabotage->opcode) {
        continue;
      }
      sabotage->is_done = true;
      if (instruction->opcode == TOY_STORE) {
        instruction->sources[0].assigned ^= 1;
      } else {
        machine_remove(block, instruction);
      }
    }
  }
  machine_check_allocation(function, TOY_PER_LANE, allocation);
}

START_TEST(the_checker_finds_a_planted_fault) {
  static const unsigned opcodes[] = {MACHINE_MOVE, MACHINE_SPILL, MACHINE_RELOAD, TOY_STORE};
  unsigned planted = 0;
  for (uint32_t seed = 0; seed < 40; seed++) {
    struct context context;
    context_initialize(&context);
    struct sabotage sabotage = {.seed = seed, .opcode = opcodes[_i]};
    context_run(&context, check_sabotaged, &sabotage);
    ck_assert_msg((strstr(context_messages(&context), "bad allocation") != NULL) ==
                      sabotage.is_done,
                  "seed %u: %s", seed, context_messages(&context));
    planted += sabotage.is_done;
    context_release(&context);
  }
  ck_assert_uint_ge(planted, 10);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, lanes_compute_together_what_they_compute_alone, 0, BATCHES);
  tcase_add_loop_test(tests, the_checker_finds_a_planted_fault, 0, 4);
}

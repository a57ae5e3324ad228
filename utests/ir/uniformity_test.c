#include "ir/control_flow.h"
#include "ir/uniformity.h"
#include "utests/ir/pass.h"
#include "utests/suite.h"

enum { LANE_COUNT = 16 };

// Each text has one store, of the value in question.
static const struct {
  bool is_divergent;
  const char *body;
} cases[] = {
    {false, "branch %uniform, a, b\n a:\n jump c\n b:\n jump c\n c:\n %x = phi.32 [a 1], [b 2]\n"},
    {true, "branch %varying, a, b\n a:\n jump c\n b:\n jump c\n c:\n %x = phi.32 [a 1], [b 2]\n"},
    // A uniform choice stays uniform inside a divergent branch.
    {false, "branch %varying, end, inner\n end:\n return\n inner:\n branch %uniform, a, c\n"
            "a:\n jump c\n c:\n %x = phi.32 [a 1], [inner 2]\n"},
    {false, "jump loop\n loop:\n %i = phi.32 [entry 0], [loop %x]\n %x = add.32 %i, 1\n"
            "%more = compare_signed less %x, %group\n branch %more, loop, done\n done:\n"},
    // The same counter, after lanes leave at different times.
    {true, "jump loop\n loop:\n %i = phi.32 [entry 0], [loop %x]\n %x = add.32 %i, 1\n"
           "%more = compare_signed less %x, %lane\n branch %more, loop, done\n done:\n"},
    // And inside such a loop.
    {false, "jump loop\n end:\n return\n loop:\n %x = phi.32 [entry 0], [body %next]\n"
            "%next = add.32 %x, 1\n %more = compare_signed less %x, %lane\n"
            "branch %more, body, end\n body:\n store local 0, %x\n jump loop\n unused:\n"},
    // A uniform `break` that only some lanes reach.
    {true, "jump loop\n loop:\n %x = phi.32 [entry 0], [latch %next]\n %next = add.32 %x, 1\n"
           "%odd = compare_signed less %x, %lane\n branch %odd, test, latch\n"
           "test:\n branch %uniform, done, latch\n latch:\n jump loop\n done:\n"},
    {true, "%x = load.32 private 0\n"},
    {false, "%x = load.32 local %group\n"},
    {false, "%vote = vote_any %varying cluster=16\n %x = zero_extend.32 %vote\n"},
    {true, "%vote = vote_any %varying cluster=8\n %x = zero_extend.32 %vote\n"},
};

START_TEST(a_value_is_divergent_only_where_lanes_can_differ) {
  struct context context;
  context_initialize(&context);
  const char *text = arena_format(&context.arena,
                                  "kernel @k {\n entry:\n %%lane = local_id index=0\n"
                                  "%%group = group_id index=0\n"
                                  "%%varying = compare_signed less %%lane, 3\n"
                                  "%%uniform = compare_signed less %%group, 3\n"
                                  "%s store local 0, %%x\n return\n}",
                                  cases[_i].body);
  struct ir_function *function = parse_last_function(&context, text, NULL);
  run_pass(function, ir_shape_for_selection);
  ir_analyze_uniformity(function, LANE_COUNT);
  ck_assert_uint_eq(count_opcode(function, IR_STORE), 1);
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (value->opcode == IR_STORE) {
        ck_assert_int_eq(ir_operand(value, 1)->is_divergent, cases[_i].is_divergent);
      }
    }
  }
  context_release(&context);
}
END_TEST

START_TEST(a_cycle_with_two_entries_becomes_one_loop) {
  struct context context;
  context_initialize(&context);
  struct ir_function *function =
      parse_last_function(&context,
                          "function @f {\n %c = parameter.1 index=0\n branch %c, a, b\n"
                          "a:\n branch %c, b, done\n b:\n jump a\n done:\n return\n}",
                          NULL);
  ck_assert(!ir_analyze_control_flow(function));
  run_pass(function, ir_canonicalize_loops);
  ck_assert_uint_eq(function->loops.count, 1);
  const struct ir_loop *loop = function->loops.items[0];
  ck_assert_uint_eq(loop->header->predecessors.count, 2);
  ck_assert_uint_eq(loop->header->predecessors.items[1]->index, loop->end - 1);
  context_release(&context);
}
END_TEST

START_TEST(a_loop_with_many_exits_parks_lanes_at_one) {
  enum { EXIT_COUNT = 30 };
  struct context context;
  context_initialize(&context);
  struct text text = {.arena = &context.arena};
  text_format(&text,
              "kernel @k {\n entry:\n %%lane = local_id index=0\n jump b0\n b0:\n"
              "%%i = phi.32 [entry %%lane], [b%d %%next]\n %%next = add.32 %%i, 7\n",
              EXIT_COUNT);
  for (int exit = 0; exit < EXIT_COUNT; exit++) {
    text_format(&text, "%%c%d = compare_unsigned equal %%i, %d\n branch %%c%d, e%d, b%d\n", exit,
                exit, exit, exit, exit + 1);
    text_format(&text, "e%d:\n store local %d, %%next\n return\n b%d:\n", exit, exit * 4, exit + 1);
  }
  text_format(&text, "jump b0\n}");
  struct ir_function *function = parse_last_function(&context, text.bytes, NULL);
  run_pass(function, ir_shape_for_selection);
  const struct ir_block_lanes *lanes = ir_analyze_uniformity(function, LANE_COUNT);
  unsigned exit_count = 0;
  IR_EACH_BLOCK (block, function) {
    exit_count += lanes[block->index].opener && block->predecessors.items[0]->loop != block->loop;
  }
  ck_assert_uint_eq(exit_count, 1);
  ck_assert_uint_eq(count_opcode(function, IR_STORE), EXIT_COUNT);
  context_release(&context);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_loop_with_many_exits_parks_lanes_at_one);
  tcase_add_loop_test(tests, a_value_is_divergent_only_where_lanes_can_differ, 0,
                      ARRAY_LENGTH(cases));
  tcase_add_test(tests, a_cycle_with_two_entries_becomes_one_loop);
}

// The passes that deal with branches, loops and ranges.
#include "utests/ir/optimizer.h"
#include "utests/suite.h"

#define LOOP(bound, hint, body)                                                                    \
  KERNEL("jump head\n head: " hint "\n"                                                            \
         "%i = phi.32 [entry 0], [body %next]\n"                                                   \
         "%more = compare_signed less %i, " bound "\n"                                             \
         "branch %more, body, done\n body:\n" body "%next = add.32 %i, 1 no_signed_wrap\n"         \
         "jump head\n done:\n return\n")

PASS(ir_apply_ranges)
PASS(ir_clean_control_flow)
PASS(ir_convert_branches)
PASS(ir_flatten_joins)
PASS(ir_hoist_invariants)
PASS(ir_number_values)
PASS(ir_remove_dead_code)
PASS(ir_remove_dead_loops)
PASS(ir_rotate_loops)
PASS(ir_sink_instructions)
PASS(ir_thread_jumps)
PASS(ir_unroll_loops)

static const struct pass_test rows[] = {
    // A cycle of dead phis goes.
    {.pass = run_ir_remove_dead_code,
     .input = KERNEL("jump loop\n"
                     "loop:\n"
                     "%a = phi.32 [entry 0], [loop %b]\n"
                     "%b = add.32 %a, 1\n"
                     "branch %t, loop, done\n"
                     "done:\n"
                     "return\n"),
     .lacks = {"phi", "add"}},
    // A constant branch and empty blocks go.
    {.pass = run_ir_clean_control_flow,
     .input = KERNEL("branch 1, a, b\n"
                     "a:\n"
                     "branch %t, c, d\n"
                     "b:\n"
                     "store global %p, %x\n"
                     "jump d\n"
                     "c:\n"
                     "jump d\n"
                     "d:\n"
                     "return\n"),
     .lacks = {"branch", "jump", "store"}},
    // Nested joins become one.
    {.pass = run_ir_flatten_joins,
     .input =
         KERNEL("branch %t, a, outer\n a:\n %u = compare_signed less %x, 0\n branch %u, b, inner\n"
                "b:\n jump inner\n inner:\n %v = phi.32 [a 1], [b 2]\n jump outer\n"
                "outer:\n %w = phi.32 [entry 3], [inner %v]\n store global %p, %w\n return\n"),
     .contains = {"phi.32 [b0 3], [b1 1], [b2 2]"}},
    // A condition is known on each side of its branch.
    {.pass = run_ir_number_values,
     .input = KERNEL("branch %t, a, b\n"
                     "a:\n"
                     "%v = select.32 %t, 1, 77\n"
                     "store global %p, %v\n"
                     "jump b\n"
                     "b:\n"
                     "return\n"),
     .lacks = {"77"}},
    // The last of all cases needs no test.
    {.pass = run_ir_number_values,
     .input = KERNEL("%m = and.32 %x, 4\n"
                     "%a = compare_unsigned equal %m, 0\n"
                     "branch %a, done, next\n"
                     "next:\n"
                     "%b = compare_unsigned equal %m, 4\n"
                     "branch %b, done, never\n"
                     "never:\n"
                     "store global %p, %x\n"
                     "jump done\n"
                     "done:\n"
                     "return\n"),
     .lacks = {"store"}},
    // A short side becomes a select.
    {.pass = run_ir_convert_branches,
     .input = KERNEL("branch %t, a, b\n"
                     "a:\n"
                     "%v = add.32 %x, 1\n"
                     "jump b\n"
                     "b:\n"
                     "%w = phi.32 [entry 5], [a %v]\n"
                     "store global %p, %w\n"
                     "return\n"),
     .contains = {"select"},
     .lacks = {"branch"}},
    // A load is never made early.
    {.pass = run_ir_convert_branches,
     .input = KERNEL("branch %t, a, b\n"
                     "a:\n"
                     "%v = load.32 global %p\n"
                     "jump b\n"
                     "b:\n"
                     "%w = phi.32 [entry 5], [a %v]\n"
                     "store global %p, %w\n"
                     "return\n"),
     .contains = {"branch"}},
    // Nor is a vote.
    {.pass = run_ir_convert_branches,
     .input = KERNEL("branch %t, a, b\n"
                     "a:\n"
                     "%v = vote_any %t\n"
                     "jump b\n"
                     "b:\n"
                     "%w = phi.1 [entry 0], [a %v]\n"
                     "return\n"),
     .contains = {"branch"}},
    // Two tests become one.
    {.pass = run_ir_convert_branches,
     .input = KERNEL("branch %t, a, c\n"
                     "a:\n"
                     "%u = compare_signed less %x, 9\n"
                     "branch %u, b, c\n"
                     "b:\n"
                     "store global %p, %x\n"
                     "jump c\n"
                     "c:\n"
                     "return\n"),
     .contains = {"and.1"}},
    // A block that loops to itself is not two tests.
    {.pass = run_ir_convert_branches,
     .input = KERNEL("jump loop\n loop:\n branch %t, loop, done\n done:\n return\n"),
     .contains = {"branch"}},
    // A known outcome skips the test.
    {.pass = run_ir_thread_jumps,
     .input = KERNEL("branch %t, a, b\n"
                     "a:\n"
                     "%v = load.32 global %p\n"
                     "%u = compare_signed less %v, 9\n"
                     "jump b\n"
                     "b:\n"
                     "%w = phi.1 [entry 0], [a %u]\n"
                     "branch %w, c, d\n"
                     "c:\n"
                     "store global %p, %x\n"
                     "jump d\n"
                     "d:\n"
                     "return\n"),
     .lacks = {" 0]"}},
    // The holder of a lock stays in the loop while it releases it.
    {.pass = run_ir_thread_jumps,
     .input = KERNEL("jump try\n"
                     "try:\n"
                     "%v = atomic.32 global exchange %p, 1\n"
                     "%u = compare_unsigned equal %v, 0\n"
                     "branch %u, held, test\n"
                     "held:\n"
                     "%r = atomic.32 global exchange %p, 0\n"
                     "jump test\n"
                     "test:\n"
                     "%w = phi.1 [try 0], [held 1]\n"
                     "branch %w, done, again\n"
                     "again:\n"
                     "jump try\n"
                     "done:\n"
                     "return\n"),
     .contains = {" 1]", " 0]"}},
    // Work moves to the side that uses it.
    {.pass = run_ir_sink_instructions,
     .input = KERNEL("%v = multiply.32 %x, 77\n"
                     "branch %t, a, b\n"
                     "a:\n"
                     "store global %p, %v\n"
                     "jump b\n"
                     "b:\n"
                     "return\n"),
     .contains = {"b1:\n  %4 = multiply"}},
    // A loop that does nothing goes.
    {.pass = run_ir_remove_dead_loops, .input = LOOP("%x", "", ""), .lacks = {"branch"}},
    // Not one with an effect,
    {.pass = run_ir_remove_dead_loops,
     .input = LOOP("%x", "", "store local %i, %i\n"),
     .contains = {"branch"}},
    // or with a result,
    {.pass = run_ir_remove_dead_loops,
     .input = KERNEL("jump head\n head:\n %i = phi.32 [entry 0], [body %next]\n"
                     "%more = compare_signed less %i, %x\n branch %more, body, done\n"
                     "body:\n %next = add.32 %i, 1\n jump head\n"
                     "done:\n store global %p, %i\n return\n"),
     .contains = {"branch"}},
    // or with a second way out,
    {.pass = run_ir_remove_dead_loops,
     .input = KERNEL("jump head\n head:\n %i = phi.32 [entry 0], [body %next]\n"
                     "%more = compare_signed less %i, %x\n branch %more, body, done\n"
                     "body:\n %next = add.32 %i, 1\n branch %t, head, found\n"
                     "found:\n store global %p, %x\n jump done\n done:\n return\n"),
     .contains = {"store"}},
    // or one that may not end.
    {.pass = run_ir_remove_dead_loops,
     .input = KERNEL("jump head\n head:\n %i = phi.32 [entry 0], [body %next]\n"
                     "%more = compare_unsigned less %i, %x\n branch %more, body, done\n"
                     "body:\n %next = add.32 %i, 2\n jump head\n done:\n return\n"),
     .contains = {"branch"}},
    // A short loop unrolls.
    {.pass = run_ir_unroll_loops,
     .input = LOOP("3", "", "store local %i, %i\n"),
     .contains = {"store local 2"},
     .lacks = {"branch"}},
    // Not if asked not to.
    {.pass = run_ir_unroll_loops,
     .input = LOOP("3", "unroll=1", "store local %i, %i\n"),
     .contains = {"branch"}},
    // A long one does not.
    {.pass = run_ir_unroll_loops,
     .input = LOOP("400", "", "store local %i, %i\n"),
     .contains = {"branch"}},
    // Unless asked to.
    {.pass = run_ir_unroll_loops,
     .input = LOOP("400", "unroll=65535", "store local %i, %i\n"),
     .lacks = {"branch"}},
    // A loop of unknown length makes as many trips at a time as are asked for.
    {.pass = optimize_fully,
     .input = LOOP("%x", "unroll=3", "store local %i, %i\n"),
     .contains = {"offset=2"},
     .lacks = {"offset=3"}},
    // Not if lanes must make each trip together.
    {.pass = optimize_fully,
     .input = LOOP("%x", "unroll=3", "store local %i, %i\n barrier index=1\n"),
     .lacks = {"offset"}},
    // Unrolling frees an array.
    {.pass = optimize_fully,
     .input = LOOP("4", "",
                   "%o = object_address $o\n"
                   "%s = shift_left.32 %i, 2\n"
                   "%a = add.32 %o, %s\n"
                   "store private %a, %x\n"
                   "%v = load.32 private %o\n"
                   "store local %s, %v\n"),
     .lacks = {"private", "select"}},
    // A test moves to the bottom.
    {.pass = run_ir_rotate_loops,
     .input = LOOP("%x", "", "store local %i, %i\n"),
     .contains = {"greater %2, 0"}},
    // Arithmetic leaves a loop.
    {.pass = run_ir_hoist_invariants,
     .input = LOOP("%x", "",
                   "%v = multiply.32 %x, 77\n"
                   "store local %i, %v\n"),
     .contains = {"77\n  jump"}},
    // Also after lowering.
    {.pass = clean_up_fully,
     .input = LOOP("%x", "",
                   "%v = multiply.32 %x, 77\n"
                   "store local %i, %v\n"),
     .contains = {"77\n  jump"}},
    // A load that the loop may never make stays.
    {.pass = run_ir_hoist_invariants,
     .input = LOOP("%x", "",
                   "%v = load.32 global %p\n"
                   "store local %i, %v\n"),
     .contains = {"b2:\n  %6 = load"}},
    // An address moves by its stride.
    {.pass = optimize_fully,
     .input = LOOP("%x", "",
                   "%a = multiply.32 %i, %x no_signed_wrap\n"
                   "%b = sign_extend.64 %a\n"
                   "%c = add.64 %p, %b\n"
                   "store global %c, 1:8\n"),
     .contains = {"phi.64"},
     .lacks = {"multiply"}},
    // Not if its index may wrap.
    {.pass = optimize_fully,
     .input = LOOP("%x", "",
                   "%a = multiply.32 %i, %x\n"
                   "%b = sign_extend.64 %a\n"
                   "%c = add.64 %p, %b\n"
                   "store global %c, 1:8\n"),
     .lacks = {"phi.64"}},
    // A counter is never negative.
    {.pass = run_ir_apply_ranges,
     .input = LOOP("%x", "",
                   "%v = divide_signed.32 %i, 3\n"
                   "store local %i, %v\n"),
     .contains = {"divide_unsigned"}},
    // An id's arithmetic narrows.
    {.pass = run_ir_apply_ranges,
     .input = KERNEL("%l = local_id index=0\n"
                     "%a = zero_extend.64 %l\n"
                     "%b = multiply.64 %a, 12\n"
                     "%c = divide_unsigned.64 %b, 7\n"
                     "store global %p, %c\n"
                     "return\n"),
     .contains = {"multiply.32", "divide_unsigned.32"}},
    // The least integer over -1 needs 64 bits.
    {.pass = run_ir_apply_ranges,
     .input = KERNEL("%a = sign_extend.64 %x\n"
                     "%b = sign_extend.64 %t\n"
                     "%c = divide_signed.64 %a, %b\n"
                     "store global %p, %c\n"
                     "return\n"),
     .contains = {"divide_signed.64"}},
    // The work-group's size bounds an id.
    {.pass = optimize_fully,
     .input = KERNEL("%l = local_id index=0\n"
                     "%a = compare_unsigned less %l, 64\n"
                     "%v = select.32 %a, 1, 77\n"
                     "store global %p, %v\n"
                     "return\n"),
     .lacks = {"77"}},
};

START_TEST(a_pass_does_what_it_should_and_no_more) {
  check_pass(&rows[_i]);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_pass_does_what_it_should_and_no_more, 0, ARRAY_LENGTH(rows));
}

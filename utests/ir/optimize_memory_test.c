// The passes that deal with memory.
#include "utests/ir/optimizer.h"
#include "utests/suite.h"

PASS(ir_infer_spaces)
PASS(ir_mark_invariant_loads)
PASS(ir_merge_accesses)
PASS(ir_number_values)
PASS(ir_promote_indexed_objects)
PASS(ir_promote_objects)
PASS(ir_remove_dead_code)
PASS(ir_trim_loads)

static const struct pass_test rows[] = {
    // Stores to an object that is never read go.
    {.pass = run_ir_promote_objects,
     .input = KERNEL("%o = object_address $o\n"
                     "%a = add.32 %o, %x\n"
                     "store private %a, %x\n"
                     "return\n"),
     .lacks = {"store"}},
    // A union is taken apart with shifts.
    {.pass = run_ir_promote_objects,
     .input = KERNEL("%o = object_address $o\n"
                     "store private %o, %x\n"
                     "store private %o, 7:8 offset=1\n"
                     "%v = load.32 private %o\n"
                     "store global %p, %v\n"
                     "return\n"),
     .contains = {"-65281", "1792"},
     .lacks = {"load"}},
    // An address that is stored elsewhere keeps its object.
    {.pass = run_ir_promote_objects,
     .input = KERNEL("%o = object_address $o\n"
                     "store global %p, %o\n"
                     "%v = load.32 private %o\n"
                     "store global %q, %v\n"
                     "return\n"),
     .contains = {"load"}},
    // So does a volatile access.
    {.pass = run_ir_promote_objects,
     .input = KERNEL("%o = object_address $o\n"
                     "store private %o, %x volatile\n"
                     "return\n"),
     .contains = {"store"}},
    // A pointer that is held in another object is followed.
    {.pass = optimize_fully,
     .input = KERNEL("%o = object_address $o\n"
                     "%h = object_address $holder\n"
                     "store private %h, %o\n"
                     "%a = load.32 private %h\n"
                     "store private %a, %x\n"
                     "%v = load.32 private %o\n"
                     "store global %p, %v\n"
                     "return\n"),
     .lacks = {"private"}},
    // A small array is indexed with selects.
    {.pass = run_ir_promote_indexed_objects,
     .input = KERNEL("%o = object_address $o\n"
                     "store private %o, %x, 1, 2, 3\n"
                     "%a = add.32 %o, %x\n"
                     "%v = load.32 private %a\n"
                     "store global %p, %v\n"
                     "return\n"),
     .contains = {"select"},
     .lacks = {"load"}},
    // But not by an index that may be misaligned.
    {.pass = run_ir_promote_indexed_objects,
     .input = KERNEL("%o = object_address $o\n"
                     "%a = add.32 %o, %x\n"
                     "%v = load.32 private %a align=1\n"
                     "store global %p, %v\n"
                     "return\n"),
     .contains = {"load"}},
    // A generic pointer keeps its space round a loop.
    {.pass = run_ir_infer_spaces,
     .input = KERNEL("%g = cast_space generic from_local %x\n"
                     "jump loop\n"
                     "loop:\n"
                     "%a = phi.64 [entry %g], [loop %b]\n"
                     "%v = load.32 generic %a\n"
                     "%b = add.64 %a, 4\n"
                     "%c = compare_unsigned equal %v, 0\n"
                     "branch %c, loop, done\n"
                     "done:\n"
                     "return\n"),
     .contains = {"load.32 local"}},
    // One that may be in either of two stays generic.
    {.pass = run_ir_infer_spaces,
     .input = KERNEL("%g = cast_space generic from_local %x\n"
                     "%h = cast_space generic from_global %p\n"
                     "%a = select.64 %t, %g, %h\n"
                     "store generic %a, %x\n"
                     "return\n"),
     .contains = {"store generic"}},
    // A stored value is forwarded past a store to other bytes.
    {.pass = run_ir_number_values,
     .input = KERNEL("store global %p, %x\n"
                     "store global %p, 1:32 offset=4\n"
                     "%v = load.32 global %p\n"
                     "store global %q, %v\n"
                     "return\n"),
     .lacks = {"load"}},
    // Not past one through another argument.
    {.pass = run_ir_number_values,
     .input = KERNEL("store global %p, %x\n"
                     "store global %q, 1:32\n"
                     "%v = load.32 global %p\n"
                     "store local %x, %v\n"
                     "return\n"),
     .contains = {"load"}},
    // Unless that is restricted.
    {.pass = run_ir_number_values,
     .input = RESTRICTED_KERNEL("store global %p, %x\n"
                                "store global %q, 1:32\n"
                                "%v = load.32 global %p\n"
                                "store local %x, %v\n"
                                "return\n"),
     .lacks = {"load"}},
    // The distance between two buffers leads from one to the other.
    {.pass = run_ir_number_values,
     .input = RESTRICTED_KERNEL("%d = subtract.64 %q, %p\n"
                                "%e = add.64 %d, 4\n"
                                "%a = add.64 %p, %e\n"
                                "store global %q, %x offset=4\n"
                                "store global %a, 1:32\n"
                                "%v = load.32 global %q offset=4\n"
                                "store local %x, %v\n"
                                "return\n"),
     .contains = {"load"}},
    // Nothing is forwarded past a barrier.
    {.pass = run_ir_number_values,
     .input = KERNEL("store local %x, %x\n"
                     "barrier index=1\n"
                     "%v = load.32 local %x\n"
                     "store global %q, %v\n"
                     "return\n"),
     .contains = {"load"}},
    // An overwritten store goes.
    {.pass = run_ir_number_values,
     .input = KERNEL("store global %p, 77:32\n"
                     "store global %p, %x\n"
                     "return\n"),
     .lacks = {"77"}},
    // Not if a fence publishes it.
    {.pass = run_ir_number_values,
     .input = KERNEL("store global %p, 77:32\n"
                     "fence index=2\n"
                     "store global %p, %x\n"
                     "return\n"),
     .contains = {"77"}},
    // A vector's unchanged part is not stored back.
    {.pass = optimize_fully,
     .input = KERNEL("%v = load.32x2 global %p\n"
                     "%a = extract.32 index=0 %v\n"
                     "store global %p, %a, %x\n"
                     "return\n"),
     .contains = {"offset=4"},
     .lacks = {"load"}},
    // An unused volatile load stays.
    {.pass = run_ir_remove_dead_code,
     .input = KERNEL("%v = load.32 global %p volatile\n"
                     "return\n"),
     .contains = {"load"}},
    // A load before any store is invariant.
    {.pass = run_ir_mark_invariant_loads,
     .input = KERNEL("%v = load.32 global %p\n"
                     "store global %p, %x\n"
                     "return\n"),
     .contains = {"invariant"}},
    // So is one on the other side of a branch.
    {.pass = run_ir_mark_invariant_loads,
     .input = KERNEL("branch %t, a, b\n a:\n store global %p, %x\n return\n"
                     "b:\n %v = load.32 global %p\n return\n"),
     .contains = {"invariant"}},
    // Not if a loop brings the store round first.
    {.pass = run_ir_mark_invariant_loads,
     .input = KERNEL("jump loop\n"
                     "loop:\n"
                     "%v = load.32 global %p\n"
                     "store global %q, %v\n"
                     "branch %t, loop, done\n"
                     "done:\n"
                     "return\n"),
     .lacks = {"invariant"}},
    // Unless the buffers are restricted.
    {.pass = run_ir_mark_invariant_loads,
     .input = RESTRICTED_KERNEL("store global %q, %x\n"
                                "%v = load.32 global %p\n"
                                "return\n"),
     .contains = {"invariant"}},
    // After an atomic, another group's later store may come first.
    {.pass = run_ir_mark_invariant_loads,
     .input = RESTRICTED_KERNEL("%a = atomic.32 global add %q, 1\n"
                                "%v = load.32 global %p\n"
                                "store global %p, %x\n"
                                "return\n"),
     .lacks = {"invariant"}},
    // Neighbouring accesses merge.
    {.pass = run_ir_merge_accesses,
     .input = KERNEL("%a = load.32 global %p offset=4\n"
                     "%b = load.32 global %p\n"
                     "store global %q, %a\n"
                     "store global %q, %b offset=4\n"
                     "return\n"),
     .contains = {"load.32x2"},
     .lacks = {"offset"}},
    // Not across a store that may overlap.
    {.pass = run_ir_merge_accesses,
     .input = KERNEL("%a = load.32 global %p\n"
                     "store global %q, %a\n"
                     "%b = load.32 global %p offset=4\n"
                     "return\n"),
     .lacks = {"x2"}},
    // A load shrinks to what is used.
    {.pass = run_ir_trim_loads,
     .input = KERNEL("%v = load.32x4 global %p align=16\n"
                     "%a = extract.32 index=2 %v\n"
                     "store global %q, %a\n"
                     "return\n"),
     .contains = {"offset=8 align=8"},
     .lacks = {"extract"}},
    // An index's constant joins the offset if the sum cannot wrap.
    {.pass = optimize_fully,
     .input = KERNEL("%a = add.32 %x, 3 no_signed_wrap\n"
                     "%b = sign_extend.64 %a\n"
                     "%c = multiply.64 %b, 4\n"
                     "%d = add.64 %p, %c\n"
                     "store global %d, %x\n"
                     "return\n"),
     .contains = {"offset=12"}},
    // Sums that differ by a constant deep inside share one address.
    {.pass = optimize_fully,
     .input = KERNEL("%y = local_id index=0\n"
                     "%a = add.32 %y, 3 no_signed_wrap\n"
                     "%b = add.32 %x, %a no_signed_wrap\n"
                     "%c = sign_extend.64 %b\n"
                     "%d = add.64 %p, %c\n"
                     "store global %d, 1:8\n"
                     "%e = add.32 %y, %x no_signed_wrap\n"
                     "%f = sign_extend.64 %e\n"
                     "%g = add.64 %p, %f\n"
                     "store global %g, 2:8\n"
                     "return\n"),
     .contains = {"offset=-3"}},
    // The next row is a stride further on, with no product of its own.
    {.pass = optimize_fully,
     .input = KERNEL("%i = local_id index=0\n"
                     "%a = multiply.32 %i, %x no_signed_wrap\n"
                     "%b = sign_extend.64 %a\n"
                     "%c = add.64 %p, %b\n"
                     "store global %c, 1:8\n"
                     "%j = add.32 %i, 1 no_signed_wrap\n"
                     "%d = multiply.32 %j, %x no_signed_wrap\n"
                     "%e = sign_extend.64 %d\n"
                     "%f = add.64 %p, %e\n"
                     "store global %f, 2:8\n"
                     "return\n"),
     .contains = {"sign_extend.64 %1"},
     .lacks = {"add.32"}},
    // Operands that are the same in all lanes meet first.
    {.pass = optimize_fully,
     .input = KERNEL("%i = local_id index=0\n"
                     "%a = xor.32 %i, %x\n"
                     "%b = xor.32 %a, 77\n"
                     "store global %p, %b\n"
                     "return\n"),
     .contains = {"xor.32 %1, 77"}},
    // A value that comes from memory in dwords, and goes there, is never put together.
    {.pass = clean_up_fully,
     .input = KERNEL("%i = local_id index=0\n"
                     "%a = load.64 local %i align=8\n"
                     "%b = not.64 %a\n"
                     "store global %p, %b align=8\n"
                     "return\n"),
     .contains = {"load.32x2"},
     .lacks = {"not.64", "pack"}},
    // An index with a stride of 8 chooses among every other dword.
    {.pass = optimize_fully,
     .input = KERNEL("%o = object_address $o\n"
                     "store private %o, 11:32, 22:32, 33:32, 44:32\n"
                     "%a = shift_left.32 %x, 3\n"
                     "%b = add.32 %o, %a\n"
                     "%v = load.32 private %b offset=4 align=4\n"
                     "store global %p, %v\n"
                     "return\n"),
     .contains = {"44", "22"},
     .lacks = {"33", "load"}},
    // No constant comes out of a sum that may wrap.
    {.pass = optimize_fully,
     .input = KERNEL("%a = add.32 %x, 3\n"
                     "%b = sign_extend.64 %a\n"
                     "%c = multiply.64 %b, 4\n"
                     "%d = add.64 %p, %c\n"
                     "store global %d, %x\n"
                     "return\n"),
     .lacks = {"offset"}},
};

#define READ_TWICE(use)                                                                            \
  "kernel @k {\n argument image image1d " use "\n %i = parameter.64 index=0\n"                     \
  "%a = image_read.32x4 image1d float %i, 0:32\n %x = extract.32 index=0 %a\n barrier index=4\n"   \
  "%b = image_read.32x4 image1d float %i, 0:32\n %y = extract.32 index=0 %b\n"                     \
  "%z = subtract.32 %x, %y\n store local 0:32, %z\n return\n }"

START_TEST(only_an_image_that_cannot_change_is_read_once) {
  check_pass(&(struct pass_test){
      .pass = optimize_fully, .input = READ_TWICE("read_only"), .lacks = {"subtract"}});
  check_pass(&(struct pass_test){
      .pass = optimize_fully, .input = READ_TWICE("read_write"), .contains = {"subtract"}});
}
END_TEST

START_TEST(an_image_that_cannot_change_is_read_only_where_it_is_used) {
  check_pass(&(struct pass_test){
      .pass = optimize_fully,
      .input = "kernel @k {\n argument image image1d read_only\n"
               "entry:\n %i = parameter.64 index=0\n %l = local_id index=0\n"
               "%a = image_read.32x4 image1d float %i, %l\n %x = extract.32 index=0 %a\n"
               "%t = compare_unsigned less %l, 5\n branch %t, side, end\n"
               "side:\n store local 0:32, %x\n jump end\n end:\n return\n }",
      .contains = {"b1:\n  %3 = image_read"}});
}
END_TEST

START_TEST(a_pass_does_what_it_should_and_no_more) {
  check_pass(&rows[_i]);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, only_an_image_that_cannot_change_is_read_once);
  tcase_add_test(tests, an_image_that_cannot_change_is_read_only_where_it_is_used);
  tcase_add_loop_test(tests, a_pass_does_what_it_should_and_no_more, 0, ARRAY_LENGTH(rows));
}

// The latency-aware estimate, and its AMDGPU part. gen_instruction_test.c has the part for Gen.
#include "object/hsa.h"
#include "support/bits.h"
#include "utests/sim/amdgpu_machine.h"
#include "utests/suite.h"

START_TEST(threads_hide_stalls_until_a_unit_is_full) {
  struct sim_load load = {.elapsed = 4000, .busy = {[SIM_UNIT_VECTOR] = 1000}};
  struct sim_residency residency = {.threads = 1, .vector_pipes = 1};
  ck_assert_uint_eq(sim_timing_estimate(&load, residency), 4000);
  // Erlang's loss formula for an offered load of 3 leaves the unit idle 9/17 of the time.
  residency.threads = 2;
  ck_assert_uint_eq(sim_timing_estimate(&load, residency), 2125);
  residency.threads = 32;
  ck_assert_uint_eq(sim_timing_estimate(&load, residency), 1000);
  residency.vector_pipes = 2;
  ck_assert_uint_eq(sim_timing_estimate(&load, residency), 500);
}
END_TEST

#define LOAD "global_load_dword v2, v3, s[10:11]\n"
#define WAIT "s_waitcnt vmcnt(0)\n"
#define WORK ".rept 40\n v_add_u32 v4, v0, v0\n .endr\n"

static struct sim_statistics run(struct machine *machine, uint32_t kernel, uint16_t registers) {
  machine->program->kernels.items[kernel].hsa->allocated_vector_registers = registers;
  machine->kernel = kernel;
  ck_assert_pstr_eq(machine_run(machine), NULL);
  return machine->statistics;
}

START_TEST(a_load_that_is_waited_on_at_once_costs_more) {
  static const char *const bodies[] = {LOAD WAIT WORK, LOAD WORK WAIT};
  struct machine machine;
  machine_start(&machine);
  machine_assemble(&machine, bodies, ARRAY_LENGTH(bodies), false);
  struct sim_statistics early = run(&machine, 0, 64);
  struct sim_statistics late = run(&machine, 1, 64);
  ck_assert_uint_eq(early.cycles, late.cycles);
  ck_assert_uint_eq(early.load.elapsed, late.load.elapsed + 40 * 4);
  ck_assert_uint_gt(early.estimated_cycles, late.estimated_cycles);
  machine_stop(&machine);
}
END_TEST

START_TEST(halved_occupancy_costs_more) {
  struct machine machine;
  machine_start(&machine);
  machine_assemble(&machine, (const char *[]){LOAD WAIT WORK}, 1, false);
  struct sim_statistics full = run(&machine, 0, 64);
  struct sim_statistics halved = run(&machine, 0, 128);
  ck_assert_uint_eq(full.occupancy, 4);
  ck_assert_uint_eq(halved.occupancy, 2);
  ck_assert_uint_eq(full.cycles, halved.cycles);
  ck_assert_uint_gt(halved.estimated_cycles, full.estimated_cycles * 3 / 2);
  machine_stop(&machine);
}
END_TEST

#define CHAIN(link) ".rept 20\n" link " v_add_nc_u32 v4, v4, v0\n .endr\n"

START_TEST(on_rdna3_a_stall_that_is_not_announced_holds_up_other_waves) {
  static const char *const bodies[] = {CHAIN(""), CHAIN("s_delay_alu instid0(VALU_DEP_1)\n")};
  struct machine machine;
  machine_start(&machine);
  machine.work_item_count = machine.group_size = 32;
  machine_assemble_for(&machine, target_with_wave_size(target_find("gfx1100"), 32), bodies,
                       ARRAY_LENGTH(bodies), false);
  struct sim_statistics bare = run(&machine, 0, 32);
  struct sim_statistics announced = run(&machine, 1, 32);
  ck_assert_uint_eq(bare.cycles, announced.cycles);
  ck_assert_uint_eq(bare.load.elapsed, announced.load.elapsed);
  ck_assert_uint_eq(bare.load.busy[SIM_UNIT_VECTOR], announced.load.busy[SIM_UNIT_VECTOR] + 19 * 4);
  ck_assert_uint_gt(bare.estimated_cycles, 2 * announced.estimated_cycles);
  machine_stop(&machine);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, threads_hide_stalls_until_a_unit_is_full);
  tcase_add_test(tests, a_load_that_is_waited_on_at_once_costs_more);
  tcase_add_test(tests, on_rdna3_a_stall_that_is_not_announced_holds_up_other_waves);
  tcase_add_test(tests, halved_occupancy_costs_more);
}

// Whole sequences as ocloc emits them. Each kernel states what the language promises, and stores 1
// for a work-item that finds it so.
#include "object/zebin.h"
#include "support/bits.h"
#include "utests/sim/expansions.h"
#include "utests/sim/ocloc.h"
#include "utests/suite.h"

START_TEST(expansions_are_exact) {
  check_expansions(ocloc_load);
}
END_TEST

enum { WORK_ITEM_COUNT = 128 };

// Runs each kernel on a buffer that holds its own indices.
static void check_kernels(struct machine *machine) {
  uint32_t *words = (uint32_t *)machine->buffer->bytes;
  machine->work_item_count = WORK_ITEM_COUNT;
  ck_assert_uint_gt(machine->program->kernels.count, 0);
  for (machine->kernel = 0; machine->kernel < machine->program->kernels.count; machine->kernel++) {
    for (uint32_t index = 0; index < 4096; index++) {
      words[index] = index < WORK_ITEM_COUNT ? 0 : index;
    }
    ck_assert_pstr_eq(machine_run(machine), NULL);
    for (uint32_t id = 0; id < WORK_ITEM_COUNT; id++) {
      ck_assert_msg(words[id] == 1, "%s stores %u for work-item %u",
                    machine->program->kernels.items[machine->kernel].name, words[id], id);
    }
  }
}

START_TEST(sub_groups_work_at_each_width) {
  static const char source[] =
      "#define KERNEL(name) __attribute__((intel_reqd_sub_group_size(W))) "
      "kernel void name(global uint *p)\n"
      "#define lane get_sub_group_local_id()\n"
      "#define value p[1024 + id]\n"
      "#define first (1024 + id - lane)\n"
      "KERNEL(ids) { p[id] = lane == id % W && get_sub_group_id() == id % 64 / W &&\n"
      "  get_sub_group_size() == W && get_num_sub_groups() == 64 / W; }\n"
      "KERNEL(sums) { p[id] = (sub_group_reduce_add(value) == first * W + W * (W - 1) / 2) &\n"
      "  (sub_group_scan_exclusive_add((long)value) == first * lane + lane * (lane - 1) / 2) &\n"
      "  (sub_group_scan_inclusive_min(-(float)value) == -(float)value); }\n"
      "KERNEL(shuffles) { p[id] = (intel_sub_group_shuffle(value, lane * 5 % W) ==\n"
      "  first + lane * 5 % W) & (sub_group_broadcast(value, 3) == first + 3) &\n"
      "  (intel_sub_group_shuffle_xor((double)value, 1) == (value ^ 1)) &\n"
      "  (intel_sub_group_shuffle_down(value, value + W, 3) == value + 3); }\n"
      "KERNEL(votes) { p[id] = !!sub_group_any(value % W == 2) & !sub_group_all(value % W) &\n"
      "  !!sub_group_all(value) & !sub_group_any(value < 9); }\n"
      "KERNEL(ballots) { p[id] = 1; if (value % 2) p[id] =\n"
      "  (sub_group_ballot(value % 4 == 3).x == (0x88888888 >> (32 - W))) &\n"
      "  (sub_group_broadcast_first(value) == first + 1); }\n"
      "#if W < 32 /* ocloc has no wider blocks */\n"
      "KERNEL(blocks) { uint4 v = intel_sub_group_block_read4(p + first + 1);\n"
      "  intel_sub_group_block_write2(p + 2048 + 2 * (id - lane), v.xw);\n"
      "  sub_group_barrier(CLK_GLOBAL_MEM_FENCE);\n"
      "  p[id] = v.y == value + 1 + W && p[2048 + 2 * (id - lane) + W + lane] == v.w; }\n"
      "#endif\n"
      "KERNEL(groups) { p[id] = (work_group_reduce_max(value) == (value | 63)) &\n"
      "  (work_group_scan_inclusive_add(2) == id % 64 * 2 + 2); }\n";
  struct machine machine;
  machine_start(&machine);
  ocloc_load(&machine, arena_format(&machine.context.arena, "-cl-std=CL2.0 -DW=%d", 8 << _i),
             source);
  ck_assert_uint_eq(machine.program->kernels.items[0].zebin->required_sub_group_size, 8 << _i);
  check_kernels(&machine);
  machine_stop(&machine);
}
END_TEST

START_TEST(calls_reach_every_address_space) {
  static const char source[] =
      "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
      "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
      "#define value p[1024 + id]\n"
      "global int numbers[128] = {5};\n"
      "global int *global volatile where = numbers;\n"
      "constant int primes[] = {2, 3, 5, 7};\n"
      "constant int *constant third = &primes[2];\n"
      "__attribute__((noinline)) int bump(int *p) { return ++*p; }\n"
      "int sum(int n) { volatile int own = n; return n ? sum(n - 1) + own : 0; }\n"
      "kernel void pointers(global uint *p) {\n"
      "  local int shared[64]; int own = 100; shared[id % 64] = 200;\n"
      "  int *q = value % 3 == 1 ? (int *)where + id : value % 3 == 2 ? (int *)&own\n"
      "                                                               : shared + id % 64;\n"
      "  p[id] = bump(q) == (id ? id % 3 * 100 : 5) + 1 && !to_local(q) == (id % 3 != 2); }\n"
      "kernel void constants(global uint *p) { p[id] = third[value % 2] == 5 + id % 2 * 2; }\n"
      "kernel void recursion(global uint *p) { p[id] = sum(value % 8) == id % 8 * (id % 8 + 1) / "
      "2; }\n"
      "kernel void arrays(global uint *p) { uint a[700];\n"
      "  for (uint i = 0; i < p[700]; i++) a[i] = i * id;\n"
      "  p[id] = a[value - 500] == (id + 524) * id; }\n"
      "kernel void halves(global uint *p) { half h = value - 1024;\n"
      "  p[id] = fma(h, 0.25h, 1.0h) == id * 0.25f + 1 && as_ushort(h * 0x1p-24h) == id &&\n"
      "    (half)(value * 2 + 1) == (id % 2 ? 2 * value + 2 : 2 * value); }\n"
      "kernel void rounding(global uint *p) { uint odd = (value << 14) + 1;\n"
      "  p[id] = convert_float_rtp(odd) == odd + 1 && convert_float_rtz(odd) == odd - 1 &&\n"
      "    convert_float_rtn(-(double)odd) == -1.0 - odd && convert_uchar_sat(value) == 255; }\n"
      "kernel void atomics(global uint *p) { global ulong *q = (global ulong *)p + 1024 + id;\n"
      "  ulong old = *q; p[id] = atom_add(q, ~0U) == old && atom_cmpxchg(q, old + ~0U, 1) ==\n"
      "    old + ~0U && atom_dec(q) == 1; }\n";
  static const char *const options[] = {"-cl-std=CL2.0",
                                        "-cl-std=CL2.0 -cl-intel-greater-than-4GB-buffer-required",
                                        "-cl-std=CL2.0 -cl-opt-disable"};
  struct machine machine;
  machine_start(&machine);
  ocloc_load(&machine, options[_i], source);
  ck_assert(machine.program->kernels.items[2].zebin->has_stack_calls);
  check_kernels(&machine);
  machine_stop(&machine);
}
END_TEST

START_TEST(a_last_work_group_may_be_smaller) {
  struct machine machine;
  machine_start(&machine);
  ocloc_load(&machine, "-cl-std=CL2.0",
             "kernel void k(global uint *p) { barrier(CLK_LOCAL_MEM_FENCE);\n"
             "  p[id] = get_local_size(0) * 1000 + get_enqueued_local_size(0); }");
  machine.work_item_count = 75;
  ck_assert_pstr_eq(machine_run(&machine), NULL);
  for (uint32_t id = 0; id < 128; id++) {
    ck_assert_uint_eq(((uint32_t *)machine.buffer->bytes)[id], id < 64   ? 64064
                                                               : id < 75 ? 11064
                                                                         : 0);
  }
  machine_stop(&machine);
}
END_TEST

START_TEST(printf_records_are_read) {
  struct machine machine;
  machine_start(&machine);
  ocloc_load(&machine, "",
             "kernel void k(global int *p) {\n"
             "  printf(\"%d: %s %c %.1f %v3hhd %v2hlf %lx%%\\n\", id, \"words\", 'a' + id, 1.5f,\n"
             "         (char3)(1, -2, 3), (float2)(id, 2), -1L); }");
  machine.work_item_count = machine.group_size = 2;
  ck_assert_pstr_eq(machine_run(&machine), NULL);
  ck_assert_str_eq(text_string(&machine.output),
                   "0: words a 1.5 1,-2,3 0.000000,2.000000 ffffffffffffffff%\n"
                   "1: words b 1.5 1,-2,3 1.000000,2.000000 ffffffffffffffff%\n");
  machine_stop(&machine);
}
END_TEST

START_TEST(images_move_in_blocks_and_texels) {
  static const char source[] =
      "__attribute__((intel_reqd_sub_group_size(8)))\n"
      "kernel void k(global uint *p, read_write image2d_t image) {\n"
      "  uint lane = id % 8, row = id / 8;\n"
      "  uint2 v = intel_sub_group_block_read2(image, (int2)(4 * 12, 2 * row));\n"
      "  intel_sub_group_block_write(image, (int2)(0, 2 * row), v.y);\n"
      "  uint x = min(12 + lane, 15U);\n"
      "  barrier(CLK_IMAGE_MEM_FENCE);\n"
      "  p[id] = v.x == 1024 + 32 * row + x && v.y == v.x + 16 &&\n"
      "    read_imageui(image, (int2)(lane, 2 * row)).x == v.y; }\n"
      "kernel void fenced(global uint *p, read_write image2d_t image) {\n"
      "  int2 place = (int2)(8 + id % 4, id / 4); write_imageui(image, place, id);\n"
      "  barrier(CLK_IMAGE_MEM_FENCE);\n"
      "  p[id] = all(read_imageui(image, place ^ 1).xw == (uint2)(id ^ 5, 1)); }\n";
  struct machine machine;
  machine_start(&machine);
  struct sim_image image = {.format = {SIM_ORDER_R, SIM_TYPE_UNSIGNED_INT32},
                            .dimension_count = 2,
                            .size = {16, 32, 1},
                            .address = machine.buffer->address + 4096,
                            .row_pitch = 64};
  machine.arguments[1].image = &image;
  ocloc_load(&machine, "-cl-std=CL2.0", source);
  check_kernels(&machine);
  ck_assert_uint_eq(((uint32_t *)machine.buffer->bytes)[1024 + 32 + 9], 9);
  machine_stop(&machine);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, expansions_are_exact);
  tcase_add_loop_test(tests, sub_groups_work_at_each_width, 0, 3);
  tcase_add_loop_test(tests, calls_reach_every_address_space, 0, 3);
  tcase_add_test(tests, a_last_work_group_may_be_smaller);
  tcase_add_test(tests, printf_records_are_read);
  tcase_add_test(tests, images_move_in_blocks_and_texels);
}

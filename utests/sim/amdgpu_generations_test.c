// What the generations after gfx900 add or change. The expected values follow from the manuals.
#include "support/bits.h"
#include "utests/sim/amdgpu_machine.h"
#include "utests/suite.h"

// The code finds `a`, `b` and `c` in v4, v5 and v6. It runs in a work-group of 64.
struct example {
  const char *code;
  uint32_t a, b, c;
  uint64_t expected; // in v[2:3]
  unsigned lane;
  const char *fault;
};

#define ROW(code_, a_, b_, c_, expected_)                                                          \
  {.code = (code_), .a = (a_), .b = (b_), .c = (c_), .expected = (expected_)}
#define IN_LANE(lane_, code_, expected_) {.code = (code_), .expected = (expected_), .lane = (lane_)}
#define FAULT(code_, fault_) {.code = (code_), .fault = (fault_)}
#define WAIT "\n s_waitcnt vmcnt(0) lgkmcnt(0)\n"
#define SETTLE "\n s_nop 15\n s_nop 3\n"
#define LOAD_HIGH_HALF "ds_write_b32 v3, v4\n v_mov_b32 v2, v5\n ds_read_u16_d16_hi v2, v3" WAIT
// The second wave reads what the first has stored.
#define HAND_OVER(before, after, flags)                                                            \
  "v_lshlrev_b32 v7, 2, v0\n v_xor_b32 v8, 128, v7\n global_store_dword v7, v0, s[10:11] "         \
  "offset:1024\n" before "\n s_barrier\n" after                                                    \
  "\n global_load_dword v2, v8, s[10:11] offset:1024 " flags WAIT
#define RELEASE "s_waitcnt_vscnt null, 0"

static const struct example gfx906[] = {
    ROW("v_dot4_i32_i8 v2, v4, v5, v6", 0xff020380, 0x01010101, 1000, 876),
    ROW("v_dot4_u32_u8 v2, v4, v5, v6 clamp", 0xff, 0xff, 0xffffff00, UINT32_MAX),
    ROW("v_dot8_i32_i4 v2, v4, v5, v6", 0xf0000087, 0x20000011, 10, 7),
    ROW("v_dot2_i32_i16 v2, v4, v5, v6", 0xffff0003, 0x00050007, 1, 17),
    ROW("v_dot2_f32_f16 v2, v4, v5, v6 neg_hi:[1,0,0]", 0x40003c00, 0x42004400, 0x41000000,
        0x40c00000),
    ROW("v_dot2_f32_f16 v2, v4, v5, v6", 1, 0x7800, 0, 0),
    ROW("v_fma_mix_f32 v2, v4, v5, v6 op_sel:[1,0,0] op_sel_hi:[1,0,0]", 0x40000000, 0x40400000,
        0x3f800000, 0x40e00000),
    ROW("v_xnor_b32 v2, v4, v5", 0xff, 0x0f, 0, 0xffffff0f),
    ROW(LOAD_HIGH_HALF, 0x1234, 0x5678, 0, 0x12345678),
};

static const struct example gfx90a[] = {
    ROW("v_pk_add_f32 v[2:3], v[4:5], v[4:5] op_sel:[1,0] op_sel_hi:[1,1] neg_lo:[0,1]", 0x3f800000,
        0x40800000, 0, 0x4100000040400000),
    ROW("v_pk_mul_f32 v[2:3], v[4:5], 2.0 op_sel_hi:[1,0]", 0x3f800000, 0x40800000, 0,
        0x4100000040000000),
    ROW("v_pk_mov_b32 v[2:3], v[4:5], v[6:7] op_sel:[1,0]", 1, 2, 3, 0x300000002),
    ROW("v_accvgpr_write_b32 a3, v4\n v_accvgpr_mov_b32 a15, a3\n v_accvgpr_read_b32 v2, a15", 9, 0,
        0, 9),
    ROW("ds_write_b32 v3, v4\n ds_read_b32 a2, v3" WAIT "v_accvgpr_read_b32 v2, a2", 7, 0, 0, 7),
    FAULT("ds_read_b32 a2, v3\n v_accvgpr_read_b32 v2, a2", "reads a2 before"),
    FAULT("v_accvgpr_write_b32 a16, v4", "a16"),
    IN_LANE(37, "v_mov_b32 v7, v0" SETTLE "v_mov_b32_dpp v2, v7 row_newbcast:3", 35),
    ROW(LOAD_HIGH_HALF, 0x1234, 0x5678, 0, 0x12340000),
    ROW("v_sin_f32 v2, v4", 0x43802000, 0, 0, 0x3f800000),
    // Row 0 of block 1 takes A from block 3 of its group, and B from 16 lanes further on.
    IN_LANE(5,
            "v_cvt_f32_u32 v7, v0" SETTLE
            "v_mfma_f32_4x4x1f32 a[0:3], v7, v7, 1.0 cbsz:2 abid:3 blgp:3" SETTLE
            "v_accvgpr_read_b32 v2, a0\n v_cvt_u32_f32 v2, v2",
            12 * 21 + 1),
    IN_LANE(17,
            "v_cvt_f64_u32 v[8:9], v0" SETTLE
            "v_mfma_f64_16x16x4f64 a[0:7], v[8:9], v[8:9], 0" SETTLE
            "v_accvgpr_read_b32 v8, a2\n v_accvgpr_read_b32 v9, a3\n v_cvt_u32_f64 v2, v[8:9]",
            5 * 1 + 21 * 17 + 37 * 33 + 53 * 49),
};

static const struct example gfx1030[] = {
    ROW("s_mov_b32 vcc_hi, 7\n v_cmp_gt_u32 vcc_lo, 3, v0\n v_mov_b32 v2, vcc_lo\n v_mov_b32 v3, "
        "vcc_hi",
        0, 0, 0, 0x700000007),
    ROW("s_mov_b32 vcc_lo, 5\n v_cmpx_gt_u32 2, v0\n v_mov_b32 v2, exec_lo\n v_mov_b32 v3, vcc_lo",
        0, 0, 0, 0x500000003),
    ROW("v_add_co_u32 v2, null, v4, v5\n s_mov_b64 s[16:17], null\n v_mov_b32 v3, s17", UINT32_MAX,
        3, 0, 2),
    ROW("s_mov_b32 s17, 9\n s_and_saveexec_b32 s16, 1\n v_mov_b32 v2, s16\n v_mov_b32 v3, s17", 0,
        0, 0, 0x9ffffffff),
    ROW("s_mov_b32 s104, 4\n s_mov_b32 s102, s104\n v_mov_b32 v2, s102", 0, 0, 0, 4),
    ROW("v_mov_b32 v2, v6\n v_add_nc_u16 v2, v4, v5", 0xffff, 2, 0x12345678, 0x12340001),
    ROW("v_pk_fmac_f16 v6, v4, v5\n v_mov_b32 v2, v6", 0x40003c00, 0x42004400, 0x3c003c00,
        0x47004500),
    ROW("s_mov_b32 m0, 2\n v_movrels_b32 v2, v4\n s_mov_b32 m0, 1\n v_movreld_b32 v2, v5", 1, 2, 3,
        0x200000003),
    FAULT("s_mov_b32 m0, 256\n v_movrels_b32 v2, v4", "reaches v260"),
    ROW("s_denorm_mode 0\n v_add_f32 v2, v4, v4\n s_denorm_mode 3\n v_add_f32 v3, v4, v4", 1, 0, 0,
        0x200000000),
    ROW("s_round_mode 1\n v_add_f32 v2, v4, v5", 0x3f800000, 0x30000000, 0, 0x3f800001),
    IN_LANE(10, "v_mov_b32_dpp v2, v0 dpp8:[7,6,5,4,3,2,1,0]", 13),
    IN_LANE(18, "v_mov_b32_dpp v2, v0 row_xmask:5\n v_mov_b32_dpp v3, v0 row_share:1",
            0x1100000017),
    IN_LANE(0,
            "s_mov_b32 exec_lo, 1\n v_mov_b32_dpp v2, v0 row_shl:2 fi:1\n v_mov_b32_dpp v3, v0 "
            "row_shl:2",
            2),
    IN_LANE(
        25,
        "s_movk_i32 s16, 0x40\n v_permlane16_b32 v2, v0, 0, s16\n v_permlanex16_b32 v3, v0, 0, s16",
        0x400000014),
    IN_LANE(0,
            "s_mov_b32 exec_lo, 1\n v_permlane16_b32 v2, v0, 3, 0 op_sel:[1,0]\n v_permlane16_b32 "
            "v3, v0, 3, 0",
            3),
    IN_LANE(33, "v_readlane_b32 s16, v0, 34\n v_mov_b32 v2, s16", 34),
    IN_LANE(
        40,
        "s_add_u32 s0, s0, s8\n s_addc_u32 s1, s1, 0\n s_movk_i32 s16, 256\n"
        "s_add_u32 s6, s6, s8\n s_addc_u32 s7, s7, 0\n s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s6\n"
        "s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s7\n buffer_store_dword v0, off, s[0:3], s16\n"
        "scratch_load_dword v2, v3, off offset:8" WAIT,
        40),
    FAULT("scratch_store_dword v3, v0, off", "FLAT_SCRATCH"),
    FAULT("global_load_dword v7, v3, s[10:11]\n global_store_dword v3, v3, s[10:11]\n s_waitcnt "
          "vmcnt(1)\n v_mov_b32 v2, v7",
          "reads v7 before"),
    IN_LANE(33, HAND_OVER(RELEASE, "buffer_gl0_inv", ""), 1),
    IN_LANE(33, HAND_OVER(RELEASE, "", "glc"), 1),
    FAULT(HAND_OVER("s_waitcnt vmcnt(0)", "buffer_gl0_inv", ""), "no s_waitcnt_vscnt"),
    FAULT(HAND_OVER(RELEASE, "", ""), "no buffer_gl0_inv"),
};

static const struct example gfx1100[] = {
    ROW("v_dual_mov_b32 v4, v5 :: v_dual_mov_b32 v5, v4\n v_dual_mov_b32 v2, v4 :: v_dual_mov_b32 "
        "v3, v5",
        1, 2, 0, 0x100000002),
    ROW("v_dual_mov_b32 v2, v4 :: v_dual_add_nc_u32 v3, v5, v2", 7, 2, 0, 0x200000007),
    FAULT("ds_load_b32 v5, v3\n v_dual_mov_b32 v2, v4 :: v_dual_mov_b32 v3, v5", "reads v5 before"),
    ROW("v_mov_b32 v2, v6\n v_add_f16 v2.h, v4.h, v5.l", 0x3c000000, 0x4000, 0x1234, 0x42001234),
    ROW("v_swap_b16 v4.l, v4.h\n v_mov_b32 v2, v4\n v_mov_b16 v3.h, v5.l", 0x11112222, 7, 0,
        0x7000022221111),
    ROW("v_minmax_i32 v2, v4, v5, v6\n v_maxmin_u32 v3, v4, v5, v6", UINT32_MAX, 5, 2, 0x200000002),
    ROW("v_dot4_i32_iu8 v2, v4, v5, v6 neg_lo:[1,0,0]", 0xff, 0xff, 0, 0xffffff01),
    IN_LANE(3, "v_add3_u32_e64_dpp v2, v0, v0, v0 row_shr:1", 8),
    IN_LANE(35,
            "s_mov_b32 s16, 8\n scratch_store_b32 off, v0, off offset:12\n scratch_load_b32 v2, "
            "v3, s16 offset:4" WAIT,
            35),
    FAULT("v_mov_b32 v7, -4\n scratch_store_b32 v7, v0, off offset:8", "wraps"),
    FAULT("s_mov_b32 s16, 2\n v_mov_b32 v7, 2\n scratch_store_b8 v7, v0, s16", "lowest two bits"),
    ROW("ds_store_b32 v3, v4\n ds_cmpstore_b32 v3, v5, v4\n ds_load_b32 v2, v3" WAIT, 1, 2, 0, 2),
    FAULT("s_nop 0\n s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", "before s_endpgm"),
};

static const struct example wide_gfx1100[] = {
    IN_LANE(40, "v_permlane64_b32 v2, v0", 8),
    IN_LANE(40, "v_mov_b32 v7, 12\n ds_bpermute_b32 v2, v7, v0" WAIT, 35),
    ROW("v_cmp_lt_u32 vcc, 61, v0\n v_mov_b32 v2, vcc_hi", 0, 0, 0, 0xc0000000),
};

static const struct generation {
  const char *target;
  unsigned wave_size;
  const struct example *examples;
  size_t count;
} generations[] = {
    {"gfx906:sramecc-", 64, gfx906, ARRAY_LENGTH(gfx906)},
    {"gfx90a:sramecc+", 64, gfx90a, ARRAY_LENGTH(gfx90a)},
    {"gfx1030", 32, gfx1030, ARRAY_LENGTH(gfx1030)},
    {"gfx1100", 32, gfx1100, ARRAY_LENGTH(gfx1100)},
    {"gfx1100", 64, wide_gfx1100, ARRAY_LENGTH(wide_gfx1100)},
};

START_TEST(instructions_follow_their_manual) {
  const struct generation *generation = &generations[_i];
  struct machine machine;
  machine_start(&machine);
  struct arena *arena = &machine.context.arena;
  const char **bodies = ARENA_ARRAY(arena, const char *, generation->count);
  for (size_t index = 0; index < generation->count; index++) {
    const struct example *example = &generation->examples[index];
    bodies[index] =
        arena_format(arena, "v_mov_b32 v4, %u\n v_mov_b32 v5, %u\n v_mov_b32 v6, %u\n %s" SETTLE,
                     example->a, example->b, example->c, example->code);
  }
  machine_assemble_for(
      &machine, target_with_wave_size(target_find(generation->target), generation->wave_size),
      bodies, generation->count, false);
  struct text failures = {.arena = arena};
  for (; machine.kernel < generation->count; machine.kernel++) {
    const struct example *example = &generation->examples[machine.kernel];
    const char *fault = machine_run(&machine);
    uint64_t result = ((const uint64_t *)machine.buffer->bytes)[example->lane];
    if (example->fault ? !fault || !strstr(fault, example->fault)
                       : fault || result != example->expected) {
      text_format(&failures, "%s: 0x%llx %s\n", example->code, (unsigned long long)result,
                  fault ? fault : "");
    }
  }
  ck_assert_str_eq(text_string(&failures), "");
  machine_stop(&machine);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, instructions_follow_their_manual, 0, ARRAY_LENGTH(generations));
}

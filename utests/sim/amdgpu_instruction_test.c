// Single instructions and short sequences, chiefly those that compilers seldom emit. The expected
// values are the manual's examples, or follow from its pseudo-code.
#include "support/bits.h"
#include "support/rounding.h"
#include "utests/sim/amdgpu_machine.h"
#include "utests/suite.h"

// The code finds `a`, `b` and `c` in v4, v5 and v6 and also in s12, s13 and s14.
struct example {
  const char *code;
  uint32_t a, b, c;
  uint64_t expected; // in v[2:3]
  unsigned lane;
};

#define SCALAR(code) code "\n v_mov_b32 v2, s16\n s_cselect_b32 s16, 1, 0\n v_mov_b32 v3, s16"
#define SCC_SET (UINT64_C(1) << 32)
#define MASK(code) code "\n v_mov_b32 v2, vcc_lo\n v_mov_b32 v3, vcc_hi"
#define MODE(bits, code) "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 10), " #bits "\n s_nop 1\n" code
#define DPP(control) "v_mov_b32 v2, -1\n s_nop 4\n v_mov_b32_dpp v2, v0 " control
#define WAIT "\n s_waitcnt vmcnt(0) lgkmcnt(0)\n"
#define SCRATCH "s_add_u32 s0, s0, s8\n s_addc_u32 s1, s1, 0\n"
#define FLAT_SCRATCH "s_add_u32 flat_scratch_lo, s6, s8\n s_addc_u32 flat_scratch_hi, s7, 0\n"
#define APERTURE(name) "s_mov_b64 s[16:17], " name "\n v_mov_b32 v8, 8\n v_mov_b32 v9, s17\n"
#define ROW(code_, a_, b_, c_, expected_)                                                          \
  {.code = (code_), .a = (a_), .b = (b_), .c = (c_), .expected = (expected_)}
#define IN_LANE(lane_, code_, expected_) {.code = (code_), .expected = (expected_), .lane = (lane_)}

static const struct example examples[] = {
    ROW(SCALAR("s_add_i32 s16, s12, s13"), INT32_MAX, 1, 0, SCC_SET | 0x80000000),
    ROW(SCALAR("s_sub_u32 s16, 0, 1\n s_subb_u32 s16, s12, s13"), 5, 5, 0, SCC_SET | UINT32_MAX),
    ROW(SCALAR("s_absdiff_i32 s16, s12, s13"), 0x80000000, 1, 0, SCC_SET | 0x7fffffff),
    ROW(SCALAR("s_bfe_i32 s16, s12, s13"), 0xf00, 0x40008, 0, SCC_SET | UINT32_MAX),
    ROW(SCALAR("s_lshl4_add_u32 s16, s12, s13"), 0x10000001, 1, 0, SCC_SET | 17),
    ROW(SCALAR("s_cmp_eq_u32 0, 1\n s_flbit_i32 s16, s12"), 0xffff3333, 0, 0, 16),
    ROW(SCALAR("s_wqm_b32 s16, s12"), 0x10200, 0, 0, SCC_SET | 0xf0f00),
    ROW(SCALAR("s_quadmask_b32 s16, s12"), 0x10200, 0, 0, SCC_SET | 0x14),
    ROW(SCALAR("s_movk_i32 s16, 0x8000\n s_cmpk_eq_u32 s12, 0x8000"), 0x8000, 0, 0,
        SCC_SET | 0xffff8000),
    ROW(SCALAR("s_mov_b32 m0, 2\n s_cmp_eq_u32 0, 1\n s_movrels_b32 s16, s12"), 1, 2, 3, 3),
    ROW("s_call_b64 s[16:17], 1\n s_branch 2\n v_mov_b32 v2, 7\n s_setpc_b64 s[16:17]", 0, 0, 0, 7),

    ROW("v_add_u32 v2, v4, v5 clamp", UINT32_MAX, 2, 0, UINT32_MAX),
    ROW("v_sub_i32 v2, v4, v5 clamp", 0x80000000, 2, 0, 0x80000000),
    ROW("v_mul_hi_i32_i24 v2, v4, v5", 0x800000, 0x7fffff, 0, 0xffffc000),
    ROW("v_perm_b32 v2, v4, v5, v6", 0x80112233, 0x44556677, 0x0b0c0401, 0xff003366),
    ROW("v_bfe_i32 v2, v4, v5, v6", 0x80000000, 28, 8, 0xfffffff8),
    ROW("v_alignbyte_b32 v2, v4, v5, v6", 0x11223344, 0x55667788, 1, 0x44556677),
    ROW("v_lerp_u8 v2, v4, v5, v6", 0xff010101, 0xff020200, 0x00010000, 0xff020100),
    ROW("v_msad_u8 v2, v4, v5, v6", 0x0a0a0a0a, 0x00010014, 1, 20),
    ROW("v_med3_i32 v2, v4, v5, v6", 5, -3, 2, 2),
    ROW("v_mad_i64_i32 v[2:3], vcc, v4, v5, 1", -2, 3, 0, -5),
    ROW(MASK("s_mov_b64 exec, 6\n v_add_co_u32 v7, vcc, v4, v5\n s_mov_b64 exec, -1"), -1, 1, 0, 6),
    ROW(MASK("v_cmp_lt_u32 vcc, 61, v0"), 0, 0, 0, UINT64_C(3) << 62),
    ROW(MASK("v_cmp_nge_f32 vcc, v4, v5"), 0x7fc00000, 0, 0, UINT64_MAX),
    ROW(MASK("v_cmp_class_f32 vcc, v4, v5"), 0x80000001, 1 << 4, 0, UINT64_MAX),
    ROW(MASK("v_cmp_class_f16 vcc, v4, v5"), 0x7d00, 0x3fe, 0, 0),
    IN_LANE(3, "v_cmpx_gt_u32 vcc, 3, v0\n v_mov_b32 v2, 9\n s_nop 4", 0),
    IN_LANE(40, "v_mbcnt_lo_u32_b32 v2, -1, 0\n v_mbcnt_hi_u32_b32 v2, -1, v2", 40),

    ROW("v_mov_b32 v2, v6\n v_add_u16 v2, v4, v5", 0xffff, 3, 0x12345678, 2),
    ROW("v_mov_b32 v2, v6\n v_mad_u16 v2, v4, v5, 1 op_sel:[1,0,0,1]", 0x30000, 5, 0x1234,
        0x101234),
    ROW("v_pk_sub_i16 v2, v4, v5 op_sel:[1,0] op_sel_hi:[0,1] clamp", 0x00058000, 0x00010002, 0,
        0x80000003),
    ROW("v_pk_add_f16 v2, v4, v5 neg_hi:[0,1]", 0x40004000, 0x3c003c00, 0, 0x3c004200),
    ROW("v_mad_mix_f32 v2, -v4, v5, v6 op_sel:[1,0,0] op_sel_hi:[1,0,1]", 0x40000000, 0x40400000,
        0x3c00, 0xc0a00000),
    ROW("v_add_u32_sdwa v2, sext(v4), v5 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3 "
        "src1_sel:WORD_0",
        0xf0000000, 0x10001, 0, 0xfffff100),
    ROW("v_mov_b32 v2, v6\n v_mov_b32_sdwa v2, v4 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE "
        "src0_sel:BYTE_1",
        0xab00, 0, 0x12345678, 0x00ab5678),

    ROW("v_min_f32 v2, v4, v5", 0, 0x80000000, 0, 0x80000000),
    ROW("v_max_f32 v2, v4, v5", 0x7fc00000, 0x3f800000, 0, 0x3f800000),
    ROW("v_max_f32 v2, v4, v5", 0x3f800000, 0x7f800001, 0, 0x7fc00001),
    ROW("v_mul_f32 v2, v4, 0.5", 0x00800000, 0, 0, 0x00400000),
    ROW("v_mad_f32 v2, v4, 0.5, 0", 0x00800000, 0, 0, 0),
    ROW(MODE(0x3c0, "v_mul_f32 v2, v4, 4.0"), 0x80400000, 0, 0, 0x80000000),
    ROW(MODE(0x3f1, "v_add_f32 v2, 1.0, v4"), 1, 0, 0, 0x3f800001),
    ROW(MODE(0x3f2, "v_cvt_f32_u32 v2, v4"), UINT32_MAX, 0, 0, 0x4f7fffff),
    ROW(MODE(0x3fc, "v_cvt_f16_f32 v2, v4"), 0x47800000, 0, 0, 0x7bff),
    ROW(MODE(0x100, "v_add_f32 v2, v4, v4 mul:2"), 0x3f800000, 0, 0, 0x40800000),
    ROW("v_add_f32 v2, v4, v4 mul:2", 0x3f800000, 0, 0, 0x40000000),
    ROW("v_add_f32 v2, v4, v4 clamp", 0x7fc00000, 0, 0, 0),
    ROW("v_add_f64 v[2:3], -|v[4:5]|, 4.0 clamp", 0, 0x3ff00000, 0, UINT64_C(0x3ff) << 52),
    ROW("v_mul_legacy_f32 v2, v4, v5", 0, 0x7f800000, 0, 0),
    ROW("v_fract_f32 v2, v4", 0x80000001, 0, 0, 0x3f7fffff),
    ROW("v_rndne_f32 v2, v4", 0xc0200000, 0, 0, 0xc0000000),
    ROW("v_cvt_i32_f32 v2, v4", 0x7fc00000, 0, 0, 0),
    ROW("v_cvt_u32_f32 v2, v4", 0x7f800000, 0, 0, UINT32_MAX),
    ROW("v_rcp_f32 v2, v4", 0x80000001, 0, 0, 0xff800000),
    ROW("v_rsq_f32 v2, v4", 0x40800000, 0, 0, 0x3f000000),
    ROW("v_log_f32 v2, v4", 0xbf800000, 0, 0, 0xffc00000),
    ROW("v_sin_f32 v2, v4", 0x3e800000, 0, 0, 0x3f800000),
    ROW("v_cos_f16 v2, v4", 0xfbff, 0, 0, 0x3c00),
    ROW("v_trig_preop_f64 v[2:3], 1.0, 0", 0, 0, 0, 0x3fe45f306dc9c882),
    ROW("v_trig_preop_f64 v[2:3], 1.0, 1", 0, 0, 0, 0x3c94a7f09d5f47d4),

    IN_LANE(17, DPP("row_shr:1"), 16),
    IN_LANE(16, DPP("row_shr:1"), UINT32_MAX),
    IN_LANE(16, DPP("row_shr:1 bound_ctrl:1"), 0),
    IN_LANE(16, DPP("row_ror:3"), 29),
    IN_LANE(6, DPP("quad_perm:[3,2,1,0]"), 5),
    IN_LANE(6, DPP("row_mirror bank_mask:0xd"), UINT32_MAX),
    IN_LANE(50, DPP("row_bcast:15 row_mask:0xa"), 47),
    IN_LANE(50, DPP("row_bcast:31"), 31),
    IN_LANE(63, DPP("wave_rol:1"), 0),
    IN_LANE(33, "ds_swizzle_b32 v2, v0 offset:swizzle(SWAP,16)" WAIT, 49),
    IN_LANE(1, "v_lshlrev_b32 v1, 2, v0\n ds_bpermute_b32 v2, v1, v0 offset:8" WAIT, 3),
    IN_LANE(1, "v_lshlrev_b32 v1, 2, v0\n ds_permute_b32 v2, v1, v0 offset:8" WAIT, 63),
    IN_LANE(9, "s_mov_b64 exec, 0\n v_readlane_b32 s16, v0, 40\n v_writelane_b32 v2, s16, 9", 40),
    ROW("s_set_gpr_idx_on s12, gpr_idx(SRC0)\n v_mov_b32 v2, v4\n s_set_gpr_idx_off", 2, 8, 9, 9),

    ROW("v_mov_b32 v1, 4\n ds_write2_b32 v1, v4, v5 offset1:2\n ds_read_b32 v2, v1 offset:8\n"
        "ds_read_i8 v3, v1" WAIT,
        0x80, 7, 0, 0xffffff8000000007),
    IN_LANE(63, "ds_write_b32 v4, v4\n ds_add_rtn_u32 v2, v4, v0" WAIT, 62 * 63 / 2),
    ROW("ds_write_b32 v3, v4\n ds_cmpst_b32 v3, v4, v5\n ds_read_b32 v2, v3" WAIT, 3, 4, 0, 4),
    ROW("global_store_dword v3, v4, s[10:11] offset:1024\n"
        "global_load_sbyte_d16_hi v2, v3, s[10:11] offset:1025\n"
        "global_load_ubyte_d16 v2, v3, s[10:11] offset:1024" WAIT,
        0x8192, 0, 0, 0xff810092),
    IN_LANE(5,
            SCRATCH FLAT_SCRATCH "buffer_store_dword v0, off, s[0:3], 0 offset:8\n"
                                 "s_mov_b32 s16, 4\n scratch_load_dword v2, off, s16 offset:4" WAIT,
            5),
    IN_LANE(5,
            SCRATCH FLAT_SCRATCH APERTURE(
                "src_private_base") "flat_store_dword v[8:9], v0" WAIT "s_movk_i32 s16, 512\n"
                                    "buffer_load_dword v2, off, s[0:3], s16" WAIT,
            5),
    ROW(SCRATCH "buffer_store_dword v4, off, s[0:3], 0 offset:3\n"
                "buffer_load_ushort v2, off, s[0:3], 0 offset:4" WAIT,
        0x11223344, 0, 0, 0x2233),
    ROW(APERTURE("src_shared_base") "ds_write_b32 v8, v4" WAIT "flat_load_dword v2, v[8:9]" WAIT,
        77, 0, 0, 77),
    ROW("global_load_dword v7, v3, s[10:11] offset:2048\n global_store_dword v3, v4, s[10:11]\n"
        "s_waitcnt vmcnt(1)\n v_add_u32 v2, 1, v7",
        0, 0, 0, 1),
};

START_TEST(instructions_follow_the_manual) {
  struct machine machine;
  machine_start(&machine);
  const char *bodies[ARRAY_LENGTH(examples)];
  for (size_t index = 0; index < ARRAY_LENGTH(examples); index++) {
    const struct example *example = &examples[index];
    bodies[index] = arena_format(&machine.context.arena,
                                 "s_mov_b32 s12, %u\n s_mov_b32 s13, %u\n s_mov_b32 s14, %u\n"
                                 "v_mov_b32 v4, s12\n v_mov_b32 v5, s13\n v_mov_b32 v6, s14\n %s",
                                 example->a, example->b, example->c, example->code);
  }
  machine_assemble(&machine, bodies, ARRAY_LENGTH(bodies), false);
  struct text failures = {.arena = &machine.context.arena};
  for (const struct example *example = examples; machine.kernel < ARRAY_LENGTH(examples);
       machine.kernel++, example++) {
    const char *fault = machine_run(&machine);
    uint64_t result = ((const uint64_t *)machine.buffer->bytes)[example->lane];
    if (fault || result != example->expected) {
      text_format(&failures, "%s: 0x%llx %s\n", example->code, (unsigned long long)result,
                  fault ? fault : "");
    }
  }
  ck_assert_str_eq(text_string(&failures), "");
  machine_stop(&machine);
}
END_TEST

// In each rounding mode, on floats of every exponent, ties among them.
START_TEST(halves_convert_as_the_reference_does) {
  struct machine machine;
  machine_start(&machine);
  const char *body = arena_format(
      &machine.context.arena,
      "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), %d\n s_load_dword s12, s[10:11], 0x1000" WAIT
      "v_add_u32 v4, s12, v0\n v_lshlrev_b32 v4, 11, v4\n v_cvt_f16_f32 v2, v4\n"
      "v_cvt_f32_f16 v3, v2",
      _i);
  machine_assemble(&machine, &body, 1, false);
  uint32_t *words = (uint32_t *)machine.buffer->bytes;
  for (uint32_t first = 0; first < 1 << 21; first += 64 * 31) {
    words[0x1000 / sizeof *words] = first;
    ck_assert_pstr_eq(machine_run(&machine), NULL);
    for (uint32_t lane = 0; lane < 64; lane++) {
      uint16_t half = round_to_half(float_from_bits((first + lane) << 11), _i);
      if (words[2 * lane] != half || words[2 * lane + 1] != float_to_bits(half_to_float(half))) {
        ck_abort_msg("0x%x gives 0x%x", (first + lane) << 11, words[2 * lane]);
      }
    }
  }
  machine_stop(&machine);
}
END_TEST

#define LOAD_V7 "global_load_dword v7, v3, s[10:11]\n"

static const struct {
  const char *code;
  const char *message;
} faults[] = {
    {LOAD_V7 "v_mov_b32 v2, v7", "missing s_waitcnt vmcnt: 'v_mov_b32"},
    {LOAD_V7 "v_mov_b32 v7, 0", "writes v7 before"},
    {LOAD_V7 "s_waitcnt lgkmcnt(0)\n v_mov_b32 v2, v7", "reads v7 before"},
    {"global_load_dword v8, v3, s[10:11]\n" LOAD_V7 "s_waitcnt vmcnt(1)\n v_mov_b32 v2, v7",
     "reads v7 before"},
    {LOAD_V7 "ds_read_b32 v7, v3", "writes v7 before"},
    {"s_load_dword s16, s[4:5], 0\n s_load_dword s17, s[4:5], 4\n s_waitcnt lgkmcnt(1)\n"
     "v_mov_b32 v2, s16",
     "missing s_waitcnt lgkmcnt"},
    {"ds_read_b32 v7, v3\n s_load_dword s17, s[4:5], 4\n s_waitcnt lgkmcnt(1)\n v_mov_b32 v2, v7",
     "reads v7 before"},
    {APERTURE("src_shared_base") "flat_load_dword v2, v[8:9]\n s_waitcnt vmcnt(0)",
     "missing s_waitcnt lgkmcnt"},
    {"global_store_dword v3, v3, s[10:11]" WAIT "s_load_dword s16, s[10:11], 0", "stale data"},
    {"0: s_load_dword s16, s[10:11], 0" WAIT "global_store_dword v3, v3, s[10:11]\n s_branch 0b",
     "stale data"},
    {"s_movk_i32 s16, 2000\n 0:" LOAD_V7
     "s_sub_u32 s16, s16, 1\n s_cbranch_scc0 0b\n v_mov_b32 v2, v7",
     "reads v7 before"},
    {"v_lshlrev_b32 v7, 2, v0\n v_sub_u32 v7, 256, v7\n ds_write_b32 v7, v0",
     "offset 256 of local memory"},
    {"v_mov_b32 v8, s10\n v_mov_b32 v9, s11\n v_cmp_eq_u32 vcc, 9, v0\n s_nop 1\n v_addc_co_u32 "
     "v9, vcc, 0, v9, vcc\n global_load_dword v7, v[8:9], off",
     "offset 4294967296"},
    {"s_load_dword s16, s[10:11], 2", "multiples of 4"},
    {"s_mov_b64 exec, 0\n s_mov_b64 s[16:17], 0\n s_load_dword s18, s[16:17], 0", "null"},
    {"global_load_dword v7, v3, s[10:11] offset:-4", "read of 4 bytes"},
    {"global_store_dword v3, v3, s[4:5]", "read-only"},
    {"global_atomic_add v3, v3, s[10:11] offset:2", "misaligned"},
    {"ds_write_b64 v3, v[2:3] offset:252", "of local memory"},
    {SCRATCH "buffer_store_dword v0, off, s[0:3], 0 offset:64", "of private memory"},
    {SCRATCH "buffer_store_dwordx2 v[2:3], off, s[0:3], 0", "wider than"},
    {"buffer_store_dword v0, off, s[0:3], 0", "this wave's private memory"},
    {"s_add_u32 s0, s0, s8\n buffer_store_dword v0, off, s[0:3], 0", "this wave's private memory"},
    {APERTURE("src_private_base") "flat_store_dword v[8:9], v0", "FLAT_SCRATCH"},
    {"s_set_gpr_idx_on 12, gpr_idx(DST)\n v_mov_b32 v4, 0\n s_set_gpr_idx_off", "reaches v16"},
    {"v_mov_b32 v16, 0", "v16"},
    {".long 0xffffffff", "instruction"},
    {"v_cubeid_f32 v2, v2, v2, v2", "is not simulated"},
    {"s_setpc_b64 s[10:11]", "no instruction starts"},
    {"s_trap 2", "stopped itself"},
    {"s_branch -1", "runaway"},
};

START_TEST(mistakes_are_faults) {
  struct machine machine;
  machine_start(&machine);
  const char *bodies[ARRAY_LENGTH(faults)];
  for (size_t index = 0; index < ARRAY_LENGTH(faults); index++) {
    bodies[index] = faults[index].code;
  }
  machine_assemble(&machine, bodies, ARRAY_LENGTH(bodies), false);
  for (; machine.kernel < ARRAY_LENGTH(faults); machine.kernel++) {
    const char *fault = machine_run(&machine);
    ck_assert_msg(fault && strstr(fault, faults[machine.kernel].message), "%s: %s",
                  bodies[machine.kernel], fault ? fault : "no fault");
  }
  machine_stop(&machine);
}
END_TEST

START_TEST(unset_state_is_garbage_and_work_is_counted) {
  static const char *const bodies[] = {
      "v_mov_b32 v2, v9\n v_mov_b32 v3, s20",
      SCRATCH "buffer_load_dword v2, off, s[0:3], 0\n ds_read_b32 v3, v3" WAIT,
  };
  struct machine machine;
  machine_start(&machine);
  machine_assemble(&machine, bodies, ARRAY_LENGTH(bodies), false);
  const uint32_t *words = (const uint32_t *)machine.buffer->bytes;
  for (; machine.kernel < ARRAY_LENGTH(bodies); machine.kernel++) {
    ck_assert_ptr_null(machine_run(&machine));
    ck_assert(words[0] != 0 && words[1] != 0 && words[0] != words[2]);
  }
  ck_assert_uint_eq(machine.statistics.instructions, 13);
  ck_assert_uint_eq(machine.statistics.cycles, 13 * 4);
  ck_assert_uint_eq(machine.statistics.memory_requests, 4);
  ck_assert_uint_eq(machine.statistics.scratch_bytes, 64 * 4);
  machine_stop(&machine);
}
END_TEST

#define DESCRIPTORS                                                                                \
  "s_load_dwordx4 s[12:15], s[4:5], 8" WAIT "s_load_dwordx8 s[16:23], s[12:13], 0\n"               \
  "s_load_dwordx4 s[24:27], s[14:15], 0" WAIT
#define SAMPLE(x, y)                                                                               \
  DESCRIPTORS "v_mov_b32 v4, " #x "\n v_mov_b32 v5, " #y "\n"                                      \
              "image_sample_lz v2, v[4:5], s[16:23], s[24:27] dmask:1" WAIT

// The image has two rows of four floats, 0 to 7, and the sampler filters and repeats.
START_TEST(images_go_through_their_descriptors) {
  static const char *const bodies[] = {
      DESCRIPTORS "v_mov_b32 v4, 2\n v_mov_b32 v5, 1\n"
                  "image_load v[2:3], v[4:5], s[16:23] dmask:9 unorm" WAIT,
      DESCRIPTORS "v_mov_b32 v4, 2\n v_mov_b32 v5, 1\n"
                  "image_load v2, v[4:5], s[16:23] dmask:9 unorm d16" WAIT,
      DESCRIPTORS "s_load_dword s28, s[12:13], 40" WAIT
                  "v_mov_b32 v2, s28\n s_bfe_u32 s28, s18, 0xe000e\n v_mov_b32 v3, s28",
      DESCRIPTORS "v_mov_b32 v4, 0x10003\n image_load v2, v4, s[16:23] dmask:1 unorm a16" WAIT,
      SAMPLE(0.5, 0.25),
      SAMPLE(1.0, 0.5),
      SAMPLE(0.3751, 0.25),
      // A sampler of the kernel's own that mirrors: just short of texel -1 rounds to it, which is
      // 0.
      DESCRIPTORS "s_mov_b32 s24, 0x8049\n s_mov_b32 s26, 0\n v_mov_b32 v4, -1.001\n"
                  "v_mov_b32 v5, 1.0\n image_sample_lz v2, v[4:5], s[16:23], s[24:27] dmask:1" WAIT,
      DESCRIPTORS "v_mov_b32 v4, 4.0\n image_store v4, v[2:3], s[16:23] dmask:1 unorm\n"
                  "image_load v2, v[2:3], s[16:23] dmask:1 unorm" WAIT,
      DESCRIPTORS "s_add_u32 s18, s18, 1\n image_load v2, v[2:3], s[16:23] dmask:1 unorm",
  };
  static const uint64_t expected[] = {0x3f80000040c00000, 0x3c004600, UINT64_C(1) << 32 | 4,
                                      0x40e00000,         0x3fc00000, 0x40600000,
                                      0x3f800000,         0x40800000, 0x40800000};
  struct machine machine;
  machine_start(&machine);
  memcpy(machine.buffer->bytes + 4096, (float[]){0, 1, 2, 3, 4, 5, 6, 7}, 8 * sizeof(float));
  machine.arguments[1].image = &(struct sim_image){
      .format = {.order = SIM_ORDER_R, .type = SIM_TYPE_FLOAT},
      .dimension_count = 2,
      .size = {4, 2, 1},
      .layer_count = 1,
      .address = machine.buffer->address + 4096,
      .row_pitch = 16,
      .slice_pitch = 32,
  };
  machine.arguments[2].sampler = &(struct sim_sampler){
      .addressing = OBJECT_ADDRESS_REPEAT, .is_normalized = true, .is_linear = true};
  machine_assemble(&machine, bodies, ARRAY_LENGTH(bodies), true);
  for (; machine.kernel < ARRAY_LENGTH(expected); machine.kernel++) {
    ck_assert_pstr_eq(machine_run(&machine), NULL);
    ck_assert_uint_eq(*(const uint64_t *)machine.buffer->bytes, expected[machine.kernel]);
  }
  ck_assert_ptr_nonnull(strstr(machine_run(&machine), "is not that of an image argument"));
  machine_stop(&machine);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, instructions_follow_the_manual);
  tcase_add_loop_test(tests, halves_convert_as_the_reference_does, 0, 4);
  tcase_add_test(tests, mistakes_are_faults);
  tcase_add_test(tests, unset_state_is_garbage_and_work_is_counted);
  tcase_add_test(tests, images_go_through_their_descriptors);
}

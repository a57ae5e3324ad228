#include "isa/amdgpu/rules.h"
#include "support/bits.h"
#include "utests/isa/amdgpu_assembler.h"
#include "utests/suite.h"

#include <stdio.h>

// `rule` is part of the expected message, or NULL for code that is right.
static void expect(const char *source, const char *rule) {
  struct context context;
  context_initialize(&context);
  struct text bytes = assemble_amdgpu(&context, source);
  struct amdgpu_code code = {.target = target_find("gfx900"),
                             .name = "kernel",
                             .bytes = (const uint8_t *)bytes.bytes,
                             .size = bytes.length,
                             .sgpr_count = 16,
                             .vgpr_count = 8};
  bool passes = amdgpu_check(&context, &code);
  const char *log = context_messages(&context);
  ck_assert_msg(rule ? !passes && strstr(log, rule) : passes, "%s\ngave: %s", source, log);
  context_release(&context);
}

// What the assembler itself refuses is given as numbers.
static const struct {
  const char *source;
  const char *rule;
} breaches[] = {
    {".long 0xffffffff", "unknown, malformed or truncated"},
    {".long 0x7e0002ff", "unknown, malformed or truncated"},
    {"ds_add_u32 v0, v1 gds", "unknown, malformed or truncated"},
    {".long 0xd1010000, 0x00000401", "'v_add_f32_e64 v0, s1, s2': the constant bus"},
    {".long 0x00000201", "constant bus"},
    {".long 0xd1e20000, 0x04060201", "constant bus"},
    {".long 0xd1010000, 0x000202ff", "no room for a literal"},
    {".long 0xe0500000, 0xff000000", "no room for a literal"},
    {".long 0xbe810102", "misaligned"},
    {".long 0xc00a0080, 0", "misaligned"},
    {".long 0xc00e1900, 0", "past the last SGPR"},
    {".long 0x7e0007ff", "past the last VGPR"},
    {".long 0xbe8000d1", "reserved code"},
    {".long 0xbe80007d", "reserved code"},
    {"s_mov_b32 s0, ttmp0", "trap handler"},
    {".long 0x7e000401", "must be a VGPR"},
    {".long 0x7f000501", "must be a scalar register"},
    {".long 0xd2890000, 0x00020301", "lane select cannot be a VGPR"},
    {".long 0xd1000000, 0x040a0301", "lane mask"},
    {".long 0xd1340000, 0x20020301", "only a float source"},
    {".long 0x7e0002fa, 0xff010001", "DPP control"},
    {".long 0x7c8202fa, 0xff000001", "comparison cannot use DPP"},
    {".long 0x7e0006fa, 0xff000002", "no 64-bit operands"},
    {".long 0x7e0002f9, 0x00060701", "SDWA selector"},
    {".long 0x2c0002f9, 0x06060601", "v_mac cannot use SDWA"},
    {".long 0xdc501000, 0x00000000", "cannot be negative"},
    {".long 0xdd084000, 0x007f0000", "no atomics"},
    {".long 0xc0021f00, 0", "cannot write M0"},
    {"v_mov_b32 v8, 0", "VGPR lies past the declared count"},
    {"s_mov_b32 s16, 0", "SGPR lies past the declared count"},
    {"s_mov_b32 s14, vcc_lo", "SGPR lies past the declared count"},
    {"s_mov_b32 s10, 0\n scratch_load_dword v0, v0, off", "SGPR lies past the declared count"},
    {"s_branch 7\n s_endpgm", "leaves the code"},
    {"s_branch 1\n s_mov_b32 s0, 0x1234", "inside an instruction"},
};

START_TEST(each_rule_can_be_broken) {
  expect(breaches[_i].source, breaches[_i].rule);
}

#define DPP_MOVE "v_mov_b32_dpp v0, v1 row_shr:1"

static const struct {
  const char *first;
  const char *second;
  int wait_states;
} hazards[] = {
    {"s_setreg_b32 hwreg(1, 0, 4), s0", "s_getreg_b32 s0, hwreg(1, 0, 4)", 2},
    {"s_setreg_imm32_b32 hwreg(1, 0, 4), 1", "s_setreg_b32 hwreg(1, 4, 4), s0", 2},
    {"v_cmp_eq_u32 vcc, v0, v1", "v_mov_b32 v0, src_vccz", 5},
    {"v_readfirstlane_b32 s0, v0", "v_readlane_b32 s1, v0, s0", 4},
    {"v_div_scale_f32 v0, vcc, v1, v1, v2", "v_div_fmas_f32 v0, v1, v2, v3", 4},
    {"global_store_dwordx3 v[0:1], v[2:4], off", "v_mov_b32 v4, 0", 1},
    {"buffer_store_dwordx4 v[0:3], off, s[0:3], 0", "v_mov_b32 v0, 0", 1},
    {"v_readfirstlane_b32 s1, v0", "global_load_dword v0, v0, s[0:1]", 5},
    {"v_mov_b32 v1, 0", DPP_MOVE, 2},
    {"v_cmpx_eq_u32 vcc, v2, v3", DPP_MOVE, 5},
    {"s_mov_b32 m0, 1", "s_movrels_b32 s0, s1", 1},
};

START_TEST(each_hazard_needs_exactly_its_wait_states) {
  int count = hazards[_i].wait_states;
  char source[200];
  const char *format = "%s\n .rept %d\n s_nop 0\n .endr\n %s";
  snprintf(source, sizeof source, format, hazards[_i].first, count - 1, hazards[_i].second);
  expect(source, "wait state");
  snprintf(source, sizeof source, format, hazards[_i].first, count, hazards[_i].second);
  expect(source, NULL);
}

START_TEST(hazards_follow_branches) {
  expect("v_mov_b32 v1, 0\n s_cbranch_scc0 there\n s_nop 7\n there: " DPP_MOVE, "wait state");
  expect("top: " DPP_MOVE "\n v_mov_b32 v1, 0\n s_cbranch_scc0 top", "wait state");
  expect("v_mov_b32 v1, 0\n s_branch out\n " DPP_MOVE "\n out: s_endpgm", NULL);
}

START_TEST(near_misses_are_allowed) {
  expect("v_mov_b32 v2, 0\n" DPP_MOVE "\n"
         "buffer_store_dwordx4 v[0:3], off, s[0:3], s4\n v_mov_b32 v0, 0\n"
         "v_fma_f32 v7, s13, s13, 1.0\n v_writelane_b32 v0, s1, m0\n s_mov_b64 vcc, 0",
         NULL);
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, each_rule_can_be_broken, 0, ARRAY_LENGTH(breaches));
  tcase_add_loop_test(tests, each_hazard_needs_exactly_its_wait_states, 0, ARRAY_LENGTH(hazards));
  tcase_add_test(tests, hazards_follow_branches);
  tcase_add_test(tests, near_misses_are_allowed);
}

#include "isa/amdgpu/rules.h"
#include "support/bits.h"
#include "utests/isa/amdgpu_assembler.h"
#include "utests/suite.h"

static struct context context;
static const struct target *target;

static void set_up(void) {
  context_initialize(&context);
  target = target_find("gfx900");
}

static void tear_down(void) {
  context_release(&context);
}

static void expect_round_trip(struct text bytes) {
  struct text listing = {.arena = &context.arena};
  amdgpu_disassemble(&listing, target, (const uint8_t *)bytes.bytes, bytes.length, 0x100);
  ck_assert_ptr_null(strstr(text_string(&listing), ".long"));
  struct text again = assemble_amdgpu(&context, text_string(&listing));
  ck_assert_uint_eq(again.length, bytes.length);
  for (size_t i = 0; i < bytes.length; i++) {
    ck_assert_msg(again.bytes[i] == bytes.bytes[i], "byte %zu differs", i);
  }
}

static struct amdgpu_operand sample_operand(enum amdgpu_type type, bool is_scalar, unsigned index) {
  bool is_mask = type == AMDGPU_TYPE_MASK;
  return (struct amdgpu_operand){.code = is_mask ? AMDGPU_VCC
                                                 : (is_scalar ? 0 : AMDGPU_VGPR0) + 16 * index,
                                 .size = amdgpu_type_size(type)};
}

static struct amdgpu_instruction sample(enum amdgpu_opcode opcode, enum amdgpu_format format) {
  const struct amdgpu_opcode_info *info = &amdgpu_opcodes[opcode];
  bool is_scalar = format <= AMDGPU_SMEM;
  struct amdgpu_instruction instruction = {
      .opcode = opcode,
      .format = format,
      .destination = sample_operand(info->destination,
                                    is_scalar || amdgpu_has(opcode, AMDGPU_SCALAR_RESULT), 1)};
  for (unsigned i = 0; i < 3; i++) {
    bool is_base = i == AMDGPU_BASE && format > AMDGPU_DS;
    bool is_lane = opcode == AMDGPU_V_WRITELANE_B32 || (opcode == AMDGPU_V_READLANE_B32 && i == 1);
    instruction.sources[i] =
        sample_operand(info->sources[i], is_scalar || is_base || is_lane, is_lane ? 2 : 2 + i);
  }
  if (opcode == AMDGPU_V_WRITELANE_B32 || opcode == AMDGPU_S_SET_GPR_IDX_ON) {
    instruction.sources[1].code = opcode == AMDGPU_V_WRITELANE_B32 ? AMDGPU_M0 : 1;
  } else if (amdgpu_has(opcode, AMDGPU_SHORT_ONLY) && format == AMDGPU_VOP2) {
    instruction.sources[strstr(info->name, "MK") ? 1 : 2].code = AMDGPU_LITERAL;
    instruction.immediate = 0x1234;
  } else if (format == AMDGPU_VOP3P) {
    instruction.sources[2].modifiers = AMDGPU_OP_SEL_HIGH;
  } else if (format >= AMDGPU_MUBUF && amdgpu_has(opcode, AMDGPU_ATOMIC)) {
    instruction.flags = AMDGPU_GLC;
    instruction.destination.code = instruction.sources[AMDGPU_DATA].code;
  }
  if (format == AMDGPU_MUBUF && info->sources[0] != AMDGPU_TYPE_NONE) {
    instruction.flags |= AMDGPU_OFFSET_ENABLE;
  } else if (format == AMDGPU_MIMG) {
    instruction.data_mask = opcode == AMDGPU_IMAGE_ATOMIC_CMPSWAP ? 3 : 1;
  }
  return instruction;
}

static void append_sample(struct text *bytes, enum amdgpu_opcode opcode,
                          enum amdgpu_format format) {
  struct amdgpu_instruction instruction = sample(opcode, format);
  uint32_t words[AMDGPU_LONGEST_INSTRUCTION];
  size_t size = amdgpu_encode(target, &instruction, words) * sizeof words[0];
  ck_assert_msg(amdgpu_decode(target, (const uint8_t *)words, size, &instruction), "%s",
                amdgpu_opcodes[opcode].name);
  ck_assert_int_eq(instruction.opcode, opcode);
  ck_assert_pstr_eq(amdgpu_broken_rule(target, &instruction), NULL);
  text_append(bytes, words, size);
}

START_TEST(every_opcode_agrees_with_llvm) {
  struct text bytes = {.arena = &context.arena};
  for (enum amdgpu_opcode opcode = AMDGPU_INVALID + 1; opcode < AMDGPU_OPCODE_COUNT; opcode++) {
    enum amdgpu_format format = amdgpu_opcodes[opcode].format;
    append_sample(&bytes, opcode, format);
    if (format == AMDGPU_FLAT) {
      append_sample(&bytes, opcode, AMDGPU_GLOBAL);
    } else if (format >= AMDGPU_VOP2 && format <= AMDGPU_VOPC &&
               !amdgpu_has(opcode, AMDGPU_SHORT_ONLY)) {
      append_sample(&bytes, opcode, AMDGPU_VOP3);
    }
  }
  expect_round_trip(bytes);
}

// Each is printed exactly as it is written here.
static const char *const lines[] = {
    "s_add_u32 s0, s1, 0x12345",
    "s_addc_u32 s1, s1, lit(0xffffffff)",
    "s_and_b64 exec, vcc, -16",
    "s_mov_b64 s[2:3], src_shared_base",
    "s_mov_b32 flat_scratch_hi, m0",
    "s_movk_i32 s4, 0xfff0",
    "s_cmpk_lt_u32 s4, 0x8000",
    "s_setreg_imm32_b32 hwreg(1, 4, 2), 0x3",
    "s_getreg_b32 s0, hwreg(15, 16, 16)",
    "s_waitcnt vmcnt(35) lgkmcnt(2)",
    "s_load_dwordx2 s[0:1], s[4:5], -0x10",
    "s_load_dword s0, s[4:5], s7",
    "s_load_dword s0, s[4:5], s7 offset:0x24 glc",
    "v_add_f32_e32 v0, 0.15915494309189532, v255",
    "v_add_f32_e64 v0, -|v1|, neg(2.0) clamp div:2",
    "v_add_f16_e32 v0, 0x3c01, v1",
    "v_add_u16_e32 v0, -18432, v1",
    "v_cmp_lt_f64_e32 vcc, 0x40590000, v[2:3]",
    "v_cmp_lt_i32_e64 s[4:5], 64, v2",
    "v_cndmask_b32_e64 v0, -v1, |v2|, s[4:5]",
    "v_addc_co_u32_e64 v0, s[2:3], 0, v1, s[6:7]",
    "v_madmk_f32 v0, v1, 0x3f800000, v2",
    "v_div_scale_f64 v[0:1], vcc, -v[2:3], v[2:3], 1.0",
    "v_fma_f16 v0, v1, v2, v3 op_sel:[1,0,1,1]",
    "v_pk_add_f16 v0, v1, 1.0 op_sel:[1,0] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[1,0]",
    "v_mad_mix_f32 v0, -v1, |v2|, v3 op_sel_hi:[1,0,1] clamp",
    ("v_or_b32_sdwa v0, sext(s1), v2 dst_sel:WORD_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_2 "
     "src1_sel:DWORD"),
    "v_cvt_f32_f16_sdwa v0, -v1 mul:2 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1",
    "v_cmp_eq_u16_sdwa s[4:5], v1, 3 src0_sel:BYTE_0 src1_sel:DWORD",
    "v_cmp_eq_u16_sdwa vcc, v1, v2 src0_sel:BYTE_0 src1_sel:BYTE_1",
    "v_mov_b32_dpp v0, v1 quad_perm:[1,0,3,2] row_mask:0xa bank_mask:0x3",
    "v_add_f32_dpp v0, -v1, |v2| row_shr:3 row_mask:0xf bank_mask:0xf bound_ctrl:1",
    "v_mov_b32_dpp v0, v1 wave_ror:1 row_mask:0xf bank_mask:0xf",
    "v_mov_b32_dpp v0, v1 row_bcast:31 row_mask:0xf bank_mask:0xf",
    "ds_write2_b64 v0, v[2:3], v[4:5] offset0:3 offset1:255",
    "ds_read_b32 v0, v1 offset:65535",
    "buffer_load_dword v0, v[2:3], s[4:7], 0 idxen offen offset:4095 glc slc",
    "buffer_store_dword v0, off, s[0:3], s33 offset:8",
    "image_sample_lz v[0:3], v4, s[8:15], s[16:19] dmask:0xf unorm da",
    "flat_atomic_add v[0:1], v2 offset:8",
    "global_load_dwordx3 v[0:2], v3, s[4:5] offset:-4096 glc",
    "global_atomic_cmpswap v0, v[2:3], v[4:5], off glc",
    "scratch_load_dword v0, off, s2 offset:16",
    "scratch_store_short v1, v2, off",
};

START_TEST(operands_and_modifiers_print_as_written) {
  struct text source = {.arena = &context.arena};
  for (size_t i = 0; i < ARRAY_LENGTH(lines); i++) {
    text_format(&source, "%s\n", lines[i]);
  }
  struct text bytes = assemble_amdgpu(&context, text_string(&source));
  size_t offset = 0;
  for (size_t i = 0; i < ARRAY_LENGTH(lines); i++) {
    struct amdgpu_instruction instruction;
    const uint8_t *start = (const uint8_t *)bytes.bytes + offset;
    ck_assert_msg(amdgpu_decode(target, start, bytes.length - offset, &instruction), "%s",
                  lines[i]);
    struct text printed = {.arena = &context.arena};
    amdgpu_print(&printed, target, &instruction);
    ck_assert_str_eq(text_string(&printed), lines[i]);
    ck_assert_pstr_eq(amdgpu_broken_rule(target, &instruction), NULL);
    offset += instruction.size;
    ck_assert(!amdgpu_decode(target, start, instruction.size - 1, &instruction));
  }
}

START_TEST(branches_get_labels) {
  expect_round_trip(assemble_amdgpu(&context, "top: s_cbranch_execz out\n v_mov_b32 v0, 0x1234\n"
                                              "s_cbranch_scc1 top\n out: s_branch 100\n s_endpgm"));
}

START_TEST(any_bytes_print_without_harm) {
  uint64_t words[4096];
  uint64_t state = 1;
  for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
    state = state * UINT64_C(6364136223846793005) + 1;
    words[i] = state ^ state >> 29;
  }
  struct text listing = {.arena = &context.arena};
  amdgpu_disassemble(&listing, target, (const uint8_t *)words, sizeof words - 1, 0);
  ck_assert_ptr_nonnull(strstr(text_string(&listing), ".long"));
  ck_assert_ptr_nonnull(strstr(text_string(&listing), ".byte"));
}

START_TEST(inline_constants_are_found_again) {
  static const enum amdgpu_type types[] = {AMDGPU_TYPE_F16, AMDGPU_TYPE_B32, AMDGPU_TYPE_F64};
  for (unsigned code = 0; code < AMDGPU_VGPR0; code++) {
    for (size_t i = 0; i < ARRAY_LENGTH(types) && amdgpu_is_inline_constant(code); i++) {
      ck_assert_uint_eq(amdgpu_constant_code(amdgpu_constant_value(code, types[i], 0), types[i]),
                        code);
    }
  }
  ck_assert_uint_eq(amdgpu_constant_code(65, AMDGPU_TYPE_B32), AMDGPU_LITERAL);
  ck_assert_uint_eq(amdgpu_constant_code(UINT32_MAX, AMDGPU_TYPE_B64), AMDGPU_LITERAL);
  ck_assert_uint_eq(amdgpu_constant_code(double_to_bits(-4), AMDGPU_TYPE_F64), AMDGPU_HALF + 7);
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, every_opcode_agrees_with_llvm);
  tcase_add_test(tests, operands_and_modifiers_print_as_written);
  tcase_add_test(tests, branches_get_labels);
  tcase_add_test(tests, any_bytes_print_without_harm);
  tcase_add_test(tests, inline_constants_are_found_again);
}

#include "isa/amdgpu/rules.h"
#include "support/bits.h"
#include "utests/isa/amdgpu_assembler.h"
#include "utests/isa/filter.h"
#include "utests/random_numbers.h"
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
  const char *ours = text_string(&listing);
  struct text echo = run_filter(&context, amdgpu_assembler_command(&context, target),
                                "| grep -v '^.[.]'", ours, strlen(ours));
  // The assembler takes old names too, but prints the present ones.
  for (const char *theirs = arena_format(&context.arena, " %s", text_string(&echo)); *ours;
       ours = strchr(ours, '\n') + 1) {
    size_t length = strcspn(ours + 2, " \n");
    const char *suffix = memmem(ours + 2, length, "_e32", 4);
    const char *name =
        arena_format(&context.arena, "\t%.*s", (int)(suffix ? length - 4 : length), ours + 2);
    theirs = *ours == ' ' ? strchr(theirs + 1, '\t') : theirs;
    ck_assert_msg(*ours != ' ' || strncmp(theirs, name, strlen(name)) == 0 || strstr(name, "v_nop"),
                  "%s is %.30s", name, theirs);
  }
  struct text again = assemble_amdgpu_for(&context, target, text_string(&listing));
  ck_assert_uint_eq(again.length, bytes.length);
  for (size_t i = 0; i < bytes.length; i++) {
    ck_assert_msg(again.bytes[i] == bytes.bytes[i], "byte %zu differs", i);
  }
}

static struct amdgpu_operand sample_operand(enum amdgpu_type type, bool is_scalar, unsigned index) {
  bool is_mask = type == AMDGPU_TYPE_MASK;
  return (struct amdgpu_operand){.code = is_mask ? AMDGPU_VCC
                                                 : (is_scalar ? 0 : AMDGPU_VGPR0) +
                                                       16 * index * (is_scalar ? 1 : 2) -
                                                       (is_scalar ? 0 : 32),
                                 .size = amdgpu_operand_size(target, type)};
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
    bool is_lane = opcode == AMDGPU_V_WRITELANE_B32 ||
                   ((opcode == AMDGPU_V_READLANE_B32 || amdgpu_permutes_rows(opcode)) && i > 0);
    instruction.sources[i] =
        sample_operand(info->sources[i], is_scalar || is_base || is_lane, is_lane ? 2 : 2 + i);
  }
  if (opcode == AMDGPU_V_ACCVGPR_WRITE_B32 || opcode == AMDGPU_V_ACCVGPR_MOV_B32) {
    instruction.destination.code = AMDGPU_AGPR0;
  }
  if (opcode == AMDGPU_V_WRITELANE_B32 || opcode == AMDGPU_S_SET_GPR_IDX_ON) {
    instruction.sources[1].code = opcode == AMDGPU_V_WRITELANE_B32 ? AMDGPU_M0 : 1;
  } else if (opcode == AMDGPU_V_ACCVGPR_READ_B32 || opcode == AMDGPU_V_ACCVGPR_MOV_B32) {
    instruction.sources[0].code = AMDGPU_AGPR0;
  } else if (amdgpu_is_rdna(target) && info->format == AMDGPU_VOPC &&
             amdgpu_has(opcode, AMDGPU_WRITES_EXEC)) {
    instruction.destination.code = AMDGPU_EXEC;
  } else if (format == AMDGPU_SOPK && strstr(info->name, "WAITCNT")) {
    instruction.sources[0].code = AMDGPU_NULL;
  } else if (amdgpu_has(opcode, AMDGPU_LITERAL_FACTOR | AMDGPU_LITERAL_ADDEND)) {
    instruction.sources[amdgpu_has(opcode, AMDGPU_LITERAL_FACTOR) ? 1 : 2].code = AMDGPU_LITERAL;
    instruction.immediate = 0x1234;
  } else if (format == AMDGPU_VOP3P) {
    for (unsigned i = 0; i < 3; i++) {
      instruction.sources[i].modifiers = AMDGPU_OP_SEL_HIGH;
    }
  } else if (format >= AMDGPU_MUBUF && amdgpu_has(opcode, AMDGPU_ATOMIC)) {
    instruction.flags = AMDGPU_GLC;
    instruction.destination.code = instruction.sources[AMDGPU_DATA].code;
  }
  if (amdgpu_accumulates(opcode)) {
    instruction.sources[2] = instruction.destination;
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
  const char *rule = amdgpu_broken_rule(target, &instruction);
  if (rule && (strstr(rule, "only a global address") || strstr(rule, "no 64-bit encoding"))) {
    return;
  }
  uint32_t words[AMDGPU_LONGEST_INSTRUCTION];
  size_t size = amdgpu_encode(target, &instruction, words) * sizeof words[0];
  ck_assert_msg(amdgpu_decode(target, (const uint8_t *)words, size, &instruction), "%s",
                amdgpu_opcodes[opcode].name);
  ck_assert_int_eq(instruction.opcode, opcode);
  ck_assert_pstr_eq(amdgpu_broken_rule(target, &instruction), NULL);
  text_append(bytes, words, size);
}

static const struct {
  const char *name;
  unsigned wave_size;
} variants[] = {{"gfx900", 64},  {"gfx906", 64},  {"gfx90a", 64}, {"gfx1030", 32},
                {"gfx1030", 64}, {"gfx1100", 32}, {"gfx1100", 64}};

START_TEST(every_opcode_agrees_with_llvm) {
  target = target_with_wave_size(target_find(variants[_i].name), variants[_i].wave_size);
  struct text bytes = {.arena = &context.arena};
  for (enum amdgpu_opcode opcode = AMDGPU_INVALID + 1; opcode < AMDGPU_OPCODE_COUNT; opcode++) {
    if (!amdgpu_offers(target, opcode)) {
      continue;
    }
    enum amdgpu_format format = amdgpu_format_of(target, opcode);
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
static const char *const gfx900_lines[] = {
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
    NULL,
};

static const char *const gfx90a_lines[] = {
    "v_mfma_f32_4x4x1f32 a[0:3], a5, v6, 1.0 cbsz:1 abid:2 blgp:3",
    "v_mfma_f32_32x32x8f16 v[0:15], v[16:17], a[2:3], v[0:15]",
    "v_mfma_i32_32x32x4i8 a[32:63], v0, v1, a[0:31]",
    "v_accvgpr_read_b32 v1, a255",
    "v_accvgpr_write_b32 a1, s2",
    "v_accvgpr_mov_b32 a1, a2",
    "v_pk_mov_b32 v[0:1], s[2:3], v[4:5] op_sel:[0,1]",
    "v_pk_fma_f32 v[0:1], 1.0, v[4:5], v[6:7] op_sel_hi:[0,1,1] neg_lo:[0,0,1]",
    "v_fmac_f64_dpp v[0:1], v[2:3], v[4:5] row_newbcast:1 row_mask:0xf bank_mask:0xf",
    "global_load_dwordx4 a[4:7], v[0:1], off",
    "ds_write2_b32 v0, a1, a2 offset1:1",
    "buffer_store_dword a3, off, s[0:3], 0",
    "image_sample a[0:3], v4, s[8:15], s[16:19] dmask:0xf",
    NULL,
};

static const char *const gfx1030_lines[] = {
    "s_and_saveexec_b32 s105, vcc_lo",
    "s_waitcnt vmcnt(35) lgkmcnt(40)",
    "s_waitcnt_vscnt null, 0x0",
    "s_waitcnt_depctr 0xffe3",
    "s_load_dword s0, s[2:3], s4 offset:0x10 glc dlc",
    "s_load_dword s0, s[2:3], s4",
    "v_add_co_u32 v0, null, 0x12345, s1",
    "v_add_co_ci_u32_e32 v0, vcc_lo, v1, v2, vcc_lo",
    "v_fma_f32 v0, neg(0x40490fdb), s1, v2",
    "v_pk_add_f16 v0, v1, 0x12345",
    "v_cmpx_lt_f32_e64 -v1, v2",
    "v_cmpx_lt_u32_sdwa v1, v2 src0_sel:BYTE_0 src1_sel:DWORD",
    "v_add_nc_u16 v0, v1, v2 op_sel:[1,0,1]",
    "v_permlanex16_b32 v0, v1, s2, -1 op_sel:[1,0]",
    "v_mov_b32_dpp v0, v1 row_xmask:3 row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1",
    "v_add_f32_dpp v0, v1, v2 dpp8:[1,2,3,4,5,6,7,0] fi:1",
    "flat_load_dword v0, v[2:3] offset:2047",
    "global_load_dword v0, v[2:3], off offset:-2048 glc slc dlc",
    "scratch_load_dword v0, off, off offset:4",
    "scratch_load_dword v0, v1, off",
    "scratch_store_dword off, v1, s3",
    "buffer_load_dword v0, v1, s[4:7], 0 offen glc slc dlc",
    "image_sample_lz v[0:3], [v4, v9], s[8:15], s[16:19] dmask:0xf dim:SQ_RSRC_IMG_2D",
    "image_store v[0:1], v[4:6], s[8:15] dmask:0xf dim:SQ_RSRC_IMG_2D_ARRAY unorm d16",
    NULL,
};

static const char *const gfx1100_lines[] = {
    "s_mov_b32 m0, null",
    "s_waitcnt vmcnt(35) lgkmcnt(40)",
    "s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)",
    "s_load_b32 s0, s[2:3], m0 offset:0x10 glc dlc",
    "s_load_b64 s[0:1], s[2:3], 0x0",
    "v_mad_u64_u32 v[0:1], null, v2, v3, 0",
    "v_readlane_b32 s0, v1, m0",
    "v_dual_fmamk_f32 v0, v1, 0x1234, v2 :: v_dual_mov_b32 v3, m0",
    "v_dual_cndmask_b32 v255, v1, v2 :: v_dual_add_nc_u32 v4, 0x100, v7",
    "v_dual_mov_b32 v0, v1 :: v_dual_fmac_f32 v3, v2, v7",
    "v_add_f16_e32 v0.h, v127.h, v2.l",
    "v_fmamk_f16 v4.l, v8.l, 0x1234, v12.h",
    "v_fmac_f16_e32 v0.h, v1.l, v2.h",
    "v_fmac_f16_e64 v200.h, v1.h, v2.l op_sel:[1,0,1,1]",
    "v_cvt_f32_f16_e32 v200, v1.h",
    "v_cmp_lt_f16_e64 s0, v1.h, v2.h op_sel:[1,1,0]",
    "v_alignbit_b32 v0, v1, v2, v3.h op_sel:[0,0,1,0]",
    "v_add_f16_dpp v0.h, v1.h, v2.l row_xmask:3 row_mask:0xf bank_mask:0xf",
    "v_cmp_lt_f32_dpp vcc_lo, v1, v2 row_shl:1 row_mask:0xf bank_mask:0xf",
    "v_add_f32_e64_dpp v0, -v1, |v2| clamp row_share:1 row_mask:0xf bank_mask:0xf fi:1",
    "v_fma_f32_e64_dpp v0, v1, v2, v3 dpp8:[1,2,3,4,5,6,7,0]",
    "v_fma_mix_f32_e64_dpp v0, v1, v2, v3 row_shl:1 row_mask:0xf bank_mask:0xf",
    "v_dot4_i32_iu8 v0, v1, v2, v3 neg_lo:[1,1,0]",
    "ds_cmpstore_rtn_b32 v0, v1, v2, v3",
    "flat_load_b32 v0, v[2:3] offset:4095",
    "global_load_b32 v0, v2, s[2:3] offset:-4096 glc slc dlc",
    "scratch_load_b32 v0, off, off offset:4",
    "scratch_load_b32 v0, v1, s2",
    "scratch_store_b32 v1, v0, off",
    "buffer_load_format_x v0, v[2:3], s[4:7], 0 idxen offen glc slc dlc",
    "image_sample_l v[0:3], [v4, v9, v1, v7], s[8:15], s[16:19] dmask:0xf dim:SQ_RSRC_IMG_3D",
    "image_load v0, v4, s[8:15] dmask:0x3 dim:SQ_RSRC_IMG_2D unorm glc slc dlc a16 d16",
    NULL,
};

static const struct {
  const char *target;
  const char *const *lines;
} listings[] = {{"gfx900", gfx900_lines},
                {"gfx90a", gfx90a_lines},
                {"gfx1030", gfx1030_lines},
                {"gfx1100", gfx1100_lines}};

START_TEST(operands_and_modifiers_print_as_written) {
  const char *const *lines = listings[_i].lines;
  target = target_find(listings[_i].target);
  struct text source = {.arena = &context.arena};
  for (size_t i = 0; lines[i]; i++) {
    text_format(&source, "%s\n", lines[i]);
  }
  struct text bytes = assemble_amdgpu_for(&context, target, text_string(&source));
  size_t offset = 0;
  for (size_t i = 0; lines[i]; i++) {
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
  expect_round_trip(assemble_amdgpu_for(&context, target,
                                        "top: s_cbranch_execz out\n v_mov_b32 v0, 0x1234\n"
                                        "s_cbranch_scc1 top\n out: s_branch 100\n s_endpgm"));
}

START_TEST(operands_have_one_order_on_every_target) {
  target = target_find("gfx1100");
  struct text bytes = assemble_amdgpu_for(&context, target, "ds_cmpstore_b32 v0, v1, v2");
  struct amdgpu_instruction instruction;
  ck_assert(amdgpu_decode(target, (const uint8_t *)bytes.bytes, bytes.length, &instruction));
  ck_assert_uint_eq(instruction.sources[AMDGPU_DATA].code, AMDGPU_VGPR0 + 2);
}

START_TEST(any_bytes_print_without_harm) {
  target = target_find(variants[_i].name);
  uint64_t words[4096];
  uint64_t state = 1;
  for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
    words[i] = next_random(&state);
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

enum { DESTINATION = AMDGPU_SOURCE_COUNT, IMMEDIATE };

static const struct {
  enum amdgpu_opcode opcode;
  enum amdgpu_format format;
  unsigned place; // a source, or one of the above
  int32_t fitting, misfit;
} misfits[] = {
    {AMDGPU_DS_BPERMUTE_B32, AMDGPU_DS, AMDGPU_ADDRESS, AMDGPU_VGPR0 + 3, 3},
    {AMDGPU_DS_BPERMUTE_B32, AMDGPU_DS, AMDGPU_DATA, AMDGPU_VGPR0, AMDGPU_ZERO},
    {AMDGPU_DS_BPERMUTE_B32, AMDGPU_DS, AMDGPU_ADDRESS, AMDGPU_VGPR0, AMDGPU_AGPR0},
    {AMDGPU_DS_BPERMUTE_B32, AMDGPU_DS, IMMEDIATE, 65535, 65536},
    {AMDGPU_FLAT_ATOMIC_ADD_F32, AMDGPU_GLOBAL, IMMEDIATE, -4096, 4096},
    {AMDGPU_FLAT_ATOMIC_ADD_F32, AMDGPU_GLOBAL, IMMEDIATE, 4095, -4097},
    {AMDGPU_FLAT_ATOMIC_ADD_F32, AMDGPU_GLOBAL, AMDGPU_DATA, AMDGPU_VGPR0, AMDGPU_AGPR0},
    {AMDGPU_S_LOAD_DWORD, AMDGPU_SMEM, AMDGPU_BASE, 2, 3},
    {AMDGPU_S_ADD_U32, AMDGPU_SOP2, 0, 1, AMDGPU_VGPR0 + 1},
    {AMDGPU_S_MOVK_I32, AMDGPU_SOPK, IMMEDIATE, -32768, 32768},
    {AMDGPU_V_ADD_F32, AMDGPU_VOP2, 1, AMDGPU_VGPR0 + 1, 1},
    {AMDGPU_V_ADD_F32, AMDGPU_VOP3, DESTINATION, AMDGPU_VGPR0, 0},
    {AMDGPU_V_ADD_F32, AMDGPU_VOP3, 0, AMDGPU_ZERO, AMDGPU_LITERAL},
    {AMDGPU_V_CNDMASK_B32, AMDGPU_VOP2, 2, AMDGPU_VCC, 0},
    {AMDGPU_V_READLANE_B32, AMDGPU_VOP3, DESTINATION, 0, AMDGPU_VGPR0},
};

static unsigned encode_with(unsigned row, int32_t value) {
  struct amdgpu_instruction instruction = sample(misfits[row].opcode, misfits[row].format);
  if (misfits[row].place == IMMEDIATE) {
    instruction.immediate = value;
  } else if (misfits[row].place == DESTINATION) {
    instruction.destination.code = value;
  } else {
    instruction.sources[misfits[row].place].code = value;
  }
  uint32_t words[AMDGPU_LONGEST_INSTRUCTION];
  return amdgpu_encode(target, &instruction, words);
}

START_TEST(encodes_only_what_fits) {
  target = target_find("gfx90a");
  ck_assert_uint_ne(encode_with(_i, misfits[_i].fitting), 0);
  ck_assert_uint_eq(encode_with(_i, misfits[_i].misfit), 0);
}

static const struct {
  enum amdgpu_opcode opcode;
  enum amdgpu_format format;
  uint8_t source, modifiers, output_scale;
  uint16_t flags;
  bool fits;
} modified[] = {
    {AMDGPU_V_ADD_F32, AMDGPU_VOP3, .source = 1, .modifiers = AMDGPU_NEGATE, .fits = true},
    {AMDGPU_V_ADD_F32, AMDGPU_VOP2, .source = 1, .modifiers = AMDGPU_NEGATE},
    {AMDGPU_V_ADD_F32, AMDGPU_DPP, .modifiers = AMDGPU_ABSOLUTE, .fits = true},
    {AMDGPU_V_ADD_F32, AMDGPU_SDWA, .output_scale = AMDGPU_TIMES_2, .fits = true},
    {AMDGPU_V_ADD_F32, AMDGPU_DPP, .output_scale = AMDGPU_TIMES_2},
    {AMDGPU_V_ADD_F32, AMDGPU_VOP2, .flags = AMDGPU_CLAMP},
    {AMDGPU_V_ADD_U32, AMDGPU_VOP3, .modifiers = AMDGPU_SIGN_EXTEND},
    {AMDGPU_V_FMAC_F32, AMDGPU_VOP3, .source = 2, .modifiers = AMDGPU_NEGATE},
    {AMDGPU_V_DIV_SCALE_F32, AMDGPU_VOP3, .modifiers = AMDGPU_ABSOLUTE},
    {AMDGPU_S_ADD_U32, AMDGPU_SOP2, .modifiers = AMDGPU_NEGATE},
    {AMDGPU_FLAT_ATOMIC_ADD_F32, AMDGPU_GLOBAL, .flags = AMDGPU_SLC, .fits = true},
    {AMDGPU_FLAT_ATOMIC_ADD_F32, AMDGPU_GLOBAL, .flags = AMDGPU_DLC},
};

START_TEST(drops_no_modifier) {
  target = target_find("gfx90a");
  struct amdgpu_instruction instruction = sample(modified[_i].opcode, modified[_i].format);
  uint32_t words[AMDGPU_LONGEST_INSTRUCTION];
  ck_assert_uint_ne(amdgpu_encode(target, &instruction, words), 0);
  instruction.sources[modified[_i].source].modifiers = modified[_i].modifiers;
  instruction.output_scale = modified[_i].output_scale;
  instruction.flags |= modified[_i].flags;
  ck_assert_int_eq(amdgpu_encode(target, &instruction, words) != 0, modified[_i].fits);
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_loop_test(tests, every_opcode_agrees_with_llvm, 0, ARRAY_LENGTH(variants));
  tcase_add_loop_test(tests, operands_and_modifiers_print_as_written, 0, ARRAY_LENGTH(listings));
  tcase_add_loop_test(tests, encodes_only_what_fits, 0, ARRAY_LENGTH(misfits));
  tcase_add_loop_test(tests, drops_no_modifier, 0, ARRAY_LENGTH(modified));
  tcase_add_test(tests, branches_get_labels);
  tcase_add_test(tests, operands_have_one_order_on_every_target);
  tcase_add_loop_test(tests, any_bytes_print_without_harm, 0, ARRAY_LENGTH(variants));
  tcase_add_test(tests, inline_constants_are_found_again);
}

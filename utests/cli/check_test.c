// `cruller check` on whole files that llvm-mc and iga64 assembled. The rules of single instructions
// are tested in utests/isa/.
#include "utests/cli/command.h"

#include <stdio.h>

// `rule` is part of the message, or NULL for code that is right.
static void expect_verdict(struct outcome outcome, const char *rule) {
  EXPECT(outcome, rule != NULL, "", rule ? rule : "");
  ck_assert_str_eq(outcome.output, "");
}

#define VGPRS(count) ".amdhsa_next_free_vgpr " #count "\n"
#define SGPRS(count) ".amdhsa_next_free_sgpr " #count "\n"
#define USUAL VGPRS(8) SGPRS(16)
#define CDNA(count, offset) VGPRS(count) SGPRS(16) ".amdhsa_accum_offset " #offset "\n"
// The assembler refuses these descriptors, so they are patched: the word, and the bits to flip.
#define RESOURCES_1 48
#define RESOURCES_2 52
#define RESOURCES_3 44
#define ENTRY_OFFSET 16
#define PROPERTIES 56
#define PRELOAD(count)                                                                             \
  CDNA(8, 8)                                                                                       \
  ".amdhsa_user_sgpr_kernarg_segment_ptr 1\n .amdhsa_kernarg_size 8\n .amdhsa_user_sgpr_count "    \
  "8\n .amdhsa_user_sgpr_kernarg_preload_length " #count
#define CALL                                                                                       \
  "s_getpc_b64 s[4:5]\n s_add_u32 s4, s4, f@rel32@lo+4\n s_addc_u32 s5, s5, f@rel32@hi+12\n "      \
  "s_swappc_b64 s[6:7], s[4:5]\n s_endpgm\n .type f,@function\n f: "

static const struct kernel {
  const char *target;
  const char *code;
  const char *descriptor;
  const char *rule;
  const char *before_code;
  const char *before_descriptor;
  unsigned largest_work_group; // with this, it has metadata too
  unsigned declared_vgprs;
  unsigned word;
  uint32_t flipped;
} kernels[] = {
    {.target = "gfx900", .code = "v_mov_b32 v7, s15", .descriptor = USUAL},
    {.target = "gfx900",
     .code = "v_mov_b32 v8, 0",
     .descriptor = USUAL,
     .rule = "k+0x0: 'v_mov_b32_e32 v8, 0': a VGPR lies past"},
    {.target = "gfx900",
     .code = "s_mov_b32 s24, 0",
     .descriptor = USUAL,
     .rule = "an SGPR lies past"},
    {.target = "gfx900", .code = CALL "v_mov_b32 v7, 0\n s_setpc_b64 s[6:7]", .descriptor = USUAL},
    {.target = "gfx900",
     .code = CALL "v_mov_b32 v8, 0\n s_setpc_b64 s[6:7]",
     .descriptor = USUAL,
     .rule = "f+0x0: 'v_mov_b32_e32 v8, 0': a VGPR lies past"},
    {.target = "gfx90a", .code = "v_accvgpr_write_b32 a7, v7", .descriptor = CDNA(16, 8)},
    {.target = "gfx90a",
     .code = "v_accvgpr_write_b32 a8, v7",
     .descriptor = CDNA(16, 8),
     .rule = "an accumulation register lies past"},
    {.target = "gfx90a",
     .code = "v_mov_b32 v8, 0",
     .descriptor = CDNA(16, 8),
     .rule = "or accum_offset"},
    {.target = "gfx90a",
     .code = "v_lshlrev_b64 v[0:1], v7, v[0:1]",
     .descriptor = CDNA(8, 8),
     .rule = "last allocated VGPR"},
    {.target = "gfx90a",
     .code = "",
     .descriptor = CDNA(8, 8),
     .word = RESOURCES_3,
     .flipped = 2,
     .rule = "accum_offset past its registers"},
    {.target = "gfx900",
     .code = "",
     .descriptor = USUAL ".amdhsa_user_sgpr_dispatch_ptr 1\n .amdhsa_user_sgpr_count 9"},
    {.target = "gfx900",
     .code = "",
     .descriptor = USUAL ".amdhsa_user_sgpr_dispatch_ptr 1",
     .word = RESOURCES_2,
     .flipped = 6,
     .rule = "kernel 'k' counts fewer user SGPRs than it enables"},
    {.target = "gfx900",
     .code = "",
     .descriptor = USUAL,
     .word = RESOURCES_2,
     .flipped = 17 << 1,
     .rule = "more than 16 user SGPRs"},
    {.target = "gfx900",
     .code = "",
     .descriptor = VGPRS(1) SGPRS(1) ".amdhsa_user_sgpr_count 12",
     .rule = "sets up more SGPRs than it allocates"},
    {.target = "gfx1100", .code = "", .descriptor = USUAL, .rule = "fewer than the 16 SGPRs"},
    {.target = "gfx1101", .code = "", .descriptor = USUAL},
    {.target = "gfx1030",
     .code = "",
     .descriptor = USUAL,
     .word = RESOURCES_1,
     .flipped = 40,
     .rule = "more registers than a wave can have"},
    {.target = "gfx900", .code = "", .descriptor = USUAL ".amdhsa_group_segment_fixed_size 65536"},
    {.target = "gfx900",
     .code = "",
     .descriptor = USUAL ".amdhsa_group_segment_fixed_size 65537",
     .rule = "more local memory (LDS)"},
    {.target = "gfx900",
     .code = "",
     .descriptor = USUAL ".amdhsa_private_segment_fixed_size 4",
     .rule = "does not enable the private memory"},
    {.target = "gfx900",
     .code = "",
     .descriptor = USUAL,
     .word = PROPERTIES,
     .flipped = 1 << 10,
     .rule = "a wave size that the target lacks"},
    {.target = "gfx1030", .code = "v_cmp_eq_u32 s1, v0, v0", .descriptor = USUAL},
    {.target = "gfx1030",
     .code = "v_cmp_eq_u32 s1, v0, v0",
     .descriptor = USUAL,
     .word = PROPERTIES,
     .flipped = 1 << 10,
     .rule = "SGPR tuple is misaligned"},
    {.target = "gfx900", .code = "", .descriptor = VGPRS(64) SGPRS(16), .largest_work_group = 1024},
    {.target = "gfx900", .code = "", .descriptor = VGPRS(65) SGPRS(16), .largest_work_group = 768},
    {.target = "gfx900",
     .code = "",
     .descriptor = VGPRS(65) SGPRS(16),
     .largest_work_group = 769,
     .rule = "its largest work-group does not fit"},
    {.target = "gfx900",
     .code = "",
     .descriptor = USUAL,
     .largest_work_group = 64,
     .declared_vgprs = 9,
     .rule = "fewer registers than the metadata counts"},
    {.target = "gfx900",
     .code = "v_mov_b32 v6, 0",
     .descriptor = USUAL,
     .largest_work_group = 64,
     .declared_vgprs = 6,
     .rule = "a VGPR lies past"},
    {.target = "gfx900",
     .code = "",
     .descriptor = USUAL,
     .before_code = "s_endpgm",
     .rule = "kernel 'k' is misaligned"},
    {.target = "gfx900",
     .code = "",
     .descriptor = USUAL,
     .before_descriptor = ".zero 32",
     .rule = "kernel 'k' is misaligned"},
    {.target = "gfx900",
     .code = "",
     .descriptor = USUAL,
     .word = ENTRY_OFFSET,
     .flipped = 256,
     .rule = "gives its entry as"},
    {.target = "gfx90a", .code = "", .descriptor = PRELOAD(2)},
    {.target = "gfx90a",
     .code = "",
     .descriptor = PRELOAD(2),
     .word = PROPERTIES,
     .flipped = 1 << 23,
     .rule = "preloads arguments"},
    {.target = "gfx900",
     .code = "",
     .descriptor = USUAL ".amdhsa_kernarg_size 8\n .amdhsa_user_sgpr_count 8",
     .word = PROPERTIES,
     .flipped = 1 << 16,
     .rule = "preloads arguments"},
    {.target = "gfx1101",
     .code = "",
     .descriptor = USUAL ".amdhsa_user_sgpr_count 8",
     .word = PROPERTIES,
     .flipped = 1,
     .rule = "scratch inputs"},
    {.target = "gfx1101",
     .code = "",
     .descriptor = USUAL ".amdhsa_user_sgpr_count 8",
     .word = PROPERTIES,
     .flipped = 1 << 5,
     .rule = "scratch inputs"},
    {.target = "gfx900",
     .code = "",
     .descriptor = USUAL,
     .word = RESOURCES_2,
     .flipped = 3 << 11,
     .rule = "four work-item ids"},
};

// The descriptor is all of .rodata.
static void patch_descriptor(const struct kernel *kernel) {
  EXPECT_SUCCESS(run("llvm-objcopy-22 --dump-section .rodata=descriptor k.co"));
  FILE *file = fopen("descriptor", "r+");
  uint32_t words[16];
  ck_assert(file && fread(words, sizeof words, 1, file) == 1 && fseek(file, 0, SEEK_SET) == 0);
  words[kernel->word / sizeof *words] ^= kernel->flipped;
  fwrite(words, sizeof words, 1, file);
  fclose(file);
  EXPECT_SUCCESS(run("llvm-objcopy-22 --update-section .rodata=descriptor k.co"));
}

static void append_metadata(char *end, size_t room, const struct kernel *kernel) {
  snprintf(end, room,
           ".amdgpu_metadata\n{amdhsa.version: [1, 2], amdhsa.kernels: [{.name: k, .symbol: k.kd, "
           ".kernarg_segment_size: 0, .kernarg_segment_align: 4, .group_segment_fixed_size: 0, "
           ".private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 16, .vgpr_count: %u, "
           ".max_flat_workgroup_size: %u}]}\n.end_amdgpu_metadata\n",
           kernel->declared_vgprs, kernel->largest_work_group);
}

START_TEST(descriptors_are_checked) {
  const struct kernel *kernel = &kernels[_i];
  char source[2048];
  size_t length = snprintf(
      source, sizeof source,
      ".globl k\n .p2align 8\n %s\n .type k,@function\n k: %s\n s_endpgm\n .rodata\n .p2align 6\n "
      "%s\n .amdhsa_kernel k\n%s\n .end_amdhsa_kernel\n",
      kernel->before_code ? kernel->before_code : "", kernel->code,
      kernel->before_descriptor ? kernel->before_descriptor : "", kernel->descriptor);
  if (kernel->largest_work_group) {
    append_metadata(source + length, sizeof source - length, kernel);
  }
  write_file("k.s", source);
  EXPECT_SUCCESS(run("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=%s -filetype=obj k.s -o k.o && "
                     "ld.lld-22 -shared k.o -o k.co",
                     kernel->target));
  if (kernel->flipped) {
    patch_descriptor(kernel);
  } else if (!strstr(kernel->code, "@rel32")) {
    expect_verdict(run("cruller check k.o"), kernel->rule);
  }
  expect_verdict(run("cruller check k.co"), kernel->rule);
}

#define LOAD(to) "global_load_dword " to ", v[8:9], off\n"
#define USE "v_mov_b32 v7, v0\n"
#define STORE "global_store_dword v[8:9], v9, off\n"
#define SAMPLE(to) "image_sample " to ", v8, s[8:15], s[16:19] dmask:1 dim:1D\n"
#define EITHER_MEMORY                                                                              \
  "ds_read_b32 v0, v8\n ds_read_b32 v1, v8\n s_cbranch_scc0 on\n s_waitcnt lgkmcnt(0)\n" LOAD(     \
      "v0") "on:"
#define MFMA "v_mfma_f32_32x32x2f32 a[0:15], v0, v1, "

static const struct {
  const char *target;
  const char *code;
  const char *rule;
} listings[] = {
    {"gfx900", LOAD("v0") USE,
     "+0x8: 'v_mov_b32_e32 v7, v0': missing s_waitcnt vmcnt: on some path, 'global_load_dword v0, "
     "v[8:9], off' at +0x0"},
    {"gfx900", LOAD("v0") "v_mov_b32 v0, 0", "missing s_waitcnt vmcnt"},
    {"gfx900", LOAD("v0") LOAD("v0") STORE "s_waitcnt vmcnt(1)\n" USE, NULL},
    {"gfx1030", LOAD("v0") STORE "s_waitcnt vmcnt(1)\n" USE, "missing s_waitcnt vmcnt"},
    {"gfx1030", LOAD("v0") "s_waitcnt_vmcnt null, 0\n" USE, NULL},
    {"gfx1030", SAMPLE("v0") LOAD("v0"), "missing s_waitcnt vmcnt"},
    {"gfx900", LOAD("v0") "s_cbranch_scc0 on\n" LOAD("v1") "on: s_waitcnt vmcnt(1)\n" USE,
     "missing s_waitcnt"},
    {"gfx900", LOAD("v0") "s_cbranch_scc0 on\n s_waitcnt vmcnt(0)\n on:" USE, "missing s_waitcnt"},
    {"gfx900", "top:" USE LOAD("v0") "s_cbranch_scc0 top", "missing s_waitcnt"},
    {"gfx900",
     LOAD("v0") "s_getpc_b64 vcc\n from: s_add_u32 vcc_lo, vcc_lo, on - from\n s_addc_u32 vcc_hi, "
                "vcc_hi, 0\n s_setpc_b64 vcc\n on:" USE,
     "missing s_waitcnt"},
    {"gfx900",
     "s_load_dword s0, s[4:5], 0\n s_load_dword s1, s[4:5], 4\n s_waitcnt lgkmcnt(1)\n s_mov_b32 "
     "s2, s0",
     "missing s_waitcnt lgkmcnt"},
    {"gfx900", "ds_read_b32 v0, v8\n ds_read_b32 v1, v8\n s_waitcnt lgkmcnt(1)\n" USE, NULL},
    {"gfx900", EITHER_MEMORY "s_waitcnt vmcnt(0) lgkmcnt(1)\n" USE, NULL},
    {"gfx900", EITHER_MEMORY "s_waitcnt vmcnt(0) lgkmcnt(2)\n" USE, "missing s_waitcnt"},
    {"gfx900", EITHER_MEMORY "s_waitcnt vmcnt(1) lgkmcnt(1)\n" USE, "missing s_waitcnt"},
    {"gfx900", "flat_load_dword v0, v[8:9]\n s_waitcnt vmcnt(0)\n" USE,
     "missing s_waitcnt vmcnt lgkmcnt"},
    {"gfx1100", LOAD("v1") "v_dual_mov_b32 v2, v4 :: v_dual_mov_b32 v3, v1", "missing s_waitcnt"},
    {"gfx900:xnack+", LOAD("v0") LOAD("v8"), "may be replayed"},
    {"gfx900:xnack-", LOAD("v0") LOAD("v8"), NULL},
    {"gfx90a", MFMA "a[16:31]\n s_nop 15\n s_nop 1\n v_accvgpr_read_b32 v0, a15",
     "the result of an MFMA is read after too few wait states"},
    {"gfx90a", MFMA "a[16:31]\n s_nop 15\n s_nop 2\n v_accvgpr_read_b32 v0, a15", NULL},
    {"gfx90a", ".long 0xd3c48000, 0x04220300",
     "'v_mfma_f32_32x32x2f32 a[0:15], v0, v1, a[8:23]': source 2 of an MFMA partially overlaps"},
    {"gfx90a", "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[2:5]", NULL},
    {"gfx90a", ".long 0xd3c48000, 0x04020200", "sources of an MFMA are vector registers"},
    {"gfx90a", ".long 0xd3d84000, 0x18000000", "must be an accumulation register"},
    {"gfx90a", ".long 0xdc548000, 0x017f0008", "a VGPR tuple is misaligned"},
    {"gfx90a", ".long 0xdd340000, 0x00000208", "only a global address"},
    {"gfx1030", "v_fma_f32 v0, s0, s105, v0", NULL},
    {"gfx1030", ".long 0xd54b0000, 0x00080200", "carries only two"},
    {"gfx1030", ".long 0xd6ff0000, 0x00000400", "carries only one"},
    {"gfx1030", ".long 0x7e0002fa, 0xff014201", "DPP control is reserved"},
    {"gfx1030", ".long 0xd5020000, 0x00020301", "has no 64-bit encoding"},
    {"gfx1100", ".long 0xd5030000, 0x000002fa, 0xff010101", "second source of DPP must be a VGPR"},
    {"gfx1100", ".long 0xd6fe7c00, 0x02020700", "overlaps a source"},
    {"gfx1100", ".long 0xca100101, 0x00020105", "one VGPR bank"},
    {"gfx1100", ".long 0xca520201, 0x00020402", "at most two SGPRs"},
    {"gfx1100", "v_sqrt_f32 v0, v1\n s_cbranch_scc0 on\n s_waitcnt_depctr 0xfff\n on:" USE,
     "transcendental"},
    {"gfx1100", "v_sqrt_f32 v0, v1\n s_waitcnt_depctr 0xfff\n" USE, NULL},
    {"gfx1100", "v_cmpx_eq_u32 v0, v1\n v_nop\n v_permlane16_b32 v0, v1, s0, s0", "after v_cmpx"},
};

START_TEST(waits_and_hazards_are_checked_on_every_path) {
  const char *target = listings[_i].target;
  write_file("k.s", listings[_i].code);
  EXPECT_SUCCESS(run("clang-22 --target=amdgcn-amd-amdhsa -mcpu=%s -c k.s && llvm-objcopy-22 -O "
                     "binary --only-section=.text k.o code",
                     target));
  expect_verdict(run("cruller check k.o"), listings[_i].rule);
  expect_verdict(run("cruller check -t %s code", target), listings[_i].rule);
}

#define SELECT "v_cndmask_b32 v0, v1, v2, s[2:3]\n s_mov_b64 s[2:3], 0\n"

static const struct {
  const char *code;
  const char *rule;
} wide_listings[] = {
    {".long 0xca100101, 0x00020106", "only wave32"},
    {"v_mov_b32 v0, 0\n s_mov_b64 exec, -1\n v_mov_b32 v1, 0\n v_add_f32 v2, v0, v1",
     "a change of EXEC"},
    {SELECT "s_mov_b32 s0, s2", "read as a lane mask, written and read again"},
    {SELECT "s_waitcnt_depctr 0xfffe\n s_mov_b32 s0, s2", NULL},
};

START_TEST(wave64_has_rules_of_its_own) {
  write_file("k.s", wide_listings[_i].code);
  EXPECT_SUCCESS(run(
      "llvm-mc-22 -triple=amdgcn -mcpu=gfx1100 -mattr=+wavefrontsize64 -filetype=obj k.s -o k.o"));
  expect_verdict(run("cruller check --wave 64 k.o"), wide_listings[_i].rule);
}

#define END(payload) "(W) send.ts (1|M0) null " payload " null 0x0 0x02000010 {EOT,@1}\n"
#define READ "send.dc1 (8|M0) r10 r20 null 0x0 0x02106E00 {$1}\n"
#define COPY "mov (8|M0) r30.0<1>:d r10.0<8;8,1>:d "

static const struct {
  const char *code;
  const char *rule;
} gen_listings[] = {
    {READ COPY "{$1.dst}\n" END("r127"), NULL},
    {READ COPY "\n", "offset 16: 'mov (8|M0) r30.0<1>:d r10.0<8;8,1>:d' breaks a hardware rule: "
                     "the scoreboard mark lacks $1.dst"},
    {READ "mov (8|M0) r20.0<1>:d 0:w\n", "lacks $1.src"},
    {READ "(W&f0.0) jmpi on\n sync.nop null {$1.dst}\n on:\n" COPY "\n", "lacks $1.dst"},
    {"top:\n" COPY "\n send.dc1 (8|M0) r10 r20 null 0x0 0x02106E00 {@1,$1}\n (W&f0.0) jmpi top\n",
     "lacks $1.dst"},
    {READ "(f0.0) if (8|M0) out out\n sync.nop null {$1.dst}\n out:\n endif (8|M0) on\n on:\n" COPY
          "\n",
     "lacks $1.dst"},
    {READ "(f0.0) goto (8|M0) out out\n sync.nop null {$1.dst}\n out:\n join (8|M0) on\n on:\n" COPY
          "\n",
     "lacks $1.dst"},
    {"(f0.0) if (8|M0) other out\n" READ "else (8|M0) out out\n other:\n" COPY
     "\n out:\n endif (8|M0) on\n on:\n" END("r127"),
     NULL},
    {"mov (8|M0) r10.0<1>:d 0:w\n" COPY "\n", "lacks @1"},
    {END("r3"), "r112"},
    {"mov (16|M0) r2.0<1>:d r10.0<16;8,2>:d\n", "a row of a region must not cross"},
    {"add (8|M0) r2.0<1>:f r10.0<8;8,1>:f r11.0<8;8,1>:d\n", "float"},
};

START_TEST(gen_code_is_checked) {
  write_file("k.s", gen_listings[_i].code);
  EXPECT_SUCCESS(run("iga64 -a -p=12p1 -Wnone k.s -o code"));
  expect_verdict(run("cruller check -t tgllp code"), gen_listings[_i].rule);
}

START_TEST(a_gen_jump_stays_in_the_code) {
  write_file("k.s", "(W) jmpi on\n nop\n nop\n on:\n nop\n");
  expect_verdict(run("iga64 -a -p=9 k.s -o code && head -c 32 code | cruller check -t skl -"),
                 "no instruction starts at its target");
}

START_TEST(each_file_is_named_and_bad_input_is_explained) {
  EXPECT_SUCCESS(
      run("for t in skl tgllp ivb gfx1100; do cruller compile -t $t -o $t "
          "\"$SOURCE/kernels/saxpy.cl\" || exit; done; cruller check skl tgllp ivb gfx1100"));
  EXPECT(run("echo text >text; head -c 900 gfx1100 >cut; cruller check text cut skl"), 1, "",
         "text: error: not a compiled program; to check bare machine code, name its target\ncut: "
         "error:");
  EXPECT(run("cruller check -t gfx900 gfx1100"), 2, "", "the binary is for gfx1100, not gfx900");
  EXPECT(run("cruller check -t gfx900 --wave 32 text"), 2, "", "gfx900 has no waves of 32 lanes");
  EXPECT(run("cruller check -t gfx900 /dev/null"), 1, "", "empty");
  EXPECT(run("cruller check"), 2, "", "no input file");
}

void add_tests(TCase *tests) {
  use_temporary_folders(tests);
  tcase_add_loop_test(tests, descriptors_are_checked, 0, ARRAY_LENGTH(kernels));
  tcase_add_loop_test(tests, waits_and_hazards_are_checked_on_every_path, 0,
                      ARRAY_LENGTH(listings));
  tcase_add_loop_test(tests, wave64_has_rules_of_its_own, 0, ARRAY_LENGTH(wide_listings));
  tcase_add_loop_test(tests, gen_code_is_checked, 0, ARRAY_LENGTH(gen_listings));
  tcase_add_test(tests, a_gen_jump_stays_in_the_code);
  tcase_add_test(tests, each_file_is_named_and_bad_input_is_explained);
}

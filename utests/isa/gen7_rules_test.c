// Each rule of Ivy Bridge and Haswell, with an instruction that breaks it. iga64 assembles them for
// Haswell, and what it refuses is a change to one that it takes.
#include "isa/gen/message.h"
#include "support/bits.h"
#include "utests/isa/gen_assembler.h"
#include "utests/suite.h"

enum change { NONE, FAR, PREDICATE, MASKED, SATURATE, ACCUMULATOR, IMMEDIATE, HALF, NOT_IMPLIED };

static const struct {
  const char *text;
  const char *rule;
  enum change change;
  bool is_lifted; // by Haswell
} violations[] = {
    {"L:\nendif (8|M0) L", "has 16 bits", .change = FAR},
    {"L:\n(W) jmpi L", "has 16 bits", FAR, .is_lifted = true},
    {"L:\n(W) jmpi L", "one channel and no mask", .change = MASKED},
    {"L:\nbrd (8|M0) L", "must switch threads", .change = NONE},
    {"L:\nendif (8|M0) L", "take no predicate", .change = PREDICATE},
    {"L:\ncall (8|M0) r1.0 L", "two channels", .is_lifted = true},
    {"send (8|M0) r2:ud r4 0xA 0x02110000", "does not saturate", .change = SATURATE},
    {"(f0.0) sel (32|M0) r2.0<1>:w r4.0<16;16,1>:w 0:w", "at most 16 channels", .change = NONE},
    {"mov (8|M0) r2.1<1>:d r4.0<8;4,1>:d", "the same place", .change = NONE},
    {"mov (16|M0) r2.0<1>:d r4.0<0;4,1>:w", "needs a source in two", .change = NONE},
    {"mov (8|M0) r2.0<2>:d r4.0<8;8,1>:d", "needs a source in two", .change = NONE},
    {"mov (4|M0) r2.1<1>:d r4.0<4;1,0>:d", "a single OWord", .change = NONE},
    {"mov (8|M0) r2.0<1>:d r[a0.3]<4,1>:d", "aligned groups", .change = NONE},
    {"mov (16|M0) r2.0<1>:w r[a0.0]<1,0>:w", "8 addresses", .change = NONE},
    {"mov (16|M0) r2.0<1>:d r[a0.0]<2,1>:d", "is one register", .change = NONE},
    {"mach (8|M0) r2.0<1>:d r4.0<8;8,1>:d 3:d {AccWrEn}", "only implicitly", .change = NOT_IMPLIED},
    {"rndd (8|M0) r2.0<1>:f r4.0<8;8,1>:f", "cannot use the accumulator", .change = ACCUMULATOR},
    {"shl (8|M0) r2.0<1>:d r4.0<8;8,1>:d 1:d", "cannot write the accumulator",
     .change = ACCUMULATOR},
    {"mov (8|M0) r2.0<1>:d acc0.0<8;8,1>:d", "both read and write", .change = ACCUMULATOR},
    {"mach (16|M0) r2.0<1>:d r4.0<8;8,1>:d 3:d {AccWrEn}", "holds 8 dwords", .change = NONE},
    {"mach (8|M8) r2.0<1>:d r4.0<8;8,1>:d 3:d {AccWrEn}", "first quarter", .is_lifted = true},
    {"cmp (8|M0) (eq)f0.0 null<1>:d r4.0<8;8,1>:d 0:d", "must switch threads", .change = NONE},
    {"cmp (16|M0) (eq)f0.0 r2.0<1>:d r4.0<8;8,1>:d 0:d", "at most 8 channels", .is_lifted = true},
    {"mad (16|M0) r2.0<1>:f r4.0<2;1>:f r6.0<2;1>:f r8.0<1>:f", "at most 8 channels",
     .is_lifted = true},
    {"math.iqot (8|M0) r2.0<1>:d r4.0<8;8,1>:d r5.0<8;8,1>:d", "only direct general",
     .change = IMMEDIATE},
    {"math.iqot (8|M0) r2.0<1>:d r4.0<8;8,1>:d r5.0<8;8,1>:ud", "signed and unsigned",
     .change = NONE},
    {"f32to16 (8|M0) r2.0<2>:w r4.0<8;8,1>:d", "takes floats", .change = NONE},
    {"f16to32 (8|M0) r2.0<1>:f r4.0<8;8,1>:d", "takes words", .change = NONE},
    {"mov (8|M0) r2.0<1>:f r4.0<8;8,1>:f", "no half type", .change = HALF},
    {"mov (4|M0) r2.0<1>:df r4.0<4;4,1>:df", "no 64-bit types", .change = NONE},
};

static void apply(enum change change, struct gen_instruction *instruction) {
  instruction->jump += change == FAR ? (256 << 10) + GEN_NATIVE_SIZE : 0;
  instruction->predicate |= change == PREDICATE;
  instruction->no_mask &= change != MASKED;
  instruction->saturate |= change == SATURATE;
  instruction->writes_accumulator &= change != NOT_IMPLIED;
  if (change == ACCUMULATOR) {
    instruction->destination.file = GEN_FILE_ARCHITECTURE;
    instruction->destination.number = GEN_ARF_ACCUMULATOR;
  } else if (change == IMMEDIATE) {
    instruction->sources[1].file = GEN_FILE_IMMEDIATE;
  } else if (change == HALF) {
    instruction->sources[0].type = GEN_TYPE_HF;
  }
}

static void expect_rule(const char *target, const struct gen_instruction *instruction,
                        const char *expected) {
  const char *rule = gen_broken_rule(target_find(target), instruction);
  ck_assert_msg(expected ? rule && strstr(rule, expected) : !rule, "%s: %s", target,
                rule ? rule : "no rule");
}

START_TEST(names_the_rule) {
  struct context context;
  context_initialize(&context);
  struct text code = assemble_gen(&context, target_find("hsw"), violations[_i].text);
  struct gen_instruction instruction;
  ck_assert_pstr_eq(
      gen_decode(target_find("hsw"), (const uint8_t *)code.bytes, code.length, &instruction), NULL);
  if (violations[_i].change != NONE) {
    expect_rule("ivb", &instruction, NULL);
  }
  apply(violations[_i].change, &instruction);
  expect_rule("ivb", &instruction, violations[_i].rule);
  expect_rule("hsw", &instruction, violations[_i].is_lifted ? NULL : violations[_i].rule);
  context_release(&context);
}

static const struct {
  struct gen_message message;
  const char *rule;
} bad_messages[] = {
    {{GEN_MESSAGE_TYPED, .lane_count = 8, .component_mask = 15, .coordinate_count = 4,
      .is_write = true},
     "has a header"},
    {{GEN_MESSAGE_UNTYPED, .surface = GEN_SURFACE_STATELESS, .lane_count = 8, .component_mask = 1},
     "never stateless"},
    {{GEN_MESSAGE_UNTYPED, .lane_count = 8, .component_mask = 1, .is_a64 = true},
     "goes to a shared function"},
    {{GEN_MESSAGE_SAMPLER_FLUSH, .has_header = true}, "goes to a shared function"},
};

START_TEST(names_the_rule_of_a_message) {
  const char *target = _i % 2 ? "hsw" : "ivb";
  struct gen_instruction send = {.execution_size = 8,
                                 .destination = {GEN_FILE_GENERAL, .number = 20},
                                 .sources = {{GEN_FILE_GENERAL, .number = 2}}};
  gen_encode_message(target_find(target), &bad_messages[_i / 2].message, &send);
  expect_rule(target, &send, bad_messages[_i / 2].rule);
}

// jmpi's distance starts after it, and Ivy Bridge counts it in units of 8 bytes.
START_TEST(each_has_its_own_jump_unit) {
  const struct gen_instruction jump = {GEN_JMPI, 1, .no_mask = true, .jump = -48};
  int32_t words[4];
  gen_encode(target_find("ivb"), &jump, (uint8_t *)words);
  ck_assert_int_eq(words[3], -8);
  gen_encode(target_find("hsw"), &jump, (uint8_t *)words);
  ck_assert_int_eq(words[3], -64);
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, names_the_rule, 0, ARRAY_LENGTH(violations));
  tcase_add_loop_test(tests, names_the_rule_of_a_message, 0, 2 * ARRAY_LENGTH(bad_messages));
  tcase_add_test(tests, each_has_its_own_jump_unit);
}

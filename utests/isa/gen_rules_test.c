// Each hardware rule, with an instruction that breaks it.
#include "isa/gen/message.h"
#include "support/bits.h"
#include "utests/isa/gen_assembler.h"
#include "utests/suite.h"

static struct context context;

static void set_up(void) {
  context_initialize(&context);
}

static void tear_down(void) {
  context_release(&context);
}

struct violation {
  const char *text;
  const char *rule;
};

static const struct violation violations[] = {
    {"illegal\nnop", "illegal opcode"},
    {"mov (16|M8) r1.0<1>:d 0:d", "first channel"},
    {"(f0.1) mov (16|M16) r1.0<1>:d 0:d", "upper half of a flag"},
    {"mov (32|M0) r1.0<1>:d 0:d", "at most two registers"},
    {"mov (16|M0) r1.0<1>:d r4.0<8;4,2>:d", "at most two registers"},
    {"mov (16|M0) r127.0<1>:d 0:d", "within the register file"},
    {"mov (8|M0) r1.0<1>:d r4.1<8;8,1>:d", "row of a region"},
    {"mov (4|M0) r1.0<1>:d r4.0<8;8,1>:d", "width is at most"},
    {"mov (8|M0) r1.0<1>:d r4.0<1;1,1>:d", "width 1 has"},
    {"mov (8|M0) r1.0<1>:d r4.0<4;8,1>:d", "one row"},
    {"mov (1|M0) r1.0<1>:d r4.0<1;1,0>:d", "one element"},
    {"mov (8|M0) r1.0<1>:d r4.0<0;4,0>:d", "strides of 0 has"},
    {"mov (16|M0) r1.0<1>:d r[a0.1]<1,0>:d", "16 addresses"},
    {"mov (8|M0) r1.0<1>:w r4.0<8;8,1>:d", "is strided"},
    {"add (8|M0) r1.0<1>:b r4.0<8;8,1>:b 1:w", "is strided"},
    {"mov (8|M0) r1.1<2>:w r4.0<8;8,1>:d", "is aligned to that"},
    {"mov (8|M0) r1.1<1>:w 0x76543210:v", "vector immediate"},
    {"add (4|M0) r1.0<1>:d r4.0<0;1,0>:d 0x0c080400:uv", "the other source is as wide"},
    {"mov (8|M0) r1.0<1>:d null<8;8,1>:d", "null register"},
    {"add (8|M0) r1.0<1>:f r2.0<8;8,1>:f r3.0<8;8,1>:d", "all integers or all floats"},
    {"add (4|M0) r1.0<1>:df r2.0<4;4,1>:df r3.0<4;4,1>:f", "all doubles"},
    {"mov (8|M0) r1.0<1>:q r4.0<8;8,1>:b", "do not convert directly"},
    {"mov (4|M0) r1.0<4>:hf r4.0<4;4,1>:df", "do not convert directly"},
    {"mov (8|M0) r1.0<1>:hf r4.0<8;8,1>:w", "half and integer"},
    {"mov (8|M0) r1.2<1>:hf r4.0<8;8,1>:f", "packed half"},
    {"add (16|M0) r1.0<1>:f r4.0<8;8,1>:f r6.0<8;8,1>:hf", "mixed float"},
    {"mul (8|M0) r1.0<1>:q r4.0<4;4,1>:q r6.0<8;8,1>:d", "no 64-bit integer"},
    {"mul (8|M0) r1.0<1>:d r4.0<8;8,1>:w r6.0<8;8,1>:d", "dword is the first"},
    {"mad (8|M0) r1.0<1>:d r2.0<2;1>:d r3.0<2;1>:d r4.0<1>:d", "only floats"},
    {"mad (4|M0) r1.0<1>:df r2.0<0;0>:df r3.0<2;1>:df r4.0<1>:df", "replicate a double"},
    {"mad (8|M0) r1.0<1>:f r2.1<2;1>:f r4.0<2;1>:f r5.0<1>:f", "16-byte aligned"},
    {"rndd (4|M0) r1.0<1>:df r2.0<4;4,1>:df", "no doubles"},
    {"shl (8|M0) r1.0<1>:f r2.0<8;8,1>:f r3.0<8;8,1>:f", "only integers"},
    {"bfrev (8|M0) r1.0<1>:uw r2.0<8;8,1>:uw", "only dwords"},
    {"cmp (8|M0) r1.0<1>:d r2.0<8;8,1>:d 0:d", "needs a condition"},
    {"(f0.0) sel (8|M0) (lt)f0.0 r1.0<1>:d r2.0<8;8,1>:d 0:d", "not both"},
    {"math.inv (8|M0) r1.0<1>:d r2.0<8;8,1>:d", "other math takes floats"},
    {"math.inv (4|M0) r1.0<1>:df r2.0<4;4,1>:df", "only invm"},
    {"math.iqot (16|M0) r1.0<1>:d r4.0<8;8,1>:d r6.0<8;8,1>:d", "at most 8 channels"},
    {"math.iqot (8|M0) r1.0<1>:d r4.0<2;1,0>:d r6.0<0;1,0>:d", "the destination's stride"},
    {"(W) send (8|M0) null r111 0x27 0x02000010 {EOT}", "r112 to r127"},
    {"sends (16|M0) null r20 r21 0x8C 0x04025E00", "must not overlap"},
    {"sends (16|M0) null r20 null 0x8C 0x04025E00", "in general registers"},
    {"send (16|M0) r127 r20 0xC 0x04205E00", "within the register file"},
    {"send (16|M0) r126 r125 0xC 0x04205E00", "must not reach r127"},
    {"send (16|M0) r10 r20 0xC 0x02205E00", "lengths are those"},
    {"send (8|M0) r10 r20 0x0 0x02100000", "goes to a shared function"},
    {"(W) send (8|M0) r10 r20 0xA 0x02100200", "has a header"},
    {"(W) send (8|M0) r10 r20 0xA 0x021802FE", "no block messages"},
};

static const struct violation gen12_violations[] = {
    {"mov (4|M0) r1.0<1>:q r4.0<4;4,1>:d", "no 64-bit types"},
    {"mov (4|M0) r1.0<2>:f r4.0<4;4,1>:df", "no 64-bit types"},
    {"add (8|M0) r1.0<1>:w r2.0<8;8,1>:w r3.0<8;8,1>:b", "may be bytes"},
    {"mul (8|M0) r1.0<1>:d r2.0<8;8,1>:d r3.0<8;8,1>:d", "at most 16 bits"},
    {"mad (8|M0) r1.0<1>:d r2.0<8;1>:d r3.0<8;1>:d r4.0<1>:d", "at most 16 bits"},
    {"mul (8|M0) r1.0<1>:d r2.0<8;8,1>:d -r3.0<8;8,1>:w", "takes no modifier"},
    {"mad (8|M0) r1.0<1>:f r2.1<8;1>:f r4.0<8;1>:f r5.0<1>:f", "row of a region"},
    {"mad (16|M0) r1.0<1>:f r2.0<8;1>:f r4.0<8;1>:f r127.0<1>:f", "within the register file"},
    {"rol (8|M0) r1.0<1>:ud r2.0<8;8,1>:uw 1:uw", "a rotation"},
    {"math.inv (8|M0) r1.0<1>:f r2.0<8;8,1>:f", "sets a token"},
    {"send.dc1 (16|M0) r10 r2 null 0x0 0x04205E00 {@1}", "sets a token"},
    {"send.dc1 (16|M0) null r20 r21 0x80 0x04025E00 {$1}", "must not overlap"},
};

static void expect_violation(const struct target *target, struct violation violation) {
  struct text code = assemble_gen(&context, target, violation.text);
  ck_assert(!gen_check(&context, target, "k", (const uint8_t *)code.bytes, code.length));
  const char *log = context_messages(&context);
  ck_assert_msg(strstr(log, "kernel 'k', offset 0: '") && strstr(log, violation.rule), "%s", log);
}

START_TEST(names_the_instruction_and_the_rule) {
  expect_violation(target_find("skl"), violations[_i]);
}

START_TEST(names_the_gen12_instruction_and_the_rule) {
  expect_violation(target_find("tgllp"), gen12_violations[_i]);
}

#define VECTOR_OF(name)                                                                            \
  {GEN_FILE_GENERAL, GEN_TYPE_##name, .number = 4, .vertical_stride = 4, .width = 4, .stride = 1}

// The assembler refuses these.
static const struct {
  struct gen_instruction instruction;
  const char *rule;
} unwritable[] = {
    {{GEN_ADD, 4, .destination = VECTOR_OF(D),
      .sources = {{.file = GEN_FILE_IMMEDIATE}, VECTOR_OF(D)}},
     "only the last"},
    {{GEN_ADD, 4, .destination = VECTOR_OF(Q),
      .sources = {VECTOR_OF(Q), {GEN_FILE_IMMEDIATE, .type = GEN_TYPE_Q}}},
     "leaves no room"},
    {{GEN_ADD, 4, .destination = VECTOR_OF(D),
      .sources = {VECTOR_OF(D), {.number = GEN_ARF_ACCUMULATOR, .width = 1}}},
     "accumulator"},
    {{GEN_ADD, 4, .destination = VECTOR_OF(D),
      .sources = {VECTOR_OF(D),
                  {GEN_FILE_INDIRECT, .vertical_stride = GEN_STRIDE_PER_ROW, .width = 1}}},
     "for each row"},
    {{GEN_NOT, 4, .destination = VECTOR_OF(D),
      .sources = {{GEN_FILE_GENERAL, .width = 1, .absolute = true}}},
     "no absolute"},
    {{GEN_MOV, 4, .destination = VECTOR_OF(D),
      .sources = {{GEN_FILE_GENERAL, .offset = 2, .width = 1}}},
     "aligned to its type"},
    {{GEN_MOV, 4, .destination = {.file = GEN_FILE_GENERAL}, .sources = {VECTOR_OF(D)}},
     "stride is not 0"},
    {{GEN_NOT, 4, .saturate = true, .destination = VECTOR_OF(D), .sources = {VECTOR_OF(D)}},
     "do not saturate"},
};

START_TEST(names_the_rule) {
  const char *rule = gen_broken_rule(target_find("skl"), &unwritable[_i].instruction);
  ck_assert_msg(rule && strstr(rule, unwritable[_i].rule), "%s", rule ? rule : "no rule");
}

#define FLOATS VECTOR_OF(F)

static const struct {
  struct gen_instruction instruction;
  const char *rule;
} gen12_unwritable[] = {
    {{GEN_LRP, 4, .destination = FLOATS, .sources = {FLOATS, FLOATS, FLOATS}},
     "lacks the instruction"},
    {{GEN_MATH, 4, .function = GEN_MATH_POW, .mark = {.use = GEN_TOKEN_SET}, .destination = FLOATS,
      .sources = {FLOATS, FLOATS}},
     "no fdiv, pow"},
    {{GEN_MAD, 1, .destination = {GEN_FILE_GENERAL, GEN_TYPE_F, .offset = 4, .stride = 1},
      .sources = {FLOATS, FLOATS, FLOATS}},
     "8-byte aligned"},
    {{GEN_MAD, 4, .destination = FLOATS,
      .sources = {FLOATS, FLOATS, {GEN_FILE_IMMEDIATE, .type = GEN_TYPE_F}}},
     "has 16 bits"},
    {{GEN_MAD, 4, .destination = FLOATS, .sources = {VECTOR_OF(D), FLOATS, FLOATS}},
     "all integers or all floats"},
    {{GEN_MAD, 4, .destination = FLOATS,
      .sources = {FLOATS, FLOATS, {.type = GEN_TYPE_F, .number = GEN_ARF_ACCUMULATOR, .width = 1}}},
     "if not the last"},
    {{GEN_MAD, 4, .destination = FLOATS,
      .sources = {{GEN_FILE_GENERAL, GEN_TYPE_F, .width = 2, .stride = 1}, FLOATS, FLOATS}},
     "has one stride"},
    {{GEN_ROL, 4, .destination = VECTOR_OF(D),
      .sources = {VECTOR_OF(D), {GEN_FILE_GENERAL, .width = 1, .negate = true}}},
     "takes no modifiers"},
    {{GEN_NOP, 1, .mark = {.distance = 8}}, "at most 7"},
    {{GEN_NOP, 1, .mark = {.use = GEN_TOKEN_SET}}, "only a send or math"},
    {{GEN_NOP, 1, .mark = {.distance = 1, .use = GEN_TOKEN_SOURCE}}, "has no distance"},
};

START_TEST(names_the_gen12_rule) {
  const char *rule = gen_broken_rule(target_find("tgllp"), &gen12_unwritable[_i].instruction);
  ck_assert_msg(rule && strstr(rule, gen12_unwritable[_i].rule), "%s", rule ? rule : "no rule");
}

#define GENERAL(name, ...) {GEN_FILE_GENERAL, GEN_TYPE_##name, __VA_ARGS__}
#define LITERAL(name, bits) {GEN_FILE_IMMEDIATE, GEN_TYPE_##name, .immediate = (bits)}

static const struct {
  const char *target;
  enum gen_opcode opcode;
  struct gen_operand fitting, misfit; // as the last source
} misfits[] = {
    {"skl", GEN_MOV, GENERAL(F, .number = 127), GENERAL(F, .number = 128)},
    {"skl", GEN_MOV, GENERAL(B, .offset = 31), GENERAL(B, .offset = 32)},
    {"skl", GEN_MOV, GENERAL(B, .stride = 4), GENERAL(B, .stride = 8)},
    {"skl", GEN_MOV, GENERAL(B, .vertical_stride = 2), GENERAL(B, .vertical_stride = 6)},
    {"skl", GEN_MOV, GENERAL(B, .width = 2), GENERAL(B, .width = 3)},
    {"skl", GEN_MOV, LITERAL(UW, 0xffff), LITERAL(UW, 0x10000)},
    {"skl", GEN_MOV, LITERAL(UD, UINT32_MAX), LITERAL(UD, UINT64_MAX)},
    {"skl", GEN_MOV, LITERAL(W, 1), LITERAL(B, 1)},
    {"skl",
     GEN_MOV,
     {GEN_FILE_INDIRECT, .address_offset = -512},
     {GEN_FILE_INDIRECT, .address_offset = 512}},
    {"skl", GEN_MAD, FLOATS, LITERAL(F, 0)},
    {"skl", GEN_MAD, GENERAL(F, .width = 1), GENERAL(F, .width = 1, .vertical_stride = 2)},
    {"hsw", GEN_MOV, GENERAL(F, .width = 1), GENERAL(HF, .width = 1)},
    {"tgllp", GEN_MAD, LITERAL(HF, 0), LITERAL(F, 0)},
    {"tgllp", GEN_MOV, LITERAL(D, 0), LITERAL(Q, 0)},
};

START_TEST(encodes_only_what_fits) {
  const struct target *target = target_find(misfits[_i].target);
  struct gen_instruction instruction = {misfits[_i].opcode, 4, .destination = FLOATS,
                                        .sources = {FLOATS, FLOATS, FLOATS}};
  struct gen_operand *last = &instruction.sources[gen_source_count(&instruction) - 1];
  uint8_t bytes[GEN_NATIVE_SIZE];
  *last = misfits[_i].fitting;
  ck_assert_uint_eq(gen_encode(target, &instruction, bytes), GEN_NATIVE_SIZE);
  *last = misfits[_i].misfit;
  ck_assert_uint_eq(gen_encode(target, &instruction, bytes), 0);
}

START_TEST(accepts_legal_code_and_its_padding) {
  struct text code = assemble_gen(&context, target_find("skl"),
                                  "mov (16|M16) r1.0<2>:w r4.0<8;8,1>:d\n"
                                  "mov (32|M0) r1.0<1>:ub r4.0<16;16,1>:b\n"
                                  "mov (1|M0) r1.1<1>:hf r4.0<0;1,0>:f\n"
                                  "mul (8|M8) r1.0<1>:q r4.0<8;8,1>:d r5.1<0;1,0>:d\n"
                                  "smov (16|M0) r[a0.0]<1>:f r16.0<0;1,0>:f 0x1:uw\n"
                                  "xor (8|M0) r4.0<1>:q r4.0<4;4,1>:q r25.0<2;1,0>:ub\n"
                                  "not (8|M0) r14.0<1>:q r6.0<8;8,1>:ub\n"
                                  "sends (16|M0) null r20 r22 0x8C 0x04025E00\n"
                                  "(W) send (8|M0) null r112 0x27 0x02000010 {EOT}\n");
  text_append_zeros(&code, 128);
  ck_assert_msg(
      gen_check(&context, target_find("skl"), "k", (const uint8_t *)code.bytes, code.length), "%s",
      context_messages(&context));
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_loop_test(tests, names_the_instruction_and_the_rule, 0, ARRAY_LENGTH(violations));
  tcase_add_loop_test(tests, names_the_rule, 0, ARRAY_LENGTH(unwritable));
  tcase_add_loop_test(tests, names_the_gen12_instruction_and_the_rule, 0,
                      ARRAY_LENGTH(gen12_violations));
  tcase_add_loop_test(tests, names_the_gen12_rule, 0, ARRAY_LENGTH(gen12_unwritable));
  tcase_add_loop_test(tests, encodes_only_what_fits, 0, ARRAY_LENGTH(misfits));
  tcase_add_test(tests, accepts_legal_code_and_its_padding);
}

#include "utests/suite.h"

#include <cruller.h>
#include <string.h>

static void expect(struct cru_check check, enum cru_status status, const char *message) {
  const struct cru_verdict *verdict = cru_check(&check);
  ck_assert_int_eq(verdict->status, status);
  ck_assert_msg(*message ? strstr(verdict->log, message) != NULL : !*verdict->log, "%s",
                verdict->log);
  cru_free_verdict(verdict);
}

START_TEST(a_verdict_names_the_instruction_and_the_rule) {
  static const uint32_t words[] = {0xd1010000, 0x00000401};
  struct cru_bytes code = {.data = words, .size = sizeof words};
  expect((struct cru_check){.binary = code, .target = "gfx900"}, CRU_BAD_INPUT,
         "'v_add_f32_e64 v0, s1, s2': the constant bus");
  expect((struct cru_check){.binary = code, .target = "gfx9"}, CRU_BAD_USAGE, "unknown target");
  expect((struct cru_check){0}, CRU_BAD_USAGE, "no binary");
}

// Each byte in turn is changed, in a binary that is right as it stands.
START_TEST(damage_does_no_harm) {
  static const char source[] = "kernel void k(global int *p) { p[get_local_id(0)] += 1; }";
  const struct cru_program *program = cru_compile(&(struct cru_build){
      .target = _i ? "gfx1100" : "tgllp",
      .inputs = &(struct cru_file){.name = "k.cl", .contents = {source, sizeof source - 1}},
      .input_count = 1});
  expect((struct cru_check){.binary = program->binary}, CRU_SUCCESS, "");
  uint8_t bytes[16384];
  ck_assert_uint_le(program->binary.size, sizeof bytes);
  memcpy(bytes, program->binary.data, program->binary.size);
  for (size_t index = 0; index < program->binary.size; index++) {
    uint8_t change = index * 37 | 1;
    bytes[index] ^= change;
    const struct cru_verdict *verdict =
        cru_check(&(struct cru_check){.binary = {bytes, program->binary.size}});
    ck_assert_msg(verdict->status <= CRU_BAD_INPUT, "byte %zu: %s", index, verdict->log);
    cru_free_verdict(verdict);
    bytes[index] ^= change;
  }
  cru_free_program(program);
}

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_verdict_names_the_instruction_and_the_rule);
  tcase_add_loop_test(tests, damage_does_no_harm, 0, 2);
}

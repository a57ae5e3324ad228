// The Gen codec, printer and rules on code that ocloc made.
#include "isa/gen/instruction.h"
#include "object/program.h"
#include "support/bits.h"
#include "utests/isa/gen_assembler.h"
#include "utests/sim/ocloc.h"
#include "utests/suite.h"

static const char source[] =
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "#ifndef cl_khr_fp64\n#define double float\n#endif\n"
    "kernel void k(global long *l, global double *d, global half *h, global uchar *c, local int "
    "*s) {\n"
    "  int i = get_global_id(0), table[8];\n"
    "  for (int j = 0; j < 8; j++) table[c[j] & 7] = j * c[i];\n"
    "  while (l[i] > 1) { l[i] = l[i] * l[0] / (c[i] + 1); if (l[i] == 5) goto end; }\n"
    "  d[i] = sqrt(d[i]) / d[0] + sin((float)h[i]);\n"
    "  atomic_add(s + c[i], table[i & 7]);\n"
    "end:\n"
    "  barrier(CLK_GLOBAL_MEM_FENCE);\n"
    "  h[i] *= s[i];\n"
    "}\n";

static const char *const devices[] = {"skl", "tgllp"};
static const char *const options[] = {"", "-cl-intel-greater-than-4GB-buffer-required"};

START_TEST(comes_back_the_same) {
  struct context context;
  context_initialize(&context);
  struct text binary = ocloc_compile(&context, devices[_i / 2], source, options[_i % 2]);
  const struct object_program *program = object_read(&context, binary.bytes, binary.length);
  const struct object_kernel *kernel = &program->kernels.items[0];
  const uint8_t *code = program->segments.items[kernel->code_segment].bytes + kernel->code_offset;
  ck_assert_msg(gen_check(&context, program->target, "k", code, kernel->code_size), "%s",
                context_messages(&context));

  size_t size = 0;
  while (size < gen_unpadded_size(code, kernel->code_size)) {
    struct gen_instruction instruction;
    uint8_t bytes[GEN_NATIVE_SIZE];
    ck_assert_pstr_eq(
        gen_decode(program->target, code + size, kernel->code_size - size, &instruction), NULL);
    unsigned length = gen_encode(program->target, &instruction, bytes);
    ck_assert_mem_eq(bytes, code + size, length);
    size += length;
  }
  ck_assert_uint_gt(size, 2000);

  struct text text = {.arena = &context.arena};
  gen_disassemble(&context, program->target, code, kernel->code_size, &text);
  struct text again = assemble_gen(&context, program->target, text.bytes);
  ck_assert_uint_eq(again.length, size);
  ck_assert_mem_eq(again.bytes, code, size);
  context_release(&context);
}

static const char *const parts[] = {"kbl", "aml", "cfl",   "whl",   "cml",   "apl", "bxt",
                                    "glk", "rkl", "adl-s", "adl-p", "adl-n", "dg1"};

START_TEST(a_part_has_the_code_that_ocloc_gives_it) {
  struct context context;
  context_initialize(&context);
  struct text binary =
      ocloc_compile(&context, parts[_i], "kernel void k(global int *p) { *p = 1; }", "");
  const struct object_program *program = object_read(&context, binary.bytes, binary.length);
  const struct target *part = target_find(parts[_i]);
  ck_assert(target_shares_binaries(program->target, part));
  const struct object_kernel *kernel = &program->kernels.items[0];
  const uint8_t *code = program->segments.items[kernel->code_segment].bytes + kernel->code_offset;
  ck_assert_msg(gen_check(&context, part, "k", code, kernel->code_size), "%s",
                context_messages(&context));
  for (size_t index = 0; index < target_count(); index++) {
    ck_assert_ptr_ne(target_at(index), part);
  }
  context_release(&context);
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, comes_back_the_same, 0, 2 * ARRAY_LENGTH(devices));
  tcase_add_loop_test(tests, a_part_has_the_code_that_ocloc_gives_it, 0, ARRAY_LENGTH(parts));
}

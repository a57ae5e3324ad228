// The Gen codec, printer and rules on code that ocloc made.
#include "isa/gen/instruction.h"
#include "object/program.h"
#include "utests/isa/gen_assembler.h"
#include "utests/sim/ocloc.h"
#include "utests/suite.h"

static const char source[] =
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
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

static const char *const options[] = {"", "-cl-intel-greater-than-4GB-buffer-required"};

START_TEST(comes_back_the_same) {
  struct context context;
  context_initialize(&context);
  struct text binary = ocloc_compile(&context, source, options[_i]);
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
  struct text again = assemble_gen(&context, text.bytes);
  ck_assert_uint_eq(again.length, size);
  ck_assert_mem_eq(again.bytes, code, size);
  context_release(&context);
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, comes_back_the_same, 0, 2);
}

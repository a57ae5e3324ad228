// What the front end records, beyond what a program computes.
#include "ir/print.h"
#include "utests/llvm_bridge/compile.h"
#include "utests/suite.h"

#include <pthread.h>

static const char *text_of(struct context *context, const struct ir_module *module) {
  struct text text = {.arena = &context->arena};
  ir_print_module(&text, module, IR_WITH_LOCATIONS);
  return text_string(&text);
}

#define KERNEL(body) "kernel void k(global float *p, int n) {\n" body "\n}\n"

static const struct text_test {
  struct compilation compilation;
  const char *contains;
  const char *lacks;
} texts[] = {
    {{.source = KERNEL("float sum = 0; for (int i = 0; i < n; i++) sum += i; *p = sum;")},
     "phi",
     "private"},
    {{.source = KERNEL("int a[4] = {0}; a[n] = 1; *p = a[1];")}, "store private", "generic"},
    {{.source = KERNEL("{ int table[4]; table[n] = 1; }")}, "table", "variable"},
    {{.source = KERNEL("*p = n + 1;")}, "no_signed_wrap", "no_unsigned_wrap"},
    {{.source = KERNEL("*p = p[1] / p[2];")}, "relaxed", "approximate"},
    {{.source = KERNEL("*p = sqrt(p[1] / p[2]);"),
      .options = {"-cl-fp32-correctly-rounded-divide-sqrt"}},
     "square_root",
     "relaxed"},
    {{.source = KERNEL("*p = p[1] / p[2];"), .options = {"-cl-fast-relaxed-math"}},
     "approximate",
     "call"},
    {{.source = KERNEL("*p = p[1] * p[2] + p[3];")}, "fused_multiply_add", "float_add"},
    {{.source = "#pragma OPENCL FP_CONTRACT OFF\n" KERNEL("*p = p[1] * p[2] + p[3];")},
     "float_add",
     "contract"},
    {{.source = KERNEL("  *p = exp(p[1]);")}, "at 0:2:8", "call"},
    {{.source = KERNEL("vstore3(vload3(n, p), 1, p);")}, "load.32x3 global", "call"},
    {{.source = "float used(void) { return 1; } float unused(void) { return 2; }"
                "constant int unused_table[] = {1};" KERNEL("*p = used();")},
     "@used",
     "unused"},
};

START_TEST(the_text_has_what_the_source_says) {
  struct context context;
  const char *text = text_of(&context, compile(&context, &texts[_i].compilation));
  ck_assert_msg(strstr(text, texts[_i].contains) && !strstr(text, texts[_i].lacks), "%.3000s",
                text);
  context_release(&context);
}
END_TEST

static const struct {
  const char *pragma;
  uint16_t unroll;
} pragmas[] = {{"-DP=\"unroll\"", IR_UNROLL_FULLY},
               {"-DP=\"unroll 4\"", 4},
               {"-DP=\"unroll 1\"", IR_UNROLL_NEVER},
               {"-DP=\"nounroll\"", IR_UNROLL_NEVER}};

START_TEST(unroll_pragmas_reach_the_header) {
  struct context context;
  struct ir_module *module = compile(
      &context,
      &(struct compilation){.source = KERNEL("_Pragma(P) for (int i = 0; i < n; i++) p[i] = 0;"
                                             "_Pragma(P) do p[n] = 1; while (--n);"
                                             "_Pragma(P) while (p[n]) if (p[n++] > 1) continue;"),
                            .options = {pragmas[_i].pragma}});
  unsigned headers = 0;
  IR_EACH_BLOCK (block, VECTOR_LAST(&module->functions)) {
    bool is_header = block->loop && block->loop->header == block;
    ck_assert_uint_eq(block->unroll, is_header ? pragmas[_i].unroll : IR_UNROLL_DEFAULT);
    headers += is_header;
  }
  ck_assert_uint_eq(headers, 3);
  context_release(&context);
}
END_TEST

START_TEST(kernels_describe_their_arguments) {
  struct context context;
  struct ir_module *module = compile(
      &context,
      &(struct compilation){
          .source = "typedef struct { char c; long l[3]; } S; typedef struct { global int *p; } P;"
                    "__attribute__((noinline)) void f(void) {}"
                    "kernel void first(void) { f(); }"
                    "kernel __attribute__((reqd_work_group_size(8, 4, 2)))"
                    "void second(global const int *restrict a, local float4 *b, S c, short3 d, P e)"
                    "{ first(); }",
          .options = {"-cl-std=CL2.0"}});
  ck_assert_uint_eq(module->functions.count, 4);
  ck_assert(module->functions.items[0]->is_noinline && !module->functions.items[1]->is_noinline);
  ck_assert_ptr_null(module->functions.items[1]->kernel);
  ck_assert_str_eq(module->functions.items[2]->name, "first");
  const struct ir_kernel *kernel = module->functions.items[3]->kernel;
  const struct ir_argument *arguments = kernel->arguments.items;
  ck_assert(kernel->required_size[0] == 8 && kernel->required_size[2] == 2);
  ck_assert(!kernel->has_uniform_groups);
  ck_assert(arguments[0].is_restrict && arguments[0].space == IR_SPACE_GLOBAL);
  ck_assert_str_eq(arguments[0].type_qualifiers, "restrict const");
  ck_assert(arguments[1].space == IR_SPACE_LOCAL && arguments[1].pointee_alignment == 16);
  ck_assert(arguments[2].size == 32 && arguments[2].alignment == 8);
  ck_assert_str_eq(arguments[3].type_name, "short3");
  ck_assert(arguments[3].size == 8 && arguments[3].alignment == 8);
  ck_assert(arguments[4].kind == IR_ARGUMENT_VALUE && arguments[4].size == 8);
  context_release(&context);
}
END_TEST

enum { THREAD_COUNT = 4, SMALL_STACK = 64 << 10, TERM_COUNT = 50000 };

struct worker {
  const char *source;
  struct context context;
  const char *text;
};

static void *work(void *data) {
  struct worker *worker = data;
  struct ir_module *module =
      try_compile(&worker->context, &(struct compilation){.source = worker->source});
  worker->text = module ? text_of(&worker->context, module) : NULL;
  return NULL;
}

START_TEST(threads_with_small_stacks_compile_deep_programs_alike) {
  struct context context;
  context_initialize(&context);
  struct text source = {.arena = &context.arena};
  text_append_string(&source, "kernel void k(global float *p, float x) { *p = sin(x)");
  for (unsigned term = 0; term < TERM_COUNT; term++) {
    text_append_string(&source, " + x");
  }
  text_append_string(&source, "; }");
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, SMALL_STACK);
  pthread_t threads[THREAD_COUNT];
  struct worker workers[THREAD_COUNT];
  for (unsigned index = 0; index < THREAD_COUNT; index++) {
    workers[index].source = source.bytes;
    ck_assert_int_eq(pthread_create(&threads[index], &attributes, work, &workers[index]), 0);
  }
  for (unsigned index = 0; index < THREAD_COUNT; index++) {
    pthread_join(threads[index], NULL);
    ck_assert_str_eq(context_messages(&workers[index].context), "");
    ck_assert(workers[index].text && strcmp(workers[index].text, workers[0].text) == 0);
  }
  for (unsigned index = 0; index < THREAD_COUNT; index++) {
    context_release(&workers[index].context);
  }
  context_release(&context);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, the_text_has_what_the_source_says, 0, ARRAY_LENGTH(texts));
  tcase_add_loop_test(tests, unroll_pragmas_reach_the_header, 0, ARRAY_LENGTH(pragmas));
  tcase_add_test(tests, kernels_describe_their_arguments);
  tcase_add_test(tests, threads_with_small_stacks_compile_deep_programs_alike);
}

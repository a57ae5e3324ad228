#include "utests/llvm_bridge/compile.h"
#include "utests/suite.h"

#include <malloc.h>

#define KERNEL(body) "kernel void k(global int *p) {\n" body "\n}\n"

static const struct message_test {
  struct compilation compilation;
  enum status status;
  const char *message;
} messages[] = {
    {{.source = KERNEL("*p = 1 +;")},
     STATUS_BAD_INPUT,
     "test.cl:2:9: error: expected expression\n    2 | *p = 1 +;\n      |         ^\n"},
    {{.source = KERNEL("int a; int a;")},
     STATUS_BAD_INPUT,
     "test.cl:2:5: note: previous definition"},
    {{.source = "int unused(void) { return nothing; }"}, STATUS_BAD_INPUT, "test.cl:1:27: error"},
    {{.source = "int f(int);\nint g(int x) { return f(x); }\nint f(int x) {\nreturn g(x); }" KERNEL(
          "*p = g(*p);")},
     STATUS_BAD_INPUT,
     "test.cl:4:8: error: recursion is not supported: this call to 'g'"},
    {{.source = KERNEL("k(p);")}, STATUS_BAD_INPUT, "test.cl:2:1: error: recursion"},
    {{.source = KERNEL("enum { AT = (size_t)&((int *)0)[1] };")},
     STATUS_BAD_INPUT,
     "test.cl:2:13: error: an offset from a null pointer is no integer constant"},
    {{.source = KERNEL("int4 v = 0;\nv.xyz.hi = 1;")},
     STATUS_BAD_INPUT,
     "test.cl:3:1: error: assigning to .hi or .odd of a swizzle of three"},
    {{.source = KERNEL("int4 v = 0;\n(v.wzy).odd.x++;")},
     STATUS_BAD_INPUT,
     "test.cl:3:1: error: assigning to .hi or .odd of a swizzle of three"},
    {{.source = "int f(int);" KERNEL("*p = f(1);")},
     STATUS_BAD_INPUT,
     "test.cl:2:6: error: undefined function 'f'"},
    {{.source = "__attribute__((overloadable)) int clamp(int);" KERNEL("*p = clamp(1);")},
     STATUS_BAD_INPUT,
     "test.cl:2:6: error: undefined function 'clamp'"},
    // A built-in's overloads are declared once, but follow the call and the extensions.
    {{.source = KERNEL("*p = abs(*p);\n*p = abs(p);")},
     STATUS_BAD_INPUT,
     "test.cl:3:6: note: candidate function"},
    {{.source =
          KERNEL("atom_add(p, 1);\n#undef cl_khr_global_int32_base_atomics\natom_add(p, 1);")},
     STATUS_BAD_INPUT,
     "test.cl:4:1: error: "},
    {{.source = "kernel void other(void);" KERNEL("other();")},
     STATUS_BAD_INPUT,
     "undefined function 'other'"},
    {{.source = "extern constant int table[];" KERNEL("*p = table[*p];")},
     STATUS_BAD_INPUT,
     "error: undefined variable 'table'"},
    {{.source = KERNEL("__asm__(\"s_nop 0\");")},
     STATUS_BAD_INPUT,
     "test.cl:2:1: error: inline assembly"},
    {{.source = KERNEL("*p = __gen_ocl_region(8, 1, 1, 1, *p);")},
     STATUS_BAD_INPUT,
     "test.cl:2:6: error: the offset of __gen_ocl_region must be 0 to 7, not 8"},
    {{.source = KERNEL("*p = __gen_ocl_region(0, -1, 1, 1, *p);")},
     STATUS_BAD_INPUT,
     "the vstride"},
    {{.source = KERNEL("*p = __gen_ocl_region(0, 1, 0, 1, *p);")}, STATUS_BAD_INPUT, "the width"},
    {{.source = KERNEL("*p = __gen_ocl_region(0, 1, 1, *p, *p);")},
     STATUS_BAD_INPUT,
     "the hstride of __gen_ocl_region must be a compile-time constant"},
    {{.source = KERNEL("local int a[1L << 32];\n*p = a[*p];")},
     STATUS_BAD_INPUT,
     "error: a variable of 17179869184 bytes is too large"},
    {{.source = KERNEL("char a[(1L << 32) + 4]; *p = a[*p];")}, STATUS_BAD_INPUT, "too large"},
    {{.source = KERNEL("_BitInt(100) a = *p; *p = a * a >> 70;")},
     STATUS_BAD_INPUT,
     "-bit integers are not supported"},
    {{.source = KERNEL("printf(\"%d %d\", 1);")},
     STATUS_BAD_INPUT,
     "test.cl:2:1: error: printf has fewer"},
    {{.source = "kernel void k(read_only pipe int in) {}", .options = {"-cl-std=CL2.0"}},
     STATUS_BAD_INPUT,
     "'in': pipes are not supported"},
    {{.source = "#line 70 \"other.cl\"\n" KERNEL("k(p);")},
     STATUS_BAD_INPUT,
     "other.cl:71:1: error"},
    {{.source = KERNEL("printf(\"%s\", (constant char *)(long)*p);")},
     STATUS_BAD_INPUT,
     "argument 2 of printf must be a string literal"},
    {{.source = "\x03\x02\x23\x07"}, STATUS_BAD_INPUT, "SPIR-V input is not supported"},
    {{.source = "BC\xc0\xde"}, STATUS_BAD_INPUT, "test.cl: error: bad LLVM module"},
    {{.source = "; ModuleID = 'x'\n"}, STATUS_BAD_INPUT, "not made by this compiler"},
    {{.source =
          "; ModuleID = 'x'\n!cruller = !{}\ndefine i32 @f() {\n%a = add i32 %a, 1\nret i32 %a }"},
     STATUS_BAD_INPUT,
     "bad LLVM module"},
    {{.source = "", .options = {"-load"}}, STATUS_BAD_USAGE, "unknown build option '-load'"},
    {{.source = "", .options = {"-I"}}, STATUS_BAD_USAGE, "'-I' needs a value"},
    {{.source = "", .options = {"-cl-std=CL9"}},
     STATUS_BAD_USAGE,
     "unknown language version 'CL9'"},
    {{.source = "", .options = {"-include", "absent.h"}},
     STATUS_BAD_INPUT,
     "'absent.h' file not found"},
    {{.source = KERNEL("*p = 0 < *p <= 4;")}, STATUS_SUCCESS, "test.cl:2:13: warning"},
    {{.source = KERNEL("global float *q = p; *q = 1;")},
     STATUS_SUCCESS,
     "warning: incompatible pointer"},
    {{.source = KERNEL("*p = 0 < *p <= 4;"), .options = {"-Werror"}},
     STATUS_BAD_INPUT,
     "2:13: error"},
    {{.source = "#warning V\n#if V == 3 && !defined W\n#error three\n#endif",
      .options = {"-D", "V=3", "-DW", "-UW"}},
     STATUS_BAD_INPUT,
     "error: three"},
};

START_TEST(messages_name_the_cause_and_place) {
  const struct message_test *test = &messages[_i];
  struct context context;
  try_compile(&context, &test->compilation);
  ck_assert_msg(context.status == test->status && strstr(context_messages(&context), test->message),
                "status %d, and no \"%s\" in:\n%.1000s", context.status, test->message,
                context_messages(&context));
  context_release(&context);
}
END_TEST

static const struct compilation accepted[] = {
    {.source = ""},
    {.source = "static int f(void) { register int a = 1; return a; }",
     .options = {"-cl-std=CL1.1"}},
    {.source = KERNEL("*p = abs(*p);"), .options = {"-cl-std=CL1.0"}},
    {.source = KERNEL("*p = atomic_inc(p);"),
     .options = {"-cl-std=CL1.1", "-Wall", "-Wextra", "-pedantic"}},
    {.source = KERNEL("*p = 0 < *p <= 4;"), .options = {"-w"}},
    {.source = "inline int f(int x) { return x; }" KERNEL("*p = f(*p);")},
    {.source = "int f(int); int unreached(int x) { return unreached(f(x)); }" KERNEL("")},
    {.source = "#pragma clang __debug crash\n"},
    {.source = "#if defined __AMDGCN__ || defined __AMD__ || !__IMAGE_SUPPORT__\n#error\n#endif"},
    {.source = "#if defined __opencl_c_pipes || defined __opencl_c_device_enqueue || "
               "!cl_khr_depth_images\n#error\n#endif",
     .options = {"-cl-std=CL2.0"}},
    {.source = "#if !__opencl_c_generic_address_space || !__opencl_c_fp64 || !cl_khr_fp16 || "
               "!__FAST_RELAXED_MATH__\n#error\n#endif",
     .options = {"-cl-std=CL3.0", "-cl-fast-relaxed-math"}},
};

START_TEST(good_programs_compile_in_silence) {
  struct context context;
  compile(&context, &accepted[_i]);
  ck_assert_str_eq(context_messages(&context), "");
  context_release(&context);
}
END_TEST

START_TEST(a_target_without_doubles_refuses_them) {
  struct target target = *target_find("tgllp");
  struct context context;
  ck_assert(!bridge_offers(&target, "cl_khr_fp64") && bridge_offers(&target, "cl_khr_fp16"));
  compile(&context,
          &(struct compilation){.source = KERNEL("*p = tgamma(sin(*p * 0.5)) + exp(*p * 1.f);"),
                                .target = &target});
  context_release(&context);
  ck_assert(!try_compile(&context, &(struct compilation){.source = KERNEL("double d = *p; *p = d;"),
                                                         .target = &target}));
  ck_assert_ptr_nonnull(strstr(context_messages(&context), "test.cl:2:1: error"));
  context_release(&context);
}
END_TEST

// A leak shows in every round. The allocator's own caches make some rounds grow too.
START_TEST(neither_success_nor_failure_leaks) {
  enum { ROUNDS = 6, SLACK = 16 << 10 };
  int64_t least_growth = INT64_MAX;
  for (unsigned round = 0; round < ROUNDS; round++) {
    int64_t before = mallinfo2().uordblks;
    for (size_t index = 0; index < ARRAY_LENGTH(messages); index++) {
      struct context context;
      try_compile(&context, &messages[index].compilation);
      context_release(&context);
    }
    least_growth = MIN(least_growth, (int64_t)mallinfo2().uordblks - before);
  }
  ck_assert_int_le(least_growth, SLACK);
}
END_TEST

// No target may pass a test by withdrawing a feature.
static const struct {
  const char *target;
  bool has_double;
  bool has_64_bit_atomics;
} promises[] = {
    {.target = "skl", .has_double = true, .has_64_bit_atomics = true},
    {.target = "tgllp", .has_64_bit_atomics = true},
    {.target = "ivb"},
    {.target = "hsw"},
    {.target = "gfx900", .has_double = true, .has_64_bit_atomics = true},
    {.target = "gfx90a", .has_double = true, .has_64_bit_atomics = true},
    {.target = "gfx1030", .has_double = true, .has_64_bit_atomics = true},
    {.target = "gfx1100", .has_double = true, .has_64_bit_atomics = true},
};

START_TEST(each_target_offers_what_it_promises) {
  ck_assert_uint_eq(ARRAY_LENGTH(promises), target_count());
  static const char source[] =
      "#if !(__IMAGE_SUPPORT__ && __opencl_c_images && __opencl_c_int64 && __opencl_c_subgroups && "
      "cl_khr_subgroups && cl_khr_fp16 && __opencl_c_generic_address_space && "
      "cl_khr_global_int32_extended_atomics && "
      "cl_khr_local_int32_extended_atomics)\n#error\n#endif\n"
      "#if cl_khr_fp64 != DOUBLE || cl_khr_int64_extended_atomics != "
      "ATOMICS\n#error\n#endif\n" KERNEL("printf(\"%d\", *p);");
  struct context context;
  compile(&context,
          &(struct compilation){
              .source = source,
              .options = {"-cl-std=CL3.0", promises[_i].has_double ? "-DDOUBLE" : "-UDOUBLE",
                          promises[_i].has_64_bit_atomics ? "-DATOMICS" : "-UATOMICS"},
              .target = target_find(promises[_i].target)});
  context_release(&context);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, messages_name_the_cause_and_place, 0, ARRAY_LENGTH(messages));
  tcase_add_loop_test(tests, good_programs_compile_in_silence, 0, ARRAY_LENGTH(accepted));
  tcase_add_loop_test(tests, each_target_offers_what_it_promises, 0, ARRAY_LENGTH(promises));
  tcase_add_test(tests, neither_success_nor_failure_leaks);
  tcase_add_test(tests, a_target_without_doubles_refuses_them);
}

// What Gen code costs: the shape of the instructions that a construct becomes, and the SIMD width.
#include "api/compile.h"
#include "support/bits.h"
#include "utests/succeed.h"
#include "utests/suite.h"

static struct context context;

static void set_up(void) {
  context_initialize(&context);
}

static void tear_down(void) {
  context_release(&context);
}

struct job {
  const char *source;
  uint32_t simd_width;
  const char *target; // skl if NULL
  const char *option;
  bool is_binary;
  struct text assembly;
};

static void compile_job(struct context *job_context, void *data) {
  struct job *job = data;
  job->assembly = api_compile(
      job_context,
      &(struct api_build){.request = {.target = target_find(job->target ? job->target : "skl"),
                                      .name = "test.cl",
                                      .source = job->source,
                                      .source_length = strlen(job->source),
                                      .options = &job->option,
                                      .option_count = job->option != NULL},
                          .settings = {.simd_width = job->simd_width, .verifies = true},
                          .output = job->is_binary ? API_OUTPUT_BINARY : API_OUTPUT_ASSEMBLY});
}

static unsigned count_of(const char *text, const char *part) {
  unsigned count = 0;
  for (; (text = strstr(text, part)); text++) {
    count++;
  }
  return count;
}

static const char *kernel_around(const char *attributes, const char *body) {
  return arena_format(
      &context.arena,
      "%s kernel void k(global int *out, global int *in, global float *f, int n) {\n"
      "  int i = get_global_id(0), x = in[i];\n%s\n}\n",
      attributes, body);
}

static const char *assembly_for(const char *target, const char *source, uint32_t simd_width) {
  struct job job = {source, .simd_width = simd_width, .target = target};
  succeed(&context, compile_job, &job);
  return text_string(&job.assembly);
}

static const char *assembly_of(const char *source, uint32_t simd_width) {
  return assembly_for(NULL, source, simd_width);
}

// At SIMD16, the body has `part` exactly `count` times.
struct shape {
  const char *body;
  const char *part;
  unsigned count;
};

static const struct shape shapes[] = {
    {"out[i] = __gen_ocl_region(1, 2, 2, 0, x);", ".1<2;2,0>:d", 1},
    {"out[i] = __gen_ocl_region(0, 16, 8, 2, x, x + 1);", "<8;4,2>:d", 2},
    {"out[i] = __gen_ocl_rgather(x & 31, x, x + 1);", "r[a0.0,0]<1,0>", 1},
    {"out[i] = __gen_ocl_rgather(x & 31, x, x + 1);", "cmp", 0},
    {"if (__gen_ocl_any(x > 3)) out[i] = 1;", "f0.0.any16h) jmpi", 1},
    {"out[i] = __gen_ocl_all(x > 3);", "all16h", 1},
    {"out[i] = __gen_ocl_obread(in + i);", "(W) send (16|M0)", 1},
    {"__gen_ocl_obwrite(out + i, x);", "(W) sends (16|M0)", 1},
    {"int8 v = vload8(n, in); out[i] = x * v.s0 + v.s1 + v.s2 + v.s3 + v.s4 + v.s5 + v.s6 + v.s7;",
     "(W) send", 2},
    {"out[i] = x + n * n;", "(W) mul (1|M0)", 2},
    {"if (x > n && x < 100) out[i] = 1;", "(f0.0) cmp", 1},
    {"if (x & 4) out[i] = 1;", "cmp", 0},
    {"if (x & 4) out[i] = 1;", "join", 1},
    {"if (x < 0) return; out[i] = in[x];", "goto", 1},
    {"if (isnan(f[x])) out[i] = 1;", "cmp", 1},
    {"if (n & 4) out[i] = x;", "goto", 0},
    {"do x = in[x]; while (x > 0); out[i] = x;", "goto.b", 1},
    {"f[i] = fma(-f[x], fabs(f[i]), 2.0f);", "(abs)", 1},
    {"f[i] = fma(-f[x], fabs(f[i]), 2.0f);", "xor", 0},
    {"f[i] = clamp(f[i] * f[x], 0.0f, 1.0f);", "mul (16|M0) (sat)", 1},
    {"out[i] = in[x + n] + in[x - n];", ":q", 0},
    {"out[i] = in[x + n] + in[x - n];", "shl (16|", 2},
    {"out[i] = (x > n ? in : out)[x];", "5EFF", 1},
    {"out[i] = ((x >> 8) & 255) + n;", ".1<4;1,0>:ub", 1},
    {"f[i] = f[i] / f[x];", "math.fdiv", 1},
    {"out[i] = x;", "cr0", 0},
    {"out[i] = x; barrier(CLK_LOCAL_MEM_FENCE);", "0x0219E000", 0},
    {"out[i] = x; barrier(CLK_GLOBAL_MEM_FENCE);", "0x0219E000", 1},
};

static const struct shape gen12_shapes[] = {
    {"((global long *)out)[i] = ((global long *)in)[x] * n >> x;", "q ", 0},
    {"out[i] = mul_hi(x, n);", "mach (8|", 2},
    {"out[i] = x; barrier(CLK_LOCAL_MEM_FENCE);", "0x0219E0FE", 1},
    {"out[i] = x; barrier(CLK_LOCAL_MEM_FENCE);", "0x0219E000", 0},
    {"out[i] = x; barrier(CLK_GLOBAL_MEM_FENCE);", "0x0219E0FE", 0},
    {"out[i] = x; barrier(CLK_GLOBAL_MEM_FENCE);", "sync.bar", 1},
    {"out[i] = rotate(x, n);", "ror", 1},
    {"out[i] = x * (n & 0xfff);", "mach", 0},
    {"out[i] = in[n];", "f1.0", 0},
    {"if (x) out[i] = in[n];", "(W&f1.0.any16h) send", 1},
    {"if (x) out[i] = in[n];", "(~f0.0) goto", 1},
    {"if (x) out[i] = in[n];", "csel", 2},
};

static void check_shape(const char *target, struct shape shape) {
  const char *assembly = assembly_for(target, kernel_around("", shape.body), 16);
  ck_assert_msg(count_of(assembly, shape.part) == shape.count, "%s\n%.3000s", shape.part, assembly);
}

START_TEST(selects_the_cheap_form) {
  check_shape("skl", shapes[_i]);
}

START_TEST(selects_the_form_of_gen12) {
  check_shape("tgllp", gen12_shapes[_i]);
}

START_TEST(asks_for_unfused_units_only_to_jump) {
  const char *bodies[] = {"if (x) out[i] = n;", "if (n) out[i] = x;"};
  for (unsigned branches = 0; branches < 2; branches++) {
    struct job job = {kernel_around("", bodies[branches]), .target = "tgllp", .is_binary = true};
    ck_assert_int_eq(context_run(&context, compile_job, &job), STATUS_SUCCESS);
    static const char key[] = "require_disable_eufusion";
    ck_assert_int_eq(memmem(job.assembly.bytes, job.assembly.length, key, strlen(key)) != NULL,
                     branches);
  }
}

#define KEEP_ALIVE(count)                                                                          \
  "int v[" #count "]; volatile global int *p = in + x;\n"                                          \
  "_Pragma(\"unroll\") for (int k = 0; k < " #count "; k++) v[k] = p[k];\n"                        \
  "_Pragma(\"unroll\") for (int k = 0; k < " #count "; k++) p[0] = v[k];"

static const struct {
  const char *attributes;
  const char *body;
  uint32_t asked;
  const char *chosen;
} widths[] = {
    {"", KEEP_ALIVE(10), 0, "32 lanes"},
    {"", KEEP_ALIVE(40), 0, "16 lanes"},
    {"", KEEP_ALIVE(80), 0, " 8 lanes"},
    {"", KEEP_ALIVE(80), 32, "32 lanes"},
    {"", "while (x > 0) x = in[x]; out[i] = x;", 0, "32 lanes"},
    {"__attribute__((reqd_work_group_size(64, 1, 1)))",
     "local int a[2048]; a[x] = n; out[i] = a[n];", 0, "16 lanes"},
    {"", "int a[40000]; a[x] = n; out[i] = a[n];", 32, " 8 lanes"},
    {"", "__gen_ocl_force_simd8(); out[i] = x;", 32, " 8 lanes"},
    {"__attribute__((reqd_work_group_size(4, 2, 1)))", "out[i] = x;", 0, " 8 lanes"},
    {"__attribute__((intel_reqd_sub_group_size(16)))", KEEP_ALIVE(80), 8, "16 lanes"},
};

START_TEST(chooses_the_width) {
  const char *assembly =
      assembly_of(kernel_around(widths[_i].attributes, widths[_i].body), widths[_i].asked);
  ck_assert_msg(strstr(assembly, widths[_i].chosen), "%.80s", assembly);
}

static const struct {
  const char *attributes;
  const char *body;
  const char *message;
} refusals[] = {
    {"__attribute__((intel_reqd_sub_group_size(64)))", "",
     "sub-groups of 64, but Gen has 8, 16 and 32"},
    {"__attribute__((intel_reqd_sub_group_size(16)))", "__gen_ocl_force_simd8();",
     "need threads of 8"},
    {"__attribute__((intel_reqd_sub_group_size(32)))", "int a[40000]; a[x] = n; out[i] = a[n];",
     "do not fit a SIMD32 thread"},
    {"", "local long a[8192]; out[i] = atom_add(a + x, 1);", "no local memory for the lock"},
};

START_TEST(refuses_what_cannot_run) {
  struct job job = {.source = kernel_around(refusals[_i].attributes, refusals[_i].body)};
  ck_assert_int_eq(context_run(&context, compile_job, &job), STATUS_BAD_INPUT);
  const char *log = context_messages(&context);
  ck_assert_msg(strstr(log, "test.cl:1:") && strstr(log, refusals[_i].message), "%s", log);
}

START_TEST(large_buffers_keep_64_bit_addresses) {
  struct job job = {kernel_around("", "out[i] = x;"), 16,
                    .option = "-cl-intel-greater-than-4GB-buffer-required"};
  ck_assert_int_eq(context_run(&context, compile_job, &job), STATUS_SUCCESS);
  ck_assert_uint_eq(count_of(text_string(&job.assembly), "5EFF"), 2);
}

START_TEST(gen7_finds_surfaces_when_it_can) {
  const char *walk = "for (global int *p = in + x; p < in + n; p += 3) out[i] += *p;";
  ck_assert_ptr_null(strstr(assembly_for("hsw", kernel_around("", walk), 0), "a0.0"));
  // A uniform choice needs a descriptor in a register, but no loop over the lanes.
  const char *chosen = assembly_for("hsw", kernel_around("", "(n ? in : out)[x] = 1;"), 0);
  ck_assert(strstr(chosen, "a0.0") && !strstr(chosen, "jmpi"));
}

static const struct {
  const char *source;
  const char *message;
} gen7_refusals[] = {
    {"__attribute__((intel_reqd_sub_group_size(32))) kernel void k(void) {}", "Gen7 has 8 and 16"},
    {"kernel void k(global long *p) { __sync_fetch_and_add(p, 1); }", "no 64-bit atomics"},
    {"kernel void k(global long *p) { atom_add(p, 1); }", "no 64-bit atomics"},
    {"kernel void k(local ulong *p) { atom_cmpxchg(p, 1u, 2u); }", "no 64-bit atomics"},
};

START_TEST(gen7_refuses_what_it_lacks) {
  struct job job = {gen7_refusals[_i].source, .target = "ivb"};
  ck_assert_int_eq(context_run(&context, compile_job, &job), STATUS_BAD_INPUT);
  const char *log = context_messages(&context);
  ck_assert_msg(strstr(log, "test.cl:1:") && strstr(log, gen7_refusals[_i].message), "%s", log);
}

// f spills and g can be reordered, after which the demand is measured again.
START_TEST(a_callee_that_spills_fits_at_any_width) {
  const char *source = "__attribute__((noinline)) void f(volatile global int16 *p) {\n"
                       "  int16 v[9];\n"
                       "  for (int i = 0; i < 9; i++) v[i] = p[i];\n"
                       "  for (int i = 0; i < 9; i++) p[i] = v[8 - i]; }\n"
                       "__attribute__((noinline)) void g(global long16 *p) {\n"
                       "  p[2] = p[0] * p[1].sfedcba9876543210; }\n"
                       "kernel void k(global int16 *p) {\n"
                       "  p += 9 * get_global_id(0); f(p); g((global long16 *)p); }\n";
  ck_assert_ptr_nonnull(strstr(assembly_of(source, 8 << _i), "call"));
}

START_TEST(gen7_keeps_the_atomics_of_int) {
  const char *source =
      kernel_around("__attribute__((overloadable)) void atom_add(global float *p) { ++*p; }",
                    "atom_add(out, 1L); atom_inc((global uint *)in); atom_add(f);");
  ck_assert_ptr_nonnull(strstr(assembly_for("hsw", source, 0), "{EOT}"));
}

START_TEST(packs_narrow_arguments) {
  const char *source = "struct bytes { uchar at[2000]; };\n"
                       "kernel void k(global int *out, struct bytes in) { *out = in.at[*out]; }\n";
  ck_assert_ptr_nonnull(strstr(assembly_of(source, 0), "{EOT}"));
}

// No rule can ask for this, since ocloc leaves it out for Alder Lake P.
START_TEST(gen12_ends_after_its_last_instruction) {
  const char *source = "kernel void k(global int *p) { p[get_global_id(0)] *= p[0]; }";
  ck_assert_uint_eq(count_of(assembly_for("tgllp", source, 0), "{EOT,@1"), 1);
}

START_TEST(a_negative_half_is_an_immediate_of_sixteen_bits) {
  const char *source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                       "kernel void k(global half *p) { p[get_global_id(0)] += -0.5h; }";
  ck_assert_uint_eq(count_of(assembly_of(source, 16), " 0xB800:hf"), 1);
}

START_TEST(gen9_reads_a_written_flag_before_it_ends) {
  const char *compares = "kernel void k(global int *p) { p += get_global_id(0); *p = *p < 7; }";
  const char *chooses = "kernel void k(global int *p) { p += get_global_id(0); *p = min(*p, 7); }";
  ck_assert_uint_eq(count_of(assembly_of(compares, 0), "null<1>:ud f0.0"), 1);
  ck_assert_uint_eq(count_of(assembly_of(chooses, 0), "null<1>:ud f"), 0);
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_loop_test(tests, selects_the_cheap_form, 0, ARRAY_LENGTH(shapes));
  tcase_add_loop_test(tests, selects_the_form_of_gen12, 0, ARRAY_LENGTH(gen12_shapes));
  tcase_add_test(tests, asks_for_unfused_units_only_to_jump);
  tcase_add_loop_test(tests, chooses_the_width, 0, ARRAY_LENGTH(widths));
  tcase_add_test(tests, large_buffers_keep_64_bit_addresses);
  tcase_add_test(tests, gen7_finds_surfaces_when_it_can);
  tcase_add_loop_test(tests, gen7_refuses_what_it_lacks, 0, ARRAY_LENGTH(gen7_refusals));
  tcase_add_loop_test(tests, a_callee_that_spills_fits_at_any_width, 0, 3);
  tcase_add_test(tests, gen7_keeps_the_atomics_of_int);
  tcase_add_test(tests, packs_narrow_arguments);
  tcase_add_test(tests, gen12_ends_after_its_last_instruction);
  tcase_add_test(tests, a_negative_half_is_an_immediate_of_sixteen_bits);
  tcase_add_test(tests, gen9_reads_a_written_flag_before_it_ends);
  tcase_add_loop_test(tests, refuses_what_cannot_run, 0, ARRAY_LENGTH(refusals));
}

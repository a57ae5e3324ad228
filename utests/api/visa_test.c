// Our vISA goes through Intel's finalizer, and the code that comes out runs on the simulator.
#include "api/test.h"
#include "api/test_file.h"
#include "object/zebin.h"
#include "support/bits.h"
#include "utests/isa/filter.h"
#include "utests/suite.h"

#include <glob.h>
#include <stdlib.h>

static struct context context;

static void set_up(void) {
  context_initialize(&context);
}

static void tear_down(void) {
  context_release(&context);
}

static unsigned number_after(const char *text, const char *label) {
  const char *found = strstr(text, label);
  return found ? strtoul(found + strlen(label), NULL, 10) : 0;
}

// Gives the kernel the finalizer's code. It keeps the payload that our own binary describes.
static void finalize(struct object_program *program, struct object_kernel *kernel,
                     const char *listing) {
  const char *start =
      strstr(listing, arena_format(&context.arena, ".kernel \"%s\"\n", kernel->name));
  ck_assert_ptr_nonnull(start);
  const char *end = strstr(start, "\n.kernel \"");
  const char *text = arena_format(&context.arena, "%.*s",
                                  (int)(end ? (size_t)(end - start) : strlen(start)), start);
  // GenX_IR exits with 1 after any message, even the one that only says that it has spilled. The
  // output here is a line with the size of the spills, and then the code.
  const char *stem = program->kernels.count > 1 ? kernel->name : "listing";
  const char *rest = arena_format(
      &context.arena,
      "listing.visaasm && { GenX_IR listing.visaasm -platform SKL -output -binary >log 2>&1 || "
      "grep -q '^Spill memory' log; } && "
      "! grep -Ev '^(GenX_IR |.vISA Finalizer|Spill memory| Compiling kernel with spill|$)' log "
      ">&2 "
      "&& echo \"$(grep -m1 '^//.spill size' %s.asm)\" && cat %s.dat || { cat log >&2; false; }",
      stem, stem);
  struct text output = run_filter(
      &context, "folder=$(mktemp -d) && trap 'rm -r \"$folder\"' EXIT && cd \"$folder\" && cp",
      rest, listing, strlen(listing));
  size_t line_length = strcspn(output.bytes, "\n");
  output.bytes[line_length] = '\0';
  kernel->lane_count = number_after(text, "SimdSize=");
  kernel->zebin->scratch_size =
      number_after(text, "SpillMemOffset=") + number_after(output.bytes, "spill size");
  // The instruction cache reads ahead.
  text_append_zeros(&output, 128);
  struct object_segment *segment = &program->segments.items[kernel->code_segment];
  segment->relocations.count = 0;
  segment->bytes = (const uint8_t *)output.bytes + line_length + 1;
  kernel->code_size = segment->size = segment->stored_size = output.length - line_length - 1;
}

static void count_pass(const struct api_test_result *result, void *data) {
  ck_assert_msg(result->verdict == API_PASSED, "%s: %s: %.2000s", result->path, result->name,
                result->messages);
  ++*(unsigned *)data;
}

struct job {
  struct api_build build;
  struct text output;
};

static void compile_job(struct context *job_context, void *data) {
  struct job *job = data;
  job->output = api_compile(job_context, &job->build);
}

static struct job job_for(const char *target, const char *source) {
  return (struct job){.build = {.request = {.target = target_find(target),
                                            .name = "test.cl",
                                            .source = source,
                                            .source_length = strlen(source)},
                                .output = API_OUTPUT_VISA}};
}

struct trial {
  const char *path;
  uint32_t simd_width;
  struct text binary;
};

static void wrap(struct context *job_context, void *data) {
  struct trial *trial = data;
  const struct api_test_file *file = api_test_file_read(job_context, trial->path);
  struct api_build build = job_for("skl", text_string(&file->program)).build;
  build.request.name = file->program_path;
  api_word_vector options = file->build_options;
  if (file->least_version >= 20) {
    VECTOR_PUSH(&job_context->arena, &options, "-cl-std=CL3.0");
  }
  build.request.options = options.items;
  build.request.option_count = options.count;
  build.settings.simd_width = trial->simd_width;
  struct text listing = api_compile(job_context, &build);
  build.output = API_OUTPUT_BINARY;
  struct text binary = api_compile(job_context, &build);
  struct object_program *program = object_read(job_context, binary.bytes, binary.length);
  VECTOR_EACH (kernel, &program->kernels) {
    finalize(program, kernel, listing.bytes);
  }
  trial->binary = object_write(job_context, program);
}

static const uint32_t widths[] = {8, 16, 32};
static const struct {
  const char *files;
  unsigned test_count;
} suites[] = {
    {"kernels/hard/*.cl", 20},           {"kernels/intrinsics/*.cl", 25},
    {"kernels/selection/[cms]*.cl", 13}, {"kernels/selection/long-atomics.cl", 1},
    {"utests/api/visa_moves.cl", 2},     {"utests/api/visa_tables.cl", 2},
};

START_TEST(finalized_code_passes_the_same_tests) {
  unsigned suite = _i / ARRAY_LENGTH(widths);
  glob_t paths;
  const char *pattern = arena_format(&context.arena, SOURCE_DIRECTORY "/%s", suites[suite].files);
  ck_assert_int_eq(glob(pattern, 0, NULL, &paths), 0);
  unsigned passed = 0;
  for (size_t index = 0; index < paths.gl_pathc; index++) {
    struct trial trial = {paths.gl_pathv[index], .simd_width = widths[_i % ARRAY_LENGTH(widths)]};
    enum status status = context_run(&context, wrap, &trial);
    ck_assert_msg(status == STATUS_SUCCESS, "%s: %.2000s", trial.path, context_messages(&context));
    const struct target *target = target_find("skl");
    api_test_run(&context, &(struct api_test_session){.paths = &trial.path,
                                                      .path_count = 1,
                                                      .targets = &target,
                                                      .target_count = 1,
                                                      .binary = &trial.binary,
                                                      .report = count_pass,
                                                      .data = &passed});
  }
  globfree(&paths);
  ck_assert_uint_eq(passed, suites[suite].test_count);
}
END_TEST

static const struct {
  const char *target;
  const char *source;
  const char *message;
} refusals[] = {
    {"gfx900", "kernel void k(void) {}", "--emit visa is for Gen9 targets"},
    {"skl", "int f(void) { return 1; }", "no kernel"},
    {"skl",
     "constant int table[] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3};\n"
     "kernel void k(global int *p, constant int *q) { *p = (p[1] ? table : q)[*p]; }",
     "needs the address of 'table'"},
    {"skl", "kernel void k(int n) { printf(\"%d\", n); }", "no program-scope data or printf"},
    {"skl",
     "__attribute__((noinline)) int f(int x) { return x * x; }\n"
     "kernel void k(global int *p) { *p = f(p[1]) + f(p[2]); }",
     "calls 'f', which is not inlined"},
    {"skl", "kernel void k(global int *p) { int a[4096]; a[p[0]] = 1; a[p[1]] = 2; *p = a[p[2]]; }",
     "131072 bytes of private memory for each thread, but its vISA may have at most 65536"},
    {"skl",
     "struct s { int a[300]; };\n"
     "kernel void k(volatile global int *p, struct s s) {\n"
     "#pragma unroll\n"
     "  for (int i = 0; i < 300; i++) *p = s.a[i]; }",
     "inputs, but its vISA may have at most 256"},
    {"skl",
     "__attribute__((intel_reqd_sub_group_size(32))) kernel void k(volatile global int16 *p) {\n"
     "  p += get_global_id(0); int16 a = p[0], b = p[1]; p[0] = b; p[1] = a; }",
     "registers at SIMD32, but its vISA may have at most 80"},
};

START_TEST(what_is_not_expressed_is_refused) {
  struct job job = job_for(refusals[_i].target, refusals[_i].source);
  enum status status = context_run(&context, compile_job, &job);
  ck_assert(status == STATUS_BAD_INPUT || status == STATUS_BAD_USAGE);
  ck_assert_msg(strstr(context_messages(&context), refusals[_i].message), "%s",
                context_messages(&context));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_loop_test(tests, finalized_code_passes_the_same_tests, 0,
                      ARRAY_LENGTH(suites) * ARRAY_LENGTH(widths));
  tcase_add_loop_test(tests, what_is_not_expressed_is_refused, 0, ARRAY_LENGTH(refusals));
}

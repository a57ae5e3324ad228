#include "ir/print.h"
#include "utests/llvm_bridge/compile.h"
#include "utests/suite.h"

#include <stdlib.h>
#include <unistd.h>

enum form { AS_SOURCE, AS_TEXT, AS_BITCODE, FORM_COUNT };

struct build {
  struct bridge_request request;
  enum form form; // of the result; source stands for our IR
  struct bridge_file result;
};

static void run_build(struct context *context, void *data) {
  struct build *build = data;
  struct text text = {.arena = &context->arena};
  if (build->form == AS_BITCODE) {
    text = bridge_emit_bitcode(context, &build->request);
  } else if (build->form == AS_TEXT) {
    text_append_string(&text, bridge_emit_llvm(context, &build->request));
  } else {
    ir_print_module(&text, bridge_compile(context, &build->request), IR_WITH_LOCATIONS);
  }
  build->result = (struct bridge_file){.name = "object", .bytes = text.bytes, .size = text.length};
}

// The result has no bytes after an error.
static struct bridge_file build_from(struct context *context, const struct bridge_file *inputs,
                                     size_t count, struct build build) {
  build.request.target = target_find("skl");
  build.request.name = inputs[0].name;
  build.request.source = inputs[0].bytes;
  build.request.source_length = inputs[0].size;
  build.request.further_inputs = inputs + 1;
  build.request.further_input_count = count - 1;
  context_run(context, run_build, &build);
  return build.result;
}

static struct bridge_file file_of(const char *name, const char *source) {
  return (struct bridge_file){.name = name, .bytes = source, .size = strlen(source)};
}

static struct bridge_file in_form(struct context *context, enum form form,
                                  struct bridge_file file) {
  return form == AS_SOURCE ? file : build_from(context, &file, 1, (struct build){.form = form});
}

static const char caller[] = "inline int shared(int x) { return x; }\n"
                             "static int own(void) { return 111; }\n"
                             "extern constant int table[]; int triple(int);\n"
                             "kernel void other(global int *);\n"
                             "kernel void k(global int *p) {\n"
                             "  *p = triple(table[*p]) + shared(own()); other(p); }\n";
static const char callee[] = "inline int shared(int x) { return x; }\n"
                             "static int own(void) { return 222; }\n"
                             "constant int table[] = {1, 2}; int unused(void) { return 0; }\n"
                             "int triple(int x) { return shared(x) * 3 + own(); }\n"
                             "kernel void other(global int *p) { p[1] = sqrt(p[1] * 1.f); }\n";

// The list of files before the first empty line also names the objects.
static bool is_same_program(const char *left, const char *right) {
  return left && strcmp(strstr(left, "\n\n"), strstr(right, "\n\n")) == 0;
}

START_TEST(every_form_links_to_the_same_program) {
  struct context context;
  context_initialize(&context);
  struct bridge_file sources[] = {file_of("caller.cl", caller), file_of("callee.cl", callee)};
  const char *expected = build_from(&context, sources, 2, (struct build){0}).bytes;
  ck_assert_msg(expected, "%s", context_messages(&context));
  ck_assert(strstr(expected, "111") && strstr(expected, "222") && !strstr(expected, "unused"));
  struct bridge_file inputs[] = {in_form(&context, _i / FORM_COUNT, sources[0]),
                                 in_form(&context, _i % FORM_COUNT, sources[1])};
  struct bridge_file library = build_from(&context, inputs, 2, (struct build){.form = AS_BITCODE});
  ck_assert_str_eq(context_messages(&context), "");
  ck_assert(is_same_program(build_from(&context, inputs, 2, (struct build){0}).bytes, expected));
  ck_assert(is_same_program(build_from(&context, &library, 1, (struct build){0}).bytes, expected));
  context_release(&context);
}
END_TEST

static void check_failure(struct context *context, const struct bridge_file *inputs, size_t count,
                          const char *message) {
  ck_assert_ptr_null(build_from(context, inputs, count, (struct build){0}).bytes);
  ck_assert_int_eq(context->status, STATUS_BAD_INPUT);
  ck_assert_msg(strstr(context_messages(context), message), "%s", context_messages(context));
  context->status = STATUS_SUCCESS;
  context->log = (struct text){.arena = &context->arena};
}

START_TEST(bad_links_name_the_cause) {
  struct context context;
  context_initialize(&context);
  struct bridge_file alone = in_form(&context, AS_BITCODE, file_of("caller.cl", caller));
  check_failure(&context, &alone, 1, "caller.cl:6:15: error: undefined variable 'table'");
  struct bridge_file twice[] = {file_of("a.cl", "int f(void) { return 1; }"),
                                file_of("b.cl", "int f(void) { return 2; }")};
  check_failure(&context, twice, 2, "'f': symbol multiply defined");
  twice[1] = file_of("b.cl", "int f(int); kernel void k(global int *p) { *p = f(1); }");
  check_failure(&context, twice, 2, "b.cl:1:49: error: this call does not match the type of 'f'");
  for (alone.size -= 64; alone.size > 256; alone.size -= 252) {
    check_failure(&context, &alone, 1, "object: error: bad LLVM module");
  }
  context_release(&context);
}
END_TEST

START_TEST(headers_come_from_memory_and_disk) {
  char path[] = "/tmp/cruller-header-XXXXXX";
  int descriptor = mkstemp(path);
  static const char on_disk[] = "#define FROM_DISK 600\n";
  ck_assert_int_eq(write(descriptor, on_disk, strlen(on_disk)), strlen(on_disk));
  close(descriptor);
  struct context context;
  context_initialize(&context);
  struct bridge_file headers[] = {file_of("folder/first.h", "#include \"../second.h\""),
                                  file_of("second.h", "#define FROM_MEMORY 54")};
  struct bridge_file source = file_of(
      "k.cl", "#if __has_include(</absent/file.h>)\n#endif\n#include <folder/first.h>\nkernel void "
              "k(global int *p) { *p = FROM_DISK + FROM_MEMORY; }");
  bridge_file_vector included = {0};
  struct bridge_file result =
      build_from(&context, &source, 1,
                 (struct build){.request = {
                                    .headers = headers,
                                    .header_count = ARRAY_LENGTH(headers),
                                    .options = (const char *[]){"-include", path},
                                    .option_count = 2,
                                    .included_files = &included,
                                }});
  unlink(path);
  ck_assert_msg(result.bytes && strstr(result.bytes, "654"), "%s", context_messages(&context));
  ck_assert_uint_eq(included.count, 2);
  ck_assert(strncmp(included.items[0].name, "/absent", strlen("/absent")) == 0);
  ck_assert_ptr_null(included.items[0].bytes);
  ck_assert_str_eq(included.items[1].name, path);
  ck_assert_str_eq(included.items[1].bytes, on_disk);
  context_release(&context);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, every_form_links_to_the_same_program, 0, FORM_COUNT * FORM_COUNT);
  tcase_add_test(tests, bad_links_name_the_cause);
  tcase_add_test(tests, headers_come_from_memory_and_disk);
}

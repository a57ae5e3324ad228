// Calls every overload that Clang's opencl-c.h declares for the features that we offer. Clang
// itself lists them, with the features that our compiler says it defines.
#include "utests/llvm_bridge/compile.h"
#include "utests/suite.h"

#include <stdio.h>
#include <stdlib.h>

#define LLVM "/usr/lib/llvm-22"

// The oldest of these has the named address spaces, and the newest has C11's atomics.
static const struct {
  const char *option;
  unsigned least_count;
} versions[] = {{"-cl-std=CL1.2", 10000}, {"-cl-std=CL3.0", 10000}};

static FILE *run(const char *command) {
  // The oracle is another program, and the command holds only this file's constants.
  FILE *output = popen(command, "r"); // NOLINT(bugprone-command-processor)
  ck_assert_ptr_nonnull(output);
  return output;
}

static const char *offered_features(struct arena *arena) {
  struct text features = {.arena = arena};
  const char *name = NULL;
  for (size_t index = 0; (name = bridge_offered(target_find("skl"), index)); index++) {
    text_format(&features, ",+%s", name);
  }
  return text_string(&features);
}

// `type` is such as "int (__private int, __global int *__private)". The arguments are read from
// memory, so that nothing folds away.
static void add_call(struct text *source, const char *name, char *type) {
  char *parameters = strchr(type, '(') + 1;
  *strrchr(parameters, ')') = '\0';
  text_append_string(source, "{");
  struct text arguments = {.arena = source->arena};
  unsigned count = 0;
  for (char *parameter; (parameter = strsep(&parameters, ",")) && strcmp(parameter, "void") != 0;
       count++) {
    const char *image = strstr(parameter, "image");
    if (image) {
      const char *use = strstr(parameter, "read_only") ? "r"
                        : strstr(parameter, "_only")   ? "w"
                                                       : "rw";
      text_format(&arguments, "%s%s_%s", count ? "," : "", use, image);
      continue;
    }
    text_format(&arguments, "%sa%u", count ? "," : "", count);
    text_format(source, "%s a%u", parameter, count);
    if ((strstr(parameter, "event_t") || strstr(parameter, "sampler_t")) &&
        !strchr(parameter, '*')) {
      text_append_string(source, " = 0;");
    } else {
      text_format(source, " = *(global __typeof_unqual__(a%u) *)p;", count);
    }
  }
  text_format(source, "%s(%s);}\n", name, text_string(&arguments));
}

static void begin_kernel(struct text *source) {
  static const char *const images[] = {"image1d_t",       "image1d_buffer_t",     "image1d_array_t",
                                       "image2d_t",       "image2d_array_t",      "image3d_t",
                                       "image2d_depth_t", "image2d_array_depth_t"};
  text_append_string(source, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                             "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n"
                             "kernel void k(global void *p");
  for (size_t index = 0; index < ARRAY_LENGTH(images); index++) {
    const char *image = images[index];
    text_format(source,
                ", read_only %s r_%s, write_only %s w_%s\n"
                "#if __OPENCL_C_VERSION__ >= 200\n, read_write %s rw_%s\n#endif\n",
                image, image, image, image, image, image);
  }
  text_append_string(source, ") {\n");
}

START_TEST(every_overload_is_defined) {
  struct context lists;
  context_initialize(&lists);
  FILE *declarations = run(arena_format(&lists.arena,
                                        LLVM "/bin/clang -cc1 -triple amdgcn-amd-amdhsa -x cl %s "
                                             "-D__IMAGE_SUPPORT__ -cl-ext=-all%s -ast-dump " LLVM
                                             "/lib/clang/22/include/opencl-c.h",
                                        versions[_i].option, offered_features(&lists.arena)));
  struct text source = {.arena = &lists.arena};
  begin_kernel(&source);
  unsigned count = 0;
  char line[4096];
  while (fgets(line, sizeof line, declarations)) {
    // |-FunctionDecl 0x1 <line:1:1, col:9> col:5 name 'type'
    char *quote = strchr(line, '\'');
    if (quote && strncmp(line + 1, "-FunctionDecl", strlen("-FunctionDecl")) == 0) {
      quote[-1] = '\0';
      *strchr(quote + 1, '\'') = '\0';
      const char *name = strrchr(line, ' ') + 1;
      if (strcmp(name, "printf") != 0) {
        add_call(&source, name, quote + 1);
        count++;
      }
    }
  }
  ck_assert_int_eq(pclose(declarations), 0);
  ck_assert_uint_ge(count, versions[_i].least_count);
  text_append_string(&source, "}\n");
  struct context context;
  compile(&context,
          &(struct compilation){.source = source.bytes, .options = {versions[_i].option, "-w"}});
  context_release(&context);
  context_release(&lists);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, every_overload_is_defined, 0, ARRAY_LENGTH(versions));
}

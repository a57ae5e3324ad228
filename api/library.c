// cruller.h: making programs.
#include "api/library.h"

#include "api/compile.h"

#include <fenv.h>
#include <locale.h>
#include <stdatomic.h>
#include <stdlib.h>

static const struct cru_program no_memory = {.status = CRU_OUT_OF_MEMORY,
                                             .log = "error: out of memory\n"};

enum cru_status api_run(struct context *context, void (*body)(struct context *, void *),
                        void *data) {
  static const enum cru_status statuses[] = {
      [STATUS_SUCCESS] = CRU_SUCCESS,
      [STATUS_BAD_INPUT] = CRU_BAD_INPUT,
      [STATUS_BAD_USAGE] = CRU_BAD_USAGE,
      [STATUS_INTERNAL_ERROR] = CRU_INTERNAL_ERROR,
  };
  fenv_t environment;
  fegetenv(&environment);
  fesetenv(FE_DFL_ENV);
  locale_t plain =
      newlocale(LC_ALL_MASK, "C", (locale_t)0); // glibc's is static, so this cannot fail
  locale_t locale = uselocale(plain);
  enum status status = context_run(context, body, data);
  uselocale(locale);
  freelocale(plain);
  fesetenv(&environment);
  return context->out_of_memory ? CRU_OUT_OF_MEMORY : statuses[status];
}

struct making {
  struct api_program *program;
  const struct cru_build *build; // NULL to load `binary`
  struct cru_bytes binary;
  struct cru_bytes with_lines; // the same code, for launches
  bridge_file_vector dependencies;
  atomic_bool was_cancelled;
};

static bool is_cancelled(void *data) {
  struct making *making = data;
  if (!making->was_cancelled && making->build->is_cancelled(making->build->cancellation_data)) {
    making->was_cancelled = true;
  }
  return making->was_cancelled;
}

static const struct bridge_file *convert_files(struct context *context,
                                               const struct cru_file *files, size_t count) {
  struct bridge_file *converted = ARENA_ARRAY(&context->arena, struct bridge_file, count);
  for (size_t index = 0; index < count; index++) {
    if (!files || (!files[index].contents.data && files[index].contents.size)) {
      context_fail_usage(context, "file %zu of the build has no contents", index);
    }
    const struct cru_file *file = &files[index];
    converted[index] = (struct bridge_file){.name = file->name ? file->name : "<source>",
                                            .bytes = file->contents.data ? file->contents.data : "",
                                            .size = file->contents.size};
  }
  return converted;
}

static void compile(struct context *context, struct making *making) {
  const struct cru_build *wanted = making->build;
  if (!wanted->target || wanted->input_count == 0) {
    context_fail_usage(context, "a build needs a target and an input");
  }
  uint32_t width = wanted->simd_width;
  if (width != 0 && width != 8 && width != 16 && width != 32) {
    context_fail_usage(context, "the SIMD width is 8, 16 or 32, not %u", width);
  }
  if (wanted->wave_size != 0 && wanted->wave_size != 32 && wanted->wave_size != 64) {
    context_fail_usage(context, "the wave size is 32 or 64, not %u", wanted->wave_size);
  }
  if (wanted->most_waves && wanted->least_waves > wanted->most_waves) {
    context_fail_usage(context, "the least number of waves, %u, is above the greatest, %u",
                       wanted->least_waves, wanted->most_waves);
  }
  const struct bridge_file *inputs = convert_files(context, wanted->inputs, wanted->input_count);
  struct api_build build = {
      .request =
          {
              .target = api_find_target(context, wanted->target),
              .name = inputs->name,
              .source = inputs->bytes,
              .source_length = inputs->size,
              .further_inputs = inputs + 1,
              .further_input_count = wanted->input_count - 1,
              .headers = convert_files(context, wanted->headers, wanted->header_count),
              .header_count = wanted->header_count,
              .included_files = &making->dependencies,
          },
      .settings = {.simd_width = width,
                   .wave_size = wanted->wave_size,
                   .least_waves = wanted->least_waves,
                   .most_waves = wanted->most_waves,
                   .thread_count = wanted->thread_count,
                   .checks = api_parse_checks(context, wanted->checks),
                   .keeps_lines = true,
                   .forces_spills = wanted->forces_spills},
      .output = wanted->output == CRU_OUTPUT_OBJECT ? API_OUTPUT_BITCODE : API_OUTPUT_BINARY,
  };
  api_word_vector options = api_split_options(context, wanted->options);
  build.request.options = options.items;
  build.request.option_count = options.count;
  context->subject = inputs->name;
  context->is_cancelled = wanted->is_cancelled ? is_cancelled : NULL;
  context->cancellation_data = making;
  context_check_cancellation(context);
  struct text plain = {0};
  build.plain_binary = wanted->keeps_lines ? NULL : &plain;
  struct text binary = api_compile(context, &build);
  making->with_lines = (struct cru_bytes){.data = binary.bytes, .size = binary.length};
  making->binary = plain.bytes ? (struct cru_bytes){plain.bytes, plain.length} : making->with_lines;
}

static bool is_object(struct cru_bytes binary) {
  static const char bitcode_magic[4] = {'B', 'C', '\xc0', '\xde'};
  return binary.size >= sizeof bitcode_magic &&
         memcmp(binary.data, bitcode_magic, sizeof bitcode_magic) == 0;
}

// Copies what is to last out of the build's context, which is far larger.
static void keep(struct context *context, void *data) {
  const struct making *making = data;
  struct arena *arena = &context->arena;
  struct cru_file *dependencies = ARENA_ARRAY(arena, struct cru_file, making->dependencies.count);
  struct cru_program description = {
      .binary = {.data = arena_copy(arena, making->binary.data, making->binary.size),
                 .size = making->binary.size},
      .dependencies = dependencies,
      .dependency_count = making->dependencies.count,
  };
  VECTOR_EACH (file, &making->dependencies) {
    *dependencies++ = (struct cru_file){
        .name = arena_copy_string(arena, file->name, strlen(file->name)),
        .contents = {.data = file->bytes ? arena_copy(arena, file->bytes, file->size) : NULL,
                     .size = file->size},
    };
  }
  if (!is_object(making->binary)) {
    struct cru_bytes loaded = making->build ? making->with_lines : making->binary;
    making->program->object = object_read(context, loaded.data, loaded.size);
    api_describe(arena, making->program->object, &description);
  }
  making->program->description = description;
}

static void make(struct context *context, void *data) {
  struct making *making = data;
  if (making->build) {
    compile(context, making);
  } else if (!making->binary.data) {
    context_fail_usage(context, "there is no binary to load");
  }
  context_run_within(context, &making->program->context, keep, making);
}

static const struct cru_program *make_program(struct making *making) {
  struct api_program *program = calloc(1, sizeof *program);
  if (!program) {
    return &no_memory;
  }
  context_initialize(&program->context);
  pthread_mutex_init(&program->lock, NULL);
  making->program = program;
  struct context context;
  context_initialize(&context);
  enum cru_status status = api_run(&context, make, making);
  program->description.status =
      status != CRU_SUCCESS && making->was_cancelled ? CRU_CANCELLED : status;
  program->description.log = strdup(context_messages(&context));
  context_release(&context);
  if (!program->description.log) {
    cru_free_program(&program->description);
    return &no_memory;
  }
  return &program->description;
}

const struct cru_program *cru_compile(const struct cru_build *build) {
  return make_program(&(struct making){.build = build ? build : &(const struct cru_build){0}});
}

const struct cru_program *cru_load(struct cru_bytes binary) {
  return make_program(&(struct making){.binary = binary});
}

void cru_free_program(const struct cru_program *program) {
  if (program && program != &no_memory) {
    struct api_program *owner = (struct api_program *)program;
    free((char *)program->log);
    sim_memory_release(&owner->memory);
    context_release(&owner->context);
    pthread_mutex_destroy(&owner->lock);
    free(owner);
  }
}

const struct cru_kernel *cru_find_kernel(const struct cru_program *program, const char *name) {
  for (size_t index = 0; program && name && index < program->kernel_count; index++) {
    if (strcmp(program->kernels[index].name, name) == 0) {
      return &program->kernels[index];
    }
  }
  return NULL;
}

// cruller.h: versions, targets, and making programs.
#include "api/library.h"

#include "api/compile.h"
#include "llvm_bridge/bridge.h"
#include "object/elf_file.h"
#include "object/gen7.h"
#include "support/bits.h"

#include <ctype.h>
#include <fenv.h>
#include <link.h>
#include <locale.h>
#include <stdatomic.h>
#include <stdlib.h>

static const struct cru_program no_memory = {.status = CRU_OUT_OF_MEMORY,
                                             .log = "error: out of memory\n"};

// The linker's name for the start of the library's own image.
extern const Elf64_Ehdr image_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

const char *cru_version(void) {
  return CRULLER_VERSION;
}

struct cru_bytes cru_build_id(void) {
  const char *image = (const char *)&image_header;
  __asm__("" : "+r"(image)); // or the compiler would take the header for the whole object
  const Elf64_Phdr *segments = (const Elf64_Phdr *)(image + image_header.e_phoff);
  for (const Elf64_Phdr *segment = segments; segment != segments + image_header.e_phnum;
       segment++) {
    for (size_t offset = 0; segment->p_type == PT_NOTE && offset < segment->p_filesz;) {
      const Elf64_Nhdr *note = (const Elf64_Nhdr *)(image + segment->p_offset + offset);
      size_t start = align_up(sizeof *note + note->n_namesz, segment->p_align);
      if (note->n_type == NT_GNU_BUILD_ID) {
        return (struct cru_bytes){.data = (const char *)note + start, .size = note->n_descsz};
      }
      offset += align_up(start + note->n_descsz, segment->p_align);
    }
  }
  return (struct cru_bytes){0};
}

static bool describe_target(const struct target *row, struct cru_target *target) {
  if (!row) {
    return false;
  }
  *target = (struct cru_target){
      .name = row->name,
      .description = row->description,
      .local_memory_size = row->local_memory_size,
      .largest_work_group = row->largest_work_group,
      .binary_name = target_find_by_code(row->family, row->machine_code)->name,
      .largest_buffer = object_is_gen7(row) ? UINT64_C(1) << 31 : 0,
      .flushes_float_denormals = row->flushes_float_denormals,
      .sub_group_sizes = object_is_gen7(row)              ? 8 | 16
                         : row->family == TARGET_GEN      ? 8 | 16 | 32
                         : target_with_wave_size(row, 32) ? 32 | 64
                                                          : 64,
  };
  return true;
}

bool cru_get_target(size_t index, struct cru_target *target) {
  return describe_target(index < target_count() ? target_at(index) : NULL, target);
}

bool cru_find_target(const char *name, struct cru_target *target) {
  return describe_target(name ? target_find(name) : NULL, target);
}

const char *cru_get_feature(const char *target, size_t index) {
  const struct target *row = target ? target_find(target) : NULL;
  return row ? bridge_offered(row, index) : NULL;
}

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

// Reads one word. Quotes hold white space and are dropped, and so is a backslash before a quote or
// white space. A single quote inside a word stays, as in -DLETTER='a'.
static const char *read_word(struct context *context, const char **cursor) {
  struct text word = {.arena = &context->arena};
  const char *next = *cursor;
  for (char quote = 0; *next ? quote || !isspace((unsigned char)*next) : quote; next++) {
    if (!*next) {
      context_fail_usage(context, "a quote is not closed in the options: %s", *cursor);
    }
    if (*next == '\\' && (next[1] == '"' || isspace((unsigned char)next[1]))) {
      text_append(&word, ++next, 1);
    } else if (quote ? *next == quote : *next == '"' || (*next == '\'' && next == *cursor)) {
      quote = quote ? 0 : *next;
    } else {
      text_append(&word, next, 1);
    }
  }
  *cursor = next;
  return text_string(&word);
}

api_word_vector api_split_options(struct context *context, const char *options) {
  api_word_vector words = {0};
  while (options && *options) {
    if (isspace((unsigned char)*options)) {
      options++;
    } else {
      VECTOR_PUSH(&context->arena, &words, read_word(context, &options));
    }
  }
  return words;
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

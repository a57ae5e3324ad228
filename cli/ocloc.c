// Takes the compile line of Intel's ocloc, by turning it into one of our own.
#include "cli/cli.h"

#include "support/bits.h"
#include "support/path.h"
#include "support/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

enum setting {
  INPUT,
  DEVICE,
  OPTIONS,
  OUTPUT,
  FOLDER,
  NO_SUFFIX,
  OPTIONS_NAME,
  QUIET,
  FORMAT,
  IGNORED,
  REFUSED
};

static const struct flag {
  const char *name;
  enum setting setting;
  bool takes_value;
} flags[] = {
    {"-file", INPUT, true},
    {"-device", DEVICE, true},
    {"-options", OPTIONS, true},
    {"-output", OUTPUT, true},
    {"-out_dir", FOLDER, true},
    {"-output_no_suffix", NO_SUFFIX, false},
    {"-options_name", OPTIONS_NAME, false},
    {"-q", QUIET, false},
    {"--format", FORMAT, true},
    {"-64", IGNORED, false},
    {"-allow_caching", IGNORED, false},
    {"-cache_dir", IGNORED, true},
    {"-config", IGNORED, true},
    {"-exclude_ir", IGNORED, false},
    {"-force_stos_opt", IGNORED, false},
    {"-revision_id", IGNORED, true},
    {"-32", REFUSED, false},
    {"-cpp_file", REFUSED, false},
    {"-gen_file", REFUSED, false},
    {"-internal_options", REFUSED, false},
    {"-llvm_input", REFUSED, false},
    {"-llvm_text", REFUSED, false},
    {"-spirv_input", REFUSED, false},
    {"-spv_only", REFUSED, false},
};

// ocloc takes the PCI ids of Amber Lake for Kaby Lake's, and those of Whiskey Lake and Comet Lake
// for Coffee Lake's.
static const struct device {
  const char *target;
  const char *version;
  const char *pci_ids;
} devices[] = {
    {"skl", "9.0.9",
     "1902 1906 190a 190b 190e 1912 1913 1915 1916 1917 191a 191b 191d 191e 1921 1923 1926 1927 "
     "192a 192b 192d 1932 193a 193b 193d"},
    {"kbl", "9.1.9",
     "5902 5906 5908 590a 590b 590e 5912 5913 5915 5916 5917 591a 591b 591c 591d 591e 5921 5923 "
     "5926 5927 593b"},
    {"cfl", "9.2.9",
     "3e90 3e91 3e92 3e93 3e94 3e96 3e98 3e99 3e9a 3e9b 3ea0 3ea1 3ea2 3ea3 3ea4 3ea5 3ea6 3ea7 "
     "3ea8 3ea9 9b21 9b41 9ba0 9ba2 9ba4 9ba5 9ba8 9baa 9bab 9bac 9bc0 9bc2 9bc4 9bc5 9bc6 9bc8 "
     "9bca 9bcb 9bcc 9be6 9bf6"},
    {"apl", "9.3.0", "0a84 1a84 1a85 5a84 5a85"},
    {"bxt", "9.3.0", ""},
    {"glk", "9.4.0", "3184 3185"},
    {"whl", "9.5.0", ""},
    {"aml", "9.6.0", ""},
    {"cml", "9.7.0", ""},
    {"tgllp", "12.0.0", "9a40 9a49 9a59 9a60 9a68 9a70 9a78 ff20"},
    {"rkl", "12.1.0", "4c80 4c8a 4c8b 4c8c 4c90 4c9a"},
    {"adl-s", "12.2.0",
     "4680 4682 4688 468a 468b 4690 4692 4693 a780 a781 a782 a783 a788 a789 a78a a78b"},
    {"adl-p", "12.3.0",
     "4626 4628 462a 46a0 46a1 46a3 46a6 46a8 46aa 46b0 46b1 46b3 46c0 46c1 46c3 a720 a721 a7a0 "
     "a7a1 a7a8 a7a9 a7aa a7ab a7ac a7ad"},
    {"adl-n", "12.4.0", "46d0 46d1 46d2 46d3 46d4"},
    {"dg1", "12.10.0", "4905 4906 4907 4908 4909"},
};

static const struct flag *find_flag(const char *word) {
  for (size_t index = 0; index < ARRAY_LENGTH(flags); index++) {
    if (strcmp(word, flags[index].name) == 0) {
      return &flags[index];
    }
  }
  return NULL;
}

bool cli_is_ocloc_line(api_word_vector words) {
  if (words.count == 0 || (words.items[0][0] != '-' && strcmp(words.items[0], "compile") != 0)) {
    return false;
  }
  for (uint32_t index = 0; index < words.count && strcmp(words.items[index], "--") != 0; index++) {
    const struct flag *flag = find_flag(words.items[index]);
    if (flag && (flag->setting == INPUT || flag->setting == DEVICE)) {
      return true;
    }
  }
  return false;
}

static bool names_device(struct arena *arena, const char *word, const struct device *device) {
  char *end;
  unsigned long id = strtoul(word, &end, 16);
  if (strncasecmp(word, "0x", 2) == 0 && !*end) {
    return strstr(device->pci_ids, arena_format(arena, "%04lx", id));
  }
  // A name may be written with or without its dash.
  const char *name = device->target;
  const char *next = word;
  for (; *name && (*name == '-' || *name == tolower((unsigned char)*next)); name++) {
    next += *name == tolower((unsigned char)*next);
  }
  return (!*name && !*next) || strcmp(word, device->version) == 0;
}

static const struct target *find_device(struct context *context, const char *word) {
  struct text names = {.arena = &context->arena};
  struct spelling spelling = {.word = word};
  for (const struct device *device = devices; device != devices + ARRAY_LENGTH(devices); device++) {
    if (names_device(&context->arena, word, device)) {
      return api_find_target(context, device->target);
    }
    spelling_consider(&spelling, device->target);
    text_format(&names, "%s, ", device->target);
  }
  if (strpbrk(word, ",:")) {
    context_fail_usage(context, "-device takes one device, as there are no fat binaries; `cruller "
                                "compile -t A,B` writes a file for each");
  }
  context_fail_usage(context,
                     "unknown device '%s'%s; -device takes %sor the PCI id or the version of one",
                     word, spelling_hint(&context->arena, &spelling), names.bytes);
}

static noreturn void fail_unknown(struct context *context, const char *word) {
  struct spelling spelling = {.word = word};
  for (size_t index = 0; index < ARRAY_LENGTH(flags); index++) {
    spelling_consider(&spelling, flags[index].name);
  }
  context_fail_usage(context, "unknown option '%s' on an ocloc line%s", word,
                     spelling_hint(&context->arena, &spelling));
}

static void read_settings(struct context *context, api_word_vector words, const char **settings) {
  for (uint32_t index = strcmp(words.items[0], "compile") == 0; index < words.count; index++) {
    const struct flag *flag = find_flag(words.items[index]);
    if (!flag) {
      fail_unknown(context, words.items[index]);
    }
    if (flag->setting == REFUSED) {
      context_fail_usage(context, "ocloc's %s is not supported", flag->name);
    }
    if (flag->takes_value && ++index == words.count) {
      context_fail_usage(context, "%s needs a value", flag->name);
    }
    settings[flag->setting] = words.items[index];
  }
  if (!settings[INPUT] || !settings[DEVICE]) {
    context_fail_usage(context, "an ocloc line needs %s", settings[INPUT] ? "-device" : "-file");
  }
  if (settings[FORMAT] && strcmp(settings[FORMAT], "zebin") != 0) {
    context_fail_usage(context, "--format takes only zebin, not '%s'", settings[FORMAT]);
  }
}

static const char *output_path(struct arena *arena, const char *const *settings,
                               const struct target *target) {
  struct text path = {.arena = arena};
  if (settings[FOLDER] && *settings[FOLDER]) {
    text_format(&path, "%s/", settings[FOLDER]);
    // If one of these matters and fails, the write says why.
    for (char *slash = path.bytes; (slash = strchr(slash + 1, '/')); *slash = '/') {
      *slash = 0;
      mkdir(path.bytes, ACCESSPERMS);
    }
  }
  const char *name = basename(settings[INPUT]);
  text_append_string(&path, settings[OUTPUT]
                                ? settings[OUTPUT]
                                : arena_copy_string(arena, name, path_stem_length(name)));
  if (!settings[NO_SUFFIX]) {
    text_append_string(&path, target->generation < 120 ? "_Gen9core.bin" : "_Gen12LPlp.bin");
  }
  for (const char *next = settings[OPTIONS]; settings[OPTIONS_NAME] && next && *next; next++) {
    text_append(&path, *next == ' ' ? "_" : next, 1);
  }
  return text_string(&path);
}

void cli_ocloc(struct context *context, api_word_vector words) {
  const char *settings[REFUSED] = {0};
  read_settings(context, words, settings);
  const struct target *target = find_device(context, settings[DEVICE]);
  struct cli_options options = {.output_path = output_path(&context->arena, settings, target),
                                .build_options = api_split_options(context, settings[OPTIONS])};
  VECTOR_PUSH(&context->arena, &options.targets, target);
  VECTOR_PUSH(&context->arena, &options.files, settings[INPUT]);
  cli_compile(context, &options);
  if (!settings[QUIET]) {
    puts("Build succeeded.");
  }
}

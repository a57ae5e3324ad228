// Writes .ze_info. The runtime's parser takes only a subset of YAML, in which a list is indented
// under its key and strings have no escapes. libyaml's emitter cannot be held to either.
#include "object/gen7.h"
#include "object/zebin_format.h"
#include "support/bits.h"

static bool needs_escape(char character) {
  return (unsigned char)character < ' ' || strchr("'\\\x7f", character);
}

// For text that only describes: what the runtime could not read becomes a question mark.
static void append_description(struct text *text, const char *string) {
  for (; *string; string++) {
    text_append(text, needs_escape(*string) || (*string & 0x80) ? "?" : string, 1);
  }
}

static void write_name(struct context *context, struct text *text, const char *name) {
  for (const char *character = name; *character; character++) {
    if (needs_escape(*character)) {
      context_fail(context, NO_LOCATION, "a zebin cannot hold a kernel named \"%s\"", name);
    }
  }
  text_format(text, "  - name: '%s'\n", name);
}

// The runtime rejects an empty list, so the key comes with the first entry.
struct list {
  struct text *text;
  const char *key;
};

static struct text *next_entry(struct list *list) {
  if (list->key) {
    text_format(list->text, "    %s:\n", list->key);
    list->key = NULL;
  }
  text_append_string(list->text, "      - ");
  return list->text;
}

static void write_number(struct text *text, const char *key, uint32_t value) {
  text_format(text, "        %s: %u\n", key, value);
}

static void write_word(struct text *text, const char *key, const char *value) {
  text_format(text, "        %s: %s\n", key, value);
}

static void begin_field(struct list *list, const char *type, uint32_t offset, uint32_t size) {
  text_format(next_entry(list), "arg_type: %s\n        offset: %u\n        size: %u\n", type,
              offset, size);
}

static void write_size(struct text *text, const char *key, const uint32_t size[3]) {
  text_format(text, "      %s: [ %u, %u, %u ]\n", key, size[0], size[1], size[2]);
}

static void write_environment(struct text *text, const struct object_kernel *kernel) {
  const struct zebin_kernel *zebin = kernel->zebin;
  if (kernel->required_size[0] || zebin->required_sub_group_size || kernel->size_hint[0] ||
      kernel->type_hint) {
    text_append_string(text, "    user_attributes:\n");
  }
  if (zebin->required_sub_group_size) {
    text_format(text, "      intel_reqd_sub_group_size: %u\n", zebin->required_sub_group_size);
  }
  if (kernel->required_size[0]) {
    write_size(text, "reqd_work_group_size", kernel->required_size);
  }
  if (kernel->size_hint[0]) {
    write_size(text, "work_group_size_hint", kernel->size_hint);
  }
  if (kernel->type_hint) {
    text_append_string(text, "      vec_type_hint: '");
    append_description(text, kernel->type_hint);
    text_append_string(text, "'\n");
  }
  text_format(text, "    execution_env:\n      grf_count: %u\n      simd_size: %u\n",
              zebin->register_count, kernel->lane_count);
  if (kernel->has_barrier) {
    text_append_string(text, "      barrier_count: 1\n");
  }
  if (kernel->local_size) {
    text_format(text, "      slm_size: %u\n", kernel->local_size);
  }
  if (zebin->required_sub_group_size) {
    text_format(text, "      required_sub_group_size: %u\n", zebin->required_sub_group_size);
  }
  if (kernel->required_size[0]) {
    write_size(text, "required_work_group_size", kernel->required_size);
  }
#define X(member, key) text_append_string(text, zebin->member ? "      " key ": true\n" : "");
  ZEBIN_FLAGS(X)
#undef X
}

static const char *access_type(const struct object_argument *argument) {
  if (argument->kind == OBJECT_ARGUMENT_IMAGE && argument->access) {
    return !strcmp(argument->access, "read_only")    ? "readonly"
           : !strcmp(argument->access, "write_only") ? "writeonly"
                                                     : "readwrite";
  }
  return argument->kind == OBJECT_ARGUMENT_CONSTANT ? "readonly" : "readwrite";
}

static void write_image_type(struct text *text, const char *type_name) {
  static const char *const types[][2] = {
      {"image1d_t", "image_1d"},
      {"image1d_array_t", "image_1d_array"},
      {"image1d_buffer_t", "image_buffer"},
      {"image2d_t", "image_2d"},
      {"image2d_array_t", "image_2d_array"},
      {"image2d_depth_t", "image_2d_depth"},
      {"image2d_array_depth_t", "image_2d_array_depth"},
      {"image3d_t", "image_3d"},
  };
  for (size_t index = 0; type_name && index < ARRAY_LENGTH(types); index++) {
    if (strcmp(types[index][0], type_name) == 0) {
      write_word(text, "image_type", types[index][1]);
    }
  }
}

// A field of no size stands for an argument that is bound, or not used at all.
static void write_argument(struct list *list, const struct object_kernel *kernel,
                           struct object_field field) {
  const struct object_argument *argument = &kernel->arguments.items[field.index];
  struct text *text = list->text;
  bool is_value = argument->kind == OBJECT_ARGUMENT_VALUE;
  begin_field(list, is_value ? "arg_byvalue" : "arg_bypointer", field.offset, field.size);
  write_number(text, "arg_index", field.index);
  if (is_value) {
    write_number(text, "source_offset", field.source_offset);
    return;
  }
  bool is_local = argument->kind == OBJECT_ARGUMENT_LOCAL;
  write_word(text, "addrmode", field.size == 0 ? "stateful" : is_local ? "slm" : "stateless");
  write_word(text, "addrspace", object_zebin_address_spaces[argument->kind]);
  write_word(text, "access_type", access_type(argument));
  if (is_local) {
    write_number(text, "slm_alignment", object_zebin_local_alignment(argument));
  } else if (argument->kind == OBJECT_ARGUMENT_IMAGE) {
    write_image_type(text, argument->type_name);
  }
}

// Returns how many fields the entry covers.
static uint32_t write_launch_field(struct context *context, struct list *list,
                                   const struct object_field *field,
                                   const struct object_field *end) {
  const struct zebin_launch_field *known = object_zebin_launch_fields;
  while (known->name && known->kind != field->kind) {
    known++;
  }
  REQUIRE(context, known->name && (!known->has_dimensions || field->index == 0));
  uint32_t count = 1;
  while (known->has_dimensions && field + count != end && field[count].kind == field->kind &&
         field[count].index == count) {
    REQUIRE(context, field[count].offset == field->offset + count * sizeof(uint32_t));
    count++;
  }
  begin_field(list, known->name, field->offset, count * field->size);
  return count;
}

static void write_payload(struct context *context, struct text *text,
                          const struct object_kernel *kernel) {
  struct list list = {.text = text, .key = "payload_arguments"};
  bool *is_declared = ARENA_ARRAY(&context->arena, bool, kernel->arguments.count);
  uint64_t written_kinds = 0;
  VECTOR_EACH (binding, &kernel->zebin->bindings) {
    write_argument(&list, kernel, (struct object_field){.index = binding->argument});
    if (kernel->arguments.items[binding->argument].kind == OBJECT_ARGUMENT_SAMPLER) {
      write_number(text, "sampler_index", binding->index);
      write_word(text, "sampler_type", "texture");
    }
    is_declared[binding->argument] = true;
  }
  for (uint32_t index = 0; index < kernel->fields.count;) {
    const struct object_field *field = &kernel->fields.items[index];
    if (field->kind == OBJECT_FIELD_ARGUMENT) {
      write_argument(&list, kernel, *field);
      is_declared[field->index] = true;
      index++;
    } else {
      // The runtime would fill in only the last of two entries.
      REQUIRE(context, !((written_kinds >> field->kind) & 1));
      written_kinds |= UINT64_C(1) << field->kind;
      index +=
          write_launch_field(context, &list, field, kernel->fields.items + kernel->fields.count);
    }
  }
  for (uint32_t index = 0; index < kernel->arguments.count; index++) {
    if (!is_declared[index]) {
      write_argument(&list, kernel, (struct object_field){.index = index});
    }
  }
  VECTOR_EACH (field, &kernel->zebin->fields) {
    begin_field(&list, object_zebin_field_names[field->kind], field->offset, field->size);
    write_number(text, "arg_index", field->argument);
  }
}

static void write_memory(struct list *list, const char *type, const char *usage, uint32_t size) {
  if (size) {
    text_format(next_entry(list), "type: %s\n", type);
    write_word(list->text, "usage", usage);
    write_number(list->text, "size", size);
  }
}

static void write_resources(struct text *text, const struct object_kernel *kernel) {
  const struct zebin_kernel *zebin = kernel->zebin;
  struct list list = {.text = text, .key = "per_thread_payload_arguments"};
  if (zebin->local_id_count) {
    begin_field(&list, "local_id", 0,
                (object_zebin_payload_register(kernel) - 1) * ZEBIN_REGISTER_SIZE);
  }
  VECTOR_EACH (field, &zebin->thread_fields) {
    begin_field(&list, object_zebin_thread_field_names[field->kind], field->offset,
                object_gen7_thread_field_size(kernel, field->kind));
  }
  list.key = "binding_table_indices";
  VECTOR_EACH (binding, &zebin->bindings) {
    if (kernel->arguments.items[binding->argument].kind != OBJECT_ARGUMENT_SAMPLER) {
      text_format(next_entry(&list), "bti_value: %u\n", binding->index);
      write_number(text, "arg_index", binding->argument);
    }
  }
  list.key = "per_thread_memory_buffers";
  write_memory(&list, "scratch", "spill_fill_space", zebin->scratch_size);
  write_memory(&list, "global", "private_space", zebin->private_size);
  list.key = "inline_samplers";
  VECTOR_EACH (sampler, &zebin->inline_samplers) {
    text_format(next_entry(&list), "sampler_index: %u\n", sampler->index);
    write_word(text, "addrmode", object_zebin_addressing_names[sampler->addressing]);
    write_word(text, "filtermode", sampler->is_linear ? "linear" : "nearest");
    write_word(text, "normalized", sampler->is_normalized ? "true" : "false");
  }
}

static void write_description(struct text *text, const char *key, const char *prefix,
                              const char *value) {
  bool is_given = value && *value;
  text_format(text, "        %s: '%s", key, is_given ? prefix : "NONE");
  append_description(text, is_given ? value : "");
  text_append_string(text, "'\n");
}

static void write_argument_info(struct text *text, const struct object_kernel *kernel) {
  struct list list = {.text = text, .key = "args_info"};
  for (uint32_t index = 0; index < kernel->arguments.count; index++) {
    const struct object_argument *argument = &kernel->arguments.items[index];
    enum object_argument_kind kind = argument->kind;
    enum object_argument_kind space = kind == OBJECT_ARGUMENT_IMAGE     ? OBJECT_ARGUMENT_GLOBAL
                                      : kind == OBJECT_ARGUMENT_SAMPLER ? OBJECT_ARGUMENT_VALUE
                                                                        : kind;
    text_format(next_entry(&list), "index: %u\n", index);
    if (argument->name && *argument->name) {
      write_description(text, "name", "", argument->name);
    }
    write_description(text, "address_qualifier", "__", object_zebin_address_spaces[space]);
    write_description(text, "access_qualifier", "__",
                      kind == OBJECT_ARGUMENT_IMAGE ? argument->access : NULL);
    text_append_string(text, "        type_name: '");
    append_description(text, argument->type_name ? argument->type_name : "");
    text_format(text, ";%u'\n", kind == OBJECT_ARGUMENT_VALUE ? argument->size : 8);
    write_description(text, "type_qualifiers", "", argument->type_qualifiers);
  }
}

struct text object_zebin_write_info(struct context *context, const struct object_program *program) {
  struct text text = {.arena = &context->arena};
  text_append_string(&text, "---\nversion: '" ZEBIN_VERSION "'\nkernels:\n");
  VECTOR_EACH (kernel, &program->kernels) {
    write_name(context, &text, kernel->name);
    write_environment(&text, kernel);
    write_payload(context, &text, kernel);
    write_resources(&text, kernel);
  }
  text_append_string(&text, program->kernels.count ? "kernels_misc_info:\n" : "");
  VECTOR_EACH (kernel, &program->kernels) {
    write_name(context, &text, kernel->name);
    write_argument_info(&text, kernel);
  }
  text_append_string(&text, "...\n");
  return text;
}

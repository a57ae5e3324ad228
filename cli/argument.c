// Matches the words of `cruller run` with a kernel's parameters, and reads each by its kind.
#include "cli/argument.h"

#include "support/bits.h"
#include "support/path.h"
#include "support/spelling.h"

#include <CL/cl.h>
#include <ctype.h>
#include <strings.h>

// The first row of a type is the channel type that it stands for.
static const struct channel_row {
  const char *name;
  cl_channel_type channel_type;
  enum api_number number;
  uint8_t size;
  uint32_t white;
} channel_rows[] = {
#define ROW(type, number, size, white) {#type, CL_##type, API_##number, size, white}
    ROW(UNORM_INT8, UNSIGNED, 1, UINT8_MAX),
    ROW(UNORM_INT16, UNSIGNED, 2, UINT16_MAX),
    ROW(SNORM_INT8, SIGNED, 1, INT8_MAX),
    ROW(SNORM_INT16, SIGNED, 2, INT16_MAX),
    ROW(UNSIGNED_INT8, UNSIGNED, 1, 0),
    ROW(UNSIGNED_INT16, UNSIGNED, 2, 0),
    ROW(UNSIGNED_INT32, UNSIGNED, 4, 0),
    ROW(SIGNED_INT8, SIGNED, 1, 0),
    ROW(SIGNED_INT16, SIGNED, 2, 0),
    ROW(SIGNED_INT32, SIGNED, 4, 0),
    ROW(HALF_FLOAT, FLOAT, 2, 0),
    ROW(FLOAT, FLOAT, 4, 0),
#undef ROW
};

static const struct order_row {
  const char *name;
  cl_channel_order order;
  uint8_t length;
} order_rows[] = {{"R", CL_R, 1}, {"RG", CL_RG, 2}, {"RGBA", CL_RGBA, 4}};

struct reader {
  struct context *context;
  const struct cru_parameter *parameter;
  const char *text; // what is left of the word
  struct cli_wish wish;
  const struct channel_row *channel; // if it is named
  const struct order_row *order;
  const struct cli_shape *local;
  struct cli_argument *argument;
};

// Moves past the prefix, in any case.
static bool accept(const char **text, const char *prefix) {
  bool is_there = strncasecmp(*text, prefix, strlen(prefix)) == 0;
  *text += is_there ? strlen(prefix) : 0;
  return is_there;
}

static bool accept_label(struct reader *reader, const char *name) {
  const char *text = reader->text;
  accept(&text, "CL_");
  if (!accept(&text, name) || !accept(&text, ":")) {
    return false;
  }
  reader->text = text;
  return true;
}

// "float:", "(float4)", the "float4" of "float4(1,2,3,4)", or "float[8]".
static bool accept_type(struct reader *reader) {
  const char *text = reader->text;
  bool is_cast = accept(&text, "(");
  struct api_type type;
  text = api_read_type(text, &type);
  if (!text) {
    return false;
  }
  struct cli_shape shape;
  const char *end = *text == '[' ? cli_read_shape(text + 1, &shape) : NULL;
  if (end && accept(&end, "]")) {
    reader->wish.shape = shape;
    text = end + (*end == ':');
  } else if (!accept(&text, is_cast ? ")" : ":") && *text != '(') {
    return false;
  }
  reader->wish.type = type;
  reader->text = text;
  return true;
}

static bool accept_shape(struct reader *reader) {
  struct cli_shape shape;
  const char *end = *reader->text == '0' ? NULL : cli_read_shape(reader->text, &shape);
  if (!end || *end != ':' || !memchr(reader->text, 'x', end - reader->text)) {
    return false;
  }
  reader->wish.shape = shape;
  reader->text = end + 1;
  return true;
}

static bool accept_format(struct reader *reader) {
  for (size_t row = 0; row < ARRAY_LENGTH(channel_rows); row++) {
    if (accept_label(reader, channel_rows[row].name)) {
      reader->channel = &channel_rows[row];
      return true;
    }
  }
  for (size_t row = 0; row < ARRAY_LENGTH(order_rows); row++) {
    if (accept_label(reader, order_rows[row].name)) {
      reader->order = &order_rows[row];
      return true;
    }
  }
  return false;
}

// `label` may say what the parameter already tells.
static void read_prefixes(struct reader *reader, const char *label) {
  while (accept_label(reader, label) || accept_type(reader) || accept_shape(reader) ||
         (reader->parameter->kind == CRU_PARAMETER_IMAGE && accept_format(reader))) {
  }
}

// Where the type is not known, a number is of the argument's size, and an integer if it looks so.
static struct api_type guess_type(const struct reader *reader) {
  uint32_t size = reader->parameter->size;
  if (!is_power_of_two(size) || size > sizeof(double) || strchr(reader->text, ',')) {
    context_fail_usage(reader->context, "its numbers need a type, as in int:%s", reader->text);
  }
  bool is_float = size > 1 && strpbrk(reader->text, ".n");
  return (struct api_type){.number = is_float               ? API_FLOAT
                                     : *reader->text == '-' ? API_SIGNED
                                                            : API_UNSIGNED,
                           .size = size,
                           .length = 1,
                           .stride = 1};
}

// Each member is aligned as in a struct, and keeps the type of the last unless it names one.
static struct text read_members(struct reader *reader) {
  struct context *context = reader->context;
  struct text bytes = {.arena = &context->arena};
  uint32_t alignment = 1;
  if (reader->wish.type.length == 0) {
    reader->wish.type = guess_type(reader);
  }
  for (uint64_t component = 0; *(reader->text += strspn(reader->text, ", ()[]{}")); component++) {
    component = accept_type(reader) ? 0 : component;
    struct api_type type = reader->wish.type;
    long double value;
    const char *end = cli_read_number(reader->text + strspn(reader->text, "("), type, &value);
    if (!end || !strchr(", )]}", *end)) {
      context_fail_usage(context, "'%s' is not a number", reader->text);
    }
    reader->text = end;
    uint32_t size = api_element_size(type);
    alignment = MAX(alignment, size);
    if (component % type.length == 0) {
      text_append_zeros(&bytes, align_up(bytes.length, size) - bytes.length + size);
    }
    struct cli_array element = {.type = type,
                                .bytes = (uint8_t *)bytes.bytes + bytes.length - size};
    cli_set_component(context, &element, component % type.length, value);
  }
  text_append_zeros(&bytes, align_up(bytes.length, alignment) - bytes.length);
  return bytes;
}

static void read_value(struct reader *reader) {
  struct context *context = reader->context;
  struct cli_array *array = &reader->argument->array;
  struct api_type declared = reader->wish.type;
  read_prefixes(reader, "value");
  struct api_type type = reader->wish.type;
  if (declared.length && (type.number != declared.number || type.size != declared.size)) {
    context_fail_usage(context, "it is %s, not %s", api_type_name(&context->arena, declared),
                       api_type_name(&context->arena, type));
  }
  long double value;
  const char *end = cli_read_number(reader->text + strspn(reader->text, "("), declared, &value);
  reader->wish.range = (struct cli_shape){.dimension_count = 1, .size = {1}};
  if (declared.length && end && !end[strspn(end, ")")]) {
    *array = cli_make_array(context, declared, reader->wish.range);
    for (uint32_t component = 0; component < declared.length; component++) {
      cli_set_component(context, array, component, value);
    }
  } else if (declared.length == 1 && !cli_data_path(reader->text)) {
    context_fail_usage(context, "'%s' is not a number", reader->text);
  } else if (declared.length || cli_data_path(reader->text)) {
    *array = cli_read_data(context, reader->text, &reader->wish);
  } else {
    struct text members = read_members(reader);
    *array = (struct cli_array){.bytes = (uint8_t *)members.bytes, .size = members.length};
  }
  // A vendor's binary may give no size for an unused value, and 3 components for a vector of 3.
  uint64_t size = declared.length ? api_element_size(declared) : reader->parameter->size;
  if (size && array->size != size) {
    context_fail_usage(context, "it gives %llu byte%s, but the parameter has %llu",
                       (unsigned long long)array->size, plural(array->size),
                       (unsigned long long)size);
  }
}

static void read_buffer(struct reader *reader) {
  read_prefixes(reader, "buffer");
  if (strcasecmp(reader->text, "null") != 0) {
    bool is_bare_shape = !*reader->text && reader->wish.shape.dimension_count;
    reader->argument->array =
        cli_read_data(reader->context, is_bare_shape ? "zeros" : reader->text, &reader->wish);
  }
}

// COUNT, local:COUNT, TYPE[COUNT], COUNTb for bytes, or `local` for an element for each work-item.
static void read_local(struct reader *reader) {
  read_prefixes(reader, "local");
  const char *text = reader->text;
  struct cli_shape shape = reader->wish.shape.dimension_count ? reader->wish.shape : *reader->local;
  uint64_t element_size = reader->wish.type.length ? api_element_size(reader->wish.type) : 1;
  accept(&text, "local");
  text += strspn(text, "([");
  text = *text ? cli_read_shape(text, &shape) : text;
  if (text && (accept(&text, "bytes") || accept(&text, "b"))) {
    element_size = 1;
  }
  uint64_t count = shape.dimension_count ? cli_element_count(&shape) : 0;
  if (!text || text[strspn(text, ")]")] || count == 0 || count > UINT32_MAX) {
    context_fail_usage(reader->context, "'%s' is not a size of local memory", reader->text);
  }
  reader->argument->array.size = count * element_size;
}

static const struct channel_row *find_channel(struct api_type type) {
  for (size_t row = 0; row < ARRAY_LENGTH(channel_rows); row++) {
    if (channel_rows[row].number == type.number && channel_rows[row].size == type.size) {
      return &channel_rows[row];
    }
  }
  return NULL;
}

static struct cru_image_format format_of(const struct reader *reader, struct api_type type) {
  const struct channel_row *channel = reader->channel ? reader->channel : find_channel(type);
  for (size_t row = 0; channel && row < ARRAY_LENGTH(order_rows); row++) {
    if (order_rows[row].length == type.length) {
      return (struct cru_image_format){.order = order_rows[row].order,
                                       .type = channel->channel_type};
    }
  }
  context_fail_usage(reader->context,
                     "a texel has 1, 2 or 4 channels of at most 32 bits, not %u of %u", type.length,
                     type.size * 8);
}

// Texels are float4 unless a prefix or a file says otherwise.
static void settle_texel_type(struct reader *reader, bool is_depth) {
  struct api_type *type = &reader->wish.type;
  const char *path = cli_data_path(reader->text);
  bool is_picture = path && path_has_extension(path, ".png");
  bool has_own_type = is_picture || (path && path_has_extension(path, ".npy"));
  if (has_own_type && !type->length && !reader->channel && !reader->order) {
    return;
  }
  if (type->length == 0) {
    uint8_t length = is_depth ? 1 : 4;
    *type = (struct api_type){.number = is_picture ? API_UNSIGNED : API_FLOAT,
                              .size = is_picture ? 1 : 4,
                              .length = length,
                              .stride = length};
  }
  if (reader->order) {
    type->length = type->stride = reader->order->length;
  }
  if (reader->channel) {
    type->number = reader->channel->number;
    type->size = reader->channel->size;
  }
  format_of(reader, *type);
  reader->wish.white = (reader->channel ? reader->channel : find_channel(*type))->white;
}

static void read_image(struct reader *reader) {
  struct context *context = reader->context;
  const char *kind = reader->parameter->type_name && *reader->parameter->type_name
                         ? reader->parameter->type_name
                         : "image2d_t";
  uint32_t dimension_count = strstr(kind, "1d") ? 1 : strstr(kind, "3d") ? 3 : 2;
  bool is_array = strstr(kind, "array");
  bool is_depth = strstr(kind, "depth");
  reader->wish.image_rank = dimension_count + is_array;
  read_prefixes(reader, "image");
  settle_texel_type(reader, is_depth);
  struct cli_shape bare;
  const char *end = *reader->text == '0' ? NULL : cli_read_shape(reader->text, &bare);
  bool is_shape = !*reader->text || (end && !*end && strchr(reader->text, 'x'));
  reader->argument->array = cli_read_data(
      context, is_shape ? arena_format(&context->arena, "zeros:%s", reader->text) : reader->text,
      &reader->wish);

  const struct cli_array *array = &reader->argument->array;
  const struct cli_shape *shape = &array->shape;
  if (shape->dimension_count != reader->wish.image_rank) {
    context_fail_usage(context, "%s has %u dimensions, but the data are %s", kind,
                       reader->wish.image_rank, cli_shape_name(&context->arena, shape));
  }
  struct cru_image *image = &reader->argument->image;
  *image = (struct cru_image){.format = format_of(reader, array->type),
                              .layer_count = is_array ? shape->size[dimension_count] : 0,
                              .is_buffer = strstr(kind, "buffer")};
  for (uint32_t dimension = 0; dimension < dimension_count; dimension++) {
    image->size[dimension] = shape->size[dimension];
  }
  if (is_depth && array->type.length == 1) {
    image->format.order = CL_DEPTH;
  }
}

static void set_sampler_mode(struct reader *reader, const char *word) {
  enum { NEAREST = CRU_ADDRESS_MIRRORED_REPEAT + 1, LINEAR, NORMALIZED, UNNORMALIZED };
  static const struct {
    const char *name;
    int mode;
  } modes[] = {{"none", CRU_ADDRESS_NONE},
               {"clamp_to_edge", CRU_ADDRESS_CLAMP_TO_EDGE},
               {"clamp", CRU_ADDRESS_CLAMP},
               {"repeat", CRU_ADDRESS_REPEAT},
               {"mirrored_repeat", CRU_ADDRESS_MIRRORED_REPEAT},
               {"nearest", NEAREST},
               {"linear", LINEAR},
               {"normalized", NORMALIZED},
               {"normalised", NORMALIZED},
               {"normalized_coords_true", NORMALIZED},
               {"unnormalized", UNNORMALIZED},
               {"normalized_coords_false", UNNORMALIZED}};
  struct cru_sampler *sampler = &reader->argument->sampler;
  (void)(accept(&word, "CLK_") || accept(&word, "CL_"));
  (void)(accept(&word, "ADDRESS_") || accept(&word, "FILTER_"));
  struct spelling spelling = {.word = word};
  for (size_t row = 0; row < ARRAY_LENGTH(modes); row++) {
    int mode = modes[row].mode;
    if (strcasecmp(word, modes[row].name) != 0) {
      spelling_consider(&spelling, modes[row].name);
      continue;
    }
    if (mode < NEAREST) {
      sampler->addressing = mode;
    } else if (mode < NORMALIZED) {
      sampler->is_linear = mode == LINEAR;
    } else {
      sampler->is_normalized = mode == NORMALIZED;
    }
    return;
  }
  context_fail_usage(reader->context, "'%s' is not a mode of a sampler%s", word,
                     spelling_hint(&reader->context->arena, &spelling));
}

static void read_sampler(struct reader *reader) {
  struct cru_sampler *sampler = &reader->argument->sampler;
  sampler->addressing = CRU_ADDRESS_CLAMP_TO_EDGE;
  accept(&reader->text, "sampler");
  char *rest = arena_copy_string(&reader->context->arena, reader->text, strlen(reader->text));
  for (char *word; (word = strtok_r(NULL, ":,|+ ()", &rest));) {
    set_sampler_mode(reader, word);
  }
  if (sampler->addressing >= CRU_ADDRESS_REPEAT && !sampler->is_normalized) {
    context_fail_usage(reader->context, "a sampler that repeats must also be normalized");
  }
}

static void read_argument(struct context *context, void *data) {
  static void (*const readers[])(struct reader *) = {
      [CRU_PARAMETER_VALUE] = read_value,     [CRU_PARAMETER_GLOBAL] = read_buffer,
      [CRU_PARAMETER_CONSTANT] = read_buffer, [CRU_PARAMETER_LOCAL] = read_local,
      [CRU_PARAMETER_IMAGE] = read_image,     [CRU_PARAMETER_SAMPLER] = read_sampler};
  struct reader *reader = data;
  reader->context = context;
  cli_parameter_type(reader->parameter, &reader->wish.type);
  readers[reader->parameter->kind](reader);
}

size_t cli_name_length(const char *word) {
  size_t length = 0;
  while (isalnum((unsigned char)word[length]) || word[length] == '_') {
    length++;
  }
  return word[length] == '=' ? length : 0;
}

struct matching {
  const struct cru_kernel *kernel;
  const char *const *words;
  size_t count;
  const char **texts; // by parameter
};

// Words without a name go, in order, to the parameters that no word names.
static void match_words(struct context *context, void *data) {
  const struct matching *matching = data;
  const struct cru_kernel *kernel = matching->kernel;
  const char *const *end = matching->words + matching->count;
  if (matching->count != kernel->parameter_count) {
    context_fail_usage(context, "kernel '%s' takes %zu argument%s, not %zu", kernel->name,
                       kernel->parameter_count, plural(kernel->parameter_count), matching->count);
  }
  for (const char *const *word = matching->words; word != end; word++) {
    size_t length = cli_name_length(*word);
    if (length) {
      const char *name = arena_copy_string(&context->arena, *word, length);
      const char **text = &matching->texts[cli_find_parameter(context, kernel, name)];
      if (*text) {
        context_fail_usage(context, "'%s' is given twice", name);
      }
      *text = *word + length + 1;
    }
  }
  const char **next = matching->texts;
  for (const char *const *word = matching->words; word != end; word++) {
    if (cli_name_length(*word) == 0) {
      for (; *next; next++) {
      }
      *next = *word;
    }
  }
}

struct cli_argument *cli_read_arguments(struct context *context, const struct cru_kernel *kernel,
                                        const char *const *words, size_t count,
                                        const struct cli_shape *global,
                                        const struct cli_shape *local) {
  struct arena *arena = &context->arena;
  struct matching matching = {.kernel = kernel,
                              .words = words,
                              .count = count,
                              .texts = ARENA_ARRAY(arena, const char *, count)};
  cli_explain_failure(context, kernel, SIZE_MAX, match_words, &matching);
  struct cli_argument *arguments = ARENA_ARRAY(arena, struct cli_argument, count);
  const char *subject = context->subject;
  uint64_t size = 0;
  for (size_t index = 0; index < count; index++) {
    context->subject =
        arena_format(arena, "%s: argument %s", subject, cli_parameter_name(arena, kernel, index));
    struct reader reader = {.parameter = &kernel->parameters[index],
                            .text = matching.texts[index],
                            .wish = {.range = *global, .seed = index, .earlier_size = size},
                            .local = local,
                            .argument = &arguments[index]};
    cli_explain_failure(context, kernel, index, read_argument, &reader);
    size += arguments[index].array.bytes ? arguments[index].array.size : 0;
  }
  context->subject = subject;
  return arguments;
}

// The validator prints what it rejects, so nothing here trusts the function to be well formed.
#include "ir/print.h"

#include "ir/fold.h"
#include "ir/signature.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct printer {
  struct text *text;
  enum ir_print_locations locations;
  const struct ir_function *function;
  uint32_t *numbers; // by id: one more than the value's number in the text
};

struct phi_source {
  uint32_t block;
  uint32_t operand;
};

static void print_string(struct text *text, const char *string) {
  text_append_string(text, "\"");
  for (const unsigned char *byte = (const unsigned char *)string; *byte; byte++) {
    bool is_plain = *byte >= ' ' && *byte <= '~' && *byte != '"' && *byte != '\\';
    text_format(text, is_plain ? "%c" : "\\%02x", *byte);
  }
  text_append_string(text, "\"");
}

static void print_string_field(struct text *text, const char *key, const char *string) {
  if (string) {
    text_format(text, " %s=", key);
    print_string(text, string);
  }
}

static void print_number_field(struct text *text, const char *key, int64_t number) {
  if (number != 0) {
    text_format(text, " %s=%" PRId64, key, number);
  }
}

static void print_word(struct text *text, struct ir_words words, uint32_t number, const char *key) {
  const char *word = ir_word(words, number);
  if (word) {
    text_format(text, " %s", word);
  } else {
    text_format(text, " %s=%u", key, number);
  }
}

static void print_function_name(struct text *text, const char *name) {
  text_append_string(text, " @");
  if (name[0] && name[strspn(name, NAME_CHARACTERS)] == '\0') {
    text_append_string(text, name);
  } else {
    print_string(text, name);
  }
}

static void print_object_name(struct text *text, const struct ir_object *object) {
  text_format(text, " $%c%u", object->space == IR_SPACE_PRIVATE ? 'p' : 'm', object->index);
}

static void print_location(const struct printer *printer, struct location location) {
  if (printer->locations == IR_WITH_LOCATIONS) {
    text_format(printer->text, " at %u:%u:%u", location.file, location.line, location.column);
  }
}

static void print_constant(struct text *text, const struct ir_value *value, bool is_float) {
  uint64_t constant = value->attributes.constant;
  if (is_float && value->bits >= 16) {
    double number = ir_decode_float(value->bits, constant);
    if (!isfinite(number)) {
      text_format(text, "0x%" PRIx64, constant);
    } else if (number == trunc(number) && fabs(number) < 1e9) {
      text_format(text, "%.1f", number);
    } else {
      size_t start = text->length;
      text_format(text, "%.*g", value->bits == 64 ? 17 : 9, number);
      text_append_string(text, strpbrk(text->bytes + start, ".e") ? "" : ".0");
    }
    return;
  }
  int64_t number = value->bits == 1 ? (int64_t)constant : sign_extend(constant, value->bits);
  if (number >= -UINT16_MAX && number <= UINT16_MAX) {
    text_format(text, "%" PRId64, number);
  } else {
    text_format(text, "0x%" PRIx64, constant);
  }
}

static void print_name(const struct printer *printer, const struct ir_value *value) {
  if (value->id < printer->function->value_count && printer->numbers[value->id]) {
    text_format(printer->text, "%%%u", printer->numbers[value->id] - 1);
  } else {
    text_format(printer->text, "%%removed_%s", ir_opcodes[value->opcode].name);
  }
}

static void print_operand(const struct printer *printer, const struct ir_value *value,
                          uint32_t index) {
  if (!value->operands[index]) {
    text_append_string(printer->text, "%missing");
    return;
  }
  const struct ir_value *operand = ir_operand(value, index);
  if (operand->opcode == IR_CONSTANT) {
    print_constant(printer->text, operand, ir_has_property(value, IR_FLOAT));
  } else if (operand->opcode == IR_UNDEFINED) {
    text_append_string(printer->text, "undefined");
  } else {
    print_name(printer, operand);
    return;
  }
  if (ir_operand_bits(value, index) != operand->bits) {
    text_format(printer->text, ":%u", operand->bits);
  }
}

static int compare_sources(const void *left, const void *right) {
  const struct phi_source *first = left;
  const struct phi_source *second = right;
  return (first->block > second->block) - (first->block < second->block);
}

// In block order, as the order of a block's predecessors means nothing.
static void print_phi_operands(const struct printer *printer, const struct ir_value *phi) {
  const ir_block_vector *predecessors = &phi->block->predecessors;
  uint32_t count = phi->operand_count;
  struct phi_source *sources = ARENA_ARRAY(printer->text->arena, struct phi_source, count);
  for (uint32_t index = 0; index < count; index++) {
    sources[index].block =
        index < predecessors->count ? predecessors->items[index]->index : UINT32_MAX;
    sources[index].operand = index;
  }
  qsort(sources, count, sizeof *sources, compare_sources);
  for (uint32_t index = 0; index < count; index++) {
    text_format(printer->text, "%s [b%u ", index ? "," : "", sources[index].block);
    print_operand(printer, phi, sources[index].operand);
    text_append_string(printer->text, "]");
  }
}

static void print_leading_attributes(struct text *text, const struct ir_value *value) {
  unsigned set = ir_attributes_of(value->opcode);
  const struct ir_attributes *attributes = &value->attributes;
  if (set & IR_HAS_SPACE) {
    print_word(text, ir_space_words, attributes->space, "space");
  }
  if (set & IR_HAS_IMAGE) {
    print_word(text, ir_image_kind_words, attributes->image.kind, "kind");
    print_word(text, ir_texel_words, attributes->image.texel, "texel");
    text_append_string(text, attributes->image.has_float_coordinates ? " float_coordinates" : "");
  }
  if (set & IR_HAS_INDEX) {
    print_word(text, ir_index_words(value->opcode), attributes->index, "index");
  }
  if (set & IR_HAS_OBJECT && attributes->object) {
    print_object_name(text, attributes->object);
  }
  if (set & IR_HAS_CALLEE && attributes->callee) {
    print_function_name(text, attributes->callee->name);
  }
}

static void print_trailing_attributes(struct text *text, const struct ir_value *value) {
  unsigned set = ir_attributes_of(value->opcode);
  const struct ir_attributes *attributes = &value->attributes;
  if (set & IR_HAS_REGION) {
    struct ir_region region = attributes->region;
    text_format(text, " region=%u:%u:%u:%u", region.offset, region.vertical_stride, region.width,
                region.horizontal_stride);
  }
  print_number_field(text, "offset", set & IR_HAS_OFFSET ? attributes->offset : 0);
  if (set & IR_HAS_ALIGNMENT) {
    text_format(text, " align=%u", attributes->alignment);
  }
  print_number_field(text, "cluster", attributes->cluster);
  for (uint32_t bit = 0; bit < ir_flag_words.count; bit++) {
    if (value->flags >> bit & 1) {
      text_format(text, " %s", ir_word(ir_flag_words, bit));
    }
  }
}

static bool is_named(const struct ir_value *value) {
  return value->bits != 0 || value->opcode == IR_CALL;
}

static void print_instruction(const struct printer *printer, const struct ir_value *value) {
  struct text *text = printer->text;
  if (is_named(value)) {
    print_name(printer, value);
    text_append_string(text, " = ");
  }
  text_append_string(text, ir_opcodes[value->opcode].name);
  if (ir_fixed_bits(value) != value->bits || value->components > 1) {
    text_format(text, ".%u", value->bits);
  }
  if (value->components > 1) {
    text_format(text, "x%u", value->components);
  }
  print_leading_attributes(text, value);
  if (value->opcode == IR_PHI) {
    print_phi_operands(printer, value);
  } else {
    for (uint32_t index = 0; index < value->operand_count; index++) {
      text_append_string(text, index ? ", " : " ");
      print_operand(printer, value, index);
    }
  }
  for (unsigned side = 0; side < 2 && ir_has_property(value, IR_TERMINATOR); side++) {
    if (value->block->successors[side]) {
      text_format(text, "%s b%u", value->operand_count ? "," : "",
                  value->block->successors[side]->index);
    }
  }
  print_trailing_attributes(text, value);
  print_location(printer, value->location);
}

static void print_object(const struct printer *printer, const struct ir_object *object) {
  struct text *text = printer->text;
  text_append_string(text, printer->function ? "  object" : "object");
  print_object_name(text, object);
  print_word(text, ir_space_words, object->space, "space");
  print_string_field(text, "name", object->name);
  text_format(text, " size=%" PRIu64 " align=%u", object->size, object->alignment);
  print_number_field(text, "offset", (int64_t)object->offset);
  if (object->bytes) {
    text_append_string(text, " bytes=\"");
    for (uint64_t index = 0; index < object->size; index++) {
      text_format(text, "%02x", object->bytes[index]);
    }
    text_append_string(text, "\"");
  }
  VECTOR_EACH (relocation, &object->relocations) {
    text_format(text, " [%" PRIu64, relocation->offset);
    print_object_name(text, relocation->target);
    text_format(text, " %" PRId64 "]", relocation->addend);
  }
  print_location(printer, object->location);
  text_append_string(text, "\n");
}

static void print_argument(struct text *text, const struct ir_argument *argument) {
  text_append_string(text, "  argument");
  print_word(text, ir_argument_words, argument->kind, "kind");
  if (argument->kind == IR_ARGUMENT_POINTER || argument->space != IR_SPACE_GLOBAL) {
    print_word(text, ir_space_words, argument->space, "space");
  }
  if (argument->kind == IR_ARGUMENT_IMAGE) {
    print_word(text, ir_image_kind_words, argument->image_kind, "kind");
    print_word(text, ir_image_use_words, argument->image_use, "use");
  }
  text_format(text, " size=%u align=%u", argument->size, argument->alignment);
  print_number_field(text, "pointee_align", argument->pointee_alignment);
  text_append_string(text, argument->is_restrict ? " restrict" : "");
  print_string_field(text, "name", argument->name);
  print_string_field(text, "type", argument->type_name);
  print_string_field(text, "qualifiers", argument->type_qualifiers);
  print_string_field(text, "access", argument->access);
  text_append_string(text, "\n");
}

static void print_heading(const struct printer *printer) {
  struct text *text = printer->text;
  const struct ir_function *function = printer->function;
  const struct ir_kernel *kernel = function->kernel;
  text_append_string(text, kernel ? "kernel" : "function");
  print_function_name(text, function->name);
  text_append_string(text, function->is_noinline ? " noinline" : "");
  text_append_string(text, function->is_builtin ? " builtin" : "");
  if (kernel) {
    const uint32_t *size = kernel->required_size;
    if (size[0] | size[1] | size[2]) {
      text_format(text, " required_size=%u:%u:%u", size[0], size[1], size[2]);
    }
    text_append_string(text, kernel->has_uniform_groups ? " uniform_groups" : "");
    text_append_string(text, kernel->may_flush_denormals ? " flushes_denormals" : "");
    print_number_field(text, "sub_group_size", kernel->required_sub_group_size);
    print_number_field(text, "least_waves", kernel->least_waves);
    print_number_field(text, "most_waves", kernel->most_waves);
    print_number_field(text, "sub_group_width", kernel->sub_group_width);
    print_number_field(text, "thread_width", kernel->thread_width);
    print_number_field(text, "local_size", kernel->local_size);
    print_number_field(text, "private_size", kernel->private_size);
  }
  print_location(printer, function->location);
  text_append_string(text, " {\n");
  if (kernel) {
    VECTOR_EACH (argument, &kernel->arguments) {
      print_argument(text, argument);
    }
  }
}

static struct printer create_printer(struct text *text, const struct ir_function *function,
                                     enum ir_print_locations locations) {
  uint32_t *numbers = ARENA_ARRAY(text->arena, uint32_t, function->value_count);
  uint32_t count = 0;
  IR_EACH_BLOCK (block, function) {
    IR_EACH_INSTRUCTION (value, block) {
      if (is_named(value) && value->id < function->value_count) {
        numbers[value->id] = ++count;
      }
    }
  }
  return (struct printer){
      .text = text, .locations = locations, .function = function, .numbers = numbers};
}

void ir_print_instruction(struct text *text, const struct ir_function *function,
                          const struct ir_value *value) {
  struct printer printer = create_printer(text, function, IR_WITH_LOCATIONS);
  print_instruction(&printer, value);
}

void ir_print_function(struct text *text, const struct ir_function *function,
                       enum ir_print_locations locations) {
  struct printer printer = create_printer(text, function, locations);
  print_heading(&printer);
  VECTOR_EACH (object, &function->objects) {
    print_object(&printer, *object);
  }
  IR_EACH_BLOCK (block, function) {
    text_format(text, "b%u:", block->index);
    print_number_field(text, "unroll", block->unroll);
    text_append_string(text, "\n");
    IR_EACH_INSTRUCTION (value, block) {
      text_append_string(text, "  ");
      print_instruction(&printer, value);
      text_append_string(text, "\n");
    }
  }
  text_append_string(text, "}\n");
}

static void print_format(struct text *text, const struct ir_printf_format *format) {
  text_append_string(text, "format ");
  print_string(text, format->format);
  VECTOR_EACH (argument, &format->arguments) {
    if (argument->string) {
      text_append_string(text, " ");
      print_string(text, argument->string);
    } else {
      text_format(text, " %s.%ux%u", argument->is_float ? "float" : "integer", argument->bits,
                  argument->components);
    }
  }
  text_append_string(text, "\n");
}

void ir_print_module(struct text *text, const struct ir_module *module,
                     enum ir_print_locations locations) {
  if (locations == IR_WITH_LOCATIONS) {
    VECTOR_EACH (file, &module->context->files) {
      text_append_string(text, "file ");
      print_string(text, *file);
      text_append_string(text, "\n");
    }
  }
  VECTOR_EACH (format, &module->printf_formats) {
    print_format(text, format);
  }
  struct printer printer = {.text = text, .locations = locations};
  VECTOR_EACH (object, &module->objects) {
    print_object(&printer, *object);
  }
  VECTOR_EACH (function, &module->functions) {
    text_append_string(text, text->length ? "\n" : "");
    ir_print_function(text, *function, locations);
  }
}

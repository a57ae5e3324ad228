// One pass over the text. Values, blocks and the targets of relocations may be named before they
// are defined, so their uses are recorded, and bound at the end of the function or the module.
#include "ir/parse.h"

#include "ir/fold.h"
#include "ir/graph.h"
#include "ir/parse_tokens.h"

#include <inttypes.h>

struct symbol {
  const char *name;
  void *meaning;
  struct symbol *next; // with the same hash
};

// A name, and the scanner as it stood there.
struct reference {
  const char *name;
  struct ir_scanner place;
};

enum operand_kind { OPERAND_NAME, OPERAND_INTEGER, OPERAND_FLOAT, OPERAND_UNDEFINED };

struct operand {
  enum operand_kind kind;
  struct reference reference;
  struct reference source; // of a phi's operand
  uint64_t integer;
  double number;
  unsigned bits; // 0 where the text gives none
};

struct statement {
  struct ir_value *value;
  struct ir_scanner place;
  VECTOR(struct operand) operands;
  VECTOR(struct reference) targets;
  bool has_alignment;
};

struct pending_relocation {
  struct ir_object *object;
  uint32_t index;
  struct reference target;
};

struct parser {
  struct ir_scanner *scanner;
  struct arena *arena;
  struct ir_module *module;
  index_vector files; // the context's number for each of the text's
  struct map functions;
  struct map objects;
  VECTOR(struct pending_relocation) relocations;

  struct ir_function *function;
  struct map private_objects;
  struct map blocks;
  struct map values;
  VECTOR(struct statement) statements;
};

#define FAIL(place, ...) context_fail((place)->context, ir_scanner_location(place), __VA_ARGS__)

static uint64_t hash_name(const char *name) {
  uint64_t hash = 0;
  while (*name) {
    hash = hash * 131 + (unsigned char)*name++;
  }
  return hash;
}

static void *find(const struct map *symbols, const char *name) {
  const struct symbol *symbol = map_get(symbols, hash_name(name));
  while (symbol && strcmp(symbol->name, name) != 0) {
    symbol = symbol->next;
  }
  return symbol ? symbol->meaning : NULL;
}

static void *look_up(const struct map *symbols, const struct reference *reference,
                     const char *kind) {
  void *meaning = find(symbols, reference->name);
  if (!meaning) {
    FAIL(&reference->place, "%s '%s' is not defined", kind, reference->name);
  }
  return meaning;
}

static void define(struct map *symbols, const struct reference *reference, void *meaning) {
  if (find(symbols, reference->name)) {
    FAIL(&reference->place, "'%s' is defined twice", reference->name);
  }
  uint64_t hash = hash_name(reference->name);
  struct symbol symbol = {
      .name = reference->name, .meaning = meaning, .next = map_get(symbols, hash)};
  map_put(symbols, hash, arena_copy(symbols->arena, &symbol, sizeof symbol));
}

static struct reference parse_reference(struct ir_scanner *scanner) {
  struct reference reference = {.place = *scanner};
  reference.name = ir_expect_name(scanner);
  return reference;
}

static bool accept_field(struct ir_scanner *scanner, const char *key, uint32_t *field) {
  bool is_present = ir_accept_key(scanner, key);
  *field = is_present ? ir_expect_number(scanner, UINT32_MAX) : *field;
  return is_present;
}

static bool accept_string_field(struct ir_scanner *scanner, const char *key, const char **field) {
  bool is_present = ir_accept_key(scanner, key);
  *field = is_present ? ir_expect_name(scanner) : *field;
  return is_present;
}

static uint64_t parse_next_number(struct ir_scanner *scanner, uint64_t limit) {
  ir_expect_symbol(scanner, ':');
  return ir_expect_number(scanner, limit);
}

// Takes a location if there is one, and then `end`, or the end of the line if that is 0.
static struct location finish_line(struct parser *parser, const struct ir_scanner *start,
                                   char end) {
  struct ir_scanner *scanner = parser->scanner;
  struct location location;
  if (ir_accept_word(scanner, "at")) {
    uint64_t file = ir_expect_number(scanner, UINT16_MAX);
    location.line = parse_next_number(scanner, UINT32_MAX);
    location.column = parse_next_number(scanner, UINT16_MAX);
    if (file >= parser->files.count && location.line != 0) {
      FAIL(start, "file %" PRIu64 " is not declared", file);
    }
    location.file = location.line ? parser->files.items[file] : 0;
  } else {
    location = ir_scanner_location(start);
  }
  if (end) {
    ir_expect_symbol(scanner, end);
  }
  if (!ir_accept_line_end(scanner)) {
    ir_fail_expecting(scanner, "the end of the line");
  }
  return location;
}

static void parse_relocation(struct parser *parser, struct ir_object *object) {
  struct ir_scanner *scanner = parser->scanner;
  struct ir_relocation relocation = {.offset = ir_expect_number(scanner, UINT64_MAX)};
  ir_expect_symbol(scanner, '$');
  VECTOR_PUSH(parser->arena, &parser->relocations,
              (struct pending_relocation){.object = object,
                                          .index = object->relocations.count,
                                          .target = parse_reference(scanner)});
  relocation.addend = (int64_t)ir_expect_integer(scanner);
  ir_expect_symbol(scanner, ']');
  VECTOR_PUSH(parser->arena, &object->relocations, relocation);
}

static void parse_object(struct parser *parser, const struct ir_scanner *start) {
  struct ir_scanner *scanner = parser->scanner;
  ir_expect_symbol(scanner, '$');
  struct reference label = parse_reference(scanner);
  uint32_t space;
  if (!ir_accept_one_of(scanner, ir_space_words, &space)) {
    ir_fail_expecting(scanner, "an address space");
  }
  if (space == IR_SPACE_GENERIC || (space == IR_SPACE_PRIVATE) != (parser->function != NULL)) {
    FAIL(start, "a %s object cannot belong to a %s", ir_word(ir_space_words, space),
         parser->function ? "function" : "module");
  }
  struct ir_object model = {.space = space, .alignment = 1};
  struct ir_object *object = parser->function ? ir_add_private_object(parser->function, &model)
                                              : ir_add_module_object(parser->module, &model);
  define(parser->function ? &parser->private_objects : &parser->objects, &label, object);
  uint64_t byte_count = 0;
  while (true) {
    if (ir_accept_key(scanner, "size")) {
      object->size = ir_expect_number(scanner, UINT64_MAX);
    } else if (ir_accept_key(scanner, "offset")) {
      object->offset = ir_expect_integer(scanner);
    } else if (ir_accept_key(scanner, "bytes")) {
      object->bytes = ir_expect_bytes(scanner, &byte_count);
    } else if (ir_accept_symbol(scanner, '[')) {
      parse_relocation(parser, object);
    } else if (!accept_field(scanner, "align", &object->alignment) &&
               !accept_string_field(scanner, "name", &object->name)) {
      break;
    }
  }
  if (object->bytes && byte_count != object->size) {
    FAIL(start, "the object's size is %" PRIu64 ", but its bytes number %" PRIu64, object->size,
         byte_count);
  }
  object->location = finish_line(parser, start, 0);
}

static void parse_argument(struct parser *parser, const struct ir_scanner *start) {
  struct ir_scanner *scanner = parser->scanner;
  if (!parser->function->kernel) {
    FAIL(start, "only a kernel has arguments");
  }
  uint32_t kind;
  uint32_t space = IR_SPACE_GLOBAL;
  if (!ir_accept_one_of(scanner, ir_argument_words, &kind)) {
    ir_fail_expecting(scanner, "value, pointer, image or sampler");
  }
  ir_accept_one_of(scanner, ir_space_words, &space);
  uint32_t image_kind = 0;
  uint32_t image_use = 0;
  ir_accept_one_of(scanner, ir_image_kind_words, &image_kind);
  ir_accept_one_of(scanner, ir_image_use_words, &image_use);
  struct ir_argument argument = {
      .image_kind = image_kind,
      .image_use = image_use,
      .kind = kind,
      .space = space,
      .size = kind == IR_ARGUMENT_VALUE ? 4 : ir_address_bits(space) / 8,
  };
  accept_field(scanner, "size", &argument.size);
  argument.alignment = argument.size & -argument.size;
  accept_field(scanner, "align", &argument.alignment);
  accept_field(scanner, "pointee_align", &argument.pointee_alignment);
  argument.is_restrict = ir_accept_word(scanner, "restrict");
  accept_string_field(scanner, "name", &argument.name);
  accept_string_field(scanner, "type", &argument.type_name);
  accept_string_field(scanner, "qualifiers", &argument.type_qualifiers);
  accept_string_field(scanner, "access", &argument.access);
  if (!ir_accept_line_end(scanner)) {
    ir_fail_expecting(scanner, "the end of the line");
  }
  VECTOR_PUSH(parser->arena, &parser->function->kernel->arguments, argument);
}

static unsigned parse_width(struct ir_scanner *scanner) {
  struct ir_scanner start = *scanner;
  uint64_t bits = ir_expect_number(scanner, UINT64_MAX);
  if (bits != 1 && bits != 8 && bits != 16 && bits != 32 && bits != 64) {
    ir_fail_expecting(&start, "a width of 1, 8, 16, 32 or 64");
  }
  return bits;
}

static void parse_format(struct parser *parser) {
  struct ir_scanner *scanner = parser->scanner;
  struct ir_printf_format format = {.format = ir_expect_name(scanner)};
  while (!ir_accept_line_end(scanner)) {
    struct ir_printf_argument argument = {.is_float = ir_accept_word(scanner, "float")};
    if (argument.is_float || ir_accept_word(scanner, "integer")) {
      ir_expect_symbol(scanner, '.');
      argument.bits = parse_width(scanner);
      ir_expect_symbol(scanner, 'x');
      argument.components = ir_expect_number(scanner, IR_MOST_COMPONENTS);
    } else {
      argument.string = ir_expect_name(scanner);
    }
    VECTOR_PUSH(parser->arena, &format.arguments, argument);
  }
  VECTOR_PUSH(parser->arena, &parser->module->printf_formats, format);
}

static bool accept_operand(struct ir_scanner *scanner, struct operand *operand) {
  operand->reference.place = *scanner;
  if (ir_accept_symbol(scanner, '%')) {
    operand->kind = OPERAND_NAME;
    operand->reference.name = ir_expect_name(scanner);
    return true;
  }
  if (ir_accept_word(scanner, "undefined")) {
    operand->kind = OPERAND_UNDEFINED;
  } else if (ir_accept_float(scanner, &operand->number)) {
    operand->kind = OPERAND_FLOAT;
  } else if (ir_is_at_number(scanner)) {
    operand->kind = OPERAND_INTEGER;
    operand->integer = ir_expect_integer(scanner);
  } else {
    return false;
  }
  operand->bits = ir_accept_symbol(scanner, ':') ? parse_width(scanner) : 0;
  return true;
}

static bool accept_attribute(struct parser *parser, struct statement *statement,
                             struct ir_value *model) {
  struct ir_scanner *scanner = parser->scanner;
  struct ir_attributes *attributes = &model->attributes;
  unsigned set = ir_attributes_of(model->opcode);
  uint32_t number;
  if (ir_accept_one_of(scanner, ir_flag_words, &number)) {
    model->flags |= 1U << number;
  } else if (set & IR_HAS_SPACE && ir_accept_one_of(scanner, ir_space_words, &number)) {
    attributes->space = number;
  } else if (set & IR_HAS_IMAGE && ir_accept_one_of(scanner, ir_image_kind_words, &number)) {
    attributes->image.kind = number;
  } else if (set & IR_HAS_IMAGE && ir_accept_one_of(scanner, ir_texel_words, &number)) {
    attributes->image.texel = number;
  } else if (set & IR_HAS_IMAGE && ir_accept_word(scanner, "float_coordinates")) {
    attributes->image.has_float_coordinates = true;
  } else if (set & IR_HAS_OFFSET && ir_accept_key(scanner, "offset")) {
    attributes->offset = (int64_t)ir_expect_integer(scanner);
  } else if (set & IR_HAS_ALIGNMENT && ir_accept_key(scanner, "align")) {
    attributes->alignment = ir_expect_number(scanner, UINT16_MAX);
    statement->has_alignment = true;
  } else if (set & IR_HAS_CLUSTER && ir_accept_key(scanner, "cluster")) {
    attributes->cluster = ir_expect_number(scanner, UINT8_MAX);
  } else if (set & IR_HAS_REGION && ir_accept_key(scanner, "region")) {
    attributes->region.offset = ir_expect_number(scanner, UINT8_MAX);
    attributes->region.vertical_stride = parse_next_number(scanner, UINT8_MAX);
    attributes->region.width = parse_next_number(scanner, UINT8_MAX);
    attributes->region.horizontal_stride = parse_next_number(scanner, UINT8_MAX);
  } else if (set & IR_HAS_CALLEE && ir_accept_symbol(scanner, '@')) {
    struct reference callee = parse_reference(scanner);
    attributes->callee = look_up(&parser->functions, &callee, "function");
  } else if (set & IR_HAS_OBJECT && ir_accept_symbol(scanner, '$')) {
    struct reference label = parse_reference(scanner);
    bool is_private = find(&parser->private_objects, label.name);
    attributes->object =
        look_up(is_private ? &parser->private_objects : &parser->objects, &label, "object");
  } else {
    return set & IR_HAS_INDEX &&
           (ir_accept_one_of(scanner, ir_index_words(model->opcode), &attributes->index) ||
            accept_field(scanner, "index", &attributes->index));
  }
  return true;
}

static void parse_operands_and_attributes(struct parser *parser, struct statement *statement,
                                          struct ir_value *model) {
  struct ir_scanner *scanner = parser->scanner;
  unsigned target_count = model->opcode == IR_BRANCH ? 2 : model->opcode == IR_JUMP;
  while (true) {
    struct operand operand = {0};
    if (model->opcode == IR_PHI && ir_accept_symbol(scanner, '[')) {
      operand.source = parse_reference(scanner);
      if (!accept_operand(scanner, &operand)) {
        ir_fail_expecting(scanner, "an operand");
      }
      ir_expect_symbol(scanner, ']');
      VECTOR_PUSH(parser->arena, &statement->operands, operand);
    } else if (model->opcode != IR_PHI && accept_operand(scanner, &operand)) {
      VECTOR_PUSH(parser->arena, &statement->operands, operand);
    } else if (statement->targets.count < target_count) {
      VECTOR_PUSH(parser->arena, &statement->targets, parse_reference(scanner));
    } else if (!accept_attribute(parser, statement, model)) {
      return;
    }
    ir_accept_symbol(scanner, ',');
  }
}

static enum ir_opcode parse_opcode(struct ir_scanner *scanner) {
  for (enum ir_opcode opcode = 0; opcode < IR_OPCODE_COUNT; opcode++) {
    if (opcode != IR_CONSTANT && opcode != IR_UNDEFINED &&
        ir_accept_word(scanner, ir_opcodes[opcode].name)) {
      return opcode;
    }
  }
  ir_fail_expecting(scanner, "an operation");
}

static void parse_instruction(struct parser *parser, const struct ir_scanner *start) {
  struct ir_scanner *scanner = parser->scanner;
  struct ir_function *function = parser->function;
  struct reference result = {0};
  if (ir_accept_symbol(scanner, '%')) {
    result = parse_reference(scanner);
    ir_expect_symbol(scanner, '=');
  }
  struct ir_value model = {.opcode = parse_opcode(scanner)};
  const struct ir_opcode_description *description = &ir_opcodes[model.opcode];
  if (ir_accept_symbol(scanner, '.')) {
    if (model.opcode == IR_CALL) {
      ir_expect_symbol(scanner, '0');
    } else {
      model.bits = parse_width(scanner);
    }
    model.components = ir_accept_symbol(scanner, 'x') ? ir_expect_number(scanner, UINT8_MAX) : 1;
  }
  struct statement statement = {.place = *start};
  parse_operands_and_attributes(parser, &statement, &model);
  model.location = finish_line(parser, start, 0);
  model.operand_count = statement.operands.count;
  if (model.bits == 0 && ir_fixed_bits(&model) < 0) {
    FAIL(start, "%s needs a width, as in %s.32", description->name, description->name);
  }
  model.bits = model.bits ? model.bits : ir_fixed_bits(&model);
  if (description->operand_count != IR_VARIADIC &&
      description->operand_count != model.operand_count) {
    FAIL(start, "%s takes %u operands, not %u", description->name, description->operand_count,
         model.operand_count);
  }
  if (model.opcode == IR_READ_VARIABLE || model.opcode == IR_WRITE_VARIABLE) {
    function->variable_count = MAX(function->variable_count, model.attributes.index + 1);
  }
  struct ir_block *block =
      function->blocks.count ? VECTOR_LAST(&function->blocks) : ir_add_block(function);
  if (block->last && ir_has_property(block->last, IR_TERMINATOR)) {
    FAIL(start, "the block has already ended, with %s", ir_opcodes[block->last->opcode].name);
  }
  statement.value = ir_create_value(function, &model);
  ir_link(block, NULL, statement.value);
  if (result.name) {
    define(&parser->values, &result, statement.value);
  }
  VECTOR_PUSH(parser->arena, &parser->statements, statement);
}

static bool accept_label(struct parser *parser) {
  struct ir_scanner ahead = *parser->scanner;
  if (ahead.next[strcspn(ahead.next, " :\n")] != ':') {
    return false;
  }
  struct reference label = parse_reference(&ahead);
  ir_expect_symbol(&ahead, ':');
  struct ir_block *block = ir_add_block(parser->function);
  define(&parser->blocks, &label, block);
  block->unroll = ir_accept_key(&ahead, "unroll") ? ir_expect_number(&ahead, UINT16_MAX) : 0;
  ir_accept_line_end(&ahead);
  *parser->scanner = ahead;
  return true;
}

static struct ir_value *bind_operand(struct parser *parser, const struct operand *operand,
                                     unsigned implied_bits) {
  const struct ir_scanner *place = &operand->reference.place;
  if (operand->kind == OPERAND_NAME) {
    return look_up(&parser->values, &operand->reference, "value");
  }
  unsigned bits = operand->bits ? operand->bits : implied_bits;
  if (bits == 0) {
    FAIL(place, "this operand needs a width, as in 1:32");
  }
  if (operand->kind == OPERAND_UNDEFINED) {
    return ir_undefined(parser->function, bits);
  }
  if (operand->kind == OPERAND_FLOAT) {
    if (bits < 16) {
      FAIL(place, "there is no float of %u bits", bits);
    }
    return ir_constant(parser->function, bits, ir_encode_float(bits, operand->number));
  }
  if (operand->integer > low_bits(bits) && operand->integer < ~low_bits(bits - 1)) {
    FAIL(place, "the constant does not fit in %u bits", bits);
  }
  return ir_constant(parser->function, bits, operand->integer);
}

static uint32_t phi_place(struct parser *parser, const struct ir_value *phi,
                          const struct reference *source) {
  const struct ir_block *from = look_up(&parser->blocks, source, "block");
  if (from->successors[0] != phi->block && from->successors[1] != phi->block) {
    FAIL(&source->place, "block '%s' does not lead here", source->name);
  }
  uint32_t place = ir_predecessor_index(phi->block, from);
  if (phi->operands[place]) {
    FAIL(&source->place, "the phi names block '%s' twice", source->name);
  }
  return place;
}

static void bind_operands(struct parser *parser, const struct statement *statement) {
  struct ir_value *value = statement->value;
  bool is_phi = value->opcode == IR_PHI;
  if (is_phi && value->operand_count != value->block->predecessors.count) {
    FAIL(&statement->place, "the phi has %u operands, but its block has %u predecessors",
         value->operand_count, value->block->predecessors.count);
  }
  // A constant that is compared or stored has the width of the value beside it.
  unsigned other_bits = 0;
  for (uint32_t index = 0; index < value->operand_count; index++) {
    const struct operand *operand = &statement->operands.items[index];
    if (!ir_operand_bits(value, index) && (operand->kind == OPERAND_NAME || operand->bits)) {
      other_bits = bind_operand(parser, operand, 0)->bits;
    }
  }
  for (uint32_t index = 0; index < value->operand_count; index++) {
    const struct operand *operand = &statement->operands.items[index];
    unsigned bits = ir_operand_bits(value, index);
    value->operands[is_phi ? phi_place(parser, value, &operand->source) : index] =
        bind_operand(parser, operand, bits ? bits : other_bits);
  }
  if (ir_attributes_of(value->opcode) & IR_HAS_ALIGNMENT && !statement->has_alignment) {
    value->attributes.alignment = MAX(value->bits, other_bits) / 8;
  }
}

static void parse_heading(struct parser *parser, const struct ir_scanner *start) {
  struct ir_scanner *scanner = parser->scanner;
  struct ir_kernel *kernel = parser->function->kernel;
  parser->function->is_noinline = ir_accept_word(scanner, "noinline");
  parser->function->is_builtin = ir_accept_word(scanner, "builtin");
  if (kernel) {
    if (ir_accept_key(scanner, "required_size")) {
      kernel->required_size[0] = ir_expect_number(scanner, UINT32_MAX);
      kernel->required_size[1] = parse_next_number(scanner, UINT32_MAX);
      kernel->required_size[2] = parse_next_number(scanner, UINT32_MAX);
    }
    kernel->has_uniform_groups = ir_accept_word(scanner, "uniform_groups");
    kernel->may_flush_denormals = ir_accept_word(scanner, "flushes_denormals");
    accept_field(scanner, "sub_group_size", &kernel->required_sub_group_size);
    accept_field(scanner, "least_waves", &kernel->least_waves);
    accept_field(scanner, "most_waves", &kernel->most_waves);
    accept_field(scanner, "sub_group_width", &kernel->sub_group_width);
    accept_field(scanner, "thread_width", &kernel->thread_width);
    accept_field(scanner, "local_size", &kernel->local_size);
    accept_field(scanner, "private_size", &kernel->private_size);
  }
  parser->function->location = finish_line(parser, start, '{');
}

static void parse_function(struct parser *parser, const struct ir_scanner *start,
                           struct ir_kernel *kernel) {
  struct ir_scanner *scanner = parser->scanner;
  ir_expect_symbol(scanner, '@');
  struct reference name = parse_reference(scanner);
  struct ir_function *function = ir_create_function(scanner->context, parser->module, name.name);
  function->kernel = kernel;
  parser->function = function;
  parser->private_objects = parser->blocks = parser->values = (struct map){.arena = parser->arena};
  parser->statements.count = 0;
  parse_heading(parser, start);
  while (!ir_accept_symbol(scanner, '}')) {
    struct ir_scanner line = *scanner;
    if (*scanner->next == '\0') {
      ir_fail_expecting(scanner, "'}'");
    } else if (ir_accept_word(scanner, "argument")) {
      parse_argument(parser, &line);
    } else if (ir_accept_word(scanner, "object")) {
      parse_object(parser, &line);
    } else if (!accept_label(parser)) {
      parse_instruction(parser, &line);
    }
  }
  VECTOR_EACH (statement, &parser->statements) {
    VECTOR_EACH (target, &statement->targets) {
      ir_add_edge(function, statement->value->block, look_up(&parser->blocks, target, "block"));
    }
  }
  VECTOR_EACH (statement, &parser->statements) {
    bind_operands(parser, statement);
  }
  define(&parser->functions, &name, function);
  ir_add_function(parser->module, function);
  parser->function = NULL;
}

struct ir_module *ir_parse(struct context *context, const char *name, const char *text) {
  struct ir_scanner scanner = ir_scan(context, name, text);
  struct arena *arena = &context->arena;
  struct parser parser = {.scanner = &scanner,
                          .arena = arena,
                          .module = ir_create_module(context),
                          .functions.arena = arena,
                          .objects.arena = arena};
  while (*scanner.next) {
    struct ir_scanner line = scanner;
    if (ir_accept_word(&scanner, "file")) {
      VECTOR_PUSH(arena, &parser.files, context_add_file(context, ir_expect_name(&scanner)));
    } else if (ir_accept_word(&scanner, "object")) {
      parse_object(&parser, &line);
    } else if (ir_accept_word(&scanner, "format")) {
      parse_format(&parser);
    } else if (ir_accept_word(&scanner, "function")) {
      parse_function(&parser, &line, NULL);
    } else if (ir_accept_word(&scanner, "kernel")) {
      parse_function(&parser, &line, ARENA_NEW(arena, struct ir_kernel));
    } else {
      ir_fail_expecting(&scanner, "file, object, format, function or kernel");
    }
    ir_accept_line_end(&scanner);
  }
  VECTOR_EACH (pending, &parser.relocations) {
    pending->object->relocations.items[pending->index].target =
        look_up(&parser.objects, &pending->target, "object");
  }
  return parser.module;
}

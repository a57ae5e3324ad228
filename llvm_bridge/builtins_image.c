// Image reads, writes and queries. The IR's texels are 32 bits wide, so half converts here. A
// depth image is an ordinary one, of whose texels the program sees the first component.
#include "llvm_bridge/builtins.h"

enum { TEXEL_COMPONENTS = 4, MOST_COORDINATES = 3 };

enum ir_image_kind bridge_image_kind(struct bridge_translator *translator, const char *type) {
  static const char *const names[IR_IMAGE_KIND_COUNT] = {
      [IR_IMAGE_1D] = "image1d_",
      [IR_IMAGE_1D_BUFFER] = "image1d_buffer_",
      [IR_IMAGE_1D_ARRAY] = "image1d_array_",
      [IR_IMAGE_2D] = "image2d_",
      [IR_IMAGE_2D_ARRAY] = "image2d_array_",
      [IR_IMAGE_3D] = "image3d_",
  };
  type = strstr(type, "image");
  for (unsigned kind = 0; type && kind < IR_IMAGE_KIND_COUNT; kind++) {
    // Then comes "depth", the "t" of the name, or the "ro", "wo" or "rw" of the mangled one.
    if (bridge_starts_with(type, names[kind]) && strspn(type + strlen(names[kind]), "dtrw") != 0) {
      return kind;
    }
  }
  BRIDGE_FAIL(translator, "multi-sample images are not supported");
}

static enum ir_image_kind kind_of(const struct bridge_call *call) {
  return bridge_image_kind(call->translator, call->callee->mangled_type);
}

// Gives the model the handles, and the coordinates that follow them as argument `index`.
static void add_place(const struct bridge_call *call, struct ir_value *model, unsigned index) {
  enum ir_image_kind kind = kind_of(call);
  model->attributes.image.kind = kind;
  model->attributes.image.texel = call->detail;
  model->attributes.image.has_float_coordinates = bridge_is_float_argument(call, index);
  for (unsigned handle = 0; handle < index; handle++) {
    model->operands[model->operand_count++] = bridge_scalar_argument(call, handle);
  }
  struct bridge_value *coordinates = bridge_argument(call, index);
  for (unsigned part = 0; part < ir_coordinate_count(kind); part++) {
    model->operands[model->operand_count++] = coordinates->parts[part];
  }
}

static struct bridge_value *read_image(const struct bridge_call *call) {
  bool has_sampler = call->argument_count == 3;
  struct ir_value *operands[2 + MOST_COORDINATES];
  struct ir_value model = {.opcode = has_sampler ? IR_IMAGE_SAMPLE : IR_IMAGE_READ,
                           .bits = 32,
                           .components = TEXEL_COMPONENTS,
                           .operands = operands};
  add_place(call, &model, has_sampler ? 2 : 1);
  struct ir_value *texel = ir_insert(call->builder, &model);
  struct bridge_value *result = bridge_new_value(call->translator, call->result->count);
  for (unsigned part = 0; part < result->count; part++) {
    result->parts[part] = bridge_convert_float(
        call->builder, ir_component(call->builder, texel, part), call->result->leaves[0].width, "");
  }
  return result;
}

static struct bridge_value *write_image(const struct bridge_call *call) {
  struct ir_value *operands[1 + MOST_COORDINATES + TEXEL_COMPONENTS];
  struct ir_value model = {.opcode = IR_IMAGE_WRITE, .operands = operands};
  add_place(call, &model, 1);
  struct bridge_value *texel = bridge_argument(call, 2);
  for (unsigned part = 0; part < TEXEL_COMPONENTS; part++) {
    operands[model.operand_count++] =
        bridge_convert_float(call->builder, texel->parts[part % texel->count], 32, "");
  }
  ir_insert(call->builder, &model);
  return NULL;
}

// get_image_dim asks for the width and those after it, with a 0 to fill its fourth component.
static struct bridge_value *query_image(const struct bridge_call *call) {
  struct bridge_value *result = bridge_new_value(call->translator, call->result->count);
  for (unsigned part = 0; part < result->count; part++) {
    struct ir_value model = {.opcode = IR_IMAGE_QUERY,
                             .bits = 32,
                             .attributes.image.kind = kind_of(call),
                             .attributes.index = call->detail + part,
                             IR_OPERANDS(bridge_scalar_argument(call, 0))};
    struct ir_value *answer = part < MOST_COORDINATES ? ir_build(call->builder, &model)
                                                      : ir_integer(call->builder, 32, 0);
    result->parts[part] =
        ir_resize(call->builder, IR_ZERO_EXTEND, call->result->leaves[0].width, answer);
  }
  return result;
}

static struct ir_value *literal_sampler(const struct bridge_component *component) {
  return ir_convert(component->builder, IR_ZERO_EXTEND, component->bits, component->x);
}

const struct bridge_builtin bridge_image_builtins[] = {
    {.name = "read_imagef", .whole = read_image, .detail = IR_TEXEL_FLOAT},
    {.name = "read_imageh", .whole = read_image, .detail = IR_TEXEL_FLOAT},
    {.name = "read_imagei", .whole = read_image, .detail = IR_TEXEL_SIGNED},
    {.name = "read_imageui", .whole = read_image, .detail = IR_TEXEL_UNSIGNED},
    {.name = "write_imagef", .whole = write_image, .detail = IR_TEXEL_FLOAT},
    {.name = "write_imageh", .whole = write_image, .detail = IR_TEXEL_FLOAT},
    {.name = "write_imagei", .whole = write_image, .detail = IR_TEXEL_SIGNED},
    {.name = "write_imageui", .whole = write_image, .detail = IR_TEXEL_UNSIGNED},
    {.name = "get_image_width", .whole = query_image, .detail = IR_QUERY_WIDTH},
    {.name = "get_image_dim", .whole = query_image, .detail = IR_QUERY_WIDTH},
    {.name = "get_image_height", .whole = query_image, .detail = IR_QUERY_HEIGHT},
    {.name = "get_image_depth", .whole = query_image, .detail = IR_QUERY_DEPTH},
    {.name = "get_image_array_size", .whole = query_image, .detail = IR_QUERY_ARRAY_SIZE},
    {.name = "get_image_channel_data_type", .whole = query_image, .detail = IR_QUERY_CHANNEL_TYPE},
    {.name = "get_image_channel_order", .whole = query_image, .detail = IR_QUERY_CHANNEL_ORDER},
    {.name = "__translate_sampler_initializer", .each = literal_sampler},
    {0},
};

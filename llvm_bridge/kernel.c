// A kernel's arguments and attributes, from Clang's metadata.
#include "llvm_bridge/translator.h"

#include <stdlib.h>

// Each piece of an argument is an instruction, and no driver passes this much.
enum { LARGEST_ARGUMENT = 64 << 10 };

// The operands of the function's metadata of this name, or NULL if it has none.
static LLVMValueRef *find_metadata(struct bridge_translator *translator, const char *name) {
  LLVMContextRef llvm = LLVMGetModuleContext(translator->llvm);
  unsigned kind = LLVMGetMDKindIDInContext(llvm, name, strlen(name));
  size_t count = 0;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(translator->function->llvm, &count);
  LLVMValueRef node = NULL;
  for (unsigned index = 0; index < count; index++) {
    if (LLVMValueMetadataEntriesGetKind(entries, index) == kind) {
      node = LLVMMetadataAsValue(llvm, LLVMValueMetadataEntriesGetMetadata(entries, index));
    }
  }
  LLVMDisposeValueMetadataEntries(entries);
  if (!node) {
    return NULL;
  }
  LLVMValueRef *operands =
      ARENA_ARRAY(&translator->function_arena, LLVMValueRef, LLVMGetMDNodeNumOperands(node) + 1);
  LLVMGetMDNodeOperands(node, operands);
  return operands;
}

static const char *copy_text(struct bridge_translator *translator, LLVMValueRef string) {
  unsigned length = 0;
  const char *text = LLVMGetMDString(string, &length);
  return arena_copy_string(&translator->context->arena, length ? text : "", length);
}

static LLVMAttributeRef find_attribute(struct bridge_translator *translator, unsigned argument,
                                       const char *name) {
  return LLVMGetEnumAttributeAtIndex(translator->function->llvm, argument + 1,
                                     LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

static struct ir_value *piece(struct bridge_translator *translator, unsigned argument,
                              uint32_t offset, unsigned bits) {
  return ir_insert(&translator->builder, &(struct ir_value){.opcode = IR_PARAMETER,
                                                            .bits = bits,
                                                            .attributes.index = argument,
                                                            .attributes.offset = offset});
}

// A struct comes by reference and gets no value: Clang only ever copies it.
static void bind_argument(struct bridge_translator *translator, unsigned index,
                          struct ir_argument *argument) {
  LLVMValueRef parameter = LLVMGetParam(translator->function->llvm, index);
  LLVMAttributeRef reference = find_attribute(translator, index, "byref");
  LLVMAttributeRef aligned = find_attribute(translator, index, "align");
  LLVMTypeRef type = reference ? LLVMGetTypeAttributeValue(reference) : LLVMTypeOf(parameter);
  uint32_t stated_alignment = aligned ? LLVMGetEnumAttributeValue(aligned) : 1;
  argument->size = bridge_checked_size(translator, type);
  if (argument->size > LARGEST_ARGUMENT) {
    BRIDGE_FAIL(translator, "argument '%s' has %u bytes: the limit is %d", argument->name,
                argument->size, LARGEST_ARGUMENT);
  }
  if (reference) {
    argument->alignment = stated_alignment;
    return;
  }
  argument->alignment = LLVMABIAlignmentOfType(translator->data_layout, type);
  if (argument->kind == IR_ARGUMENT_POINTER) {
    argument->space = bridge_space(translator, type);
    argument->pointee_alignment = stated_alignment;
    argument->is_restrict = find_attribute(translator, index, "noalias") != NULL;
  }
  const struct bridge_layout *layout = bridge_layout(translator, type);
  struct bridge_value *value = bridge_new_value(translator, layout->count);
  for (uint32_t part = 0; part < layout->count; part++) {
    struct bridge_leaf leaf = layout->leaves[part];
    unsigned bits = MAX(bridge_container(leaf.width), 8);
    value->parts[part] = bridge_narrow(&translator->builder,
                                       piece(translator, index, leaf.offset, bits), leaf.width);
  }
  bridge_bind(translator, parameter, value);
}

void bridge_copy_argument(struct bridge_translator *translator, struct bridge_access to,
                          LLVMValueRef parameter) {
  unsigned index = 0;
  while (LLVMGetParam(translator->function->llvm, index) != parameter) {
    index++;
  }
  // Pieces do not follow the fields, since one member's padding may be another's data.
  const struct ir_argument *argument = &translator->function->ir->kernel->arguments.items[index];
  uint32_t unit = MIN(argument->alignment, 4);
  uint32_t count = argument->size / unit;
  struct bridge_value *value = bridge_new_value(translator, count);
  for (uint32_t part = 0; part < count; part++) {
    value->parts[part] = piece(translator, index, part * unit, unit * 8);
  }
  bridge_store(translator, to, value->parts, count);
}

static void classify(struct bridge_translator *translator, struct ir_argument *argument,
                     const char *base_type) {
  if (strstr(argument->type_qualifiers, "pipe")) {
    BRIDGE_FAIL(translator, "argument '%s': pipes are not supported", argument->name);
  }
  if (strcmp(base_type, "queue_t") == 0) {
    BRIDGE_FAIL(translator, "argument '%s': device-side enqueue is not supported", argument->name);
  }
  if (strcmp(base_type, "sampler_t") == 0) {
    argument->kind = IR_ARGUMENT_SAMPLER;
  } else if (strcmp(argument->access, "none") != 0) {
    argument->kind = IR_ARGUMENT_IMAGE;
    argument->image_kind = bridge_image_kind(translator, base_type);
    argument->image_use = strcmp(argument->access, "read_only") == 0    ? IR_IMAGE_READ_ONLY
                          : strcmp(argument->access, "write_only") == 0 ? IR_IMAGE_WRITE_ONLY
                                                                        : IR_IMAGE_READ_WRITE;
  }
}

static const char *attribute_text(LLVMValueRef kernel, const char *name) {
  LLVMAttributeRef attribute =
      LLVMGetStringAttributeAtIndex(kernel, LLVMAttributeFunctionIndex, name, strlen(name));
  unsigned length = 0;
  const char *text = attribute ? LLVMGetStringAttributeValue(attribute, &length) : NULL;
  return length ? text : "";
}

static bool attribute_starts_with(LLVMValueRef kernel, const char *name, const char *start) {
  return strncmp(attribute_text(kernel, name), start, strlen(start)) == 0;
}

// "MIN" or "MIN,MAX".
static void read_waves(LLVMValueRef function, struct ir_kernel *kernel) {
  char *end;
  kernel->least_waves = strtoul(attribute_text(function, "amdgpu-waves-per-eu"), &end, 10);
  kernel->most_waves = *end == ',' ? strtoul(end + 1, NULL, 10) : 0;
}

static void read_size(struct bridge_translator *translator, const char *name, uint32_t size[3]) {
  LLVMValueRef *sizes = find_metadata(translator, name);
  for (unsigned dimension = 0; sizes && dimension < 3; dimension++) {
    size[dimension] = LLVMConstIntGetZExtValue(sizes[dimension]);
  }
}

// Clang gives a value of the type, and whether it is signed.
static const char *read_type_hint(struct bridge_translator *translator) {
  LLVMValueRef *hint = find_metadata(translator, "vec_type_hint");
  if (!hint) {
    return NULL;
  }
  LLVMTypeRef whole = LLVMTypeOf(hint[0]);
  bool is_vector = LLVMGetTypeKind(whole) == LLVMVectorTypeKind;
  LLVMTypeRef element = is_vector ? LLVMGetElementType(whole) : whole;
  LLVMTypeKind kind = LLVMGetTypeKind(element);
  unsigned bits = kind == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(element) : 0;
  const char *name = bits == 64                   ? "long"
                     : bits == 32                 ? "int"
                     : bits == 16                 ? "short"
                     : bits                       ? "char"
                     : kind == LLVMDoubleTypeKind ? "double"
                     : kind == LLVMHalfTypeKind   ? "half"
                                                  : "float";
  return arena_format(&translator->context->arena, "%s%s%.0u",
                      bits && !LLVMConstIntGetZExtValue(hint[1]) ? "u" : "", name,
                      is_vector ? LLVMGetVectorSize(whole) : 0);
}

void bridge_begin_kernel(struct bridge_translator *translator) {
  struct ir_kernel *kernel = translator->function->ir->kernel;
  LLVMValueRef *spaces = find_metadata(translator, "kernel_arg_addr_space");
  LLVMValueRef *accesses = find_metadata(translator, "kernel_arg_access_qual");
  LLVMValueRef *types = find_metadata(translator, "kernel_arg_type");
  LLVMValueRef *base_types = find_metadata(translator, "kernel_arg_base_type");
  LLVMValueRef *qualifiers = find_metadata(translator, "kernel_arg_type_qual");
  LLVMValueRef *names = find_metadata(translator, "kernel_arg_name");
  REQUIRE(translator->context, spaces && accesses && types && base_types && qualifiers && names);
  for (unsigned index = 0; index < LLVMCountParams(translator->function->llvm); index++) {
    // A struct of one pointer is passed as that pointer, so the type does not tell.
    bool is_pointer = LLVMConstIntGetZExtValue(spaces[index]) != 0;
    struct ir_argument argument = {
        .kind = is_pointer ? IR_ARGUMENT_POINTER : IR_ARGUMENT_VALUE,
        .name = copy_text(translator, names[index]),
        .type_name =
            copy_text(translator, (translator->resolves_type_names ? base_types : types)[index]),
        .type_qualifiers = copy_text(translator, qualifiers[index]),
        .access = copy_text(translator, accesses[index])};
    classify(translator, &argument, copy_text(translator, base_types[index]));
    bind_argument(translator, index, &argument);
    VECTOR_PUSH(&translator->context->arena, &kernel->arguments, argument);
  }
  read_size(translator, "reqd_work_group_size", kernel->required_size);
  read_size(translator, "work_group_size_hint", kernel->size_hint);
  kernel->type_hint = read_type_hint(translator);
  kernel->has_uniform_groups =
      attribute_starts_with(translator->function->llvm, "uniform-work-group-size", "true");
  kernel->has_large_buffers =
      attribute_starts_with(translator->function->llvm, "large-buffers", "true");
  kernel->may_flush_denormals =
      attribute_starts_with(translator->function->llvm, "denormal-fp-math-f32", "preserve-sign");
  read_waves(translator->function->llvm, kernel);
  LLVMValueRef *sub_group = find_metadata(translator, "intel_reqd_sub_group_size");
  kernel->required_sub_group_size = sub_group ? LLVMConstIntGetZExtValue(sub_group[0]) : 0;
}

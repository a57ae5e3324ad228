// Calls into stdlib/, whose functions are named and shaped as stdlib/library.clh describes.
#include "llvm_bridge/builtins.h"

enum { MOST_ARGUMENTS = 3, MOST_PARTS = MOST_ARGUMENTS * 4 };

struct choice {
  LLVMValueRef function;
  bool takes_whole; // vectors, and not each component
  bool is_promoted; // from half to float
};

static LLVMValueRef find(const struct bridge_call *call, const char *prefix, const char *type,
                         unsigned components) {
  struct text name = {.arena = &call->translator->function_arena};
  text_append_string(&name, prefix);
  text_append_string(&name, call->callee->name);
  text_append_string(&name, "_");
  text_append_string(&name, type);
  if (components > 1) {
    text_format(&name, "%u", components);
  }
  return bridge_find_in_library(call->translator, text_string(&name));
}

static struct choice choose_for_type(const struct bridge_call *call, const char *type) {
  unsigned components = call->callee->components;
  LLVMValueRef function = components > 1 ? find(call, "", type, components) : NULL;
  if (function) {
    return (struct choice){.function = function, .takes_whole = true};
  }
  bool is_relaxed = call->builder->flags & IR_APPROXIMATE;
  function = is_relaxed ? find(call, "relaxed_", type, 1) : NULL;
  if (!function && call->translator->target->has_accurate_estimates) {
    function = is_relaxed ? find(call, "relaxed_estimated_", type, 1) : NULL;
    function = function ? function : find(call, "estimated_", type, 1);
  }
  return (struct choice){.function = function ? function : find(call, "", type, 1)};
}

static struct choice choose(const struct bridge_call *call) {
  const struct bridge_callee *callee = call->callee;
  if (!callee->is_float) {
    return (struct choice){.function = bridge_find_in_library(call->translator, callee->name),
                           .takes_whole = true};
  }
  struct choice choice = choose_for_type(call, callee->type_name);
  if (!choice.function && callee->bits == 16) {
    choice = choose_for_type(call, "float");
    choice.is_promoted = true;
  }
  return choice;
}

// Integer arguments and results are 32 bits wide, so a 16-bit one is a half.
static struct ir_value *promote(const struct bridge_call *call, struct choice choice,
                                struct ir_value *part) {
  return choice.is_promoted && part->bits == 16
             ? ir_convert(call->builder, IR_FLOAT_CONVERT, 32, part)
             : part;
}

static struct ir_value *demote(const struct bridge_call *call, struct ir_value *part,
                               unsigned bits) {
  return part->bits == bits ? part : ir_convert(call->builder, IR_FLOAT_CONVERT, bits, part);
}

static struct bridge_value *call_once(const struct bridge_call *call, struct choice choice,
                                      struct bridge_value *const *arguments, unsigned count,
                                      uint32_t component) {
  struct ir_value *parts[MOST_PARTS];
  uint32_t part_count = 0;
  for (unsigned index = 0; index < count; index++) {
    const struct bridge_value *argument = arguments[index];
    for (uint32_t part = 0; part < (choice.takes_whole ? argument->count : 1); part++) {
      REQUIRE(call->translator->context, part_count < MOST_PARTS);
      parts[part_count++] =
          promote(call, choice, argument->parts[(component + part) % argument->count]);
    }
  }
  return bridge_call_function(call->translator, choice.function, parts, part_count);
}

static struct bridge_value *call_for_pairs(const struct bridge_call *call, struct choice choice,
                                           struct bridge_value *const *arguments, unsigned count) {
  struct bridge_value *result = bridge_new_value(call->translator, call->result->count);
  uint32_t components = result->count / 2;
  for (uint32_t component = 0; component < components; component++) {
    struct bridge_value *pair = call_once(call, choice, arguments, count, component);
    for (unsigned side = 0; side < 2; side++) {
      uint32_t part = side * components + component;
      result->parts[part] = demote(call, pair->parts[side], call->result->leaves[part].width);
    }
  }
  return result;
}

struct ir_value *bridge_ask_library(const struct bridge_call *call, const char *name) {
  LLVMValueRef function = bridge_find_in_library(call->translator, name);
  struct bridge_value *answer = bridge_call_function(call->translator, function, NULL, 0);
  return ir_resize(call->builder, IR_ZERO_EXTEND, 32, answer->parts[0]);
}

struct bridge_value *bridge_call_library(const struct bridge_call *call) {
  struct bridge_translator *translator = call->translator;
  struct choice choice = choose(call);
  if (!choice.function || call->argument_count > MOST_ARGUMENTS) {
    return NULL;
  }
  unsigned count = LLVMCountParams(choice.function);
  struct bridge_value *arguments[MOST_ARGUMENTS];
  for (unsigned index = 0; index < count; index++) {
    arguments[index] = bridge_argument(call, index);
  }
  // LLVM's frexp, modf and sincos return both values, as the library does.
  if (LLVMGetTypeKind(LLVMTypeOf(call->instruction)) == LLVMStructTypeKind) {
    return call_for_pairs(call, choice, arguments, count);
  }
  bool writes = count < call->argument_count;
  struct bridge_value *result = bridge_new_value(translator, call->result->count);
  struct bridge_value *written = bridge_new_value(translator, call->result->count);
  struct bridge_value *returned = NULL;
  LLVMTypeRef returned_type = LLVMGetReturnType(LLVMGlobalGetValueType(choice.function));
  bool writes_floats = LLVMGetTypeKind(returned_type) == LLVMVectorTypeKind;
  for (uint32_t part = 0; part < result->count; part++) {
    if (part == 0 || !choice.takes_whole) {
      returned = call_once(call, choice, arguments, count, part);
    }
    unsigned bits = call->result->leaves[0].width;
    result->parts[part] = demote(call, returned->parts[choice.takes_whole ? part : 0], bits);
    if (writes) {
      written->parts[part] = demote(call, returned->parts[1], writes_floats ? bits : 32);
    }
  }
  if (writes) {
    bridge_store(translator, bridge_pointer_argument(call, count, written->parts[0]->bits / 8),
                 written->parts, written->count);
  }
  return result;
}

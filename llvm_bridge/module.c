// Translates the kernels and, from a queue, each function that translated code calls. The functions
// are then put callees first, which is also where recursion shows.
#include "llvm_bridge/library.h"
#include "llvm_bridge/translator.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

bool bridge_is_from_library(const struct bridge_translator *translator, LLVMValueRef global) {
  return LLVMGetGlobalParent(global) != translator->llvm;
}

static int compare_piece(const void *name, const void *piece) {
  return strcmp(name, ((const struct bridge_piece *)piece)->name);
}

// A piece stays a module of its own, which LLVM's context frees.
LLVMValueRef bridge_find_in_library(struct bridge_translator *translator, const char *name) {
  const struct bridge_piece *piece =
      bsearch(name, bridge_pieces, bridge_piece_count, sizeof *piece, compare_piece);
  if (!piece) {
    return NULL;
  }
  LLVMValueRef function = map_get(&translator->pieces, piece->offset);
  if (!function) {
    const char *symbol = arena_format(&translator->arena, BRIDGE_LIBRARY_PREFIX "%s", name);
    LLVMMemoryBufferRef bitcode = LLVMCreateMemoryBufferWithMemoryRange(
        bridge_bitcode + piece->offset, piece->size, name, false);
    LLVMModuleRef module = NULL;
    LLVMParseBitcodeInContext2(LLVMGetModuleContext(translator->llvm), bitcode, &module);
    LLVMDisposeMemoryBuffer(bitcode);
    REQUIRE(translator->context, module != NULL);
    function = LLVMGetNamedFunction(module, symbol);
    map_put(&translator->pieces, piece->offset, function);
  }
  return function;
}

void bridge_locate(struct bridge_translator *translator, LLVMMetadataRef scope, unsigned line,
                   unsigned column) {
  if (line == 0) {
    return;
  }
  uint16_t *file = map_get(&translator->files, (uintptr_t)scope);
  if (!file) {
    unsigned length = 0;
    const char *name = LLVMDIFileGetFilename(LLVMDIScopeGetFile(scope), &length);
    file = ARENA_NEW(&translator->arena, uint16_t);
    *file = context_add_file(translator->context,
                             arena_copy_string(&translator->arena, length ? name : "", length));
    map_put(&translator->files, (uintptr_t)scope, file);
  }
  translator->builder.location =
      (struct location){.line = line, .column = MIN(column, UINT16_MAX), .file = *file};
}

// Clang gives a kernel's body to a function of its own, which other kernels may call.
const char *bridge_source_name(const char *name) {
  static const char *const prefixes[] = {"__clang_ocl_kern_imp_", BRIDGE_LIBRARY_PREFIX};
  for (size_t index = 0; index < ARRAY_LENGTH(prefixes); index++) {
    if (bridge_starts_with(name, prefixes[index])) {
      return name + strlen(prefixes[index]);
    }
  }
  return name;
}

struct bridge_function *bridge_function_of(struct bridge_translator *translator,
                                           LLVMValueRef llvm) {
  struct bridge_function *function = map_get(&translator->functions, (uintptr_t)llvm);
  if (function) {
    return function;
  }
  struct context *context = translator->context;
  const char *name = bridge_name(llvm);
  function = ARENA_NEW(&translator->arena, struct bridge_function);
  function->llvm = llvm;
  function->ir = ir_create_function(context, translator->module,
                                    arena_copy_string(&context->arena, name, strlen(name)));
  function->ir->location = translator->builder.location;
  function->ir->is_builtin = bridge_is_from_library(translator, llvm);
  unsigned noinline = LLVMGetEnumAttributeKindForName("noinline", strlen("noinline"));
  function->ir->is_noinline =
      LLVMGetEnumAttributeAtIndex(llvm, LLVMAttributeFunctionIndex, noinline) != NULL;
  map_put(&translator->functions, (uintptr_t)llvm, function);
  VECTOR_PUSH(&translator->arena, &translator->function_list, function);
  return function;
}

static void add_callees(struct bridge_translator *translator, struct bridge_function *kernel) {
  VECTOR(struct bridge_function *) path = {0};
  VECTOR_PUSH(&translator->arena, &path, kernel);
  while (path.count != 0) {
    struct bridge_function *function = VECTOR_LAST(&path);
    function->is_on_path = function->visited_calls < function->calls.count;
    if (!function->is_on_path) {
      function->visited_calls = UINT32_MAX;
      path.count--;
      if (function != kernel) {
        ir_add_function(translator->module, function->ir);
      }
      continue;
    }
    struct bridge_call_site call = function->calls.items[function->visited_calls++];
    if (call.callee->is_on_path) {
      context_fail(translator->context, call.location,
                   "recursion is not supported: this call to '%s' is made while it is running",
                   bridge_source_name(bridge_name(call.callee->llvm)));
    }
    if (call.callee->visited_calls == 0) {
      VECTOR_PUSH(&translator->arena, &path, call.callee);
    }
  }
}

static unsigned metadata_kind(LLVMModuleRef llvm, const char *name) {
  return LLVMGetMDKindIDInContext(LLVMGetModuleContext(llvm), name, strlen(name));
}

static void refuse_file_scope_assembly(struct bridge_translator *translator) {
  size_t length = 0;
  const char *text = LLVMGetModuleInlineAsm(translator->llvm, &length);
  if (length > strspn(text, " \t\r\n")) {
    BRIDGE_FAIL(translator, "inline assembly is not supported, at file scope either");
  }
}

void bridge_translate_module(struct bridge_translator *translator, LLVMModuleRef llvm) {
  context_end_step(translator->context, "Clang");
  translator->module = ir_create_module(translator->context);
  translator->llvm = llvm;
  translator->data_layout = LLVMGetModuleDataLayout(llvm);
  translator->loop_kind = metadata_kind(llvm, "llvm.loop");
  translator->accuracy_kind = metadata_kind(llvm, "fpmath");
  translator->sources = translator->layouts = translator->callees = translator->functions =
      translator->objects = translator->files = translator->pieces =
          (struct map){.arena = &translator->arena};
  refuse_file_scope_assembly(translator);
  translator->builder.location =
      (struct location){.line = 1, .column = 1, .file = translator->first_file};

  for (LLVMValueRef function = LLVMGetFirstFunction(llvm); function;
       function = LLVMGetNextFunction(function)) {
    if (LLVMGetFunctionCallConv(function) == LLVMAMDGPUKERNELCallConv &&
        !LLVMIsDeclaration(function)) {
      bridge_function_of(translator, function)->ir->kernel =
          ARENA_NEW(&translator->context->arena, struct ir_kernel);
    }
  }
  uint32_t kernel_count = translator->function_list.count;
  for (uint32_t index = 0; index < translator->function_list.count; index++) {
    context_check_cancellation(translator->context);
    bridge_translate_function(translator, translator->function_list.items[index]);
  }
  bridge_initialize_globals(translator);
  for (uint32_t index = 0; index < kernel_count; index++) {
    add_callees(translator, translator->function_list.items[index]);
  }
  for (uint32_t index = 0; index < kernel_count; index++) {
    ir_add_function(translator->module, translator->function_list.items[index]->ir);
  }
}

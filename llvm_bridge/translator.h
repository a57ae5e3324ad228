// What the files that translate LLVM's IR to ours share.
//
// An LLVM value becomes a flat list of scalar parts. An integer of an odd width sits zero-extended
// in the next width that the IR has. Translation runs on Clang's stack, and recurses only over
// types and constants that Clang has already recursed over.
#ifndef LLVM_BRIDGE_TRANSLATOR_H
#define LLVM_BRIDGE_TRANSLATOR_H

#include "ir/builder.h"
#include "isa/target.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

// Clang reaches even a private variable through a generic pointer, and each field through an
// addition. An address keeps both steps pending, so that an access costs neither.
struct bridge_address {
  struct ir_value *base;
  int64_t offset;
  enum ir_space space; // of `base`; the pointer's own may be generic
};

struct bridge_access {
  struct bridge_address address;
  uint32_t alignment;
  uint16_t flags;
};

struct bridge_variable;

struct bridge_value {
  uint32_t count;
  bool is_generic; // with `address`: the pointer's own type
  // In place of `parts`: a pointer with pending steps, or one to a variable that is not in memory.
  struct bridge_address *address;
  struct bridge_variable *variable;
  struct ir_value *parts[];
};

struct bridge_leaf {
  uint32_t offset;
  uint32_t width; // LLVM's, which may be odd
};

// The scalars of a type.
struct bridge_layout {
  uint32_t count;
  struct bridge_leaf *leaves;
};

struct bridge_call_site {
  struct bridge_function *callee;
  struct location location;
};

struct bridge_function {
  LLVMValueRef llvm;
  struct ir_function *ir;
  VECTOR(struct bridge_call_site) calls;
  uint32_t visited_calls; // while the functions are put in order
  bool is_on_path;
};

struct bridge_global {
  LLVMValueRef llvm;
  struct ir_object *object;
};

struct bridge_translator {
  struct context *context;
  const struct target *target;
  bool resolves_type_names;
  bool awaits_checks;
  struct arena arena; // for the whole translation
  struct ir_module *module;
  LLVMModuleRef llvm;
  LLVMTargetDataRef data_layout;
  unsigned loop_kind;            // of metadata
  unsigned accuracy_kind;        // of metadata
  uint16_t first_file;           // stands in where a module has no locations
  struct ir_object *group_slots; // local memory for the work-group functions
  struct map sources;            // global variables, by object
  struct map layouts;            // by type
  struct map callees;            // by function
  struct map functions;          // by function
  struct map objects;            // by global variable
  struct map files;              // by scope
  struct map pieces;             // by place in the library
  VECTOR(struct bridge_function *) function_list;
  VECTOR(struct bridge_global) globals;

  // The function at hand.
  struct arena function_arena;
  struct bridge_function *function;
  struct ir_builder builder;
  struct map values;
  struct map blocks;
  uint32_t run; // numbers the runs of blocks in which each is the only way into the next
  VECTOR(struct bridge_variable *) unwritten;
};

#define BRIDGE_FAIL(translator, ...)                                                               \
  context_fail((translator)->context, (translator)->builder.location, __VA_ARGS__)

static inline const char *bridge_name(LLVMValueRef value) {
  size_t length = 0;
  return LLVMGetValueName2(value, &length);
}

static inline bool bridge_starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline LLVMTypeKind bridge_component_kind(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  return LLVMGetTypeKind(LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type)
                                                                     : type);
}

// The IR's width for an integer of `width` bits.
static inline unsigned bridge_container(unsigned width) {
  return width == 1 ? 1 : width <= 8 ? 8 : width <= 16 ? 16 : width <= 32 ? 32 : 64;
}

// module.c
void bridge_translate_module(struct bridge_translator *translator, LLVMModuleRef llvm);
// A symbol as the user knows it.
const char *bridge_source_name(const char *name);
// Queues the function for translation when it is first asked for.
struct bridge_function *bridge_function_of(struct bridge_translator *translator, LLVMValueRef llvm);
// The library's function of this name, or NULL.
LLVMValueRef bridge_find_in_library(struct bridge_translator *translator, const char *name);
bool bridge_is_from_library(const struct bridge_translator *translator, LLVMValueRef global);
// Moves the builder's location to a place in `scope`.
void bridge_locate(struct bridge_translator *translator, LLVMMetadataRef scope, unsigned line,
                   unsigned column);

// kernel.c
// Describes the function at hand as a kernel, and gives its parameters their values.
void bridge_begin_kernel(struct bridge_translator *translator);
// Stores a struct that the kernel takes by value.
void bridge_copy_argument(struct bridge_translator *translator, struct bridge_access to,
                          LLVMValueRef parameter);

// builtins_image.c
// Of a type such as "image2d_array_t", or such as Clang mangles it; fails if it is not offered.
enum ir_image_kind bridge_image_kind(struct bridge_translator *translator, const char *type);

// globals.c
// Clang calls a block's body directly, so the address that it stores in the block is never used.
bool bridge_is_block_body(LLVMValueRef value);
struct ir_object *bridge_object_of(struct bridge_translator *translator, LLVMValueRef global);
void bridge_initialize_globals(struct bridge_translator *translator);
uint64_t bridge_checked_size(struct bridge_translator *translator, LLVMTypeRef type);

// function.c
void bridge_translate_function(struct bridge_translator *translator,
                               struct bridge_function *function);
// Gives the phis of `to` their operands for one more edge, which the caller makes next.
struct ir_block *bridge_prepare_edge(struct bridge_translator *translator, LLVMBasicBlockRef from,
                                     LLVMBasicBlockRef to);
// Calls a function that has a body, with the parts of all its arguments.
struct bridge_value *bridge_call_function(struct bridge_translator *translator, LLVMValueRef callee,
                                          struct ir_value **parts, uint32_t count);
// An instruction that is no phi or terminator, or a constant expression. NULL if it gives nothing.
struct bridge_value *bridge_translate_operation(struct bridge_translator *translator,
                                                LLVMValueRef operation, LLVMOpcode opcode);
// The builder goes into a loop in which `counter` goes from `start` by `step` while below `limit`.
struct bridge_loop {
  struct ir_value *counter;
  struct ir_block *exit;
};
struct bridge_loop bridge_begin_loop(struct bridge_translator *translator, struct ir_value *start,
                                     struct ir_value *limit);
void bridge_end_loop(struct bridge_translator *translator, struct bridge_loop loop,
                     struct ir_value *step);

// switch.c
void bridge_translate_switch(struct bridge_translator *translator, LLVMValueRef instruction);

// variables.c
// NULL unless the program only ever reads and writes this `alloca` whole.
struct bridge_variable *bridge_try_variable(struct bridge_translator *translator,
                                            LLVMValueRef alloca);
const struct bridge_layout *bridge_variable_layout(const struct bridge_variable *variable);
struct bridge_value *bridge_read_variable(struct bridge_translator *translator,
                                          struct bridge_variable *variable);
void bridge_write_variable(struct bridge_translator *translator, struct bridge_variable *variable,
                           struct bridge_value *value);
// Comes before the end of each block.
void bridge_flush_variables(struct bridge_translator *translator);

// values.c
enum ir_space bridge_space(struct bridge_translator *translator, LLVMTypeRef pointer_type);
const struct bridge_layout *bridge_layout(struct bridge_translator *translator, LLVMTypeRef type);
// The width of the value's first scalar.
unsigned bridge_width(struct bridge_translator *translator, LLVMValueRef value);
struct bridge_value *bridge_new_value(struct bridge_translator *translator, uint32_t count);
struct bridge_value *bridge_scalar_value(struct bridge_translator *translator,
                                         struct ir_value *part);
struct bridge_value *bridge_pointer_value(struct bridge_translator *translator,
                                          struct bridge_address address, bool is_generic);
void bridge_bind(struct bridge_translator *translator, LLVMValueRef llvm,
                 struct bridge_value *value);
// What was bound, or else a constant's value. It may have no `parts`.
struct bridge_value *bridge_lookup(struct bridge_translator *translator, LLVMValueRef llvm);
// The same value with `parts`.
struct bridge_value *bridge_settle(struct bridge_translator *translator,
                                   struct bridge_value *value);
struct bridge_value *bridge_operand(struct bridge_translator *translator, LLVMValueRef user,
                                    unsigned index);
// Makes Clang's module valid, so that it can be written and read again. Translation has no need.
void bridge_cast_mixed_pointers(LLVMModuleRef module);
struct bridge_address bridge_address_of(struct bridge_translator *translator, LLVMValueRef pointer);
struct ir_value *bridge_object_address(struct ir_builder *builder, struct ir_object *object);
// The address in its own space.
struct ir_value *bridge_sum(struct bridge_translator *translator, struct bridge_address address);
struct ir_value *bridge_cast_space(struct ir_builder *builder, struct ir_value *pointer,
                                   enum ir_space from, enum ir_space to);
// The bits of a scalar integer or float constant.
uint64_t bridge_constant_bits(LLVMValueRef constant);

// arithmetic.c
uint16_t bridge_float_flags(const struct bridge_translator *translator, LLVMValueRef instruction);
// Of an LLVMIntPredicate or an LLVMRealPredicate.
unsigned bridge_relation_of(unsigned predicate);
// NULL if the opcode is none of arithmetic, comparison, conversion and selection.
struct bridge_value *bridge_translate_arithmetic(struct bridge_translator *translator,
                                                 LLVMValueRef operation, LLVMOpcode opcode);
// Between an integer of any width and one that has arithmetic.
struct ir_value *bridge_widen(struct ir_builder *builder, struct ir_value *value, unsigned width,
                              bool is_signed);
struct ir_value *bridge_narrow(struct ir_builder *builder, struct ir_value *value, unsigned width);
struct ir_value *bridge_is_equal(struct ir_builder *builder, struct ir_value *value,
                                 uint64_t constant);

// wide_integers.c
bool bridge_is_wide(LLVMTypeRef type);
void bridge_wide_constant(LLVMValueRef constant, uint64_t halves[2]);
// `opcode` is what the operation would be at a width that the IR has. An extension may truncate.
struct bridge_value *bridge_translate_wide(struct bridge_translator *translator,
                                           LLVMValueRef operation, enum ir_opcode opcode,
                                           unsigned relation);

// vectors.c
// NULL if the opcode does not rearrange a vector or an aggregate.
struct bridge_value *bridge_translate_rearrangement(struct bridge_translator *translator,
                                                    LLVMValueRef operation, LLVMOpcode opcode);
// The part that `index` names, or the first if there is none.
struct ir_value *bridge_choose(struct ir_builder *builder, struct ir_value *const *parts,
                               uint32_t count, struct ir_value *index);

// memory.c
struct bridge_value *bridge_translate_alloca(struct bridge_translator *translator,
                                             LLVMValueRef alloca);
struct bridge_value *bridge_translate_load(struct bridge_translator *translator, LLVMValueRef load);
void bridge_translate_store(struct bridge_translator *translator, LLVMValueRef store);
struct bridge_value *bridge_translate_element_address(struct bridge_translator *translator,
                                                      LLVMValueRef operation);
// What a `getelementptr` with only constant indices adds.
int64_t bridge_constant_element_offset(struct bridge_translator *translator,
                                       LLVMValueRef operation);
struct bridge_value *bridge_translate_space_cast(struct bridge_translator *translator,
                                                 LLVMValueRef cast);
// Adds `index`, a signed number, times `stride`. The flags are those of the product.
void bridge_advance(struct bridge_translator *translator, struct bridge_address *address,
                    struct ir_value *index, uint64_t stride, uint16_t flags);
struct bridge_access bridge_access_at(struct bridge_access access, uint64_t offset);
// Any number of consecutive values of one width.
void bridge_load(struct bridge_translator *translator, struct bridge_access access, unsigned bits,
                 struct ir_value **parts, uint32_t count);
void bridge_store(struct bridge_translator *translator, struct bridge_access access,
                  struct ir_value *const *parts, uint32_t count);
void bridge_store_if(struct bridge_translator *translator, struct ir_value *condition,
                     struct bridge_access access, struct ir_value *value);

// components.c: these return false, having done nothing, for an access to a whole value.
bool bridge_load_components(struct bridge_translator *translator, LLVMValueRef load,
                            struct bridge_access access, struct bridge_value *value);
bool bridge_store_components(struct bridge_translator *translator, LLVMValueRef store,
                             struct bridge_access access);

// atomics.c
struct bridge_value *bridge_translate_atomic(struct bridge_translator *translator,
                                             LLVMValueRef instruction, LLVMOpcode opcode);
// The fences that an LLVM ordering asks for on each side of its access.
void bridge_fence_before(struct bridge_translator *translator, LLVMAtomicOrdering ordering);
void bridge_fence_after(struct bridge_translator *translator, LLVMAtomicOrdering ordering);

// calls.c
struct bridge_value *bridge_translate_call(struct bridge_translator *translator, LLVMValueRef call);
// `frem`, which is fmod.
struct bridge_value *bridge_translate_remainder(struct bridge_translator *translator,
                                                LLVMValueRef instruction);

// A flag that only the checks read would keep like accesses from being merged.
static inline uint16_t bridge_check_flag(const struct bridge_translator *translator,
                                         enum ir_flag flag) {
  return translator->awaits_checks ? flag : 0;
}

#endif

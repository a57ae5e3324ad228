// Joins two accesses to local memory from one address register into a ds_read2 or a ds_write2. A
// load moves up to its partner and a store down, over nothing that they could conflict with.
#include "backend/amdgpu/passes.h"
#include "backend/debug.h"

enum { REACH = 24, LARGEST_OFFSET = 255, LONG_STRIDE = 64 };

static const struct form {
  uint16_t single;
  uint16_t pair[2]; // with offsets in elements, and in 64 of them
  uint8_t dwords;
} forms[] = {
    {AMDGPU_DS_READ_B32, {AMDGPU_DS_READ2_B32, AMDGPU_DS_READ2ST64_B32}, 1},
    {AMDGPU_DS_READ_B64, {AMDGPU_DS_READ2_B64, AMDGPU_DS_READ2ST64_B64}, 2},
    {AMDGPU_DS_WRITE_B32, {AMDGPU_DS_WRITE2_B32, AMDGPU_DS_WRITE2ST64_B32}, 1},
    {AMDGPU_DS_WRITE_B64, {AMDGPU_DS_WRITE2_B64, AMDGPU_DS_WRITE2ST64_B64}, 2},
};

struct merger {
  const struct amdgpu_compilation *compilation;
  struct machine_instruction *sum; // the latest that `rebase` made
  const struct machine_instruction *last_user;
};

// A volatile access counts as both a read and a write.
static const struct form *form_of(const struct machine_instruction *instruction) {
  bool is_plain =
      !(instruction->reads & MACHINE_LOCAL_MEMORY) != !(instruction->writes & MACHINE_LOCAL_MEMORY);
  for (size_t index = 0; is_plain && index < ARRAY_LENGTH(forms); index++) {
    if (forms[index].single == amdgpu_opcode_of(instruction)) {
      return &forms[index];
    }
  }
  return NULL;
}

// Sets the opcode and the offsets, if both can be encoded.
static bool encode_offsets(const struct form *form, const int32_t offsets[2],
                           struct machine_instruction *pair) {
  struct amdgpu_details details = amdgpu_details_of(pair);
  for (unsigned is_long = 0; is_long < 2 && offsets[0] != offsets[1]; is_long++) {
    int32_t unit = 4 * form->dwords * (is_long ? LONG_STRIDE : 1);
    if (offsets[0] % unit == 0 && offsets[1] % unit == 0 &&
        MAX(offsets[0], offsets[1]) / unit <= LARGEST_OFFSET) {
      pair->opcode = MACHINE_FIRST_TARGET_OPCODE + form->pair[is_long];
      details.immediate = offsets[0] / unit | offsets[1] / unit << 8;
      amdgpu_set_details(pair, details);
      return true;
    }
  }
  return false;
}

// The address plus `amount`, for an instruction at the cursor.
static struct machine_operand rebase(struct merger *merger, struct machine_cursor *cursor,
                                     struct machine_operand address, int32_t amount) {
  struct machine_instruction *sum = merger->sum;
  // The last one can be shared if it is above the cursor, and not far.
  const struct machine_instruction *above = cursor->next;
  for (unsigned steps = 0;
       sum && above && above != sum && above != merger->last_user && steps < 4 * REACH; steps++) {
    above = above->previous;
  }
  if (!sum || (above != sum && above != merger->last_user) ||
      sum->sources[0].immediate != (uint32_t)amount || sum->sources[1].value != address.value ||
      sum->sources[1].part != address.part) {
    struct machine_shape shape = {.file = AMDGPU_VECTOR_FILE, .size = 1, .alignment = 1};
    sum = merger->sum = machine_emit(
        cursor, &(struct machine_instruction){
                    .opcode = MACHINE_FIRST_TARGET_OPCODE + AMDGPU_V_ADD_U32,
                    .reads = MACHINE_ACTIVE_LANES,
                    MACHINE_RESULTS({.value = machine_new_value(cursor->function, shape),
                                     .kind = AMDGPU_VECTOR_FILE}),
                    MACHINE_SOURCES({.kind = AMDGPU_KIND_LITERAL, .size = 1, .immediate = amount},
                                    address)});
    amdgpu_set_details(sum, (struct amdgpu_details){.format = AMDGPU_VOP2});
  }
  return sum->results[0];
}

static struct machine_instruction *join_loads(const struct target *target,
                                              struct machine_cursor *cursor,
                                              struct machine_instruction *pair,
                                              const struct machine_instruction *second) {
  struct machine_operand parts[] = {pair->results[0], second->results[0]};
  struct machine_shape shape = {.file = AMDGPU_VECTOR_FILE,
                                .size = 2 * parts[0].size,
                                .alignment = target->has_matrix_cores ? 2 : 1};
  struct machine_operand both = {.value = machine_new_value(cursor->function, shape),
                                 .kind = AMDGPU_VECTOR_FILE};
  pair->results = &both;
  struct machine_instruction *load = machine_emit(cursor, pair);
  machine_emit(cursor, &(struct machine_instruction){.opcode = MACHINE_SPLIT,
                                                     .results = parts,
                                                     .result_count = 2,
                                                     MACHINE_SOURCES(both)});
  return load;
}

// `second` is the later one. Returns whether it is gone.
static bool try_join(struct merger *merger, struct machine_cursor cursor, const struct form *form,
                     struct machine_instruction *first, struct machine_instruction *second) {
  const struct amdgpu_compilation *compilation = merger->compilation;
  struct machine_operand address = second->sources[AMDGPU_ADDRESS];
  if (first->opcode != second->opcode || !form_of(first) ||
      first->sources[AMDGPU_ADDRESS].value != address.value ||
      first->sources[AMDGPU_ADDRESS].part != address.part) {
    return false;
  }
  struct machine_instruction pair = *first;
  int32_t offsets[] = {amdgpu_details_of(first).immediate, amdgpu_details_of(second).immediate};
  int32_t page_size = 4 * form->dwords * (LARGEST_OFFSET + 1);
  int32_t page = 0;
  if (!encode_offsets(form, offsets, &pair)) {
    page = MIN(offsets[0], offsets[1]) / page_size * page_size;
    if (cursor.function->values.items[address.value].is_variable ||
        !encode_offsets(form, (int32_t[]){offsets[0] - page, offsets[1] - page}, &pair)) {
      return false;
    }
  }
  cursor.next = first->result_count ? first : second;
  cursor.location = first->location;
  struct machine_operand sources[3] = {page ? rebase(merger, &cursor, address, page) : address};
  pair.sources = sources;
  if (!first->result_count) {
    sources[AMDGPU_DATA] = first->sources[AMDGPU_DATA];
    sources[AMDGPU_SECOND_DATA] = second->sources[AMDGPU_DATA];
    pair.source_count = ARRAY_LENGTH(sources);
  }
  cursor.location =
      backend_pair_accesses(compilation->kernel->debug, first->location, second->location);
  const struct machine_instruction *joined =
      first->result_count ? join_loads(compilation->target, &cursor, &pair, second)
                          : machine_emit(&cursor, &pair);
  merger->last_user = page ? joined : merger->last_user;
  machine_remove(cursor.block, first);
  machine_remove(cursor.block, second);
  return true;
}

static void find_partner(struct merger *merger, struct machine_cursor cursor,
                         const struct form *form, struct machine_instruction *second) {
  unsigned conflicts = second->result_count ? 0 : MACHINE_LOCAL_MEMORY;
  struct machine_instruction *first = second->previous;
  for (unsigned steps = 0; first && steps < REACH; first = first->previous, steps++) {
    // A variable that is set here may be a source of either.
    if (machine_sets_variable(cursor.function, first) ||
        try_join(merger, cursor, form, first, second) || (first->reads & conflicts) ||
        (first->writes & (MACHINE_LOCAL_MEMORY | MACHINE_ACTIVE_LANES))) {
      return;
    }
  }
}

void amdgpu_merge_local_accesses(const struct amdgpu_compilation *compilation,
                                 struct machine_function *function) {
  MACHINE_EACH_BLOCK (block, function) {
    struct merger merger = {.compilation = compilation};
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      const struct form *form = form_of(instruction);
      if (form && !machine_sets_variable(function, instruction)) {
        find_partner(&merger, (struct machine_cursor){.function = function, .block = block}, form,
                     instruction);
      }
    }
  }
}

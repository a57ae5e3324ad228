// Local ids arrive as words, and the entry widens them. If their registers can be spared, an id
// whose every user can read words stays where it is instead.
#include "backend/gen/function.h"

static bool takes_words(const struct machine_instruction *user, uint32_t index) {
  unsigned opcode = gen_opcode_of(user);
  struct machine_operand source = user->results[index];
  bool is_arithmetic = opcode == GEN_ADD || opcode == GEN_SHL || opcode == GEN_SHR ||
                       opcode == GEN_AND || opcode == GEN_OR || opcode == GEN_XOR ||
                       opcode == GEN_CMP;
  bool is_plain_integer = source.modifiers == GEN_TYPE_D || source.modifiers == GEN_TYPE_UD;
  if (!is_arithmetic || index < user->result_count || source.immediate || !is_plain_integer) {
    return false;
  }
  // The other source keeps the operation as wide as it was.
  struct machine_operand other = user->sources[index == user->result_count];
  return other.kind != GEN_PER_LANE && gen_types[gen_type_of(other)].size == 4;
}

bool gen_keep_local_ids(struct gen_function *kernel) {
  struct machine_instruction *entry = kernel->entry;
  struct gen_details details = gen_details_of(entry);
  uint32_t count = __builtin_popcount(details.number);
  struct machine_operand *ids = entry->results + entry->result_count - count;
  unsigned widened = 0;
  struct use {
    struct machine_operand *operand;
    uint32_t id;
  };
  VECTOR(struct use) uses = {0};
  MACHINE_EACH_BLOCK (block, kernel->code) {
    MACHINE_EACH_INSTRUCTION (user, block) {
      for (uint32_t index = 0; user != entry && index < machine_operand_count(user); index++) {
        for (uint32_t id = 0; id < count; id++) {
          if (user->results[index].value == ids[id].value) {
            widened |= (unsigned)!takes_words(user, index) << id;
            VECTOR_PUSH(&kernel->code->context->arena, &uses,
                        (struct use){&user->results[index], id});
          }
        }
      }
    }
  }
  uint32_t dimensions[3];
  uint64_t left = details.number;
  entry->result_count -= count;
  for (uint32_t id = 0; id < count; id++, left &= left - 1) {
    dimensions[id] = __builtin_ctz(left);
    if (widened >> id & 1) {
      entry->results[entry->result_count++] = ids[id];
    } else {
      details.number &= ~(UINT64_C(1) << dimensions[id]);
    }
  }
  gen_set_details(entry, details);
  VECTOR_EACH (use, &uses) {
    if (!(widened >> use->id & 1)) {
      *use->operand = (struct machine_operand){
          .kind = GEN_LOCAL_ID, .modifiers = GEN_TYPE_UW, .immediate = dimensions[use->id]};
    }
  }
  return widened != low_bits(count);
}

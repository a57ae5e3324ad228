#include "backend/machine.h"

static const char *const shared_names[MACHINE_FIRST_TARGET_OPCODE] = {
    [MACHINE_COPY] = "copy",           [MACHINE_COLLECT] = "collect", [MACHINE_SPLIT] = "split",
    [MACHINE_UNDEFINED] = "undefined", [MACHINE_MOVE] = "move",       [MACHINE_SWAP] = "swap",
    [MACHINE_SPILL] = "spill",         [MACHINE_RELOAD] = "reload",
};

static void print_operand(struct text *text, const struct machine_function *function,
                          const struct machine_operand *operand) {
  if (operand->value != MACHINE_NO_VALUE) {
    text_format(text, " %s%%%u[%u+%u]@%u%s%s",
                function->files[machine_shape_of(function, operand->value).file].name,
                operand->value, operand->part, operand->size, operand->assigned,
                operand->flags & MACHINE_UPDATES ? "+" : "",
                operand->flags & MACHINE_DIES ? "!" : "");
  } else if (operand->size) {
    text_format(text, " %u:[%u]@%u", operand->kind, operand->size, operand->assigned);
  } else {
    text_format(text, " %u:%#x", operand->kind, operand->immediate);
  }
}

void machine_print(struct text *text, const struct machine_function *function,
                   const char *(*name_of)(unsigned opcode)) {
  MACHINE_EACH_BLOCK (block, function) {
    text_format(text, "block %u%s:", block->index, block->join ? " (join)" : "");
    for (unsigned side = 0; side < 2 && block->edges[MACHINE_LINEAR].successors[side]; side++) {
      text_format(text, " -> %u", block->edges[MACHINE_LINEAR].successors[side]->index);
    }
    MACHINE_EACH_INSTRUCTION (instruction, block) {
      text_format(text, "\n  %s",
                  instruction->opcode < MACHINE_FIRST_TARGET_OPCODE
                      ? shared_names[instruction->opcode]
                      : name_of(instruction->opcode - MACHINE_FIRST_TARGET_OPCODE));
      for (uint32_t index = 0; index < machine_operand_count(instruction); index++) {
        text_append_string(text, index == instruction->result_count ? " <-" : "");
        print_operand(text, function, &instruction->results[index]);
      }
    }
    text_append_string(text, "\n");
  }
}

// Gen12's software scoreboard: what each instruction must wait for.
#ifndef BACKEND_GEN_SCOREBOARD_H
#define BACKEND_GEN_SCOREBOARD_H

#include "isa/gen/message.h"

// A bit for each general register.
__extension__ typedef unsigned __int128 gen_register_set;

// What the out-of-order instructions that hold each token may still read and write.
struct gen_tokens {
  gen_register_set reads[GEN_TOKEN_COUNT];
  gen_register_set writes[GEN_TOKEN_COUNT];
  uint16_t unmasked; // a bit for each token whose holder may ignore the execution mask
};

enum { GEN_PIPELINE_DEPTH = 10 };

struct gen_span {
  uint16_t start; // in bytes of the register file
  uint16_t end;
};

struct gen_scoreboard {
  struct gen_tokens tokens;
  // The in-order instructions that may be unfinished, as a ring.
  struct gen_footprint {
    gen_register_set reads;
    gen_register_set writes;
    // Many uniform values share a register, so arithmetic is also followed by bytes.
    struct gen_span read_bytes[3];
    struct gen_span written_bytes;
    bool is_unmasked;
  } pipeline[GEN_PIPELINE_DEPTH];
  uint32_t issued;
  uint32_t unfinished;
  uint8_t next_token;
  bool must_drain; // the last instruction wrote something that no set holds
};

// The sync instructions that go before an instruction.
struct gen_waits {
  struct gen_instruction items[2];
  unsigned count;
};

// Where an instruction stands.
struct gen_position {
  bool may_lack_lanes; // under divergent control flow
  bool leaves_order;   // it goes to code that is already written, or to another function
};

// Takes the instructions in the order of their addresses, and sets each one's mark.
void gen_mark(struct gen_scoreboard *scoreboard, struct gen_instruction *instruction,
              struct gen_position position, struct gen_waits *waits);
// Where two paths meet.
void gen_merge_tokens(struct gen_tokens *tokens, const struct gen_tokens *others);

#endif

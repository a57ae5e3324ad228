// How much source the front end takes. Each limit bounds Clang's time, its memory or its stack.
#ifndef LLVM_BRIDGE_LIMITS_H
#define LLVM_BRIDGE_LIMITS_H

enum {
  BRIDGE_MOST_SOURCE_BYTES = 64 << 20,        // with each file as often as it is included
  BRIDGE_MOST_TOKENS = 8000000,               // after preprocessing
  BRIDGE_MOST_MACRO_TOKENS = 10000000,        // that expansions copy, at every level
  BRIDGE_MOST_PREPROCESSED_TOKENS = 12000000, // of directives and of macros' arguments
  // Clang parses a long sum in a loop, but then recurses once for each term.
  BRIDGE_MOST_STATEMENT_TOKENS = 400000,
  // It also recurses along a chain of functions, constants or types that each name the last.
  BRIDGE_MOST_DECLARATIONS = 100000,
  BRIDGE_MOST_MEMBERS = 1000000, // of a struct, with those of the structs in it
  // No device has room for more, and it keeps all later sums of sizes far from overflow.
  BRIDGE_MOST_VARIABLE_BYTES = 0x7fffffff,
  // Generating code takes a few times the stack that parsing it did.
  BRIDGE_PARSER_STACK_BYTES = 24 << 20,
  BRIDGE_STACK_BYTES = 384 << 20,
};

#endif

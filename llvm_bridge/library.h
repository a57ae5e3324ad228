// What the build embeds of stdlib/. tools/embed_library.c writes the definitions.
#ifndef LLVM_BRIDGE_LIBRARY_H
#define LLVM_BRIDGE_LIBRARY_H

#include <stddef.h>
#include <stdint.h>

// Starts the symbol of each function that the library exports.
#define BRIDGE_LIBRARY_PREFIX "__cruller_"

// A bitcode module that defines one function. It holds no pointers, so loading costs nothing.
struct bridge_piece {
  char name[40]; // without the prefix
  uint32_t offset;
  uint32_t size;
};

extern const struct bridge_piece bridge_pieces[]; // sorted by name
extern const size_t bridge_piece_count;
extern const char bridge_bitcode[];

// The declarations that every program sees.
extern const char bridge_prelude[];

#endif

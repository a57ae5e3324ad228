// embed_library LIBRARY.bc PRELUDE OUTPUT.c
// Splits the linked library into a module for each function that it exports, and writes those and
// the prelude as the C file that library.h declares.
#include "llvm_bridge/library.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PIECES = 1024, BYTES_PER_LINE = 32 };

static LLVMMemoryBufferRef read_file(const char *path) {
  LLVMMemoryBufferRef buffer = NULL;
  char *message = NULL;
  if (LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message)) {
    fprintf(stderr, "%s: %s\n", path, message);
    return NULL;
  }
  return buffer;
}

static void write_string(FILE *output, LLVMMemoryBufferRef buffer) {
  const unsigned char *bytes = (const unsigned char *)LLVMGetBufferStart(buffer);
  fputs("\"", output);
  for (size_t index = 0; index < LLVMGetBufferSize(buffer); index++) {
    fprintf(output, "\\%o%s", bytes[index], (index + 1) % BYTES_PER_LINE ? "" : "\"\n\"");
  }
  fputs("\"\n", output);
}

// Reading attributes would take longer than reading most pieces' code.
static void remove_attributes(LLVMValueRef function) {
  unsigned count = LLVMGetAttributeCountAtIndex(function, LLVMAttributeFunctionIndex);
  LLVMAttributeRef attributes[64];
  if (count > sizeof attributes / sizeof attributes[0]) {
    return;
  }
  LLVMGetAttributesAtIndex(function, LLVMAttributeFunctionIndex, attributes);
  for (unsigned index = 0; index < count; index++) {
    if (LLVMIsStringAttribute(attributes[index])) {
      unsigned length = 0;
      const char *kind = LLVMGetStringAttributeKind(attributes[index], &length);
      LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind, length);
    }
  }
}

static LLVMMemoryBufferRef extract(LLVMModuleRef library, const char *symbol) {
  LLVMModuleRef piece = LLVMCloneModule(library);
  LLVMValueRef exported = LLVMGetNamedFunction(piece, symbol);
  for (LLVMValueRef function = LLVMGetFirstFunction(piece); function;
       function = LLVMGetNextFunction(function)) {
    if (function != exported && !LLVMIsDeclaration(function)) {
      LLVMSetLinkage(function, LLVMInternalLinkage);
    }
  }
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(piece, "globaldce", NULL, options);
  LLVMDisposePassBuilderOptions(options);
  LLVMMemoryBufferRef bitcode = error ? NULL : LLVMWriteBitcodeToMemoryBuffer(piece);
  LLVMDisposeModule(piece);
  return bitcode;
}

static int compare_pieces(const void *left, const void *right) {
  return strcmp(((const struct bridge_piece *)left)->name,
                ((const struct bridge_piece *)right)->name);
}

static bool write_library(FILE *output, LLVMModuleRef library) {
  struct bridge_piece pieces[MOST_PIECES] = {0};
  size_t count = 0;
  uint32_t offset = 0;
  for (LLVMValueRef function = LLVMGetFirstFunction(library); function;
       function = LLVMGetNextFunction(function)) {
    remove_attributes(function);
  }
  fputs("_Alignas(4) const char bridge_bitcode[] =\n", output);
  for (LLVMValueRef function = LLVMGetFirstFunction(library); function;
       function = LLVMGetNextFunction(function)) {
    size_t length = 0;
    const char *symbol = LLVMGetValueName2(function, &length);
    size_t prefix = strlen(BRIDGE_LIBRARY_PREFIX);
    if (strncmp(symbol, BRIDGE_LIBRARY_PREFIX, prefix) != 0) {
      continue;
    }
    LLVMMemoryBufferRef bitcode = extract(library, symbol);
    if (!bitcode || count == MOST_PIECES || length - prefix >= sizeof pieces[0].name) {
      fprintf(stderr, "cannot embed %s\n", symbol);
      return false;
    }
    pieces[count] = (struct bridge_piece){.offset = offset, .size = LLVMGetBufferSize(bitcode)};
    memcpy(pieces[count].name, symbol + prefix, length - prefix);
    offset += pieces[count++].size;
    write_string(output, bitcode);
    LLVMDisposeMemoryBuffer(bitcode);
  }
  qsort(pieces, count, sizeof pieces[0], compare_pieces);
  fputs(";\nconst struct bridge_piece bridge_pieces[] = {\n", output);
  for (size_t index = 0; index < count; index++) {
    fprintf(output, "{\"%s\", %u, %u},\n", pieces[index].name, pieces[index].offset,
            pieces[index].size);
  }
  fprintf(output, "};\nconst size_t bridge_piece_count = %zu;\n", count);
  return true;
}

int main(int argument_count, char **arguments) {
  if (argument_count != 4) {
    fputs("usage: embed_library LIBRARY.bc PRELUDE OUTPUT.c\n", stderr);
    return EXIT_FAILURE;
  }
  LLVMMemoryBufferRef bitcode = read_file(arguments[1]);
  LLVMMemoryBufferRef prelude = read_file(arguments[2]);
  LLVMModuleRef library = NULL;
  if (!bitcode || !prelude || LLVMParseBitcodeInContext2(LLVMContextCreate(), bitcode, &library)) {
    return EXIT_FAILURE;
  }
  FILE *output = fopen(arguments[3], "w");
  if (!output) {
    perror(arguments[3]);
    return EXIT_FAILURE;
  }
  fputs("#include \"llvm_bridge/library.h\"\nconst char bridge_prelude[] =\n", output);
  write_string(output, prelude);
  fputs(";\n", output);
  bool is_written = write_library(output, library);
  LLVMDisposeMemoryBuffer(prelude);
  LLVMDisposeMemoryBuffer(bitcode);
  return fclose(output) == 0 && is_written ? EXIT_SUCCESS : EXIT_FAILURE;
}

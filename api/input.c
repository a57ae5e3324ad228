#include "api/input.h"

#include "llvm_bridge/limits.h"
#include "object/beignet.h"
#include "object/elf_file.h"
#include "support/file.h"

struct bridge_file api_read_input(struct context *context, const char *path) {
  struct text contents = file_read_at_most(context, path, BRIDGE_MOST_SOURCE_BYTES);
  return (struct bridge_file){
      .name = path, .bytes = text_string(&contents), .size = contents.length};
}

bool api_is_binary(const struct bridge_file *input) {
  return object_is_elf(input->bytes, input->size) || object_is_beignet(input->bytes, input->size);
}

const struct target *api_binary_target(struct context *context, const struct bridge_file *binary) {
  return object_read(context, binary->bytes, binary->size)->target;
}

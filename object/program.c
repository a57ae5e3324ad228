#include "object/program.h"

#include "object/beignet.h"
#include "object/debug.h"
#include "object/gen7.h"
#include "object/hsa.h"

struct object_program *object_read(struct context *context, const void *bytes, size_t size) {
  if (object_is_beignet(bytes, size)) {
    return object_beignet_read(context, bytes, size);
  }
  const struct object_elf *elf = object_elf_read(context, bytes, size);
  if (elf->machine != ZEBIN_MACHINE && elf->machine != EM_AMDGPU) {
    context_fail(
        context, NO_LOCATION,
        "not a compiled program: ELF for machine %u is neither a zebin nor an HSA code object",
        elf->machine);
  }
  struct object_program *program =
      elf->machine == EM_AMDGPU ? object_hsa_read(context, elf) : object_zebin_read(context, elf);
  object_read_debug(context, elf, program);
  return program;
}

struct text object_write(struct context *context, const struct object_program *program) {
  if (program->target->family == TARGET_AMDGPU) {
    return object_hsa_write(context, program);
  }
  bool is_gen7 = gen_is_gen7(program->target);
  return object_zebin_write(context, is_gen7 ? object_gen7_resolve(context, program) : program);
}

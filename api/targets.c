// cruller.h: the version, and the targets.
#include "api/cruller.h"

#include "isa/gen/instruction.h"
#include "llvm_bridge/bridge.h"
#include "support/bits.h"

#include <elf.h>

// The linker's name for the start of the library's own image.
extern const Elf64_Ehdr image_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

const char *cru_version(void) {
  return CRULLER_VERSION;
}

struct cru_bytes cru_build_id(void) {
  const char *image = (const char *)&image_header;
  __asm__("" : "+r"(image)); // or the compiler would take the header for the whole object
  const Elf64_Phdr *segments = (const Elf64_Phdr *)(image + image_header.e_phoff);
  for (const Elf64_Phdr *segment = segments; segment != segments + image_header.e_phnum;
       segment++) {
    for (size_t offset = 0; segment->p_type == PT_NOTE && offset < segment->p_filesz;) {
      const Elf64_Nhdr *note = (const Elf64_Nhdr *)(image + segment->p_offset + offset);
      size_t start = align_up(sizeof *note + note->n_namesz, segment->p_align);
      if (note->n_type == NT_GNU_BUILD_ID) {
        return (struct cru_bytes){.data = (const char *)note + start, .size = note->n_descsz};
      }
      offset += align_up(start + note->n_descsz, segment->p_align);
    }
  }
  return (struct cru_bytes){0};
}

static bool describe_target(const struct target *row, struct cru_target *target) {
  if (!row) {
    return false;
  }
  *target = (struct cru_target){
      .name = row->name,
      .description = row->description,
      .local_memory_size = row->local_memory_size,
      .largest_work_group = row->largest_work_group,
      .binary_name = target_find_by_code(row->family, row->machine_code)->name,
      .largest_buffer = gen_is_gen7(row) ? UINT64_C(1) << 31 : 0,
      .flushes_float_denormals = row->flushes_float_denormals,
      .sub_group_sizes = gen_is_gen7(row)                 ? 8 | 16
                         : row->family == TARGET_GEN      ? 8 | 16 | 32
                         : target_with_wave_size(row, 32) ? 32 | 64
                                                          : 64,
  };
  return true;
}

bool cru_get_target(size_t index, struct cru_target *target) {
  return describe_target(index < target_count() ? target_at(index) : NULL, target);
}

bool cru_find_target(const char *name, struct cru_target *target) {
  return describe_target(name ? target_find(name) : NULL, target);
}

const char *cru_get_feature(const char *target, size_t index) {
  const struct target *row = target ? target_find(target) : NULL;
  return row ? bridge_offered(row, index) : NULL;
}

// What a binary says about its source: the line of each instruction, and what the simulators need
// to name the object of an access. None of it changes the code.
//
// Lines are written as DWARF for other tools. All of it also goes in a section of our own, which is
// what we read back. From a vendor's binary, the DWARF is read.
#ifndef OBJECT_DEBUG_H
#define OBJECT_DEBUG_H

#include "object/elf_file.h"
#include "object/program.h"

enum object_role { OBJECT_ROLE_PLAIN, OBJECT_ROLE_SPILL, OBJECT_ROLE_RELOAD };

enum object_space {
  OBJECT_SPACE_GLOBAL, // and constant
  OBJECT_SPACE_LOCAL,
  OBJECT_SPACE_PRIVATE,
  OBJECT_SPACE_COUNT,
};

// Holds up to the next one. A spill has the place that computed its value, and a reload the place
// that needs it.
struct object_line {
  uint32_t offset;          // in the kernel's code segment
  struct location location; // its `file` is one of the program's
  uint32_t role;
  uint32_t access; // the one that these instructions carry out, counted from 1, or 0
};

#define OBJECT_NOWHERE UINT32_MAX

// An array, a variable in memory, or what a pointer argument points to.
struct object_variable {
  uint32_t name; // in the kernel's `names`
  struct location location;
  uint32_t space;
  uint32_t is_read_only;
  uint32_t argument; // counted from 1; if it is 0, the members below say where the variable is
  // In local memory, or in a work-item's private memory. In the global space, it counts from the
  // last segment of constants, or else the first of variables. OBJECT_NOWHERE if the code has no
  // need of the variable.
  uint32_t offset;
  uint32_t size;
};

// A load, a store or an atomic, after optimisation.
struct object_access {
  struct location location;
  uint32_t variable; // counted from 1, or 0 if it is not known
  uint32_t size;
  uint32_t alignment;
  // Of one that was joined from several: the next of them, counted from 1, or 0. Each of those
  // starts `start` bytes in.
  uint32_t next_part;
  uint32_t start;
  uint32_t partner; // where one instruction has two addresses: the access of the second
};

struct object_debug {
  VECTOR(struct object_line) lines; // by offset
  VECTOR(struct object_access) accesses;
  VECTOR(struct object_variable) variables;
  VECTOR(struct object_probe) probes; // of a kernel that was compiled with checks: object/probe.h
  VECTOR(char) names;                 // each ends in a NUL
  struct {
    uint32_t checks; // a set of object_check
    uint32_t private_size;
    // Where the lanes' private memories lie side by side in their thread's scratch space.
    uint32_t private_offset;
    uint32_t private_stride;
    uint32_t has_lanes_in_flag; // on Gen7: the active lanes are those of f1.0
  } frame;
  bool is_ours; // if not, only `lines` is known
};

// The line that holds an offset in the kernel's code segment, or NULL.
const struct object_line *object_line_at(const struct object_kernel *kernel, uint64_t offset);
// From the binary if it holds the file, or else from the disk. NULL if neither has it.
const char *object_source_text(struct context *context, const struct object_file *file);
// One line of that, without its end.
const char *object_source_line(struct context *context, const struct object_program *program,
                               struct location location);

// For the containers' writers. It finds each kernel by its function symbol, and gives the code of a
// relocatable file addresses. It adds nothing if the kernels have no lines.
void object_add_debug(struct context *context, struct object_elf *elf,
                      const struct object_program *program,
                      const object_elf_symbol_vector *symbols);
// For a writer that puts `distance` bytes before the data of a segment. It changes copies of the
// program's kernels.
void object_move_variables(struct context *context, struct object_program *program,
                           enum object_segment_kind segment, uint32_t distance);
// For object_read.
void object_read_debug(struct context *context, const struct object_elf *elf,
                       struct object_program *program);

// In dwarf_write.c and dwarf_read.c. `addresses` has that of each kernel's first instruction.
void object_write_dwarf(struct context *context, struct object_elf *elf,
                        const struct object_program *program, const uint64_t *addresses);
void object_read_dwarf(struct context *context, const struct object_elf *elf,
                       struct object_program *program);

#endif

// What is wrong with a kernel, short of what ends its launch. The launch goes on, so that one run
// shows each faulty line once, and fails at its end.
#ifndef SIM_FINDINGS_H
#define SIM_FINDINGS_H

#include "sim/core.h"
#include "support/map.h"

enum sim_finding_kind { SIM_FINDING_ACCESS, SIM_FINDING_RACE, SIM_FINDING_UNINITIALIZED };

// Findings with the same place are repeats of one another.
struct sim_place {
  enum sim_finding_kind kind;
  struct location location;
  struct location other; // of the earlier access in a race
  bool is_probed;        // a probe found it, and not the instruction itself
};

// Of one host thread.
struct sim_findings {
  VECTOR(struct sim_finding *) list;
  struct map by_place;
  uint32_t in_group; // repeats included
};

// Counts a finding. If this is true, it is new and not suppressed: call sim_report, then sim_note.
bool sim_is_new(const struct sim_thread *thread, struct sim_place place);
// The kernel and the work-item follow the message.
void sim_report(const struct sim_thread *thread, int lane, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));
void sim_note(const struct sim_thread *thread, struct location location, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));
// As sim_fault, for a mistake in the source that is not at the running instruction.
noreturn void sim_fault_at(const struct sim_thread *thread, int lane, struct location location,
                           const char *format, ...) __attribute__((format(printf, 4, 5), cold));

// Logs those of the work-groups up to `last_group`, in the order in which they ran, and sets the
// context's status if there are any. Repeats are counted only if all work-groups ran.
void sim_log_findings(struct context *context, const struct sim_dispatch *dispatch,
                      struct sim_findings *const *lists, uint32_t list_count, uint64_t last_group);

// Of the running instruction; NO_LOCATION in a binary without lines.
struct location sim_location(const struct sim_thread *thread);
// Such as "(3, 1)", for a linear id in the work-group with that linear number.
const char *sim_work_item_name(const struct sim_thread *thread, uint64_t group, uint32_t item);
// Such as "argument 1 'out'", or "local variable 'tile'".
const char *sim_variable_name(const struct sim_thread *thread,
                              const struct object_variable *variable);
// For a finding that names a variable.
void sim_note_declaration(const struct sim_thread *thread, const struct object_variable *variable);

#endif

// Faults of the disk, brought on without one.
#ifndef UTESTS_CLI_WRITES_H
#define UTESTS_CLI_WRITES_H

enum write_fault { WRITE_FINDS_DISK_FULL, WRITE_IS_KILLED }; // the latter by SIGSYS

// From now on, that meets each `write` to other than a standard stream, in this thread and in the
// programs that it runs. Check's assertions write too, so call it in a child.
void break_writes(enum write_fault fault);

#endif

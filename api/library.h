// What the files behind cruller.h share.
#ifndef API_LIBRARY_H
#define API_LIBRARY_H

#include "api/cruller.h"
#include "sim/program.h"

#include <pthread.h>

struct api_program {
  struct cru_program description; // first, so that the user's pointer is this one
  struct context context;
  const struct object_program *object;
  pthread_mutex_t lock; // over all below, and over the context once the program is made
  struct sim_memory memory;
  struct sim_program *loaded; // from the first launch on
};

// context_run, out of reach of the host's floating-point modes and locale.
enum cru_status api_run(struct context *context, void (*body)(struct context *, void *),
                        void *data);
void api_describe(struct arena *arena, const struct object_program *object,
                  struct cru_program *description);

#endif

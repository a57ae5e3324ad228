// The contents of a file in the cache of compiled programs.
#ifndef DRIVER_CACHE_H
#define DRIVER_CACHE_H

#include <cruller.h>

enum { DRIVER_CHECKSUM_SIZE = 16 };

// The caller frees the data, which is NULL if memory ran out.
struct cru_bytes driver_make_entry(const struct cru_program *program);
// Takes what follows the checksum. NULL if that is damaged, or a file that it lists has changed.
const struct cru_program *driver_load_entry(struct cru_bytes pieces, char **log);

#endif

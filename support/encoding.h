#ifndef SUPPORT_ENCODING_H
#define SUPPORT_ENCODING_H

#include <stdbool.h>
#include <string.h>

// Whether text looks like UTF-16 or UTF-32: by its byte-order mark, or by the NUL that ASCII has
// there in every other byte.
static inline bool encoding_is_wide(const char *bytes, size_t size) {
  return size >= 4 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0 ||
                       memcmp(bytes, "\0\0\xfe\xff", 4) == 0 || (!bytes[0] && !bytes[2]) ||
                       (!bytes[1] && !bytes[3]));
}

#endif

#ifndef UTESTS_SUCCEED_H
#define UTESTS_SUCCEED_H

#include "support/context.h"

#include <check.h>

// Fails the test with the context's messages if `body` fails.
static inline void succeed(struct context *context, void (*body)(struct context *, void *),
                           void *data) {
  ck_assert_msg(context_run(context, body, data) == STATUS_SUCCESS, "%s",
                context_messages(context));
}

#endif

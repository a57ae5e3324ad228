#include "object/zebin_format.h"

const struct zebin_launch_field object_zebin_launch_fields[] = {
#define X(field, text, dimensions)                                                                 \
  {.kind = OBJECT_FIELD_##field, .name = (text), .has_dimensions = (dimensions)},
    ZEBIN_LAUNCH_FIELDS(X)
#undef X
        {.name = NULL},
};

const char *const object_zebin_field_names[] = {
#define X(name, text) text,
    ZEBIN_FIELD_KINDS(X)
#undef X
        NULL,
};

const char *const object_zebin_thread_field_names[] = {
#define X(name, text) text,
    ZEBIN_THREAD_FIELD_KINDS(X)
#undef X
        NULL,
};

const char *const object_zebin_addressing_names[] = {
    [OBJECT_ADDRESS_NONE] = "none",
    [OBJECT_ADDRESS_CLAMP_TO_EDGE] = "clamp_edge",
    [OBJECT_ADDRESS_CLAMP] = "clamp_border",
    [OBJECT_ADDRESS_REPEAT] = "repeat",
    [OBJECT_ADDRESS_MIRRORED_REPEAT] = "mirror",
    NULL,
};

const char *const object_zebin_address_spaces[] = {
    [OBJECT_ARGUMENT_VALUE] = "private",
    [OBJECT_ARGUMENT_GLOBAL] = "global",
    [OBJECT_ARGUMENT_CONSTANT] = "constant",
    [OBJECT_ARGUMENT_LOCAL] = "local",
    [OBJECT_ARGUMENT_IMAGE] = "image",
    [OBJECT_ARGUMENT_SAMPLER] = "sampler",
    NULL,
};

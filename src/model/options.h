/* What a user may say of how a model is read, compiled and run. options.def is the table. */
#ifndef TN_MODEL_OPTIONS_H
#define TN_MODEL_OPTIONS_H

#include <tenon/tenon.h>

#include "lower/lite/lower.h"
#include "tosa/versions/version.h"

enum {
    TN_MAX_THREADS = 1024
};

/* Zeroed options give the defaults. */
struct tn_options {
#define TN_OPTION(name, type, ...) type name;
#include "model/options.def"
#undef TN_OPTION

    const tn_shape **input_shapes; /* by input; NULL keeps the file's */
    size_t input_shape_count;
    const tn_custom_operator *custom_operators;
    tn_arena arena; /* for what the public setters copy */

    /* The jobs set these. */
    bool for_firmware;       /* plan for that, not for the host */
    bool checked;            /* the fast engine reports failed REQUIREs too */
    bool keep_intermediates; /* see model/intermediates.h */
    bool keep_only_used;     /* of those, the ones that lead to an output or to state */
};

/* What a command must do for an option to concern it. */
typedef enum tn_option_group {
    TN_FOR_READING = 1 << 0,
    TN_FOR_LOWERING = 1 << 1,
    TN_FOR_RUNNING = 1 << 2, /* on the host or in firmware */
    TN_FOR_ENGINES = 1 << 3, /* running on the host, as the user chooses */
    TN_FOR_FIRMWARE = 1 << 4
} tn_option_group;

typedef enum tn_option_kind {
    TN_OPTION_CHOICE,
    TN_OPTION_COUNT,
    TN_OPTION_AMOUNT,
    TN_OPTION_BYTES,
    TN_OPTION_SWITCH,
    TN_OPTION_TEXT,
    TN_OPTION_TOSA_VERSION
} tn_option_kind;

typedef struct tn_option {
    const char *name, *flag, *value, *type;
    tn_option_kind kind;
    uint64_t most;
    size_t offset, size;
} tn_option;

/* The last row has no name. */
extern const tn_option tn_option_table[];

/* NULL if there is none. */
const tn_option *tn_option_named(const char *name);
/* Borrows `text`. Messages call the option `label`. */
tn_status tn_option_set_text(tn_options *options, const tn_option *option, const char *label,
                             const char *text, tn_error *err);
tn_status tn_option_set_number(tn_options *options, const tn_option *option, uint64_t number,
                               tn_error *err);

/* The position of `text` in `choices`, which is "fast|reference". */
tn_status tn_parse_choice(const char *label, const char *text, const char *choices,
                          int *out_position, tn_error *err);

/* Copies `shape` into `arena`, as that of input `index`. */
tn_status tn_options_bind(tn_options *options, tn_arena *arena, size_t index, const tn_shape *shape,
                          tn_error *err);

/* What was given for an option that may be repeated. */
typedef struct tn_words {
    const char *const *items;
    size_t count;
} tn_words;

#endif

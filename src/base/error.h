/* Errors are values that never allocate. Each says where, what was found and what was wanted. */
#ifndef TN_BASE_ERROR_H
#define TN_BASE_ERROR_H

#include <stdarg.h>

#include <tenon/base.h>

#define TN_PRINTF(format_index, first) __attribute__((format(printf, format_index, first)))
#define TN_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function if `call` fails. */
#define TN_TRY(call)                                                                               \
    do {                                                                                           \
        tn_status tried_ = (call);                                                                 \
        if (tried_ != TN_OK)                                                                       \
            return tried_;                                                                         \
    } while (0)

typedef struct tn_error {
    tn_status status;
    char message[1020]; /* one line, without control characters or a final full stop */
} tn_error;

/* Fills `err` and returns `status`. */
tn_status tn_fail(tn_error *err, tn_status status, const char *format, ...) TN_PRINTF(3, 4);
tn_status tn_vfail(tn_error *err, tn_status status, const char *format, va_list args)
    TN_PRINTF(3, 0);
tn_status tn_fail_memory(tn_error *err);

/* Puts "<context>: " before the message as the error rises, and returns its status. */
tn_status tn_error_within(tn_error *err, const char *format, ...) TN_PRINTF(2, 3);

/* Replaces control characters, and bytes that are not UTF-8, with '?', so that a name from a file
 * cannot drive a terminal. Every message passes through this, and every listing must. */
void tn_make_printable(char *text);

#endif

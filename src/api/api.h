/* What the functions of include/tenon/ share. */
#ifndef TN_API_API_H
#define TN_API_API_H

#include "model/model.h"

/* Ends a public function: keeps a failure's message for tn_last_error, and returns `status`. */
tn_status tn_publish(tn_status status, const tn_error *err);
/* Ends a public function with TN_BAD_ARGUMENT. */
tn_status tn_publish_misuse(const char *function, const char *format, ...) TN_PRINTF(2, 3);

/* Returns from a public function if this argument is NULL. */
#define TN_NEED(argument)                                                                          \
    do {                                                                                           \
        if (!(argument))                                                                           \
            return tn_publish_misuse(__func__, "%s is NULL", #argument);                           \
    } while (0)

#endif

/* A map's program as a graph of vector instructions, in which the usual idioms are single ones. */
#ifndef TN_KERNELS_TUNED_MAP_TERMS_H
#define TN_KERNELS_TUNED_MAP_TERMS_H

#include "kernels/tuned/map_float.h"

enum {
    TN_TERM_NUMBER = TN_VECTOR_CODE_COUNT,
    TN_TERM_INPUT,
    TN_MOST_TERMS = 768,
    TN_MOST_ARGUMENTS = 5
};

typedef struct tn_vector_term {
    int16_t code; /* a tn_vector_code, or one of the two above */
    int16_t of[TN_MOST_ARGUMENTS];
    tn_vector_number number; /* or which input it is */
} tn_vector_term;

typedef struct tn_vector_terms {
    tn_vector_term items[TN_MOST_TERMS];
    int count;
    bool declined; /* like a builder's failure, it is checked at the end */
} tn_vector_terms;

/* The columns of vector_codes.def. */
typedef struct tn_vector_form {
    char takes[TN_MOST_ARGUMENTS + 1];
    uint8_t exchanged;
} tn_vector_form;

extern const tn_vector_form tn_vector_forms[TN_TERM_INPUT + 1];

/* Returns the term that stores the result, or -1 if the map needs an instruction that is lacking.
 */
int tn_read_map_terms(const tn_map_layer *map, const tn_vector_input *inputs,
                      tn_vector_terms *terms);

#endif

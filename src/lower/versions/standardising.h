/* What the steps of standard.c share. tn_rewrite_nodes gives each a tn_standardising. */
#ifndef TN_LOWER_VERSIONS_STANDARDISING_H
#define TN_LOWER_VERSIONS_STANDARDISING_H

#include "builders/tosa/make.h"
#include "ir/rewrite.h"
#include "lower/versions/standard.h"
#include "tosa/versions/version.h"

typedef struct tn_standardising {
    const tn_standard_options *options;
    tn_origin last_noted;
    bool *is_refused; /* by the id of a node's first output: whether the checker refused the node */
} tn_standardising;

const char *tn_standard_name(tn_tosa_spec spec);
/* Tells the user that the node in hand changes its results, or fails for `exact`. */
void tn_note_inexact(tn_builder *b, tn_standardising *s, const char *format, ...) TN_PRINTF(3, 4);

/* standard_operators.c: tenon.* operators, groups and empty tensors. */
void tn_standardise_operator(tn_builder *b, tn_node *node, void *context);

/* standard_ports.c: makes the entry say which inputs and outputs of `original` are unsigned. */
void tn_standardise_ports(tn_builder *b, tn_standardising *s, const tn_graph *original);

/* standard_types.c */
/* Leaves unsigned values only where their sign is stated or does not matter. */
void tn_standardise_signs(tn_builder *b, tn_node *node, void *context);
/* Computes a node that the checker refused in types that TOSA has. */
void tn_standardise_types(tn_builder *b, tn_node *node, void *context);
/* Replaces a RESCALE by one from int32 to int32 between plain arithmetic, with no sign flags. */
void tn_rescale_through_int32(tn_builder *b, tn_node *node);
/* The signed type of the same width; any other type itself. */
tn_dtype tn_signless(tn_dtype dtype);

#endif

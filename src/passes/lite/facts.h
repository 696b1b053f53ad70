/* What passes may rely on about each value of a lite module. */
#ifndef TN_PASSES_FACTS_H
#define TN_PASSES_FACTS_H

#include "base/name_map.h"
#include "builders/lite/make.h"

typedef struct tn_facts {
    uint32_t uses;  /* never too few, but readers that have just died may still count */
    bool is_output; /* of a graph, so it must keep its identity */
    bool is_static; /* its shape follows from fixed inputs, and is not just the file's word */
    /* Its producer is pure, has plain operands and passes inference. Passes see no other nodes. */
    bool is_sound;
    bool decides_integers; /* a change in its last bit could flip a later rounding or comparison */
    tn_value *replacement; /* what later nodes read in its place */
} tn_facts;

typedef struct tn_rewriter {
    tn_builder b;
    const tn_node *node; /* in hand */
    bool may_reorder;    /* its floats may come to round differently */
    tn_arena scratch;    /* these two last for one sweep of one graph */
    tn_name_map seen;

    tn_facts *facts, stand_in;
    size_t fact_count;
} tn_rewriter;

/* The pointer lasts until the next call. */
tn_facts *tn_facts_of(tn_rewriter *r, const tn_value *value);

/* Removes dead nodes, and works out all facts afresh. */
void tn_survey(tn_rewriter *r);
/* Works out is_sound and is_static for a node's outputs, and gives static ones their shapes. */
void tn_survey_node(tn_rewriter *r, const tn_node *node);

bool tn_is_custom(const tn_node *node, const char *code);

bool tn_is_static(tn_rewriter *r, const tn_value *value);
/* Files give a tensor of unknown rank the shape of a scalar. */
bool tn_has_rank(tn_rewriter *r, const tn_value *value);
/* Whether this size is the same however the dynamic dimensions are bound. */
bool tn_size_is_fixed(tn_rewriter *r, const tn_value *value, int axis);
/* Whether one node reads it, once, and no graph returns it. */
bool tn_has_one_use(tn_rewriter *r, const tn_value *value);
/* The sound node of this kind that gives `value`, or NULL. */
const tn_node *tn_sound_producer(tn_rewriter *r, const tn_value *value, tn_lite_id id);

#endif

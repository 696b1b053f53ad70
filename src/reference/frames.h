/* Where the interpreter keeps the results of nodes. A running graph has a frame, and the frames of
 * the graphs that it runs follow it, as on a stack. Within a frame, a value takes the place of
 * others that are no longer needed. */
#ifndef TN_REFERENCE_FRAMES_H
#define TN_REFERENCE_FRAMES_H

#include "reference/reference.h"

typedef struct tn_frame {
    size_t spare; /* offset of the room for a loop's next state */
    size_t size;  /* offset of the next frame */
} tn_frame;

typedef struct tn_frames {
    tn_frame *of_graph; /* by graph id */
    size_t *offsets;    /* by value id, within its graph's frame */
    size_t total;
} tn_frames;

/* With keep_intermediates no two values share memory, and all frames start at the same place. */
tn_status tn_lay_out_frames(const tn_module *module, const tn_interpreter_options *options,
                            tn_arena *arena, tn_frames *out_frames, tn_error *err);

size_t tn_stored_bytes(const tn_value *value, bool precise);
/* The same, rounded up so that what follows is aligned. */
size_t tn_stored_room(const tn_value *value, bool precise);

#endif

/* Picture files. */
#ifndef TN_TOOLS_INPUT_PICTURE_H
#define TN_TOOLS_INPUT_PICTURE_H

#include "base/buffer.h"

/* As its file stores it: rows from the top, channels last. A zeroed tn_picture may be freed. */
typedef struct tn_picture {
    int width, height;
    int channels;    /* grey, grey and alpha, RGB, or RGBA */
    int white;       /* the largest sample. Above 255, samples are uint16_t */
    int orientation; /* EXIF's: 1, upright, to 8 */
    void *samples;
} tn_picture;

/* "PNG", "JPEG", "WebP" and so on, whether or not it can be decoded; NULL for other files. */
const char *tn_picture_kind(const char *path, tn_bytes bytes);

/* Free the picture whatever the result. */
tn_status tn_picture_decode(const char *path, tn_bytes bytes, tn_picture *picture, tn_error *err);
void tn_picture_free(tn_picture *picture);

/* What lies behind a picture's transparent parts. */
typedef enum tn_ground {
    TN_GROUND_WHITE,
    TN_GROUND_BLACK,
    TN_GROUND_UNSAID,
    TN_GROUND_NONE /* alpha is ignored */
} tn_ground;
#define TN_GROUND_NAMES "white|black"

/* That which was asked for, or else white, or black where white would hide the whole drawing.
 * None if the picture has no use for one. */
tn_ground tn_picture_ground(const tn_picture *picture, tn_ground asked);

typedef struct tn_picture_layout {
    int height, width;
    int channels; /* 1 for grey, 3 for RGB or 4 for RGBA */
    bool channels_first;
} tn_picture_layout;

/* Turns the picture upright, and stretches it with a triangle filter that widens when shrinking, as
 * Pillow's BILINEAR does. `pixels` run from 0 to 255, and are whole unless the picture is deeper.
 */
tn_status tn_picture_render(const tn_picture *picture, const tn_picture_layout *layout,
                            tn_ground ground, float *pixels, tn_error *err);

#endif

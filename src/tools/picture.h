/* PNG, JPEG and BMP files. */
#ifndef TN_TOOLS_PICTURE_H
#define TN_TOOLS_PICTURE_H

#include "base/buffer.h"

/* Rows from the top, channels last. A zeroed tn_picture may be freed. */
typedef struct tn_picture {
    int width, height, channels;
    uint8_t *pixels;
    int file_channels;
    bool was_turned; /* upright, as its EXIF orientation asks */
} tn_picture;

/* "PNG", "JPEG", "WebP" and so on, whether or not it can be decoded; NULL for other files. */
const char *tn_picture_kind(tn_bytes bytes);

/* `channels` is 1 for grey, 3 for RGB or 4 for RGBA. */
tn_status tn_picture_decode(tn_bytes bytes, int channels, tn_picture *picture, tn_error *err);
/* Stretches with a triangle filter that widens when shrinking, as Pillow's BILINEAR does. */
tn_status tn_picture_resize(tn_picture *picture, int width, int height, tn_error *err);
void tn_picture_free(tn_picture *picture);

#endif

/* stb_image decodes. It ignores EXIF, and stb's resizer has another name and interface from one
 * Debian release to the next, so turning and resizing are done here. */
#include "tools/picture.h"

#include <limits.h>
#include <math.h>
#include <stb_image.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"

enum {
    MAX_PIXELS = 1 << 28,
    EXIF_ORIENTATION_TAG = 0x0112,
    JPEG_APP1 = 0xe1,
    JPEG_START_OF_SCAN = 0xda,
    JPEG_END = 0xd9
};

/* stb_image knows more formats, but only these of its decoders are given a stranger's file. */
static const struct picture_kind {
    const char *name;
    size_t offset;
    const char *signature;
    size_t length;
    bool decodable;
} kinds[] = {
    {"PNG", 0, "\x89PNG", 4, true}, {"JPEG", 0, "\xff\xd8\xff", 3, true},
    {"BMP", 0, "BM", 2, true},      {"GIF", 0, "GIF8", 4},
    {"WebP", 8, "WEBP", 4},         {"HEIC", 4, "ftyphei", 7},
    {"AVIF", 4, "ftypavi", 7},      {"TIFF", 0, "II*\0", 4},
    {"TIFF", 0, "MM\0*", 4},
};

static bool has_at(tn_bytes bytes, size_t offset, const char *word, size_t length)
{
    return offset <= bytes.size && length <= bytes.size - offset &&
           memcmp(bytes.data + offset, word, length) == 0;
}

static const struct picture_kind *find_kind(tn_bytes bytes)
{
    for (size_t i = 0; i < TN_COUNT_OF(kinds); i++)
        if (has_at(bytes, kinds[i].offset, kinds[i].signature, kinds[i].length))
            return &kinds[i];
    return NULL;
}

const char *tn_picture_kind(tn_bytes bytes)
{
    const struct picture_kind *kind = find_kind(bytes);
    return kind ? kind->name : NULL;
}

/* 0 past the end. */
static size_t read_number(tn_bytes bytes, size_t at, size_t size, bool big_endian)
{
    size_t value = 0;
    for (size_t i = 0; i < size && at <= bytes.size && size <= bytes.size - at; i++)
        value = value << 8 | bytes.data[at + (big_endian ? i : size - 1 - i)];
    return value;
}

static tn_bytes part_of(tn_bytes bytes, size_t at, size_t size)
{
    if (at > bytes.size || size > bytes.size - at)
        return (tn_bytes){bytes.data, 0};
    return (tn_bytes){bytes.data + at, size};
}

/* Finds the EXIF block among the segments before the scan, and returns where the scan starts. */
static size_t walk_jpeg(tn_bytes bytes, tn_bytes *exif)
{
    size_t at = 2;
    while (at + 4 <= bytes.size && bytes.data[at] == 0xff &&
           bytes.data[at + 1] != JPEG_START_OF_SCAN) {
        size_t length = read_number(bytes, at + 2, 2, true);
        if (bytes.data[at + 1] == JPEG_APP1 && length >= 8 && has_at(bytes, at + 4, "Exif\0", 6))
            *exif = part_of(bytes, at + 10, length - 8);
        at += bytes.data[at + 1] == 0xff ? 1 : 2 + length;
    }
    return at;
}

/* Newer releases of stb_image fill in a JPEG that stops early, without a word. */
static bool jpeg_has_end(tn_bytes bytes, size_t scan)
{
    for (size_t at = scan; at + 1 < bytes.size; at++)
        if (bytes.data[at] == 0xff && bytes.data[at + 1] == JPEG_END)
            return true;
    return false;
}

/* All releases do that for a BMP. Its rows are padded to 32 bits. */
static bool bmp_has_pixels(tn_bytes bytes, int width, int height)
{
    bool has_short_header = read_number(bytes, 14, 4, false) == 12;
    double bits = (double)read_number(bytes, has_short_header ? 24 : 28, 2, false);
    double start = (double)read_number(bytes, 10, 4, false);
    return start + ceil(fabs(bits * width) / 32) * 4 * fabs((double)height) <= (double)bytes.size;
}

static tn_bytes png_exif(tn_bytes bytes)
{
    for (size_t at = 8; at + 12 <= bytes.size;) {
        size_t length = read_number(bytes, at, 4, true);
        if (length > bytes.size - at - 12)
            break;
        if (has_at(bytes, at + 4, "eXIf", 4))
            return part_of(bytes, at + 8, length);
        at += 12 + length;
    }
    return (tn_bytes){0};
}

/* 1, upright, to 8. */
static int exif_orientation(tn_bytes exif)
{
    bool big = has_at(exif, 0, "MM", 2);
    size_t directory = read_number(exif, 4, 4, big), count = read_number(exif, directory, 2, big);
    for (size_t i = 0; i < count; i++) {
        size_t entry = directory + 2 + 12 * i, value = read_number(exif, entry + 8, 2, big);
        if (read_number(exif, entry, 2, big) == EXIF_ORIENTATION_TAG && value >= 1 && value <= 8)
            return (int)value;
    }
    return 1;
}

static void copy_upright(tn_picture *picture, const uint8_t *stored, int width, int height,
                         int orientation)
{
    bool swaps = orientation >= 5;
    bool mirrors_x = orientation == 2 || orientation == 3 || orientation >= 7;
    bool mirrors_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    size_t size = (size_t)picture->channels;
    picture->width = swaps ? height : width;
    picture->height = swaps ? width : height;
    picture->was_turned = orientation != 1;
    uint8_t *to = picture->pixels;
    for (int y = 0; y < picture->height; y++) {
        for (int x = 0; x < picture->width; x++, to += size) {
            int column = swaps ? y : x, row = swaps ? x : y;
            column = mirrors_x ? width - 1 - column : column;
            row = mirrors_y ? height - 1 - row : row;
            memcpy(to, stored + ((size_t)row * (size_t)width + (size_t)column) * size, size);
        }
    }
}

tn_status tn_picture_decode(tn_bytes bytes, int channels, tn_picture *picture, tn_error *err)
{
    *picture = (tn_picture){.channels = channels};
    const struct picture_kind *kind = find_kind(bytes);
    if (!kind || !kind->decodable)
        return tn_fail(err, TN_UNSUPPORTED, "is a picture in %s format; save it as PNG or JPEG",
                       kind ? kind->name : "an unknown");
    tn_bytes exif = strcmp(kind->name, "PNG") == 0 ? png_exif(bytes) : (tn_bytes){0};
    if (strcmp(kind->name, "JPEG") == 0 && !jpeg_has_end(bytes, walk_jpeg(bytes, &exif)))
        return tn_fail(err, TN_BAD_FILE, "is a JPEG picture that is cut short");

    int width = 0, height = 0, size = (int)tn_min((int64_t)bytes.size, INT_MAX);
    if (stbi_info_from_memory(bytes.data, size, &width, &height, NULL) &&
        fabs((double)width * height) > MAX_PIXELS)
        return tn_fail(err, TN_LIMIT, "has %dx%d pixels, past the limit of %d in all", width,
                       height, MAX_PIXELS);
    if (strcmp(kind->name, "BMP") == 0 && !bmp_has_pixels(bytes, width, height))
        return tn_fail(err, TN_BAD_FILE, "is a BMP picture that is cut short");
    uint8_t *stored =
        stbi_load_from_memory(bytes.data, size, &width, &height, &picture->file_channels, channels);
    if (!stored || width < 1 || height < 1) {
        stbi_image_free(stored);
        if (!stored && stbi_failure_reason() && strcmp(stbi_failure_reason(), "outofmem") == 0)
            return tn_fail_memory(err);
        return tn_fail(err, TN_BAD_FILE, "is a %s picture that is damaged or cut short",
                       kind->name);
    }
    picture->pixels = tn_alloc((size_t)width * (size_t)height, (size_t)channels);
    if (picture->pixels)
        copy_upright(picture, stored, width, height, exif_orientation(exif));
    stbi_image_free(stored);
    return picture->pixels ? TN_OK : tn_fail_memory(err);
}

/* Resizes the middle axis of [outer, from, inner] to [outer, to, inner]. */
static void resample(const uint8_t *source, uint8_t *target, size_t outer, int from, int to,
                     size_t inner)
{
    double step = (double)from / to, reach = fmax(step, 1);
    for (size_t line = 0; line < outer; line++, source += (size_t)from * inner) {
        for (int position = 0; position < to; position++) {
            double centre = (position + 0.5) * step;
            int64_t first = tn_max((int64_t)(centre - reach + 0.5), 0);
            int64_t end = tn_min((int64_t)(centre + reach + 0.5), from);
            for (size_t i = 0; i < inner; i++) {
                double sum = 0, total = 0;
                for (int64_t at = first; at < end; at++) {
                    double weight = reach - fabs((double)at + 0.5 - centre);
                    sum += weight * source[(size_t)at * inner + i];
                    total += weight;
                }
                *target++ = (uint8_t)lround(sum / total);
            }
        }
    }
}

tn_status tn_picture_resize(tn_picture *picture, int width, int height, tn_error *err)
{
    size_t channels = (size_t)picture->channels, row = (size_t)width * channels;
    uint8_t *narrowed = tn_alloc((size_t)picture->height, row);
    uint8_t *resized = narrowed ? tn_alloc((size_t)height, row) : NULL;
    if (resized) {
        resample(picture->pixels, narrowed, (size_t)picture->height, picture->width, width,
                 channels);
        resample(narrowed, resized, 1, picture->height, height, row);
        tn_free(picture->pixels);
        picture->pixels = resized;
        picture->width = width;
        picture->height = height;
    }
    tn_free(narrowed);
    return resized ? TN_OK : tn_fail_memory(err);
}

void tn_picture_free(tn_picture *picture)
{
    tn_free(picture->pixels);
    *picture = (tn_picture){0};
}

/* stb_image decodes. This file adds what it overlooks: EXIF, a file's end, and PNM's depth. */
#include "tools/input/picture.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stb_image.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "model/formats/formats.h"

enum {
    MAX_PIXELS = 1 << 28,
    EXIF_ORIENTATION_TAG = 0x0112,
    JPEG_APP1 = 0xe1,
    JPEG_START_OF_SCAN = 0xda,
    BMP_COMPRESSION_AT = 30,
    PSD_DEPTH_AT = 22,
    PSD_MODE_AT = 24,
    PSD_RGB = 3
};

#define SIGNED(offset, signature) offset, signature, sizeof(signature) - 1
#define TGA_FOOTER "TRUEVISION-XFILE."

/* A signature that raw data or text might start with by chance counts only with the extension. */
static const struct picture_kind {
    const char *name;
    size_t offset;
    const char *signature;
    size_t length;
    bool is_decodable;
    const char *extension;
} kinds[] = {
    {"PNG", SIGNED(0, "\x89PNG"), true},
    {"JPEG", SIGNED(0, "\xff\xd8\xff"), true},
    {"GIF", SIGNED(0, "GIF8"), true},
    {"PSD", SIGNED(0, "8BPS"), true},
    {"HDR", SIGNED(0, "#?RADIANCE\n"), true},
    {"HDR", SIGNED(0, "#?RGBE\n"), true},
    {"PIC", SIGNED(0, "\x53\x80\xf6\x34"), true},
    {"WebP", SIGNED(8, "WEBP")},
    {"HEIC", SIGNED(4, "ftyphe")},
    {"HEIF", SIGNED(4, "ftypmif1")},
    {"AVIF", SIGNED(4, "ftypavi")},
    {"TIFF", SIGNED(0, "II*\0")},
    {"TIFF", SIGNED(0, "MM\0*")},
    {"TIFF", SIGNED(0, "II+\0\x08\0")},
    {"JPEG 2000", SIGNED(4, "jP  \r\n")},
    {"JPEG 2000", SIGNED(0, "\xff\x4f\xff\x51")},
    {"JPEG XL", SIGNED(4, "JXL \r\n")},
    {"JPEG XL", SIGNED(0, "\xff\x0a"), false, ".jxl"},
    {"OpenEXR", SIGNED(0, "v/1\x01")},
    {"QOI", SIGNED(0, "qoif")},
    {"DDS", SIGNED(0, "DDS |")},
    {"DICOM", SIGNED(128, "DICM")},
    {"PDF", SIGNED(0, "%PDF-")},
    {"PAM", SIGNED(0, "P7\nWIDTH")},
    {"ICO", SIGNED(0, "\0\0\1\0"), false, ".ico"},
    {"PCX", SIGNED(0, "\x0a"), false, ".pcx"},
    {"SVG", SIGNED(0, "<svg")},
    {"SVG", SIGNED(0, "<"), false, ".svg"},
};

static bool has_at(tn_bytes bytes, size_t offset, const char *word, size_t length)
{
    return offset <= bytes.size && length <= bytes.size - offset &&
           memcmp(bytes.data + offset, word, length) == 0;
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

/* Passes the spaces and comments before a number of a PNM header, and the number. 0 if none. */
static size_t take_pnm_number(tn_bytes bytes, size_t *at)
{
    for (bool in_comment = false; *at < bytes.size; ++*at) {
        uint8_t byte = bytes.data[*at];
        in_comment = byte == '#' || (in_comment && byte != '\n' && byte != '\r');
        if (!in_comment && !isspace(byte))
            break;
    }
    size_t number = 0;
    for (; *at < bytes.size && isdigit(bytes.data[*at]) && number < MAX_PIXELS; ++*at)
        number = number * 10 + (size_t)(bytes.data[*at] - '0');
    return number;
}

/* Those whose signatures are too short to be taken at their word. */
static struct picture_kind find_terse_kind(const char *path, tn_bytes bytes)
{
    size_t at = 2, header = read_number(bytes, 14, 4, false);
    if (has_at(bytes, 0, "BM", 2) && header >= 12 && header <= 124)
        return (struct picture_kind){"BMP", .is_decodable = true};
    if (bytes.size > 3 && bytes.data[0] == 'P' && bytes.data[1] >= '1' && bytes.data[1] <= '6' &&
        isspace(bytes.data[2]) && take_pnm_number(bytes, &at)) {
        bool is_binary = bytes.data[1] >= '5';
        return (struct picture_kind){is_binary ? "PNM" : "PBM or plain PNM",
                                     .is_decodable = is_binary};
    }
    if (tn_has_extension(path, ".tga") ||
        has_at(bytes, bytes.size - sizeof TGA_FOOTER, TGA_FOOTER, sizeof TGA_FOOTER))
        return (struct picture_kind){"TGA", .is_decodable = true};
    return (struct picture_kind){0};
}

static struct picture_kind find_kind(const char *path, tn_bytes bytes)
{
    for (const struct picture_kind *kind = kinds; kind < kinds + TN_COUNT_OF(kinds); kind++)
        if (has_at(bytes, kind->offset, kind->signature, kind->length) &&
            (!kind->extension || tn_has_extension(path, kind->extension)))
            return *kind;
    return find_terse_kind(path, bytes);
}

const char *tn_picture_kind(const char *path, tn_bytes bytes)
{
    return find_kind(path, bytes).name;
}

/* Reads the segments before the scan. Gives the name of a variety that stb lacks, or NULL. */
static const char *walk_jpeg(tn_bytes bytes, tn_bytes *exif)
{
    for (size_t at = 2; at + 4 < bytes.size && bytes.data[at] == 0xff;) {
        size_t marker = bytes.data[at + 1], length = read_number(bytes, at + 2, 2, true);
        if (marker == JPEG_START_OF_SCAN)
            break;
        if (marker == JPEG_APP1 && length >= 8 && has_at(bytes, at + 4, "Exif\0", 6))
            *exif = part_of(bytes, at + 10, length - 8);
        /* Those that start a frame, from table B.1 of ITU-T T.81. */
        if (marker == 0xc3 || marker == 0xc7 || marker == 0xcb || marker == 0xcf)
            return "lossless JPEG";
        if (marker == 0xc9 || marker == 0xca)
            return "arithmetic-coded JPEG";
        if (marker >= 0xc0 && marker <= 0xc2 && bytes.data[at + 4] == 12)
            return "12-bit JPEG";
        at += marker == 0xff ? 1 : 2 + length;
    }
    return NULL;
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

/* NULL if stb reads the file's variety of its format, and otherwise that variety's name. */
static const char *read_header(tn_bytes bytes, const char *kind, tn_picture *picture)
{
    tn_bytes exif = strcmp(kind, "PNG") == 0 ? png_exif(bytes) : (tn_bytes){0};
    const char *variety = strcmp(kind, "JPEG") == 0 ? walk_jpeg(bytes, &exif) : NULL;
    picture->orientation = exif_orientation(exif);
    size_t compression = read_number(bytes, BMP_COMPRESSION_AT, 4, false);
    if (strcmp(kind, "BMP") == 0 && read_number(bytes, 14, 4, false) > 12 && compression != 0 &&
        compression != 3)
        return "compressed BMP";
    if (strcmp(kind, "PSD") == 0 && bytes.size > PSD_MODE_AT + 1 &&
        read_number(bytes, PSD_MODE_AT, 2, true) != PSD_RGB)
        return "non-RGB PSD";
    return variety;
}

/* stb fills in most files that stop early, without a word. Read this way, it shows that it did. */
typedef struct source {
    tn_bytes rest;
    const char
        *read_ahead; /* stb's own buffer, which it fills first, and which need not get full */
    bool ran_out;
    bool needs_filler; /* in place of the zeros past the end, on which its HDR reader never ends */
} source;

static void skip_source(void *context, int size)
{
    source *from = context;
    size_t taken = (size_t)tn_min(size, (int64_t)from->rest.size);
    from->rest = (tn_bytes){from->rest.data + taken, from->rest.size - taken};
}

static int read_source(void *context, char *data, int size)
{
    source *from = context;
    int got = (int)tn_min(size, (int64_t)from->rest.size);
    from->read_ahead = from->read_ahead ? from->read_ahead : data;
    from->ran_out |= got < (data == from->read_ahead ? 1 : size);
    memcpy(data, from->rest.data, (size_t)got);
    skip_source(from, got);
    if (got || !from->needs_filler)
        return got;
    memset(data, '\n', (size_t)size);
    return size;
}

static int is_at_end(void *context)
{
    return ((const source *)context)->rest.size == 0;
}

/* stb ignores the header's white, and leaves 16-bit samples in the file's byte order. */
static void mend_pnm(tn_bytes bytes, tn_picture *picture)
{
    size_t at = 2, white = 0;
    for (int field = 0; field < 3; field++)
        white = take_pnm_number(bytes, &at);
    bool is_deep = picture->white > UINT8_MAX;
    if (white > 0 && white <= UINT16_MAX && is_deep == (white > UINT8_MAX))
        picture->white = (int)white;
    size_t count = (size_t)picture->width * (size_t)picture->height * (size_t)picture->channels;
    for (size_t i = 0; is_deep && i < count; i++)
        ((uint16_t *)picture->samples)[i] = (uint16_t)read_number(bytes, at + 1 + 2 * i, 2, true);
}

static tn_status load(tn_bytes bytes, const char *kind, tn_picture *picture, tn_error *err)
{
    static const stbi_io_callbacks calls = {read_source, skip_source, is_at_end};
    source from = {bytes, .needs_filler = strcmp(kind, "HDR") == 0};
    /* Asked for fewer channels, stb crashes on a damaged PIC. */
    int asked = strcmp(kind, "PIC") == 0 ? 4 : 0, *width = &picture->width,
        *height = &picture->height;
    if (picture->white > UINT8_MAX)
        picture->samples =
            stbi_load_16_from_callbacks(&calls, &from, width, height, &picture->channels, asked);
    else
        picture->samples =
            stbi_load_from_callbacks(&calls, &from, width, height, &picture->channels, asked);
    picture->channels = asked ? asked : picture->channels;
    if (from.ran_out)
        return tn_fail(err, TN_BAD_FILE, "is a %s picture that is cut short", kind);
    if (!picture->samples && stbi_failure_reason() &&
        strcmp(stbi_failure_reason(), "outofmem") == 0)
        return tn_fail_memory(err);
    if (!picture->samples || *width < 1 || *height < 1)
        return tn_fail(err, TN_BAD_FILE, "is a %s picture that is damaged or cut short", kind);
    if (strcmp(kind, "PNM") == 0)
        mend_pnm(bytes, picture);
    return TN_OK;
}

tn_status tn_picture_decode(const char *path, tn_bytes bytes, tn_picture *picture, tn_error *err)
{
    *picture = (tn_picture){0};
    struct picture_kind kind = find_kind(path, bytes);
    const char *unread = kind.is_decodable ? read_header(bytes, kind.name, picture) : kind.name;
    if (unread || !kind.name)
        return tn_fail(err, TN_UNSUPPORTED, "is a picture in %s format; save it as PNG or JPEG",
                       unread ? unread : "an unknown");
    int width = 0, height = 0, channels = 0, size = (int)tn_min((int64_t)bytes.size, INT_MAX);
    if (!stbi_info_from_memory(bytes.data, size, &width, &height, &channels))
        return tn_fail(err, TN_BAD_FILE, "is a %s picture that is damaged or cut short", kind.name);
    double pixels = fabs((double)width * height);
    if (pixels > MAX_PIXELS)
        return tn_fail(err, TN_LIMIT, "has %dx%d pixels, past the limit of %d in all", width,
                       height, MAX_PIXELS);
    bool is_deep = strcmp(kind.name, "PSD") == 0 ? read_number(bytes, PSD_DEPTH_AT, 2, true) == 16
                                                 : stbi_is_16_bit_from_memory(bytes.data, size);
    picture->white = is_deep ? UINT16_MAX : UINT8_MAX;
    /* stb has its own heap. This is never touched, and holds its place within the memory limit. */
    void *place = tn_alloc((size_t)pixels, (size_t)channels << is_deep);
    tn_status status = place ? load(bytes, kind.name, picture, err) : tn_fail_memory(err);
    tn_free(place);
    return status;
}

void tn_picture_free(tn_picture *picture)
{
    stbi_image_free(picture->samples);
    *picture = (tn_picture){0};
}

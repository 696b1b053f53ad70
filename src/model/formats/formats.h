/* The file formats, one row each. Files are recognised by their contents, never by their names.
 * Formats that need a third-party library have their rows in tools/model_files.c. */
#ifndef TN_MODEL_FORMATS_FORMATS_H
#define TN_MODEL_FORMATS_FORMATS_H

#include <tenon/tenon.h>

#include "base/buffer.h"

typedef struct tn_format tn_format;
struct tn_module;

/* Zeroed options give the defaults. */
typedef struct tn_write_options {
    const tn_options *compile; /* for lowering; may be NULL */
    bool exact;                /* refuse what the format can only say approximately */
    tn_buffer *notes;          /* receives lines for the user; may be NULL */
    const char *path;          /* that will be replaced; tn_format_write_file sets it */
} tn_write_options;

/* A row may only read, or only write. A list ends with a row that has no name. */
struct tn_format {
    const char *name;      /* as --to spells it */
    const char *title;     /* as people do */
    const char *extension; /* that selects it for writing, with its dot; may be NULL */
    bool (*recognise)(tn_bytes bytes);
    /* Sets model->module and model->dialect, and may set the version and the evidence. The module
     * may borrow from `bytes`. `options` is never NULL. */
    tn_status (*read)(tn_model *model, tn_bytes bytes, const tn_options *options, tn_error *err);
    /* Appends the whole file to `out`. `format` is this row, so rows may share a function. */
    tn_status (*write)(const tn_format *format, const tn_model *model,
                       const tn_write_options *options, tn_buffer *out, tn_error *err);
    /* For a form of TOSA that can leave sizes open: the module for the options' input shapes. */
    tn_status (*bind)(const tn_model *model, const tn_options *options,
                      struct tn_module **out_module, tn_error *err);
    uint64_t more_heap_bytes; /* that its models may take, beyond what their size allows */
};

extern const tn_format tn_core_formats[];
/* Ends the message on a file that no row recognises. */
extern const char tn_unread_formats_note[];

/* Row `index` of the core's list followed by `more` (which may be NULL); NULL past the end. */
const tn_format *tn_format_at(const tn_format *more, size_t index);

bool tn_has_extension(const char *path, const char *extension);
/* The format called `name` or, when that is NULL, the one that goes with the path's extension. */
tn_status tn_format_for_writing(const tn_format *more, const char *name, const char *path,
                                const tn_format **out_format, tn_error *err);
tn_status tn_format_write(const tn_format *format, const tn_model *model,
                          const tn_write_options *options, tn_buffer *out, tn_error *err);
tn_status tn_format_write_file(const tn_format *format, const tn_model *model,
                               const tn_write_options *options, const char *path, tn_error *err);

/* What a file that no format recognises seems to be, and the next step: "is an ONNX model; ...".
 * NULL when nothing is known. */
const char *tn_foreign_file_advice(tn_bytes bytes);
/* The same for a file whose kind says nothing of what was wanted: an empty file, a Git LFS
 * pointer, a web page. */
const char *tn_failed_download_advice(tn_bytes bytes);

#endif

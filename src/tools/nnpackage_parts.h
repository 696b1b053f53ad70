/* What the reader and the writer of nnpackages share. */
#ifndef TN_TOOLS_NNPACKAGE_PARTS_H
#define TN_TOOLS_NNPACKAGE_PARTS_H

#include "tools/nnpackage.h"
#include "tools/text.h"
#include "tools/zip.h"

#define TN_MANIFEST "metadata/MANIFEST"

typedef struct tn_manifest {
    json_t *root;       /* the caller's to release, even after a failure */
    const char *prefix; /* of the package's files: its folder, or one within its archive */
    const char *first;  /* the default model, without the prefix */
    size_t model_count;
} tn_manifest;

tn_status tn_read_zip_manifest(tn_arena *arena, tn_bytes archive, tn_manifest *manifest,
                               tn_error *err);
tn_status tn_read_folder_manifest(tn_arena *arena, const char *folder, tn_manifest *manifest,
                                  tn_error *err);

bool tn_stays_inside_package(const char *name);
/* Without any "./" at its start. */
const char *tn_plain_package_name(const char *name);

#endif

/* The contents of zip archives, in memory. */
#ifndef TN_TOOLS_ZIP_H
#define TN_TOOLS_ZIP_H

#include "formats/zip_directory.h"

/* Checks the entry's size and checksum. The result lies in `arena` or in the archive. An entry may
 * unpack to 256 MiB, or to 100 times its packed size if that is more; past that is TN_LIMIT. */
tn_status tn_zip_unpack(tn_arena *arena, const tn_zip_entry *entry, tn_bytes *contents,
                        tn_error *err);
/* The same for the entry called `name` in the archive that `file` is, or ends with. */
tn_status tn_zip_extract(tn_arena *arena, tn_bytes file, const char *name, tn_bytes *contents,
                         tn_error *err);

/* An entry for tn_zip_append that borrows `contents` as they are. */
tn_zip_entry tn_zip_stored(const char *name, tn_bytes contents);

#endif

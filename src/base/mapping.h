/* A mapped file that is held for long, and that someone may save over meanwhile. Reading it would
 * then give other bytes, or kill the process if it has shrunk. So it is read only after
 * tn_mapping_check, and whatever is needed at other times is copied out.
 *
 * A NULL mapping stands for bytes that cannot change. Threads may share one. */
#ifndef TN_BASE_MAPPING_H
#define TN_BASE_MAPPING_H

#include "base/arena.h"
#include "base/file.h"

typedef struct tn_mapping tn_mapping;

/* Gives NULL for a file that is not mapped. `file` and `path` must outlive the mapping. */
tn_status tn_mapping_create(const tn_file *file, const char *path, tn_mapping **out_mapping,
                            tn_error *err);
void tn_mapping_free(tn_mapping *mapping);

/* Fails if the file was written to. Renaming it, removing it or replacing it does no harm. */
tn_status tn_mapping_check(const tn_mapping *mapping, tn_error *err);

bool tn_mapping_holds(const tn_mapping *mapping, const void *address);

/* `data` itself if it lies elsewhere, or else a copy; NULL when memory runs out. A small copy comes
 * from `arena`. A large one is made once for all who ask, and lives as long as the mapping. */
const void *tn_mapping_copy(tn_mapping *mapping, const void *data, size_t size, tn_arena *arena);

/* Lets the system drop the file's pages from this process. They return when next read. */
void tn_mapping_release_pages(const tn_mapping *mapping);

#endif

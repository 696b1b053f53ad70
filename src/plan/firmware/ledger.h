/* Records which bytes of which tensor each byte of an arena holds, by ranges. */
#ifndef TN_PLAN_FIRMWARE_LEDGER_H
#define TN_PLAN_FIRMWARE_LEDGER_H

#include "base/arena.h"

typedef struct tn_extent {
    size_t address, bytes;
    const void *tensor; /* NULL for bytes that mean nothing */
    size_t offset;      /* of the first byte, in the tensor */
} tn_extent;

/* A zeroed ledger is empty. */
typedef struct tn_ledger {
    tn_extent *extents; /* by address */
    size_t count, capacity;
    tn_arena memory;
} tn_ledger;

/* Returns false when memory runs out. */
bool tn_ledger_write(tn_ledger *ledger, tn_extent extent);
bool tn_ledger_holds(const tn_ledger *ledger, tn_extent extent);

#endif

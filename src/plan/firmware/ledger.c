#include "plan/firmware/ledger.h"

#include <string.h>

static size_t end_of(const tn_extent *extent)
{
    return extent->address + extent->bytes;
}

static size_t first_ending_after(const tn_ledger *ledger, size_t address)
{
    size_t low = 0, high = ledger->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (end_of(&ledger->extents[middle]) > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool tn_ledger_write(tn_ledger *ledger, tn_extent extent)
{
    if (extent.bytes == 0)
        return true;
    for (size_t extra = 0; extra < 2; extra++)
        if (!tn_arena_reserve(&ledger->memory, &ledger->extents, ledger->count + extra,
                              &ledger->capacity, sizeof extent))
            return false;
    tn_extent *all = ledger->extents, pieces[3];
    size_t first = first_ending_after(ledger, extent.address), past = first, count = 0;
    while (past < ledger->count && all[past].address < end_of(&extent))
        past++;
    if (first < past && all[first].address < extent.address) {
        pieces[count] = all[first];
        pieces[count++].bytes = extent.address - all[first].address;
    }
    pieces[count++] = extent;
    if (first < past && end_of(&all[past - 1]) > end_of(&extent)) {
        const tn_extent *cut = &all[past - 1];
        size_t lost = end_of(&extent) - cut->address;
        pieces[count++] =
            (tn_extent){end_of(&extent), cut->bytes - lost, cut->tensor, cut->offset + lost};
    }
    memmove(all + first + count, all + past, (ledger->count - past) * sizeof *all);
    memcpy(all + first, pieces, count * sizeof *all);
    ledger->count += first + count - past;
    return true;
}

bool tn_ledger_holds(const tn_ledger *ledger, tn_extent extent)
{
    size_t at = extent.address;
    for (size_t i = first_ending_after(ledger, at); at < end_of(&extent); i++) {
        if (i == ledger->count)
            return false;
        const tn_extent *held = &ledger->extents[i];
        if (held->address > at || held->tensor != extent.tensor ||
            held->offset - held->address != extent.offset - extent.address)
            return false;
        at = end_of(held);
    }
    return true;
}

/* How a .tosa file stores elements: little-endian, each in as many bits as its type has, the first
 * in the lowest bits. Writers may pad the end. */
#ifndef TN_FORMATS_TOSA_PACKING_H
#define TN_FORMATS_TOSA_PACKING_H

#include "base/buffer.h"
#include "tosa/versions/version.h"

/* Bytes that `count` elements take in a file. `count` must be that of a value. */
uint64_t tn_packed_size(tn_dtype dtype, tn_tosa_version version, uint64_t count);
/* Whether elements lie in the file as they do in memory. */
bool tn_packs_as_is(tn_dtype dtype, tn_tosa_version version);
/* The last drafts stamped 0.100 stored narrow floats first as float32, and then in their own type.
 * Whether these bytes are the latter: too few for the former, or a number and then only padding. */
bool tn_holds_narrow_floats(tn_bytes stored, size_t count);

void tn_unpack(tn_dtype dtype, tn_tosa_version version, const uint8_t *packed, size_t count,
               void *elements);
/* `packed` must be zeroed. */
void tn_pack(tn_dtype dtype, tn_tosa_version version, const void *elements, size_t count,
             uint8_t *packed);

#endif

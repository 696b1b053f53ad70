#include "formats/tosa/packing.h"

#include <string.h>

#include "base/floats.h"

static unsigned packed_bits(tn_dtype dtype, tn_tosa_version version)
{
    if (dtype == TN_BOOL)
        return 8;
    if (dtype == TN_BFLOAT16 && version < TN_V1_RC0)
        return 32; /* as a float32 */
    if (dtype == TN_SHAPE && version <= TN_V0_80)
        return 48;
    return (unsigned)tn_dtype_bits(dtype);
}

uint64_t tn_packed_size(tn_dtype dtype, tn_tosa_version version, uint64_t count)
{
    return (count * packed_bits(dtype, version) + 7) / 8;
}

bool tn_packs_as_is(tn_dtype dtype, tn_tosa_version version)
{
    /* A file's bool may be any byte, and memory's is 0 or 1. */
    return dtype != TN_BOOL && packed_bits(dtype, version) == 8 * tn_dtype_size(dtype);
}

bool tn_holds_narrow_floats(tn_bytes stored, size_t count)
{
    if (stored.size / 4 < count)
        return true;
    for (size_t i = 2 * count; i < stored.size; i++)
        if (stored.data[i])
            return false;
    return count && (stored.data[0] || stored.data[1]);
}

/* An element that is not stored as it is has at most 48 bits, so it spans at most 7 bytes. */
static uint64_t load_bits(const uint8_t *packed, uint64_t first, unsigned bits)
{
    uint64_t window = 0;
    for (uint64_t at = (first + bits - 1) / 8 + 1; at-- > first / 8;)
        window = window << 8 | packed[at];
    return window >> first % 8 & ((UINT64_C(1) << bits) - 1);
}

static void store_bits(uint8_t *packed, uint64_t first, unsigned bits, uint64_t value)
{
    uint64_t window = (value & ((UINT64_C(1) << bits) - 1)) << first % 8;
    for (uint64_t at = first / 8; window; at++, window >>= 8)
        packed[at] |= (uint8_t)window;
}

void tn_unpack(tn_dtype dtype, tn_tosa_version version, const uint8_t *packed, size_t count,
               void *elements)
{
    if (tn_packs_as_is(dtype, version)) {
        if (count)
            memcpy(elements, packed, count * tn_dtype_size(dtype));
        return;
    }
    unsigned bits = packed_bits(dtype, version);
    uint64_t sign = UINT64_C(1) << (bits - 1);
    for (size_t i = 0; i < count; i++) {
        uint64_t stored = load_bits(packed, (uint64_t)i * bits, bits);
        if (dtype == TN_BFLOAT16) {
            float wide;
            memcpy(&wide, &(uint32_t){(uint32_t)stored}, sizeof wide);
            tn_store_float(dtype, elements, i, wide);
        } else if (tn_dtype_is_integer(dtype)) {
            tn_store_int(dtype, elements, i, (int64_t)(stored ^ sign) - (int64_t)sign);
        } else {
            ((uint8_t *)elements)[i] = (uint8_t)(dtype == TN_BOOL ? stored != 0 : stored);
        }
    }
}

void tn_pack(tn_dtype dtype, tn_tosa_version version, const void *elements, size_t count,
             uint8_t *packed)
{
    if (tn_packs_as_is(dtype, version)) {
        if (count)
            memcpy(packed, elements, count * tn_dtype_size(dtype));
        return;
    }
    unsigned bits = packed_bits(dtype, version);
    for (size_t i = 0; i < count; i++) {
        uint64_t stored = dtype == TN_BFLOAT16 ? (uint64_t)((const uint16_t *)elements)[i] << 16
                          : tn_dtype_is_integer(dtype) ? (uint64_t)tn_load_int(dtype, elements, i)
                                                       : ((const uint8_t *)elements)[i];
        store_bits(packed, (uint64_t)i * bits, bits, stored);
    }
}

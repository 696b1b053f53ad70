/* The weights file. Equal arrays are stored once. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "emit/emitter.h"

typedef struct stored_array {
    const void *data;
    const char *name;
} stored_array;

static uint64_t hash_of(const uint8_t *bytes, size_t count)
{
    uint64_t hash = UINT64_C(14695981039346656037);
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ bytes[i]) * UINT64_C(1099511628211);
    return hash;
}

static bool needs_math_header(tn_dtype dtype, const void *data, size_t bytes)
{
    for (size_t i = 0; (dtype == TN_FLOAT32 || dtype == TN_COMPLEX64) && i < bytes / 4; i++)
        if (!isfinite(((const float *)data)[i]))
            return true;
    return false;
}

static void define_array(tn_emitter *e, const stored_array *array, tn_dtype dtype, size_t bytes,
                         const tn_origin *origin)
{
    tn_buffer *to = &e->out->files[TN_FILE_WEIGHTS];
    const char *type = tn_c_type(dtype);
    tn_buffer_printf(&e->declarations, "extern const %s %s[];\n", type, array->name);
    tn_buffer_printf(to, "\n%s",
                     needs_math_header(dtype, array->data, bytes) ? "#include <math.h>\n" : "");
    tn_print_origin(to, "", origin);
    /* In C++, a constant is seen by other files only if it has been declared extern. */
    tn_print(e, to, "extern const %s %s[];\n@_WEIGHTS_SECTION @_ALIGNED const %s %s[] = ", type,
             array->name, type, array->name);
    tn_print_elements(to, dtype, array->data, bytes);
    tn_buffer_printf(to, ";\n");
    e->out->weight_bytes += bytes;
}

/* NULL when memory runs out. */
static stored_array *store_contents(tn_emitter *e, tn_dtype dtype, const void *data, size_t bytes,
                                    const tn_origin *origin, const char *role)
{
    char *key = tn_arena_printf(&e->arena, "%s %zu %" PRIx64, tn_c_type(dtype), bytes,
                                hash_of(data, bytes));
    stored_array *array = key ? tn_name_map_get(&e->known_arrays, key) : NULL;
    if (array && (!bytes || memcmp(array->data, data, bytes) == 0))
        return array;
    stored_array made = {data,
                         tn_arena_printf(&e->arena, "%s_%s_%zu", e->name, role, e->array_count++)};
    array = tn_arena_copy(&e->arena, &made, 1, sizeof made);
    if (!key || !made.name || !array || !tn_name_map_put(&e->known_arrays, &e->arena, key, array))
        return NULL;
    define_array(e, array, dtype, bytes, origin);
    return array;
}

void tn_print_weights(tn_emitter *e, tn_buffer *to, tn_dtype dtype, const void *data, size_t bytes,
                      const tn_origin *origin, const char *role)
{
    /* Weights that many layers share are hashed only once. */
    char *place = tn_arena_printf(&e->arena, "%s %zu at %p", tn_c_type(dtype), bytes, data);
    stored_array *array = place ? tn_name_map_get(&e->known_arrays, place) : NULL;
    if (place && !array)
        array = store_contents(e, dtype, data, bytes, origin, role);
    if (array && tn_name_map_put(&e->known_arrays, &e->arena, place, array))
        tn_buffer_printf(to, "%s", array->name);
    else
        tn_emit_out_of_memory(e);
}

/* Functions and variables by name. Each module has names of its own. */
#include <string.h>

#include "formats/mlir/importer.h"

static const tn_mlir_op *module_around(const tn_mlir_op *op)
{
    do
        op = op->parent;
    while (op && !tn_mlir_is(op, "builtin.module"));
    return op;
}

static const char *key_of(tn_mlir_importer *im, const tn_mlir_op *module, const char *name)
{
    const char *key = tn_arena_printf(im->scratch, "%p %s", (const void *)module, name);
    return tn_import_got_memory(im, key) ? key : "";
}

void tn_import_declare(tn_mlir_importer *im, tn_name_map *map, const tn_mlir_op *op,
                       const char *name, void *item)
{
    const char *key = key_of(im, module_around(op), name);
    if (tn_name_map_get(map, key))
        tn_import_fail(im, op->place, TN_BAD_FILE, "@%.80s is defined twice", name);
    else if (tn_import_ok(im))
        tn_import_got_memory(im, tn_name_map_put(map, im->scratch, key, item));
}

static void *find_within(tn_mlir_importer *im, const tn_name_map *map, const tn_mlir_op *module,
                         const tn_mlir_attr *symbol)
{
    for (size_t i = 0; i < symbol->items.count; i++) {
        const char *step = symbol->items.items[i].text;
        module = step ? tn_name_map_get(&im->modules, key_of(im, module, step)) : NULL;
        if (!module)
            return NULL;
    }
    return tn_name_map_get(map, key_of(im, module, symbol->text));
}

void *tn_import_find(tn_mlir_importer *im, const tn_name_map *map, const tn_mlir_op *user,
                     const tn_mlir_attr *symbol)
{
    void *item = NULL;
    for (const tn_mlir_op *module = user; module && !item && symbol->text;) {
        module = module_around(module);
        item = find_within(im, map, module, symbol);
    }
    return item;
}

const char *tn_import_full_name(tn_mlir_importer *im, const tn_mlir_op *op, const char *name)
{
    for (op = module_around(op); op && name; op = module_around(op)) {
        const tn_mlir_attr *own = tn_mlir_find(&op->attrs, "sym_name");
        bool is_whole_file = op == im->file->top.first && !op->next;
        if (own && own->text && !is_whole_file && strlen(name) < 1024)
            name = tn_arena_printf(im->scratch, "%.200s::%s", own->text, name);
    }
    return tn_import_got_memory(im, name) ? tn_import_name(im, name) : "";
}

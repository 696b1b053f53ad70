/* Gives each instruction set the loops that its row in base/instruction_sets.h names. */
#include "kernels/vector/loops.h"

// NOLINTBEGIN(bugprone-macro-parentheses): these are parts of names and declarations
#define PICK_WIDTH(width, products, permutes) width
#define PICK_PRODUCTS(width, products, permutes) products
#define PICK_PERMUTES(width, products, permutes) permutes
#define JOINED(name, set) tn_##name##_##set
#define NAMED(name, set) JOINED(name, set)
#define APPLIED(macro, arguments) macro arguments
#define COPY_OF(family, name, copies) NAMED(name, APPLIED(PICK_##family, copies))

#ifdef TN_NO_DOT_PRODUCTS
#define EACH_SET TN_FIRST_SET
#else
#define EACH_SET(...) TN_FIRST_SET(__VA_ARGS__) TN_LATER_SETS(__VA_ARGS__)
#endif

#define DECLARE(id, own_name, label, bytes, copies, family, name)                                  \
    tn_##name##_loop COPY_OF(family, name, copies);
#define TN_LOOP(family, result, name, parameters) EACH_SET(DECLARE, family, name)
#include "kernels/vector/loops.def"
#undef TN_LOOP

#define DESCRIBE(id, own_name, label, bytes, copies, unused)                                       \
    [TN_ISA_##id].name = label, [TN_ISA_##id].vector_bytes = bytes,
#define ASSIGN(id, own_name, label, bytes, copies, family, name)                                   \
    [TN_ISA_##id].name = COPY_OF(family, name, copies),

static const tn_loops sets[TN_ISA_COUNT] = {[TN_ISA_PORTABLE].name = "portable",
                                            EACH_SET(DESCRIBE, 0)
#define TN_LOOP(family, result, name, parameters) EACH_SET(ASSIGN, family, name)
#include "kernels/vector/loops.def"
#undef TN_LOOP
};
// NOLINTEND(bugprone-macro-parentheses)

const tn_loops *tn_loops_for(tn_isa isa)
{
    return &sets[isa];
}

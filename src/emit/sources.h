/* The text of src/kernels/portable and src/kernels/cortex_m, which the build embeds. */
#ifndef TN_EMIT_SOURCES_H
#define TN_EMIT_SOURCES_H

typedef struct tn_source {
    const char *name; /* without its folder */
    const char *text;
} tn_source;

/* Ends with a row that has no name. */
extern const tn_source tn_kernel_sources[];

#endif

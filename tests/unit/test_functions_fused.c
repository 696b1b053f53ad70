/* The same bounds hold where the functions use fused multiply-adds. */
#define TN_FUSE_MULTIPLY_ADD
#include "test_functions.c" // NOLINT(bugprone-suspicious-include)

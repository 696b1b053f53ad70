/* Shorthand for the files that hold wire.h's rows. Each macro takes the row's other members too. */
#ifndef TN_FORMATS_TOSA_WIRE_ROWS_H
#define TN_FORMATS_TOSA_WIRE_ROWS_H

#include "formats/tosa/wire.h"

/* clang-format off */
#define BOOL(...)         {__VA_ARGS__, .type = TN_FB_BOOL}
#define INT(...)          {__VA_ARGS__, .type = TN_FB_I32}
#define UINT(...)         {__VA_ARGS__, .type = TN_FB_U32}
#define ULONG(...)        {__VA_ARGS__, .type = TN_FB_U64}
#define FLOAT(...)        {__VA_ARGS__, .type = TN_FB_F32}
#define STRING(...)       {__VA_ARGS__, .type = TN_FB_STRING}
#define BYTES(...)        {__VA_ARGS__, .type = TN_FB_U8, .is_list = true}
#define SHORTS(...)       {__VA_ARGS__, .type = TN_FB_I16, .is_list = true}
#define INTS(...)         {__VA_ARGS__, .type = TN_FB_I32, .is_list = true}
#define FLOATS(...)       {__VA_ARGS__, .type = TN_FB_F32, .is_list = true}
#define STRINGS(...)      {__VA_ARGS__, .type = TN_FB_STRING, .is_list = true}
#define GRAPH(...)        {__VA_ARGS__, .type = TN_FB_STRING, .kind = TN_WIRE_GRAPH_NAME}
#define ENUM(of, ...)     {__VA_ARGS__, .type = TN_FB_U32, .kind = TN_WIRE_ENUM, .rows = (of)}
#define TABLE(of, ...)    {__VA_ARGS__, .type = TN_FB_TABLE, .rows = (of)}
#define TABLES(of, ...)   {__VA_ARGS__, .type = TN_FB_TABLE, .is_list = true, .rows = (of)}
#define INDEX(of, ...)    {__VA_ARGS__, .type = TN_FB_U8, .kind = TN_WIRE_ENUM, .rows = (of)}
#define UNION(of, ...)    {__VA_ARGS__, .type = TN_FB_TABLE, .kind = TN_WIRE_UNION, .rows = (of)}
#define MEMBER(of, ...)   {__VA_ARGS__, .rows = (of)}
#define END               {0}
/* clang-format on */

extern const tn_wire_row tn_wire_resize_modes[], tn_wire_nan_modes[], tn_wire_rounding_modes[];

#endif

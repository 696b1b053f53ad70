#include "formats/tosa/dating.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "formats/tosa/packing.h"
#include "formats/tosa/wire.h"

typedef struct survey {
    tn_tosa_dating *dating;
    bool has_bare_operator;  /* one with no attribute table */
    bool has_positive_crop;  /* a TRANSPOSE_CONV2D whose padding is above 0 */
    bool has_disputed_dtype; /* any but bool changed its number in 1.0 */
} survey;

/* An operator as stored, before its numbers mean anything. */
typedef struct sighting {
    size_t index, input_count;
    int64_t code, member;
    tn_fb_table attribute;
} sighting;

#define UNTIL(version) tn_tosa_span(TN_V_NONE, version)
#define SINCE(version) tn_tosa_span(version, TN_V_NONE)

tn_versions_label tn_versions_text(tn_tosa_versions set)
{
    tn_versions_label label;
    tn_tosa_version oldest = tn_tosa_oldest(set), newest = tn_tosa_newest(set);
    snprintf(label.text, sizeof label.text, oldest == newest ? "%s" : "%s to %s",
             tn_tosa_version_name(oldest), tn_tosa_version_name(newest));
    return label;
}

void tn_dating_narrow(tn_tosa_dating *dating, tn_tosa_versions set, const char *format, ...)
{
    set &= dating->possible;
    if (!set || set == dating->possible)
        return;
    dating->possible = set;
    char fact[160];
    va_list args;
    va_start(args, format);
    vsnprintf(fact, sizeof fact, format, args);
    va_end(args);
    size_t used = strlen(dating->evidence);
    snprintf(dating->evidence + used, sizeof dating->evidence - used, "%s%s (%s)", used ? "; " : "",
             fact, tn_versions_text(set).text);
}

static bool is_settled(const tn_tosa_dating *dating)
{
    return !(dating->possible & (dating->possible - 1));
}

bool tn_table_is_int32(tn_fb_table attribute)
{
    tn_fb_vector table = tn_fb_list(attribute, 0, TN_FB_I16);
    if (!table.count || table.count > 513 || table.count * 4 > table.reader->file.size - table.at)
        return false;
    table.type = TN_FB_I32;
    int64_t limit = table.count == 256 ? INT8_MAX : INT16_MAX;
    for (size_t i = 0; i < table.count; i++) {
        int64_t entry = tn_fb_int_at(table, i);
        if (entry > limit || entry < -limit - 1)
            return false;
    }
    return true;
}

bool tn_names_npy_file(tn_bytes data)
{
    return data.size > 4 && memcmp(data.data + data.size - 4, ".npy", 4) == 0 &&
           !memchr(data.data, 0, data.size);
}

/* The questions that each version is asked about an operator. */

static const tn_wire_row *op_in(const sighting *op, tn_tosa_version version)
{
    return tn_wire_by_code(tn_wire_ops_of(version), version, op->code);
}

static bool has_code(const sighting *op, tn_tosa_version version)
{
    const tn_wire_row *row = op_in(op, version);
    return row && row->value != TN_WIRE_NO_OP;
}

static bool has_member(const sighting *op, tn_tosa_version version)
{
    const tn_wire_row *row = op_in(op, version);
    const tn_wire_row *member =
        tn_wire_by_code(tn_wire_attributes_of(version), version, op->member);
    if (!row || !member)
        return false;
    if (version < TN_V1_RENUMBERED)
        return member->rows == row->rows;
    return member->value == row->value ||
           (row->value == TN_TOSA_IDENTITY &&
            (member->value == TN_TOSA_VARIABLE_READ || member->value == TN_TOSA_VARIABLE_WRITE));
}

static bool has_inputs(const sighting *op, tn_tosa_version version)
{
    const tn_wire_row *row = op_in(op, version);
    if (!row)
        return false;
    if (row->value == TN_TOSA_CONST || row->value == TN_TOSA_CONST_SHAPE)
        return op->input_count == 0;
    if (op->input_count == 0)
        return row->value == TN_TOSA_CUSTOM || row->value >= TN_TOSA_VARIABLE;
    return tn_tosa_took_inputs(row->value, op->input_count, version);
}

static bool has_fields(const sighting *op, tn_tosa_version version)
{
    const tn_wire_row *member =
        tn_wire_by_code(tn_wire_attributes_of(version), version, op->member);
    if (!member || !member->rows)
        return false;
    for (int slot = 0; slot < TN_FB_MAX_PROBED_SLOTS; slot++) {
        if (!tn_fb_has(op->attribute, slot))
            continue;
        const tn_wire_row *field = tn_wire_by_code(member->rows, version, slot);
        if (!field || (field->type == TN_FB_BOOL) != (tn_fb_field_room(op->attribute, slot) < 4))
            return false;
    }
    return true;
}

static tn_tosa_versions where(const tn_tosa_dating *dating, const sighting *op,
                              bool (*holds)(const sighting *, tn_tosa_version))
{
    tn_tosa_versions set = 0;
    for (tn_tosa_version version = TN_V0_22; version < TN_V_COUNT; version++)
        if (dating->possible & tn_tosa_only(version) && holds(op, version))
            set |= tn_tosa_only(version);
    return set;
}

static void date_transpose_conv(survey *s, const sighting *op)
{
    tn_fb_vector pads = tn_fb_list(op->attribute, 0, TN_FB_I32);
    bool is_dilated = tn_fb_list(op->attribute, 2, TN_FB_I32).count == 2;
    tn_dating_narrow(s->dating, is_dilated ? UNTIL(TN_V0_24) : SINCE(TN_V0_25),
                     "TRANSPOSE_CONV2D has %s dilation", is_dilated ? "a" : "no");
    if (pads.count == 2)
        tn_dating_narrow(s->dating, UNTIL(TN_V0_25), "TRANSPOSE_CONV2D has two pads");
    for (size_t i = 0; pads.count == 4 && i < 4; i++) {
        if (tn_fb_int_at(pads, i) < 0)
            tn_dating_narrow(s->dating, SINCE(TN_V0_40), "TRANSPOSE_CONV2D has a negative pad");
        s->has_positive_crop |= tn_fb_int_at(pads, i) > 0;
    }
}

/* What the tables cannot say of the versions that state no number: fields that are always there. */
static void date_unstamped_attribute(survey *s, const sighting *op, const tn_wire_row *row)
{
    tn_tosa_dating *dating = s->dating;
    int slot;
    if (row->value == TN_TOSA_TRANSPOSE_CONV2D)
        date_transpose_conv(s, op);
    if (row->value == TN_TOSA_RESIZE && !tn_fb_has(op->attribute, 6))
        tn_dating_narrow(dating, SINCE(TN_V0_40), "RESIZE has a scale and a border");
    if (row->value == TN_TOSA_TABLE && !tn_table_is_int32(op->attribute))
        tn_dating_narrow(dating, SINCE(TN_V0_24), "TABLE has int16 entries");
    if (row->value == TN_TOSA_TABLE && tn_table_is_int32(op->attribute))
        tn_dating_narrow(dating, ~tn_tosa_span(TN_V0_24, TN_V0_25), "TABLE has int32 entries");
    if (row->rows && row->value != TN_TOSA_MAX_POOL2D &&
        tn_wire_by_name(row->rows, TN_V0_50, "acc_type", &slot) && !tn_fb_has(op->attribute, slot))
        tn_dating_narrow(dating, UNTIL(TN_V0_40), "%s has no accumulator type", row->name);
}

static void date_operator(survey *s, tn_fb_table table, size_t index)
{
    tn_tosa_dating *dating = s->dating;
    sighting op = {index, tn_fb_list(table, TN_OPERATOR_INPUTS, TN_FB_STRING).count,
                   tn_fb_int(table, TN_OPERATOR_CODE, TN_FB_U32, 0),
                   tn_fb_int(table, TN_OPERATOR_ATTRIBUTE_TYPE, TN_FB_U8, 0),
                   tn_fb_child(table, TN_OPERATOR_ATTRIBUTE)};
    bool is_unstamped = dating->possible & UNTIL(TN_V0_50);
    if (tn_fb_has(table, TN_OPERATOR_QUANT_TYPE))
        tn_dating_narrow(dating, is_unstamped ? UNTIL(TN_V0_25) : SINCE(TN_V1_0),
                         "operator %zu has a %s", index, is_unstamped ? "QuantInfo" : "location");
    tn_dating_narrow(dating, where(dating, &op, has_code), "operator %zu has code %" PRId64, index,
                     op.code);
    if (op.member)
        tn_dating_narrow(dating, where(dating, &op, has_member),
                         "operator code %" PRId64 " has attribute table %" PRId64, op.code,
                         op.member);
    s->has_bare_operator |= !op.member;

    tn_tosa_versions by_inputs = where(dating, &op, has_inputs);
    const tn_wire_row *row =
        op_in(&op, tn_tosa_likeliest(by_inputs ? by_inputs : dating->possible));
    if (!row)
        return;
    if (op.member || !op.input_count || is_unstamped || !(dating->possible & UNTIL(TN_V1_RC0)))
        tn_dating_narrow(dating, by_inputs, "%s has %zu inputs", row->name, op.input_count);
    if (!op.member)
        return;
    tn_dating_narrow(dating, where(dating, &op, has_fields), "the fields of %s", row->name);
    if (is_unstamped)
        date_unstamped_attribute(s, &op, row);
}

/* Whether a constant's bytes are those of its shape, give or take padding. */
static bool fills(tn_fb_table tensor, int64_t code, tn_tosa_version version)
{
    const tn_wire_row *dtype = tn_wire_by_code(tn_wire_dtypes, version, code);
    tn_fb_vector dims = tn_fb_list(tensor, TN_TENSOR_SHAPE, TN_FB_I32);
    uint64_t count = 1, size = tn_fb_list(tensor, TN_TENSOR_DATA, TN_FB_U8).count;
    for (size_t i = 0; i < dims.count && count <= UINT32_MAX; i++)
        count *= (uint32_t)tn_fb_int_at(dims, i);
    if (!dtype || count > UINT32_MAX)
        return false;
    uint64_t needed = tn_packed_size((tn_dtype)dtype->value, version, count);
    return size == needed || size == (needed + 7) / 8 * 8;
}

static void date_tensor(survey *s, tn_fb_table tensor)
{
    tn_tosa_dating *dating = s->dating;
    int64_t code = tn_fb_int(tensor, TN_TENSOR_TYPE, TN_FB_U32, 0);
    tn_bytes data = tn_fb_bytes(tn_fb_list(tensor, TN_TENSOR_DATA, TN_FB_U8));
    tn_tosa_versions known = 0;
    for (tn_tosa_version version = TN_V0_22; version < TN_V_COUNT; version++)
        if (dating->possible & tn_tosa_only(version) &&
            tn_wire_by_code(tn_wire_dtypes, version, code))
            known |= tn_tosa_only(version);
    tn_dating_narrow(dating, known, "a tensor has element type %" PRId64, code);
    s->has_disputed_dtype |= code > 1;
    if (tn_names_npy_file(data))
        tn_dating_narrow(dating, UNTIL(TN_V0_22), "a constant is the name of a .npy file");
    if (tn_fb_has(tensor, TN_TENSOR_OFFSET) || tn_fb_has(tensor, TN_TENSOR_SCALE_DATA))
        tn_dating_narrow(dating, SINCE(TN_V1_0), "a tensor has a field that the drafts lack");
    if (data.size && dating->possible & SINCE(TN_V1_0))
        tn_dating_narrow(dating,
                         (fills(tensor, code, TN_V1_NO_YIELD) ? UNTIL(TN_V1_NO_YIELD) : 0) |
                             (fills(tensor, code, TN_V1_1) ? SINCE(TN_V1_0) : 0),
                         "a constant of element type %" PRId64 " takes %zu bytes", code, data.size);
}

static void date_blocks(survey *s, tn_fb_vector blocks)
{
    for (size_t i = 0; i < blocks.count && !blocks.reader->status; i++) {
        tn_fb_table block = tn_fb_table_at(blocks, i);
        tn_fb_vector operators = tn_fb_list(block, TN_BLOCK_OPERATORS, TN_FB_TABLE);
        tn_fb_vector tensors = tn_fb_list(block, TN_BLOCK_TENSORS, TN_FB_TABLE);
        if (tn_fb_has(block, TN_BLOCK_SHAPES))
            tn_dating_narrow(s->dating, SINCE(TN_V1_0), "a block has a list of shapes");
        for (size_t n = 0; n < operators.count && !is_settled(s->dating) && !blocks.reader->status;
             n++)
            date_operator(s, tn_fb_table_at(operators, n), n);
        for (size_t n = 0; n < tensors.count && !is_settled(s->dating) && !blocks.reader->status;
             n++)
            date_tensor(s, tn_fb_table_at(tensors, n));
    }
}

/* A block always lists its tensors, in a slot that a region lacks. */
static bool holds_blocks(tn_fb_table graph)
{
    tn_fb_vector list = tn_fb_list(graph, TN_GRAPH_REGIONS, TN_FB_TABLE);
    return list.count && tn_fb_has(tn_fb_table_at(list, 0), TN_BLOCK_TENSORS);
}

bool tn_is_tosa_file(tn_bytes file)
{
    if (tn_fb_has_identifier(file, "TOSA"))
        return true;
    tn_error err;
    tn_fb_reader reader;
    tn_fb_table graph = tn_fb_open(&reader, file, &err);
    if (graph.slot_count != 2 || !holds_blocks(graph))
        return false;
    tn_fb_table block = tn_fb_table_at(tn_fb_list(graph, TN_GRAPH_REGIONS, TN_FB_TABLE), 0);
    return tn_fb_string(block, TN_BLOCK_NAME)[0] && block.slot_count <= TN_BLOCK_SHAPES &&
           reader.status == TN_OK;
}

static tn_status date_frame(tn_tosa_dating *dating, tn_fb_table graph, tn_error *err)
{
    tn_fb_table table = tn_fb_child(graph, TN_GRAPH_VERSION);
    if (!tn_fb_has(table, TN_STAMP_MAJOR) && !tn_fb_has(table, TN_STAMP_MINOR)) {
        bool is_flat = holds_blocks(graph);
        tn_dating_narrow(dating, is_flat ? UNTIL(TN_V0_50) : tn_tosa_only(TN_V0_60),
                         "the file states no version and has %sregions", is_flat ? "no " : "");
        return TN_OK;
    }
    tn_tosa_stamp stamp = {tn_fb_int(table, TN_STAMP_MAJOR, TN_FB_I32, 0),
                           tn_fb_int(table, TN_STAMP_MINOR, TN_FB_I32, 0),
                           tn_fb_int(table, TN_STAMP_PATCH, TN_FB_I32, 0),
                           tn_fb_int(table, TN_STAMP_DRAFT, TN_FB_BOOL, true)};
    tn_tosa_versions set = tn_tosa_stamped_versions(stamp);
    if (!set)
        return tn_fail(err, TN_UNSUPPORTED,
                       "the file states TOSA %" PRId64 ".%" PRId64 ", and the oldest known is 0.22",
                       stamp.major, stamp.minor);
    tn_dating_narrow(dating, set, "the file states %" PRId64 ".%" PRId64 ".%" PRId64 "%s",
                     stamp.major, stamp.minor, stamp.patch, stamp.is_draft ? " draft" : "");
    if (is_settled(dating) && tn_tosa_stamp_of(tn_tosa_newest(set)).minor == stamp.minor)
        dating->evidence[0] = '\0';
    if (tn_fb_has(graph, TN_GRAPH_SOFTWARE))
        tn_dating_narrow(dating, SINCE(TN_V1_0), "it names its writer's version");
    return TN_OK;
}

/* Weak evidence comes last, so that it only chooses among what the rest allows. */
static void conclude(const survey *s, tn_bytes file)
{
    tn_tosa_dating *dating = s->dating;
    if (!tn_fb_has_identifier(file, "TOSA"))
        tn_dating_narrow(dating, UNTIL(TN_V0_25), "the file has no identifier");
    if (s->has_bare_operator)
        tn_dating_narrow(dating, UNTIL(TN_V1_CONV_INPUTS), "an operator has no attribute table");

    if (s->has_positive_crop && dating->possible & SINCE(TN_V0_40)) {
        dating->rivals = dating->possible & UNTIL(TN_V0_30);
        dating->dispute = "the sign of TRANSPOSE_CONV2D's padding";
    } else if (s->has_disputed_dtype && dating->possible & SINCE(TN_V1_0)) {
        dating->rivals = dating->possible & UNTIL(TN_V1_NO_YIELD);
        dating->dispute = "the numbers of element types";
    }
}

tn_status tn_date_tosa(tn_bytes file, tn_tosa_versions named, tn_tosa_dating *out_dating,
                       tn_error *err)
{
    *out_dating = (tn_tosa_dating){SINCE(TN_V_NONE)};
    tn_fb_reader reader;
    tn_fb_table graph = tn_fb_open(&reader, file, err);
    if (named)
        tn_dating_narrow(out_dating, named, "the version was given");
    else if (reader.status == TN_OK)
        TN_TRY(date_frame(out_dating, graph, err));

    survey s = {out_dating};
    tn_fb_vector list = tn_fb_list(graph, TN_GRAPH_REGIONS, TN_FB_TABLE);
    if (out_dating->possible & UNTIL(TN_V0_50))
        date_blocks(&s, list);
    else
        for (size_t i = 0; i < list.count && !is_settled(out_dating) && !reader.status; i++)
            date_blocks(&s, tn_fb_list(tn_fb_table_at(list, i), TN_REGION_BLOCKS, TN_FB_TABLE));
    conclude(&s, file);
    return reader.status;
}

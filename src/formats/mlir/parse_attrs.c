/* Attributes and locations. Those of other dialects are passed over by matching brackets. */
#include <string.h>

#include "formats/mlir/scanner.h"

const tn_mlir_attr *tn_mlir_find(const tn_mlir_attrs *attrs, const char *name)
{
    for (size_t i = 0; i < attrs->count; i++)
        if (attrs->items[i].name && strcmp(attrs->items[i].name, name) == 0)
            return &attrs->items[i];
    return NULL;
}

static void set_text(tn_mlir_attr *attr, tn_mlir_attr_kind kind, const char *text)
{
    attr->kind = kind;
    attr->text = text;
    attr->length = strlen(text);
}

static void parse_items(tn_scanner *s, tn_mlir_attr *list, const char *closing)
{
    list->kind = TN_MLIR_LIST;
    for (size_t i = 0; tn_scan_next(s, i, closing); i++)
        TN_SCAN_PUSH(s, &list->items, tn_mlir_attr, tn_parse_attr(s));
}

static void parse_entries(tn_scanner *s, tn_mlir_attrs *attrs, const char *closing)
{
    for (size_t i = 0; tn_scan_next(s, i, closing); i++) {
        tn_mlir_attr entry = {.place = tn_scan_place(s)};
        const char *name = tn_scan_key(s);
        if (tn_scan_accept(s, "="))
            entry = tn_parse_attr(s);
        entry.name = name;
        TN_SCAN_PUSH(s, attrs, tn_mlir_attr, entry);
    }
}

void tn_parse_dict(tn_scanner *s, tn_mlir_attrs *attrs)
{
    tn_scan_expect(s, "{");
    parse_entries(s, attrs, "}");
}

tn_mlir_attr tn_parse_symbol(tn_scanner *s)
{
    tn_mlir_attr symbol = {.place = tn_scan_place(s)};
    tn_scan_expect(s, "@");
    set_text(&symbol, TN_MLIR_STRING, tn_scan_key(s));
    while (tn_scan_accept(s, "::@")) {
        TN_SCAN_PUSH(s, &symbol.items, tn_mlir_attr,
                     ((tn_mlir_attr){TN_MLIR_STRING, symbol.place, .text = symbol.text}));
        set_text(&symbol, TN_MLIR_STRING, tn_scan_key(s));
    }
    return symbol;
}

/* The first name within loc(...): a string that no line number follows, or else an alias. */
static void parse_location_body(tn_scanner *s, tn_mlir_attr *location)
{
    tn_scanner inside = *s;
    tn_scan_skip_brackets(s);
    if (s->status != TN_OK)
        return;
    for (inside.end = s->at; tn_scan_peek(&inside) && location->kind == TN_MLIR_OPAQUE;) {
        if (tn_scan_peek(&inside) == '#') {
            set_text(location, TN_MLIR_ALIAS, tn_scan_word(&inside, '#'));
        } else if (tn_scan_peek(&inside) == '"') {
            const char *text = tn_scan_string(&inside, NULL);
            if (tn_scan_peek(&inside) != ':')
                set_text(location, TN_MLIR_STRING, text);
        } else {
            inside.at++;
        }
    }
    s->status = inside.status;
}

tn_mlir_attr tn_parse_location(tn_scanner *s)
{
    tn_mlir_attr location = {.place = tn_scan_place(s)};
    if (!tn_scan_accept_word(s, "loc"))
        return location;
    if (tn_scan_peek(s) == '(')
        parse_location_body(s, &location);
    else
        tn_scan_expected(s, "'('");
    return location;
}

/* #alias, #tosa.enumeration<WORD>, #tosa.conv_quant<name = value, ...>, or another dialect's
 * #name<...> */
static void parse_hashed(tn_scanner *s, tn_mlir_attr *attr)
{
    const char *name = tn_scan_word(s, '#');
    if (strncmp(name, "#tosa.", 6) == 0 && strstr(name, "_quant") && tn_scan_accept(s, "<")) {
        attr->kind = TN_MLIR_DICT;
        parse_entries(s, &attr->items, ">");
    } else if (tn_scan_peek(s) == '<') {
        tn_scanner inside = *s;
        tn_scan_skip_brackets(s);
        if (s->status != TN_OK || strncmp(name, "#tosa", 5) != 0)
            return;
        /* The member is the last word, since #tosa<enumeration WORD> is a form too. */
        for (inside.at++; tn_scan_at_word(&inside); tn_scan_accept(&inside, "<"))
            set_text(attr, TN_MLIR_WORD, tn_scan_word(&inside, 0));
        s->status = inside.status;
    } else if (!strchr(name, '.')) {
        const tn_mlir_attr *aliased = tn_name_map_get(&s->file->aliases, name);
        if (aliased)
            *attr = *aliased;
        else
            tn_scan_fail(s, attr->place, TN_BAD_FILE, "%.80s is not defined above", name);
    }
}

static void parse_number(tn_scanner *s, tn_mlir_attr *attr)
{
    tn_bytes number = tn_scan_number(s);
    char *text = tn_scan_alloc(s, number.size + 1, 1);
    set_text(attr, TN_MLIR_NUMBER, text ? memcpy(text, number.data, number.size) : "0");
}

/* <elements>, or <type : elements> */
static void parse_elements(tn_scanner *s, tn_mlir_attr *attr, tn_mlir_attr_kind kind)
{
    tn_scanner inside = *s;
    tn_scan_expect(&inside, "<");
    tn_scanner ahead = inside;
    if (tn_scan_accept_word(&ahead, "tensor") || tn_scan_peek(&ahead) == '!') {
        attr->type = tn_parse_type(&inside);
        tn_scan_expect(&inside, ":");
    }
    attr->kind = kind;
    attr->place = tn_scan_place(&inside);
    s->status = inside.status;
    tn_scan_skip_brackets(s);
}

/* [number]<attribute>. Being distinct changes nothing here. */
static void parse_distinct(tn_scanner *s, tn_mlir_attr *attr)
{
    tn_scan_expect(s, "[");
    tn_scan_count(s);
    tn_scan_expect(s, "]");
    tn_scan_expect(s, "<");
    if (tn_scan_peek(s) != '>')
        *attr = tn_parse_attr(s);
    tn_scan_expect(s, ">");
}

/* What starts with a word: a builtin attribute, a member of an enumeration, or a type. */
static void parse_worded(tn_scanner *s, tn_mlir_attr *attr)
{
    tn_scanner ahead = *s;
    if (tn_scan_accept_word(&ahead, "true") || tn_scan_accept_word(&ahead, "false")) {
        parse_number(s, attr);
    } else if (tn_scan_accept_word(&ahead, "loc")) {
        *attr = tn_parse_location(s);
    } else if (tn_scan_accept_word(s, "dense")) {
        parse_elements(s, attr, TN_MLIR_DENSE);
    } else if (tn_scan_accept_word(s, "sparse")) {
        parse_elements(s, attr, TN_MLIR_SPARSE);
    } else if (tn_scan_accept_word(s, "distinct")) {
        parse_distinct(s, attr);
    } else if (tn_scan_accept_word(s, "opaque")) { /* how old releases elide a constant */
        tn_scan_skip_brackets(s);
        set_text(attr, TN_MLIR_RESOURCE, "__elided__");
    } else if (tn_scan_accept_word(s, "dense_resource")) {
        tn_scan_expect(s, "<");
        set_text(attr, TN_MLIR_RESOURCE, tn_scan_key(s));
        tn_scan_expect(s, ">");
    } else if (tn_scan_accept_word(s, "array")) {
        tn_scan_expect(s, "<");
        tn_parse_type(s);
        tn_scan_accept(s, ":");
        parse_items(s, attr, ">");
    } else if (tn_scan_peek(s) >= 'A' && tn_scan_peek(s) <= 'Z') {
        set_text(attr, TN_MLIR_WORD, tn_scan_word(s, 0));
    } else {
        attr->kind = TN_MLIR_TYPE;
        attr->type = tn_parse_type(s);
    }
}

tn_mlir_attr tn_parse_attr(tn_scanner *s)
{
    tn_mlir_attr attr = {.place = tn_scan_place(s)};
    if (!tn_scan_enter(s))
        return attr;
    char first = tn_scan_peek(s);
    if (tn_scan_accept(s, "[")) {
        parse_items(s, &attr, "]");
    } else if (first == '{') {
        attr.kind = TN_MLIR_DICT;
        tn_parse_dict(s, &attr.items);
    } else if (first == '"') {
        attr.kind = TN_MLIR_STRING;
        attr.text = tn_scan_string(s, &attr.length);
    } else if (first == '@') {
        attr = tn_parse_symbol(s);
    } else if (first == '#') {
        parse_hashed(s, &attr);
    } else if (first == '-' || (first >= '0' && first <= '9')) {
        parse_number(s, &attr);
    } else if (first == '!' || first == '(' || tn_scan_at_word(s)) {
        parse_worded(s, &attr);
    } else {
        tn_scan_expected(s, "an attribute");
    }
    if (tn_scan_accept(s, ":"))
        attr.type = tn_parse_type(s);
    tn_scan_leave(s);
    return attr;
}

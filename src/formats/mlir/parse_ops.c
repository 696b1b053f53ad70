/* Operations, regions and the file around them.
 *
 * The TOSA dialect's custom syntax has changed between MLIR releases, and all its forms are taken:
 *
 *     tosa.argmax %0 {axis = 1 : i32, nan_mode = "IGNORE"} : ...
 *     tosa.argmax %0 {axis = 1 : i32, nan_mode = IGNORE} : ...
 *     tosa.argmax %0 axis(1) nan_mode<IGNORE> : ...
 */
#include <string.h>

#include "formats/mlir/scanner.h"

static void parse_ops(tn_scanner *s, tn_mlir_region *region);

/* %name, and after `mark` a number. */
static tn_mlir_name parse_name(tn_scanner *s, const char *mark, size_t usual_number)
{
    tn_mlir_name name = {.place = tn_scan_place(s), .number = usual_number};
    name.text = tn_scan_word(s, '%');
    if (mark && tn_scan_accept(s, mark)) {
        int64_t number = tn_scan_count(s);
        name.number = number < TN_MAX_VALUES ? (size_t)number : TN_MAX_VALUES;
    }
    return name;
}

static void parse_operand(tn_scanner *s, tn_mlir_op *op)
{
    TN_SCAN_PUSH(s, &op->operands, tn_mlir_name, parse_name(s, "#", 0));
}

static void parse_operands(tn_scanner *s, tn_mlir_op *op)
{
    if (tn_scan_peek(s) != '%')
        return;
    do
        parse_operand(s, op);
    while (tn_scan_accept(s, ","));
}

static void parse_operands_in_parentheses(tn_scanner *s, tn_mlir_op *op)
{
    tn_scan_expect(s, "(");
    parse_operands(s, op);
    tn_scan_expect(s, ")");
}

static void parse_optional_dict(tn_scanner *s, tn_mlir_attrs *attrs)
{
    if (tn_scan_peek(s) == '{')
        tn_parse_dict(s, attrs);
}

static void add_attr(tn_scanner *s, tn_mlir_op *op, const char *name, tn_mlir_attr attr)
{
    attr.name = name;
    TN_SCAN_PUSH(s, &op->attrs, tn_mlir_attr, attr);
}

static void parse_symbol(tn_scanner *s, tn_mlir_op *op, const char *attr_name)
{
    add_attr(s, op, attr_name, tn_parse_symbol(s));
}

/* : (types) -> types */
static void parse_signature(tn_scanner *s, tn_mlir_op *op)
{
    tn_scan_expect(s, ":");
    if (tn_scan_peek(s) != '(')
        tn_scan_expected(s, "the operands' types in parentheses");
    const tn_mlir_type *type = tn_parse_type(s);
    op->operand_types = type->inputs;
    op->result_types = type->results;
}

/* Appends an optional {...} to a list of dictionaries, as arg_attrs and res_attrs hold them. */
static void parse_dict_item(tn_scanner *s, tn_mlir_attr *list)
{
    tn_mlir_attr dict = {TN_MLIR_DICT, tn_scan_place(s)};
    parse_optional_dict(s, &dict.items);
    TN_SCAN_PUSH(s, &list->items, tn_mlir_attr, dict);
}

/* (%name: type {attributes} loc(...), ...). A declaration leaves out the names. */
static tn_mlir_attr parse_arguments(tn_scanner *s, tn_mlir_names *arguments)
{
    tn_mlir_attr dicts = {TN_MLIR_LIST, tn_scan_place(s)};
    tn_scan_expect(s, "(");
    for (size_t i = 0; tn_scan_next(s, i, ")"); i++) {
        tn_mlir_name argument = {"", 1, tn_scan_place(s)};
        if (tn_scan_peek(s) == '%') {
            argument = parse_name(s, NULL, 1);
            tn_scan_expect(s, ":");
        }
        argument.type = tn_parse_type(s);
        TN_SCAN_PUSH(s, arguments, tn_mlir_name, argument);
        parse_dict_item(s, &dicts);
        tn_parse_location(s);
    }
    return dicts;
}

/* A block's label replaces the `arguments` that the operation's header gave. */
static void parse_region(tn_scanner *s, tn_mlir_op *op, tn_mlir_names arguments)
{
    if (op->region_count == TN_COUNT_OF(op->regions))
        tn_scan_fail(s, tn_scan_place(s), TN_BAD_FILE, "%s has too many regions", op->name);
    if (!tn_scan_enter(s))
        return;
    tn_mlir_region *region = &op->regions[op->region_count++];
    tn_scan_expect(s, "{");
    if (tn_scan_peek(s) == '^') {
        tn_scan_word(s, '^');
        if (tn_scan_peek(s) == '(')
            parse_arguments(s, &region->arguments);
        tn_scan_expect(s, ":");
    } else {
        region->arguments = arguments;
    }
    parse_ops(s, region);
    for (tn_mlir_op *inner = region->first; inner; inner = inner->next)
        inner->parent = op;
    if (tn_scan_peek(s) == '^')
        tn_scan_fail(s, tn_scan_place(s), TN_UNSUPPORTED,
                     "a second block starts here, but TOSA's regions have one each");
    tn_scan_expect(s, "}");
    tn_scan_leave(s);
}

/* "name"(operands) <{properties}> (regions) {attributes} : signature */
static void parse_generic(tn_scanner *s, tn_mlir_op *op)
{
    parse_operands_in_parentheses(s, op);
    if (tn_scan_accept(s, "<")) {
        tn_parse_dict(s, &op->attrs);
        tn_scan_expect(s, ">");
    }
    if (tn_scan_accept(s, "("))
        for (size_t i = 0; tn_scan_next(s, i, ")"); i++)
            parse_region(s, op, (tn_mlir_names){0});
    parse_optional_dict(s, &op->attrs);
    parse_signature(s, op);
}

/* operands name(value)... name<WORD>... {attributes} : signature */
static void parse_operator(tn_scanner *s, tn_mlir_op *op)
{
    parse_operands(s, op);
    while (tn_scan_at_word(s)) {
        const char *name = tn_scan_word(s, 0);
        bool is_member = tn_scan_accept(s, "<");
        if (!is_member)
            tn_scan_expect(s, "(");
        add_attr(s, op, name, tn_parse_attr(s));
        tn_scan_expect(s, is_member ? ">" : ")");
    }
    parse_optional_dict(s, &op->attrs);
    parse_signature(s, op);
}

/* [@name] [attributes {...}] region */
static void parse_module(tn_scanner *s, tn_mlir_op *op)
{
    if (tn_scan_peek(s) == '@')
        parse_symbol(s, op, "sym_name");
    if (tn_scan_accept_word(s, "attributes"))
        tn_parse_dict(s, &op->attrs);
    parse_region(s, op, (tn_mlir_names){0});
}

static void parse_visibility(tn_scanner *s, tn_mlir_op *op)
{
    if (!tn_scan_at_word(s))
        return;
    tn_mlir_attr visibility = {TN_MLIR_STRING, tn_scan_place(s)};
    visibility.text = tn_scan_word(s, 0);
    add_attr(s, op, "sym_visibility", visibility);
}

/* [visibility] @name(arguments) [-> results] [attributes {...}] [region] */
static void parse_function(tn_scanner *s, tn_mlir_op *op)
{
    parse_visibility(s, op);
    parse_symbol(s, op, "sym_name");
    tn_mlir_names arguments = {0};
    add_attr(s, op, "arg_attrs", parse_arguments(s, &arguments));
    tn_mlir_attr dicts = {TN_MLIR_LIST, tn_scan_place(s)};
    tn_mlir_type *type = tn_scan_alloc(s, 1, sizeof *type);
    if (tn_scan_accept(s, "->")) {
        bool is_list = tn_scan_accept(s, "(");
        for (size_t i = 0; is_list ? tn_scan_next(s, i, ")") : i == 0; i++) {
            TN_SCAN_PUSH(s, &type->results, const tn_mlir_type *, tn_parse_type(s));
            if (is_list)
                parse_dict_item(s, &dicts);
        }
    }
    add_attr(s, op, "res_attrs", dicts);
    add_attr(s, op, "function_type", (tn_mlir_attr){TN_MLIR_TYPE, op->place, .type = type});
    if (tn_scan_accept_word(s, "attributes"))
        tn_parse_dict(s, &op->attrs);
    if (tn_scan_peek(s) == '{')
        parse_region(s, op, arguments);
}

/* [{attributes}] [operands : types] */
static void parse_terminator(tn_scanner *s, tn_mlir_op *op)
{
    parse_optional_dict(s, &op->attrs);
    parse_operands(s, op);
    parse_optional_dict(s, &op->attrs);
    if (!tn_scan_accept(s, ":"))
        return;
    do
        TN_SCAN_PUSH(s, &op->operand_types, const tn_mlir_type *, tn_parse_type(s));
    while (tn_scan_accept(s, ","));
}

/* @callee(operands) [{attributes}] : signature */
static void parse_call(tn_scanner *s, tn_mlir_op *op)
{
    parse_symbol(s, op, "callee");
    parse_operands_in_parentheses(s, op);
    parse_optional_dict(s, &op->attrs);
    parse_signature(s, op);
}

/* [{attributes}] value : type */
static void parse_constant(tn_scanner *s, tn_mlir_op *op)
{
    parse_optional_dict(s, &op->attrs);
    tn_mlir_attr value = tn_parse_attr(s);
    add_attr(s, op, "value", value);
    if (value.type)
        TN_SCAN_PUSH(s, &op->result_types, const tn_mlir_type *, value.type);
    else
        tn_scan_expected(s, "':' and the constant's type");
}

/* operand : type to type */
static void parse_cast(tn_scanner *s, tn_mlir_op *op)
{
    parse_terminator(s, op);
    if (!tn_scan_accept_word(s, "to"))
        tn_scan_expected(s, "'to'");
    tn_parse_result_types(s, &op->result_types);
}

/* [(%argument = %operand, ...)] */
static tn_mlir_names parse_bindings(tn_scanner *s, tn_mlir_op *op)
{
    tn_mlir_names arguments = {0};
    if (!tn_scan_accept(s, "("))
        return arguments;
    for (size_t i = 0; tn_scan_next(s, i, ")"); i++) {
        TN_SCAN_PUSH(s, &arguments, tn_mlir_name, parse_name(s, NULL, 1));
        tn_scan_expect(s, "=");
        parse_operand(s, op);
    }
    return arguments;
}

/* %condition [bindings] [: type] [(types)] [-> types] region else region [{attributes}] */
static void parse_if(tn_scanner *s, tn_mlir_op *op)
{
    parse_operand(s, op);
    tn_mlir_names arguments = parse_bindings(s, op);
    if (tn_scan_accept(s, ":"))
        tn_parse_result_types(s, &op->operand_types);
    if (tn_scan_peek(s) == '(')
        tn_parse_result_types(s, &op->operand_types);
    if (tn_scan_accept(s, "->"))
        tn_parse_result_types(s, &op->result_types);
    parse_region(s, op, arguments);
    if (tn_scan_accept_word(s, "else"))
        parse_region(s, op, arguments);
    parse_optional_dict(s, &op->attrs);
}

/* [bindings] : signature region do region [attributes {...}] */
static void parse_while(tn_scanner *s, tn_mlir_op *op)
{
    tn_mlir_names arguments = parse_bindings(s, op);
    parse_signature(s, op);
    parse_region(s, op, arguments);
    if (!tn_scan_accept_word(s, "do"))
        tn_scan_expected(s, "'do'");
    parse_region(s, op, (tn_mlir_names){0});
    if (tn_scan_accept_word(s, "attributes"))
        tn_parse_dict(s, &op->attrs);
}

/* @name [{attributes}] (= initial value | : type) */
static void parse_variable(tn_scanner *s, tn_mlir_op *op)
{
    parse_visibility(s, op);
    parse_symbol(s, op, "sym_name");
    parse_optional_dict(s, &op->attrs);
    bool has_value = tn_scan_accept(s, "=");
    if (!has_value)
        tn_scan_expect(s, ":");
    add_attr(s, op, has_value ? "initial_value" : "type", tn_parse_attr(s));
}

/* @name [, operand] [{attributes}] : type */
static void parse_variable_use(tn_scanner *s, tn_mlir_op *op)
{
    parse_symbol(s, op, "name");
    parse_optional_dict(s, &op->attrs);
    if (tn_scan_accept(s, ","))
        parse_operand(s, op);
    parse_optional_dict(s, &op->attrs);
    tn_scan_expect(s, ":");
    tn_parse_result_types(s, op->operands.count ? &op->operand_types : &op->result_types);
}

/* The operations with a syntax of their own, which include all that are taken from outside TOSA. */
static const struct form {
    const char *name, *other_name;
    void (*parse)(tn_scanner *s, tn_mlir_op *op);
} forms[] = {
    {"builtin.module", "module", parse_module},
    {"func.func", "func", parse_function},
    {"func.return", "return", parse_terminator},
    {"func.call", "call", parse_call},
    {"arith.constant", NULL, parse_constant},
    {"tensor.cast", "quant.scast", parse_cast},
    {"tensor.cast", "builtin.unrealized_conversion_cast", parse_cast},
    {"tosa.yield", NULL, parse_terminator},
    {"tosa.cond_if", NULL, parse_if},
    {"tosa.while_loop", NULL, parse_while},
    {"tosa.variable", NULL, parse_variable},
    {"tosa.variable_read", "tosa.variable.read", parse_variable_use},
    {"tosa.variable_write", "tosa.variable.write", parse_variable_use},
};

static const struct form *form_of(const char *name)
{
    for (const struct form *form = forms; form < forms + TN_COUNT_OF(forms); form++)
        if (strcmp(form->name, name) == 0 ||
            (form->other_name && strcmp(form->other_name, name) == 0))
            return form;
    return NULL;
}

static void refuse_dialect(tn_scanner *s, const tn_mlir_op *op)
{
    static const struct {
        const char *prefix, *advice;
    } routes[] = {
        {"tfl.", "give Tenon the .tflite file itself, or convert that with "
                 "`tosa-converter-for-tflite MODEL.tflite --text`"},
        {"torch.", "convert it with `torch-mlir-opt --torch-backend-to-tosa-backend-pipeline`"},
        {"tf.", "convert the model with `tflite_convert`, and give Tenon the .tflite file"},
        {"stablehlo.", "convert it with `stablehlo-opt --stablehlo-legalize-to-tosa`"},
        {"onnx.", "convert it with `onnx-mlir-opt --convert-onnx-to-tosa`"},
        {"", "Tenon reads TOSA alone, so save the module before it is lowered further, as "
             "`tosa-converter-for-tflite --text` does"},
    };
    size_t i = 0;
    while (strncmp(op->name, routes[i].prefix, strlen(routes[i].prefix)) != 0)
        i++;
    if (strchr(op->name, '.'))
        tn_scan_fail(s, op->place, TN_UNSUPPORTED, "%.80s is not of the TOSA dialect; %s", op->name,
                     routes[i].advice);
    else
        tn_scan_fail(s, op->place, TN_BAD_FILE, "expected an operation, found '%.80s'", op->name);
}

static void parse_op(tn_scanner *s, tn_mlir_op *op)
{
    if (tn_scan_peek(s) == '%') {
        do
            TN_SCAN_PUSH(s, &op->results, tn_mlir_name, parse_name(s, ":", 1));
        while (tn_scan_accept(s, ","));
        tn_scan_expect(s, "=");
    }
    op->place = tn_scan_place(s);
    bool is_generic = tn_scan_peek(s) == '"';
    if (!is_generic && !tn_scan_at_word(s))
        tn_scan_expected(s, "an operation");
    op->name = tn_scan_key(s);
    const struct form *form = form_of(op->name);
    if (form)
        op->name = form->name;
    else if (strncmp(op->name, "tosa.", 5) != 0)
        refuse_dialect(s, op);
    if (is_generic)
        parse_generic(s, op);
    else
        (form ? form->parse : parse_operator)(s, op);
    op->location = tn_parse_location(s);
    tn_mlir_date(s->file, op);
}

/* #name = attribute, or !name = type */
static void parse_alias(tn_scanner *s)
{
    const char *name = tn_scan_word(s, tn_scan_peek(s));
    tn_scan_expect(s, "=");
    if (*name == '!') {
        tn_scan_define(s, &s->file->aliases, name, tn_parse_type(s));
        return;
    }
    tn_mlir_attr *attr = tn_scan_alloc(s, 1, sizeof *attr);
    if (attr)
        *attr = tn_parse_attr(s);
    tn_scan_define(s, &s->file->aliases, name, attr);
}

/* The entries of {-# section: { dialect: { name: "0x..." } } #-}, `levels` above the names. */
static void parse_resources(tn_scanner *s, int levels, const char *closing)
{
    for (size_t i = 0; tn_scan_next(s, i, closing); i++) {
        const char *name = tn_scan_key(s);
        tn_scan_expect(s, ":");
        if (levels) {
            tn_scan_expect(s, "{");
            parse_resources(s, levels - 1, "}");
        } else if (tn_scan_peek(s) == '"') {
            tn_mlir_place *place = tn_scan_alloc(s, 1, sizeof *place);
            if (place)
                *place = tn_scan_place(s);
            tn_scan_define(s, &s->file->resources, name, place);
            tn_scan_raw_string(s);
        } else {
            tn_scan_number(s);
        }
    }
}

static void parse_ops(tn_scanner *s, tn_mlir_region *region)
{
    bool is_top = region == &s->file->top;
    tn_mlir_op **link = &region->first;
    for (char c; (c = tn_scan_peek(s)) != '\0' && c != '}' && c != '^';) {
        if (is_top && (c == '#' || c == '!')) {
            parse_alias(s);
        } else if (is_top && tn_scan_accept(s, "{-#")) {
            parse_resources(s, 2, "#-}");
        } else if ((*link = tn_scan_alloc(s, 1, sizeof **link)) != NULL) {
            parse_op(s, *link);
            link = &(*link)->next;
        }
    }
}

tn_status tn_mlir_parse(tn_arena *arena, tn_bytes text, tn_mlir_file *file, tn_error *err)
{
    *file = (tn_mlir_file){.text = text};
    tn_scanner s = tn_scan_start(file, NULL, arena, err);
    tn_scan_accept(&s, "\xEF\xBB\xBF");
    parse_ops(&s, &file->top);
    if (s.at < s.end)
        tn_scan_expected(&s, "an operation");
    return s.status;
}

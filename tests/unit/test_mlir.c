/* Reading MLIR text. test_tosa_text.py has the round trips through MLIR's own tools. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/floats.h"
#include "base/memory.h"
#include "formats/mlir/mlir.h"
#include "reference/reference.h"
#include "testing.h"
#include "tosa/check.h"
#include "tosa/ops.h"

static tn_error err;

/* From a copy of exactly the text's size, so that the sanitizer sees any read past its end. */
static tn_status read_bytes(const char *text, size_t size, tn_module **module)
{
    uint8_t *copy = malloc(size + !size);
    memcpy(copy, text, size);
    tn_status status = tn_mlir_read((tn_bytes){copy, size}, NULL, module, &err);
    free(copy);
    return status;
}

static tn_module *read_text(const char *text)
{
    tn_module *module;
    assert_true(tn_mlir_recognise((tn_bytes){(const uint8_t *)text, strlen(text)}));
    assert_ok(read_bytes(text, strlen(text), &module), &err);
    assert_ok(tn_tosa_check(module, NULL, NULL, &err), &err);
    return module;
}

static void refuses(const char *text, tn_status status, const char *words)
{
    tn_module *module;
    assert_fails(read_bytes(text, strlen(text), &module), &err, status, words);
}

#define RETURNING(elements, type)                                                                  \
    "func.func @f() -> " type " {\n"                                                               \
    "%0 = \"tosa.const\"() <{values = " elements " : " type "}> : () -> " type "\n"                \
    "return %0 : " type "\n}"
#define HOLDS(text, ...)                                                                           \
    holds(text, (double[]){__VA_ARGS__}, TN_COUNT_OF(((double[]){__VA_ARGS__})))

static void holds(const char *text, const double *wanted, size_t count)
{
    tn_module *module = read_text(text);
    const tn_value *value = module->graphs[0]->outputs[0];
    assert_int_equal(tn_value_count(value), count);
    for (size_t i = 0; i < count; i++)
        if (tn_load_float(value->dtype, value->data, i) != wanted[i])
            fail_msg("%s: element %zu is %g", text, i, tn_load_float(value->dtype, value->data, i));
    tn_module_free(module);
}

TEST(constants_in_every_form)
{
    HOLDS(RETURNING("dense<-3>", "tensor<3xi8>"), -3, -3, -3);
    HOLDS(RETURNING("dense<[[1, 255], [0x7F, -128]]>", "tensor<2x2xi8>"), 1, -1, 127, -128);
    HOLDS(RETURNING("dense<\"0x0100FFFF\">", "tensor<2xi16>"), 1, -1);
    HOLDS(RETURNING("dense<\"0x0201\">", "tensor<3xi16>"), 258, 258, 258);
    HOLDS(RETURNING("dense<\"0x0F07\">", "tensor<2xi4>"), -1, 7);
    HOLDS(RETURNING("dense<\"0x010000000001FEFFFFFFFFFF\">", "tensor<2xi48>"), 0x1p40 + 1, -2);
    HOLDS(RETURNING("sparse<[[0, 1], [1, 0]], [3, -4]>", "tensor<2x2xi8>"), 0, 3, -4, 0);
    HOLDS(RETURNING("sparse<[2, 0, 2], \"0x030405\">", "tensor<3xi8>"), 4, 0, 3);
    HOLDS(RETURNING("sparse<1, 2.5>", "tensor<2x2xf32>"), 0, 0, 0, 2.5);
    HOLDS(RETURNING("sparse<>", "tensor<2xi8>"), 0, 0);
    HOLDS(RETURNING("dense<[64, -32]>", "tensor<2xmxi8>"), 1, -0.5);
    HOLDS(RETURNING("dense<[true, false]>", "tensor<2xi1>"), 1, 0);
    HOLDS(RETURNING("dense<\"0x010001\">", "tensor<3xi1>"), 1, 0, 1);
    HOLDS(RETURNING("dense<\"0x06\">", "tensor<3xi1>"), 0, 1, 1);
    HOLDS(RETURNING("dense<[3.40282347E+38, -0.00125e3, 0xFF800000, 1.]>", "tensor<4xf32>"),
          0x1.fffffep127, -1.25, -INFINITY, 1);
    HOLDS(RETURNING("dense<[0.1, 0x3C00]>", "tensor<2xf16>"), 0x1.998p-4, 1);
    HOLDS(RETURNING("dense<\"0xC03F\">", "tensor<bf16>"), 1.5);
    HOLDS(RETURNING("dense<448.0>", "tensor<1xf8E4M3FN>"), 448);
    HOLDS(RETURNING("dense_resource<torch_tensor_2_torch.float32>", "tensor<2xf32>") //
          "{-# dialect_resources: { builtin: { other: \"0x01000000\",\n"
          "  torch_tensor_2_torch.float32: \"0x040000000000803F000000C0\" } },\n"
          "external_resources: { mlir_reproducer: { verify_each: true } } #-}",
          1, -2);
    tn_module_free(read_text(RETURNING("dense<>", "tensor<0x2xf32>")));
}

TEST(errors_give_line_and_column)
{
    refuses(RETURNING("dense<[1, 256]>", "tensor<2xi8>"), TN_BAD_FILE,
            "line 2, column 42: 256 is not a value of type int8");
    refuses(RETURNING("dense<[1, 2.5]>", "tensor<2xi8>"), TN_BAD_FILE, "2.5 is not");
    refuses(RETURNING("dense<[1, 2, 3]>", "tensor<2xi8>"), TN_BAD_FILE, "has 3 items");
    refuses(RETURNING("dense<\"0x010203\">", "tensor<2xi8>"), TN_BAD_FILE, "has 3 bytes");
    refuses(RETURNING("sparse<[[2]], 1>", "tensor<2xi8>"), TN_BAD_FILE, "index 2 is outside");
    refuses(RETURNING("sparse<0, 1>", "tensor<0xi8>"), TN_BAD_FILE, "index 0 is outside");
    refuses(RETURNING("sparse<[0, 1], [1]>", "tensor<2xi8>"), TN_BAD_FILE, "has 1 items");
    refuses(RETURNING("sparse<[0, 1], 1>", "tensor<2x2xi8>"), TN_BAD_FILE, "coordinates");
    refuses(RETURNING("dense<0>", "tensor<3000000000xi8>"), TN_LIMIT,
            SIZE_MAX > UINT32_MAX ? "2 GiB" : "1 GiB");
    refuses("func.func @f(%a: memref<2xf32>) { return }", TN_UNSUPPORTED,
            "line 1, column 18: TOSA has no type memref<2xf32>");
    refuses("func.func @f() {\n  return %x : tensor<f32>\n}", TN_BAD_FILE,
            "line 2, column 10: %x is not defined");
    refuses("func.func @f(%a: tensor<2xf32>) {\n return %a : tensor<3xf32> }", TN_INVALID_MODEL,
            "line 2, column 14: %a is float32 [2], but is written as tensor<3xf32>");
    refuses("func.func @f(%a: tensor<f32>, %a: tensor<f32>) { return }", TN_BAD_FILE, "twice");
    refuses("func.func @f() {\n tosa.swish : () -> ()\n return }", TN_UNSUPPORTED,
            "line 2, column 2: tosa.swish is not an operator");
    refuses("func.func @f(%a: tensor<2xf32>) {\n"
            "%0 = tosa.reverse %a : (tensor<2xf32>) -> tensor<2xf32>\n return }",
            TN_BAD_FILE, "line 2, column 6: tosa.reverse lacks the attribute axis");
    refuses("module {\n func.func @f() {", TN_BAD_FILE, "line 2, column 18: expected '}'");
    refuses("module { }", TN_BAD_FILE, "no function");
}

TEST(other_files_are_sent_to_their_converters)
{
    refuses("ML\xEFR\rMLIR", TN_UNSUPPORTED, "tosa-opt FILE -o model.mlir");
    refuses("func.func @f(%a: !torch.vtensor<[2],f32>) {\n %0 = torch.aten.relu %a : x }",
            TN_UNSUPPORTED, "torch-mlir-opt --torch-backend-to-tosa-backend-pipeline");
    refuses("func.func @f() { \"tfl.add\"() : () -> () }", TN_UNSUPPORTED,
            "tosa-converter-for-tflite");
    const char *const others[] = {"", "{\"version\": 1}", "#include <stdio.h>", "modules"};
    for (size_t i = 0; i < TN_COUNT_OF(others); i++)
        assert_false(tn_mlir_recognise((tn_bytes){(const uint8_t *)others[i], strlen(others[i])}));
}

#define ARGMAX(spelling)                                                                           \
    "func.func @f(%a: tensor<2x3xf32>) -> tensor<2xi32> { %0 = " spelling                          \
    " : (tensor<2x3xf32>) -> tensor<2xi32> func.return %0 : tensor<2xi32> }"

TEST(attributes_as_each_release_spells_them)
{
    const char *const texts[] = {
        ARGMAX("tosa.argmax %a {axis = 1 : i32, nan_mode = \"IGNORE\"}"),
        ARGMAX("tosa.argmax %a {axis = 1 : i32, nan_mode = IGNORE, other.note = #x.y<[(z)]>}"),
        ARGMAX("tosa.argmax %a axis(1) nan_mode<IGNORE>"),
        ARGMAX("\"tosa.argmax\"(%a) <{axis = 1 : i32, nan_mode = #tosa.nan_mode<IGNORE>}>"),
        ARGMAX("\"tosa.argmax\"(%a) {axis = 1, nan_mode = #tosa<nan_mode IGNORE>}"),
    };
    for (size_t i = 0; i < TN_COUNT_OF(texts); i++) {
        tn_module *module = read_text(texts[i]);
        assert_int_equal(tn_attr_int(&module->graphs[0]->nodes[0]->attrs, "axis"), 1);
        assert_int_equal(tn_attr_int(&module->graphs[0]->nodes[0]->attrs, "nan_mode"),
                         TN_NAN_IGNORE);
        tn_module_free(module);
    }
    refuses(ARGMAX("tosa.argmax %a axis(1) nan_mode<DROP>"), TN_BAD_FILE,
            "nan_mode of tosa.argmax");
}

static const char annotated[] =
    "// A comment.\n"
    "#here = loc(\"net.py\":3:1)\n"
    "!q = tensor<2x!quant.uniform<i8<-127:127>:f32:0, {0.5:-3, 2.500000e-01}>>\n"
    "module @m attributes {a.flag, a.map = affine_map<(d0) -> (d0)>, a.list = [1, \"\\22\", @f]} "
    "{\n"
    "  func.func private @declared(tensor<f32>)\n"
    "  func.func @net(%x: !q {iree.abi.name = \"pixels\"} loc(#here)) -> (!q {a.b}) {\n"
    "    %0 = tosa.identity %x : (!q) -> !q loc(#later)\n"
    "    return %0 : !q loc(unknown)\n"
    "  } loc(callsite(#here at #here))\n"
    "}\n"
    "#name = loc(\"block/copy\"(#here))\n"
    "#later = loc(fused[#name, #here])\n";

TEST(quantised_types_aliases_and_locations)
{
    tn_module *module = read_text(annotated);
    const tn_value *input = module->graphs[0]->inputs[0];
    assert_string_equal(input->name, "pixels");
    assert_int_equal(input->dtype, TN_INT8);
    assert_memory_equal(input->quant.scales, ((float[]){0.5f, 0.25f}), 2 * sizeof(float));
    assert_memory_equal(input->quant.zero_points, ((int64_t[]){-3, 0}), 2 * sizeof(int64_t));
    assert_string_equal(module->graphs[0]->nodes[0]->origin.layer_name,
                        "block/copy at line 7, column 10");
    tn_module_free(module);
}

TEST(open_sizes_follow_the_inputs)
{
    static const char text[] =
        "func.func @f(%x: tensor<?x6xf32>) -> tensor<*xf32> {\n"
        "%s = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>\n"
        "%o = tosa.const_shape {values = dense<[1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>\n"
        "%0 = tosa.reshape %x, %s : (tensor<?x6xf32>, !tosa.shape<2>) -> tensor<?x2xf32>\n"
        "%1 = tosa.slice %0, %o, %s : (tensor<?x2xf32>, !tosa.shape<2>, !tosa.shape<2>)"
        " -> tensor<?x?xf32>\n"
        "%d = tosa.dim %x {axis = 0 : i32} : (tensor<?x6xf32>) -> !tosa.shape<1>\n"
        "%t = tosa.concat_shape %d, %d : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<2>\n"
        "%2 = tosa.tile %1, %t : (tensor<?x?xf32>, !tosa.shape<2>) -> tensor<*xf32>\n"
        "return %2 : tensor<*xf32> }";
    tn_module *module = read_text(text);
    assert_true(tn_shape_equal(&module->graphs[0]->outputs[0]->shape, &TN_SHAPE_OF(2, 2)));
    tn_module_free(module);
    tn_bytes bytes = {(const uint8_t *)text, sizeof text - 1};
    const tn_shape *shape = &TN_SHAPE_OF(2, 6);
    assert_ok(tn_mlir_read(bytes, &(tn_mlir_read_options){&shape, 1}, &module, &err), &err);
    assert_true(tn_shape_equal(&module->graphs[0]->outputs[0]->shape, &TN_SHAPE_OF(10, 4)));
    tn_module_free(module);
    shape = &TN_SHAPE_OF(2, 5);
    assert_fails(tn_mlir_read(bytes, &(tn_mlir_read_options){&shape, 1}, &module, &err), &err,
                 TN_BAD_ARGUMENT, "cannot take the shape [2, 5]");
}

#define T "tensor<i32>"
#define BINARY " : (" T ", " T ") -> " T "\n"

/* count = 0; while (count < 20) count = count > x ? count + 2 * x : count + 1; total += count */
static const char control_flow[] =
    "tosa.variable @total = dense<100> : " T "\n"
    "func.func private @twice(%v: " T ") -> " T " { %0 = tosa.add %v, %v" BINARY //
    "  return %0 : " T " }\n"
    "func.func @main(%x: " T ") -> " T " {\n"
    "%zero = tosa.const values(dense<0> : " T ") : () -> " T "\n"
    "%one = tosa.const values(dense<1> : " T ") : () -> " T "\n"
    "%end = tosa.const values(dense<20> : " T ") : () -> " T "\n"
    "%step = call @twice(%x) : (" T ") -> " T "\n"
    "%r:1 = tosa.while_loop (%i = %zero) : (" T ") -> " T " {\n"
    "  %c = tosa.greater %end, %i : (" T ", " T ") -> tensor<i1>\n"
    "  tosa.yield %c : tensor<i1>\n"
    "} do { ^bb0(%i: " T "):\n"
    "  %c = tosa.greater %i, %x : (" T ", " T ") -> tensor<i1>\n"
    "  %n = tosa.cond_if %c : tensor<i1> -> " T " {\n"
    "    %s = tosa.add %i, %step" BINARY "tosa.yield %s : " T "\n"
    "  } else { %s = tosa.add %i, %one" BINARY "tosa.yield %s : " T " }\n"
    "  tosa.yield %n : " T " }\n"
    "%old = tosa.variable_read @total : " T "\n"
    "%new = tosa.add %old, %r#0" BINARY //
    "tosa.variable_write @total, %new : " T "\n"
    "%same = builtin.unrealized_conversion_cast %new : " T " to " T "\n"
    "%cast = tensor.cast %same : " T " to " T "\n"
    "return %cast : " T " }";

static void expect_totals(const tn_module *module)
{
    tn_interpreter *interpreter;
    assert_ok(tn_interpreter_create(module, NULL, &interpreter, &err), &err);
    for (int32_t run = 1, x = 3, total; run <= 2; run++) {
        assert_ok(tn_interpreter_run(interpreter, (const void *[]){&x}, (void *[]){&total}, &err),
                  &err);
        assert_int_equal(total, 100 + 22 * run);
    }
    tn_interpreter_free(interpreter);
}

TEST(regions_capture_values_and_survive_writing)
{
    tn_module *module = read_text(control_flow);
    expect_totals(module);
    for (int custom = 0; custom < 2; custom++) {
        tn_buffer text = {0};
        assert_ok(tn_mlir_write(module, &(tn_mlir_write_options){custom}, &text, &err), &err);
        tn_module *again = read_text(text.data);
        expect_totals(again);
        tn_module_free(again);
        tn_buffer_free(&text);
    }
    tn_module_free(module);
}

static void refuses_repeated(const char *start, const char *piece, const char *words)
{
    tn_buffer text = {0};
    tn_buffer_printf(&text, "%s", start);
    for (int i = 0; i < 5000; i++)
        tn_buffer_printf(&text, "%s", piece);
    refuses(text.data, TN_LIMIT, words);
    tn_buffer_free(&text);
}

TEST(nesting_and_inlining_are_bounded)
{
    refuses_repeated("", "module {", "nests");
    refuses_repeated("#a = ", "[{a = ", "nests");
    refuses_repeated("!a = ", "tensor<(", "nests");
    refuses_repeated("!a = tensor<", "1x", "rank");
    refuses("func.func @f() { call @f() : () -> ()\n return }", TN_LIMIT, "nest");
    tn_buffer text = {0};
    for (int i = 0; i < 60; i++)
        tn_buffer_printf(
            &text, "func.func @f%d() { call @f%d() : () -> () call @f%d() : () -> () return }", i,
            i + 1, i + 1);
    tn_buffer_printf(&text, "func.func @f60() { return }");
    refuses(text.data, TN_LIMIT, "too large");
    tn_buffer_free(&text);
}

static void survives(const char *text, size_t size)
{
    tn_module *module;
    if (read_bytes(text, size, &module) != TN_OK) {
        assert_memory_equal(err.message, "line ", 5);
        return;
    }
    tn_tosa_check(module, NULL, NULL, &err);
    tn_module_free(module);
}

TEST(damaged_text_never_crashes)
{
    const char *const samples[] = {annotated, control_flow,
                                   RETURNING("dense<[[1.5], [0x7F]]>", "tensor<2x1xf16>")};
    static const char noise[] = "%#@!^\"\\(){}<>[]:,=-?*x01 \n";
    test_random random = {4};
    for (size_t k = 0; k < TN_COUNT_OF(samples); k++) {
        char text[sizeof control_flow];
        size_t size = strlen(samples[k]);
        for (size_t at = 0; at < size; at++) {
            survives(samples[k], at);
            memcpy(text, samples[k], size);
            text[at] = noise[random_between(&random, 0, sizeof noise - 1)];
            survives(text, size);
        }
    }
}

TEST(any_allocation_may_fail)
{
    tn_module *module;
    uint64_t before = tn_allocation_count();
    assert_ok(read_bytes(control_flow, sizeof control_flow - 1, &module), &err);
    tn_module_free(module);
    for (uint64_t i = 1, count = tn_allocation_count() - before; i <= count; i++) {
        tn_fail_allocation(i);
        assert_int_equal(read_bytes(control_flow, sizeof control_flow - 1, &module), TN_NO_MEMORY);
    }
    tn_fail_allocation(0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_in_every_form),
        cmocka_unit_test(errors_give_line_and_column),
        cmocka_unit_test(other_files_are_sent_to_their_converters),
        cmocka_unit_test(attributes_as_each_release_spells_them),
        cmocka_unit_test(quantised_types_aliases_and_locations),
        cmocka_unit_test(open_sizes_follow_the_inputs),
        cmocka_unit_test(regions_capture_values_and_survive_writing),
        cmocka_unit_test(nesting_and_inlining_are_bounded),
        cmocka_unit_test(damaged_text_never_crashes),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

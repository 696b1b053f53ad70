#include "testing.h"

#include <stdlib.h>
#include <string.h>

#include "formats/flatbuffer_writer.h"

static tn_buffer sample_file(void)
{
    tn_fb_writer writer = {0};
    tn_fb_ref children[3];
    for (int i = 0; i < 3; i++) {
        tn_fb_draft child = {0};
        tn_fb_put_int(&child, 1, TN_FB_I16, -i, 0);
        children[i] = tn_fb_write_table(&writer, &child);
    }
    tn_fb_draft root = {0};
    tn_fb_put_ref(&root, 0, tn_fb_write_string(&writer, "name"));
    tn_fb_put_ref(&root, 1, tn_fb_write_refs(&writer, children, 3));
    tn_fb_put_ref(&root, 2, tn_fb_write_ints(&writer, TN_FB_I64, (int64_t[]){INT64_MIN, 7}, 2));
    tn_fb_put_ref(&root, 3, tn_fb_write_raw(&writer, TN_FB_U8, "abc", 3, 16));
    tn_fb_put_float(&root, 5, TN_FB_F32, 0.5, 0);
    tn_buffer file = {0};
    tn_error err;
    assert_ok(tn_fb_finish(&writer, tn_fb_write_table(&writer, &root), "TEST", &file, &err), &err);
    return file;
}

static bool reads_back(tn_fb_table root)
{
    tn_fb_vector children = tn_fb_list(root, 1, TN_FB_TABLE);
    bool same = strcmp(tn_fb_string(root, 0), "name") == 0 && children.count == 3;
    for (size_t i = 0; i < children.count; i++)
        same &= tn_fb_int(tn_fb_table_at(children, i), 1, TN_FB_I16, 0) == -(int64_t)i;
    tn_fb_vector raw = tn_fb_list(root, 3, TN_FB_U8);
    return same && tn_fb_int_at(tn_fb_list(root, 2, TN_FB_I64), 0) == INT64_MIN &&
           raw.at % 16 == 0 && tn_fb_int_at(raw, 2) == 'c' &&
           tn_fb_int(root, 4, TN_FB_I32, 9) == 9 && tn_fb_float(root, 5, TN_FB_F32, 0) == 0.5;
}

TEST(what_is_written_reads_back)
{
    tn_buffer file = sample_file();
    tn_fb_reader reader;
    tn_error err;
    assert_true(tn_fb_has_identifier(tn_buffer_bytes(&file), "TEST"));
    assert_true(reads_back(tn_fb_open(&reader, tn_buffer_bytes(&file), &err)));
    assert_ok(reader.status, &err);
    tn_buffer_free(&file);
}

TEST(a_truncated_file_is_refused_without_reading_past_it)
{
    tn_buffer file = sample_file();
    for (size_t size = 1; size + 8 < file.size; size++) {
        uint8_t *cut = memcpy(malloc(size), file.data, size);
        tn_fb_reader reader;
        tn_error err;
        assert_false(reads_back(tn_fb_open(&reader, (tn_bytes){cut, size}, &err)));
        assert_fails(reader.status, &err, TN_BAD_FILE, "truncated");
        free(cut);
    }
    tn_buffer_free(&file);
}

TEST(shared_children_cannot_multiply_the_work)
{
    tn_buffer file = sample_file();
    tn_fb_reader reader;
    tn_error err;
    tn_fb_table root = tn_fb_open(&reader, tn_buffer_bytes(&file), &err);
    for (int visit = 0; visit < 1000000; visit++)
        tn_fb_table_at(tn_fb_list(root, 1, TN_FB_TABLE), 0);
    assert_fails(reader.status, &err, TN_BAD_FILE, "many times over");
    tn_buffer_free(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_reads_back),
        cmocka_unit_test(a_truncated_file_is_refused_without_reading_past_it),
        cmocka_unit_test(shared_children_cannot_multiply_the_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

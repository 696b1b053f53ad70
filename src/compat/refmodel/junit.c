/* A batch's results in the JUnit XML that CI systems read. */
#include <string.h>

#include "compat/refmodel/refmodel.h"

#define REPORT_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite"

/* Names come from files and need not be UTF-8, so bytes outside ASCII are taken as Latin-1. */
static void append_attribute(tn_buffer *xml, const char *key, const char *text, size_t length)
{
    tn_buffer_printf(xml, " %s=\"", key);
    for (size_t i = 0; i < length; i++) {
        unsigned char letter = (unsigned char)text[i];
        if (letter < ' ')
            tn_buffer_append(xml, "?", 1);
        else if (letter > '~' || strchr("<>&\"", letter))
            tn_buffer_printf(xml, "&#%d;", letter);
        else
            tn_buffer_append(xml, &letter, 1);
    }
    tn_buffer_append(xml, "\"", 1);
}

static bool has_outcome(const tn_batch_case *test)
{
    return test->outcome <= TN_INVALID_MODEL;
}

static void append_case(tn_buffer *xml, const tn_batch_case *test)
{
    const char *slash = strrchr(test->name, '/'), *name = slash ? slash + 1 : test->name;
    const char *message = test->message ? test->message : "";
    const char *outcome = tn_outcome_name(test->outcome);
    tn_buffer_printf(xml, "    <testcase");
    append_attribute(xml, "classname", slash ? test->name : ".",
                     slash ? (size_t)(slash - test->name) : 1);
    append_attribute(xml, "name", name, strlen(name));
    tn_buffer_printf(xml, " time=\"%.6f\">\n      <properties>", test->seconds);
    tn_buffer_printf(xml, "<property name=\"outcome\" value=\"%s\"/>", outcome);
    if (*message) {
        tn_buffer_printf(xml, "<property name=\"reason\"");
        append_attribute(xml, "value", message, strlen(message));
        tn_buffer_printf(xml, "/>");
    }
    tn_buffer_printf(xml, "</properties>\n");
    if (test->outcome != test->expected) {
        tn_error line;
        tn_fail(&line, test->outcome, "%s, expected %s%s%s", outcome,
                tn_outcome_name(test->expected), *message ? ": " : "", message);
        tn_buffer_printf(xml, "      <%s", has_outcome(test) ? "failure" : "error");
        append_attribute(xml, "message", line.message, strlen(line.message));
        tn_buffer_printf(xml, "/>\n");
    }
    tn_buffer_printf(xml, "    </testcase>\n");
}

tn_status tn_batch_write_junit(const tn_batch *batch, const char *path, tn_error *err)
{
    size_t failures = 0, errors = 0;
    for (const tn_batch_case *test = batch->cases; test < batch->cases + batch->count; test++) {
        failures += has_outcome(test) && test->outcome != test->expected;
        errors += !has_outcome(test);
    }
    tn_buffer xml = {0};
    tn_buffer_printf(&xml, REPORT_START);
    append_attribute(&xml, "name", batch->root, strlen(batch->root));
    tn_buffer_printf(&xml, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"%.3f\">\n",
                     batch->count, failures, errors, batch->seconds);
    for (size_t i = 0; i < batch->count; i++)
        append_case(&xml, &batch->cases[i]);
    tn_buffer_printf(&xml, "  </testsuite>\n</testsuites>\n");
    tn_status status = tn_buffer_status(&xml, err);
    if (status == TN_OK)
        status = tn_file_write(path, (tn_bytes[]){tn_buffer_bytes(&xml)}, 1, err);
    tn_buffer_free(&xml);
    return status;
}

tn_file_owner tn_junit_owner_of(const char *path)
{
    return tn_file_owner_of(path, REPORT_START, strlen(REPORT_START));
}

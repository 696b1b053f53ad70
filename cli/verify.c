#include <limits.h>

#include "cli.h"
#include "compat/refmodel/compliance.h"

/* Those of Arm's tosa_verify. */
enum {
    EXIT_COMPLIANT,
    EXIT_NO_VERDICT,
    EXIT_NOT_COMPLIANT
};

static tn_status verify(const cli_args *args, bool *complies, tn_error *err)
{
    tn_compliance_request request = {.test_desc = cli_text(args, "test_desc"),
                                     .output_name = cli_text(args, "ofm_name"),
                                     .result_files = cli_text(args, "imp_result_file"),
                                     .reference_files = cli_text(args, "ref_result_file"),
                                     .bounds_files = cli_text(args, "bnd_result_file")};
    if (!request.test_desc || !request.result_files || !request.reference_files)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "verify needs --test_desc, --imp_result_file and --ref_result_file; see "
                       "`tenon verify --help`");
    return tn_check_compliance(&request, complies, err);
}

static int run(int argc, char **argv)
{
    tn_error err = {0};
    cli_args args;
    bool complies = false, has_verdict = false;
    tn_status status = cli_parse(&cli_verify, argc, argv, &args, &err);
    if (status == TN_OK && args.wants_help)
        cli_print_help(&cli_verify);
    else if (status == TN_OK)
        has_verdict = verify(&args, &complies, &err) == TN_OK;
    cli_args_free(&args);

    if (!complies && err.message[0])
        fprintf(stderr, "tenon: %s\n", err.message);
    if (!has_verdict)
        return EXIT_NO_VERDICT;
    puts(complies ? "Test results: Pass - compliant" : "Test results: Failure - non-compliant");
    return complies ? EXIT_COMPLIANT : EXIT_NOT_COMPLIANT;
}

const cli_command cli_verify = {
    .name = "verify",
    .summary = "Check a result by TOSA's precision rules, as Arm's tosa_verify does",
    .operands = "--test_desc FILE --imp_result_file FILE --ref_result_file FILE",
    .max_operands = INT_MAX, /* Arm's ignores them */
    .options =
        (const cli_option[]){
            {"test_desc", 0, "FILE", "The test's desc.json, whose compliance block has the rule"},
            {"ofm_name", 0, "NAME", "The output to check, if the test has several"},
            {"imp_result_file", 0, "FILE", "The result. For a block-scaled one: VALUES,SCALES"},
            {"ref_result_file", 0, "FILE", "What `refmodel --precise_mode 1` gave, likewise"},
            {"bnd_result_file", 0, "FILE", "The bounds that it wrote, if the rule has any"},
            {0},
        },
    .examples = "tenon refmodel --test_desc desc.json --precise_mode 1 --output_dir precise\n"
                "tenon verify --test_desc desc.json --imp_result_file mine.npy \\\n"
                "  --ref_result_file precise/out.npy --bnd_result_file precise/bounds_out.npy\n"
                "# Exit status: 0 compliant, 1 no verdict, 2 not compliant\n",
    .run_raw = run,
    .program_name = "tosa_verify",
};

#include "cli.h"
#include "jobs/verdict.h"

static void print_text(const tn_model *model, const tn_verdict *verdict)
{
    size_t violations = 0;
    for (size_t i = 0; i < verdict->finding_count; i++) {
        const tn_finding *finding = &verdict->findings[i];
        violations += finding->status != TN_OK && finding->status != TN_UNSUPPORTED;
        printf("%s: ", finding->status == TN_OK ? "note" : tn_verdict_name(finding->status));
        if (finding->origin.op_name)
            cli_print(stdout, "node %d (%s \"%s\"): ", finding->origin.index,
                      finding->origin.op_name, finding->origin.layer_name);
        cli_print(stdout, "%s [%s]\n", finding->message, finding->rule);
    }
    cli_print(stdout, "%s: %s", model->path, tn_verdict_name(verdict->status));
    if (violations)
        printf(", with %zu violation%s", violations, violations == 1 ? "" : "s");
    printf("\n");
    const tn_tosa_needs *needs = &verdict->needs;
    if (!verdict->has_needs)
        return;
    printf("needs: %s%s, level %s, %s%s%s\n", tn_spec_name(needs->spec) ? "TOSA " : "",
           tn_spec_name(needs->spec) ? tn_spec_name(needs->spec) : "Tenon's superset of TOSA",
           tn_level_name(needs->level), needs->features & TN_PROFILES ? "" : "either profile",
           needs->features && !(needs->features & TN_PROFILES) ? ", " : "",
           needs->features ? tn_tosa_features_text(needs->features).text : "");
}

static json_t *finding_json(const tn_finding *finding)
{
    const tn_origin *origin = &finding->origin;
    bool has_node = origin->op_name != NULL;
    /* clang-format off */
    return json_pack("{ss* so? so? so? ss so}",
        "status", finding->status == TN_OK ? NULL : tn_verdict_name(finding->status),
        "node", has_node ? json_integer(origin->index) : NULL,
        "operator", has_node ? tn_json_text(origin->op_name) : NULL,
        "name", has_node ? tn_json_text(origin->layer_name) : NULL,
        "rule", finding->rule,
        "message", tn_json_text(finding->message));
    /* clang-format on */
}

static json_t *verdict_json(const tn_verdict *verdict)
{
    json_t *violations = json_array(), *notes = json_array();
    for (size_t i = 0; i < verdict->finding_count; i++)
        json_array_append_new(verdict->findings[i].status == TN_OK ? notes : violations,
                              finding_json(&verdict->findings[i]));
    json_t *needs = verdict->has_needs ? tn_json_needs(&verdict->needs) : NULL;
    return json_pack("{ss so so so?}", "status", tn_verdict_name(verdict->status), "violations",
                     violations, "notes", notes, "needs", needs);
}

static tn_status check(const cli_args *args, tn_error *err)
{
    tn_check_options target;
    TN_TRY(tn_parse_target(cli_text(args, "level"), cli_words(args, "profile"), &target, err));
    tn_options options;
    tn_model *model;
    tn_verdict verdict = {0};
    tn_status status = cli_load_model(args, &options, &model, err);
    if (status == TN_OK)
        status = tn_model_judge(model, &options, &target, &verdict, err);
    else if (cli_flag(args, "json") && (status == TN_INVALID_MODEL || status == TN_UNPREDICTABLE))
        status = tn_verdict_add_error(&verdict, "structure", err);
    if (status == TN_OK && cli_flag(args, "json"))
        status = cli_print_json(verdict_json(&verdict), err);
    else if (status == TN_OK)
        print_text(model, &verdict);
    if (status == TN_OK) {
        status = verdict.status;
        err->message[0] = '\0';
    }
    tn_verdict_free(&verdict);
    tn_model_free(model);
    return status;
}

const cli_command cli_check = {
    .name = "check",
    .summary = "List a model's violations, and the TOSA profiles that it needs",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const cli_option[]){
            {"level", 0, "8k|none", "The TOSA level to hold the model to (default none)"},
            {"profile", 0, "LIST", "The profiles and extensions on offer (default all)"},
            CLI_JSON_OPTION,
            CLI_SHAPE_OPTION,
            {0},
        },
    .shared = CLI_MODEL_GROUPS,
    .examples = "tenon check model.tosa\n"
                "tenon check model.tflite --level 8k --profile pro-int,ext-doubleround\n",
    .run = check,
};

import operators_page

# No peer has a kernel for these.
NOT_COMPARED = {
    "INSTANCE_NORM",
    "GRU",
    "RMS_NORM",
    "ROPE",
    "ATTENTION",
    "CALL",
    "CUSTOM",
    "STABLEHLO_OR",
}


def test_the_page_is_current():
    assert operators_page.PAGE.read_text() == operators_page.current_page(), "run make docs"


def test_every_operator_that_runs_is_in_the_differential_test():
    groups, _ = operators_page.operator_groups()
    runs = {name for names in groups.values() for name in names}
    assert runs - operators_page.examples().keys() - NOT_COMPARED == set()

# What scripts/check, scripts/peers and scripts/bench share. Each is a `case` on its first word.
set -eu
cd "$(dirname "$0")/.."
export JOBS="${JOBS:-$(getconf _NPROCESSORS_ONLN)}"
what=${1:-}
[ $# -eq 0 ] || shift

# in_env ENVIRONMENT PROGRAM [WORD]...
in_env() {
    program=$(scripts/python-env "$1")/bin/$2
    shift 2
    "$program" "$@"
}

# The script's cases, with the comment beside each.
list_cases() {
    echo "WHAT is one of:" >&2
    awk -F '[)] # ' '/^[a-z-]+[)] # / { printf "  %-15s%s\n", $1, $2 }' "scripts/${0##*/}" >&2
    [ "$what" = help ] || exit 2
}

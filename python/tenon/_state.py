"""A streaming model's variables, on their way from one runner to another."""

from collections import Counter

from tenon import _native

# A variable's name, type and shape, and how many such came before it.
Key = tuple[str, str, tuple[int, ...], int]
State = dict[Key, bytes]


def _variables(runner: _native.Runner) -> dict[Key, tuple[int, bytes]]:
    seen: Counter[object] = Counter()
    found = {}
    for value_id, (fields, contents) in runner.variables() if runner.has_state() else ():
        kind = (fields["name"], fields["type"], fields["shape"])
        found[(*kind, seen[kind])] = (value_id, bytes(contents))
        seen[kind] += 1
    return found


def read_state(runner: _native.Runner) -> State:
    return {key: contents for key, (_, contents) in _variables(runner).items()}


def write_state(runner: _native.Runner, state: State) -> None:
    """Sets those variables that the runner has."""
    if state:
        variables = _variables(runner).items()
        runner.set_variables([(id_, state[key]) for key, (id_, _) in variables if key in state])

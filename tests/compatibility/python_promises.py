"""What the Python package promises: its public names, and how each may be called."""

import dataclasses
import enum
import importlib
import inspect
import pkgutil
import typing

import tenon
from small_networks import network

# Its names are pytest's hooks. Its promise is the option, which test_reference_model.py tries.
NOT_FOR_IMPORT = {"tenon.pytest_plugin"}
# Users get the other classes from functions.
CONSTRUCTED = {"tenon.Tensor", "tenon.lite.Interpreter"}
PROTOCOLS = {"__call__", "__enter__", "__exit__", "__getitem__", "__iter__", "__len__"}


def parameters(title, function):
    """One promise each, so that an optional one may be added."""
    signature = inspect.signature(function)
    required = []
    for place, (name, parameter) in enumerate(signature.parameters.items()):
        kind = parameter.kind
        if kind == parameter.VAR_KEYWORD:
            hint = typing.get_type_hints(function, localns={"Unpack": typing.Unpack}).get(name)
            known = filter(typing.is_typeddict, typing.get_args(hint))
            keys = [key for options in known for key in options.__annotations__]
            yield from (f"{title}({key}=)" for key in keys or ["**"])
            continue
        if kind == parameter.VAR_POSITIONAL:
            yield f"{title}(*) from place {place}"
            continue
        if kind != parameter.KEYWORD_ONLY:
            yield f"{title}({name}) at place {place}"
        if kind != parameter.POSITIONAL_ONLY:
            yield f"{title}({name}=)"
        if parameter.default is parameter.empty:
            required.append(name)
        else:
            yield f"{title}({name}) defaults to {parameter.default!r}"
    yield f"{title} requires ({', '.join(required)})"


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").partition(".")[0] == "tenon"


def class_promises(title, kind):
    for base in kind.__mro__[1:-1]:
        if issubclass(base, Exception) or (is_ours(base) and not base.__name__.startswith("_")):
            yield f"{title} is a {base.__name__}"
    if issubclass(kind, enum.Enum):
        yield from (f"{title}.{member.name} = {member.value}" for member in kind)
        return
    if dataclasses.is_dataclass(kind):
        yield from (f"{title}.{field.name}" for field in dataclasses.fields(kind))
    elif hasattr(kind, "_fields"):
        yield f"{title} is the tuple {kind._fields}"
    if title in CONSTRUCTED:
        yield from parameters(title, kind.__init__)
    for owner in filter(is_ours, kind.__mro__):
        for name in vars(owner):
            if not name.startswith("_") or name in PROTOCOLS:
                yield from thing_promises(f"{title}.{name}", getattr(kind, name))


def thing_promises(title, thing):
    yield title
    if inspect.isclass(thing):
        yield from class_promises(title, thing)
    elif inspect.isfunction(thing):
        yield from parameters(title, thing)


def public_modules():
    found = pkgutil.walk_packages(tenon.__path__, "tenon.")
    names = {"tenon"} | {module.name for module in found if "._" not in module.name}
    return map(importlib.import_module, names - NOT_FOR_IMPORT)


def promises():
    for module in public_modules():
        yield module.__name__
        own = [name for name, thing in vars(module).items() if is_ours(thing) and name[0] != "_"]
        for name in getattr(module, "__all__", own):
            yield from thing_promises(f"{module.__name__}.{name}", getattr(module, name))
    model = tenon.load(network().pack())
    yield from (f"tenon.Model.{name}" for name in vars(model) if not name.startswith("_"))

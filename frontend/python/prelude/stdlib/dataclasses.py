"""The `dataclasses` module. A dataclass has its fields' names in `__sorus_fields__`."""

from .. import Function, Value, core, meta, prim
from ..core import is_a
from ..language import ancestry, classes, errors, objects, protocols, texts


class FrozenInstanceError(AttributeError):
    pass


def field(*, default_factory: Function = None, **options: Value) -> Value:
    for name in options:
        if name != "default":
            core.unsupported("the argument '{0}' of field()", name)
    if default_factory is not None:
        return protocols.wrapped(protocols.as_factory, default_factory)
    return options["default"] if options else core.unbound()


def _default(cls: Value, name: str) -> Value:
    """A tuple of the default, or an empty one."""
    attribute = ancestry.inherited(ancestry.lineage(cls), name)
    if is_a(attribute, "unbound"):
        return ()
    return (attribute if protocols.made_by(attribute, protocols.as_factory) else objects.get(cls, name),)


def _fields(cls: Value) -> Value:
    """The names of the fields of a class and of the dataclasses that it derives from, each with its class."""
    names: Value = ()
    owners: Value = ()
    for each in ancestry.lineage(cls)[:0:-1] + (cls,):
        if each is not cls and not ancestry.declares(each, "__sorus_fields__"):
            continue
        for name in core.get(each, "__sorus_annotated__"):
            if name == "*":
                core.unsupported("a dataclass with InitVar or KW_ONLY")
            at = core.position(names, name)
            if at is None:
                names, owners = (*names, name), (*owners, each)
            else:
                owners = (*owners[:at], each, *owners[at + 1 :])
    return names, owners


def _check_defaults(cls: Value, names: Value, owners: Value) -> None:
    after_default = False
    for name, owner in zip(names, owners):
        default = ancestry.inherited(ancestry.lineage(owner), name)
        if after_default and is_a(default, "unbound"):
            errors.type_error("the field '{0}' of {1} has no default, but follows one that has", name, cls)
        after_default = not is_a(default, "unbound")
        if is_a(default, "list", "dict", "array"):
            prim.raise_("ValueError", "the default of the field '{0}' is mutable; use default_factory", name)


def _arguments(cls: Value, names: Value, default: Function, args: Value, kwargs: Value) -> Value:
    """A value for each field. For a position, `default` gives a tuple of its default, or an empty one."""
    if len(args) > len(names):
        errors.type_error("{0} takes {1} arguments but was given {2}", cls, len(names), len(args))
    for name in kwargs:
        if name not in names[len(args) :]:
            errors.type_error("{0} has no argument '{1}' that is still to be given", cls, name)

    def value(position: int) -> Value:
        if names[position] in kwargs:
            return kwargs[names[position]]
        found = default(position)
        if not found:
            errors.type_error("{0} is missing the argument '{1}'", cls, names[position])
        is_made = protocols.made_by(found[0], protocols.as_factory)
        return prim.tuple_getitem(found[0], 1)[0]() if is_made else found[0]

    return args + meta.map(value, tuple(range(len(args), len(names))))


def _init(plan: Value, self: Value, /, *args: Value, **kwargs: Value) -> None:
    names, owners, is_frozen, has_post_init = plan
    values = _arguments(type(self), names, lambda i: _default(owners[i], names[i]), args, kwargs)
    set_field = objects.assign if is_frozen else objects.put
    meta.map(lambda pair: set_field(self, pair[0], pair[1]), meta.zip(names, values))
    if has_post_init:
        self.__post_init__()


def _values(instance: Value, names: Value = None) -> Value:
    return meta.map(
        lambda name: objects.get(instance, name), instance.__sorus_fields__ if names is None else names
    )


def _describe(self: Value, title: str, names: Value) -> Value:
    fields = ", ".join(f"{name}={texts.field(getattr(self, name), 'r', '')}" for name in names)
    return f"{title}({fields})"


def _comparing(name: str, names: Value) -> Function:
    op = core.lookup("operator", name)
    return lambda a, b: op(_values(a, names), _values(b, names)) if type(a) is type(b) else NotImplemented


def _freezing(names: Value) -> Function:
    def set_attribute(self: Value, name: str, value: Value) -> None:
        if name in names or ancestry.declares(type(self), "__sorus_fields__"):
            prim.raise_("FrozenInstanceError", "cannot assign to the field '{0}'", name)
        objects.assign(self, name, value)

    return set_attribute


def _completed(cls: Value, init: bool, repr: bool, eq: bool, order: bool, frozen: bool) -> Value:
    """The class with the methods that a dataclass gets."""
    names, owners = _fields(cls)
    has_post_init = not is_a(ancestry.inherited(ancestry.lineage(cls), "__post_init__"), "unbound")
    plan = names, owners, frozen, has_post_init
    methods = {"__sorus_fields__": names}
    if init:
        methods["__init__"] = lambda self, /, *args, **kwargs: _init(plan, self, *args, **kwargs)
    if repr:
        methods["__repr__"] = lambda self: _describe(self, ancestry.qualified_name(type(self)), names)
    for name in (("eq",) if eq else ()) + (("lt", "le", "gt", "ge") if order else ()):
        methods[f"__{name}__"] = _comparing(name, names)
    if frozen:
        methods["__setattr__"] = _freezing(names)
    for name in methods:
        cls = cls if ancestry.declares(cls, name) else classes.extended(cls, name, methods[name])
    return cls


def dataclass(
    cls: Value = None,
    /,
    *,
    init: bool = True,
    repr: bool = True,
    eq: bool = True,
    order: bool = False,
    frozen: bool = False,
    slots: bool = False,
    **others: Value,
) -> Value:
    for name in others:
        core.unsupported("the argument '{0}' of dataclass()", name)
    if cls is None:
        return lambda later: dataclass(
            later, init=init, repr=repr, eq=eq, order=order, frozen=frozen, slots=slots
        )
    # The hook has been given the class as it was, which this does not change.
    if not is_a(ancestry.inherited(ancestry.lineage(cls)[1:], "__init_subclass__"), "unbound"):
        core.unsupported("a dataclass whose base defines __init_subclass__")
    names, owners = _fields(cls)
    if init:
        _check_defaults(cls, names, owners)
    cls = _completed(cls, init, repr, eq, order, frozen)
    return classes.with_slots(classes.extended(cls, "__slots__", names), names) if slots else cls


def replace(instance: Value, /, **changes: Value) -> Value:
    kept = {name: getattr(instance, name) for name in instance.__sorus_fields__ if name not in changes}
    return type(instance)(**changes, **kept)


def astuple(obj: Value, **options: Value) -> Value:
    errors.refuse_options("astuple", options, "tuple_factory")
    return tuple(astuple(x) if _is_dataclass(x) else texts.snapshot(x) for x in _values(obj))


def asdict(obj: Value, **options: Value) -> Value:
    errors.refuse_options("asdict", options, "dict_factory")
    pairs = zip(obj.__sorus_fields__, _values(obj))
    return {name: asdict(x) if _is_dataclass(x) else texts.snapshot(x) for name, x in pairs}


def _is_dataclass(x: Value) -> bool:
    return protocols.defines(x, "__sorus_fields__") and not protocols.defines(x, "_fields")

"""The `dataclasses` module."""

from . import Function, Value, core, is_a, objects, prim, python, texts


def _names(cls: Value) -> Value:
    """The fields of a class and of the dataclasses that it derives from."""
    names: Value = ()
    for each in objects.lineage(cls)[::-1]:
        if each is cls or objects.declares(each, "__fields__"):
            names += tuple(name for name in each.__annotations__ if name not in names)
    return names


def field(*, default_factory: Function = None, **options: Value) -> Value:
    for name in options:
        if name != "default":
            core.unsupported("the argument '{0}' of field()", name)
    if default_factory is not None:
        return objects.wrapped(objects.as_factory, default_factory)
    return options["default"] if options else core.unbound()


def fill(instance: Value, names: Value, args: Value, kwargs: Value) -> None:
    cls = type(instance)
    if len(args) > len(names):
        python.type_error("{0} takes {1} arguments but was given {2}", cls, len(names), len(args))
    for name in kwargs:
        if name not in names[len(args) :]:
            python.type_error("{0} has no argument '{1}' that is still to be given", cls, name)
    for position, name in enumerate(names):
        if position < len(args) or name in kwargs:
            value = args[position] if position < len(args) else kwargs[name]
        else:
            value = objects.inherited(objects.lineage(cls), name)
            if is_a(value, "unbound"):
                python.type_error("{0} is missing the argument '{1}'", cls, name)
            value = value(None, cls) if objects.made_by(value, objects.as_factory) else value
        objects.store(instance, name, value)


def _init(self: Value, /, *args: Value, **kwargs: Value) -> None:
    fill(self, self.__fields__, args, kwargs)
    if objects.defines(self, "__post_init__"):
        self.__post_init__()


def _values(instance: Value) -> Value:
    return tuple(getattr(instance, name) for name in instance.__fields__)


def describe(self: Value) -> Value:
    fields = ", ".join(f"{name}={texts.field(getattr(self, name), 'r', '')}" for name in self.__fields__)
    return f"{type(self).__name__}({fields})"


def _comparing(name: str) -> Function:
    op = core.lookup("operator", name)
    return lambda a, b: op(_values(a), _values(b)) if type(a) is type(b) else NotImplemented


def _refuse(self: Value, name: str, value: Value) -> None:
    prim.raise_("FrozenInstanceError", "cannot assign to the field '{0}'", name)


def dataclass(
    cls: Value = None, /, *, eq: bool = True, order: bool = False, frozen: bool = False, slots: bool = False
) -> Value:
    if cls is None:
        return lambda later: dataclass(later, eq=eq, order=order, frozen=frozen)
    methods = {"__fields__": _names(cls), "__init__": _init, "__repr__": describe}
    for name in (("eq",) if eq else ()) + (("lt", "le", "gt", "ge") if order else ()):
        methods[f"__{name}__"] = _comparing(name)
    if frozen:
        methods["__setattr__"] = _refuse
    for name in methods:
        cls = cls if objects.declares(cls, name) else objects.extended(cls, name, methods[name])
    return cls


def replace(instance: Value, /, **changes: Value) -> Value:
    return type(instance)(**{**dict(zip(instance.__fields__, _values(instance))), **changes})


def astuple(instance: Value) -> Value:
    return tuple(
        astuple(x) if objects.defines(x, "__fields__") else texts.snapshot(x) for x in _values(instance)
    )


def asdict(instance: Value) -> Value:
    pairs = zip(instance.__fields__, _values(instance))
    return {name: asdict(x) if objects.defines(x, "__fields__") else texts.snapshot(x) for name, x in pairs}

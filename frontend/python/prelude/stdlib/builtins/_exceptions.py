"""Python's own classes of exception."""

from . import Value, classes, core, exceptions


class BaseException:
    __sorus_exception__ = True

    def __init__(self, *args: Value) -> None:
        self.args = args

    def __str__(self) -> Value:
        return exceptions.describe(self, "s")

    def __repr__(self) -> Value:
        return f"{type(self).__name__}({', '.join(repr(each) for each in self.args)})"


def _derived(name: str, base: Value) -> Value:
    return core.make("class", name, classes.lineage(base))


Exception: Value = _derived("Exception", BaseException)
LookupError: Value = _derived("LookupError", Exception)


class KeyError(LookupError):  # type: ignore[misc]
    def __str__(self: Value) -> Value:
        return exceptions.describe(self, "r")


class OSError(Exception):  # type: ignore[misc]
    def __init__(self, *args: Value) -> None:
        if len(args) > 1:
            core.unsupported("an OSError with an error number")
        self.args = args


IOError = OSError
GeneratorExit = _derived("GeneratorExit", BaseException)
KeyboardInterrupt = _derived("KeyboardInterrupt", BaseException)
SystemExit = _derived("SystemExit", BaseException)
ArithmeticError = _derived("ArithmeticError", Exception)
AssertionError = _derived("AssertionError", Exception)
AttributeError = _derived("AttributeError", Exception)
BufferError = _derived("BufferError", Exception)
EOFError = _derived("EOFError", Exception)
ImportError = _derived("ImportError", Exception)
MemoryError = _derived("MemoryError", Exception)
NameError = _derived("NameError", Exception)
ReferenceError = _derived("ReferenceError", Exception)
RuntimeError = _derived("RuntimeError", Exception)
StopAsyncIteration = _derived("StopAsyncIteration", Exception)
StopIteration = _derived("StopIteration", Exception)
SyntaxError = _derived("SyntaxError", Exception)
SystemError = _derived("SystemError", Exception)
TypeError = _derived("TypeError", Exception)
ValueError = _derived("ValueError", Exception)
Warning = _derived("Warning", Exception)
BlockingIOError = _derived("BlockingIOError", OSError)
BytesWarning = _derived("BytesWarning", Warning)
ChildProcessError = _derived("ChildProcessError", OSError)
ConnectionError = _derived("ConnectionError", OSError)
DeprecationWarning = _derived("DeprecationWarning", Warning)
EncodingWarning = _derived("EncodingWarning", Warning)
FileExistsError = _derived("FileExistsError", OSError)
FileNotFoundError = _derived("FileNotFoundError", OSError)
FloatingPointError = _derived("FloatingPointError", ArithmeticError)
FutureWarning = _derived("FutureWarning", Warning)
ImportWarning = _derived("ImportWarning", Warning)
IndentationError = _derived("IndentationError", SyntaxError)
IndexError = _derived("IndexError", LookupError)
InterruptedError = _derived("InterruptedError", OSError)
IsADirectoryError = _derived("IsADirectoryError", OSError)
ModuleNotFoundError = _derived("ModuleNotFoundError", ImportError)
NotADirectoryError = _derived("NotADirectoryError", OSError)
NotImplementedError = _derived("NotImplementedError", RuntimeError)
OverflowError = _derived("OverflowError", ArithmeticError)
PendingDeprecationWarning = _derived("PendingDeprecationWarning", Warning)
PermissionError = _derived("PermissionError", OSError)
ProcessLookupError = _derived("ProcessLookupError", OSError)
RecursionError = _derived("RecursionError", RuntimeError)
ResourceWarning = _derived("ResourceWarning", Warning)
RuntimeWarning = _derived("RuntimeWarning", Warning)
SyntaxWarning = _derived("SyntaxWarning", Warning)
TimeoutError = _derived("TimeoutError", OSError)
UnboundLocalError = _derived("UnboundLocalError", NameError)
UnicodeError = _derived("UnicodeError", ValueError)
UnicodeWarning = _derived("UnicodeWarning", Warning)
UserWarning = _derived("UserWarning", Warning)
ZeroDivisionError = _derived("ZeroDivisionError", ArithmeticError)
BrokenPipeError = _derived("BrokenPipeError", ConnectionError)
ConnectionAbortedError = _derived("ConnectionAbortedError", ConnectionError)
ConnectionRefusedError = _derived("ConnectionRefusedError", ConnectionError)
ConnectionResetError = _derived("ConnectionResetError", ConnectionError)
TabError = _derived("TabError", IndentationError)

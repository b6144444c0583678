#!/usr/bin/env python3
"""Runs ARM code that calls back into Python. libkjit.so must be where the loader looks."""
import ctypes as c
from collections.abc import Sequence
from typing import Any

SOURCE = b"""
int is_bad(long long offset);

int good_blocks(long long size, int block)
{
	int count = 0;

	for (long long at = 0; at < size; at += block)
		count += !is_bad(at);
	return count;
}

int first(int *table) { return *table; }
"""
SIGNED = 1


class Value(c.Structure):
    """A kjit_value, with the one member of its union that is needed here."""

    _fields_ = (("kind", c.c_int), ("i", c.c_int64))


class KjitError(Exception):
    pass


Handle = c.c_void_p
Callback = c.CFUNCTYPE(c.c_int, c.c_void_p, Handle, c.POINTER(Value), c.c_size_t, c.POINTER(Value))

kjit = c.CDLL("libkjit.so")
kjit.kjit_builder_new.restype = Handle
kjit.kjit_report_text.restype = c.c_char_p


def attempt(function: Any, *arguments: object) -> None:
    """Calls a function whose last parameter is a report, and raises what that says."""
    report = Handle()
    status = function(*arguments, c.byref(report))
    text = kjit.kjit_report_text(report).decode()
    kjit.kjit_report_free(report)
    if status != 0:
        raise KjitError(text)


def call(module: Handle, name: str, arguments: Sequence[int]) -> int:
    values, result = (Value * len(arguments))(*(Value(SIGNED, n) for n in arguments)), Value()
    attempt(kjit.kjit_call, module, name.encode(), values, c.c_size_t(len(values)), c.byref(result))
    return int(result.i)


def is_bad(_data: int, _module: int, arguments: Any, _count: int, result: Any) -> int:
    result[0] = Value(SIGNED, arguments[0].i == 0x2000)
    return 0


def main() -> None:
    # The callback must outlive the module.
    callback, module = Callback(is_bad), Handle()
    builder = Handle(kjit.kjit_builder_new(b"armv7"))
    kjit.kjit_add_source(builder, b"flash.c", SOURCE)
    kjit.kjit_add_callback(builder, b"is_bad", callback, None)
    attempt(kjit.kjit_compile, builder, c.byref(module))
    kjit.kjit_builder_free(builder)

    print(call(module, "good_blocks", [0x8000, 0x1000]), "good blocks")
    try:
        call(module, "first", [0])
    except KjitError as error:
        print(error, end="")
    kjit.kjit_module_free(module)


if __name__ == "__main__":
    main()

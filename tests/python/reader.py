"""The recorder's Python readers, from the library that a script's first argument names."""

import ctypes
import sys


class Frame(ctypes.Structure):
    _fields_ = [("key", ctypes.c_uint64), ("code", ctypes.c_void_p), ("line", ctypes.c_int)]


class Names(ctypes.Structure):
    _fields_ = [("file", ctypes.c_char * 1024), ("function", ctypes.c_char * 256),
                ("scope", ctypes.c_char * 256)]


reader = ctypes.CDLL(sys.argv[1])
reader.gs_python_start.restype = ctypes.c_bool
reader.gs_python_capture.restype = ctypes.c_size_t
reader.gs_python_thread.restype = ctypes.c_void_p


def full_name(code):
    """With its scope, where the interpreter has that and the code has not been renamed."""
    qualified = getattr(code, "co_qualname", "")
    return qualified if qualified.endswith("." + code.co_name) else code.co_name


def start():
    problem = ctypes.c_char_p()
    return reader.gs_python_start(ctypes.byref(problem)), problem.value

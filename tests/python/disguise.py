"""Makes this interpreter look like another, and prints what the recorder has to say to that."""

import ctypes
import sys

from reader import Frame, reader, start

# As far as the recorder reads. What follows the table is the interpreter's live state.
words = {13: 71, 14: 81, 15: 93}[sys.version_info.minor]
table = (ctypes.c_uint64 * words).in_dll(ctypes.pythonapi, "_PyRuntime")
if sys.argv[2] == "no table":
    table[0] = 0
elif sys.argv[2] == "one more word":
    position = int(sys.argv[3])
    table[position + 1:] = table[position:-1]
else:
    ctypes.pythonapi.Py_GetVersion.restype = ctypes.c_void_p
    version = sys.argv[2].encode() + b" (main)\0"
    ctypes.memmove(ctypes.pythonapi.Py_GetVersion(), version, len(version))

is_readable, problem = start()
assert not is_readable
assert reader.gs_python_capture((Frame * 8)(), 8) == 0
assert reader.gs_python_thread() is None
assert not reader.count_collections() & 0xFF
print(problem.decode())

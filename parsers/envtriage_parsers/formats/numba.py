"""`numba -s`. Its package list is read as any other."""

from envtriage_parsers.formats import values
from envtriage_parsers.formats.layout import Layout
from envtriage_parsers.model import Role

find = Layout(
    "numba-sysinfo",
    anchor=r"^(?:Numba Version|CUDA Device Initialized) ?:",
    opening="__Time Stamp__",
    gap=40,
    keys={
        "Platform Name": values.system,
        "Libc Version": values.glibc,
        "Python Version": values.python,
        "Numba Version": values.package(),
        "llvmlite Version": values.package(),
        "NumPy Version": values.package(),
        "CUDA Device Initialized": values.gpu_access("numba"),
        "CUDA Driver Version": values.driver_max,
        "CUDA Runtime Version": values.version("cuda", Role.LOADED, owner="numba"),
    },
    rows={
        r"id \d+ b'": lambda entry: values.gpu(entry._replace(value=entry.value.split("'")[0])),
        "Compute Capability: ": values.gpu_capability,
    },
).find

"""Calls libvliw through ctypes: the best schedule of a small graph."""
import ctypes
import sys

VLIW_CYCLES, VLIW_OPTIMAL = 0, 2

vliw = ctypes.CDLL("libvliw.so.1")
vliw.vliw_job_new.restype = ctypes.c_void_p
vliw.vliw_get_figure.restype = ctypes.c_uint64

job = ctypes.c_void_p(vliw.vliw_job_new())
vliw.vliw_load_machine(job, b"dsp")
for name, op in (b"x", b"load"), (b"y", b"load"), (b"product", b"mul"):
    vliw.vliw_add_node(job, name, op)
for source in b"x", b"y":
    vliw.vliw_add_edge(job, source, b"product", -1, 0)

result = ctypes.c_void_p()
status = vliw.vliw_run(job, ctypes.byref(result))
if status == 0:
    cycles = vliw.vliw_get_figure(result, VLIW_CYCLES)
    print(cycles, "cycles,", "optimal" if vliw.vliw_get_figure(result, VLIW_OPTIMAL) else "open")
vliw.vliw_result_free(result)
vliw.vliw_job_free(job)
sys.exit(status)

"""The generator of tfc.capi, on kinds of declaration that the headers may gain."""

import types

import pytest

import tfc
from support.command import output_of
from tools.c_interface import read_interface
from tools.capi import render_module
from tools.jobs import BuildError

HEADER = """
#define TF_CAPI_EXPORT
#define LIMIT 3
typedef enum { FIRST, FIFTH = 4, SIXTH } Place;
typedef struct Table Table;
typedef double (*Scale)(const Table *, double);
struct Table {
  Scale scale;
  int (*unused)(int a, int b);
  int16_t factors[LIMIT];
};
TF_CAPI_EXPORT extern double apply(const Table *table, int num_values, const float *values, int nx, const int *x);
TF_CAPI_EXPORT extern Scale halver(void);
TF_CAPI_EXPORT extern int format(char *out, size_t size, const char *pattern, ...);
"""
SOURCE = """
double apply(const Table *table, int num_values, const float *values, int nx, const int *x) {
  return table->scale(table, values[num_values - 1] + x[nx - 1]);
}
static double halve(const Table *table, double value) { return value / 2; }
Scale halver(void) { return halve; }
int format(char *out, size_t size, const char *pattern, ...) {
  va_list values;
  va_start(values, pattern);
  return vsnprintf(out, size, pattern, values);
}
"""


def test_new_declarations_need_no_hand_work(tmp_path, monkeypatch):
    (tmp_path / "new.h").write_text(HEADER)
    includes = [f"-include{name}.h" for name in ("stdarg", "stdint", "stdio")]
    output_of("cc", "-xc", "-shared", "-fPIC", *includes, "-", "-o", tmp_path / "new.so", input=HEADER + SOURCE)
    monkeypatch.setattr(tfc, "get_library", lambda: str(tmp_path / "new.so"))
    c = types.ModuleType("new")
    exec(render_module(read_interface(tmp_path)), vars(c))

    assert (c.FIRST, c.SIXTH, c.LIMIT) == (0, 5, 3)
    table = c.Table(lambda table, value: table.factors[2] * value, factors=[1, 2, 3])
    assert c.apply(table, 1, [0.5], 2, [0, 1]) == 4.5
    with pytest.raises(ValueError, match="nx is 2, but x holds 1"):
        c.apply(table, 1, [0.5], 2, [0])
    assert c.halver()(None, 3) == 1.5
    out = bytearray(20)
    assert out[: c.format(out, 20, "%d %s %.1f", 7, "x", 0.5)] == b"7 x 0.5"


@pytest.mark.parametrize("declaration", ["extern int counter;", "TF_CAPI_EXPORT extern Unknown *make(void);"])
def test_unknown_declaration_is_refused(tmp_path, declaration):
    (tmp_path / "new.h").write_text(declaration)
    with pytest.raises(BuildError, match=r"counter|Unknown"):
        read_interface(tmp_path)

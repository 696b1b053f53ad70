"""Builds and decodes .tosa files slot by slot, with Google's flatbuffers package and no schema."""

import flatbuffers
import numpy as np
from flatbuffers import number_types
from flatbuffers.table import Table

SCALARS = {
    np.dtype(bool): "Bool",
    np.dtype(np.uint8): "Uint8",
    np.dtype(np.int32): "Int32",
    np.dtype(np.uint64): "Uint64",
    np.dtype(np.float32): "Float32",
}


def _add(builder, item):
    """A dict is a table by slot; a list holds tables or strings; an array holds numbers."""
    if isinstance(item, str):
        return builder.CreateString(item)
    if isinstance(item, np.ndarray):
        return builder.CreateNumpyVector(item.ravel())
    if isinstance(item, list):
        children = [_add(builder, child) for child in item]
        builder.StartVector(4, len(children), 4)
        for child in reversed(children):
            builder.PrependUOffsetTRelative(child)
        return builder.EndVector()
    is_child = (str, np.ndarray, list, dict)
    children = {slot: _add(builder, v) for slot, v in item.items() if isinstance(v, is_child)}
    builder.StartObject(max(item, default=-1) + 1)
    for slot, value in item.items():
        if slot in children:
            builder.PrependUOffsetTRelativeSlot(slot, children[slot], 0)
        else:
            scalar = np.int32(value) if type(value) is int else np.array(value)[()]
            getattr(builder, f"Prepend{SCALARS[scalar.dtype]}Slot")(slot, scalar.item(), None)
    return builder.EndObject()


def build(root, identifier=b"TOSA"):
    builder = flatbuffers.Builder()
    builder.Finish(_add(builder, root), identifier)
    return bytes(builder.Output())


class View:
    """A table of a file."""

    def __init__(self, data, position=None):
        self.table = Table(
            data, int.from_bytes(data[:4], "little") if position is None else position
        )

    def _at(self, slot):
        return self.table.Offset(4 + 2 * slot)

    def slots(self):
        return [slot for slot in range(16) if self._at(slot)]

    def number(self, slot, kind="Int32", default=0):
        flags = getattr(number_types, f"{kind}Flags")
        return self.table.Get(flags, self.table.Pos + self._at(slot)) if self._at(slot) else default

    def text(self, slot):
        return self.table.String(self.table.Pos + self._at(slot)).decode()

    def array(self, slot, kind="Int32"):
        if not self._at(slot):
            return np.zeros(0, kind.lower())
        return self.table.GetVectorAsNumpy(getattr(number_types, f"{kind}Flags"), self._at(slot))

    def child(self, slot):
        return View(self.table.Bytes, self.table.Indirect(self.table.Pos + self._at(slot)))

    def _items(self, slot):
        at = self._at(slot)
        return (
            [self.table.Vector(at) + 4 * i for i in range(self.table.VectorLen(at))] if at else []
        )

    def children(self, slot):
        return [View(self.table.Bytes, self.table.Indirect(at)) for at in self._items(slot)]

    def texts(self, slot):
        return [self.table.String(at).decode() for at in self._items(slot)]


def blocks(data):
    """A file's blocks, whether or not it has regions."""
    tables = View(data).children(1)
    return tables if 2 in tables[0].slots() else [b for r in tables for b in r.children(1)]

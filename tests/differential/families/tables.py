"""Hash tables and seeded random operators."""

import numpy as np
from tflite_builder import Subgraph, Tensor, options, tensor_type

from ..case import Case


def strings(graph: Subgraph, words: list[bytes], shape=None) -> Tensor:
    ends = 4 * (len(words) + 2) + np.cumsum([0, *map(len, words)])
    buffer = graph.model.buffer(np.int32([len(words), *ends]).tobytes() + b"".join(words))
    return graph.tensor("string", [len(words)] if shape is None else shape, buffer=buffer)


def table(graph: Subgraph, number: int, keys: str, values: str) -> Tensor:
    types = {"key_dtype": tensor_type(keys), "value_dtype": tensor_type(values)}
    settings = options("Hashtable", table_id=number, **types)
    return graph.op("HASHTABLE", [], graph.tensor("resource", [1]), settings)


def hashtable(c: Case) -> None:
    """TFLite's tables join integers and strings, so the converter chains two. Keys repeat."""

    def words(count):
        return [b"w\0%d" % number for number in c.random.integers(0, size, count)]

    size = c.pick(1, 2, 7, 40)
    ids = c.values("int64", [size], -size, size) << c.pick(0, 40)
    first, second = (1, "int64", "string"), (-2, "string", "int64")
    start = c.subgraph("start")
    start.op("HASHTABLE_IMPORT", [table(start, *first), ids, strings(start, words(size))], [])
    rows = c.values("int64", [size])
    start.op("HASHTABLE_IMPORT", [table(start, *second), strings(start, words(size)), rows], [])
    c.op("CALL_ONCE", [], [], options("CallOnce", init_subgraph_index=start.index))
    x = c.input("int64", c.shape(1, 2))
    c.feed(x, lambda: c.random.choice(ids, x.shape) + c.random.choice([0, 0, 1, -1], x.shape))
    otherwise = strings(c, [c.pick(b"", *words(1))], ())
    text = c.op("HASHTABLE_FIND", [table(c, *first), x, otherwise], c.tensor("string", x.shape))
    c.output(c.op("HASHTABLE_FIND", [table(c, *second), text, np.int64(-1)], c.like(x)))
    c.output(c.op("HASHTABLE_SIZE", [table(c, *first)], c.tensor("int64", [1])))


def hashtable_lookup(c: Case) -> None:
    keys = np.unique(c.values("int32", [c.integer(1, 30)], -20, 20))
    dtype = c.cycle("float32", "int32", "uint8", "int8")
    rows = c.operand(dtype, (len(keys), *c.shape(0, 2)), constant=c.chance())
    x = c.operand("int32", [c.integer(1, 12)], low=-21, high=21)
    results = [c.like(rows, x.shape + rows.shape[1:]), c.tensor("uint8", x.shape)]
    c.output(*c.op("HASHTABLE_LOOKUP", [x, keys, rows], results))


def seeds(c: Case):
    wide = c.integer(-(1 << 62), 1 << 62)
    return options("Random", seed=c.pick(0, 7, wide), seed2=c.pick(1, -5, wide // 3))


def random(name: str):
    def generate(c: Case) -> None:
        shape = c.shape(1, 3, 7)
        c.output(c.op(name, [list(shape)], c.tensor("float32", shape), seeds(c)))

    return generate


def multinomial(c: Case) -> None:
    logits, samples = c.operand("float32", c.shape(2, 2, 9)), c.integer(1, 21)
    for array in c.feeds[logits]:
        array[:, 1:][c.random.random(array[:, 1:].shape) < 0.2] = c.pick(-np.inf, np.inf, np.nan)
    y = c.tensor(c.cycle("int32", "int64"), (logits.shape[0], samples))
    c.output(c.op("MULTINOMIAL", [logits, samples], y, seeds(c)))


FAMILIES = {
    "hashtable": hashtable,
    "hashtable_lookup": hashtable_lookup,
    "random_uniform": random("RANDOM_UNIFORM"),
    "random_standard_normal": random("RANDOM_STANDARD_NORMAL"),
    "multinomial": multinomial,
}

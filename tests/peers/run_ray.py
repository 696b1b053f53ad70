"""run_ray.py FOLDER EXAMPLE: takes pictures.npy through the example, into scores.npy."""

import fcntl
import runpy
import socket
import struct
import sys
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.parquet
import ray

SIOCSIFFLAGS, IFF_UP = 0x8914, 1

folder, example = Path(sys.argv[1]), sys.argv[2]
if "--own-network" in sys.argv:
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))

pictures = np.load(folder / "pictures.npy")
(folder / "data").mkdir()
for part, rows in enumerate(np.array_split(np.arange(len(pictures)), 4)):
    column = pyarrow.FixedShapeTensorArray.from_numpy_ndarray(pictures[rows])
    table = pyarrow.table({"row": rows, "picture": column})
    pyarrow.parquet.write_table(table, folder / f"data/{part}.parquet")

sys.argv = [example, *(str(folder / name) for name in ("model.tflite", "data", "results"))]
runpy.run_path(example, run_name="__main__")
results = ray.data.read_parquet(str(folder / "results")).take_all()
np.save(folder / "scores.npy", [row["scores"] for row in sorted(results, key=lambda r: r["row"])])
print("nodes at", *(node["NodeManagerAddress"] for node in ray.nodes()))
ray.shutdown()

"""Builds examples/firmware for a Cortex-M core, and runs it on QEMU."""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FIRMWARE = Path(__file__).resolve().parent.parent / "examples" / "firmware"
WARNINGS = ("-Wall", "-Wextra", "-Wshadow", "-Werror")
SOFT_FLOAT = re.compile(r"__aeabi_(c?[fdh]\w+|u?[il]2[fd])|__\w+[sd]f\d?|__fix\w+")


@dataclass(frozen=True)
class Core:
    name: str
    flags: str
    board: str


# QEMU's other M0-like board accepts unaligned loads, which a real M0 does not.
M0 = Core(
    "M0",
    "-mcpu=cortex-m0",
    "microbit -global nrf51-soc.flash-size=524288 -global nrf51-soc.sram-size=131072",
)
M4_PLAIN = Core("M4, plain C", "-mcpu=cortex-m4 -DTN_PLAIN_C", "mps2-an386")
M4 = Core("M4, DSP", "-mcpu=cortex-m4", "mps2-an386")
# With -mfloat-abi=soft, GCC silently leaves Helium out.
M55 = Core("M55, Helium", "-mcpu=cortex-m55 -mfloat-abi=hard", "mps3-an547")
CORES = (M0, M4_PLAIN, M4, M55)


@dataclass
class Inference:
    output: bytes
    instructions: int
    ram: int  # the arena, all other static data, and the stack
    stack: int
    flash: int
    soft_float: list[str]


def call(*words: object, folder: Path | None = None) -> str:
    """What the command printed, on either stream."""
    done = subprocess.run(
        [str(word) for word in words],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    if done.returncode:
        raise RuntimeError(f"{words[0]} ended with status {done.returncode}:\n{done.stdout}")
    return done.stdout


def build(core: Core, sources: Sequence[Path], image: Path, *more: str) -> None:
    call(
        *("arm-none-eabi-gcc", "-O2", "-mthumb", *core.flags.split(), *WARNINGS, *more),
        *("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", "-nostartfiles"),
        *("-T", FIRMWARE / "board.ld", FIRMWARE / "board.c", *sources, "-o", image),
    )


def emulate(core: Core, image: Path) -> str:
    return call(
        *("qemu-system-arm", "-M", *core.board.split(), "-nographic", "-semihosting"),
        *("-icount", "shift=0", "-kernel", image),
        folder=image.parent,
    )


def infer(core: Core, emitted: Path, input_bytes: bytes) -> Inference:
    """`emitted` holds what `tenon emit-c --name model` wrote."""
    image = emitted / "firmware.elf"
    build(core, [FIRMWARE / "main.c", *sorted(emitted.glob("*.c"))], image, f"-I{emitted}")
    (emitted / "input.bin").write_bytes(input_bytes)
    said = dict(line.split() for line in emulate(core, image).splitlines())
    text, data, bss = map(int, call("arm-none-eabi-size", image).splitlines()[1].split()[:3])
    symbols = call("arm-none-eabi-nm", "--format=just-symbols", image).split()
    return Inference(
        output=bytes.fromhex(said["output"]),
        instructions=int(said["instructions"]),
        ram=data + bss + int(said["stack"]),
        stack=int(said["stack"]),
        flash=text + data,
        soft_float=[name for name in symbols if SOFT_FLOAT.fullmatch(name)],
    )

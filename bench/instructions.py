"""Counts the instructions that AArch64 executes for each multiply-add of some int8 layers.

QEMU logs each block of code as it translates it, and each time that it runs one. A run that only
packs the weights is subtracted from one that also computes the layer.
"""

import re
import subprocess
import sys

CPUS = {"neon": "cortex-a53", "dotprod": "cortex-a76", "i8mm": "max"}
LAYERS = {
    "1x1, 14x14, 384 to 96": "1x1 14 384 96",
    "1x1, 28x28, 32 to 192": "1x1 28 32 192",
    "3x3, 16x16, 32 to 32": "3x3 16 32 32",
    "3x3, 32x32, 3 to 16": "3x3 32 3 16",
    "Depthwise 3x3, 28x28, 96": "depthwise 28 96 96",
    "Fully connected, 640 to 128": "1x1 1 640 128",
}
INSTRUCTION = re.compile(r"0x([0-9a-f]+):")
EXECUTION = re.compile(r"Trace \d+: \S+ \[[0-9a-f]+/([0-9a-f]+)/")


def executed(log: str) -> int:
    lengths: dict[int, int] = {}
    start, total = None, 0
    for line in log.splitlines():
        if line.startswith("IN:"):
            start = None
        elif found := INSTRUCTION.match(line):
            if start is None:
                start = int(found[1], 16)
                lengths[start] = 0
            lengths[start] += 1
        elif found := EXECUTION.match(line):
            total += lengths[int(found[1], 16)]
    return total


def measure(program: str, cpu: str, layer: str) -> str:
    command = ["qemu-aarch64", "-cpu", cpu, "-d", "in_asm,exec,nochain", program, *layer.split()]
    idle, busy = (
        subprocess.run([*command, runs], capture_output=True, text=True, check=True)
        for runs in "01"
    )
    kernel, multiply_adds = busy.stdout.split()
    ratio = (executed(busy.stderr) - executed(idle.stderr)) / int(multiply_adds)
    return f"{ratio:.3f}" + (" (Winograd)" if kernel.startswith("winograd") else "")


def main(program: str) -> None:
    print("| Layer |", " | ".join(f"`{name}`" for name in CPUS), "|")
    print("|---" * (len(CPUS) + 1) + "|")
    for title, layer in LAYERS.items():
        figures = (measure(program, cpu, layer) for cpu in CPUS.values())
        print(f"| {title} |", " | ".join(figures), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])

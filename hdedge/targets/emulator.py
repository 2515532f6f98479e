"""A bare core under Unicorn: runs the probe, and counts instructions and stack."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Timer
from typing import Any

import unicorn
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv

from hdedge.errors import TargetError
from hdedge.targets.toolchain import Image

_FLASH, _RAM, _BUFFERS = 0x10000000, 0x30000000, 0x60000000  # the first two as in bare.ld
TRACE = 0x70000000
"""A profiling build writes each stage's position here as that stage begins."""
_STACK_BYTES = 1 << 16
_PAINT = b"\xc3"
_PATIENCE = 1800  # seconds; the rows of a check are chosen to take about one minute


@dataclass(frozen=True)
class Architecture:
    unicorn: tuple[int, int]
    arguments: tuple[int, int, int]
    stack: int
    link: int
    counter: int
    thumb: int
    is_wide: Callable[[int], bool]
    """Whether the instruction that starts with this halfword has two."""


_ARM = Architecture(
    # Without UC_MODE_MCLASS the model decides, so an M0 really lacks division and unaligned loads.
    (unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB),
    (arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R1, arm.UC_ARM_REG_R2),
    *(arm.UC_ARM_REG_SP, arm.UC_ARM_REG_LR, arm.UC_ARM_REG_PC),
    thumb=1,
    is_wide=lambda half: half >= 0xE800,
)
_RISCV = Architecture(
    (unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32),
    (riscv.UC_RISCV_REG_A0, riscv.UC_RISCV_REG_A1, riscv.UC_RISCV_REG_A2),
    *(riscv.UC_RISCV_REG_SP, riscv.UC_RISCV_REG_RA, riscv.UC_RISCV_REG_PC),
    thumb=0,
    is_wide=lambda half: half & 3 == 3,
)

MODELS = {
    "cortex-m0": (_ARM, arm.UC_CPU_ARM_CORTEX_M0),
    "cortex-m4": (_ARM, arm.UC_CPU_ARM_CORTEX_M4),
    "cortex-m33": (_ARM, arm.UC_CPU_ARM_CORTEX_M33),
    "rv32imc": (_RISCV, riscv.UC_CPU_RISCV32_SIFIVE_E31),
}


@dataclass(frozen=True)
class Cost:
    by_stage: Counter[int]
    """Instructions. Only a profiling build has any past stage 0."""
    stack_bytes: int


class Emulator:
    def __init__(self, core: str, image: Image, buffer_bytes: int) -> None:
        """`buffer_bytes` is room for any one request, and as much again is kept for its response."""
        self._arch, model = MODELS[core]
        self.image = image
        self._cpu: Any = unicorn.Uc(*self._arch.unicorn)
        self._cpu.ctl_set_cpu_model(model)
        self._response = _BUFFERS + _pages(buffer_bytes)
        self._cpu.mem_map(_FLASH, _pages(image.flash_bytes), unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC)
        self._exit = _FLASH + _pages(image.flash_bytes) - 4
        writable = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        self._cpu.mem_map(_RAM - _STACK_BYTES, _STACK_BYTES + _pages(image.ram_bytes), writable)
        self._cpu.mem_map(_BUFFERS, 2 * _pages(buffer_bytes), writable)
        self._cpu.mmio_map(TRACE, 4096, None, None, self._enter_stage, None)
        for address, content in image.sections.items():
            self._cpu.mem_write(address, content)

    def exchange(self, requests: Sequence[bytes]) -> list[bytes]:
        watchdog = Timer(_PATIENCE, self._cpu.emu_stop)
        watchdog.start()
        try:
            return [self._call(request) for request in requests]
        finally:
            watchdog.cancel()

    def _call(self, request: bytes) -> bytes:
        cpu, arch = self._cpu, self._arch
        cpu.mem_write(_BUFFERS, request)
        registers = (*arch.arguments, arch.stack, arch.link)
        for register, value in zip(
            registers, (_BUFFERS, len(request), self._response, _RAM, self._exit | arch.thumb), strict=True
        ):
            cpu.reg_write(register, value)
        try:
            cpu.emu_start(self.image.symbols["probe_call"][0], self._exit)
        except unicorn.UcError as error:
            raise TargetError(f"the core faulted at {cpu.reg_read(arch.counter):#x}: {error}") from None
        if cpu.reg_read(arch.counter) != self._exit:
            raise TargetError(f"the core did not finish in {_PATIENCE} s")
        return bytes(cpu.mem_read(self._response, cpu.reg_read(arch.arguments[0])))

    def measure(self, request: bytes, entry: str) -> tuple[bytes, Cost]:
        """Run a request, and count what happens from the probe's call of `entry` to the return."""
        cpu, start = self._cpu, self.image.symbols[entry][0] & ~1
        probe, probe_size = self.image.symbols["probe_call"]
        blocks: Counter[tuple[int, int, int]] = Counter()
        inside, stack_top, self._stage = False, _RAM, 0

        def enter_block(_cpu: object, address: int, size: int, _data: object) -> None:
            nonlocal inside, stack_top
            if address == start and not inside:
                inside, stack_top = True, cpu.reg_read(self._arch.stack)
            elif 0 <= address - (probe & ~1) < probe_size:
                inside = False
            if inside:
                blocks[self._stage, address, size] += 1

        cpu.mem_write(_RAM - _STACK_BYTES, _PAINT * _STACK_BYTES)
        hook = cpu.hook_add(unicorn.UC_HOOK_BLOCK, enter_block)
        cpu.ctl_flush_tb()  # blocks that were translated without the hook would not call it
        [response] = self.exchange([request])
        cpu.hook_del(hook)
        deepest = _RAM - len(cpu.mem_read(_RAM - _STACK_BYTES, _STACK_BYTES).lstrip(_PAINT))
        by_stage: Counter[int] = Counter()
        for (stage, *block), times in blocks.items():
            by_stage[stage] += times * self._count(*block)
        return response, Cost(by_stage, max(0, stack_top - deepest))

    def _enter_stage(self, _cpu: object, _offset: int, _size: int, stage: int, _data: object) -> None:
        self._stage = stage

    def _count(self, address: int, size: int) -> int:
        halves, at, count = memoryview(self._cpu.mem_read(address, size)).cast("H"), 0, 0
        while at < len(halves):
            at, count = at + 1 + self._arch.is_wide(halves[at]), count + 1
        return count


def _pages(size: int) -> int:
    """Whole pages, with some to spare."""
    return (size // 4096 + 2) * 4096

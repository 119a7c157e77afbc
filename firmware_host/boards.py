"""The machines that exported C can run on, and the tools that each needs."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from kws.errors import KwsError

RIG = Path(__file__).parent / "rig"
_WARNINGS = ("-Wall", "-Wextra", "-Wpedantic", "-Wdouble-promotion")


@dataclass(frozen=True)
class Toolchain:
    """Debian's cross compiler, libc and emulator for one architecture."""

    prefix: str  # of the tools' names
    packages: str
    emulator: str
    emulator_package: str
    libc: str  # the option that chooses it, with semihosting
    rig: tuple[str, ...]  # its own part of the rig, and of the start-up code
    layout: tuple[str, ...]  # the linker's options, given {flash}, {ram} and {rig}


_ARM = Toolchain(
    prefix="arm-none-eabi-",
    packages="gcc-arm-none-eabi libnewlib-arm-none-eabi",
    emulator="qemu-system-arm",
    emulator_package="qemu-system-arm",
    libc="--specs=rdimon.specs",
    rig=(f"{RIG}/cortex_m.c",),
    layout=("-Wl,--defsym=FLASH_AT={flash},--defsym=RAM_AT={ram}", "-T{rig}/cortex_m.ld"),
)
_RISC_V = Toolchain(
    prefix="riscv64-unknown-elf-",
    packages="gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf",
    emulator="qemu-system-riscv32",
    emulator_package="qemu-system-misc",
    libc="--specs=picolibc.specs",
    rig=(f"{RIG}/riscv.c", "--crt0=semihost", "--oslib=semihost"),
    layout=(
        "-Wl,--defsym=__flash={flash},--defsym=__ram={ram}",
        "-Wl,--defsym=__flash_size=16M,--defsym=__ram_size=16M",
    ),
)
_PACKAGES = {"cc": "gcc"}
for _tools in (_ARM, _RISC_V):
    _PACKAGES |= {_tools.prefix + name: _tools.packages for name in ("gcc", "size")}
    _PACKAGES[_tools.emulator] = _tools.emulator_package


@dataclass(frozen=True)
class Board:
    flags: tuple[str, ...] = ()
    machine: str | None = None  # QEMU's; the host has none
    ram_at: int = 0  # where a Cortex-M looks for its vectors
    flash_at: int = 0x00100000
    tools: Toolchain = _ARM

    @property
    def compiler(self) -> list[str]:
        start = [f"{self.tools.prefix}gcc", self.tools.libc] if self.machine else ["cc"]
        sections = ("-ffunction-sections", "-fdata-sections")
        return [*start, "-std=c99", "-O2", *_WARNINGS, *sections, *self.flags]

    @property
    def rig(self) -> tuple[str, ...]:
        return self.tools.rig if self.machine else (f"{RIG}/host.c",)

    @property
    def layout(self) -> list[str]:
        places = {"flash": self.flash_at, "ram": self.ram_at, "rig": RIG}
        return [option.format(**places) for option in self.tools.layout if self.machine]

    def check_libc(self, folder: Path) -> None:
        """Debian's cross compilers can be installed without one."""
        if self.machine:
            failure = f"its libc is not installed (sudo apt install {self.tools.packages})"
            run_tool([*self.compiler, "-E", "-xc", "-"], folder, failure)

    def command(self, program: str, mode: str) -> list[str]:
        if not self.machine:
            return [program, mode]
        return [
            *(self.tools.emulator, "-machine", self.machine, "-kernel", program),
            *("-nic", "none", "-display", "none", "-serial", "none", "-monitor", "none"),
            *("-chardev", "stdio,id=console", "-icount", "shift=0,sleep=off"),
            *("-semihosting-config", f"enable=on,target=native,chardev=console,arg=rig,arg={mode}"),
        ]


def _cortex(core: str, fpu: str | None = None) -> tuple[str, ...]:
    floats = ("-mfloat-abi=hard", f"-mfpu={fpu}") if fpu else ("-mfloat-abi=soft",)
    return "-mthumb", f"-mcpu=cortex-{core}", *floats


BOARDS = {
    "host": Board(),
    "cortex-m0plus": Board(_cortex("m0plus"), "mps2-an385"),  # its code, on an M3
    "cortex-m3": Board(_cortex("m3"), "mps2-an385"),
    "cortex-m4": Board(_cortex("m4", "fpv4-sp-d16"), "mps2-an386"),
    "cortex-m7": Board(_cortex("m7", "fpv5-d16"), "mps2-an500"),
    "cortex-m33": Board(_cortex("m33", "fpv5-sp-d16"), "mps2-an505", 0x10000000, 0x10100000),
    "cortex-m55": Board(_cortex("m55", "auto"), "mps3-an547", flash_at=0x01000000),
    "rv32imc": Board(  # the ESP32-C3's instruction set
        ("-march=rv32imc", "-mabi=ilp32"), "virt,firmware=none", 0x81000000, 0x80000000, _RISC_V
    ),
}


def board_named(name: str) -> Board:
    if name not in BOARDS:
        raise KwsError(f"there is no board {name!r}: use {', '.join(BOARDS)}")
    return BOARDS[name]


def run_tool(command: list[str], folder: Path, failure: str) -> str:
    """The tool's standard output. If it fails, the error is `failure` and the tool's own words."""
    tool = command[0]
    if tool in _PACKAGES and not shutil.which(tool):
        raise KwsError(f"{tool} is not installed: sudo apt install {_PACKAGES[tool]}")
    done = subprocess.run(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        lines = [line for line in done.stderr.splitlines() if "warning:" not in line]
        errors = [line for line in lines if "error" in line.lower()] or lines[-1:]
        raise KwsError(f"{failure}: {errors[0] if errors else f'status {done.returncode}'}")
    return done.stdout

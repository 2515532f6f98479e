"""The tables and plots of docs/performance.md, from what performance.py measured."""

import re
from collections.abc import Iterable
from pathlib import Path

from training_common import Figures

DOCS = Path(__file__).parents[1] / "docs"
CORES = {"cortex-m0": "M0", "cortex-m4": "M4", "mps3-an547": "M55", "rv32imc": "rv32imc"}

# Quoted, not measured here: instructions on each of CORES, at the commit and flags that the page states.
CMSIS_NN = {
    "scene": ("MLP 294-64-6", (123_000, 40_400, 4_300, 106_000)),
    "yeast": ("MLP 103-64-14", (53_600, 18_900, 2_500, 43_500)),
    "bibtex": ("MLP 1836-128-159", (1_568_000, 494_000, 43_500, 1_381_000)),
    "convhd": ("the three convolutions", (138_000_000, 56_000_000, 13_100_000, 99_000_000)),
}
CMSIS_NN_LINEAR = (11_500, 3_800, 630, 9_800)

WORK = {"scene": "scene", "yeast": "yeast", "bibtex": "bibtex, top 5", "convhd": "ConvHD 1-8-4-1"}
OURS = ("hdedge", "hdedge avx2")
RANKERS = {
    "hdedge": "hdedge",
    "hdedge avx2": "hdedge, AVX2",
    "napkinxc": "napkinXC",
    "omikuji": "Omikuji",
    "fasttext": "fastText",
}
RACES = (
    ("scene one row", "scene, one row a call", "mlp", "scikit-learn, MLP-64"),
    ("scene one row", "scene, one row a call", "logistic", "scikit-learn, logistic regression"),
    ("scene batch", "scene, a batch", "mlp", "scikit-learn, MLP-64"),
    ("scene batch", "scene, a batch", "logistic", "scikit-learn, logistic regression"),
    ("paper centroids", "The paper's encoder and centroids, D=10,000, a batch", "torchhd", "torchhd"),
    ("paper convhd", "The paper's ConvHD block, 1-128-64-1", "onnxruntime", "onnxruntime on our graph"),
)


def short(number: float | None) -> str:
    if number is None:
        return ""
    unit, size = next(
        (unit, size) for unit, size in (("M", 1e6), ("k", 1e3), ("", 1)) if number >= size or size == 1
    )
    return f"{number / size:.3g}{unit}"


def kib(size: int) -> str:
    return f"{size / 1024:.1f} KiB"


def micros(time: float | None) -> str:
    return "" if time is None else f"{time:,.0f}" if time >= 100 else f"{time:.3g}"


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    header = list(header)
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


def counts(results: Figures, work: str, compiler: str = "clang", key: str = "") -> list[int]:
    key = key or ("instructions_top_5" if work == "bibtex" else "instructions")
    return [results[f"device {work}"][f"{core} {compiler}"][key] for core in CORES]


def instruction_rows(results: Figures) -> Iterable[list[str]]:
    for work, (network, theirs) in CMSIS_NN.items():
        pairs = zip(counts(results, work), theirs, strict=True)
        yield [WORK[work], "hdedge", *(f"**{short(ours)}** ({peer / ours:.1f}x)" for ours, peer in pairs)]
        yield ["", "hdedge, GCC", *map(short, counts(results, work, "gcc"))]
        if work in ("scene", "yeast"):
            yield [
                "",
                "hdedge, from raw floats",
                *map(short, counts(results, work, key="instructions_from_raw")),
            ]
        yield ["", f"CMSIS-NN, {network}", *map(short, theirs)]


def model_rows(results: Figures) -> Iterable[list[object]]:
    for work, title in WORK.items():
        model = results[f"device {work}"]
        sizes = (kib(model["cortex-m4 clang"][key]) for key in ("flash_bytes", "ram_bytes"))
        metric, key = ("P@1", "p_at_1") if work == "bibtex" else ("micro-F1", "micro_f1")
        yield [title, model["dim"], f"{metric} {model[key]:.1f}", kib(model["model_bytes"]), *sizes]


def rival_rows(results: Figures) -> Iterable[list[str]]:
    titles = {
        "device scene": "hdedge, D=64",
        "emlearn mlp": "emlearn, float MLP-64",
        "emlearn forest": "emlearn, 30 trees of depth 10",
    }
    for part, title in titles.items():
        m0, m4 = (results[part][f"{core} gcc"] for core in ("cortex-m0", "cortex-m4"))
        yield [
            title,
            f"{results[part]['micro_f1']:.1f}",
            short(m0["instructions"]),
            short(m4["instructions"]),
            kib(m4["flash_bytes"]),
        ]
    yield [
        "CMSIS-NN, linear (quoted)",
        "68.8 in float",
        *map(short, CMSIS_NN_LINEAR[:2]),
        "1.8 KB of weights",
    ]


def our_times(run: Figures, peer: str) -> list[str]:
    return [f"{micros(run[key])} ({run[peer] / run[key]:.1f}x)" if key in run else "" for key in OURS]


def top_fives(results: Figures) -> dict[str, Figures]:
    return {part.removeprefix("top 5 "): run for part, run in results.items() if part.startswith("top 5 ")}


def top_five_rows(results: Figures) -> Iterable[list[object]]:
    for name, run in top_fives(results).items():
        peers = (micros(run.get(key)) for key in RANKERS if key not in OURS)
        yield [name, run["dim"], f"{run['p_at_1']:.1f}", *our_times(run, "napkinxc"), *peers]


def race_rows(results: Figures) -> Iterable[list[str]]:
    for part, work, peer, title in RACES:
        yield [work, *our_times(results[part], peer), micros(results[part][peer]), title]


def sections(results: Figures) -> dict[str, str]:
    uno, cores = results["device yeast"]["arduino-uno gcc"], results["all cores"]
    clang, gcc = (results["device scene"][f"cortex-m4 {name}"]["compiler"] for name in ("clang", "gcc"))
    return {
        "compilers": f"The default compiler is zig's {clang}. GCC is version {gcc.split()[-2]}.",
        "instructions": table(["Work", "", *CORES.values()], instruction_rows(results)),
        "models": table(
            ["Model", "D", "Test split", "Constants", "Flash on M4", "RAM on M4"], model_rows(results)
        ),
        "uno": (
            f"On an Arduino Uno in simavr, which does count cycles, yeast takes {short(uno['cycles'])} "
            f"cycles ({uno['cycles'] / 16e3:.1f} ms at 16 MHz),\n"
            f"{kib(uno['flash_bytes'])} of flash and {uno['ram_bytes']} bytes of RAM."
        ),
        "rivals": table(["scene, with GCC", "micro-F1", "M0", "M4", "Flash on M4"], rival_rows(results)),
        "machine": f"Processor: {cores['machine']}, {cores['cores']} cores. Kernels: `{cores['kernel']}`.",
        "top five": table(["Top 5", "D", "P@1", *RANKERS.values()], top_five_rows(results)),
        "races": table(["Work", *(RANKERS[key] for key in OURS), "Peer", ""], race_rows(results)),
        "cores": (
            f"A batch uses all cores. By the wall clock, delicious's top 5 is "
            f"{cores['one thread'] / cores['all cores']:.1f} times as fast on {cores['cores']} as on one."
        ),
    }


def plot(name: str, unit: str, panels: dict[str, dict[str, float]]) -> None:
    """A panel of bars for each job, each with its own linear scale."""
    import matplotlib
    from matplotlib.figure import Figure

    lines = (len(panels) + 1) // 2
    figure = Figure(figsize=(8, 1.8 * lines), layout="constrained")
    for place, (title, bars) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(lines, 2, place)
        colours = ["#1f6feb" if label.startswith("hdedge") else "#a0a7b0" for label in bars]
        drawn = axes.barh(list(bars), list(bars.values()), color=colours, height=0.65)
        axes.bar_label(drawn, [short(value) for value in bars.values()], padding=3)
        axes.set(xticks=[], xlim=(0, 1.2 * max(bars.values())))
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.supxlabel(f"{unit}; shorter is faster", fontsize=10)
    (DOCS / "images").mkdir(exist_ok=True)
    with matplotlib.rc_context(
        {"svg.hashsalt": name, "svg.fonttype": "none"}
    ):  # the same figures, the same bytes
        figure.savefig(DOCS / "images" / f"{name}.svg", metadata={"Date": None})


def write_page(results: Figures) -> None:
    """Replace what stands between each `<!-- name -->` and the next `<!-- end -->`."""
    page, new = DOCS / "performance.md", sections(results)
    marked = re.compile(r"<!-- (?!end)([a-z ]+) -->.*?<!-- end -->", re.DOTALL)
    page.write_text(
        marked.sub(lambda old: f"<!-- {old[1]} -->\n{new[old[1]]}\n<!-- end -->", page.read_text())
    )

    on_m4 = {
        WORK[work]: {"hdedge": counts(results, work)[1], "CMSIS-NN": theirs[1]}
        for work, (_, theirs) in CMSIS_NN.items()
    }
    plot("instructions", "Instructions a row on a Cortex-M4", on_m4)
    runs = top_fives(results)
    times = {name: {RANKERS[key]: run[key] for key in RANKERS if key in run} for name, run in runs.items()}
    plot("top-five", "Microseconds a row for the top 5, from Python on one thread", times)

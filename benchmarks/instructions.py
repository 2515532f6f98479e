"""Instructions, flash and RAM on emulated cores, for hdedge and emlearn. performance.py runs it."""

from contextlib import chdir
from functools import partial
from importlib.resources import files
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import emlearn
import numpy as np
from accuracy import PEERS
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.preprocessing import StandardScaler
from speed_common import description, trained_model
from training_common import Figures, splits

from hdedge.backends.bundle import write_bundle
from hdedge.backends.c.compiler import run_tool
from hdedge.targets.catalog import TARGETS
from hdedge.targets.emulator import Emulator
from hdedge.targets.rows import rows_for, spread
from hdedge.targets.target import Tools
from hdedge.targets.toolchain import CORES, core_cc, read_image

ARM_GCC, RISCV_GCC = "arm-none-eabi-gcc", "riscv64-unknown-elf-gcc"
GCC = {"cortex-m0": ARM_GCC, "cortex-m4": ARM_GCC, "mps3-an547": ARM_GCC, "rv32imc": RISCV_GCC}
FIT_AN_UNO = ("yeast",)
PEER_ROWS = 32
PEER_FLAGS = {"cortex-m0": [], "cortex-m4": ["-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]}

# The emulator counts from `probe_call`'s call of a function to its return.
PEER_PROGRAM = """
#include <stddef.h>
#include "peer.h"
int *__errno(void) { static int number; return &number; }
__attribute__((noipa)) void run_peer(const void *row, int32_t *answer) { %s }
size_t probe_call(const uint8_t *request, size_t length, int32_t *response) {
    run_peer(request, response);
    return 4;
}
"""
MLP_CALL = """
    float chances[%d];
    eml_net_regress(&peer, row, %d, chances, sizeof chances / 4);
    *answer = 0;
    for (size_t i = 0; i < sizeof chances / 4; i++) { *answer |= (chances[i] > 0.5f) << i; }
"""


def ours(name: str, models: Path) -> Figures:
    model, test = trained_model(name, models)
    rows, figures = rows_for(model.integer, test.features, made_up=False), description(model, test)
    with TemporaryDirectory() as scratch:
        bundle = write_bundle(model.integer, Path(scratch), "model", ["c"])
        for target, gcc in GCC.items():
            for compiler, cc in (("clang", None), ("gcc", gcc)):
                figures[f"{target} {compiler}"] = TARGETS[target].measure(bundle, rows, Tools(cc=cc))
        if name in FIT_AN_UNO:
            figures["arduino-uno gcc"] = TARGETS["arduino-uno"].measure(bundle, rows, Tools())
    return figures


def peer_emulator(core: str, header: str, call: str, row_bytes: int) -> Emulator:
    """emlearn's C, built with GCC as the quoted baselines were."""
    with TemporaryDirectory() as scratch:
        source, program = Path(scratch, "peer.c"), Path(scratch, "peer.elf")
        source.with_suffix(".h").write_text(header)
        source.write_text(PEER_PROGRAM % call)
        layout = "-T", files("hdedge.export") / "c" / "bare.ld", "-Wl,--entry=probe_call", "-o", program
        command = [*core_cc(CORES[core], ARM_GCC), *PEER_FLAGS[core], f"-I{emlearn.includedir}", source]
        run_tool([*command, "-lm", "-lc", "-lgcc", *layout])
        return Emulator(core, read_image(program), row_bytes)


def emlearn_header(peer: object, **options: str) -> str:
    with TemporaryDirectory() as scratch, chdir(scratch):  # it builds programs in the current folder
        return emlearn.convert(peer, **options).save(name="peer")


def emlearn_peer(kind: str, models: Path) -> Figures:
    """On scene, from inputs that are scaled already."""
    train, test = splits("scene")
    scaler, Y = StandardScaler().fit(train.features), train.labels.toarray()
    X, rows = (scaler.transform(part.features).astype(np.float32) for part in (train, test))
    if kind == "mlp":
        peer = clone(PEERS["mlp"]).set_params(random_state=0).fit(X, Y)
        header = emlearn_header(peer, method="loadable", return_type="regressor")
        call = MLP_CALL % (Y.shape[1], X.shape[1])
        sets = np.arange(2 ** Y.shape[1])[:, None] >> np.arange(Y.shape[1]) & 1
    else:
        # emlearn's forests have one output, and take integers: so the classes are the label sets.
        sets, classes = np.unique(Y, axis=0, return_inverse=True)
        X, rows = (np.rint(1000 * part).clip(-32767, 32767).astype(np.int16) for part in (X, rows))
        peer = RandomForestClassifier(30, max_depth=10, random_state=0).fit(X, classes)
        header, call = emlearn_header(peer, method="inline"), f"*answer = peer_predict(row, {X.shape[1]});"

    figures = {}
    for core in PEER_FLAGS:
        emulator = peer_emulator(core, header, call, rows[0].nbytes)
        costs = [
            emulator.measure(rows[row].tobytes(), "run_peer")[1]
            for row in spread(np.arange(len(rows)), PEER_ROWS)
        ]
        instructions = round(mean(cost.by_stage.total() for cost in costs))
        figures[f"{core} gcc"] = {"instructions": instructions, "flash_bytes": emulator.image.flash_bytes}
    # Accuracy is that of the C, on the last core.
    answers = np.frombuffer(b"".join(emulator.exchange([row.tobytes() for row in rows])), "<i4")
    return {"micro_f1": 100 * f1_score(test.labels.toarray(), sets[answers], average="micro")} | figures


PARTS = {
    **{f"device {name}": partial(ours, name) for name in ("scene", "yeast", "bibtex", "convhd")},
    **{f"emlearn {kind}": partial(emlearn_peer, kind) for kind in ("mlp", "forest")},
}

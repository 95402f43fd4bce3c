"""`./dev fuzz`: libFuzzer on each of the project's own parsers."""

import os
import shutil
from functools import partial

from lab import build, paths, steps

CORPUS = paths.CHECKOUT / "tests/fuzz/corpus"
PARSERS = sorted(folder.name for folder in CORPUS.iterdir())


def _fuzz(parser: str, seconds: int) -> None:
    """What it has learnt stays in the cache. What breaks the parser becomes a test."""
    learnt = paths.CACHE / "fuzzing" / parser
    learnt.mkdir(parents=True, exist_ok=True)
    limits = (f"-max_total_time={seconds}", "-timeout=10", "-max_len=8192")
    symbolizer = shutil.which("llvm-symbolizer-19") or ""
    with steps.step(f"Fuzz {parser}"):
        steps.run(
            *(build.FUZZING.folder / "bin/fuzz", *limits, f"-artifact_prefix={CORPUS / parser}/"),
            *(learnt, CORPUS / parser),
            env={"OVENBIRD_FUZZ_PARSER": parser, "ASAN_SYMBOLIZER_PATH": symbolizer},
        )
    print(f"{parser}: {steps.tail(paths.LOGS / f'fuzz-{parser}.log', 1)}", flush=True)


def run(names: list[str], seconds: int) -> None:
    if unknown := [name for name in names if name not in PARSERS]:
        raise steps.Failure(f"there is no parser {unknown[0]}; choose from {', '.join(PARSERS)}")
    build.build("fuzz", tree=build.FUZZING)
    chosen, cores = names or PARSERS, len(os.sched_getaffinity(0))
    for start in range(0, len(chosen), cores):
        steps.parallel(*(partial(_fuzz, name, seconds) for name in chosen[start : start + cores]))

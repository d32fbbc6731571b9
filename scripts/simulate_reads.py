"""Makes a tiny genome and paired reads of it, for following docs/guides/pipeline.md without data of your own."""

import argparse
import random
from pathlib import Path

GENOME = "".join(random.Random(1).choices("ACGT", k=2000))
OPPOSITE = str.maketrans("ACGT", "TGCA")


def mutated(position: int) -> str:
    return GENOME[: position - 1] + GENOME[position - 1].translate(OPPOSITE) + GENOME[position:]


def write_reads(folder: Path, name: str, genome: str) -> None:
    pieces = [genome[start : start + 300] for start in range(0, 1700, 7)]
    mates = [piece[:80] for piece in pieces], [piece[-80:].translate(OPPOSITE)[::-1] for piece in pieces]
    for mate, reads in enumerate(mates, 1):
        text = "".join(f"@{name}.{number}\n{read}\n+\n{'I' * 80}\n" for number, read in enumerate(reads))
        (folder / f"{name}_{mate}.fq").write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("lanes", nargs="+", metavar="NAME[:POSITION]", help="with the position of a mutation")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    if not (given.folder / "genome.fa").exists():  # A new modification time would rerun the whole pipeline.
        (given.folder / "genome.fa").write_text(f">chr1\n{GENOME}\n")
    for lane in given.lanes:
        name, _, position = lane.partition(":")
        write_reads(given.folder, name, mutated(int(position)) if position else GENOME)


if __name__ == "__main__":
    main()

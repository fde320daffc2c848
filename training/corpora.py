"""Lay out every file of the index, from its public repository: python -m training.corpora CLONES CORPORA"""

import argparse
import csv
import io
import json
import lzma
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from lipwright.media.files import write_files

INDEX = Path(__file__).with_name("index.tsv.xz")
MANIFEST = ("path", "speaker", "language", "transcript")
IN_PLACE = "="  # the index's column `text` has this and the words, or else the hash and kind of a list of transcripts
Row = dict[str, str]


def read_table(text: str) -> list[Row]:
    return list(csv.DictReader(io.StringIO(text), delimiter="\t", quoting=csv.QUOTE_NONE))


def read_index(path: Path) -> list[Row]:
    return read_table(lzma.decompress(path.read_bytes()).decode())


def read_manifest(folder: Path) -> list[Row]:
    return read_table((folder / "manifest.tsv").read_text("utf-8"))


# Each corpus keeps its transcripts in its own way. These give pairs of a recording's name and its words.
TRANSCRIPTS = {
    "txt": lambda text: (line.split(maxsplit=1) for line in text.splitlines() if len(line.split()) > 1),
    "tsv": lambda text: ((row["path"], row["sentence"]) for row in read_table(text) if row["sentence"]),
    "csv": lambda text: ((row["filename"], row["text"]) for row in csv.DictReader(io.StringIO(text))),
    "json": lambda text: ((clip["file"], clip["transcription"]) for clip in json.loads(text)),
}


def clone(clones: Path, repository: str) -> Path:
    """The repository's git directory, in or below CLONES/OWNER+NAME. It is cloned if it is not there."""
    folder = clones / repository.replace("/", "+")
    if not folder.exists():
        subprocess.run(["git", "clone", "--bare", f"https://github.com/{repository}.git", folder], check=True)
    return next(head.parent for head in folder.rglob("HEAD") if (head.parent / "objects").is_dir())


def blobs(git_directory: Path, hashes: Iterable[str]) -> Iterator[bytes]:
    """Git finds a file by the hash of its content, so a changed repository cannot give another in its place."""
    command = ["git", "--git-dir", git_directory, "cat-file", "--batch"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as git:
        for blob in hashes:
            git.stdin.write(f"{blob}\n".encode())
            git.stdin.flush()
            _, kind, *size = git.stdout.readline().split()
            if kind != b"blob":
                raise SystemExit(f"{git_directory} lacks the file {blob}. Put a whole clone there, or edit the index.")
            yield git.stdout.read(int(size[0]) + 1)[:-1]


def lay_out_repository(git_directory: Path, rows: list[Row], corpora: Path) -> list[Row]:
    """Writes the recordings that are not there yet, and gives the rows with their transcripts."""
    missing = [(path, row["blob"]) for row in rows if not (path := corpora / row["corpus"] / row["path"]).exists()]
    for (path, _), content in zip(missing, blobs(git_directory, (blob for _, blob in missing)), strict=True):
        write_files({path: content})
    lists = [name.split(".") for name in sorted({row["text"] for row in rows}) if name and name[0] != IN_PLACE]
    said = {
        (f"{blob}.{kind}", PurePosixPath(name).stem): " ".join(words.split())
        for (blob, kind), content in zip(lists, blobs(git_directory, (blob for blob, _ in lists)), strict=True)
        for name, words in TRANSCRIPTS[kind](content.decode("utf-8-sig"))
    }

    def transcript(row: Row) -> str:
        is_listed = row["text"] and row["text"][0] != IN_PLACE
        return said[row["text"], PurePosixPath(row["path"]).stem] if is_listed else row["text"][1:]

    return [row | {"transcript": transcript(row)} for row in rows]


def lay_out(index: list[Row], clones: Path, corpora: Path) -> None:
    by_repository, by_corpus = defaultdict(list), defaultdict(list)
    for row in index:
        by_repository[row["repository"]].append(row)
    for repository, rows in by_repository.items():
        for row in lay_out_repository(clone(clones, repository), rows, corpora):
            by_corpus[row["corpus"]].append("\t".join(row[column] for column in MANIFEST))
    for corpus, lines in by_corpus.items():
        write_files({corpora / corpus / "manifest.tsv": "\n".join(["\t".join(MANIFEST), *sorted(lines), ""]).encode()})
        print(f"{corpus}: {len(lines)} files")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help="holds the repositories; those that it lacks are cloned (5 GB)")
    parser.add_argument("corpora", type=Path, help="gets a folder for each corpus (4 GB)")
    parser.add_argument("--index", type=Path, default=INDEX)
    options = parser.parse_args()
    lay_out(read_index(options.index), options.clones, options.corpora)

"""Hands jobs to vulkan-run, here or on another machine.

To judge any test script on a machine that has only vulkan-run and Python:

    SPIRVANE_RECORD=FOLDER SCRIPT...    runs as usual, and keeps each job and binary in FOLDER
    python3 FOLDER/vulkan_jobs.py       there: answers them all, into FOLDER/answers.gz
    SPIRVANE_REPLAY=FOLDER SCRIPT...    here again: takes its answers from that file

A job is known by its content, so several scripts can share a folder, in any order.
"""

import functools
import gzip
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

WORDS_WITH_NO_BUFFER = ("push:", "same:", "subgroup:", "vulkan:", "extension:", "feature:")


def answer_lines(jobs, validate=False, folder=None):
    """vulkan-run's line for each job. After a driver crashes, it goes on from the next job."""
    lines = []
    while len(lines) < len(jobs):
        text = "".join(f"{job}\n" for job in jobs[len(lines) :])
        command = ["vulkan-run"] + ["--validate"] * validate
        done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, cwd=folder)
        lines += done.stdout.split("\n")[:-1]
        if len(lines) < len(jobs):
            lines.append(f"error: vulkan-run ended with status {done.returncode}")
    return lines


def digest(content):
    return hashlib.sha256(content).hexdigest()[:24]


def portable(job):
    """The job's key, the job with its binary named by content, and that binary."""
    path, rest = job.split(" ", 1)
    binary = Path(path).read_bytes()
    job = f"{digest(binary)}.spv {rest}"
    return digest(job.encode()), job, binary


def record(jobs, folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(__file__, folder)
    for key, job, binary in map(portable, jobs):
        (folder / job.split(" ", 1)[0]).write_bytes(binary)
        (folder / f"{key}.job").write_bytes(gzip.compress(job.encode()))


@functools.cache
def recorded_answers(folder):
    lines = gzip.decompress(Path(folder, "answers.gz").read_bytes()).decode().splitlines()
    return dict(line.split(" ", 1) for line in lines)


def attempt(jobs, validate=False):
    """For each job, the bytes of its buffers afterwards, or a string that says why it failed."""
    jobs = list(jobs)
    if folder := os.environ.get("SPIRVANE_RECORD"):
        record(jobs, Path(folder))
    if folder := os.environ.get("SPIRVANE_REPLAY"):
        answers = recorded_answers(folder)
        lines = [answers.get(portable(job)[0], "error: it was not recorded") for job in jobs]
    else:
        lines = answer_lines(jobs, validate)

    def buffers(job, line):
        has_any = any(not word.startswith(WORDS_WITH_NO_BUFFER) for word in job.split()[5:])
        return [bytes.fromhex(content) for content in line.split(" ")] if has_any else []

    pairs = zip(jobs, lines, strict=True)
    return [line if line.startswith("error: ") else buffers(job, line) for job, line in pairs]


def run(jobs):
    """For each job, the bytes of its buffers afterwards. Raises if any job fails."""
    answers = attempt(jobs)
    for answer in answers:
        if isinstance(answer, str):
            raise subprocess.CalledProcessError(1, f"vulkan-run: {answer}")
    return answers


def answer_folder(folder):
    files = sorted(folder.glob("*.job"))
    jobs = [gzip.decompress(file.read_bytes()).decode() for file in files]

    def device(number):
        return [word for word in jobs[number].split() if word.startswith(WORDS_WITH_NO_BUFFER[3:])]

    # A device is slow to open, so the jobs that ask for the same one go together.
    order = sorted(range(len(jobs)), key=device)
    lines = answer_lines([jobs[number] for number in order], folder=folder)
    text = "".join(f"{files[n].stem} {line}\n" for n, line in zip(order, lines, strict=True))
    (folder / "answers.gz").write_bytes(gzip.compress(text.encode()))
    print(f"{sum(not line.startswith('error: ') for line in lines)} of {len(jobs)} jobs ran")


if __name__ == "__main__":
    answer_folder(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)

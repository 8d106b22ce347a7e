"""Slips as PDF, printed by a browser that the machine has."""

import io
import math
import os
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import pypdf
import pypdfium2
from pypdf.generic import NameObject

from tasks.core.errors import StorageError, TallyflowError
from tasks.core.messages import Message
from tasks.scores.reports.slips.files import SlipFile, SlipPages

SETTING = "TALLYFLOW_BROWSER"
"""A variable and not a flag, since a flag may come in somebody else's settings file."""
PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "microsoft-edge", "msedge", "chrome")
WINDOWS_HOMES = ("ProgramFiles(x86)", "ProgramFiles", "LocalAppData")
WINDOWS_PROGRAMS = ("Microsoft/Edge/Application/msedge.exe", "Google/Chrome/Application/chrome.exe")
MAC_PROGRAMS = ("Google Chrome", "Microsoft Edge", "Chromium")
HEADLESS = ("--headless", "--disable-gpu", "--no-first-run", "--disable-extensions", "--disable-breakpad")
OFFLINE = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")
PRINTING = ("--no-pdf-header-footer", "--disable-pdf-tagging")
BROWSERS_AT_ONCE = 2
FEWEST_PER_JOB, SLIPS_PER_JOB = 40, 120
PATIENCE, PATIENCE_PER_SLIP, PATIENCE_AFTER_EXIT, PATIENCE_TO_CLOSE, PAUSE = 60, 1, 20, 2, 0.05
"""In seconds."""
LEAST_FREE_BYTES = 1 << 20
FONT_OR_ZERO = re.compile(rb"(/\w+) [\d.]+ Tf|<(\w*00\w*)> Tj")
"""In a page's drawing: the choice of a font, or glyphs of which one may be number 0."""


def pdfs(
    pages: SlipPages, files: Sequence[SlipFile], scratch: Path, progress: Callable[[int, int], None]
) -> Generator[tuple[str, bytes]]:
    """Each PDF's name and content. Starting a print costs as much as 30 pages, so small files are printed together."""
    printer, jobs = Printer(find_browsers(), scratch), _jobs(files)

    def printed(job: Sequence[SlipFile]) -> bytes:
        students = [student for file in job for student in file.students]
        return printer.print(pages.page(job[0] if len(job) == 1 else SlipFile("", students)), len(students))

    done, total = 0, sum(len(file.students) for file in files)
    progress(done, total)
    pool = ThreadPoolExecutor(BROWSERS_AT_ONCE)
    try:
        for job, content in zip(jobs, pool.map(printed, jobs), strict=True):
            yield from _divided(content, job, pages)
            done += sum(len(file.students) for file in job)
            progress(done, total)
    finally:
        printer.stopped.set()
        pool.shutdown(cancel_futures=True)


def _jobs(files: Sequence[SlipFile]) -> list[list[SlipFile]]:
    """Prints of about one size, as many for each browser."""
    total = sum(len(file.students) for file in files)
    rounds = math.ceil(total / (BROWSERS_AT_ONCE * SLIPS_PER_JOB))
    enough = max(total / (BROWSERS_AT_ONCE * rounds), FEWEST_PER_JOB)
    jobs: list[list[SlipFile]] = []
    slips = SLIPS_PER_JOB
    for file in files:
        if slips >= enough or slips + len(file.students) > SLIPS_PER_JOB:
            jobs.append([])
            slips = 0
        jobs[-1].append(file)
        slips += len(file.students)
    return jobs


def find_browsers() -> list[str]:
    """The one that the variable names, or else all that are installed."""
    if chosen := os.environ.get(SETTING):
        if not (found := shutil.which(chosen)):
            raise TallyflowError("{setting} is {program}, which is no program.", setting=SETTING, program=chosen)
        return [found]
    places = [f"{os.environ[home]}/{path}" for home in WINDOWS_HOMES if home in os.environ for path in WINDOWS_PROGRAMS]
    places += [f"/Applications/{name}.app/Contents/MacOS/{name}" for name in MAC_PROGRAMS]
    browsers = {os.path.realpath(found): found for found in map(shutil.which, [*PROGRAMS, *places]) if found}
    if not browsers:
        raise TallyflowError(
            "PDFs need Edge, Chrome or Chromium, and none was found. Install one, or name its program in {setting}. "
            "The slips are written as HTML, which any browser prints.",
            setting=SETTING,
        )
    return list(browsers.values())


class _BrowserFailed(TallyflowError):
    pass


class Printer:
    """Prints pages with the first browser that works."""

    def __init__(self, browsers: Sequence[str], scratch: Path) -> None:
        self._browsers, self._scratch = browsers, scratch
        self._failures: dict[str, Message] = {}
        self.stopped = threading.Event()
        """Once it is set, every browser is ended."""

    def print(self, page: bytes, slips: int) -> bytes:
        for browser in self._browsers:
            if browser not in self._failures and not self.stopped.is_set():
                folder = Path(mkdtemp(dir=self._scratch)).absolute()
                try:
                    return self._print_with(browser, page, folder, PATIENCE + PATIENCE_PER_SLIP * slips)
                except _BrowserFailed as failure:
                    if shutil.disk_usage(folder).free < LEAST_FREE_BYTES:
                        raise StorageError(
                            "the disk is too full to print the PDFs. The HTML slips are whole."
                        ) from None
                    self._failures[browser] = failure.message
                finally:
                    shutil.rmtree(folder, ignore_errors=True)
        raise TallyflowError(
            "no browser could print the PDFs. The slips are written as HTML, which any browser prints.",
            details=self._failures.values(),
        )

    def _print_with(self, browser: str, page: bytes, folder: Path, patience: float) -> bytes:
        source, result, log = folder / "slips.html", folder / "slips.pdf", folder / "log.txt"
        source.write_bytes(page)
        command = [browser, *HEADLESS, *OFFLINE, *PRINTING]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            command.append("--no-sandbox")  # Chromium insists.
        command += [f"--user-data-dir={folder / 'profile'}", f"--print-to-pdf={result}", source.as_uri()]
        with log.open("wb") as errors:
            try:
                process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=errors, stderr=errors)
            except OSError as error:
                raise _could_not_print(browser, error.strerror or "") from None
        try:
            content = self._wait_for(result, process, patience)
            has_exited = process.poll() is not None
        finally:
            _end(process)
        if content:
            return content
        if not has_exited:
            raise _BrowserFailed("{program} did not finish printing the slips.", program=browser)
        raise _could_not_print(browser, log.read_bytes().decode(errors="replace").strip().rpartition("\n")[2])

    def _wait_for(self, result: Path, process: "subprocess.Popen[bytes]", patience: float) -> bytes | None:
        """Goes by the file: Edge can exit before it is written, and Chrome can write it and never exit."""
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline and not self.stopped.wait(PAUSE):
            code = process.poll()
            if content := _whole_pdf(result):
                return content
            if code:
                break
            if code == 0:
                deadline = min(deadline, time.monotonic() + PATIENCE_AFTER_EXIT + patience - PATIENCE)
        return None


def _could_not_print(browser: str, words: str) -> _BrowserFailed:
    return _BrowserFailed("{program} could not print the slips: {words}", program=browser, words=words)


def _whole_pdf(file: Path) -> bytes | None:
    try:
        content = file.read_bytes()
    except OSError:  # It is not there yet, or on Windows still open for writing.
        return None
    return content if content.startswith(b"%PDF") and content.rstrip().endswith(b"%%EOF") else None


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.terminate()
    try:
        process.wait(PATIENCE_TO_CLOSE)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _divided(content: bytes, job: Sequence[SlipFile], pages: SlipPages) -> Iterator[tuple[str, bytes]]:
    """Cuts one print into its files."""
    owners = []
    for file in job:
        for student, count in zip(file.students, pages.slips.pages_of(file.students), strict=True):
            owners += [student] * count
    _check(content, [pages.slips.exam.listed.who(student) for student in owners])
    start = 0
    with pypdfium2.PdfDocument(content) as whole, pypdfium2.PdfDocument(_one_sided()) as preferences:
        for file in job:
            stop = start + sum(pages.slips.pages_of(file.students))
            with pypdfium2.PdfDocument.new() as part:
                part.import_pages(whole, list(range(start, stop)))
                if len(file.students) > 1:  # On two sides, a student would get the next one's slip as well.
                    pypdfium2.raw.FPDF_CopyViewerPreferences(part, preferences)
                part.save(saved := io.BytesIO())
            yield file.pdf, saved.getvalue()
            start = stop


def _check(content: bytes, owners: Sequence[str]) -> None:
    """Takes whose each page should be. A page too many would send every later slip to the wrong home."""
    try:
        has_boxes = [_has_empty_boxes(page) for page in pypdf.PdfReader(io.BytesIO(content)).pages]
    except pypdf.errors.PyPdfError:
        raise TallyflowError("the browser wrote a damaged PDF. The HTML slips are whole.") from None
    if len(has_boxes) != len(owners):
        raise TallyflowError("{slips:,} slips came out as {pages:,} pages.", slips=len(owners), pages=len(has_boxes))
    for owner, is_unreadable in zip(owners, has_boxes, strict=True):
        if is_unreadable:
            raise TallyflowError(
                "the slip of {student} would have empty boxes, since this machine has no font for some of its "
                "characters. Install one, such as Noto Sans CJK, or print the HTML slips on another machine.",
                student=owner,
            )


def _has_empty_boxes(page: Any) -> bool:
    """Whether it draws glyph 0, which a font gives for a character that it lacks. The page's text does not tell."""
    drawing, font = page.get_contents(), ""
    for chosen, glyphs in FONT_OR_ZERO.findall(b"" if drawing is None else drawing.get_data()):
        font = chosen.decode() or font
        codes = bytes.fromhex(glyphs.decode())
        if 0 in codes:  # Only then is the font read, which takes longer than all the rest.
            has_wide_codes = page["/Resources"]["/Font"][font]["/Subtype"] == "/Type0"
            if not has_wide_codes or (0, 0) in zip(codes[::2], codes[1::2], strict=True):
                return True
    return False


def _one_sided() -> bytes:
    """An empty PDF that asks the printer for one side. PDFium can copy that wish, but not write it."""
    writer = pypdf.PdfWriter()
    writer.add_blank_page(1, 1)
    writer.create_viewer_preferences()[NameObject("/Duplex")] = NameObject("/Simplex")
    writer.write(content := io.BytesIO())
    return content.getvalue()

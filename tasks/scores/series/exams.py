"""Which files, subfolders or worksheets are exams, and their order. Every run asks, so nothing heavy is imported."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

from tasks.core.errors import BadInput, SourceMissing, ask
from tasks.core.messages import Message, Place, WayOut
from tasks.core.settings_file import SUFFIX, settings_file
from tasks.core.storage import Location
from tasks.core.text import file_name
from tasks.scores.options import PartOptions, SeriesOptions, SheetOptions
from tasks.scores.ordering import APRIL, JANUARY, SEPTEMBER, in_order_of_time
from tasks.scores.parts.listing import Listing, is_glob, named_among, names_results, stem
from tasks.scores.sheets.part_names import subject_in
from tasks.scores.titles import (
    LAST_YEAR,
    MAKE_UP,
    SITTING,
    UNNAMED_TAB,
    class_in,
    is_example,
    kind_of_copy,
    occasions_in,
    original_of,
    summed_up_terms,
    year_in,
)

ALL_MARKS = re.compile(r"(?i)[\d\W_]*(成績|成绩|一覧|結果|得点|点数)+(表|一览)?|grade(s|book)|marks|scores|results")
WORKBOOK_SUFFIX = re.compile(r"(?i)\.(xls[xmb]?|ods)$")


class ExamFolder:
    """The source of a series: a folder, a workbook or a glob."""

    def __init__(self, source: Location, options: SeriesOptions, parts: PartOptions, sheets: SheetOptions) -> None:
        self.source, self._options, self._parts, self._sheets = source, options, parts, sheets
        self.listing, self.formulas = Listing.of(source, parts.leave_out), options.terms

    @classmethod
    def at(cls, source: Location, **flags: object) -> Self:
        return cls(source, SeriesOptions.of(flags), PartOptions.of(flags), SheetOptions.of(flags))

    @cached_property
    def worksheets(self) -> dict[str, str]:
        """Where worksheets are the exams, what --sheet is for each, in the order of their tabs."""
        files = self.listing.sheets
        if not files or not all(WORKBOOK_SUFFIX.search(file.name) and file.exists() for file in files.values()):
            return {}
        if any(map(settings_file, self.listing.folders.values())):  # Those are exams, so the files are too.
            return {}
        is_one_file, are_classes = "" in files, _are_classes(list(map(stem, files)))
        if not is_one_file and (self._sheets.sheet or not (are_classes or is_glob(self.source))):
            return {}
        from tasks.scores.series.worksheets import exams_in

        found = exams_in(list(files.values()), self._sheets, self._parts.leave_out)
        are_files = all(map(UNNAMED_TAB.fullmatch, found)) or (_are_classes(list(found)) and not are_classes)
        return {} if are_files and not is_one_file else found

    @cached_property
    def sources(self) -> list[tuple[str, Location]]:
        """Every exam's name and source, of which two may want one name. A subfolder needs a settings file."""
        if self.worksheets:
            return [(name, self.source) for name in self.worksheets]
        found = [(stem(name), sheet) for name, sheet in self.listing.sheets.items() if name]
        found += [(name, folder) for name, folder in self.listing.folders.items() if settings_file(folder)]
        return [(name.replace("/", " "), source) for name, source in found]

    @cached_property
    def exams(self) -> dict[str, Location]:
        """Those that are asked for, in their likeliest order."""
        found = dict(self.sources)
        order = list(self._options.exams or self.worksheets)
        if not order:
            order, _ = in_order_of_time(list(found), self._options.first_month)
        return {name: found[name] for name in order if name in found}

    @property
    def terms(self) -> dict[str, Location]:
        """Each term, with the place of its source if it had one. Its settings file lies beside that."""
        folder = self.source if self.source.is_folder() else self.source.parent
        return {name: folder / file_name(name) for name in self.formulas}

    @property
    def unmarked(self) -> list[str]:
        """The subfolders that hold sheets, and have no settings file to make them exams."""
        return [name for name in self.listing.folders_of_sheets if not settings_file(self.listing.folders[name])]

    def check(self) -> None:
        if not is_glob(self.source) and not self.source.exists():
            raise SourceMissing("{source} does not exist. Name the folder with --source.", source=self.source)
        if "" in self.listing.sheets and not self.worksheets:
            raise BadInput(
                "{source} is a file with no worksheets of marks. A series is a folder of exams, or a workbook of them.",
                source=self.source,
            )
        for name in self._options.exams:
            if name not in self.exams:
                known = [exam for exam, _ in self.sources]
                raise BadInput(
                    "there is no exam {name}. The exams are {names}", place=Place(flag="exams"), name=name, names=known
                )
        questions = list(self._one_exam_in_parts())
        if not self._options.exams:
            questions += [*self._other_sheets(), *self._unread_sheets(), *self._copies(), *self._make_ups()]
            questions = questions or list(self._unclear_order())
        ask(questions)
        for name, formula in self.formulas.items():
            if name != file_name(name) or named_among(self.exams, name):
                raise BadInput(
                    "{name} cannot name a term's folder, or names an exam already. Give the term another name.",
                    place=Place(flag="terms"),
                    name=name,
                )
            named_in(name, formula, [*self.exams, *self.terms])

    def warnings(self) -> list[Message]:
        return [] if self._options.exams else self.listing.warnings()

    def _one_exam_in_parts(self) -> Iterator[Message]:
        names = list(self.exams)
        are_subjects = not in_order_of_time(names)[1] and len(set(map(subject_in, names)) - {""}) == len(names)
        if (_are_classes(names) or are_subjects) and not all(named_among(self._parts.keep_parts, n) for n in names):
            yield Message(
                "{exams} are named like the classes or subjects of one exam. To score them as one, run ScoreReport on "
                "this source. If they are exams, list them all in --keep-parts.",
                WayOut("If they are exams", {"keep_parts": None}),
                kind="parts_as_exams",
                exams=names,
            )

    def _other_sheets(self) -> Iterator[Message]:
        """A term's grades or a summary would be one more step in every student's trend."""
        others = _named_like_no_exams(list(self.exams))
        others = [name for name in others if not named_among(self._parts.keep_parts, name)]
        if others:
            yield Message(
                "these would count as exams, and are named like a term, a summary, a roster or the like: {parts}",
                WayOut("To leave them out", {"leave_out": [*self._parts.leave_out, *others]}),
                WayOut("If they are exams", {"keep_parts": [*self._parts.keep_parts, *others]}),
                kind="no_exams",
                parts=others,
            )

    def _unread_sheets(self) -> Iterator[Message]:
        yield from self.listing.questions(self._parts.leave_out)
        if folders := self.unmarked:
            yield Message(
                "these subfolders hold sheets, and are no exams without a settings file: {folders}. To count one, make "
                "an empty {file} beside it.",
                WayOut("If they hold none that count", {"leave_out": [*self._parts.leave_out, *folders]}),
                kind="unread_sheets",
                folders=folders,
                file=folders[0] + SUFFIX,
            )

    def _copies(self) -> Iterator[Message]:
        originals = {original_of(name): name for name in self.exams if not kind_of_copy(name)}
        for name in self.exams:
            if kind_of_copy(name) and original_of(name) in originals and not named_among(self._parts.keep_parts, name):
                yield Message(
                    "{second} is named like a copy of {first}. Keep one of them.",
                    WayOut("Name the one to leave out", {"leave_out": None}),
                    WayOut("If they are exams", {"keep_parts": None}),
                    kind="counted_twice",
                    first=originals[original_of(name)],
                    second=name,
                )

    def _make_ups(self) -> Iterator[Message]:
        """As an exam of its own, a make-up would leave the absences in its exam, and in the term."""
        late = [name for name in self.exams if MAKE_UP.search(name)]
        for name in late if len(late) < len(self.exams) else ():
            if not named_among(self._parts.keep_parts, name):
                yield Message(
                    "{part} is named like a make-up. To fill its exam's absences, put both in a subfolder, and make "
                    "an empty {file} beside it.",
                    WayOut("If they are exams", {"keep_parts": None}),
                    WayOut("Name the one to leave out", {"leave_out": None}),
                    part=name,
                    file="NAME" + SUFFIX,
                )

    def _unclear_order(self) -> Iterator[Message]:
        names = list(self.exams)
        if self.worksheets or in_order_of_time(names, self._options.first_month)[1]:
            return
        starts: dict[tuple[str, ...], int] = {}
        for month in APRIL, SEPTEMBER, JANUARY:
            order, is_certain = in_order_of_time(names, month)
            if is_certain:
                starts.setdefault(tuple(order), month)
        ways_out = []
        for exams in sorted(starts, key=lambda exams: list(exams) != names):
            ways_out.append(WayOut("For {exams}", {"first_month": starts[exams]}, exams=" → ".join(exams)))
        yield Message(
            "the names of the exams do not settle their order: {exams}. Start each name with a number of its own.",
            *ways_out,
            WayOut("Or list them in order", {"exams": None}),
            kind="order",
            exams=names,
        )


def named_in(term: str, formula: str, members: Sequence[str]) -> list[str]:
    """The exams and earlier terms that a term's formula names, in their order."""
    from tasks.scores.scoring.formula import names_in, parse, refuse_numbers_that_are_names
    from tasks.scores.scoring.scheme import formula_refused

    earlier = members[: members.index(term)]
    try:
        refuse_numbers_that_are_names(formula, earlier)
        named = set(names_in(parse(formula, earlier)))
    except BadInput as error:
        raise formula_refused(term, formula, error, "terms") from None
    return [name for name in earlier if name in named]


def _named_like_no_exams(names: list[str]) -> list[str]:
    """What most names say is the teacher's way to name an exam: 中間集計 and 期末集計, or 1学期 and 2学期."""
    results = list(filter(names_results, names))
    if 2 * len(results) > len(names):
        results = [name for name in results if not occasions_in(name)]
    others = [*results, *summed_up_terms(names), *filter(is_example, names), *filter(LAST_YEAR.search, names)]
    if any(occasions_in(name).keys() & SITTING for name in names):
        others += [*filter(ALL_MARKS.fullmatch, names), *filter(UNNAMED_TAB.fullmatch, names)]
    return [name for name in names if name in others] if set(names) - set(others) else []


def _are_classes(names: list[str]) -> bool:
    """Whether the names hold several classes of one year. 1年 and 2年 may be the same students, a year apart."""
    classes: dict[str, set[str]] = {}
    for name in names:
        room = name if year_in(name).isdecimal() else class_in(name)  # 2-1 and 2B are classes with no word for it.
        if room not in ("", year_in(name)):
            classes.setdefault(year_in(name), set()).add(room)
    return any(len(of_year) > 1 for of_year in classes.values())

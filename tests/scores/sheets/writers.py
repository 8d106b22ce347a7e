"""Writes small workbooks in each format."""

import io
import zipfile
from datetime import datetime
from struct import pack

import xlsxwriter
import xlwt


def xlsx(rows, hide=False, merge=None, look=None):
    """A cell is a value, or a number with its format. `hide` hides line 3, column D and zeros, and strikes A4."""
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.set_properties({"created": datetime(2025, 1, 1)})
        sheet = book.add_worksheet("S")
        if merge:
            sheet.merge_range(merge[0], merge[2], merge[1], merge[3], None)
        for at, cell in cells_of(rows):
            sheet.write(*at, cell[0], book.add_format({"num_format": cell[1], "font_strikeout": hide and at == (3, 0)}))
        if look:
            rule = {"type": "cell", "criteria": "==", "value": 0, "format": book.add_format(look)}
            sheet.conditional_format("C2:D9", rule)
        if hide:
            sheet.hide_zero()
            sheet.set_row(2, None, None, {"hidden": True})
            sheet.set_column(3, 3, None, None, {"hidden": True})
    return file.getvalue()


def xls(rows, hide=False, merge=None, code=""):
    """`code` is a number format for the zeros in C2:D9."""
    book = xlwt.Workbook()
    sheet = book.add_sheet("S", cell_overwrite_ok=True)
    if merge:
        sheet.merge(*merge)
    for at, cell in cells_of(rows):
        sheet.write(*at, cell[0], xlwt.easyxf(f"font: struck_out {hide and at == (3, 0)}", cell[1]))
    sheet.row(2).hidden = sheet.col(3).hidden = hide
    sheet.show_zero_values = not hide
    if code:  # xlwt has no conditional formats, so their records go in before the worksheet's last.
        form = pack("<HHB", 5 + 2 * len(code), len(code), 1) + code.encode("utf-16-le")
        rule = pack("<BBHHIH", 1, 3, 3, 0, 0x0237FFFF, 1) + form + b"\x1e\0\0"
        areas = pack("<11H", 1, 0, 1, 8, 2, 3, 1, 1, 8, 2, 3)
        records = pack("<HH", 432, len(areas)) + areas + pack("<HH", 433, len(rule)) + rule
        written = sheet.get_biff_data
        sheet.get_biff_data = lambda: written()[:-4] + records + pack("<HH", 10, 0)
    book.save(file := io.BytesIO())
    return file.getvalue()


def xlsb(rows, hide=False, merge=None, look=None, is_conditional=False):
    """Record by record, as [MS-XLSB] has them. No library writes the format.

    `look` is a format as XlsxWriter takes it. It is for C3, or else for the zeros in C2:D9.
    """
    look = look or {}
    if "num_format" in look and not is_conditional:
        rows = [*rows[:2], [*rows[2][:2], (rows[2][2], look["num_format"]), *rows[2][3:]], *rows[3:]]
    cells = dict(cells_of(rows))
    codes = list(dict.fromkeys(["General", *(code for _, code in cells.values())]))
    sheet = record(129) + record(148, bytes(16)) + record(133)
    sheet += record(137, pack("<H28x", 0x0C if hide else 0x1C)) + record(138) + record(134)
    sheet += record(390) + record(60, pack("<4IH", 3, 3, 2304, 0, hide)) + record(391) + record(145)
    for line in range(len(rows)):
        sheet += record(0, pack("<IIHxB5x", line, 0, 300, 0x10 if hide and line == 2 else 0))
        for (at, column), (value, code) in cells.items():
            if at == line:
                font = 2 if (line, column) == (2, 2) and not is_conditional else hide and (line, column) == (3, 0)
                style = 3 * codes.index(code) + font
                sheet += xlsb_cell(pack("<II", column, style), value)
    sheet += record(146)
    if merge:
        sheet += record(177, pack("<I", 1)) + record(176, pack("<4I", *merge)) + record(178)
    if is_conditional:
        sheet += record(461, pack("<7I", 1, 0, 1, 1, 8, 2, 3))
        equals_zero = pack("<5I10x3Ii", 1, 0, 0, 1, 3, 11, 0, 0, -1) + pack("<IBHI", 3, 0x1E, 0, 0)
        sheet += record(463, equals_zero) + record(464) + record(462)

    formats = [record(44, pack("<H", 200 + number) + wide(code)) for number, code in enumerate(codes)]
    ink, paper = xlsb_colour(look.get("font_color")), xlsb_colour(look.get("bg_color"))
    is_struck = look.get("font_strikeout", False)
    faces = [(0, bytes(8)), (0x08, bytes(8)), (0x08 * is_struck, ink)]
    fonts = [record(43, pack("<HHH6x8sx", 220, flags, 400, colour) + wide("Arial")) for flags, colour in faces]
    fills = [record(45, pack("<I8s56x", pattern, paper)) for pattern in (0, 17, any(paper))]
    used = [pack("<4H6xBx", 0, 200 + at, font, font & 2, 0x13) for at in range(len(codes)) for font in range(3)]
    code = look.get("num_format")
    stated = {2: paper, 5: ink, 29: bytes([is_struck]), 38: pack("<H", len(code)) + wide(code)[4:] if code else b""}
    changes = [pack("<HH", kind, 4 + len(value)) + value for kind, value in stated.items() if any(value)]
    styles = record(278)
    lists = {615: formats, 611: fonts, 603: fills, 626: [record(47, used[0])], 617: [record(47, each) for each in used]}
    lists[505] = [record(507, pack("<4xH", len(changes)) + b"".join(changes))]
    for kind, items in lists.items():
        styles += record(kind, pack("<I", len(items))) + b"".join(items) + record(kind + 1)

    tab = record(156, pack("<II", 0, 1) + wide("worksheet") + wide("S"))
    book = record(131) + record(143) + tab + record(144) + record(157, bytes(26)) + record(132)
    base = "http://schemas.openxmlformats.org"

    def links(**targets):
        kind = f"{base}/officeDocument/2006/relationships"
        each = (f'<Relationship Id="{name}" Type="{kind}/{name}" Target="{to}"/>' for name, to in targets.items())
        return f'<Relationships xmlns="{base}/package/2006/relationships">{"".join(each)}</Relationships>'

    main = '<Default Extension="bin" ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/>'
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{base}/package/2006/content-types">{main}</Types>',
        "_rels/.rels": links(officeDocument="xl/workbook.bin"),
        "xl/_rels/workbook.bin.rels": links(worksheet="worksheets/sheet1.bin", styles="styles.bin"),
        "xl/workbook.bin": book,
        "xl/styles.bin": styles + record(279),
        "xl/worksheets/sheet1.bin": sheet + record(130),
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return file.getvalue()


def xlsb_colour(rgb):
    return b"\x05\0\0\0" + bytes.fromhex(rgb[1:]) + b"\xff" if rgb else bytes(8)


def xlsb_cell(start, value):
    if value == "#DIV/0!":
        return record(3, start + b"\x07")
    return record(6, start + wide(value)) if isinstance(value, str) else record(5, start + pack("<d", value))


def record(kind, content=b""):
    numbers = ([n] if n < 128 else [n % 128 + 128, n // 128] for n in (kind, len(content)))
    return b"".join(map(bytes, numbers)) + content


def wide(text):
    return pack("<I", len(text)) + text.encode("utf-16-le")


def cells_of(rows):
    for line, row in enumerate(rows):
        for column, cell in enumerate(row):
            if cell is not None:
                yield (line, column), cell if isinstance(cell, tuple) else (cell, "General")


def ods(rows, styles=""):
    kinds = {"office": "office", "table": "table", "text": "text", "style": "style", "number": "datastyle"}
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{kind}:1.0"' for n, kind in kinds.items())
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles><office:body>"
        f'<office:spreadsheet><table:table table:name="S">{"".join(rows)}</table:table></office:spreadsheet>'
        "</office:body></office:document-content>"
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("mimetype"), "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(zipfile.ZipInfo("content.xml"), content)
    return file.getvalue()


def ods_row(*cells, attributes=""):
    def spelled(cell):
        value, more = cell if isinstance(cell, tuple) else (cell, "")
        if isinstance(value, int | float):
            more += f' office:value-type="float" office:value="{value}"'
        return f"<table:table-cell {more}>{'' if value is None else f'<text:p>{value}</text:p>'}</table:table-cell>"

    return f"<table:table-row {attributes}>{''.join(map(spelled, cells))}</table:table-row>"

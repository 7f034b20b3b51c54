"""One table, as the offices of five countries save it."""

import xlsxwriter
from pdfs import write

OFFICES = {
    "German": (";", "02.11.2027", "31.01.2027", "12.500,00 €", "-980,50 €"),
    "French": (";", "02/11/2027", "31/01/2027", "12\u202f500,00 €", "-980,50 €"),
    "British": (",", "02-Nov-27", "31-Jan-27", "£12,500.00", "-£980.50"),
    "American": (",", "11/2/2027", "1/31/2027", "$12,500.00 ", "($980.50)"),
    "Swiss": (";", "2. November 2027", "31. Januar 2027", "CHF 12\u2019500.00", "CHF -980.50"),
}


def saved_by(office):
    delimiter, *cells = OFFICES[office]
    rows = [["id", "day", "amount"], ["1", cells[0], cells[2]], ["2", cells[1], cells[3]]]
    write("in.csv", "".join(delimiter.join(f'"{cell}"' for cell in row) + "\n" for row in rows))
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return "in.csv", "in.xlsx"

from command import pressrun, summary
from word_files import docx, merge, paragraph


def test_fields_lists_what_a_record_needs():
    docx(
        "{% set sum = 0 %}{{ customer.name.upper() }} {{ today }} {{ record['Due date'] }}",
        "{% for item in items|sort(attribute='n') %}{{ item.price }}{{ loop.index }}{% endfor %}",
        paragraph(merge("TableStart:fees"), merge("Amount"), merge("TableEnd:fees")),
    )
    listed = [(each["name"], each["type"]) for each in summary("fields", "t.docx")["fields"]]
    assert listed == [
        ("customer.name", "tag"),
        ("Due date", "tag"),
        ("items[].price", "tag"),
        ("fees[].Amount", "merge field"),
    ]
    assert pressrun("fields", "t.docx").stdout.endswith("4 fields.\n")

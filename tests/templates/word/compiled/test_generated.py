"""Holds the two engines together on generated documents. `WORD_DOCUMENTS` sets how many."""

import os
from collections import defaultdict

from pressrun.templates.word.seam import Unsupported
from templates.word.compiled import building as b
from templates.word.compiled.engines import Engines, difference, is_near_edge
from templates.word.compiled.random_documents import generate

DOCUMENTS = int(os.environ.get("WORD_DOCUMENTS", 30))
# The documents are far denser in rare features and page breaks than real ones are.
LEAST_COMPILED = 0.8


def outcome(seed, office):
    docx, record, _ = generate(seed)
    engines = Engines(docx, office)
    try:
        compiled = engines.compiled(record)
    except Unsupported as reason:
        return "sent to LibreOffice", str(reason)
    expected = engines.libreoffice(record)
    if not (found := difference(compiled, expected)):
        return "equal", ""
    return "near the edge" if is_near_edge(engines, record, expected) else "different", found


def test_the_engines_set_generated_documents_alike(office):
    seeds = defaultdict(dict)
    for seed in range(DOCUMENTS):
        kind, detail = outcome(seed, office)
        seeds[kind][seed] = detail
    print({kind: len(found) for kind, found in seeds.items()})
    assert not seeds["different"]
    assert len(seeds["near the edge"]) <= 1 + DOCUMENTS // 50
    assert len(seeds["equal"]) + len(seeds["near the edge"]) >= LEAST_COMPILED * DOCUMENTS


def test_only_a_break_within_a_quarter_point_counts_as_near_the_edge(office):
    def engines(room):  # The text is 1,056 twips wide.
        text = b.run("{{ x }}", b.font("Liberation Mono"))
        return Engines(b.docx(b.paragraph(text, b.w("ind", right=9638 - room))), office)

    record = {"x": "abc defg"}
    wrapped = engines(1050).libreoffice(record)
    assert difference(engines(1058).compiled(record), wrapped)
    assert is_near_edge(engines(1058), record, wrapped)
    assert not is_near_edge(engines(1066), record, wrapped)

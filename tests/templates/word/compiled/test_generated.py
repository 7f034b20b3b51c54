"""Holds the two engines together on generated documents. `WORD_DOCUMENTS` sets how many."""

import os
from collections import defaultdict

from pressrun.templates.word.seam import Unsupported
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

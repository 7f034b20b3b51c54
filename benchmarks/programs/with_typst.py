"""Peers that call Typst. Run as a script, it compiles one document: with_typst.py TEMPLATE NUMBER"""

import os
import sys

import typst

# This spares a search of the system's fonts. A peer that needs more than Typst's own finds them here.
FONTS = {"ignore_system_fonts": True, "font_paths": ["../fonts"] if os.path.isdir("../fonts") else []}


def warm(template, standard=None):
    compiler = typst.Compiler(f"../{template}", **FONTS)
    options = {"pdf_standards": [standard]} if standard else {}
    return lambda line, _: compiler.compile(sys_inputs={"data": line}, **options)


def warm_with_file(template):
    """Uses pressrun's own saving: new `sys_inputs` make Typst rebuild its library, and a file does not."""
    import shutil

    root = f"root-{os.getpid()}"
    shutil.copytree("..", root, ignore=shutil.ignore_patterns("tmp*", "records.jsonl"))
    compiler = typst.Compiler(f"{root}/{template}", **FONTS)
    data = os.open(f"{root}/data.json", os.O_WRONLY | os.O_CREAT)

    def make(line, _):
        os.ftruncate(data, os.pwrite(data, line.encode(), 0))
        return compiler.compile()

    return make


def per_document(template):
    return lambda line, _: typst.compile(f"../{template}", sys_inputs={"data": line}, **FONTS)


def per_document_as_usual(template):
    """As most scripts call it, with a search of the system's fonts each time."""
    return lambda line, _: typst.compile(f"../{template}", sys_inputs={"data": line})


if __name__ == "__main__":
    with open("../records.jsonl") as source, open(f"out/{sys.argv[2]}.pdf", "wb") as file:
        file.write(per_document(sys.argv[1])(source.readline(), None))

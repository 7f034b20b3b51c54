"""The programs that `core.py` times. Each imports only what it needs, and writes to `out`."""

import os
import sys

CONSTANT_PDF = b"%PDF-1.7\n" + bytes(range(256)) * 156
compiler = None


def warm_up(template):
    global compiler
    import typst

    compiler = typst.Compiler(template)


def compile_one(line):
    import json

    with open(f"out/{json.loads(line)['number']}.pdf", "wb") as file:
        file.write(compiler.compile(sys_inputs={"data": line}))


def bare_pool(source, template):
    import multiprocessing

    with open(source) as lines, multiprocessing.Pool(initializer=warm_up, initargs=(template,)) as pool:
        for _ in pool.imap_unordered(compile_one, lines, chunksize=8):
            pass


def library(source, template):
    import pressrun

    assert pressrun.run(source, template=template, out="out", name="{number}.pdf").ok


def fsync_loop(count):
    for number in range(int(count)):
        with open(f"out/{number}.pdf", "wb", buffering=0) as file:
            file.write(CONSTANT_PDF)
            os.fsync(file.fileno())


def processor(count):
    import pressrun

    os.mkdir("state")
    out = os.path.abspath("out")
    manifests = (
        pressrun.RenderManifest(
            job_id=str(number),
            template="constant",
            data={"number": number},
            output=pressrun.OutputObjectKey("file", out, f"{number}.pdf"),
        )
        for number in range(int(count))
    )

    def render(manifest):
        return CONSTANT_PDF

    render.identity = "1"
    pressrun.DocumentJobStreamProcessor(
        engine=pressrun.InProcessRenderEngine(render),
        committer=pressrun.ObjectStorageCommitter(pressrun.FolderStorageClient(), "file"),
        idempotency=pressrun.FilesystemIdempotencyStore("state"),
        checkpoints=pressrun.FilesystemCheckpointStore("state"),
        dead_letters=pressrun.FilesystemDeadLetterStore("state"),
    ).process(manifests, pressrun.StreamProcessorConfig("bench"))


def constant(count, workers, pdf=CONSTANT_PDF):
    import pressrun

    records = ({"number": number} for number in range(int(count)))
    options = {"out": "out", "name": "{number}.pdf", "workers": int(workers)}
    assert pressrun.run(records, template=lambda record: pdf, template_version="1", **options).ok


def peak_memory(count):
    import resource

    constant(count, os.cpu_count(), CONSTANT_PDF[:1000])
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])

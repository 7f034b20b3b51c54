"""How long one waits for a single document."""

from inputs import prepare_invoices
from racing import RECORDS, command, pressrun_run, program
from reporting import measured

NUMBER = "INV-2027-0001"


def one(bench):
    """One invoice from start to finish, against a script that only imports Typst and compiles it."""
    contenders = {
        "script": program("with_typst", "sys.inputs.typ", NUMBER),
        "pressrun run": pressrun_run("data.json.typ"),
        "pressrun.run": program("library", "run", "data.json.typ"),
        "pressrun preview": command(
            "preview", RECORDS, "--template", "../data.json.typ", "-o", f"out/{NUMBER}.pdf"
        ),
    }
    seconds = {name: 1 / rate for name, rate in bench.race(contenders, 1, prepare_invoices(bench, 1)).items()}
    limit = round(max(0.6, 2 * seconds["script"]), 2)
    measured("pressrun run, within twice the script or 0.6 s", seconds["pressrun run"], " s", at_most=limit)
    measured("pressrun preview", seconds["pressrun preview"], " s", at_most=1)

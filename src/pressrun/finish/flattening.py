"""What a PDF shows beside its pages' content: form fields, annotations and layers."""

from typing import Any

import pikepdf


def flatten(pdf: pikepdf.Pdf) -> None:
    """Draw the fields and annotations that print into the pages. Links, and what draws nothing, stay."""
    if any(each.get("/Subtype") != "/Link" for page in pdf.pages for each in annotations(page)):
        pdf.generate_appearance_streams()
        pdf.flatten_annotations("print")


def annotations(page: pikepdf.Page) -> list[Any]:
    listed: Any = page.obj.get("/Annots")
    is_list = isinstance(listed, pikepdf.Array)
    return [each for each in listed.as_list() if isinstance(each, pikepdf.Dictionary)] if is_list else []


def all_layers(pdf: pikepdf.Pdf) -> list[Any]:
    layers: Any = pdf.Root.get("/OCProperties", {})
    return [layer for layer in layers.get("/OCGs", ()) if layer is not None]


def hidden_layers(pdf: pikepdf.Pdf) -> list[Any]:
    layers: Any = pdf.Root.get("/OCProperties", {})
    states = layers.get("/D", {})
    if states.get("/BaseState") != "/OFF":
        return list(states.get("/OFF", ()))
    shown = {layer.objgen for layer in states.get("/ON", ())}
    return [layer for layer in all_layers(pdf) if layer.objgen not in shown]

"""The public processor and the use cases, wired from the layers below."""

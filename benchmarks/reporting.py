"""Prints figures beside their targets, a line at a time."""


def say(text):
    print(f"  {text}", flush=True)


def figure(label, value, remark=""):
    say(f"{label:<76}{value:>12}  {remark}".rstrip())


def measured(label, value, unit="x", *, at_least=None, at_most=None):
    remark = ""
    if at_least is not None:
        remark = f"target {at_least:,}{unit} or more: {'met' if value >= at_least else 'MISSED'}"
    if at_most is not None:
        remark = f"target {at_most:,}{unit} or less: {'met' if value <= at_most else 'MISSED'}"
    figure(label, f"{value:,.2f}{unit}", remark)


def ratio(rates, ours, peer, at_least=None):
    measured(f"{ours} / {peer}", rates[ours] / rates[peer], at_least=at_least)


def ratio_to_each(rates, ours, at_least=None):
    for peer in rates:
        if peer != ours:
            ratio(rates, ours, peer, at_least)
